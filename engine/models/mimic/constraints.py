"""Which parameters of a MIMIC model are free, which are equal in the two groups, and which the data cannot reach."""

from collections.abc import Collection

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.mimic.responses import Responses

UNREACHED = 1e3  # a threshold with nobody beyond it


class Constraints:
    """A point is `matrix @ free + offset`. The items in `biased` differ between the groups, and the rest are anchors.

    The likelihood is highest when an empty category has no chance at all, so its two thresholds are made one.
    """

    def __init__(self, responses: Responses, biased: Collection[int], uniform: bool) -> None:
        cells, self.seen = responses.cells, responses.counts > 0
        self.cells, self.uniform = cells, uniform
        shifted = [item for item in biased if uniform and _overlap(self.seen[:, cells.of(item)])]
        own = np.isin(cells.item, [item for item in biased if item not in shifted])
        self.possible = np.where(own, self.seen, self.seen.any(axis=0))
        lower = np.cumsum(self.possible, axis=1)
        lower -= (lower - self.possible)[:, cells.bottom[cells.item]]
        kinds = lower[:, cells.top]
        reached = cells.is_threshold & (lower > 0) & (lower < kinds[:, cells.item])
        # Parameters that are equal share a name: the cell of the first of them.
        names = cells.bottom[cells.item] + lower - 1 + np.outer([0, cells.size], own)
        names[:, cells.top], reached[:, cells.top] = cells.top, (kinds > 1).any(axis=0)
        coefficients = 2 * cells.size + np.flatnonzero(responses.predicting)
        places = np.concatenate([np.flatnonzero(reached), coefficients])
        distinct, columns = np.unique(np.concatenate([names[reached], coefficients]), return_inverse=True)
        self.matrix = np.zeros((2 * cells.size + len(responses.design), len(distinct) + len(shifted)))
        self.matrix[places, columns] = 1
        for column, item in enumerate(shifted, len(distinct)):
            focal = cells.thresholds(item)[1]
            self.matrix[focal, column] = reached.ravel()[focal]
        beyond = np.where(lower > 0, UNREACHED, -UNREACHED) * (cells.is_threshold & ~reached)
        self.offset = np.concatenate([beyond.ravel(), np.zeros(len(responses.design))])
        self.shifted = frozenset(shifted)
        answered = np.add.reduceat(self.seen, cells.bottom, axis=1).all(axis=0)
        self.anchored = bool((answered & (kinds[0] > 1) & ~np.isin(np.arange(cells.items), list(biased))).any())
        self.informative = int(reached[:, cells.top][0].sum())
        self._between = self.possible[:, 1:] & cells.is_threshold[1:] & cells.is_threshold[:-1]

    def point(self, free: Floats) -> Floats:
        return self.matrix @ free + self.offset

    def nearest(self, point: Floats) -> Floats:
        return np.linalg.solve(self.matrix.T @ self.matrix, point @ self.matrix)

    def reduced(self, square: Floats) -> Floats:
        return self.matrix.T @ square @ self.matrix

    def in_order(self, point: Floats) -> bool:
        return bool((np.diff(self.cells.split(point)[0])[self._between] > 0).all())

    def admits(self, other: "Constraints", point: Floats) -> bool:
        """Whether a point under other constraints gives every answer here a chance, and so can be started from."""
        return bool((other.possible >= self.possible).all()) and self.in_order(self.point(self.nearest(point)))

    def differences(self, item: int) -> Floats:
        """Rows that take a point to a biased item's DIF estimates. One that cannot be estimated is NaN."""
        reference, focal = self.cells.thresholds(item)
        rows, each = np.zeros((len(focal), len(self.offset))), np.arange(len(focal))
        rows[each, reference], rows[each, focal] = -1, 1
        if self.uniform:
            reached = self.offset[focal] == 0
            return rows[reached][:1] if item in self.shifted else np.full((1, len(self.offset)), np.nan)
        in_both = np.logical_and(*self.seen[:, self.cells.of(item)])
        rows[~(in_both[:-1] & in_both[1:])] = np.nan
        return rows


def _overlap(seen: Mask) -> bool:
    """Unless each group has someone above someone of the other, one shift for all thresholds runs to infinity."""
    reference, focal = map(np.flatnonzero, seen)
    return bool(len(reference) and len(focal) and reference[-1] > focal[0] and focal[-1] > reference[0])
