"""The data of a MIMIC model, and where each of its parameters lives."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.patterns import collapse
from engine.models.rank import independent

UNANSWERED = -1
BLOCK = 1024  # patterns worked on at once, so that they stay in the processor's cache


class ItemCells:
    """Every category of every item, in a row.

    An item has as many parameters as categories, so they share the row: a cell holds the threshold above its
    category, and the top cell holds the loading. A point is the reference group's row, the focal group's row, and
    then the coefficients on ability, of which the group's comes first.
    """

    def __init__(self, categories: Integers) -> None:
        self.items, self.size = len(categories), int(categories.sum())
        self.top = np.cumsum(categories) - 1
        self.bottom = self.top - categories + 1
        self.item = np.repeat(np.arange(self.items), categories)
        self.category = (np.arange(self.size) - self.bottom[self.item]).astype(np.int16)
        self.is_threshold = self.top[self.item] != np.arange(self.size)
        self.membership = (self.item == np.arange(self.items)[:, None]).astype(np.float32)

    def of(self, item: int) -> slice:
        return slice(self.bottom[item], self.top[item] + 1)

    def thresholds(self, item: int) -> Integers:
        """An item's thresholds in a point: groups × thresholds."""
        return np.arange(self.bottom[item], self.top[item]) + np.array([[0], [self.size]])

    def split(self, point: Floats) -> tuple[Floats, Floats]:
        return point[: 2 * self.size].reshape(2, -1), point[2 * self.size :]


@dataclass(frozen=True)
class PatternBlock:
    """Patterns of one group."""

    group: int
    answers: Integers  # items × patterns
    design: Floats  # predictors of ability × patterns
    weights: Floats


class Responses:
    """`answers` is items × rows, with categories from 0; `design` is predictors × rows, the 0/1 group first."""

    def __init__(self, cells: ItemCells, answers: Integers, design: Floats) -> None:
        patterns = collapse([*design, *(answers - UNANSWERED)], answers.shape[1])
        self.cells, self.pattern = cells, patterns.index
        self.answers, self.design = answers.take(patterns.rows, axis=1), design.take(patterns.rows, axis=1)
        self.weights = patterns.counts.astype(float)
        self.blocks = list(self._blocks())
        predictors = np.vstack([np.ones(patterns.size), self.design])
        self.predicting = independent(predictors @ predictors.T)[1:]  # the others are constant or implied

    def _blocks(self) -> Iterator[PatternBlock]:
        first_focal = int(np.searchsorted(self.design[0], 1))
        for group, (first, last) in enumerate([(0, first_focal), (first_focal, len(self.weights))]):
            edges = np.linspace(first, last, -((first - last) // BLOCK) + 1).astype(int)
            for part in map(slice, edges, edges[1:]):
                yield PatternBlock(group, self.answers[:, part], self.design[:, part], self.weights[part])

    def chosen(self, block: PatternBlock) -> Mask:
        """Cells × patterns."""
        return block.answers[self.cells.item] == self.cells.category[:, None]

    @cached_property
    def counts(self) -> Floats:
        """Groups × cells."""
        counts = np.zeros((2, self.cells.size))
        for block in self.blocks:
            counts[block.group] += self.chosen(block) @ block.weights
        return counts
