"""The analysis model as the imputation uses it: fitted to each chain's completed data, with its parameters drawn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.imputation.chained.compatible.free_shape import FreeErrors, FreeOutcome, FreeShape, FreeSpread
from engine.imputation.chained.compatible.support import Support
from engine.models.newton import maximise
from engine.models.normal_draws import normal_noise
from engine.models.rank import independent
from engine.regression.basis import bases
from engine.regression.families.base import Distribution
from engine.regression.families.glm import GlmEstimator
from engine.sample.completed import Completed
from engine.sample.sample import Sample

PRECISION, INTERCEPT_PRECISION = 0.1, 1e-4  # for a standardised effect, on the link's scale or in SDs of the outcome
COMPLETE_ROWS_PER_COLUMN = 5
IGNORED = 1e-6  # as a weight; zero would leave some risk sets empty
SHAPE_CYCLE = 3  # by when the gaps are filled well enough to judge the outcome's distribution
JUDGES = 4  # chains, whose data it is judged on
CLEAR_GAIN = 0.01  # in log likelihood a row, by which a freer distribution must beat a simpler one
STABILISED = 0.15  # the share of a term's precision that it owes to the prior


class OutcomeModel:
    """It adds the auxiliaries and the site to the analysis's terms, since they may say more about the outcome."""

    def __init__(self, sample: Sample, auxiliaries: Sequence[str], informative: Mask, *, cycling: bool) -> None:
        """Rows that are not `informative` lack the outcome, which is drawn after their predictors."""
        model = sample.model
        assert model is not None
        added = {name: bases(sample.variables[name], sample.columns[name], model.spec) for name in auxiliaries}
        wider = model.variant(predictors=(*model.spec.predictors, *auxiliaries), sites=None)
        self.model = replace(wider, bases={**model.bases, **added}, variables=sample.variables)
        self.sample, self.family, self.informative = sample, model.family, informative
        self.terms, self.outcome = self.model.design.terms, model.spec.outcome
        watched = {"", *(name for name in model.spec.predictors if not sample.scarce(name))}
        self.watched = np.array([term.variable in watched and term.by in watched for term in self.terms])
        gaps = {name: sample.missing(name) for name in self.model.inputs}
        self.complete = ~np.any(list(gaps.values()), axis=0)
        self.gaps = [np.flatnonzero(np.any([gaps[f.variable] for f in term.factors], axis=0)) for term in self.terms]
        known = sample.columns[self.outcome][~gaps[self.outcome]]
        self.centre, self.scale = 0.0, 1.0
        if self.family.has_dispersion:
            self.centre, self.scale = float(known.mean()), float(known.std()) or 1.0
        self.response = self.model.response(sample.columns)
        self.prior: Floats = np.empty(0)
        self.stabilised, self.fewest_cycles = False, 0
        self.free_shape: FreeShape | None = None
        self.shape_judged, self.shape_cycle = False, SHAPE_CYCLE if cycling else 1
        self.linear: list[Floats] = []  # chains × rows: the linear predictor, and any other that a free shape has

    def start(self, current: Completed, rng: np.random.Generator) -> None:
        """Chains begin with random values, which hide every association. So the first fit is to the complete rows."""
        first = current.part(slice(1)).settled()
        # Relative hazards can differ by more than single precision holds.
        precision = np.float64 if self.family.baseline_hazard else np.float32
        self.x = self.model.design.build(first.values, 1, self.sample.size, precision).repeat(current.count, axis=0)
        self.estimates: list[Floats] = []
        self.dispersion: Floats = np.ones((current.count, 1))
        enough = self.complete.sum() >= COMPLETE_ROWS_PER_COLUMN * len(self.terms)
        self._refresh(current, self.complete if enough else self.informative)
        if not self.prior.size:
            self.prior, self.mode = self._prior()
            self.watched &= independent(self.x[0].astype(float) @ self.x[0].T)
        if self.shape_cycle == 1:  # the first draw is the only one, and needs the outcome's spread and shape
            self._fit()
            self._condition(self.mode, rng)
            self._judge_shape(rng)

    def draw(self, current: Completed, rng: np.random.Generator) -> None:
        if self.estimates:
            self._refresh(current, self.informative)
        information = self._fit()
        covariance = np.linalg.inv(information)
        self.estimates.append(self.mode[:, self.watched])
        self.covariance = covariance.mean(axis=0)[np.ix_(self.watched, self.watched)]
        owed = np.vecdot(covariance, self.prior).mean(axis=0)
        self.stabilised = bool((owed[self.watched] > STABILISED).any())
        self._condition(self.mode + normal_noise(information, current.count, rng), rng)
        if len(self.estimates) == self.shape_cycle:
            self._judge_shape(rng)
        if self.free_shape and self.shaped:
            self.coefficients[1:], self.linear = self.free_shape.drawn(self.x, self.response.y, self.linear[0], rng)

    @property
    def shaped(self) -> bool:
        """Whether these chains have come far enough for a free shape, if there is one."""
        return len(self.estimates) >= self.shape_cycle

    @property
    def first(self) -> bool:
        """Whether nothing is to be learnt from the gaps' values: they are random, or came from a wrong distribution."""
        return len(self.estimates) == 1 or (len(self.estimates) == self.shape_cycle and self.free_shape is not None)

    def log_density(self, linear: list[Floats], rows: Integers) -> Floats:
        if self.free_shape and self.shaped:
            return self.free_shape.log_density(linear, rows)
        return self.distribution.log_density(linear[0], rows)

    def expected(self) -> Floats:
        """Each row's expected outcome, in the data's units and for a unit of time."""
        return self.family.predict(self.linear[0]) * self.scale + self.centre

    def _refresh(self, current: Completed, rows: Mask) -> None:
        settled = current.settled()
        for j, (term, gaps) in enumerate(zip(self.terms, self.gaps, strict=True)):
            if len(gaps):
                column = term.column(partial(settled.values, rows=gaps) if term.by else settled.draws.__getitem__)
                self.x[:, j, gaps] = np.where(np.isfinite(column), column, 0)
        # Outcomes that are drawn last teach nothing, so the chains can share the rest.
        y = settled.values(self.outcome) if self.informative.all() else settled.part(slice(1)).values(self.outcome)
        y = (y - self.centre) / self.scale
        self.response = self.response.changed(y, None if rows.all() else np.where(rows, 1, IGNORED))

    def _fit(self) -> Floats:
        """Move `mode` to the posterior's, and return the posterior's precision."""
        estimator, prior = self.family.estimator(self.x, self.response), self.prior

        def posterior(point: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
            value, gradient, information = estimator.likelihood(point, members)
            weight, pull = 1 / self.dispersion[members], point @ prior
            value = value * weight[:, 0] - np.vecdot(pull, point) / 2
            # Rounding must not leave a direction, among terms that nearly agree, without curvature.
            information *= 1 + 16 * np.finfo(self.x.dtype).eps * np.eye(len(prior))
            return value, gradient * weight - pull, information * weight[..., None] + prior

        # The last step is taken unchecked. It leaves an error of its squared length, in standard errors, over √n.
        tolerance = np.inf if self.family.has_dispersion else 0.03 * np.sqrt(self.sample.size)
        start = np.resize(self.mode, (len(self.x), len(self.terms)))
        top = maximise(posterior, start, tolerance=tolerance, reach=4.0)
        self.mode = top.point
        if self.free_shape is None or self.model.binary:
            return top.information
        # The family's variance does not hold, so the estimates have the sandwich's. One chain's filling serves all.
        alone = self.family.estimator(
            self.x[:1], self.response.changed(self.response.y[:1], self.response.sampling_weights)
        )
        products = alone.score_products(top.point[:1], np.ones(top.point[:1].shape, dtype=bool))
        middle = products / self.dispersion[..., None] ** 2 + prior + 0.01 * top.information
        return top.information @ np.linalg.solve(middle, top.information)

    def _condition(self, coefficients: Floats, rng: np.random.Generator) -> None:
        self.coefficients: list[Floats] = [coefficients.astype(np.float32)]
        linear = (coefficients.astype(self.x.dtype)[:, None] @ self.x)[:, 0]
        self.distribution: Distribution = self.family.distribution(self.response, linear, rng)
        self.dispersion = np.broadcast_to(self.distribution.dispersion, self.dispersion.shape)
        self.linear = [linear.astype(np.float32)]

    def _judge_shape(self, rng: np.random.Generator) -> None:
        """Once, so that every batch of chains has the same model. Chains then start on it afresh."""
        if not self.shape_judged:
            self.free_shape, self.shape_judged = self._best_shape(rng), True
        if self.free_shape:
            self.fewest_cycles = max(self.fewest_cycles, self.shape_cycle + 2)

    def _best_shape(self, rng: np.random.Generator) -> FreeShape | None:
        """None if the family's own distribution will do."""
        time, rows = self.response.time, np.flatnonzero(self.informative)
        observed = self.response.y[0, ~self.sample.missing(self.outcome)]
        if observed.min() == observed.max() or (self.model.binary and (self.family.probabilities or time is not None)):
            return None
        support, offset = Support.of(observed), np.zeros(self.sample.size) if time is None else np.log(time)
        if self.model.binary:  # a risk that is a straight line, or the exponential of one, cannot hold throughout
            return FreeOutcome(support, offset, rows)
        x, y, linear = (each[:JUDGES] for each in (self.x, self.response.y, self.linear[0]))
        best, highest = (
            None,
            self.distribution.log_likelihood(self.linear[0].take(rows, axis=1).astype(float), rows)[:JUDGES].mean(),
        )
        for kind in (FreeErrors, FreeSpread, FreeOutcome) if self.family.has_dispersion else (FreeOutcome,):
            shape = kind(support, offset, rows)
            _, predictors = shape.drawn(x, y, linear, rng)
            if (fit := shape.log_likelihood(predictors).mean()) > highest + CLEAR_GAIN * len(rows):
                best, highest = kind, fit
        return best(support, offset, rows) if best else None

    def _prior(self) -> tuple[Floats, Floats]:
        """The prior's precision, which no change of origin, units or reference level alters; and a starting point."""
        x, size = self.x[0], len(self.terms)
        levels = np.array([all(factor.kind == "level" for factor in term.factors) for term in self.terms])
        spread = np.atleast_2d(np.cov(x))
        prior = spread * np.outer(~levels, ~levels) + 1e-9 * np.diag(np.diagonal(spread) + 1)
        groups = np.array([f"{term.variable}\0{term.by}" for term in self.terms])
        for group in np.unique(groups[levels]):
            own = np.flatnonzero(groups == group)
            prior[np.ix_(own, own)] += 2 * (np.eye(len(own)) - 1 / (len(own) + 1))
        prior *= PRECISION
        origin = np.zeros((1, size))
        estimator = self.family.estimator(self.x[:1], self.response.changed(self.response.y[:1], None))
        if isinstance(estimator, GlmEstimator):
            prior[0, 0], origin[0, 0] = INTERCEPT_PRECISION, estimator.intercept()
        if self.model.binary and not self.family.has_dispersion:
            # A row of no effect for each coefficient offsets the estimates' small-sample excess (Clogg et al. 1991).
            information = estimator.likelihood(origin, np.arange(1))[2][0]
            if not self.family.baseline_hazard:
                information -= np.outer(information[0], information[0]) / information[0, 0]
            prior += information * size / self.sample.size
        return prior, origin
