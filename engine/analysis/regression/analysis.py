"""Regression as an analysis: the adjusted model, and what is shown beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis import meta
from engine.analysis.pooling import joined
from engine.analysis.regression import messages
from engine.analysis.regression.auc import auc, pool_auc
from engine.analysis.regression.fit import ModelFits, RegressionFitter
from engine.analysis.regression.pool import PooledRegression
from engine.analysis.regression.rows import ImputedRows, usable
from engine.arrays import Floats, Mask
from engine.findings import Log, named
from engine.regression.model import AnalysisModel
from engine.regression.terms import AUC, Term
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.regression import Regression
from engine.tables import Tables
from engine.tables.common import EstimateRow
from engine.tables.regression import ContrastRow, TermColumns


@dataclass(frozen=True)
class RegressionFits:
    imputed: bool
    full: bool  # otherwise there are only the adjusted model's terms and contrasts
    adjusted: ModelFits
    auc: Floats | None = None  # imputations × (area, variance)
    crude: tuple[ModelFits, ...] = ()
    observed_outcomes: ModelFits | None = None


class RegressionAnalysis:
    def __init__(self, sample: Sample, spec: Regression, log: Log) -> None:
        self.model = model = sample.analysis_model(spec)
        self.record = model.record()
        self.adjusted = RegressionFitter(sample, model)
        alone = spec.predictors if spec.crude else ()
        self.crude = [RegressionFitter(sample, model.variant(predictors=(name,), interactions=())) for name in alone]
        if not spec.robust:
            log += model.family.advice_on_errors(spec, binary=model.binary, inflation=lambda: _inflation(sample, model))

    def describe(self) -> Tables:
        return {"terms": [{**_described(term)} for term in self.model.terms]}

    def fit(self, completed: Completed, log: Log, *, full: bool) -> RegressionFits:
        rows, outcome = usable(completed, self.model), self.model.spec.outcome
        adjusted = self.adjusted.fit(completed, rows, tests=full or bool(self.adjusted.contrasts))
        if not full:
            return RegressionFits(completed.imputed, full, adjusted)
        areas = self._areas(completed, rows, adjusted) if self.model.family.probabilities else None
        crude = tuple(fitter.fit(completed, rows) for fitter in self.crude)
        observed = None
        if outcome in completed.draws:
            observed = self.adjusted.fit(completed, rows & ~completed.sample.missing(outcome))
        return RegressionFits(completed.imputed, full, adjusted, areas, crude, observed)

    def pool(self, batches: Sequence[RegressionFits], log: Log) -> Tables:
        fits = joined(batches) if len(batches) > 1 else batches[0]
        adjusted = PooledRegression(self.adjusted, fits.adjusted, fits.imputed)
        tables: Tables = {"estimates": adjusted.estimate_rows()}
        log += self._notes(adjusted, fits.full)
        if not fits.full:
            return tables
        tables["tests"] = list(adjusted.test_rows())
        if fits.auc is not None:
            tables["estimates"].append(_auc_row(adjusted, fits.auc))
        if adjusted.sites:
            tables["sites"], tables["heterogeneity"] = adjusted.site_rows(), list(adjusted.heterogeneity_rows())
        if self.adjusted.contrasts:
            tables["contrasts"] = self.contrast_rows(fits)
        for fitter, own in zip(self.crude, fits.crude, strict=True):
            rows = zip(fitter.design.terms, PooledRegression(fitter, own, fits.imputed).estimate_rows(), strict=True)
            tables.setdefault("crude", []).extend(row for term, row in rows if term.role not in ("intercept", "site"))
        if fits.observed_outcomes:
            observed = PooledRegression(self.adjusted, fits.observed_outcomes, fits.imputed)
            tables["observed_outcomes"] = observed.estimate_rows()
        return tables

    def contrast_rows(self, fits: RegressionFits) -> list[ContrastRow]:
        pooled = PooledRegression(self.adjusted, fits.adjusted, fits.imputed, contrasts=True).estimate_rows()
        return [
            {**_described(each.term), "percentile": each.percentile, "value": each.value, "reference": each.reference}
            | row  # type: ignore[misc]
            for each, row in zip(self.adjusted.contrasts, pooled, strict=True)
        ]

    def _notes(self, adjusted: PooledRegression, full: bool) -> Log:
        firth_helps = self.model.family.allows_firth and not self.model.spec.firth
        notes = list(adjusted.failures.findings(full=full, firth_helps=firth_helps))
        if adjusted.sites:
            notes += adjusted.failures.few_sites(random=adjusted.random)
        if adjusted.imputations == 1:
            notes.append(messages.SINGLE_IMPUTATION(("methods",)))
        if full and (names := adjusted.unvarying_tests()):
            notes.append(messages.NO_VARIANCE_BETWEEN(tests=named(*names)))
        return notes

    def _areas(self, completed: Completed, rows: Mask, fits: ModelFits) -> Floats:
        """Imputations × (AUC, variance), of each imputation's final model."""
        data = ImputedRows(completed, self.model, np.flatnonzero(rows))
        points, areas = self._final_points(fits), list[tuple[float, float]]()
        for part, blocks in data.batches() if rows.any() else ():
            own = points[len(areas) : len(areas) + part.count]
            columns = [np.broadcast_arrays(block.predict(own), block.y, block.frequencies) for block in blocks]
            for point, *scored in zip(own, *map(np.hstack, zip(*columns, strict=True)), strict=True):
                areas.append(auc(*scored) if np.isfinite(point).all() else (np.nan, np.nan))
            blocks.clear()
        return np.broadcast_to(areas or np.nan, (completed.count, 2))

    def _final_points(self, fits: ModelFits) -> Floats:
        """Coefficients of the design's columns. Those of one model rank people even where a term has no estimate."""
        if not self.adjusted.sites:
            return np.where(fits.terms.failure[:, 0].all(axis=1, keepdims=True), np.nan, fits.point[:, 0])
        estimates, variances = fits.terms.estimate.swapaxes(0, 1), fits.terms.variance.swapaxes(0, 1)
        if self.model.spec.sites == "random":
            terms = meta.random_effects(np.where(fits.measured.swapaxes(0, 1), estimates, np.nan), variances).estimate
        else:
            terms = meta.common_effect(estimates, variances).estimate
        # The intercept changes no one's rank.
        points = np.zeros_like(terms)
        points[:, 1:] = terms[:, 1:] @ np.linalg.inv(self.model.design.to_terms[1:, 1:]).T
        return points


