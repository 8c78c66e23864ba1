import numpy as np
import pytest

from engine.imputation.registry import impute
from engine.models.joint_normal import JointNormal
from engine.study.methods import Mvn
from tests.samples import make_sample
from tests.studies import said

COVARIANCE = np.array([[1, 0.6, 0.3], [0.6, 1, 0.5], [0.3, 0.5, 1]])


def completed(sample, count, log=None, **settings):
    return impute(sample, Mvn(**settings), count, np.random.default_rng(0), [] if log is None else log)


def test_every_pattern_is_drawn_from_its_conditional_normal():
    rng = np.random.default_rng(1)
    values = rng.multivariate_normal([0, 0, 0], COVARIANCE, 20_000)
    gaps = rng.random(values.shape) < 0.25
    sample = make_sample(dict(zip("abc", np.where(gaps, np.nan, values).T, strict=True)))
    filled = np.stack([(result := completed(sample, 3)).values("a"), result.values("b"), result.values("c")], axis=-1)
    for pattern in np.unique(gaps, axis=0):
        rows = filled[:, (gaps == pattern).all(axis=1)].reshape(-1, 3)
        np.testing.assert_allclose(np.cov(rows.T), COVARIANCE, atol=0.12)


def test_a_monotone_pattern_is_drawn_directly_with_the_posterior_predictive_variance():
    observed = np.random.default_rng(2).normal(size=30)
    model = JointNormal(np.ones((60, 1)), np.r_[observed, [np.nan] * 30][:, None], [np.eye(1)])
    means = model.draws(20_000, np.random.default_rng(3))[0].mean(axis=1)
    assert model.steps == 0
    assert means.mean() == pytest.approx(observed.mean(), abs=0.01)
    assert means.var() == pytest.approx(observed.var(ddof=1) * 29 / 27 * 2 / 30, rel=0.05)


def test_em_reaches_the_maximum_of_the_observed_likelihood():
    from scipy.optimize import minimize
    from scipy.stats import multivariate_normal, norm

    rng = np.random.default_rng(4)
    values = rng.multivariate_normal([0, 0], COVARIANCE[:2, :2], 300)
    values[:60, 0], values[60:150, 1] = np.nan, np.nan

    def deviance(p):
        covariance = np.array([[p[2] ** 2, p[4] * p[2] ** 2], [p[4] * p[2] ** 2, (p[4] * p[2]) ** 2 + p[3] ** 2]])
        alone = (
            norm.logpdf(values[:60, 1], p[1], covariance[1, 1] ** 0.5).sum()
            + norm.logpdf(values[60:150, 0], p[0], p[2]).sum()
        )
        return -alone - multivariate_normal.logpdf(values[150:], p[:2], covariance).sum()

    best = minimize(deviance, [0, 0, 1, 1, 0.5], method="Nelder-Mead", options={"maxiter": 2000}).x
    fitted = JointNormal(np.ones((300, 1)), values, [np.eye(1)] * 2)._maximum_likelihood()
    assert [*fitted.spread, fitted.slopes[1, 1]] == pytest.approx(best[2:], abs=0.005)


def test_a_site_that_never_measured_takes_the_mean_of_the_intercepts_in_any_order():
    rng = np.random.default_rng(5)
    site = np.repeat([0, 1, 2], [2000, 200, 500])
    x = rng.normal(size=len(site))
    y = np.array([0, 4, np.nan])[site] + x + rng.normal(size=len(site))
    x[::9] = np.nan
    for order in ([0, 1, 2], [2, 1, 0]):
        log = []
        draws = completed(make_sample({"y": y, "x": x, "site": np.array(order)[site]}, site="site"), 20, log).draws
        assert draws["y"].mean() == pytest.approx(2, abs=0.15)
        assert f"“y” has no observed value at “{order[2]}”" in said(log)


@pytest.mark.parametrize(
    ("kind", "shares"), [("binary", [0.9, 0.1]), ("ordinal", [0.25, 0.5, 0.25]), ("nominal", [0.33, 0.34, 0.33])]
)
def test_rounding_keeps_the_shares(kind, shares):
    rng = np.random.default_rng(6)
    y = np.r_[rng.choice(len(shares), 3000, p=shares), [np.nan] * 1000]
    draws = completed(make_sample({"y": y}, {"y": kind}), 10).draws["y"]
    assert np.bincount(draws.ravel()) / draws.size == pytest.approx(shares, abs=0.03)


def test_strata_keep_their_own_slopes():
    rng = np.random.default_rng(7)
    x, by = rng.normal(size=2000), np.arange(2000) % 2
    truth = np.where(by, x, -x)
    y = np.where(rng.random(2000) < 0.3, np.nan, truth + 0.3 * rng.normal(size=2000))
    sample = make_sample({"y": y, "x": x, "by": by}, {"by": "binary"}, outcome="y", strata=("by",))
    np.testing.assert_allclose(completed(sample, 50).draws["y"].mean(axis=0), truth[sample.missing("y")], atol=0.25)
