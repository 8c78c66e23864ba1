"""The MIMIC model's marginal likelihood and its derivatives, as matrix products over an even grid of abilities.

The grid is on ability itself, so the chance of an answer depends on the group alone, and covariates move only the
weights of the grid's points.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.mimic.links import Link
from engine.models.mimic.responses import PatternBlock, Responses

NEGLIGIBLE = -30.0  # log of a posterior weight, against the row's largest
MOST_DEGREES = 10
PRECISION = 1e-4  # the last degree of the expansion adds less than this share of any parameter's information


@dataclass(frozen=True)
class Derivatives:
    value: float
    gradient: Floats
    information: Floats  # observed
    outer: Floats  # the sum of the rows' score outer products


class Surface:
    """The likelihood at one point. `possible` (groups × cells) marks the answers to which the model gives a chance."""

    def __init__(self, responses: Responses, link: Link, grid: Floats, possible: Mask, point: Floats) -> None:
        self.responses, self.cells, self.link, self.grid = responses, responses.cells, link, grid
        cells, self.size = responses.cells, len(point)
        rows, self.coefficients = cells.split(point)
        self.z = rows[:, cells.top[cells.item], None] * grid - rows[..., None]
        inner = cells.is_threshold[:, None]
        # Each curve is a step less its nearer tail, so that differences keep their precision at both ends.
        step = (self.z > 0) & inner
        tail = np.where(step, -1.0, inner) * link.cdf(-np.abs(self.z))
        chance = (_previous(step) + (cells.category == 0)[:, None] - step) + (_previous(tail) - tail)
        chance = np.where(possible[..., None], np.maximum(chance, 1e-300), 1)
        density = link.density(self.z) * inner
        self.log_chance = np.log(chance)
        # How an answer's log chance moves with the threshold above it, and with the one below.
        self.above, self.below = density / chance, -_previous(density) / chance

    def slope(self) -> tuple[float, Floats]:
        value, expected, ability = self._sums(None)
        return value, self._gradient(expected, ability)

    def derivatives(self) -> Derivatives:
        """Louis (1982): the information if ability were known, less the posterior covariance of the scores."""
        spread = np.zeros((2, 2, *[self.cells.size + len(self.coefficients)] * 2))
        value, expected, ability = self._sums(spread)
        outer, lost = spread
        information = self._known_information(expected) - lost
        return Derivatives(value, self._gradient(expected, ability), self._joined(information), self._joined(outer))

    def abilities(self) -> tuple[Floats, Floats]:
        """Each row's posterior mean and variance."""
        powers = np.array([self.grid, self.grid**2])
        moments = [powers @ self._posterior(block)[1] for block in self.responses.blocks]
        mean, square = np.concatenate(moments, axis=1)[:, self.responses.pattern]
        return mean, square - mean**2

    def _posterior(self, block: PatternBlock) -> tuple[Floats, Floats, float]:
        """The answers as cells × patterns, the posteriors as grid × patterns, and the log likelihood."""
        mean, size = self.coefficients @ block.design, self.cells.size
        data = np.empty((size + 2, len(mean)))
        data[:size], data[size], data[size + 1] = self.responses.chosen(block), mean, 1
        joint = np.vstack([self.log_chance[block.group], self.grid, -(self.grid**2) / 2]).T @ data
        peak = joint.max(axis=0)
        joint -= peak
        np.exp(np.maximum(joint, NEGLIGIBLE, out=joint), out=joint)
        total = joint.sum(axis=0)
        joint *= 1 / total
        width = (self.grid[1] - self.grid[0]) / np.sqrt(2 * np.pi)
        return data[:size], joint, block.weights @ (np.log(total * width) + peak - mean**2 / 2)

    def _sums(self, spread: Floats | None) -> tuple[float, Floats, Floats]:
        """The value, the expected counts (groups × cells × grid) and the gradient of the coefficients."""
        value, expected, ability = 0.0, np.zeros_like(self.z), np.zeros_like(self.coefficients)
        for block in self.responses.blocks:
            chosen, posterior, part = self._posterior(block)
            surprise = self.grid @ posterior - self.coefficients @ block.design
            if spread is not None:
                spread[:, block.group] += self._spread(block, chosen, posterior, surprise)
            posterior *= block.weights
            value += part
            expected[block.group] += chosen @ posterior.T
            ability += block.design @ (block.weights * surprise)
        return value, expected, ability

    def _pull(self, expected: Floats) -> Floats:
        """Each grid point's part in each threshold's gradient."""
        return expected * self.above + _next(expected * self.below)

    def _gradient(self, expected: Floats, ability: Floats) -> Floats:
        pull = self._pull(expected)
        rows = pull.sum(axis=2)
        rows[:, self.cells.top] = -np.add.reduceat(pull @ self.grid, self.cells.bottom, axis=1)
        return np.concatenate([rows.ravel(), ability])

    def _known_information(self, expected: Floats) -> Floats:
        """For each group, over its own row and the coefficients."""
        cells, size = self.cells, self.cells.size
        own = self.link.bend(self.z) * self._pull(expected) + expected * self.above**2 + _next(expected * self.below**2)
        with_next = _next(expected * self.above * self.below)
        with_loading = -(own + with_next + _previous(with_next)) * self.grid
        information = np.zeros((2, *[size + len(self.coefficients)] * 2))
        cell = np.arange(size)
        information[:, cell[:-1], cell[1:]] = with_next.sum(axis=2)[:, :-1]
        information[:, cell, cells.top[cells.item]] += with_loading.sum(axis=2)
        information += information.transpose(0, 2, 1)
        information[:, cell, cell] = own.sum(axis=2)
        information[:, cells.top, cells.top] = -np.add.reduceat(with_loading @ self.grid, cells.bottom, axis=1)
        for block in self.responses.blocks:
            information[block.group, size:, size:] += (block.design * block.weights) @ block.design.T
        return information

    def _spread(
        self, block: PatternBlock, chosen: Floats, posterior: Floats, surprise: Floats
    ) -> tuple[Floats, Floats]:
        """Sums over rows of the outer product of the posterior mean of the scores, and of their covariance.

        Scores are smooth in ability. Expanded in the polynomials that are orthonormal under a row's posterior, degree
        0 is their mean, and the outer products of the next few degrees add up to their covariance. Pairs of items are
        never enumerated. Single precision is ample for standard errors, and twice as fast.
        """
        cells, size, single = self.cells, self.cells.size, np.float32
        above, below = self.above[block.group], self.below[block.group]
        slopes = np.stack([above, below, -(above + below) * self.grid])
        slopes = np.where(np.abs(slopes) < 1e-12, 0, slopes).astype(single).reshape(3 * size, -1)
        grid, chosen, root = self.grid.astype(single), chosen.astype(single), np.sqrt(block.weights)
        scores, sums = np.empty((size + len(block.design), len(root)), dtype=single), []
        for degree, weights in enumerate(_orthonormal(posterior.astype(single), grid, root.astype(single))):
            parts = (slopes @ weights).reshape(3, size, -1)
            parts *= chosen
            np.add(parts[0, :-1], parts[1, 1:], out=scores[: size - 1])
            scores[cells.top] = cells.membership @ parts[2]
            scores[size:] = block.design * (grid @ weights if degree else surprise * root)
            sums.append(scores @ scores.T)
            if degree > 1 and (sums[-1].diagonal() <= PRECISION * sums[0].diagonal()).all():
                break
        return sums[0], np.sum(sums[1:], axis=0, dtype=float)

    def _joined(self, by_group: Floats) -> Floats:
        size, whole = self.cells.size, np.zeros((self.size, self.size))
        for group, matrix in enumerate(by_group):
            row = slice(group * size, (group + 1) * size)
            whole[row, row] = matrix[:size, :size]
            whole[row, 2 * size :], whole[2 * size :, row] = matrix[:size, size:], matrix[size:, :size]
            whole[2 * size :, 2 * size :] += matrix[size:, size:]
        return whole


def _orthonormal(posterior: Floats, grid: Floats, scale: Floats) -> Iterator[Floats]:
    """Each posterior times its orthonormal polynomials of degree 0, 1, …, by the three-term recurrence."""
    # Without the floor that the posterior was given, which high degrees would magnify.
    current = np.sqrt(posterior) * (posterior > 2 * np.exp(NEGLIGIBLE))
    scaled, previous = current * scale, np.zeros_like(current)
    for _ in range(MOST_DEGREES + 1):
        yield scaled * current
        following = grid[:, None] * current
        following -= previous
        following -= np.einsum("qr,qr->r", following, current) * current
        norm = np.sqrt(np.einsum("qr,qr->r", following, following))
        following *= (norm > 1e-4) / np.maximum(norm, 1e-4)
        previous, current = current * norm, following


def _previous(values: Floats | Mask) -> Floats:
    """Each cell's lower neighbour. Top cells hold zero, so nothing passes from one item to the next."""
    shifted = np.zeros(values.shape)
    shifted[:, 1:] = values[:, :-1]
    return shifted


def _next(values: Floats) -> Floats:
    shifted = np.zeros(values.shape)
    shifted[:, :-1] = values[:, 1:]
    return shifted
