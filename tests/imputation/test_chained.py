"""MICE against known posteriors, statsmodels and the data before removal."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

from engine.imputation.chained.plan import choose_models
from engine.study.methods import Mice
from tests.imputation.data import KINDS, imputed, lacking, mixed, mixed_columns
from tests.samples import make_sample
from tests.validation import methods


def test_normal_draws_have_the_posterior_predictive_mean_and_covariance():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(size=40), 3, -3]
    y = 5 + 2 * x + rng.normal(size=42)
    sample = make_sample({"y": lacking(y, [40, 41]), "x": x})
    draws = imputed(sample, Mice(models={"y": "normal"}), 20_000).draws["y"]
    fit, new = sm.OLS(y[:40], sm.add_constant(x[:40])).fit(), sm.add_constant(x[40:])
    covariance = (new @ fit.cov_params() @ new.T + fit.scale * np.eye(2)) * 38 / 36
    np.testing.assert_allclose(draws.mean(axis=0), fit.predict(new), atol=0.05)
    np.testing.assert_allclose(np.cov(draws.T), covariance, atol=0.04 * covariance.max())


@pytest.mark.parametrize("name", list(KINDS))
def test_categories_are_drawn_with_the_chances_that_statsmodels_fits(name):
    columns = mixed_columns(np.random.default_rng(1), 1500)
    x, values = columns["y"], columns[name].astype(int)
    draws = imputed(make_sample({name: lacking(values, slice(8)), "x": x}, KINDS), count=4000).draws[name]
    if name == "ordinal":
        expected = OrderedModel(values[8:], x[8:, None], distr="logit").fit(method="bfgs", disp=0).predict(x[:8, None])
    else:
        expected = sm.MNLogit(values[8:], sm.add_constant(x[8:])).fit(disp=0).predict(sm.add_constant(x[:8]))
    np.testing.assert_allclose((draws[..., None] == np.unique(values)).mean(axis=0), expected, atol=0.03)


@pytest.mark.parametrize("kind", ["continuous", *KINDS])
def test_imputations_vary_by_the_uncertainty_of_their_parameters_too(kind):
    # With as many gaps as values, the imputed mean varies twice as much as fixed parameters would let it.
    observed = np.random.default_rng(2).integers(2 if kind == "binary" else 4, size=200)
    draws = imputed(make_sample({"y": [*observed, *[np.nan] * 200]}, {"y": kind}), count=3000).draws["y"]
    assert draws.mean(axis=1).var() == pytest.approx(2 * observed.var() / 200, rel=0.12)


@pytest.mark.parametrize("model", ["pmm", "normal"])
def test_the_cycle_recovers_a_joint_distribution_from_gaps_that_depend_on_another_variable(model):
    rng = np.random.default_rng(3)
    covariance = np.array([[1, 0.6, 0.5], [0.6, 1, 0.7], [0.5, 0.7, 1]])
    values = rng.multivariate_normal([0, 0, 0], covariance, 4000).T
    gaps = rng.random((2, 4000)) < expit(values[2] - 0.5)
    sample = make_sample({"a": lacking(values[0], gaps[0]), "b": lacking(values[1], gaps[1]), "c": values[2]})
    completed = imputed(sample, Mice(models=dict.fromkeys("ab", model)), 4)
    filled = [completed.values("a").ravel(), completed.values("b").ravel(), np.tile(values[2], 4)]
    assert np.nanmean(sample.columns["b"]) < -0.2
    np.testing.assert_allclose(np.mean(filled, axis=1), values.mean(axis=1), atol=0.04)
    np.testing.assert_allclose(np.cov(filled), np.cov(values), atol=0.06)


def test_an_ordinal_predictor_gets_a_model_for_each_level_if_the_rows_allow():
    assert choose_models(mixed(rows=600), Mice())["ordinal"] == "multinomial"
    assert choose_models(mixed(rows=60), Mice())["ordinal"] == "ordinal"
    assert choose_models(mixed(rows=600, auxiliaries=("ordinal",)), Mice())["ordinal"] == "ordinal"


def test_matching_keeps_a_heap_of_zeros():
    rng = np.random.default_rng(4)
    drinks = rng.lognormal(size=3000) * (rng.random(3000) < 0.6)
    sample = make_sample({"y": drinks / 2 + rng.normal(size=3000), "x": lacking(drinks, slice(1000))}, outcome="y")
    assert np.mean(imputed(sample).draws["x"] == 0) == pytest.approx(0.4, abs=0.04)


def relative_errors(repetition, *arguments):
    """Of each term's estimate against that before removal, over a few large cohorts."""
    results = [
        repetition(np.random.default_rng(seed), *arguments, [Mice(imputations=2, iterations=5)]) for seed in range(6)
    ]
    before, after = np.mean(results, axis=0)[..., 0]
    return after / before - 1


def test_a_skewed_predictor_that_half_of_the_cases_lack_keeps_its_odds_ratio(monkeypatch):
    monkeypatch.setattr(methods, "ROWS", 30_000)
    assert np.abs(relative_errors(methods.without_half_of_the_cases, "log-normal")).max() < 0.03


def test_several_incomplete_predictors_keep_their_hazard_ratios(monkeypatch):
    monkeypatch.setattr(methods, "ROWS", 10_000)
    assert abs(relative_errors(methods.repetition, "cox", ("normal", "binary", "ordinal")).mean()) < 0.025


@pytest.mark.parametrize("name", ["normal", "binary"])
def test_a_predictor_of_counts_is_imputed_without_spoiling_the_rate_ratios(monkeypatch, name):
    monkeypatch.setattr(methods, "ROWS", 10_000)
    assert np.abs(relative_errors(methods.repetition, "poisson", (name,))).max() < 0.05
