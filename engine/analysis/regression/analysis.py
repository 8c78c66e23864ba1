"""Regression as an analysis: the adjusted model, and what is shown beside it."""

from collections.abc import Sequence

import numpy as np

from engine.analysis import meta
from engine.analysis.contract import Fits
from engine.analysis.regression.advice import poisson_advice
from engine.analysis.regression.auc import auc, pool_auc
from engine.analysis.regression.fit import Fitter
from engine.analysis.regression.pool import Combination
from engine.analysis.regression.rows import usable
from engine.arrays import Floats, Mask, Row, Tables
from engine.findings import Log, note, warning
from engine.regression.terms import AUC, all_terms
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.regression import Regression
from engine.wording import listed, quoted

ADJUSTED, OBSERVED_OUTCOMES = "adjusted", "observed_outcomes"


class RegressionAnalysis:
    """Its `Fits` hold each model's arrays under the model's name: `adjusted/estimate`, `crude 0/estimate`."""

    def __init__(self, sample: Sample, spec: Regression, log: Log) -> None:
        self.spec = spec
        self.terms = [term.row() for term in all_terms(sample, spec)]
        self.adjusted = Fitter(sample, spec)
        alone = [{"predictors": (name,), "interactions": ()} for name in spec.predictors]
        self.crude = [Fitter(sample, spec.model_copy(update=changes)) for changes in alone if spec.crude]
        log += poisson_advice(sample, spec)

    def describe(self) -> Tables:
        return {"terms": self.terms}

    def fit(self, completed: Completed, log: Log, *, full: bool) -> Fits:
        rows = usable(completed, self.adjusted.design)
        adjusted = _fit(self.adjusted, completed, rows, full=full)
        models = {ADJUSTED: adjusted}
        if full:
            if self.spec.model == "logistic":
                adjusted["auc"] = self._areas(completed, rows, adjusted)
            models |= {f"crude {k}": _fit(fitter, completed, rows) for k, fitter in enumerate(self.crude)}
            if (outcome := str(completed.sample.outcome)) in completed.draws:
                models[OBSERVED_OUTCOMES] = _fit(self.adjusted, completed, rows & ~completed.sample.missing(outcome))
        return {f"{model}/{name}": array for model, fits in models.items() for name, array in fits.items()}

    def pool(self, batches: Sequence[Fits], log: Log) -> Tables:
        models: dict[str, Fits] = {}
        for key, first in batches[0].items():
            model, name = key.split("/")
            models.setdefault(model, {})[name] = np.concatenate([b[key] for b in batches]) if batches[1:] else first
        adjusted, full = Combination(self.adjusted, models[ADJUSTED]), bool(models[ADJUSTED]["full"].all())
        tables = {"estimates": adjusted.estimate_rows()}
        log += self._notes(adjusted, full)
        if not full:
            return tables
        tables["tests"] = adjusted.test_rows()
        if "auc" in adjusted.fits:
            tables["estimates"].append(_auc_row(adjusted))
        if adjusted.sites:
            tables |= {"sites": adjusted.site_rows(), "heterogeneity": adjusted.heterogeneity_rows()}
        if contrasts := self.adjusted.contrasts:
            terms = [contrast.term for contrast in contrasts]
            pooled = Combination(self.adjusted, self.adjusted.contrast_fits(adjusted.fits), terms).estimate_rows()
            tables["contrasts"] = [contrast.row() | row for contrast, row in zip(contrasts, pooled, strict=True)]
        for k, fitter in enumerate(self.crude):
            rows = zip(fitter.design.terms, Combination(fitter, models[f"crude {k}"]).estimate_rows(), strict=True)
            tables.setdefault("crude", []).extend(row for term, row in rows if term.role not in ("intercept", "site"))
        if OBSERVED_OUTCOMES in models:
            tables[OBSERVED_OUTCOMES] = Combination(self.adjusted, models[OBSERVED_OUTCOMES]).estimate_rows()
        return tables

    def _notes(self, adjusted: Combination, full: bool) -> Log:
        firth_helps = self.spec.model == "logistic" and not self.spec.firth
        notes = list(adjusted.failures.findings(full=full, firth_helps=firth_helps))
        if adjusted.sites:
            notes += adjusted.failures.few_sites(random=adjusted.random)
        if adjusted.imputations == 1:
            message = "A single imputation treats imputed values as known, so its intervals are too narrow"
            notes.append(warning("single-imputation", f"{message} and its p-values too small.", ("methods",)))
        if full and (names := adjusted.unvarying_tests()):
            message = f"Every imputation gave the same estimates for {listed(map(quoted, names))}"
            notes.append(note("no-variance-between", f"{message}, so the joint test is the one for complete data."))
        return notes

    def _areas(self, completed: Completed, rows: Mask, fits: Fits) -> Floats:
        """Imputations × (AUC, variance), of each imputation's final model."""
        data = self.adjusted.rows(completed, np.flatnonzero(rows))
        points, areas = self._final_points(fits), np.full((data.count, 2), np.nan)
        first = 0
        for part, blocks in data.batches() if rows.any() else ():
            members = np.arange(first, first + part.count)
            columns = [np.broadcast_arrays(b.predict(points[members]), b.y, b.weights) for b in blocks]
            scores, outcomes, weights = (np.hstack(pieces) for pieces in zip(*columns, strict=True))
            for k in np.flatnonzero(np.isfinite(points[members]).all(axis=1)):
                areas[members[k]] = auc(scores[k], outcomes[k], weights[k])
            first += part.count
            blocks.clear()
        return np.broadcast_to(areas, (completed.count, 2))

    def _final_points(self, fits: Fits) -> Floats:
        """Coefficients of the design's columns. Those of one model rank people even where a term has no estimate."""
        if not self.adjusted.sites:
            return np.where(fits["failure"][:, 0].all(axis=1, keepdims=True), np.nan, fits["point"][:, 0])
        estimates, variances = fits["estimate"].swapaxes(0, 1), fits["variance"].swapaxes(0, 1)
        if self.spec.sites == "random":
            terms = meta.random_effects(
                np.where(fits["measured"].swapaxes(0, 1), estimates, np.nan), variances
            ).estimate
        else:
            terms = meta.common_effect(estimates, variances).estimate
        terms[:, 0] = 0  # the intercept changes no one's rank
        return terms @ np.linalg.inv(self.adjusted.design.to_terms).T


def _fit(fitter: Fitter, completed: Completed, rows: Mask, *, full: bool = False) -> Fits:
    labels = {"imputed": np.full(completed.count, completed.imputed), "full": np.full(completed.count, full)}
    return fitter.fit(completed, rows, tests=full) | labels


def _auc_row(adjusted: Combination) -> Row:
    areas, variances = adjusted.fits["auc"].T
    (row,) = pool_auc(areas, variances).rows()
    reason = "The model gives everyone the same risk, or ranks everyone correctly."
    if np.isnan(areas).any():
        reason = "The model could not be estimated in full, or there are too few people with or without the event."
    everyone = {"n": int(adjusted.fits["rows"][0].sum()), "events": float(adjusted.fits["events"].sum(axis=1).mean())}
    return {"term": AUC, **row, **adjusted.size(), **everyone, "reason": reason if np.isnan(row["estimate"]) else ""}
