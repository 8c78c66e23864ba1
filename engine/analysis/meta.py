"""Combining sites' estimates. The first axis is the site, and NaN marks a site that has no estimate."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers
from engine.tables.common import JointTest

GRID = np.linspace(0, 1, 33)
ZOOMS = 7  # each narrows the search sixteenfold, down to where the likelihood is flat to rounding


@dataclass(frozen=True)
class Combined:
    estimate: Floats
    variance: Floats
    shares: Floats  # each site's weight; they sum to one
    q: Floats  # the weighted squares of the sites' distances from the estimate
    sites: Integers


@dataclass(frozen=True)
class Heterogeneity:
    """NaN where fewer than two sites have an estimate."""

    q: Floats
    p: Floats
    i2: Floats  # a share, from 0 to 1
    tau2: Floats


def common_effect(estimates: Floats, variances: Floats) -> Combined:
    present = ~np.isnan(estimates)
    weights, values = np.where(present, 1 / variances, 0), np.where(present, estimates, 0)
    sites = present.sum(axis=0)
    variance = 1 / np.where(sites > 0, weights.sum(axis=0), np.nan)
    shares = weights * variance
    estimate = (shares * values).sum(axis=0)
    return Combined(estimate, variance, shares, (weights * (values - estimate) ** 2).sum(axis=0), sites)


def random_effects(estimates: Floats, variances: Floats) -> Combined:
    """With REML's τ², and Hartung and Knapp's variance where that exceeds the usual one."""
    usual = common_effect(estimates, variances + reml(estimates, variances))
    inflation = np.maximum(usual.q / np.maximum(usual.sites - 1, 1), 1)
    return Combined(usual.estimate, usual.variance * inflation, usual.shares, usual.q, usual.sites)


def reml(estimates: Floats, variances: Floats) -> Floats:
    """The variance between sites, by a search over ever finer grids, which cannot fail to converge."""
    present = ~np.isnan(estimates)
    common = common_effect(estimates, variances)
    unit = np.where(common.sites > 1, common.variance, 1)
    distances = np.where(present, estimates - common.estimate, 0)[..., None] / np.sqrt(unit)[..., None]
    within = np.where(present, variances / unit, 1)[..., None]
    counted = (present | (common.sites == 0))[..., None]
    # The search is over log(1 + τ²), in units of the common effect's variance.
    low, high = np.zeros((*unit.shape, 1)), np.log1p(4 * (distances**2).max(axis=0))
    for _ in range(ZOOMS):
        grid = low + (high - low) * GRID
        total = within + np.expm1(grid)
        weights = counted / total
        weight, moved = weights.sum(axis=0), weights * distances
        deviance = (counted * np.log(total) + moved * distances).sum(axis=0) - moved.sum(axis=0) ** 2 / weight
        best = np.take_along_axis(grid, (deviance + np.log(weight)).argmin(axis=-1)[..., None], axis=-1)
        spacing = (high - low) * GRID[1]
        low, high = np.maximum(best - spacing, 0), best + spacing
    return np.where((common.sites > 1) & (best[..., 0] > 1e-6), np.expm1(best[..., 0]) * unit, 0)


def heterogeneity(estimates: Floats, variances: Floats) -> Heterogeneity:
    """Cochran's Q, τ², and I² as τ²'s share of the total with Higgins and Thompson's typical variance."""
    common = common_effect(estimates, variances)
    df = np.where(common.sites > 1, common.sites - 1, np.nan)
    q, tau2 = common.q + 0 * df, reml(estimates, variances) + 0 * df
    typical = df * common.variance / np.maximum(1 - (common.shares**2).sum(axis=0), 1e-300)
    return Heterogeneity(q, special.chdtrc(df, q), tau2 / (tau2 + typical), tau2)


def common_vector(estimates: Floats, covariances: Floats) -> tuple[Floats, Floats]:
    """Combine sites × … × k by inverse covariance. A site adds the terms that it has; some site has each term."""
    present = ~np.isnan(estimates)
    both = present[..., None] & present[..., None, :]
    precisions = np.linalg.pinv(np.where(both, covariances, 0), hermitian=True)
    covariance = np.linalg.pinv(precisions.sum(axis=0), hermitian=True)
    weighted = (precisions @ np.where(present, estimates, 0)[..., None]).sum(axis=0)
    return (covariance @ weighted)[..., 0], covariance


def random_test(estimates: Floats, covariances: Floats) -> JointTest:
    """That k random effects all have mean zero, from more than k sites that each have every term.

    The covariance between sites is the moment estimate of Chen, Manning and Dupuis (2012). The test is Hotelling's,
    the counterpart of Hartung and Knapp's t, and does not depend on the reference level.
    """
    sites, k = estimates.shape
    mean, covariance = common_vector(estimates, covariances)
    # In units where the common effect has a unit covariance, clipping eigenvalues favours no coding of the levels.
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    values, within = estimates @ whitening.T, whitening @ covariances @ whitening.T
    precisions, distances = np.linalg.inv(within), values - whitening @ mean
    excess = (precisions @ (distances[:, :, None] * distances[:, None])).sum(axis=0) - (sites - 1) * np.eye(k)
    between = np.linalg.solve(np.eye(k) - (precisions @ precisions).sum(axis=0), excess)
    sizes, axes = np.linalg.eigh((between + between.T) / 2)
    total = within + axes * np.maximum(sizes, 0) @ axes.T
    mean, covariance = common_vector(values, total)
    q = np.vecdot(values - mean, np.linalg.solve(total, (values - mean)[..., None])[..., 0]).sum()
    hotelling = mean @ np.linalg.solve(covariance, mean) / max(q / (k * (sites - 1)), 1)
    statistic = float(hotelling * (sites - k) / (k * (sites - 1)))
    return {"statistic": statistic, "df1": k, "df2": sites - k, "p": float(special.fdtrc(k, sites - k, statistic))}
