"""Steps that draw a regression's predictor from p(outcome | predictors) × p(it | the other predictors)."""

from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.findings import Log
from engine.imputation.chained.categorical import CategoricalStep, reweighted
from engine.imputation.chained.compatible.density import IndexDensity
from engine.imputation.chained.compatible.likelihood import OutcomeLikelihood
from engine.imputation.chained.compatible.outcome_model import OutcomeModel
from engine.imputation.chained.compatible.settling import TAIL_CYCLES
from engine.imputation.chained.compatible.support import STEPS, Support, lost_ends
from engine.imputation.chained.continuous import LinearStep, predicted
from engine.imputation.chained.design import Design
from engine.imputation.chained.plan import Target
from engine.imputation.chained.step import Dropped
from engine.sample.completed import Completed, Draws

CELLS_AT_ONCE = 2**17  # so that they stay in the cache
OUTLIER = -12.5  # in log density from a perfect fit, as of a normal error of five SDs
UNRESOLVED = 0.4  # a cell that holds this much of a row's distribution is too coarse for it
WINDOWS = ((8, 32), (1, 16))  # the spacing and number of the places among which such a row then moves


class CompatibleCategorical(CategoricalStep):
    """Drawn exactly, over its levels."""

    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log, outcome: OutcomeModel) -> None:
        super().__init__(target, design, dropped, log)
        self.outcome, self.observed_levels = outcome, self.fitter.levels

    def draw(self, block: Floats, current: Completed, rng: np.random.Generator) -> Draws:
        values = current.draws[self.name][:, self.cells]
        self.fitter.levels = self.observed_levels.repeat(current.count, axis=0)
        self.fitter.levels[:, self.places] = np.searchsorted(self.seen, values)
        taught = self.places[self.learning]
        if (self.fitter.weights[taught] == self.outcome.first).any():
            self.fitter.weights[taught] = not self.outcome.first
            self.fitter.forget()
        self.likelihood = OutcomeLikelihood(self.outcome, current, self.name, self.rows, values.astype(float))
        values = super().draw(block, current, rng)
        self.likelihood.accept(values.astype(float))
        return values

    def weighted(self, below: Floats) -> Floats:
        density = self.likelihood.log_density(self.seen.astype(float)[:, None, None])
        return reweighted(super().weighted(below), _relative(density).swapaxes(0, 1))


