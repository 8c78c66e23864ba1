"""Imputed data sets, kept as the filled cells rather than as copies of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers
from engine.record.imputation import ImputationRecord
from engine.sample.sample import Sample

Draws = NDArray[Any]
"""Imputations × a variable's missing rows, in row order. Level indices may be small integers."""


@dataclass(frozen=True, eq=False)
class Completed:
    """A sample with its gaps filled `count` times. `Completed(sample)` is the sample with no imputation."""

    sample: Sample
    count: int = 1
    draws: Mapping[str, Draws] = field(default_factory=dict)
    imputed: bool = False  # true even if there was nothing to fill
    traces: Mapping[str, Floats] = field(default_factory=dict)  # imputations × iterations × (mean, SD)
    shifted: tuple["Completed", ...] = ()  # one for each shift of a sensitivity analysis
    record: ImputationRecord = field(default_factory=ImputationRecord)

    def gaps(self, name: str) -> Integers:
        return np.flatnonzero(self.sample.missing(name))

    def values(self, name: str, rows: Integers | None = None) -> Floats:
        """Imputations × rows. A variable that was not imputed gives one row, which broadcasts."""
        column = self.sample.columns[name]
        chosen = column if rows is None else column[rows]
        if name not in self.draws:
            return chosen[None]
        filled, gaps = np.tile(chosen, (self.count, 1)), np.flatnonzero(np.isnan(chosen))
        places = slice(None) if rows is None else np.searchsorted(self.gaps(name), rows[gaps])
        filled[:, gaps] = self.draws[name][:, places]
        return filled

    def part(self, imputations: slice) -> Self:
        draws = {name: cells[imputations] for name, cells in self.draws.items()}
        return replace(self, count=len(range(self.count)[imputations]), draws=draws, traces={}, shifted=())

    def settled(self) -> Self:
        """Make the draws obey the skip rules, then compute the derived variables from them."""
        draws = dict(self.draws)
        settled = replace(self, draws=draws)
        for rule in self.sample.skips:
            if rule.name in draws and rule.gate in draws:
                applies = rule.applies(settled.values(rule.gate, self.gaps(rule.name)))
                draws[rule.name] = np.where(applies, draws[rule.name], rule.otherwise)
        for derivation in self.sample.derivations:
            if draws.keys() & set(derivation.inputs) and len(gaps := self.gaps(derivation.name)):
                draws[derivation.name] = derivation.compute(*(settled.values(name, gaps) for name in derivation.inputs))
        return settled


def joined(batches: Sequence[Completed]) -> Completed:
    """Batches of imputations of one sample, as one."""
    first = batches[0]
    return replace(
        first,
        count=sum(batch.count for batch in batches),
        draws={name: np.concatenate([batch.draws[name] for batch in batches]) for name in first.draws},
        traces=stacked_traces([batch.traces for batch in batches]),
        shifted=(),
        record=ImputationRecord.joined(batch.record for batch in batches),
    )


def stacked_traces(batches: Sequence[Mapping[str, Floats]]) -> dict[str, Floats]:
    """Chains that stopped before the others are NaN from there on."""
    stacked = {}
    for name in batches[0] if batches else ():
        longest = max(batch[name].shape[1] for batch in batches)
        pads = [((0, 0), (0, longest - batch[name].shape[1]), (0, 0)) for batch in batches]
        stacked[name] = np.concatenate(
            [np.pad(batch[name], pad, constant_values=np.nan) for batch, pad in zip(batches, pads, strict=True)]
        )
    return stacked
