"""Each site's variables as a Gaussian copula: its own distributions, joined by normal correlations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers

MOST_STEPS = 100  # for correlations, a continuous variable is cut into this many
SERIES_TERMS = 120
STRONGEST = 0.995
FEWEST_PAIRS = 5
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
    correlations = np.array([latent_correlations(site) if latent else pearson(site) for site in sites])
    known = ~np.isnan(correlations)
    correlations = np.where(known, correlations, np.nansum(correlations, axis=0) / np.maximum(known.sum(axis=0), 1))
    return [Copula(own, *_root(matrix)) for own, matrix in zip(margins, correlations, strict=True)]


def pearson(columns: Floats) -> Floats:
    """Over the rows that have both variables; NaN where those are too few or either does not vary."""
    present = (~np.isnan(columns)).astype(float)
    values = np.nan_to_num(columns)
    values = (values - (values.sum(axis=1) / np.maximum(present.sum(axis=1), 1))[:, None]) * present
    pairs, sums, squares = present @ present.T, values @ present.T, values**2 @ present.T
    spread = squares - sums**2 / np.maximum(pairs, 1)
    spread = np.where((spread > 1e-10 * squares) & (pairs >= FEWEST_PAIRS), spread, np.nan)
    return (values @ values.T - sums * sums.T / np.maximum(pairs, 1)) / np.sqrt(spread * spread.T)


def latent_correlations(columns: Floats) -> Floats:
    """The normal correlations that give the variables' normal scores the correlations that they have.

    These are polychoric, polyserial and normal-score correlations, estimated by moments. By Mehler's formula the
    correlation of two step functions of normal variables is a power series in the latent one, which is inverted.
    """
    scores, series = np.full(columns.shape, np.nan), np.zeros((SERIES_TERMS, len(columns)))
    for j, column in enumerate(columns):
        present = ~np.isnan(column)
        steps, counts = _steps(column[present])
        if len(counts) > 1:
            means, series[:, j] = _normal_scores(counts / counts.sum())
            scores[j, present] = means[steps]
    observed = pearson(scores)
    latent, width = np.zeros_like(observed), STRONGEST
    for _ in range(24):
        implied = np.zeros_like(observed)
        for term in series[::-1]:
            implied = (implied + term[:, None] * term) * latent
        width /= 2
        latent += np.where(implied < observed, width, -width)
    return np.where(np.isnan(observed), np.nan, latent)


def _steps(values: Floats) -> tuple[Integers, Integers]:
    """Each value's step, and the steps' sizes. Equal values share a step, and a common value has one to itself."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(counts) > MOST_STEPS:
        middles = (counts.cumsum() - counts / 2) / len(values)
        place = np.unique((middles * MOST_STEPS).astype(int), return_inverse=True)[1][place]
    return place, np.bincount(place)


def _normal_scores(shares: Floats) -> tuple[Floats, Floats]:
    """The normal variable's mean on each step, and that function's standardised Hermite coefficients."""
    thresholds = special.ndtri(shares.cumsum()[:-1])
    density = np.exp(-(thresholds**2) / 2) / np.sqrt(2 * np.pi)
    means = -np.diff(density, prepend=0, append=0) / shares
    orders = np.arange(1, SERIES_TERMS + 1)
    hermite = special.eval_hermitenorm(orders[:, None] - 1, thresholds) / np.sqrt(special.gamma(orders + 1))[:, None]
    return means, hermite @ (density * np.diff(means)) / np.sqrt(shares @ means**2)


def _root(correlations: Floats) -> tuple[Floats, bool]:
    """A square root, and whether the matrix had to be made positive definite."""
    np.fill_diagonal(correlations, 1)
    sizes, axes = np.linalg.eigh(correlations)
    root = axes * np.sqrt(np.maximum(sizes, SMALLEST_EIGENVALUE)) @ axes.T
    return root / np.linalg.norm(root, axis=1, keepdims=True), bool((sizes < SMALLEST_EIGENVALUE).any())
