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
    only_methods: tuple[str, ...]  # empty if every method analysed it


def amputation_records(study: Study) -> tuple[AmputationRecord, ...]:
    return tuple(
        AmputationRecord(
            each.label, each.mechanism, each.rates, each.variable or "", each.where, each.weights, each.methods or ()
        )
        for each in study.amputations
    )
