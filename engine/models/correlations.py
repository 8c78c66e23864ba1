"""Correlations of all pairs of variables at once (variables × rows), each over the rows that have both."""

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers

MOST_STEPS = 100  # for latent correlations, a continuous variable is cut into this many
SERIES_TERMS = 120
STRONGEST = 0.995


def pairwise_products(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """Each pair's number of rows, its sum of products about the means, and the first one's sum of squares.

    A sum of squares is zero where it is only rounding error.
    """
    present = np.isfinite(columns)
    values = np.where(present, columns, 0)
    values = (values - (values.sum(axis=1) / np.maximum(present.sum(axis=1), 1))[:, None]) * present
    known = present.astype(float)
    pairs, sums, squares = known @ known.T, values @ known.T, values**2 @ known.T
    spread = squares - sums**2 / np.maximum(pairs, 1)
    products = values @ values.T - sums * sums.T / np.maximum(pairs, 1)
    return pairs, products, np.where(spread > 1e-10 * squares, spread, 0)


def pairwise_correlations(columns: Floats, fewest: int = 5) -> Floats:
    """Pearson's; NaN where a pair has too few rows, or either does not vary in them."""
    pairs, products, spread = pairwise_products(columns)
    spread = np.where((spread > 0) & (pairs >= fewest), spread, np.nan)
    return products / np.sqrt(spread * spread.T)


def latent_correlations(columns: Floats) -> Floats:
    """Polychoric, polyserial and normal-score correlations, by moments.

    They are the normal correlations that would give the variables' normal scores the correlations that they have.
    """
    scores, series = np.empty(columns.shape), np.empty((SERIES_TERMS, len(columns)))
    for j, column in enumerate(columns):
        scores[j], series[:, j] = normal_scores(column, SERIES_TERMS)
    variances = np.nansum(scores**2, axis=1) / np.maximum(np.isfinite(scores).sum(axis=1), 1)
    series /= np.sqrt(np.where(variances > 0, variances, 1))
    return invert_series(series[:, :, None] * series[:, None], pairwise_correlations(scores), STRONGEST)


def normal_scores(column: Floats, terms: int) -> tuple[Floats, Floats]:
    """The mean of a standard normal variable over each row's step, and that function's Hermite coefficients.

    By Mehler's formula, two such scores have the covariance Σ aₖ bₖ ρᵏ from k = 1, where ρ is the latent correlation.
    """
    present = ~np.isnan(column)
    scores = np.where(present, 0.0, np.nan)
    steps, counts = _steps(column[present])
    if len(counts) < 2:
        return scores, np.zeros(terms)
    shares = counts / counts.sum()
    thresholds = special.ndtri(shares.cumsum()[:-1])
    density = np.exp(-(thresholds**2) / 2) / np.sqrt(2 * np.pi)
    means = -np.diff(density, prepend=0, append=0) / shares
    orders = np.arange(1, terms + 1)
    hermite = special.eval_hermitenorm(orders[:, None] - 1, thresholds) / np.sqrt(special.gamma(orders + 1))[:, None]
    scores[present] = means[steps]
    return scores, hermite @ (density * np.diff(means))


def invert_series(series: Floats, target: Floats, strongest: float = 1.0, halvings: int = 24) -> Floats:
    """By bisection, the ρ at which a rising power series (terms × …, from ρ¹) reaches the target."""
    latent = np.zeros_like(target)
    for step in strongest * 0.5 ** np.arange(1, halvings + 1):
        implied = latent * np.polynomial.polynomial.polyval(latent, series, tensor=False)
        latent += step * np.sign(target - implied)
    return latent


def _steps(values: Floats) -> tuple[Integers, Integers]:
    """Each value's step, and the steps' sizes. Equal values share a step, and a common value has one to itself."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(counts) > MOST_STEPS:
        middles = (counts.cumsum() - counts / 2) / len(values)
        place = np.unique((middles * MOST_STEPS).astype(int), return_inverse=True)[1][place]
    return place, np.bincount(place)
