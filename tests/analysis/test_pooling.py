import numpy as np
import pytest

from engine.analysis.pooling import joint_test, pool
from engine.analysis.regression.auc import auc, pool_auc


def pooled(estimates, variance, df=np.inf):
    estimates = np.array(estimates, dtype=float)[:, None]
    return pool(estimates, np.full(estimates.shape, variance), df).rows()[0]


def test_rubins_rules():
    row = pooled([1, 2, 3, 4, 5], 5.0)
    assert (row["estimate"], row["se"] ** 2, row["df"]) == pytest.approx((3, 8, 28.44), abs=0.005)
    assert row["fmi"] == pytest.approx(0.375 + 2 * 0.625 / 31.444, abs=1e-4)
    assert row["mcse"] == pytest.approx((2.5 / 5) ** 0.5)
    assert row["imputations_needed"] == 102  # fmi's upper limit is 0.71


def test_identical_estimates_keep_the_complete_data_error():
    finite, infinite = pooled([0.1] * 7, 4.0, 98), pooled([0.1] * 7, 4.0)
    assert (finite["se"], finite["df"]) == pytest.approx((2, 96.06), abs=0.005)
    assert np.isnan(infinite["df"])
    assert infinite["upper"] == pytest.approx(0.1 + 2 * 1.959964)


def test_one_fit_keeps_its_own_degrees_of_freedom():
    row = pooled([1], 1.0, 10)
    assert (row["df"], row["upper"]) == pytest.approx((10, 3.228139))
    assert np.isnan(row["fmi"])


@pytest.mark.parametrize(("estimates", "variance"), [([1, np.nan, 2], 1.0), ([1, np.inf], 1.0), ([1, 2], 0.0)])
def test_a_failure_in_one_imputation_leaves_no_number(estimates, variance):
    assert np.isnan(list(pooled(estimates, variance).values())).all()


@pytest.mark.parametrize("imputations", [2, 3, 5, 50])
@pytest.mark.parametrize("df", [1, 3, 6, 12, 200])
def test_d1_never_has_more_degrees_of_freedom_than_complete_data(imputations, df):
    rng, covariances = np.random.default_rng(0), np.tile(np.eye(2), (imputations, 1, 1))
    for spread in (0, 1e-3, 0.5, 10):
        test = joint_test(1 + spread * rng.normal(size=(imputations, 2)), covariances, df)
        assert 0 < test["df2"] <= df
        assert 0 < test["p"] < 1


def test_d1_cannot_use_a_singular_covariance():
    assert np.isnan(joint_test(np.ones((3, 2)), np.ones((3, 2, 2)))["p"])


def test_areas_are_pooled_as_logits():
    (row,) = pool_auc(np.array([0.9, 0.95, 0.99]), np.full(3, 1e-4)).rows()
    assert row["estimate"] == pytest.approx(0.9625, abs=5e-5)
    assert 0 < row["lower"] < row["upper"] < 1


def test_delong_against_all_pairs():
    rng = np.random.default_rng(0)
    outcomes, weights = rng.integers(0, 2, 50), rng.integers(0, 4, 50)
    scores = rng.integers(0, 6, 50) + outcomes * 1.0
    cases, controls = (scores[outcomes == each].repeat(weights[outcomes == each]) for each in (1, 0))
    wins = (1 + np.sign(cases[:, None] - controls)) / 2
    variance = wins.mean(axis=1).var(ddof=1) / len(cases) + wins.mean(axis=0).var(ddof=1) / len(controls)
    assert auc(scores, outcomes, weights) == pytest.approx((wins.mean(), variance))
