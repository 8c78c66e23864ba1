"""Proportional odds: logit P(level ≤ k) = threshold k − xβ."""

import numpy as np
from scipy.linalg import block_diag

from engine.arrays import Floats, Integers
from engine.models.categorical import CategoricalModel, weighted_cross


class ProportionalOdds(CategoricalModel):
    """Parameters are the K − 1 thresholds, which take the intercept's place, then the other columns' slopes."""

    def start(self, shares: Floats) -> Floats:
        below = shares.cumsum()[:-1]
        return np.concatenate([np.log(below / (1 - below)), np.zeros(len(self.columns) - 1)])

    def penalty(self, precisions: Floats) -> Floats:
        return block_diag(precisions[0, 0] * np.eye(self.levels - 1), precisions[1:, 1:])

    def slopes(self, point: Floats) -> Floats:
        slopes = point[:, None, self.levels - 2 :].copy()
        slopes[..., 0] = 0
        return slopes

    def evaluate(
        self, x: Floats, levels: Integers, weights: Floats, point: Floats, curvature: bool
    ) -> tuple[Floats, Floats, Floats | None]:
        cuts = self.levels - 1
        edges = np.empty((len(point), cuts + 2), x.dtype)
        edges[:, 0], edges[:, 1:-1], edges[:, -1] = -np.inf, point[:, :cuts], np.inf
        predictor = self.predictor(x, point)[:, 0]
        own = levels + (cuts + 2) * np.arange(len(point))[:, None]
        beyond, log_beyond = _logistic(predictor - edges.take(own))
        upper, log_upper = _logistic(edges.take(own + 1) - predictor)
        lower = 1 - beyond
        # A row's chance, upper − lower, equals upper × (1 − lower) × (1 − exp(−its level's width)).
        # That form loses no digits in the tails, and its last factor is the same for a whole level.
        seen = (levels[:, None] == np.arange(cuts + 1, dtype=levels.dtype)[:, None]) * weights
        inner = seen[:, 1:-1].sum(axis=2, dtype=float)
        widths = np.diff(point[:, :cuts], axis=1)
        value = ((log_upper + log_beyond) * weights).sum(axis=1, dtype=float)
        value += np.vecdot(np.log(-np.expm1(-widths)), inner)
        spreading = inner / np.expm1(widths)
        differences = np.diff(np.eye(cuts), axis=0)
        by_cut = (seen[:, :-1] @ (1 - upper)[..., None] - seen[:, 1:] @ lower[..., None])[..., 0]
        by_cut = by_cut + spreading @ differences
        by_slope = (((upper - beyond) * weights)[:, None] @ x)[:, 0, self.columns[1:]]
        gradient = np.concatenate([by_cut, by_slope], axis=1)
        if not curvature:
            return value, gradient, None

        used = x.mT[:, self.columns[1:]]
        above, below = upper * (1 - upper), lower * beyond
        at_cuts = above[:, None] * seen[:, :-1] + below[:, None] * seen[:, 1:]
        stiffness = spreading * (1 + 1 / np.expm1(widths))
        thresholds = at_cuts.sum(axis=2)[:, None] * np.eye(cuts) + differences.T @ (stiffness[..., None] * differences)
        mixed = -(used @ at_cuts.mT)
        slopes = weighted_cross(used, (above + below) * weights)
        return value, gradient, np.block([[thresholds, mixed.mT], [mixed, slopes]])

    def cumulative(self, x: Floats, point: Floats) -> Floats:
        # Drawn thresholds can cross where a level is rare.
        thresholds = np.sort(point[:, : self.levels - 1], axis=1)
        return (1 + np.tanh((thresholds[..., None] - self.predictor(x, point)) / 2)) / 2


def _logistic(log_odds: Floats) -> tuple[Floats, Floats]:
    """The chance and its logarithm, from one pass of NumPy's vectorised functions."""
    log_chance = np.minimum(log_odds, 0) - np.log(1 + np.exp(-np.abs(log_odds)))
    return np.exp(log_chance), log_chance
