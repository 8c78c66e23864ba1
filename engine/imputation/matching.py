"""Finding each recipient's nearest donors along one axis, for many imputations in one search."""

import numpy as np

from engine.arrays import Floats, Integers
from engine.findings import Log, named
from engine.imputation import messages
from engine.wording import counted


def donor_pool(name: str, observed: int, wanted: int, log: Log) -> int:
    if observed < wanted:
        values = counted(observed, "observed value")
        log.append(messages.FEW_DONORS(variable=named(name), values=values, wanted=wanted, pool=observed))
    return min(observed, wanted)


def nearest(means: Floats, donors: Integers, wanted: Floats, pool: int, rng: np.random.Generator) -> Integers:
    """For each `wanted` value, one of the `pool` donors whose mean is nearest, with ties broken at random.

    `means` is imputations × rows; `donors` lists rows for each imputation, and may repeat them.
    """
    count, rows = means.shape
    # Each imputation gets its own stretch of the positive axis, too far from the next to match into it.
    reach = float(max(means.max(), -means.min(), wanted.max(), -wanted.min(), 1.0))
    offsets = 5 * reach * np.arange(1, count + 1)[:, None]
    means, wanted = means + offsets, wanted + offsets

    # Positive floats sort as their bits do. Putting the row in the lowest bits turns an argsort into a plain sort.
    low = (1 << rows.bit_length()) - 1
    keys = means.view(np.int64).take(donors + rows * np.arange(count)[:, None])
    keys &= ~low
    keys |= donors
    keys.sort(axis=1)
    keys = keys.ravel()

    # The nearest donors are a run of the sorted ones: it slides up while its lowest is further than the next above.
    line = keys.view(np.float64)
    order, first = wanted.argsort(axis=None), np.empty(wanted.size, np.intp)  # a search in order stays in the cache
    first[order] = np.searchsorted(line[:-pool] + line[pool:], 2 * wanted.take(order))
    chosen = keys.take(first + rng.integers(pool, size=len(first)))

    before, after = keys.take(first - 1, mode="clip"), keys.take(first + pool, mode="clip")
    tied = np.flatnonzero(np.minimum(chosen ^ before, chosen ^ after) <= low)
    value = chosen[tied] & ~low
    chosen[tied] = keys.take(rng.integers(np.searchsorted(keys, value), np.searchsorted(keys, value + low + 1)))
    return (chosen & low).reshape(wanted.shape)
