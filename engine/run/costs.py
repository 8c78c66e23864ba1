"""Rough forecasts of seconds and bytes. They decide nothing about the numbers.

Wherever a time is shown to the user, it has first been corrected by timing real work.
"""

from functools import cache, partial

from engine.analysis.contract import Workload, analysis_descriptor
from engine.imputation.registry import descriptor
from engine.run.batches import Shape, gaps_of
from engine.sample.sample import Sample
from engine.study.methods import Method
from engine.study.study import Study


class Costs:
    """What one sample costs to impute and analyse. `amputed` names a variable that will lose values."""

    def __init__(self, study: Study, sample: Sample) -> None:
        self.sample = sample
        loads = [analysis_descriptor(spec.kind).forecast(study.only(spec), sample) for spec in study.analyses]
        self.load = Workload(*map(sum, zip(*loads, strict=True)))  # of all the analyses
        self.setting_up = self.load.setting_up + (0.05 + 2e-7 * sample.size * sample.width if study.synthesis else 0)
        self.cells = sample.size * len(sample.columns)
        self.widest = max(sample.width, *(load.columns for load in loads))  # of an imputation model or a fit
        self._gaps = cache(partial(gaps_of, sample, synthetic=study.synthesis is not None))

    def shape(self, amputed: str) -> Shape:
        gaps = self._gaps(amputed)
        return Shape(self.sample.size, self.sample.width, len(gaps), sum(gaps.values()))

    def seconds(self, method: Method, amputed: str, batches: tuple[int, ...], shifts: int = 0) -> float:
        """To impute these batches, and to fit them as they are and under each shift."""
        seconds = (1 + shifts) * (len(batches) * self.load.batch + sum(batches) * self.load.each)
        if method.imputes and (gaps := self._gaps(amputed)):
            imputing = descriptor(method.kind).forecast(self.sample, gaps, method)
            seconds += len(batches) * imputing.fixed + sum(batches) * imputing.each
        return seconds
