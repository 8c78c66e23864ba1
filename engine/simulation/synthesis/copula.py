"""Each site's variables as a Gaussian copula: its own distributions, joined by normal correlations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.models.correlations import latent_correlations, pairwise_correlations

SMALLEST_EIGENVALUE = 1e-4


@dataclass(frozen=True)
class Margin:
    """A distribution, as a step function of a standard normal variable."""

    values: Floats
    shares: Floats

    @classmethod
    def of(cls, column: Floats) -> Self:
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        return cls(values, counts / counts.sum())

    @classmethod
    def average(cls, margins: Sequence[Self]) -> Self:
        values, place = np.unique(np.concatenate([margin.values for margin in margins]), return_inverse=True)
        return cls(values, np.bincount(place, np.concatenate([margin.shares for margin in margins])) / len(margins))

    @cached_property
    def thresholds(self) -> Floats:
        return special.ndtri(self.shares.cumsum()[:-1])

    def at(self, normal: Floats) -> Floats:
        return self.values[np.searchsorted(self.thresholds, normal)]


@dataclass(frozen=True)
class Copula:
    margins: list[Margin]
    root: Floats  # of the correlation matrix
    repaired: bool

    def draw(self, rows: int, rng: np.random.Generator) -> list[Floats]:
        normals = self.root @ rng.standard_normal((len(self.margins), rows))
        return [margin.at(normal) for margin, normal in zip(self.margins, normals, strict=True)]


def fit_copulas(sites: Sequence[Floats], *, latent: bool) -> list[Copula]:
    """From each site's variables × rows. What a site cannot tell is the plain average of the sites that can."""
    margins = [[Margin.of(column) for column in site] for site in sites]
    for j, column in enumerate(zip(*margins, strict=True)):
        if lacking := [own for own in margins if not len(own[j].values)]:
            average = Margin.average([margin for margin in column if len(margin.values)])
            for own in lacking:
                own[j] = average
    correlations = np.array([latent_correlations(site) if latent else pairwise_correlations(site) for site in sites])
    known = ~np.isnan(correlations)
    correlations = np.where(known, correlations, np.nansum(correlations, axis=0) / np.maximum(known.sum(axis=0), 1))
    return [Copula(own, *_root(matrix)) for own, matrix in zip(margins, correlations, strict=True)]


def _root(correlations: Floats) -> tuple[Floats, bool]:
    """A square root, and whether the matrix had to be made positive definite."""
    np.fill_diagonal(correlations, 1)
    sizes, axes = np.linalg.eigh(correlations)
    root = axes * np.sqrt(np.maximum(sizes, SMALLEST_EIGENVALUE)) @ axes.T
    return root / np.linalg.norm(root, axis=1, keepdims=True), bool((sizes < SMALLEST_EIGENVALUE).any())
