"""One regression fitted to every imputation: to all rows together, or to each site alone."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from engine.analysis.contract import Fits
from engine.analysis.regression.contrasts import Contrast, contrasts
from engine.analysis.regression.overlap import unobserved_terms
from engine.analysis.regression.rows import Rows, site_rows
from engine.arrays import Floats, Integers, Mask
from engine.regression.blocks import Block
from engine.regression.cox import Cox
from engine.regression.estimation import Estimates, Failure, Model, estimate
from engine.regression.glm import Firth, Linear, Logistic, Poisson
from engine.regression.terms import Design
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.regression import Regression

MODELS: dict[str, Callable[[list[Block], int], Model]] = {
    "linear": Linear,
    "logistic": Logistic,
    "poisson": Poisson,
    "cox": Cox,
}
SPARE_ROWS = 5  # with fewer rows beyond its coefficients, a site's error can be tiny by chance and swamp the others


class Fitter:
    """Its fits are imputations × sites (one, unless there are two stages), and then:

    `rows`, `events`, `df` and `dispersion`; by term `estimate`, `variance`, `failure`, `measured` and `point`, the
    coefficient of the design's column; and for the k-th joint test `covariance k`. A term that failed is NaN.
    With tests come `contrast estimate`, `contrast variance` and `contrast failure`, if the model has contrasts.
    """

    def __init__(self, sample: Sample, spec: Regression) -> None:
        self._sample, self.spec, self.design = sample, spec, Design(sample, spec)
        self.sites = sample.variables[sample.site].levels if sample.site and spec.sites else ()
        self._model = Firth if spec.firth and spec.model == "logistic" else MODELS[spec.model]
        self._remembered: dict[tuple[int, bool], tuple[Sample, Integers, Fits]] = {}
        self._judged: tuple[Sample, Mask] | None = None

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return contrasts(self._sample, self.spec, self.design)

    def contrast_fits(self, fits: Fits) -> Fits:
        """The same fits, with the contrasts in the place of the terms."""
        involved = np.array([contrast.weights != 0 for contrast in self.contrasts])
        measured = (fits["measured"][..., None, :] | ~involved).all(axis=-1)
        own = {name: fits[f"contrast {name}"] for name in ("estimate", "variance", "failure")}
        return fits | own | {"measured": measured}

    def fit(self, completed: Completed, rows: Mask, *, tests: bool) -> Fits:
        chosen = np.flatnonzero(rows)
        groups = site_rows(completed.sample, chosen) if self.sites else [chosen]
        sites = [self._site(site, self.rows(completed, group), tests) for site, group in enumerate(groups)]
        fits = {}
        for name, first in sites[0].items():
            fits[name] = np.empty((completed.count, len(sites), *first.shape[1:]), dtype=first.dtype)
            for site, fitted in enumerate(sites):
                fits[name][:, site] = fitted[name]
        gapped = completed.draws if rows.all() else completed.sample.columns
        return fits | {"measured": np.broadcast_to(self._measured(completed.sample, gapped), fits["failure"].shape)}

    def _measured(self, sample: Sample, gapped: Iterable[str]) -> Mask:
        """Sites × terms: false where the term's variable, or the outcome, has no observed value at the site."""
        terms = self.design.terms
        measured = np.ones((max(len(self.sites), 1), len(terms)), dtype=bool)
        for name in gapped:
            concerned = [j for j, term in enumerate(terms) if name in (term.variable, sample.outcome)]
            if concerned and sample.missing(name).any():
                observed = np.flatnonzero(sample.observed(name))
                sites = site_rows(sample, observed) if self.sites else [observed]
                measured[:, concerned] &= np.array([[len(rows) > 0] for rows in sites])
        return measured

    def rows(self, completed: Completed, rows: Integers) -> Rows:
        return Rows(completed, self.design, rows, logistic=self.spec.model == "logistic")

    def _site(self, site: int, rows: Rows, tests: bool) -> Fits:
        """A site that no imputation touches has the same fit under every method, so its last one is kept."""
        if rows.varying or not self.sites:
            return self._fit_rows(rows, tests)
        remembered = self._remembered.get((site, tests))
        if remembered is None or not rows.same_as(*remembered[:2]):
            remembered = self._remembered[site, tests] = rows.sample, rows.rows, self._fit_rows(rows, tests)
        return remembered[2]

    def _fit_rows(self, rows: Rows, tests: bool) -> Fits:
        parts, start = [], None
        for part, blocks in rows.strata() if self.spec.model == "cox" else rows.batches():
            events = np.zeros(part.count) + sum(np.vecdot(block.weights, block.y) for block in blocks)
            events = events.round(6)  # shares of a pattern add up with rounding error
            failure = self._hopeless(len(rows.rows), events)
            failure[rows.undefined(part)] = Failure.UNDEFINED_VALUES
            if failure.all():
                fitted = _nothing(part.count, len(self.design.terms))
            else:
                fitted = estimate(
                    self._model(blocks, part.count), self.design.to_terms, robust=self.spec.robust, start=start
                )
                too_few = len(rows.rows) - fitted.rank < (SPARE_ROWS if self.sites else 1)
                failure[too_few & (failure == 0)] = Failure.TOO_FEW_ROWS
                self._explain_aliasing(fitted.failure, part, rows.rows)
            fitted.failure[failure > 0] = failure[failure > 0, None]
            if rows.varying:
                fitted.failure[(fitted.failure == 0) & self._unobserved(rows.sample)] = Failure.UNOBSERVED
            start = None if fitted.failure[0].any() else fitted.point[0]
            parts.append(self._arrays(fitted, len(rows.rows), events, tests))
            blocks.clear()  # frees this batch's rows before the next is built
        return parts[0] if len(parts) == 1 else {name: np.concatenate([p[name] for p in parts]) for name in parts[0]}

    def _unobserved(self, sample: Sample) -> Mask:
        if self._judged is None or self._judged[0] is not sample:
            self._judged = sample, np.isin(self.design.names, list(unobserved_terms(sample, self.spec)))
        return self._judged[1]

    def _hopeless(self, rows: int, events: Floats) -> Integers:
        failure = np.zeros(len(events), dtype=np.int8)
        if self.spec.model != "linear":
            failure[events <= 0] = Failure.NO_EVENTS
        if self.spec.model == "logistic":
            failure[events == rows] = Failure.ONLY_EVENTS
        if not rows:
            failure[:] = Failure.NO_ROWS
        return failure

    def _explain_aliasing(self, failure: Integers, part: Completed, rows: Integers) -> None:
        """Name the plainer cause, where a term is aliased because a level is absent or a value never varies."""
        aliased = failure == Failure.ALIASED
        for j in np.flatnonzero(aliased.any(axis=0)):
            term = self.design.terms[j]
            if not term.column:
                continue
            values = part.values(term.column, rows)
            if term.by:
                values = values[:, part.sample.columns[term.by][rows] == term.by_index]
            if term.index is None:
                failure[aliased[:, j] & (values == values[:, :1]).all(axis=1), j] = Failure.CONSTANT
            else:
                reference = part.sample.variables[term.column].reference
                failure[aliased[:, j] & ~(values == reference).any(axis=1), j] = Failure.NO_REFERENCE
                failure[aliased[:, j] & ~(values == term.index).any(axis=1), j] = Failure.NO_LEVEL

    def _arrays(self, fitted: Estimates, rows: int, events: Floats, tests: bool) -> Fits:
        failed = fitted.failure > 0
        arrays = {
            "rows": np.full(len(events), rows),
            "events": events,
            "df": np.maximum(rows - fitted.rank, 1.0) if self.spec.model == "linear" else np.full(len(events), np.inf),
            "dispersion": fitted.dispersion,
            "point": fitted.point,
            "failure": fitted.failure,
            "estimate": np.where(failed, np.nan, fitted.values),
            "variance": np.where(failed, np.nan, np.diagonal(fitted.covariance, axis1=1, axis2=2)),
        }
        for k, terms in enumerate(self.design.tests.values() if tests else ()):
            arrays[f"covariance {k}"] = fitted.covariance[:, terms][:, :, terms]
        return arrays | (self._contrast_arrays(fitted) if tests and self.contrasts else {})

    def _contrast_arrays(self, fitted: Estimates) -> Fits:
        weights, failed = np.array([contrast.weights for contrast in self.contrasts]), fitted.failure > 0
        failure = (fitted.failure[:, None] * (weights != 0)).max(axis=2)
        covariance = np.where(failed[:, None] | failed[..., None], 0, fitted.covariance)
        estimates, variances = np.where(failed, 0, fitted.values) @ weights.T, np.vecdot(weights @ covariance, weights)
        return {
            "contrast failure": failure,
            "contrast estimate": np.where(failure > 0, np.nan, estimates),
            "contrast variance": np.where(failure > 0, np.nan, variances),
        }


def _nothing(count: int, terms: int) -> Estimates:
    zeros = np.zeros((count, terms))
    failure, rank = np.zeros((count, terms), dtype=np.int8), np.zeros(count, dtype=int)
    return Estimates(zeros, zeros, np.zeros((count, terms, terms)), failure, rank, np.ones(count))
