import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.imputation.gower import Gower
from engine.imputation.registry import impute
from engine.study.methods import HotDeck
from engine.study.regression import Regression
from tests.samples import make_sample
from tests.studies import said


def mixed(seed, rows=25):
    rng = np.random.default_rng(seed)
    columns = {
        "y": rng.permutation(rows),
        "x": rng.normal(size=rows),
        "o": rng.integers(4, size=rows),
        "n": rng.integers(3, size=rows),
    }
    columns = {name: np.where(rng.random(rows) < 0.25, np.nan, values) for name, values in columns.items()}
    return make_sample(columns, {"o": "ordinal", "n": "nominal"})


def by_definition(sample):
    parts = []
    for name, column in sample.columns.items():
        gap = np.abs(column[:, None] - column)
        parts.append(np.sign(gap) if name == "n" else gap / (np.nanmax(gap) or 1))
    shared = np.sum(~np.isnan(parts), axis=0)
    return np.where(shared, np.nansum(parts, axis=0) / np.maximum(shared, 1), 1)


def drawn(sample, count, log=None, **settings):
    method = HotDeck(**settings)
    return impute(sample, method, count, np.random.default_rng(0), [] if log is None else log).draws["y"]


@given(st.integers(0, 10_000))
def test_distances_and_donors_follow_the_definition(seed):
    sample = mixed(seed)
    expected = by_definition(sample)
    gower = Gower(list(sample.variables.values()), list(sample.columns.values()), sample.size)
    np.testing.assert_allclose(gower.distances(np.arange(sample.size)), expected, atol=1e-12)
    has = ~sample.missing("y")
    if has.all():
        return
    for to_donors, values in zip(expected[~has][:, has], drawn(sample, 20, imputations=1, donors=3).T, strict=True):
        assert set(values) <= set(sample.columns["y"][has][to_donors <= np.sort(to_donors)[2] + 1e-9])


def test_ties_are_broken_at_random():
    # Two donors are nearest; sixty tie for the other three places.
    sample = make_sample({"y": [np.nan, *range(62)], "x": [0, 0.1, 0.1, *[1, -1] * 30]})
    values = drawn(sample, 4000, imputations=1)
    assert len(np.unique(values)) == 62
    assert np.mean(values < 2) == pytest.approx(0.4, abs=0.03)


def test_resampling_donors_gives_the_variance_of_the_approximate_bayesian_bootstrap():
    observed = np.random.default_rng(1).normal(size=100)
    sample = make_sample({"y": [*observed, *[np.nan] * 100]})
    assert drawn(sample, 2000).mean(axis=1).var() == pytest.approx(observed.var() * 2 / 100, rel=0.1)
    assert drawn(sample, 2000, imputations=1).mean(axis=1).var() == pytest.approx(observed.var() / 100, rel=0.1)


def test_donors_come_from_the_same_stratum():
    x = np.arange(80.0)
    sample = make_sample(
        {"y": np.where(x % 7 == 0, np.nan, x % 2), "x": x, "by": x % 2},
        {"by": "binary"},
        spec=Regression(outcome="y", predictors=("x", "by"), interactions=[{"variable": "x", "by": "by"}]),
        predictors=("y", "x"),
    )
    assert (drawn(sample, 10) == sample.columns["by"][sample.missing("y")]).all()


def test_a_small_pool_is_noted():
    log = []
    assert set(drawn(make_sample({"y": [1, 2, 3, np.nan]}), 50, log).ravel()) == {1, 2, 3}
    assert "“y” has only 3 observed values" in said(log)