def _inflation(sample: Sample, model: AnalysisModel) -> float:
    """How many times larger the robust errors typically are, in the complete cases."""
    fitters = (RegressionFitter(sample, model.variant(robust=robust, sites=None)) for robust in (True, False))
    robust, usual = (fitter.fit_complete_cases().terms.variance for fitter in fitters)
    ratios = (robust / usual)[np.isfinite(robust / usual)]
    return float(np.sqrt(np.median(ratios))) if len(ratios) else 1.0


def _described(term: Term) -> TermColumns:
    part, by_part, *_ = (*(factor.part for factor in term.factors), "", "")
    return TermColumns(
        term=term.name,
        variable=term.variable,
        level=term.level,
        role=term.role,
        by=term.by,
        by_level=term.by_level,
        part=part,
        by_part=by_part,
    )


def _auc_row(adjusted: PooledRegression, fitted: Floats) -> EstimateRow:
    areas, variances = fitted.T
    (pooled,) = pool_auc(areas, variances).rows()
    reason = messages.AUC_NOT_FITTED if np.isnan(areas).any() else messages.AUC_AT_LIMIT
    return {
        "term": AUC,
        **pooled,
        "n": int(adjusted.fits.rows[0].sum()),
        "imputations": adjusted.imputations,
        "events": float(adjusted.fits.events.sum(axis=1).mean()),
        "reason": reason if np.isnan(pooled["estimate"]) else "",
    }
