"""Imputed data as the blocks that a model is fitted to, as few and as small as the data allow."""

from collections.abc import Iterator
from math import prod

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.patterns import Patterns, collapse, tally
from engine.regression.blocks import Block
from engine.regression.model import AnalysisModel
from engine.regression.risk_sets import risk_order
from engine.sample.completed import Completed
from engine.sample.sample import Sample

PATTERNS_A_ROW = 3.5  # beyond this, giving each imputation its own rows is cheaper than weighting shared ones
CELLS_AT_ONCE = 2**21
RISK_SET_CELLS_AT_ONCE = 2**18
IMPUTATIONS_AT_ONCE = 200


def usable(completed: Completed, model: AnalysisModel) -> Mask:
    """Rows whose every value is observed or imputed. With no imputation these are the complete cases."""
    rows = np.ones(completed.sample.size, dtype=bool)
    for name in model.inputs:
        if name not in completed.draws:
            rows &= np.isfinite(completed.sample.columns[name])
    return rows


def site_rows(sample: Sample, rows: Integers) -> list[Integers]:
    """The given rows, split by site."""
    if sample.site is None:
        return [rows]
    sites = sample.columns[sample.site][rows]
    return [rows[sites == site] for site in range(len(sample.variables[sample.site].levels))]


class ImputedRows:
    """Some rows of the imputed data: those that no imputation touches, and the rest."""

    def __init__(self, completed: Completed, model: AnalysisModel, rows: Integers) -> None:
        self.completed, self.model, self.design, self.rows = completed, model, model.design, rows
        self.sample = sample = completed.sample
        self.outcome, self.time, self.inputs = model.spec.outcome, model.spec.time, model.inputs
        # Where only each pattern's share of events is needed, the outcome does not split patterns.
        self.splitting = [name for name in self.inputs if not (model.family.probabilities and name == self.outcome)]
        gaps = {name: np.isnan(sample.columns[name][rows]) for name in self.inputs if name in completed.draws}
        self.varying = [name for name, gap in gaps.items() if gap.any()]
        self.touched = np.zeros(len(rows), dtype=bool)
        for name in self.varying:
            self.touched |= gaps[name]
        self.count = completed.count if self.varying else 1

    def batches(self) -> Iterator[tuple[Completed, list[Block]]]:
        """A few imputations at a time, so that memory stays bounded."""
        if self.model.family.baseline_hazard:
            yield from self._strata()
            return
        fixed = self._block(self.completed, self.rows[~self.touched], [])
        rows = self.rows[self.touched]
        for part in self._parts(len(rows) * len(self.design.terms), CELLS_AT_ONCE):
            yield part, fixed + self._block(part, rows, self.varying)

    def _strata(self) -> Iterator[tuple[Completed, list[Block]]]:
        """A block in order of risk for each site that has an event."""
        time, event = self.sample.columns[str(self.time)], self.sample.columns[self.outcome]
        strata = [rows[risk_order(time[rows], event[rows])] for rows in site_rows(self.sample, self.rows) if len(rows)]
        for part in self._parts(len(self.rows) * len(self.design.terms), RISK_SET_CELLS_AT_ONCE):
            yield part, [self._own_rows(part, rows, self.varying) for rows in strata if len(rows)]

    def _parts(self, cells: int, most: int) -> Iterator[Completed]:
        size = min(max(1, most // max(cells, 1)), IMPUTATIONS_AT_ONCE)
        for start in range(0, self.count, size):
            yield self.completed.part(slice(start, min(start + size, self.count)))

    def _block(self, part: Completed, rows: Integers, varying: list[str]) -> list[Block]:
        if not len(rows):
            return []
        variables = self.sample.variables
        if all(variables[name].categorical and _defined(part.draws[name]) for name in varying):
            settled = [name for name in self.splitting if name not in varying]
            levels = {name: len(variables[name].levels) for name in self.splitting if name in varying}
            if all(variables[name].categorical for name in settled):
                patterns = collapse((self.sample.columns[name][rows] for name in settled), len(rows))
            else:
                patterns = Patterns(np.arange(len(rows)), np.arange(len(rows)))
            if patterns.size * prod(levels.values()) < len(rows) * min(PATTERNS_A_ROW, part.count if varying else 1):
                return [self._shared_rows(part, rows, patterns, levels, self.outcome in varying)]
        return [self._own_rows(part, rows, varying)]

    def _own_rows(self, part: Completed, rows: Integers, varying: list[str]) -> Block:
        def values(name: str) -> Floats:
            if name not in varying:
                return self.sample.columns[name][None, rows]
            filled = part.values(name, rows)
            return filled if _defined(filled) else np.nan_to_num(filled, posinf=0, neginf=0)

        count = part.count if set(varying) - {self.outcome} else 1
        time = self.sample.columns[self.time][rows] if self.time else None
        return Block(self.design.build(values, count, len(rows)), values(self.outcome), np.ones((1, len(rows))), time)

    def _shared_rows(
        self, part: Completed, rows: Integers, patterns: Patterns, levels: dict[str, int], outcome_varies: bool
    ) -> Block:
        """Every pattern with every combination of imputed `levels`, which each imputation weights in its own way."""
        shape = (patterns.size, *levels.values())
        counted = self.outcome not in self.splitting
        cells = patterns.index[None] * prod(levels.values())
        strides = {name: prod(shape[k + 2 :]) for k, name in enumerate(levels)}
        if counted and outcome_varies:
            strides[self.outcome] = prod(shape)
        elif counted:
            cells += prod(shape) * self.sample.columns[self.outcome][rows].astype(np.intp)
        for name, stride in strides.items():
            moves = np.multiply(part.values(name, rows), stride, dtype=np.intp, casting="unsafe")
            cells = np.add(moves, cells, out=moves)
        tallies = tally(cells, (1 + counted) * prod(shape)).reshape(len(cells), 1 + counted, -1)
        used = np.flatnonzero(tallies.sum(axis=(0, 1)))
        tallies = tallies.take(used, axis=2)
        pattern, *indices = np.unravel_index(used, shape)
        chosen, imputed = rows[patterns.rows[pattern]], dict(zip(levels, indices, strict=True))

        def values(name: str) -> Floats:
            return imputed[name].astype(float) if name in imputed else self.sample.columns[name][chosen]

        weights = tallies.sum(axis=1)
        y = tallies[:, 1] / np.maximum(weights, 1) if counted else values(self.outcome)[None]
        time = values(self.time) if self.time else None
        return Block(self.design.build(values, 1, len(used)), y, weights, time)

    def same_as(self, sample: Sample, rows: Integers) -> bool:
        """Whether the model would read the same values from those rows of another sample."""
        columns = ((self.sample.columns[name], sample.columns[name]) for name in self.inputs)
        return np.array_equal(rows, self.rows) and all(a is b or np.array_equal(a[rows], b[rows]) for a, b in columns)

    def undefined(self, part: Completed) -> Mask:
        """Imputations in which a derived value does not exist, such as the logarithm of a negative draw."""
        failed = np.zeros(part.count, dtype=bool)
        for name in self.varying:
            if not _defined(part.draws[name]):
                failed |= ~np.isfinite(part.values(name, self.rows)).all(axis=1)
        return failed


def _defined(values: Floats) -> bool:
    return values.dtype.kind != "f" or bool(np.isfinite(values).all())
