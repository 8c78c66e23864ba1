"""Rough forecasts of seconds and bytes. They decide nothing about the numbers.

Wherever a time is shown to the user, it has first been corrected by timing real work.
"""

from engine.analysis.contract import analysis_descriptor
from engine.imputation.registry import descriptor
from engine.run.batches import Shape, gaps_of
from engine.sample.sample import Sample
from engine.study.methods import Method
from engine.study.study import Study


class Costs:
    """What one sample costs to impute and analyse. `amputed` names a variable that will lose values."""

    def __init__(self, study: Study, sample: Sample) -> None:
        self.study, self.sample = study, sample
        self._loads = [analysis_descriptor(spec.kind).forecast(study.only(spec), sample) for spec in study.analyses]
        self._gaps: dict[str, dict[str, int]] = {}

    def shape(self, amputed: str) -> Shape:
        gaps = self._gaps_after(amputed)
        return Shape(self.sample.size, self.sample.width, len(gaps), sum(gaps.values()))

    def setting_up(self) -> float:
        synthesis = 0.05 + 2e-7 * self.sample.size * self.sample.width if self.study.synthesis else 0
        return synthesis + sum(load.setting_up for load in self._loads)

    def imputing(self, method: Method, amputed: str, batches: tuple[int, ...]) -> float:
        if not method.imputes or not (gaps := self._gaps_after(amputed)):
            return 0
        seconds = descriptor(method.kind).forecast(self.sample, gaps, method)
        return len(batches) * seconds.fixed + sum(batches) * seconds.each

    def fitting(self, batches: tuple[int, ...]) -> float:
        return sum(len(batches) * load.batch + sum(batches) * load.each for load in self._loads)

    def scoring(self, batches: tuple[int, ...]) -> float:
        return sum(sum(batches) * load.scoring for load in self._loads)

    def estimates(self) -> int:
        return sum(load.estimates for load in self._loads)

    def table_bytes(self) -> float:
        """The widest matrix of an imputation model or a fit."""
        return 8 * self.sample.size * max(self.sample.width, *(load.columns for load in self._loads))

    def _gaps_after(self, amputed: str) -> dict[str, int]:
        if amputed not in self._gaps:
            self._gaps[amputed] = gaps_of(self.sample, amputed, synthetic=self.study.synthesis is not None)
        return self._gaps[amputed]
