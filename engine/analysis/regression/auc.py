"""The area under the ROC curve, with the variance of DeLong, DeLong and Clarke-Pearson (1988)."""

import numpy as np
from scipy import special

from engine.analysis.pooling import Pooled, pool
from engine.arrays import Floats


def auc(scores: Floats, outcomes: Floats, weights: Floats) -> tuple[float, float]:
    """The area and its variance; NaN without two people with the event and two without."""
    # Rounding makes ties of equal rows whose scores differ only by the order of a sum.
    _, place = np.unique(scores.round(10), return_inverse=True)
    cases, controls = np.bincount(place, weights * outcomes), np.bincount(place, weights * (1 - outcomes))
    m, n = cases.sum(), controls.sum()
    if min(m, n) < 2:
        return np.nan, np.nan
    controls_below, cases_above = (controls.cumsum() - controls / 2) / n, 1 - (cases.cumsum() - cases / 2) / m
    area = cases @ controls_below / m
    variance = cases @ (controls_below - area) ** 2 / (m * (m - 1))
    return float(area), float(variance + controls @ (cases_above - area) ** 2 / (n * (n - 1)))


def pool_auc(areas: Floats, variances: Floats) -> Pooled:
    """On the logit scale, which keeps the interval between 0 and 1."""
    areas = np.where((areas > 0) & (areas < 1), areas, np.nan)[:, None]
    return pool(special.logit(areas), variances[:, None] / (areas * (1 - areas)) ** 2).as_shares()
