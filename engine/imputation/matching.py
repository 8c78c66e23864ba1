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
    """Rows that give their values, resampled with replacement for each imputation and each search."""

    def __init__(self, rows: Integers, pool: int) -> None:
        self.rows, self.twice, self.pool = rows, np.tile(rows, 2), pool
        self.samples: Integers = np.empty((0, 0), dtype=np.intp)

    def nearest(self, means: Floats, wanted: Floats, rng: np.random.Generator) -> Integers:
        """For each `wanted` value, one of the pool of rows whose `means` (imputations × rows) are nearest to it."""
        count, size, pool = len(means), len(self.rows), self.pool
        if len(self.samples) < count:
            self.samples = rng.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
        # Turning the list of rows makes new samples of the same places, for nothing.
        rows = self.twice[rng.integers(size) :][:size]

        # A key is a mean, rounded to a whole number, above the donor's own number. That turns an argsort into a plain
        # sort, which is twice as quick again while 32 bits leave room enough for the mean.
        bits = size.bit_length()
        short, low = bits <= SHORT_KEY_BITS, (1 << bits) - 1
        levels = 2 ** (min(31 - bits, MEAN_BITS) if short else MEAN_BITS)
        own = means.take(rows, axis=1)
        lowest = min(own.min(), wanted.min())
        scale = (levels - 2) / (max(own.max(), wanted.max()) - lowest + 1e-20)
        own -= lowest
        own *= scale
        keys: Integers = own.astype(np.int32 if short else np.int64)
        keys <<= bits
        keys |= np.arange(size, dtype=keys.dtype)
        keys = keys.take(self.samples[:count])
        keys.sort(axis=1)
        # Each imputation gets its own stretch of one axis, too far from the next to match into it.
        offsets = (4 * levels << bits) * np.arange(count)[:, None]
        line = (keys + offsets).ravel()
        targets = (((wanted - lowest) * scale).astype(np.int64) << bits) + (low // 2 + offsets)

        # The nearest donors are a run of the sorted ones: it slides up while its lowest is further than the next above.
        order = targets.argsort(axis=None)  # a search in order stays in the cache
        first = np.searchsorted(line[:-pool] + line[pool:], 2 * targets.take(order))
        chosen = line.take(first + rng.integers(pool, size=len(first)))

        # A mean that is shared beyond the run's ends stands for all who have it.
        before, after = line.take(first - 1, mode="clip"), line.take(first + pool, mode="clip")
        tied = np.flatnonzero(np.minimum(chosen ^ before, chosen ^ after) <= low)
        value = chosen[tied] & ~low
        chosen[tied] = line.take(rng.integers(np.searchsorted(line, value), np.searchsorted(line, value + low + 1)))
        found = np.empty(wanted.shape, np.intp)
        found.put(order, rows.take(chosen & low))
        return found
