"""A variable that a whole site lacks."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import linalg, special, stats

from engine.analysis.regression.analysis import RegressionAnalysis
from engine.study.methods import Cqi, Mice, Mvn
from tests.imputation.data import codes, imputed, lacking
from tests.samples import make_sample
from tests.validation import sites
from tests.validation.cohorts import analyse, truth_of


@pytest.mark.parametrize("method", [Mice(), Mvn(), Cqi()], ids=lambda method: method.kind)
@pytest.mark.parametrize("name", ["normal", "binary", "ordinal"])
@pytest.mark.parametrize("combined", ["common", None])
def test_the_order_of_the_sites_changes_no_estimate_beyond_monte_carlo_error(method, name, combined):
    sample, spec = sites.four_sites(np.random.default_rng(1), name, differ=True)
    sample, spec = sites.without_last_site(sample, name), spec.model_copy(update={"sites": combined})
    results = []
    for order in ([0, 1, 2, 3], [3, 1, 2, 0], [2, 0, 3, 1]):
        site = np.array(order, dtype=float)[sample.columns["site"].astype(int)]
        completed = imputed(sample.with_columns({"site": site}), method, 200, seed=order[0])
        means = completed.draws[name].mean(axis=1)
        figures = analyse(RegressionAnalysis(completed.sample, spec, []), completed, truth_of([name]))
        results.append((np.array(figures)[:, :2], means.mean(), stats.sem(means)))
    (first, first_mean, error), *others = results
    for figures, mean, _ in others:
        # With under half of the information missing, a difference has an error below √(2 × 0.5 / 200) SEs.
        assert (np.abs(figures - first) < 3 * np.sqrt(1 / 200) * first[:, 1:]).all()
        assert mean == pytest.approx(first_mean, abs=4 * np.sqrt(2) * error)


def test_fcs_gives_the_site_the_mean_of_the_other_intercepts_whatever_their_sizes():
    rng = np.random.default_rng(0)
    site = np.repeat([0, 1, 2], [2000, 300, 500])
    x = rng.normal(size=len(site))
    y = np.array([0, 2, np.nan])[site] + x + rng.normal(size=len(site))
    draws = imputed(make_sample({"y": y, "x": x, "site": site}, site="site"), Mice(models={"y": "normal"}), 50).draws
    assert (draws["y"] - x[site == 2]).mean() == pytest.approx(1, abs=0.08)


def combined(fits):
    precisions = [linalg.inv(fit.cov_params()) for fit in fits]
    covariance = linalg.inv(sum(precisions))
    return covariance @ sum(p @ fit.params.T.ravel() for p, fit in zip(precisions, fits, strict=True)), covariance


def three_sites(rng):
    site = np.repeat([0, 1, 2], [900, 400, 8])
    return site, sm.add_constant(rng.normal(size=len(site)))


def test_cqi_draws_categories_from_the_sites_models_combined_by_inverse_covariance():
    site, x = three_sites(rng := np.random.default_rng(1))
    y = (np.outer(x[:, 1] * (1 + site) - site, [0, 0.5, -0.5]) + rng.gumbel(size=(len(site), 3))).argmax(axis=1)
    sample = make_sample({"y": lacking(y, site == 2), "x": x[:, 1], "site": site}, {"y": "nominal"}, site="site")
    point, _ = combined([sm.MNLogit(y[site == k], x[site == k]).fit(disp=0) for k in (0, 1)])
    expected = special.softmax(x[site == 2] @ np.c_[[0, 0], point.reshape(2, 2).T], axis=1)
    draws = imputed(sample, Cqi(), 8000).draws["y"]
    np.testing.assert_allclose((draws[..., None] == [0, 1, 2]).mean(axis=0), expected, atol=0.02)


def test_cqi_draws_numbers_from_the_combined_line_and_the_sites_residuals():
    site, x = three_sites(rng := np.random.default_rng(2))
    y = site + x[:, 1] * (1 + site) + (1 + site) * rng.exponential(size=len(site))
    sample = make_sample({"y": lacking(y, site == 2), "x": x[:, 1], "site": site}, site="site")
    fits = [sm.OLS(y[site == k], x[site == k]).fit() for k in (0, 1)]
    errors = imputed(sample, Cqi(), 8000).draws["y"] - x[site == 2] @ combined(fits)[0]
    residuals, shares = np.concatenate([fit.resid for fit in fits]), [0.1, 0.25, 0.5, 0.75, 0.9]
    np.testing.assert_allclose(errors.mean(axis=0), 0, atol=0.06)
    np.testing.assert_allclose(np.quantile(errors, shares), np.quantile(residuals, shares), atol=0.06)


def test_a_site_too_small_for_a_model_does_not_lend():
    rng = np.random.default_rng(3)
    site = np.repeat([0, 1, 2], [300, 4, 100])
    y = np.array([0, 50, np.nan])[site] + rng.normal(size=404)
    sample = make_sample({"y": y, "x": rng.normal(size=404), "site": site}, site="site")
    assert imputed(sample, Cqi(), log=(log := [])).draws["y"].max() < 5
    assert "site-too-small-to-lend" in codes(log)
