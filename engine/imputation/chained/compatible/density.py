"""How a continuous variable's distribution over its cells changes with an index of other variables.

The observed shares are tilted: log p(cell | index) is their logarithm plus a smooth function of the cell and the
index. The shares carry any skew, heaps and humps. The tilt makes up for who was observed, and for the dependence.
It holds a Gaussian copula, a normal linear regression, and departures from them that a prior pulls towards zero.
"""

import numpy as np
from scipy.special import ndtri

from engine.arrays import Floats, Integers
from engine.imputation.chained.compatible.support import Support
from engine.models.newton import maximise

BINS = 24  # of the index's normal score, in which the rows are counted
GRID = 256  # places on the index, each of which is given a normal score
BODY = 2.5  # normal scores beyond which departures stay level
COPULA_PRECISION, PRECISION, DEPARTURE_PRECISION = 0.01, 1.0, 30.0
ONE, SCORE, SQUARED_SCORE, INDEX = range(4)  # the functions of the index


def grid_places(standardised: Floats, size: int = GRID) -> Integers:
    """Each chain's places follow those of the one before. Far from zero they widen, so that any value has one."""
    places = np.abs(standardised)
    places += 4
    np.divide(standardised, places, out=places)
    places *= size / 2 - 1
    places += (size * (np.arange(places.shape[-2], dtype=places.dtype) + 0.5))[:, None]
    return places.astype(np.intp)


def grid_values(size: int = GRID) -> Floats:
    """The standardised value in the middle of each place."""
    squeezed = np.clip((np.arange(size) + 0.5 - size / 2) / (size / 2 - 1), 1 / size - 1, 1 - 1 / size)
    return 4 * squeezed / (1 - np.abs(squeezed))


class IndexDensity:
    def __init__(self, support: Support) -> None:
        scores, shares = support.scores, support.shares
        self.log_shares = np.log(shares)
        inner = np.clip(scores, -BODY, BODY)
        # No term grows faster than the score beyond the observed values, so the tails always die away.
        values = np.clip(support.values.mean(axis=1), *support.usual_range)
        seen = np.clip(scores, -support.reach, support.reach)
        values -= shares @ values
        values /= np.sqrt(shares @ values**2)
        knots = np.arange(0.5, np.abs(scores).max() - 0.5)
        bends = [np.maximum(side * scores - knot, 0) for side in (-1, 1) for knot in knots]
        # Each term is a function of the cell, the function of the index that multiplies it, and a prior precision.
        terms = [
            (scores, ONE, COPULA_PRECISION),
            (seen * (2 * scores - seen), ONE, COPULA_PRECISION),
            (scores, SCORE, COPULA_PRECISION),
            *((bend, ONE, PRECISION) for bend in bends if bend.any()),
            (values, ONE, PRECISION),
            (values**2, ONE, PRECISION),
            (values, INDEX, PRECISION),
            (inner**2 / 2, SCORE, DEPARTURE_PRECISION),
            (inner, SQUARED_SCORE, DEPARTURE_PRECISION),
        ]
        self.columns, self.multipliers, self.precisions = (np.array(part) for part in zip(*terms, strict=True))
        chosen = self.multipliers[:, None] == np.arange(4)
        self.spread = (chosen[..., None] * self.columns[:, None]).reshape(len(terms), -1)
        self.point: Floats = np.zeros((1, len(terms)))

    def draw(self, index: Floats, cells: Integers, rng: np.random.Generator) -> None:
        """Fit to a Bayesian bootstrap of the rows (chains × rows), which draws the parameters."""
        seen, functions = self._tabulated(index, cells)
        counts = rng.standard_gamma(seen)
        rows = counts.sum(axis=2)
        sums = (functions.mT @ counts).reshape(len(counts), -1) @ self.spread.T
        multipliers = functions[..., self.multipliers]
        pairs = (functions[..., None] * functions[:, :, None]).reshape(len(counts), BINS, -1).mT

        def posterior(point: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
            logits = functions[members] @ self._coefficients(point)
            top = logits.max(axis=2)
            logits -= top[..., None]
            chances = np.exp(np.maximum(logits, -60, out=logits), out=logits)
            totals, size, pull = chances.sum(axis=2), rows[members], point * self.precisions
            value = np.vecdot(sums[members] - pull / 2, point) - np.vecdot(size, top + np.log(totals))
            means = (chances @ self.columns.T) * multipliers[members] / totals[..., None]
            expected = means * size[..., None]
            moments = ((pairs[members] * (size / totals)[:, None]) @ chances).reshape(len(point), 4, -1)
            products = moments[:, self.multipliers] * np.tile(self.columns, 4) @ self.spread.T
            information = products - expected.mT @ means + np.diag(self.precisions)
            return value, sums[members] - expected.sum(axis=1) - pull, information

        start = np.resize(self.point, (len(counts), len(self.precisions)))
        self.point = maximise(posterior, start, tolerance=2, iterations=50).point
        self.drawn = self._coefficients(self.point).astype(np.float32).mT

    def log_chances(self, index: Floats) -> Floats:
        """Cells × chains × rows, up to a constant for each row."""
        functions = self.functions.reshape(-1, 4).take(grid_places(index), axis=0)
        return (self.drawn @ functions.mT).swapaxes(0, 1)

    def table(self) -> Floats:
        """Cells × the places on the index: each cell's log chance."""
        logits = (self.drawn @ self.functions.mT).swapaxes(0, 1).reshape(len(self.log_shares), -1)
        logits -= logits.max(axis=0)
        return logits - np.log(np.exp(np.maximum(logits, -60)).sum(axis=0))

    def _tabulated(self, index: Floats, cells: Integers) -> tuple[Integers, Floats]:
        """Chains × bins × cells of counts, and chains × bins × the mean of each function of the standardised index."""
        (chains, rows), size = index.shape, len(self.log_shares)
        places = grid_places(index)
        crowds = np.bincount(places.ravel(), minlength=chains * GRID).reshape(chains, GRID)
        reach = -ndtri(0.5 / rows)
        scores = np.clip(ndtri((crowds.cumsum(axis=1) - crowds / 2) / rows), -reach, reach)
        within = np.clip(grid_values(), index.min(axis=1, keepdims=True), index.max(axis=1, keepdims=True))
        functions = np.stack([np.ones_like(scores), scores, scores**2, within], axis=-1)
        self.functions = functions.astype(np.float32)
        bins = (
            np.rint((scores + reach) * ((BINS - 1) / (2 * reach))).astype(np.intp) + BINS * np.arange(chains)[:, None]
        )
        counts = np.bincount(((bins * size).take(places) + cells).ravel(), minlength=chains * BINS * size)
        sums = [
            np.bincount(bins.ravel(), (crowds * each).ravel(), chains * BINS) for each in (1, scores, scores**2, within)
        ]
        means = np.stack(sums, axis=-1) / np.maximum(sums[0], 1)[:, None]
        return counts.reshape(chains, BINS, size), means.reshape(chains, BINS, 4)

    def _coefficients(self, point: Floats) -> Floats:
        """Chains × functions of the index × cells."""
        coefficients = (point @ self.spread).reshape(len(point), 4, -1)
        coefficients[:, ONE] += self.log_shares
        return coefficients
