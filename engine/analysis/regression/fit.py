"""One regression fitted to every imputation: to all rows together, or to each site alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.analysis.pooling import joined
from engine.analysis.regression.contrasts import Contrast, Contrasts
from engine.analysis.regression.overlap import unobserved_terms
from engine.analysis.regression.rows import ImputedRows, site_rows, usable
from engine.arrays import Floats, Integers, Mask
from engine.regression.estimation import Estimates, Failure, estimate
from engine.regression.model import AnalysisModel
from engine.sample.completed import Completed
from engine.sample.sample import SPARE_ROWS, Sample


@dataclass(frozen=True)
class Effects:
    """Of terms, or of contrasts. One that has a `failure` is NaN."""

    estimate: Floats
    variance: Floats
    failure: Integers


@dataclass(frozen=True)
class JointEffects:
    """What a joint test says is zero: its terms, centred so that a value and its square are far from collinear."""

    estimate: Floats
    covariance: Floats


@dataclass(frozen=True)
class ModelFits:
    """One model. Every array is imputations × sites × …, with a single site unless there are two stages."""

    rows: Integers
    events: Floats
    df: Floats
    dispersion: Floats
    point: Floats  # coefficients of the design's columns
    measured: Mask  # by term: false where its variable, or the outcome, has no observed value at the site
    terms: Effects
    contrasts: Effects | None = None
    tests: tuple[JointEffects, ...] = ()


class RegressionFitter:
    def __init__(self, sample: Sample, model: AnalysisModel) -> None:
        self._sample, self.model, self.design = sample, model, model.design
        self.sites = sample.variables[sample.site].levels if sample.site and model.spec.sites else ()
        self._remembered: dict[tuple[int, bool], tuple[Sample, Integers, ModelFits]] = {}
        self._judged: tuple[Sample, Integers] | None = None

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return list(Contrasts(self._sample, self.model))

    def fit_complete_cases(self) -> ModelFits:
        cases = Completed(self._sample)
        return self.fit(cases, usable(cases, self.model))

    def fit(self, completed: Completed, rows: Mask, *, tests: bool = False) -> ModelFits:
        """With `tests` come the joint tests and the contrasts."""

        def side_by_side(arrays: Sequence[np.ndarray]) -> np.ndarray:
            stacked = np.empty((completed.count, len(arrays), *arrays[0].shape[1:]), dtype=arrays[0].dtype)
            for site, array in enumerate(arrays):
                stacked[:, site] = array
            return stacked

        chosen = np.flatnonzero(rows)
        groups = site_rows(completed.sample, chosen) if self.sites else [chosen]
        sites = [self._site(site, ImputedRows(completed, self.model, own), tests) for site, own in enumerate(groups)]
        fits = joined(sites, side_by_side)
        gapped = completed.draws if rows.all() else completed.sample.columns
        return replace(fits, measured=fits.measured & self._measured(completed.sample, gapped))

    def _measured(self, sample: Sample, gapped: Iterable[str]) -> Mask:
        terms, outcome = self.design.terms, self.model.spec.outcome
        measured = np.ones((max(len(self.sites), 1), len(terms)), dtype=bool)
        for name in gapped:
            concerned = [j for j, term in enumerate(terms) if name in (term.variable, term.by, outcome)]
            if concerned and sample.missing(name).any():
                observed = np.flatnonzero(sample.observed(name))
                sites = site_rows(sample, observed) if self.sites else [observed]
                measured[:, concerned] &= np.array([[len(rows) > 0] for rows in sites])
        return measured

    def _site(self, site: int, rows: ImputedRows, tests: bool) -> ModelFits:
        """A site that no imputation touches has the same fit under every method, so its last one is kept."""
        if rows.varying or not self.sites:
            return self._fit_rows(rows, tests)
        remembered = self._remembered.get((site, tests))
        if remembered is None or not rows.same_as(*remembered[:2]):
            remembered = self._remembered[site, tests] = rows.sample, rows.rows, self._fit_rows(rows, tests)
        return remembered[2]

    def _fit_rows(self, rows: ImputedRows, tests: bool) -> ModelFits:
        spec, parts, start = self.model.spec, [], None
        for part, blocks in rows.batches():
            events = np.zeros(part.count) + sum(np.vecdot(block.frequencies, block.y) for block in blocks)
            events = events.round(6)  # shares of a pattern add up with rounding error
            failure = self._hopeless(len(rows.rows), events)
            failure[rows.undefined(part)] = Failure.UNDEFINED_VALUES
            if failure.all():
                fitted = _nothing(part.count, len(self.design.terms))
            else:
                estimator = self.model.family.block_estimator(blocks, part.count, firth=spec.firth)
                fitted = estimate(estimator, self.design.to_terms, robust=spec.robust, start=start)
                del estimator  # it holds the blocks
                too_few = len(rows.rows) - fitted.rank < (SPARE_ROWS if self.sites else 1)
                failure[too_few & (failure == 0)] = Failure.TOO_FEW_ROWS
                self._explain_aliasing(fitted.failure, part, rows.rows)
            fitted.failure[failure > 0] = failure[failure > 0, None]
            if rows.varying:
                np.copyto(fitted.failure, self._unobserved(rows.sample), where=fitted.failure == 0)
            start = None if fitted.failure[0].any() else fitted.point[0]
            fits = self._fits(fitted, len(rows.rows), events)
            parts.append(self._with_tests(fits, fitted) if tests else fits)
            blocks.clear()  # frees this batch's rows before the next is built
        return parts[0] if len(parts) == 1 else joined(parts)

    def _unobserved(self, sample: Sample) -> Integers:
        if self._judged is None or self._judged[0] is not sample:
            self._judged = sample, unobserved_terms(sample, self.model)
        return self._judged[1]

    def _hopeless(self, rows: int, events: Floats) -> Integers:
        failure = np.zeros(len(events), dtype=np.int8)
        if self.model.family.counts_events:
            failure[events <= 0] = Failure.NO_EVENTS
        if self.model.family.probabilities:
            failure[events == rows] = Failure.ONLY_EVENTS
        if not rows:
            failure[:] = Failure.NO_ROWS
        return failure

    def _explain_aliasing(self, failure: Integers, part: Completed, rows: Integers) -> None:
        """Name the plainer cause, where a term is aliased because a level is absent or a value never varies."""
        aliased = failure == Failure.ALIASED
        for j in np.flatnonzero(aliased.any(axis=0)):
            if not (factors := self.design.terms[j].factors):
                continue
            own, by = factors[0], factors[-1]
            values = part.values(own.variable, rows)
            if by is not own and by.kind == "level":
                values = np.where(part.values(by.variable, rows) == by.index, values, np.nan)
            if own.kind == "level":
                reference = part.sample.variables[own.variable].reference
                failure[aliased[:, j] & ~(values == reference).any(axis=1), j] = Failure.NO_REFERENCE
                failure[aliased[:, j] & ~(values == own.index).any(axis=1), j] = Failure.NO_LEVEL
            else:
                values = own.raw(values)
                varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
                failure[aliased[:, j] & ~varies, j] = Failure.CONSTANT

    def _fits(self, fitted: Estimates, rows: int, events: Floats) -> ModelFits:
        df = np.maximum(rows - fitted.rank, 1.0) if self.model.family.has_dispersion else np.full(len(events), np.inf)
        terms, measured = _effects(fitted.values, fitted.variances, fitted.failure), np.ones(fitted.point.shape, bool)
        return ModelFits(np.full(len(events), rows), events, df, fitted.dispersion, fitted.point, measured, terms)

    def _with_tests(self, fits: ModelFits, fitted: Estimates) -> ModelFits:
        """From the centred columns, since the terms of a curve far from its origin would cancel one another."""
        point, covariance, effects = fitted.point, fitted.covariance, None
        with np.errstate(all="ignore"):  # a member that did not converge may overflow
            hypotheses = (self.design.hypothesis(test) for test in self.design.tests)
            tests = tuple(JointEffects(point @ each.T, each @ covariance @ each.T) for each in hypotheses)
            if self.contrasts:
                weights = np.array([contrast.weights for contrast in self.contrasts])
                failure = (fitted.failure[:, None] * [contrast.involved for contrast in self.contrasts]).max(axis=2)
                effects = _effects(point @ weights.T, np.vecdot(weights @ covariance, weights), failure)
        return replace(fits, contrasts=effects, tests=tests)


def _effects(estimates: Floats, variances: Floats, failure: Integers) -> Effects:
    return Effects(np.where(failure > 0, np.nan, estimates), np.where(failure > 0, np.nan, variances), failure)


def _nothing(count: int, terms: int) -> Estimates:
    zeros = np.zeros((count, terms))
    failure, rank = np.zeros((count, terms), dtype=np.int8), np.zeros(count, dtype=int)
    return Estimates(zeros, np.zeros((count, terms, terms)), zeros, zeros, failure, rank, np.ones(count))
