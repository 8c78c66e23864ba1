"""Multinomial logistic regression against level 0. With two levels it is logistic regression."""

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.categorical import CategoricalModel, weighted_cross


class Multinomial(CategoricalModel):
    """Parameters are the coefficients of level 1, then those of level 2, and so on."""

    def start(self, shares: Floats) -> Floats:
        slopes = np.zeros((self.levels - 1, len(self.columns)))
        slopes[:, 0] = np.log(shares[1:] / shares[0])
        return slopes.ravel()

    def penalty(self, precisions: Floats) -> Floats:
        # The same prior for the contrast of any two levels, so that it does not matter which comes first.
        return np.kron(2 * (np.eye(self.levels - 1) - 1 / self.levels), precisions)

    def slopes(self, point: Floats) -> Floats:
        return point.reshape(len(point), self.levels - 1, -1)

    def evaluate(
        self, x: Floats, levels: Integers, weights: Floats, point: Floats, curvature: bool
    ) -> tuple[Floats, Floats, Floats | None]:
        count = len(point)
        seen = (levels[:, None] == np.arange(1, self.levels, dtype=levels.dtype)[:, None]) * weights
        log_odds = self.predictor(x, point)
        chances, log_total = _chances(log_odds)
        value = ((log_odds * seen).sum(axis=1) - log_total * weights).sum(axis=1, dtype=float)
        expected = chances * weights
        gradient = ((seen - expected) @ x)[..., self.columns].reshape(count, -1)
        return value, gradient, self._information(x, chances, expected) if curvature else None

    def _information(self, x: Floats, chances: Floats, expected: Floats) -> Floats:
        used = x.mT[:, self.columns]
        count, others, width = len(chances), self.levels - 1, len(self.columns)
        information = np.empty((count, others, width, others, width), x.dtype)
        for a in range(others):
            for b in range(a + 1):
                cross = weighted_cross(used, expected[:, a] * np.abs((a == b) - chances[:, b]))
                information[:, a, :, b] = information[:, b, :, a] = cross if a == b else -cross
        return information.reshape(count, others * width, -1)

    def cumulative(self, x: Floats, point: Floats) -> Floats:
        above, _ = _chances(self.predictor(x, point))
        for level in range(self.levels - 2, 0, -1):
            above[:, level - 1] += above[:, level]
        return 1 - above


def _chances(log_odds: Floats) -> tuple[Floats, Floats]:
    """Of every level but the first; and the log of the sum of all levels' odds. Nothing overflows."""
    top = log_odds.max(axis=1, initial=0)
    odds = np.exp(log_odds - top[:, None])
    total = odds.sum(axis=1) + np.exp(-top)
    odds /= total[:, None]
    return odds, top + np.log(total)
