"""Rough costs in seconds and bytes, from the shape of the data alone.

They size the batches, which own the random streams: a change here changes which imputations a seed gives.
Wherever a time is shown to the user, it has first been corrected by timing real work.
"""

from dataclasses import dataclass
from math import ceil

from engine.imputation.registry import descriptor
from engine.sample.sample import Sample
from engine.study.dif import Dif
from engine.study.methods import Method, NoImputation
from engine.study.study import Study

BATCH_SECONDS = 0.5
BATCH_BYTES, BATCH_TABLES = 200e6, 8  # a batch may hold the larger: so many bytes, or copies of the data
REPEATED_SHARE = 0.15  # of a batch's time, at most, goes on what every batch must do again
AMPUTED_SHARE = 0.2


@dataclass(frozen=True)
class Cost:
    fixed: float = 0  # for a batch of any size
    each: float = 0  # for each imputation in it

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.fixed + other.fixed, self.each + other.each)

    def of(self, count: int) -> float:
        return self.fixed + count * self.each


class Costs:
    """What one sample costs to impute and analyse. Other methods, scenarios and studied items play no part."""

    def __init__(self, study: Study, sample: Sample) -> None:
        self.study, self.sample = study, sample
        self.rows = sample.size
        self.width = 1 + sum(map(self._columns, (*sample.predictors, *filter(None, [sample.site]))))
        self.terms = 1 if isinstance(spec := study.analysis, Dif) else 1 + sum(map(self._columns, spec.predictors))
        self.gaps = {name: gaps for name in sample.imputed if (gaps := int(sample.missing(name).sum()))}

    def batches(self, method: Method, amputed: str = "") -> tuple[int, ...]:
        """The number of imputations in each batch."""
        if isinstance(method, NoImputation):
            return (1,)
        cost = self.imputing(method, amputed) + self.fitting()
        by_time = max(BATCH_SECONDS, cost.fixed / REPEATED_SHARE) / cost.each
        room = max(BATCH_BYTES, BATCH_TABLES * self.table_bytes())
        largest = max(1, int(min(by_time, room / self.working_bytes(amputed))))
        count = ceil(method.imputations / largest)
        count = min(method.imputations, count + count % 2 * (count > 1))  # an even number keeps two workers busy
        size, larger = divmod(method.imputations, count)
        return (size + 1,) * larger + (size,) * (count - larger)

    def imputing(self, method: Method, amputed: str = "") -> Cost:
        gaps = self._gaps(amputed)
        if isinstance(method, NoImputation) or not gaps:
            return Cost()
        return Cost(*descriptor(method.kind).forecast(self.sample, gaps, method))

    def fitting(self, studied: int | None = None) -> Cost:
        """`studied` is the number of items tested in one fit; by default, all that could be."""
        spec = self.study.analysis
        if isinstance(spec, Dif):
            models = 1 if self.study.amputations else 2 + (studied or len(spec.items))
            return Cost(1e-3, self._mimic_seconds(spec) * models)
        passes = {"linear": 1, "logistic": 5, "poisson": 5, "cox": 12}[spec.model]
        fit = passes * self.rows * (1e-8 + 1e-9 * self.terms + 5e-11 * self.terms**2)
        return Cost(1e-3 + fit, 2e-5 + fit)

    def setting_up(self) -> float:
        spec = self.study.analysis
        if isinstance(spec, Dif):
            return self._mimic_seconds(spec) * (5 + len(spec.items))
        return 1e-3 + (0.05 + 2e-7 * self.rows * self.width if self.study.synthesis else 0)

    def scoring(self, imputations: int) -> float:
        """Ability scores take one fit of each imputation."""
        spec = self.study.analysis
        return imputations * self._mimic_seconds(spec) if isinstance(spec, Dif) else 0

    def table_bytes(self) -> float:
        """The widest matrix of a fit: the predictors, or the items' categories and the grid of abilities."""
        spec = self.study.analysis
        return 8 * self.rows * max(self.width, 40 + len(spec.items) * spec.bins if isinstance(spec, Dif) else 0)

    def drawn_bytes(self, amputed: str = "") -> float:
        """The filled cells of one imputation."""
        return 8 * sum(self._gaps(amputed).values())

    def working_bytes(self, amputed: str = "") -> float:
        """What each imputation adds to a batch while it is being made and fitted."""
        return 3 * self.drawn_bytes(amputed) + 8 * self.rows * (4 + len(self._gaps(amputed)))

    def _gaps(self, amputed: str) -> dict[str, int]:
        gaps = {} if self.study.synthesis else dict(self.gaps)
        if amputed:
            gaps[amputed] = ceil(AMPUTED_SHARE * self.rows)
        return gaps

    def _columns(self, name: str) -> int:
        variable = self.sample.variables.get(name)
        return max(1, len(variable.levels) - 1) if variable and variable.categorical else 1

    def _mimic_seconds(self, spec: Dif) -> float:
        return 2e-3 + 2.5e-7 * self.rows * len(spec.items) * max(1, len(spec.items) / 25)
