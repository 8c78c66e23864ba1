"""Finding each recipient's nearest donors along one axis, for many imputations in one search."""

import numpy as np

from engine.arrays import Floats, Integers
from engine.findings import Log, named
from engine.imputation import messages
from engine.wording import counted

MEAN_BITS = 23  # all that single precision holds
SHORT_KEY_BITS = 13  # of a donor's number, in a 32-bit key


def donor_pool(name: str, observed: int, wanted: int, log: Log) -> int:
    if observed < wanted:
        values = counted(observed, "observed value")
        log.append(messages.FEW_DONORS(variable=named(name), values=values, wanted=wanted, pool=observed))
    return min(observed, wanted)


class Donors:
    """Rows that give their values, in a new bootstrap sample for each imputation and each search.

    The bootstrap is double or nothing: a random half of the donors count twice. Means and quantiles vary as they
    do under sampling with replacement, and there are half as many rows to sort.
    """

    def __init__(self, rows: Integers, pool: int) -> None:
        self.rows, self.twice, self.pool = rows, np.tile(rows, 2), pool
        self.half: Integers = np.empty(0, dtype=np.intp)

    def nearest(self, means: Floats, wanted: Floats, rng: np.random.Generator) -> Integers:
        """For each `wanted` value, one of the pool of rows whose `means` (imputations × rows) are nearest to it."""
        count, size, run = len(means), (len(self.rows) + 1) // 2, (self.pool + 1) // 2
        if not len(self.half):
            self.half = np.sort(rng.permutation(len(self.rows))[:size])
        # Turning the list of rows under the same places gives a new half, for nothing.
        rows = self.twice.take(self.half + rng.integers(len(self.rows), size=(count, 1)))
        chains = np.arange(count)[:, None]

        # A key is a mean, rounded to a whole number, above the donor's own number. That turns an argsort into a plain
        # sort, which is twice as quick again while 32 bits leave room enough for the mean.
        bits = size.bit_length()
        short, low = bits <= SHORT_KEY_BITS, (1 << bits) - 1
        levels = 2 ** (min(31 - bits, MEAN_BITS) if short else MEAN_BITS)
        own = means.take(rows + means.shape[1] * chains)
        lowest = min(own.min(), wanted.min())
        scale = (levels - 2) / (max(own.max(), wanted.max()) - lowest + 1e-20)
        keys: Integers = ((own - lowest) * scale).astype(np.int32 if short else np.int64)
        keys <<= bits
        keys |= np.arange(size, dtype=keys.dtype)
        keys.sort(axis=1)
        # Each imputation gets its own stretch of one axis, too far from the next to match into it.
        offsets = (4 * levels << bits) * chains
        line = (keys + offsets).ravel()
        targets = 2 * ((((wanted - lowest) * scale).astype(np.int64) << bits) + (low // 2 + offsets)).ravel()

        # The nearest donors are a run of the sorted ones: it slides up while its lowest is further than the next above.
        order, first = targets.argsort(), np.empty(len(targets), np.intp)  # a search in order stays in the cache
        first[order] = np.searchsorted(line[:-run] + line[run:], targets.take(order))
        # An odd pool has room for only one copy of the furthest.
        lowest_furthest = (line.take(first) + line.take(first + run - 1) < targets) & bool(self.pool % 2)
        chosen = line.take(first + (lowest_furthest + rng.integers(self.pool, size=len(first))) // 2)

        # A mean that is shared beyond the run's ends stands for all who have it.
        before, after = line.take(first - 1, mode="clip"), line.take(first + run, mode="clip")
        tied = np.flatnonzero(np.minimum(chosen ^ before, chosen ^ after) <= low)
        value = chosen[tied] & ~low
        chosen[tied] = line.take(rng.integers(np.searchsorted(line, value), np.searchsorted(line, value + low + 1)))
        return rows.take((chosen & low).reshape(wanted.shape) + size * chains)
