"""The test for item bias in one comparison of a focal group with its reference."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from engine.analysis.contract import Fits
from engine.analysis.dif import effects
from engine.analysis.dif.anchors import Anchoring, Models, fewest_anchors, flag, purify
from engine.analysis.dif.battery import Battery
from engine.analysis.dif.categories import group_names, group_of
from engine.analysis.dif.dependence import structure
from engine.analysis.dif.tables import pooled_tables
from engine.arrays import Floats, Row, Tables
from engine.findings import Log, note, warning
from engine.models.mimic.links import LINKS
from engine.models.mimic.model import Fit, Mimic, NotEstimable
from engine.models.mimic.responses import Responses
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.dif import Dif
from engine.wording import counted, listed, quoted


class DifAnalysis:
    """Categories and anchors are settled once, from the answers that were observed."""

    def __init__(self, sample: Sample, spec: Dif, log: Log) -> None:
        self.spec, self.battery = spec, Battery(sample, spec, log)
        self.mimic, self.link = Mimic(spec.link, spec.effect == "uniform"), LINKS[spec.link]
        self.studied = [spec.items.index(item) for item in spec.studied_items]
        self.whole = True  # false for one item on its own, which has no impact and no family of tests
        group = group_of(sample)
        self.comparison = f"{quoted(group.name)} ({group.levels[1]} against {group.levels[0]})"
        responses = self.battery.observed(sample)
        self._note_covariates(responses, log)
        self._note_left_out(Completed(sample), "the choice of anchors and the table of loadings leave", log)
        self.anchoring = self._choose_anchors(responses, log)
        self.released, self.start = frozenset(self.anchoring.released), self.anchoring.fit
        self._described = self._description(sample, responses)

    def describe(self) -> Tables:
        return self._described

    def for_item(self, item: str, reference_sample: Sample) -> Self:
        """The analysis of one item alone, whose fits start from that of its reference data."""
        alone, index = copy(self), self.spec.items.index(item)
        alone.studied, alone.released, alone.whole = [index], self.released | {index}, False
        alone.start = Models(self.mimic, self.battery.observed(reference_sample), alone.released, self.start).latest
        return alone

    def fit(self, completed: Completed, log: Log, *, full: bool) -> Fits:
        results, start = [], self.start
        untestable = {item: self._untestable(completed.sample, item) for item in self.studied}
        for responses, used in self.battery.copies(completed):
            models = Models(self.mimic, responses, self.released, start)
            items = [self._fit_item(models, item, untestable[item], full) for item in self.studied]
            result = {name: np.array([item[name] for item in items]) for name in items[0]}
            result |= {"n": np.array(used.sum()), "imputed": np.array(completed.imputed)}
            results.append(result | (self._impact(models) if full and self.whole else {}))
            start = models.latest
        self._note_left_out(completed, "the model without imputation leaves", log)
        repeats = completed.count // len(results)
        return {name: np.repeat([result[name] for result in results], repeats, axis=0) for name in results[0]}

    def pool(self, batches: Sequence[Fits], log: Log) -> Tables:
        fits = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
        tables = pooled_tables(fits, self.battery, self.studied, self.mimic.uniform, self.whole)
        if self.whole:
            self._note_failures(tables["estimates"], log)
        return tables

    def abilities(self, completed: Completed) -> tuple[Floats, Floats]:
        """Each row's posterior mean ability, allowing for the DIF found, and its error; NaN if it has none."""
        (total, squares, within), start, count = np.zeros((3, completed.sample.size)), self.start, 0
        for responses, used in self.battery.copies(completed):
            moments = np.full((2, len(used)), np.nan)
            try:
                start = self.mimic.fit(responses, self.anchoring.biased, start)
            except NotEstimable:
                return moments[0], moments[1]
            moments[:, used] = self.mimic.abilities(responses, start)
            total, squares, within, count = (
                total + moments[0],
                squares + moments[0] ** 2,
                within + moments[1],
                count + 1,
            )
        between = np.maximum(squares - total**2 / count, 0) / max(count - 1, 1)
        return total / count, np.sqrt(within / count + (1 + 1 / count) * between)

    def _untestable(self, sample: Sample, item: int) -> str:
        """Amputation can take all of a group's answers. Imputed ones would then only echo the other group."""
        groups = sample.columns[self.battery.group][~sample.missing(self.spec.items[item])]
        silent = [name for level, name in enumerate(group_names(sample)) if not (groups == level).any()]
        return self.battery.scales[item].untestable or (f"nobody with {silent[0]} answered the item" if silent else "")

    def _fit_item(self, models: Models, item: int, reason: str, full: bool) -> dict[str, Floats | str]:
        """Arrays are as wide as the item with the most thresholds, and NaN where there is nothing."""
        scale = self.battery.scales[item]
        width = 1 if self.mimic.uniform else max(other.size for other in self.battery.scales)
        estimates, covariance = np.full(width, np.nan), np.full((width, width), np.nan)
        size, curves = np.full(3, np.nan), np.full((2, len(effects.ABILITIES)), np.nan)
        if not reason:
            try:
                fit = models.freeing(item)
            except NotEstimable as failure:
                reason = self._reason(failure)
            else:
                found, spread = fit.dif(item)
                estimates[: len(found)], covariance[: len(found), : len(found)] = found, spread
                if full and np.isfinite(found).any():
                    size[:] = effects.score_difference(fit, self.link, models.responses, item, scale)
                    curves = effects.expected_scores(fit, self.link, item, scale, effects.ABILITIES)
        result: dict[str, Floats | str] = {"estimate": estimates, "covariance": covariance, "reason": reason}
        return result | ({"size": size, "curves": curves} if full else {})

    def _impact(self, models: Models) -> Fits:
        """The effects on ability with every item an anchor, and with the biased ones free."""
        found, reasons = np.full((2, 2, 1 + len(self.battery.predictors)), np.nan), ["", ""]
        for index, biased in enumerate((frozenset(), self.anchoring.biased)):
            try:
                found[index] = effects.coefficients(models.with_biased(biased))
            except NotEstimable as failure:
                reasons[index] = self._reason(failure)
        return {"impact": found, "impact_reason": np.array(reasons)}

    def _reason(self, failure: NotEstimable) -> str:
        if failure.item is None:
            return failure.reason
        return f"the model fails at {quoted(self.spec.items[failure.item])}: {failure.reason}"

    def _choose_anchors(self, responses: Responses, log: Log) -> Anchoring:
        spec = self.spec
        listed_anchors = spec.items if isinstance(spec.anchors, str) else spec.anchors
        released = [index for index, item in enumerate(spec.items) if item not in listed_anchors]
        testable = [index for index, scale in enumerate(self.battery.scales) if not scale.untestable]
        try:
            fit = self.mimic.fit(responses, released)
        except NotEstimable as failure:
            message = f"For {self.comparison}, the observed answers could not be fitted: {self._reason(failure)}."
            unpurified = " The anchors were not purified." * (spec.anchors == "purified")
            log.append(warning("model-failed", message + unpurified, ("analysis", "items")))
            return Anchoring(released)
        if spec.anchors == "others":
            studied = [index for index in self.studied if index in testable]
            return flag(self.mimic, responses, studied, max(len(testable) - fewest_anchors(len(testable)), 0), fit)
        if spec.anchors != "purified":
            return Anchoring(released, fit=fit)
        found = purify(self.mimic, responses, testable, fit)
        if found.at_floor:
            kept = [quoted(spec.items[index]) for index in testable if index not in found.released]
            message = (
                f"For {self.comparison}, the anchors are unverified: the search stopped at its limit of "
                f"{counted(len(kept), 'anchor')} ({listed(kept)}). If they share a bias, it appears in the other "
                "items with the opposite sign."
            )
            log.append(warning("anchors-unverified", message, ("analysis", "anchors")))
        return found

    def _note_failures(self, estimates: Sequence[Row], log: Log) -> None:
        """An item that could never be tested has had its warning."""
        lost: dict[str, dict[str, None]] = {}
        for row in estimates:
            if row["reason"] and not self.battery.scales[self.spec.items.index(row["item"])].untestable:
                lost.setdefault(row["reason"], {})[quoted(row["item"])] = None
        for reason, items in lost.items():
            message = f"For {self.comparison}, estimates are lacking for {listed(items)}, because {reason}."
            log.append(warning("not-estimable", message, ("analysis", "items")))

    def _note_covariates(self, responses: Responses, log: Log) -> None:
        idle = [self.battery.predictors[index].term for index in np.flatnonzero(~responses.predicting[1:])]
        used = {predictor.variable for predictor in self.battery.predictors}
        idle += [name for name in self.spec.covariates if name not in used]
        if idle and len(responses.weights):
            message = (
                f"For {self.comparison}, {listed(map(quoted, idle))} could not be used to predict ability, being "
                "constant or implied by the group and the other covariates."
            )
            log.append(note("covariate-dropped", message, ("analysis", "covariates")))

    def _note_left_out(self, completed: Completed, what: str, log: Log) -> None:
        sample, used = completed.sample, dict.fromkeys(predictor.variable for predictor in self.battery.predictors)
        if unfilled := [name for name in used if name not in completed.draws and sample.missing(name).any()]:
            rows = int(np.any([sample.missing(name) for name in unfilled], axis=0).sum())
            message = (
                f"For {self.comparison}, {what} out {counted(rows, 'row') if self.whole else 'rows'} with no value "
                f"of {listed(map(quoted, unfilled), 'or')}."
            )
            log.append(note("covariate-missing", message, ("analysis", "covariates")))

    def _description(self, sample: Sample, responses: Responses) -> Tables:
        group, fit = group_of(sample), self.anchoring.fit
        focal = int(sample.columns[group.name].sum())
        comparison: Row = {"variable": group.name, "reference": group.levels[0], "focal": group.levels[1]}
        comparison |= {"reference_rows": sample.size - focal, "focal_rows": focal}
        found = structure(self.battery, sample)
        return {
            "comparisons": [comparison | self._model_row(fit) | {"checked": found.checked}],
            "categories": [row for scale in self.battery.scales for row in scale.rows()],
            "anchors": [self._anchor_row(index) for index in range(len(self.spec.items))],
            "loadings": self._loading_rows(fit, responses),
            "dependence": found.rows(self.spec.items),
        }

    def _model_row(self, fit: Fit | None) -> Row:
        return {"grid_points": np.nan if fit is None else len(fit.grid), "unverified": self.anchoring.at_floor}

    def _anchor_row(self, index: int) -> Row:
        found, purified = self.anchoring, self.spec.anchors == "purified"
        return {
            "item": self.spec.items[index],
            "role": "anchor" if index not in found.released else "released" if purified else "free",
            "order": found.released.index(index) + 1 if purified and index in found.released else np.nan,
            "p_adjusted": found.evidence.get(index, np.nan),
            "allowed_for": index in found.biased,
            "reason": self.battery.scales[index].untestable,
        }

    def _loading_rows(self, fit: Fit | None, responses: Responses) -> list[Row]:
        if fit is None:
            return []
        rows = effects.loadings(fit, self.link, responses)
        return [{"item": item} | row for item, row in zip(self.spec.items, rows, strict=True)]
