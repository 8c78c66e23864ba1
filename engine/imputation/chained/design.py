"""The predictors of all imputation models, as one matrix for each chain, with its cross-product kept up to date."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.findings import Log, named
from engine.imputation import messages
from engine.models.patterns import Patterns, collapse
from engine.sample.sample import Sample

ROWS_AT_A_TIME = 8192
ROWS_PER_COLUMN = 10  # with fewer, ordinal predictors give up their indicators


@dataclass(frozen=True)
class Coding:
    """How a variable becomes columns: indicators of some `levels`, or else one standardised column."""

    columns: slice
    levels: Integers | None = None
    centre: float = 0.0
    scale: float = 1.0

    def encode(self, values: Floats) -> Floats:
        if self.levels is not None:
            return values[..., None] == self.levels
        return ((values - self.centre) / self.scale)[..., None]


class Design:
    """`x` is chains × rows × columns, the intercept first.

    Where every variable is categorical, identical rows that no chain rewrites are kept once, with a weight.
    `place` gives each sample row's row in `x`.

    Reading `x` is most of a chain's work, so it holds standardised predictors in single precision: seven digits, far
    below the noise of any draw. The cross-product, which is differenced and solved, is exact for those values.
    """

    def __init__(self, sample: Sample, names: Sequence[str], rewritten: Mask, log: Log) -> None:
        self.sample = sample
        self.codings = _codings(sample, names, log)
        self.width = max((coding.columns.stop for coding in self.codings.values()), default=1)
        self.numbers = [coding.columns.start for coding in self.codings.values() if coding.levels is None]
        patterns = _patterns(sample, names, rewritten)
        self.collapsed = patterns.size < sample.size
        self.place, self.rows, self.weights = patterns.index, patterns.rows, patterns.counts.astype(float)

    def allocate(self, chains: int) -> None:
        """Write the observed values. Gaps hold zeros until they are filled."""
        self.x = np.empty((chains, len(self.rows), self.width), np.float32)
        for span in self._spans():
            rows = self.rows[span]
            part = np.ones((self.width, len(rows)), np.float32)
            for name, coding in self.codings.items():
                part[coding.columns] = coding.encode(self.sample.columns[name][rows]).T
            part[~np.isfinite(part)] = 0
            self.x[:, span] = part.T

    def _spans(self) -> list[slice]:
        return [slice(first, first + ROWS_AT_A_TIME) for first in range(0, len(self.rows), ROWS_AT_A_TIME)]

    def fill(self, name: str, rows: Integers, values: Floats) -> None:
        coding = self.codings[name]
        self.x[:, self.place[rows], coding.columns] = coding.encode(values)

    def recount(self) -> None:
        self.cross = np.zeros((len(self.x), self.width, self.width))
        for span in self._spans():
            for cross, chain in zip(self.cross, self.x[:, span], strict=True):
                x = chain.astype(float)
                cross += (x.T * self.weights[span] if self.collapsed else x.T) @ x

    def gather(self, places: Integers) -> Floats:
        return self.x.take(places, axis=1).astype(float)

    def rewrite(self, name: str, places: Integers, block: Floats, values: Floats) -> None:
        """Change a variable in some rows: in `x`, in `block` (those rows, as gathered) and in the cross-product."""
        coding = self.codings[name]
        columns, new = coding.columns, coding.encode(values).astype(np.float32)
        old = block[..., columns].copy()
        change = new - old
        block[..., columns] = self.x[:, places, columns] = new
        gain = change.mT @ block
        gain[..., columns] += old.mT @ change
        self.cross[:, columns] += gain
        self.cross[:, :, columns] = self.cross[:, columns].mT

    def columns(self, names: Sequence[str]) -> Integers:
        spans = (self.codings[name].columns for name in names)
        return np.array([column for span in spans for column in range(span.start, span.stop)], dtype=np.intp)

    def variable(self, column: int) -> str:
        return next(name for name, coding in self.codings.items() if column < coding.columns.stop)


def _codings(sample: Sample, names: Sequence[str], log: Log) -> dict[str, Coding]:
    variables = [sample.variables[name] for name in names]
    crowded = ROWS_PER_COLUMN * sum(max(len(variable.levels) - 1, 1) for variable in variables) > sample.size
    # The analysis gives each level of a regression's predictor its own term, so imputation must do the same.
    scored = [
        variable.name
        for variable in variables
        if crowded
        and variable.kind == "ordinal"
        and len(variable.levels) > 2
        and (sample.outcome is None or variable.name in sample.auxiliaries)
    ]
    if scored:
        log.append(messages.ORDINAL_AS_SCORE(variables=named(*scored)))
    codings, start = {}, 1
    for variable in variables:
        if variable.categorical and variable.name not in scored:
            # Every site has a column, so that none is the reference and their order cannot matter.
            levels = np.arange(variable.name != sample.site, max(len(variable.levels), 2))
            coding = Coding(slice(start, start + len(levels)), levels)
        else:
            values = sample.columns[variable.name]
            known = values[np.isfinite(values)]
            varies = len(known) and known.min() < known.max()
            centre, scale = (known.mean(), known.std()) if varies else (known[:1].sum(), 1.0)
            coding = Coding(slice(start, start + 1), None, centre, scale)
        codings[variable.name], start = coding, coding.columns.stop
    return codings


def _patterns(sample: Sample, names: Sequence[str], rewritten: Mask) -> Patterns:
    rows = np.arange(sample.size)
    if sample.time or rewritten.mean() > 0.5 or not all(sample.variables[name].categorical for name in names):
        return Patterns(rows, rows)
    keys = [np.fmin(sample.columns[name], len(sample.variables[name].levels)).astype(np.intp) for name in names]
    return collapse([*keys, rewritten * rewritten.cumsum()] if rewritten.any() else keys, sample.size)