class CompatibleContinuous(LinearStep):
    """Every cell of the support is weighed for every gap, so a draw can reach any tail, and either arm of a curve."""

    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log, outcome: OutcomeModel) -> None:
        super().__init__(target, design, dropped, log)
        self.outcome = outcome
        column, y = design.sample.columns[self.name], design.sample.columns[outcome.outcome]
        both = target.fitted & np.isfinite(y)
        guide = y * np.sign(np.sum((column[both] - column[target.fitted].mean()) * y[both]))
        lost = lost_ends(guide[both], guide[target.rows])
        if any(lost):
            outcome.fewest_cycles = max(outcome.fewest_cycles, TAIL_CYCLES)
        self.support = Support.of(column[target.fitted], *lost)
        self.density = IndexDensity(self.support)
        self.observed_cells = (self.support.places(column[target.fitted]) // STEPS)[None]
        self.observed_places = design.place[target.fitted]

    def draw(self, block: Floats, current: Completed, rng: np.random.Generator) -> Draws:
        values, first = current.draws[self.name][:, self.cells], self.outcome.first
        if first:
            self.positions = self.support.places(values)
        taught = self.learning[:0] if first else self.learning
        cells = np.hstack([self.observed_cells.repeat(current.count, axis=0), self.positions[:, taught] // STEPS])
        learners = np.concatenate([self.observed_places, self.places[taught]])
        coefficients = self._index(cells, learners, np.append(self.others, np.delete(self.places, taught)), rng)
        self.density.draw(predicted(self.design.x, coefficients).take(learners, axis=1), cells, rng)
        index = predicted(self.recipients(block), coefficients)
        height = max(CELLS_AT_ONCE // (current.count * len(self.support.scores)), 64)
        for start in range(0, len(self.rows), height):
            span = slice(start, start + height)
            likelihood = OutcomeLikelihood(self.outcome, current, self.name, self.rows[span], values[:, span])
            chances = self.density.log_chances(index[:, span])
            places, coarse = self._jump(likelihood, chances, self.positions[:, span], first, rng)
            likelihood.accept(self.support.values.take(places))
            if len(unresolved := np.flatnonzero(coarse)):
                rows, own = self.rows[span][unresolved], places[:, unresolved]
                likelihood = OutcomeLikelihood(self.outcome, current, self.name, rows, self.support.values.take(own))
                places[:, unresolved] = self._refine(likelihood, chances[..., unresolved], own, rng)
            self.positions[:, span] = places
        return self.keep(self.support.values.take(self.positions))

    def _index(self, cells: Integers, learners: Integers, unused: Integers, rng: np.random.Generator) -> Floats:
        """Drawn coefficients of the normal scores on the other predictors, scaled to give a standardised index."""
        x, cross = self.design.x, self.design.cross
        if len(unused):
            rest = self.design.gather(unused)
            cross = cross - rest.mT @ rest
        cross = cross.reshape(len(cross), -1).take(self.square, axis=1)
        scores = np.zeros((len(cells), x.shape[1]), np.float32)
        scores[:, learners] = self.support.scores.astype(np.float32).take(cells)
        products = (scores[:, None] @ x)[:, 0, self.columns].astype(float)
        squares = np.vecdot(scores, scores).astype(float)
        shape = (len(cells), *cross.shape[1:])
        self.freedom = max(len(learners) - len(self.columns), 1)
        line = self.drawn_line(np.broadcast_to(cross, shape), products, squares, len(cells), rng)
        coefficients = line.coefficients[:, self.columns]
        sums = (cross @ coefficients[..., None])[..., 0] / len(learners)
        variance = np.vecdot(sums, coefficients) - sums[:, 0] ** 2
        coefficients[:, 0] -= sums[:, 0]
        return self.padded(coefficients / np.sqrt(np.maximum(variance, 1e-8))[:, None])

    def _jump(
        self, likelihood: OutcomeLikelihood, chances: Floats, places: Integers, first: bool, rng: np.random.Generator
    ) -> tuple[Integers, Mask]:
        """Pick a cell by the likelihood at its centre, and a place in it. A Metropolis test makes that exact."""
        support = self.support
        weights = likelihood.log_density(support.centres[:, None, None])
        if self.outcome.free_shape is None and not self.outcome.model.binary:
            # An outcome that lies far beyond what any value would give is a mistake, and no guide.
            ends = likelihood.log_density(support.values.take([0, -1])[:, None, None]).max(axis=0)
            if (beyond := ends < OUTLIER).any() and (beyond := beyond & (ends >= weights.max(axis=0))).any():
                likelihood.silent |= beyond
                weights *= ~beyond
        weights += chances
        cells, largest = _pick(weights, rng)
        proposed = cells * STEPS + rng.integers(STEPS, size=cells.shape)
        tried = np.stack([proposed, places])
        density = likelihood.log_density(support.values.take([tried, tried // STEPS * STEPS + STEPS // 2]))
        excess = density[0] - density[1]
        accepted = first | (excess[1] - excess[0] < rng.standard_exponential(cells.shape, np.float32))
        # A heap may hold most of a row's distribution, but there is nothing to resolve within it.
        wide = support.values[:, 0] < support.values[:, -1]
        coarse = (largest > UNRESOLVED) & wide[cells] & ~likelihood.silent
        return np.where(accepted, proposed, places), np.asarray(coarse.any(axis=0))

    def _refine(
        self, likelihood: OutcomeLikelihood, chances: Floats, places: Integers, rng: np.random.Generator
    ) -> Integers:
        """Draw among places around the current one, in a window that is laid at random."""
        values = self.support.values
        for spacing, count in WINDOWS:
            window = places + spacing * (np.arange(count)[:, None, None] - rng.integers(count, size=places.shape))
            inside = np.clip(window, 0, values.size - 1)
            weights = likelihood.log_density(values.take(inside)) + np.take_along_axis(chances, inside // STEPS, axis=0)
            weights[window != inside] = -np.inf
            places = np.take_along_axis(inside, _pick(weights, rng)[0][None], axis=0)[0]
        likelihood.accept(values.take(places))
        return places


def _relative(log_weights: Floats) -> Floats:
    """In place, as shares of the largest along the first axis. The floor keeps clear of slow, subnormal numbers."""
    log_weights -= log_weights.max(axis=0)
    return np.exp(np.maximum(log_weights, -60, out=log_weights), out=log_weights)


def _pick(log_weights: Floats, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """An index along the first axis, drawn by weight; and the chance of the likeliest."""
    running = _relative(log_weights)
    for previous, own in pairwise(running):  # far quicker than cumsum along this axis
        own += previous
    reached = running[-1] * (1 - rng.random(running.shape[1:], np.float32))
    return (running < reached).sum(axis=0, dtype=np.uint8).astype(np.intp), 1 / running[-1]
