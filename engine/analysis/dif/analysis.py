"""The test for item bias in one comparison of a focal group with its reference."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from engine.analysis.dif import effects, messages
from engine.analysis.dif.anchors import AnchoredModels, Anchoring, fewest_anchors, flag, purify
from engine.analysis.dif.battery import Battery
from engine.analysis.dif.categories import group_of, silent_group
from engine.analysis.dif.dependence import structure
from engine.analysis.dif.pool import DifFits, pooled_tables
from engine.analysis.pooling import joined
from engine.arrays import Floats
from engine.findings import Argument, Finding, Log, Message, named
from engine.models.mimic.failure import DifFailure, NotEstimable
from engine.models.mimic.links import LINKS
from engine.models.mimic.model import Mimic
from engine.models.mimic.responses import Responses
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.dif import Dif
from engine.tables import Tables
from engine.tables.dif import AnchorRow, ComparisonRow
from engine.wording import counted


class DifAnalysis:
    """Categories and anchors are settled once, from the answers that were observed."""

    def __init__(self, sample: Sample, spec: Dif, log: Log) -> None:
        self.spec, self.battery = spec, Battery(sample, spec, log)
        self.mimic, self.link = Mimic(spec.link, spec.effect == "uniform"), LINKS[spec.link]
        self.studied = [spec.items.index(item) for item in spec.studied_items]
        self.whole = True  # false for one item on its own, which has no impact and no family of tests
        responses = self.battery.observed(sample)
        self._note_covariates(responses, log)
        self._note_left_out(Completed(sample), messages.SET_UP_LEAVES_OUT, log)
        self.anchoring = self._choose_anchors(responses, log)
        self.released, self.start = frozenset(self.anchoring.released), self.anchoring.fit
        self._described = self._description(sample, responses)

    def describe(self) -> Tables:
        return self._described

    def for_item(self, item: str, reference_sample: Sample) -> Self:
        """The analysis of one item alone, whose fits start from that of its reference data."""
        alone, index = copy(self), self.spec.items.index(item)
        alone.studied, alone.released, alone.whole = [index], self.released | {index}, False
        responses = self.battery.observed(reference_sample)
        alone.start = AnchoredModels(self.mimic, responses, alone.released, self.start).latest
        return alone

    def fit(self, completed: Completed, log: Log, *, full: bool) -> DifFits:
        copies, start = [], self.start
        untestable = [self._untestable(completed.sample, item) for item in self.studied]
        for responses, used in self.battery.copies(completed):
            models = AnchoredModels(self.mimic, responses, self.released, start)
            fits = self._fit_items(models, untestable, int(used.sum()), completed.imputed, full)
            copies.append(self._with_impact(fits, models) if full and self.whole else fits)
            start = models.latest
        self._note_left_out(completed, messages.FIT_LEAVES_OUT, log)
        # If nothing of the model was imputed, one fit stands for every imputation.
        return joined(copies * (completed.count // len(copies)))

    def pool(self, batches: Sequence[DifFits], log: Log) -> Tables:
        return pooled_tables(joined(batches), self.battery, self.studied, self.whole, log)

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
            total += moments[0]
            squares += moments[0] ** 2
            within += moments[1]
            count += 1
        between = np.maximum(squares - total**2 / count, 0) / max(count - 1, 1)
        return total / count, np.sqrt(within / count + (1 + 1 / count) * between)

    def _untestable(self, sample: Sample, item: int) -> DifFailure:
        """Amputation can take all of a group's answers. Imputed ones would then only echo the other group."""
        groups = sample.columns[self.battery.group][~sample.missing(self.spec.items[item])]
        return self.battery.scales[item].untestable or silent_group(np.bincount(groups.astype(int), minlength=2))

    def _fit_items(
        self, models: AnchoredModels, untestable: list[DifFailure], rows: int, imputed: bool, full: bool
    ) -> DifFits:
        shape = (1, len(self.studied))
        width = 1 if self.mimic.uniform else max(scale.size for scale in self.battery.scales)
        estimates, covariances = np.full((*shape, width), np.nan), np.full((*shape, width, width), np.nan)
        sizes, curves = np.full((*shape, 3), np.nan), np.full((*shape, 2, len(effects.ABILITIES)), np.nan)
        failures = np.array([[(failure, -1) for failure in untestable]])
        for place, item in enumerate(self.studied):
            if untestable[place]:
                continue
            try:
                fit, scale = models.freeing(item), self.battery.scales[item]
            except NotEstimable as error:
                failures[0, place] = error.failure, error.item
                continue
            found, covariance = fit.dif(item)
            estimates[0, place, : len(found)], covariances[0, place, : len(found), : len(found)] = found, covariance
            if full and np.isfinite(found).any():
                sizes[0, place] = effects.score_difference(fit, self.link, models.responses, item, scale)
                curves[0, place] = effects.expected_scores(fit, self.link, item, scale, effects.ABILITIES)
        fits = DifFits(np.array([rows]), imputed, estimates, covariances, failures)
        return replace(fits, sizes=sizes, curves=curves) if full else fits

    def _with_impact(self, fits: DifFits, models: AnchoredModels) -> DifFits:
        """The effects on ability with every item an anchor, and with the biased ones free."""
        impact = np.full((1, 2, 2, 1 + len(self.battery.predictors)), np.nan)
        failures = np.full((1, 2, 2), (DifFailure.NONE, -1))
        for index, biased in enumerate((frozenset(), self.anchoring.biased)):
            try:
                impact[0, index] = models.with_biased(biased).parameters(slice(2 * self.battery.cells.size, None))
            except NotEstimable as error:
                failures[0, index] = error.failure, error.item
        return replace(fits, impact=impact, impact_failures=failures)

    def _about(self, message: Message, setting: str, **arguments: Argument) -> Finding:
        return message(("analysis", setting), (), 1, **self.battery.comparison, **arguments)

    def _choose_anchors(self, responses: Responses, log: Log) -> Anchoring:
        spec = self.spec
        listed_anchors = spec.items if isinstance(spec.anchors, str) else spec.anchors
        released = [index for index, item in enumerate(spec.items) if item not in listed_anchors]
        testable = [index for index, scale in enumerate(self.battery.scales) if not scale.untestable]
        try:
            fit = self.mimic.fit(responses, released)
        except NotEstimable as error:
            message = messages.UNPURIFIED if spec.anchors == "purified" else messages.UNFITTED
            log.append(messages.because(message, self.battery.reason(error.failure, error.item), ("analysis", "items")))
            return Anchoring(released)
        if spec.anchors == "others":
            studied = [index for index in self.studied if index in testable]
            return flag(self.mimic, responses, studied, max(len(testable) - fewest_anchors(len(testable)), 0), fit)
        if spec.anchors != "purified":
            return Anchoring(released, fit=fit)
        found = purify(self.mimic, responses, testable, fit)
        if found.at_floor:
            kept = [spec.items[index] for index in testable if index not in found.released]
            limit = counted(len(kept), "anchor")
            log.append(self._about(messages.ANCHORS_UNVERIFIED, "anchors", limit=limit, anchors=named(*kept)))
        return found

    def _note_covariates(self, responses: Responses, log: Log) -> None:
        idle = [self.battery.predictors[index].term for index in np.flatnonzero(~responses.predicting[1:])]
        used = {predictor.variable for predictor in self.battery.predictors}
        idle += [name for name in self.spec.covariates if name not in used]
        if idle and len(responses.weights):
            log.append(self._about(messages.COVARIATE_DROPPED, "covariates", terms=named(*idle)))

    def _note_left_out(self, completed: Completed, message: Message, log: Log) -> None:
        sample, used = completed.sample, dict.fromkeys(predictor.variable for predictor in self.battery.predictors)
        if unfilled := [name for name in used if name not in completed.draws and sample.missing(name).any()]:
            count = int(np.any([sample.missing(name) for name in unfilled], axis=0).sum())
            rows = counted(count, "row") if self.whole else "rows"
            log.append(self._about(message, "covariates", rows=rows, covariates=named(*unfilled, last="or")))

    def _description(self, sample: Sample, responses: Responses) -> Tables:
        group, fit, found = group_of(sample), self.anchoring.fit, structure(self.battery, sample)
        focal = int(sample.columns[group.name].sum())
        comparison = ComparisonRow(
            variable=group.name,
            reference=group.levels[0],
            focal=group.levels[1],
            reference_rows=sample.size - focal,
            focal_rows=focal,
            grid_points=np.nan if fit is None else len(fit.grid),
            unverified=self.anchoring.at_floor,
            checked=found.checked,
        )
        return {
            "comparisons": [comparison],
            "categories": [row for scale in self.battery.scales for row in scale.rows()],
            "anchors": [self._anchor_row(index) for index in range(len(self.spec.items))],
            "loadings": [] if fit is None else effects.loadings(fit, self.link, responses, self.spec.items),
            "dependence": [row for rows in found.dependent for row in rows],
        }

    def _anchor_row(self, index: int) -> AnchorRow:
        found, purified = self.anchoring, self.spec.anchors == "purified"
        return {
            "item": self.spec.items[index],
            "role": "anchor" if index not in found.released else "released" if purified else "free",
            "order": found.released.index(index) + 1 if purified and index in found.released else np.nan,
            "p_adjusted": found.evidence.get(index, np.nan),
            "allowed_for": index in found.biased,
            "reason": self.battery.reason(self.battery.scales[index].untestable).text(),
        }
