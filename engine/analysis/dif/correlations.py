"""Correlations of the continuous responses behind ordered answers, within groups, for all pairs of items at once."""

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers
from engine.models.mimic.responses import UNANSWERED, ItemCells

MOST_ROWS = 20_000  # of each group; they give correlations to about 0.01
FEWEST_PAIRS = 10
TERMS = 30


def latent_correlations(cells: ItemCells, answers: Integers, group: Floats) -> tuple[Floats, Floats]:
    """The correlations and their rough inverse variances, both zero on the diagonal and where nothing is known.

    Each answer is scored by its mean normal score. By Mehler's formula the covariance of two such scores is a power
    series in the latent correlation, which is solved for it.
    """
    size = (cells.items, cells.items)
    products, series = np.zeros(size), np.zeros((TERMS, *size))
    for level in (0, 1):
        rows = np.flatnonzero(group == level)
        if len(rows) > MOST_ROWS:
            rows = np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False)
        part = answers[:, rows]
        scored = [
            _normal_scores(row, categories) for row, categories in zip(part, np.bincount(cells.item), strict=True)
        ]
        scores, terms = map(np.array, zip(*scored, strict=True))
        answered = (part != UNANSWERED).astype(float)
        pairs, sums = answered @ answered.T, scores @ answered.T
        enough = (pairs >= FEWEST_PAIRS) & ~np.eye(cells.items, dtype=bool)
        products += enough * (scores @ scores.T - sums * sums.T / np.maximum(pairs, 1))
        series += enough * pairs * terms.T[:, :, None] * terms.T[:, None, :]
    correlations = np.zeros(size)
    for step in 0.5 ** np.arange(1, 16):
        implied = correlations * np.polynomial.polynomial.polyval(correlations, series, tensor=False)
        correlations += step * np.sign(products - implied)
    return correlations, series[0] / np.maximum(1 - correlations**2, 0.2)


def _normal_scores(answers: Integers, categories: int) -> tuple[Floats, Floats]:
    """Each row's score, zero if unanswered, and the score's coefficients on the Hermite polynomials from degree 1."""
    counts = np.bincount(answers - UNANSWERED, minlength=categories + 1)[1:]
    present = np.flatnonzero(counts)
    values, terms = np.zeros(categories + 1), np.zeros(TERMS)
    if len(present) > 1:
        shares = counts[present] / counts.sum()
        cuts = special.ndtri(np.cumsum(shares)[:-1])
        density = np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)
        values[present] = -np.diff(density, prepend=0, append=0) / shares
        polynomials = np.polynomial.hermite_e.hermevander(cuts, TERMS - 1)
        terms = (np.diff(values[present]) * density) @ polynomials / np.sqrt(special.gamma(np.arange(TERMS) + 2))
    return values[answers], terms
