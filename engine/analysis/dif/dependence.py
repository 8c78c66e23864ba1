"""Is one factor enough? A search for sets of items that have more in common than ability explains.

The residuals of a one-factor fit cannot tell: a large dependent set takes the factor over, and the misfit then shows
among the innocent items. So each candidate set is judged by a factor fitted without the correlations inside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import special

from engine.analysis.dif.battery import Battery
from engine.arrays import Floats, Integers, Mask
from engine.models.correlations import invert_series, normal_scores, pairwise_products
from engine.models.mimic.responses import UNANSWERED
from engine.sample.sample import Sample
from engine.tables.dif import DependenceRow

NOTABLE = 0.2  # residual correlation from which a set is reported
STRONG, NEARLY_THE_SAME = 0.35, 0.7
TILT = 0.1  # a standardised loading that moves this much changes what the factor means
CHANCE = 0.001
MOST_ROWS = 20_000  # of each group; they give correlations to about 0.01
FEWEST_PAIRS = 10
SERIES_TERMS, HALVINGS = 30, 15


@dataclass(frozen=True)
class FactorStructure:
    checked: bool  # three items fit one factor whatever they measure
    dependent: list[list[DependenceRow]]  # the members of each set
    contrary: list[str]  # items that run against the others


def structure(battery: Battery, sample: Sample) -> FactorStructure:
    correlations, precision = correlations_within_groups(battery.answers(sample), sample.columns[battery.group])
    known = precision > 0
    loadings = _loadings(correlations, known[None], _first_component(correlations))[0]
    loadings *= np.copysign(1, loadings.sum())
    evidence = (correlations * precision) @ loadings / np.sqrt(precision @ loadings**2 + 1e-12)
    contrary = list(compress(battery.items, (loadings < -0.1) & (evidence < -3)))
    aligned = correlations * np.outer(*[np.where(loadings < 0, -1, 1)] * 2)
    dependent = _dependent_sets(battery.items, aligned, precision, np.abs(loadings))
    return FactorStructure(bool(known.any(axis=0).sum() > 3), dependent, contrary)


def correlations_within_groups(answers: Integers, group: Floats) -> tuple[Floats, Floats]:
    """Latent correlations and their rough inverse variances, both zero on the diagonal and where nothing is known."""
    size = (len(answers), len(answers))
    products, series = np.zeros(size), np.zeros((SERIES_TERMS, *size))
    for level in (0, 1):
        rows = np.flatnonzero(group == level)
        if len(rows) > MOST_ROWS:
            rows = np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False)
        columns = np.where(answers[:, rows] == UNANSWERED, np.nan, answers[:, rows])
        scores, terms = map(np.array, zip(*(normal_scores(column, SERIES_TERMS) for column in columns), strict=True))
        pairs, sums, _ = pairwise_products(scores)
        enough = (pairs >= FEWEST_PAIRS) & ~np.eye(len(answers), dtype=bool)
        products += enough * sums
        series += enough * pairs * terms.T[:, :, None] * terms.T[:, None, :]
    correlations = invert_series(series, products, halvings=HALVINGS)
    return correlations, series[0] / np.maximum(1 - correlations**2, 0.2)


def _dependent_sets(
    items: Sequence[str], correlations: Floats, precision: Floats, loadings: Floats
) -> list[list[DependenceRow]]:
    """Take the most dependent set, set its correlations aside, and look again among the other items."""
    found: list[list[DependenceRow]] = []
    known = precision > 0
    free, candidates = known.any(axis=0), _candidates(correlations, known, loadings)
    while True:
        # A factor needs three parts, of which the set is one.
        sets = candidates[~(candidates & ~free).any(axis=1) & (free.sum() + len(found) - candidates.sum(axis=1) >= 2)]
        inside = sets[:, :, None] & sets[:, None, :] & known
        if not (pairs := inside.sum(axis=(1, 2)) // 2).any():
            return found
        apart = _loadings(correlations, known & ~inside, loadings)
        left = correlations - apart[:, :, None] * apart[:, None, :]
        unique = np.sqrt(1 - apart**2)
        residual = (inside * left / unique[:, :, None] / unique[:, None, :]).sum(axis=(1, 2)) / np.maximum(2 * pairs, 1)
        misfit = (known * precision * (correlations - np.outer(loadings, loadings)) ** 2).sum() / 2
        gain = misfit - ((known & ~inside) * precision * left**2).sum(axis=(1, 2)) / 2
        residual[gain < special.chdtri(np.maximum(pairs, 1), CHANCE)] = 0
        if residual.max() < NOTABLE:
            return found
        # The strongest set is often just the core of a larger one.
        wider = (sets >= sets[residual.argmax()]).all(axis=1) & (residual >= max(0.75 * residual.max(), NOTABLE))
        chosen = int((sets.sum(axis=1) * wider).argmax())
        tilt = float((loadings - apart[chosen])[sets[chosen]].mean())  # how far the set moves its own loadings
        row = DependenceRow(
            set=len(found) + 1,
            item="",
            within=float(correlations[inside[chosen]].mean()),
            between=float(correlations[np.outer(sets[chosen], ~sets[chosen]) & known].mean()),
            residual=float(residual[chosen]),  # the mean correlation at equal ability
            tilt=tilt,
            strong=bool(residual[chosen] >= (STRONG if tilt >= TILT else NEARLY_THE_SAME)),
        )
        found.append([{**row, "item": item} for item in compress(items, sets[chosen])])
        known, free, loadings = known & ~inside[chosen], free & ~sets[chosen], apart[chosen]


def _candidates(correlations: Floats, known: Mask, loadings: Floats) -> Mask:
    """Sets × items: the branches of two trees of items, by correlation and by what one factor leaves of it."""
    unique = np.sqrt(1 - loadings**2)
    left = (correlations - np.outer(loadings, loadings)) / np.outer(unique, unique)
    sets = np.array([branch for likeness in (correlations, left) for branch in _branches(likeness * known)], dtype=bool)
    return np.unique(sets.reshape(-1, len(known)), axis=0)


def _branches(likeness: Floats) -> list[Mask]:
    """Join the two most alike sets on average, until two are left."""
    sets, joined = np.eye(len(likeness)), []
    while len(sets) > 2:
        shares = sets / sets.sum(axis=1, keepdims=True)
        average = np.where(np.eye(len(sets)), -np.inf, shares @ likeness @ shares.T)
        first, second = divmod(int(average.argmax()), len(sets))
        sets[first] += sets[second]
        joined.append(sets[first] > 0)
        sets = np.delete(sets, second, axis=0)
    return joined


def _first_component(correlations: Floats) -> Floats:
    values, vectors = np.linalg.eigh(correlations)
    return vectors[:, -1] * np.sqrt(abs(values[-1]))


def _loadings(correlations: Floats, used: Mask, start: Floats) -> Floats:
    """Least-squares one-factor loadings for each choice (batch × items × items) of the correlations to be used."""
    weights = used.astype(float)
    wanted, loadings = weights * correlations, np.tile(start, (len(used), 1))[..., None]
    for _ in range(200):
        # Whole steps would swing to and fro, since every loading answers to all the others at once.
        step = 0.6 * (np.clip(wanted @ loadings / (weights @ loadings**2 + 1e-9), -0.98, 0.98) - loadings)
        loadings += step
        if np.abs(step).max() < 1e-4:
            break
    return np.clip(loadings[..., 0], -0.98, 0.98)
