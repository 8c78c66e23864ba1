"""From the rows' scores to the covariance of a fit's coefficients. The first axis is a batch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.patterns import Patterns, collapse, tally


@dataclass(frozen=True, eq=False)
class SurveyDesign:
    """Clusters (PSUs) drawn with replacement within strata. With one stratum, the errors are simply clustered.

    It covers every row of the design. Rows that a fit leaves out have no score, and their clusters still count.
    """

    clusters: Integers  # numbered within strata
    strata: Integers | None = None

    @cached_property
    def _units(self) -> Patterns:
        return collapse([self.clusters] if self.strata is None else [self.strata, self.clusters], len(self.clusters))

    @cached_property
    def _unit_strata(self) -> Patterns:
        return collapse([] if self.strata is None else [self.strata[self._units.rows]], self._units.size)

    @property
    def df(self) -> int:
        return self._units.size - self._unit_strata.size

    def score_products(self, rows: Integers, scores: Floats) -> Floats:
        """The variance of the total of the scores (batch × columns × rows) of these rows, by linearisation."""
        flat = scores.reshape(-1, len(rows))
        totals = tally(np.broadcast_to(self._units.index[rows], flat.shape), self._units.size, flat)
        strata = self._unit_strata
        sizes = strata.counts[strata.index]
        means = tally(np.broadcast_to(strata.index, totals.shape), strata.size, totals)[:, strata.index] / sizes
        # A stratum with one cluster is centred on the grand mean.
        centres = np.where(sizes > 1, means, totals.mean(axis=1, keepdims=True))
        deviations = ((totals - centres) * np.sqrt(sizes / np.maximum(sizes - 1, 1))).reshape(*scores.shape[:2], -1)
        return deviations @ deviations.mT


def model_based(inverse_information: Floats, dispersion: Floats) -> Floats:
    return inverse_information * dispersion[:, None, None]


def sandwich(inverse_information: Floats, score_products: Floats) -> Floats:
    """Robust if the products are those of independent rows; clustered or for a survey if they are a design's."""
    return inverse_information @ score_products @ inverse_information
