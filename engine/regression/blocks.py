"""Rows of a regression for a batch of data sets. What the data sets share is held, and multiplied, once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers

CACHED_CELLS = 2**16  # arrays of this size stay in the processor's cache
WIDEST_PRODUCTS = 48
KEPT_PRODUCTS = 2**21


@dataclass(frozen=True, eq=False)
class Block:
    """The first axis of each array is the batch, or has length one if the whole batch shares the array."""

    x: Floats  # batch × columns × rows
    y: Floats  # batch × rows; of a binary outcome, it can be the share of a row's people with the event
    frequencies: Floats  # batch × rows: how many people of the sample each row stands for
    time: Floats | None = None  # rows, as are the next three
    entry: Floats | None = None
    sampling_weights: Floats | None = None  # how many of the population each of those people stands for
    rows: Integers | None = None  # each row's place in the data, unless rows were collapsed
    products: Floats | None = None  # `_products`, where they are small enough to keep

    @property
    def weights(self) -> Floats:
        """Each row's weight in the likelihood."""
        return self.frequencies if self.sampling_weights is None else self.frequencies * self.sampling_weights

    def of(self, members: Integers) -> "Block":
        """The block for some of the batch, given in order."""
        arrays = (self.x, self.y, self.frequencies)
        if all(len(array) in (1, len(members)) for array in arrays):
            return self
        x, y, frequencies = (array if len(array) == 1 else array[members] for array in arrays)
        return Block(x, y, frequencies, self.time, self.entry, self.sampling_weights, self.rows, self.products)

    def pieces(self, count: int) -> Iterator["Block"]:
        _, columns, length = self.x.shape
        keep = self._by_products(count) and columns**2 * length <= 2 * KEPT_PRODUCTS
        size = -(-length // max(1, length // max(512, CACHED_CELLS // max(count, columns))))
        arrays: Any = (self.x, self.y, self.frequencies, self.time, self.entry, self.sampling_weights, self.rows)
        for start in range(0, length, size):
            cut: Any = [None if array is None else array[..., start : start + size] for array in arrays]
            piece = Block(*cut)
            yield replace(piece, products=piece._products()) if keep else piece

    def predict(self, coefficients: Floats) -> Floats:
        """Xβ for each member, as precise as X: batch × rows."""
        coefficients = coefficients.astype(self.x.dtype, copy=False)
        return coefficients @ self.x[0] if len(self.x) == 1 else (coefficients[:, None] @ self.x)[:, 0]

    def sums(self, values: Floats) -> Floats:
        """Xᵀv for each member: batch × columns."""
        return values @ self.x[0].T if len(self.x) == 1 else (self.x @ values[..., None])[..., 0]

    def cross(self, weights: Floats) -> Floats:
        """XᵀWX for each member: batch × columns × columns."""
        if not self._by_products(len(weights)):
            return (self.x * weights[:, None]) @ self.x.mT
        products = self._products() if self.products is None else self.products
        return (weights @ products.T).take(_pairs(self.x.shape[1])[2], axis=1)

    def _by_products(self, count: int) -> bool:
        return len(self.x) == 1 and self.x.shape[1] <= WIDEST_PRODUCTS and count > max(4, self.x.shape[1] // 2)

    def _products(self) -> Floats:
        """Each pair of shared columns multiplied, which makes all the members' XᵀWX one matrix product."""
        first, second, _ = _pairs(self.x.shape[1])
        products = self.x[0][first]
        products *= self.x[0][second]
        return products


@cache
def _pairs(columns: int) -> tuple[Integers, Integers, Integers]:
    first, second = np.triu_indices(columns)
    places = np.empty((columns, columns), dtype=np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first, second, places
