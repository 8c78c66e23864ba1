"""How values were removed."""

from dataclasses import dataclass

from engine.study.section import Where
from engine.study.study import Study


@dataclass(frozen=True)
class AmputationRecord:
    """One scenario. The table `amputations` holds how many values it took."""

    scenario: str
    mechanism: str
    rates: tuple[float, ...]
    variable: str  # empty if each studied item lost values in turn, in the focal group
    where: Where
    weights: dict[str, float]
    some_reversed: bool  # of those items, whose medians were then taken after reversal
    only_methods: tuple[str, ...]  # empty if every method analysed it


def amputation_records(study: Study) -> tuple[AmputationRecord, ...]:
    reversed_items = bool(study.analysis.reversed_items)
    return tuple(
        AmputationRecord(
            a.label, a.mechanism, a.rates, a.variable or "", a.where, a.weights, reversed_items, a.methods or ()
        )
        for a in study.amputations
    )
