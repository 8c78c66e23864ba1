"""The values that a continuous variable can be given: a grid made from those observed, and tails beyond them.

A value that several people share is kept as it is. A value seen once stands for its neighbourhood.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from engine.arrays import Floats, Integers

STEPS = 128  # equally likely values in each cell
NARROWEST_CELL, TAIL_CELL, TAIL_CELLS = 0.25, 0.5, 8  # widths are in normal scores
# Growth is that of the log spacing between values with each normal score: 0 if they are normal, 1 if standard
# log-normal, and about −1 if they are uniform.
BOUNDED, LEAST_GROWTH, SKEWED, MOST_GROWTH = -0.4, 0.15, 0.3, 1.0
HEAP = 10  # so many people at an end show that it is a floor or a ceiling, whoever is missing
LOST_SHARE, FEWEST_LOST = 0.05, 10


@dataclass(frozen=True, eq=False)
class Support:
    values: Floats  # cells × STEPS, rising throughout; a place is an index into them all
    scores: Floats  # each cell's normal score among the observed values
    shares: Floats  # of the observed values; in a tail, what a normal curve of the scores leaves for it
    step: float  # the unit in which the variable was recorded; zero if it has none
    usual_range: tuple[float, float]  # that of the observed values, and the nearer half of a lost tail
    reach: float  # the normal score of the highest of so many values

    @classmethod
    def of(cls, observed: Floats, lost_below: bool = False, lost_above: bool = False) -> Self:
        """An end is `lost` if the people who would be there are known to lack the variable."""
        distinct, counts = np.unique(observed, return_counts=True)
        total, through, step = len(observed), counts.cumsum(), _lattice_step(distinct)
        # The quantile function is flat across a tie, and passes through a single value at its middle rank.
        ranks = np.column_stack([through - counts, through]) + np.outer(counts == 1, [0.5, -0.5])
        quantiles = ranks.ravel() / total, distinct.repeat(2)
        scores = ndtri((through - counts / 2) / total)
        reach = -ndtri(0.5 / total)
        cell = np.rint(scores / max(NARROWEST_CELL, 1.1 * total**-0.2))
        edges = np.append(0, through[np.append(np.diff(cell) > 0, True)]) / total

        above = _tail(distinct, counts, quantiles, reach, step, lost_above)
        mirrored = 1 - quantiles[0][::-1], -quantiles[1][::-1]
        below = -_tail(-distinct[::-1], counts[::-1], mirrored, reach, step, lost_below)[::-1, ::-1]
        edges[0] += (len(below) > 0) * 0.5 / total
        edges[-1] -= (len(above) > 0) * 0.5 / total
        body = np.interp(_spread(edges), *quantiles)
        values = np.vstack([below, body, above])
        if step:
            values = (distinct[0] + step * np.rint((values - distinct[0]) / step)).round(6 - int(np.log10(step)))
            values = _nearest_if_close(values, distinct, step / 4)

        tail_edges = reach + TAIL_CELL * np.arange(TAIL_CELLS + 1)
        tail_scores, tail_shares = tail_edges[:-1] + TAIL_CELL / 2, -np.diff(ndtr(-tail_edges))
        # Unless a tail is known to be lost, values far beyond the observed ones need more evidence.
        doubt = np.exp(-((tail_scores - reach) ** 2))
        low, high = (tail_shares if lost else tail_shares * doubt for lost in (lost_below, lost_above))
        lowest = below[-len(below) // 2, 0] if lost_below and len(below) else distinct[0]
        highest = above[len(above) // 2, 0] if lost_above and len(above) else distinct[-1]
        return cls(
            values,
            np.r_[-tail_scores[: len(below)][::-1], ndtri((edges[1:] + edges[:-1]) / 2), tail_scores[: len(above)]],
            np.r_[low[: len(below)][::-1], np.diff(edges), high[: len(above)]],
            step,
            (lowest, highest),
            reach,
        )

    @property
    def centres(self) -> Floats:
        return self.values[:, STEPS // 2]

    def places(self, values: Floats) -> Integers:
        """For each value, the middle one of the places that hold it, or else the next place up."""
        flat = self.values.ravel()
        first, beyond = np.searchsorted(flat, values, side="left"), np.searchsorted(flat, values, side="right")
        return np.minimum((first + beyond) // 2, len(flat) - 1)

    def possible(self, values: Floats, rng: np.random.Generator) -> Floats:
        """One of the two possible values around each, chosen so as to keep its expectation."""
        known = np.unique(self.values)
        position = np.interp(values, known, np.arange(len(known)))
        return known.take((position + rng.random(values.shape)).astype(np.intp), mode="clip")


def lost_ends(observed_guide: Floats, missing_guide: Floats) -> tuple[bool, bool]:
    """Whether many gaps lie below, and above, everyone who has the variable, on something that rises with it."""
    if not len(observed_guide):
        return False, False
    many = max(FEWEST_LOST, LOST_SHARE * len(missing_guide))
    below, above = np.sum(missing_guide < observed_guide.min()), np.sum(missing_guide > observed_guide.max())
    return bool(below >= many), bool(above >= many)


def _spread(edges: Floats) -> Floats:
    """Cells × STEPS, evenly between the edges."""
    return edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(STEPS) + 0.5) / STEPS


def _tail(
    distinct: Floats, counts: Integers, quantiles: tuple[Floats, Floats], reach: float, step: float, lost: bool
) -> Floats:
    """Cells × STEPS above the highest value; none if that may be the end of the scale."""
    top, near = np.interp(ndtr([reach, max(reach - 1, 0)]), *quantiles)
    in_tail, in_body = _growth(quantiles, reach / 2, reach / 2), _growth(quantiles, 0, 1.3)
    heap = counts[-1] > 1 and counts[-1] >= min(counts[-2], HEAP)
    thins_out = counts[-1] == 1 and top - distinct[-2] > 1.5 * step and in_tail > BOUNDED
    if not (thins_out or (lost and not heap)):
        return np.empty((0, STEPS))
    scores, growth = _spread(TAIL_CELL * np.arange(TAIL_CELLS + 1)), max((in_tail + in_body) / 2, LEAST_GROWTH)
    # A skewed variable's last cells reach very far, since those who were not observed are missing from its growth.
    further = 0.05 * scores**3 if max(in_body, growth) > SKEWED else 0
    values = top + max(top - near, top - distinct[-2]) * np.expm1(growth * scores + further) / growth
    # A variable that never changes sign is taken to be unable to.
    return values[values[:, -1] < -step / 2] if top <= 0 else values


def _growth(quantiles: tuple[Floats, Floats], score: float, width: float) -> float:
    below, above = np.diff(np.interp(ndtr([score - width, score, score + width]), *quantiles))
    return min(np.log(above / below) / width, MOST_GROWTH) if below > 0 and above > 0 else MOST_GROWTH * (above > 0)


def _lattice_step(distinct: Floats) -> float:
    """The unit in which the variable was recorded, such as 1 or 0.1; zero if it has none."""
    offsets = distinct - distinct[0]
    for step in (float(np.diff(distinct).min()), 1.0, 0.1, 0.01, 0.001):
        multiples = offsets / step
        if 1 <= multiples[-1] < 1e7 and (np.abs(multiples - np.rint(multiples)) < 1e-4).all():
            return float(offsets[-1] / np.rint(multiples[-1]))
    return 0.0


def _nearest_if_close(values: Floats, distinct: Floats, distance: float) -> Floats:
    """Undo the rounding error of arithmetic, so that a value on a cut falls on the same side as an observed one."""
    nearest = distinct[np.searchsorted((distinct[1:] + distinct[:-1]) / 2, values)]
    return np.where(np.abs(nearest - values) < distance, nearest, values)
