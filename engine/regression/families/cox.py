"""Cox regression with Efron's handling of ties, for a batch of data sets that share their times and events."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.record.regression import Scale
from engine.regression.blocks import Block
from engine.regression.estimation import Estimator, Solution, maximum_likelihood
from engine.regression.families.base import HIGHEST_EXPONENT, WIDEST_LOG_RATIO, Distribution, Family, StandIn
from engine.regression.response import Response
from engine.regression.risk_sets import RiskSets, nelson_aalen
from engine.regression.survival import BaselineHazard, Censoring


class Cox(Family):
    name, title = "cox", "Cox"
    help = "For time to an event. Gives hazard ratios."
    passes = 12
    time = "needed"
    binary = baseline_hazard = True
    nuisance = "baseline hazard"
    stand_in = StandIn("Nelson–Aalen cumulative hazard", nelson_aalen)
    time_sentence = "The time was {time}, with ties handled by Efron’s method {citations}."
    time_citations = ("efron1977",)

    def scale(self, *, binary: bool, timed: bool) -> Scale:
        return Scale("hazard ratio", "HR")

    def block_estimator(self, blocks: list[Block], count: int, *, firth: bool = False) -> Estimator:
        return CoxEstimator(blocks, count)

    def distribution(self, response: Response, linear: Floats, rng: np.random.Generator) -> Distribution:
        return ProportionalHazards(response, linear.copy())

    def predict(self, linear: Floats) -> Floats:
        return np.exp(linear)


@dataclass(frozen=True, eq=False)
class ProportionalHazards(Distribution):
    fitted: Floats  # the linear predictor at which each stratum's baseline hazard is estimated
    binary = True

    def log_density(self, linear: Floats, rows: Integers) -> Floats:
        log_hazard = linear + self._log_baseline.take(rows, axis=1).astype(linear.dtype, copy=False)
        return self._y(linear, rows) * linear - np.exp(np.minimum(log_hazard, HIGHEST_EXPONENT, out=log_hazard))

    def simulate(self, linear: Floats, rows: Integers, rng: np.random.Generator) -> tuple[Floats, Floats]:
        ends, leaves = np.empty((2, *linear.shape))
        for stratum, baselines, censoring in self._follow_up:
            own = np.isin(rows, stratum, kind="table")
            for member, baseline in enumerate(baselines):
                ends[member, own] = baseline.draw(linear[member, own], rng)
                leaves[member, own] = censoring.draw(int(own.sum()), rng)
        return (ends <= leaves).astype(linear.dtype), np.minimum(ends, leaves)

    def too_large(self, linear: Floats) -> bool:
        return bool(np.ptp(linear) > WIDEST_LOG_RATIO)

    @cached_property
    def _log_baseline(self) -> Floats:
        """The cumulative hazard of each row at a linear predictor of zero: Breslow's, with Efron's handling of ties."""
        logs, weights = np.full_like(self.fitted, -np.inf), self.response.sampling_weights
        for rows, sets in self.response.risk_sets:
            # In double precision, as one wild row can hold nearly all of a sum.
            linear = self.fitted.take(rows, axis=1).astype(float)
            centre = linear.max(axis=1, keepdims=True)
            risk = np.exp(np.maximum(linear - centre, -600))
            own = np.ones(len(rows)) if weights is None else weights[rows]
            hazard = sets.efron_while_at_risk(sets.tied_mean(own[sets.events]) / sets.efron_at_risk(risk * own))
            with np.errstate(divide="ignore"):
                logs[:, rows] = np.log(hazard) - centre
        return logs

    @cached_property
    def _follow_up(self) -> list[tuple[Integers, list[BaselineHazard], Censoring]]:
        """A stratum with no complete case takes the baseline hazard of all the strata together."""
        time, event, complete = self.response.time, self.response.y[0], np.isfinite(self.fitted[0])
        assert time is not None
        if self.response.entry is not None:
            raise NotImplementedError("Follow-up with delayed entry cannot be simulated.")
        strata = []
        for rows in self.response.stratum_rows:
            cases = rows[complete[rows]] if complete[rows].any() else np.flatnonzero(complete)
            baselines = [BaselineHazard.of(time[cases], event[cases], linear[cases]) for linear in self.fitted]
            strata.append((rows, baselines, Censoring.of(time[rows], event[rows])))
        return strata


class CoxEstimator(Estimator):
    """Each block is a stratum with a baseline hazard of its own. Its rows are never collapsed."""

    def __init__(self, blocks: Iterable[Block], count: int) -> None:
        self.strata = [Stratum(block) for block in blocks]
        self.count = count

    def cross(self) -> Floats:
        cross = np.asarray(sum(stratum.cross() for stratum in self.strata))
        return np.broadcast_to(cross, (self.count, *cross.shape[1:]))

    def solve(self, cross: Floats, free: Mask, start: Floats | None) -> Solution:
        return maximum_likelihood(self.likelihood, free, np.zeros(free.shape[1]) if start is None else start)

    def likelihood(self, points: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
        value, gradient = np.zeros(len(points)), np.zeros(points.shape)
        information = np.zeros((*points.shape, points.shape[1]))
        for stratum in self.strata:
            for total, part in zip((value, gradient, information), stratum.likelihood(points, members), strict=True):
                total += part
        return value, gradient, information

    def scores(self, point: Floats) -> Iterator[tuple[Block, Floats]]:
        return ((stratum.block, stratum.scores(point)) for stratum in self.strata)


class Stratum:
    """Rows in `risk_order`, with at least one event. The block's columns are centred in place."""

    def __init__(self, block: Block) -> None:
        assert block.time is not None
        # Taking one row away first leaves a constant column exactly zero.
        np.subtract(block.x, block.x[..., :1].copy(), out=block.x)
        np.subtract(block.x, block.x.mean(axis=2, keepdims=True), out=block.x)
        self.block, self.sets = block, RiskSets(block.time, block.y[0], block.entry)
        self.weights = block.weights[0]
        # Tied events share their weight equally, as in R's survival package.
        self.event_weights = self.sets.tied_mean(self.weights[self.sets.events])

    def cross(self) -> Floats:
        block = self.block
        return block.x @ block.x.mT if block.sampling_weights is None else block.cross(block.weights)

    def likelihood(self, points: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
        block, events = self.block.of(members), self.sets.events
        linear, risk, total, means = self._risks(block, points)
        expected = risk * self.sets.efron_while_at_risk(self.event_weights / total)
        value = linear[:, events] @ self.weights[events] - np.log(total) @ self.event_weights
        information = block.cross(expected) - (means * self.event_weights) @ means.mT
        return value, block.sums(block.y * self.weights - expected), information

    def scores(self, point: Floats) -> Floats:
        """The weighted score residuals (Lin and Wei 1989)."""
        x, sets, events = self.block.x, self.sets, self.sets.events
        _, risk, total, means = self._risks(self.block, point)
        steps = (self.event_weights / total)[:, None]
        scores = sets.efron_while_at_risk(means * steps) - x * sets.efron_while_at_risk(steps)
        scores *= risk[:, None]
        scores[..., events] += (x[..., events] - sets.tied_mean(means)) * self.weights[events]
        return scores

    def _risks(self, block: Block, points: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each row's log risk and weighted risk; each event's total risk, and risk-weighted means of the columns."""
        linear = block.predict(points)
        linear -= linear.max(axis=1, keepdims=True)
        risk = np.exp(linear)
        risk *= self.weights
        total = self.sets.efron_at_risk(risk)
        return linear, risk, total, self.sets.efron_at_risk(block.x * risk[:, None]) / total[:, None]
