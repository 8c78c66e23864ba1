"""What an imputation method did."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

Technique = str
"""The code of something that was done and that a methods text must state, such as "matching"."""


@dataclass(frozen=True)
class VariableModel:
    """How some of a variable's gaps were filled."""

    variable: str
    model: str
    predictors: tuple[str, ...]


@dataclass(frozen=True)
class ImputationRecord:
    """Of one batch, or of all that a method did in a run. It holds no one's value."""

    models: tuple[VariableModel, ...] = ()
    techniques: tuple[Technique, ...] = ()
    iterations: tuple[int, ...] = ()  # each length of chain that was run, in rising order
    donors: tuple[int, ...] = ()  # each size of pool that values were taken from, likewise

    @classmethod
    def joined(cls, records: Iterable[Self]) -> Self:
        """Everything that any of them did. Give them in the order of the study."""
        records = list(dict.fromkeys(records))
        return cls(
            tuple(dict.fromkeys(model for record in records for model in record.models)),
            tuple(sorted({technique for record in records for technique in record.techniques})),
            tuple(sorted({length for record in records for length in record.iterations})),
            tuple(sorted({pool for record in records for pool in record.donors})),
        )
