"""Cox regression with Efron's handling of ties, for a batch of data sets that share their times and events."""

from collections.abc import Iterable

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.regression.blocks import Block
from engine.regression.estimation import Solution, climb


def risk_order(time: Floats, event: Floats) -> Integers:
    """The rows that are ever in a risk set, latest first, so that each risk set is a run from the first row."""
    time = _comparable(time)
    order = np.lexsort((event, -time))
    return order[time[order] >= time[event > 0].min(initial=np.inf)]


def _comparable(time: Floats) -> Floats:
    """Times found by subtraction differ by rounding error where they should be tied."""
    return (time / (time.max() or 1)).round(10)


class Stratum:
    """Rows in `risk_order`, with at least one event. The block's columns are centred in place."""

    def __init__(self, block: Block) -> None:
        assert block.time is not None
        # Taking one row away first leaves a constant column exactly zero.
        np.subtract(block.x, block.x[..., :1].copy(), out=block.x)
        np.subtract(block.x, block.x.mean(axis=2, keepdims=True), out=block.x)
        self.block = block
        self.events = np.flatnonzero(block.y[0])
        self.firsts = np.flatnonzero(np.diff(_comparable(block.time)[self.events], prepend=np.inf))
        self.ties = np.diff(self.firsts, append=len(self.events))
        self.tied = len(self.firsts) < len(self.events)
        # Efron: the k-th of d tied events meets a risk set from which k/d of each of them has gone.
        self.gone = (np.arange(len(self.events)) - self.firsts.repeat(self.ties)) / self.ties.repeat(self.ties)
        self.before = self.events[self.firsts]
        self.through = self.before + self.ties

    def at_risk(self, values: Floats) -> Floats:
        """Sum the last axis over each event's risk set."""
        if not self.tied:
            return np.add.reduceat(values, np.append(0, self.through[:-1]), axis=-1).cumsum(axis=-1)
        starts = np.column_stack([np.append(0, self.through[:-1]), self.before])
        runs = np.add.reduceat(values, starts.ravel(), axis=-1)
        runs[..., 0::2] *= starts[:, 0] < starts[:, 1]  # reduceat gives one element for an empty run
        whole, failing = runs.cumsum(axis=-1)[..., 1::2], runs[..., 1::2]
        return whole.repeat(self.ties, axis=-1) - self.gone * failing.repeat(self.ties, axis=-1)

    def while_at_risk(self, values: Floats) -> Floats:
        """For each row, sum the last axis over the events for which it was at risk: `at_risk` transposed."""
        each_time = np.add.reduceat(values, self.firsts, axis=-1) if self.tied else values
        sums = each_time[..., ::-1].cumsum(axis=-1)[..., ::-1].repeat(np.diff(self.through, prepend=0), axis=-1)
        if self.tied:
            sums[..., self.events] -= np.add.reduceat(values * self.gone, self.firsts, axis=-1).repeat(
                self.ties, axis=-1
            )
        return sums

    def risks(self, block: Block, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's relative risk; each event's total risk, and its risk-weighted means of the columns."""
        linear = block.predict(points)
        risk = np.exp(linear - linear.max(axis=1, keepdims=True))
        total = self.at_risk(risk)
        return risk, total, self.at_risk(block.x * risk[:, None]) / total[:, None]

    def likelihood(self, points: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
        block = self.block.of(members)
        risk, total, means = self.risks(block, points)
        expected = risk * self.while_at_risk(1 / total)
        value = np.log(risk[:, self.events] / total).sum(axis=1)
        return value, block.sums(block.y - expected), block.cross(expected) - means @ means.mT

    def score_products(self, point: Floats) -> Floats:
        """Of the rows' score residuals (Lin and Wei 1989)."""
        x = self.block.x
        risk, total, means = self.risks(self.block, point)
        scores = self.while_at_risk(means / total[:, None]) - x * self.while_at_risk(1 / total)[:, None]
        scores *= risk[:, None]
        tied_means = (np.add.reduceat(means, self.firsts, axis=-1) / self.ties).repeat(self.ties, axis=-1)
        scores[..., self.events] += x[..., self.events] - tied_means
        return scores @ scores.mT


class Cox:
    """Each block is a stratum with a baseline hazard of its own."""

    def __init__(self, blocks: Iterable[Block], count: int) -> None:
        self.strata = [Stratum(block) for block in blocks]
        self.count = count

    def cross(self) -> Floats:
        cross = np.asarray(sum(stratum.block.x @ stratum.block.x.mT for stratum in self.strata))
        return np.broadcast_to(cross, (self.count, *cross.shape[1:]))

    def solve(self, cross: Floats, free: Mask, start: Floats | None) -> Solution:
        return climb(self.likelihood, free, np.zeros(free.shape[1]) if start is None else start)

    def likelihood(self, points: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
        parts = zip(*(stratum.likelihood(points, members) for stratum in self.strata), strict=True)
        value, gradient, information = (np.asarray(sum(part)) for part in parts)
        return value, gradient, information

    def score_products(self, point: Floats, free: Mask) -> Floats:
        return np.asarray(sum(stratum.score_products(point) for stratum in self.strata))
