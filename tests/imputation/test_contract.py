"""What every method in the registry must do."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.imputation.diagnostics import diagnose
from engine.imputation.registry import descriptor
from engine.sample.sample import Derivation, SkipRule
from engine.study.methods import IMPUTING
from tests.imputation.data import KINDS, codes, imputed, lacking, mixed, mixed_columns
from tests.samples import make_sample
from tests.studies import said

pytestmark = pytest.mark.parametrize("method", [each(kind=kind) for kind, each in IMPUTING.items()], ids=IMPUTING)


def assert_valid(completed, count):
    sample = completed.sample
    assert (completed.count, completed.imputed) == (count, True)
    for name, column in sample.columns.items():
        values, missing = completed.values(name), sample.missing(name)
        assert (values[:, ~missing] == column[~missing]).all()
        if missing.any() and not missing.all():
            assert completed.draws[name].shape == (count, missing.sum())
            assert np.isfinite(values).all()
            if sample.variables[name].categorical:
                assert set(values.ravel()) <= set(column[~missing])


def test_it_has_advice(method):
    assert descriptor(method.kind).caution


@settings(max_examples=12)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([12, 40, 150]),
    rate=st.sampled_from([0.03, 0.2, 0.5]),
    absent=st.sampled_from([None, "continuous", "binary", "ordinal", "nominal"]),
    count=st.sampled_from([1, 3]),
)
def test_every_gap_gets_a_valid_value_and_nothing_else_changes(method, seed, rows, rate, absent, count):
    sample = mixed(seed, rows, rate, absent)
    before = {name: column.copy() for name, column in sample.columns.items()}
    completed = imputed(sample, method, count)
    assert completed.sample is sample
    np.testing.assert_equal(dict(sample.columns), before)
    assert_valid(completed, count)


def test_the_seed_decides_the_draws_and_imputations_differ(method):
    first, again, other = (imputed(mixed(), method, 2, seed=seed).draws for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    for name, cells in first.items():
        assert (cells != other[name]).any()
        assert (cells[0] != cells[1]).any()


def test_draws_follow_the_predictors(method):
    columns = mixed_columns(np.random.default_rng(0), 900)
    for name in ("continuous", "binary", "ordinal"):
        sample = make_sample(columns | {name: lacking(columns[name], slice(300))}, KINDS, site="site", outcome="y")
        assert np.corrcoef(imputed(sample, method, 10).draws[name].mean(axis=0), columns[name][:300])[0, 1] > 0.3


def test_units_do_not_matter(method):
    sample = mixed(rate=0, absent="continuous")
    scaled = {name: sample.columns[name] * 2.0**-20 for name in ("y", "continuous")}
    rescaled = make_sample({**sample.columns, **scaled}, KINDS, site="site", outcome="y")
    plain, small = (imputed(each, method).draws["continuous"] for each in (sample, rescaled))
    np.testing.assert_allclose(small * 2.0**20, plain, rtol=1e-6)


def test_complete_data_need_no_draws(method):
    completed = imputed(mixed(rate=0, absent=None), method)
    assert (completed.draws, completed.count, completed.imputed) == ({}, 5, True)


def test_a_constant_is_filled_with_itself_and_an_empty_column_is_kept(method):
    sample = mixed()
    sample = sample.with_columns({"continuous": sample.columns["continuous"] * 0 + 7, "binary": np.full(150, np.nan)})
    completed = imputed(sample, method, log=(log := []))
    assert (completed.draws["continuous"] == 7).all()
    assert "binary" not in completed.draws
    assert "binary" in said(finding for finding in log if finding.code == "nothing-observed")
    assert_valid(completed, 5)


def test_a_site_that_never_measured_is_named(method):
    imputed(mixed(), method, log=(log := []))
    assert {"borrowed-across-sites", "site-borrowed"} & set(codes(log))


def test_derived_variables_and_skip_rules_hold_in_every_imputation(method):
    rng = np.random.default_rng(1)
    smoker, amount = rng.random(200) < 0.5, rng.gamma(4, size=200)
    amount = lacking(amount * smoker, (np.arange(200) < 20) | (smoker & (np.arange(200) % 5 == 0)))
    columns = {"y": rng.normal(size=200), "smoker": lacking(smoker, slice(20)), "amount": amount, "twice": 2 * amount}
    sample = make_sample(
        columns,
        {"smoker": "binary"},
        imputed=("smoker", "amount"),
        skips=(SkipRule("amount", "smoker", lambda gate: gate == 1, 0.0),),
        derivations=(Derivation("twice", ("amount",), lambda values: 2 * values),),
    )
    completed = imputed(sample, method)
    np.testing.assert_array_equal(completed.values("amount") == 0, completed.values("smoker") == 0)
    np.testing.assert_array_equal(completed.values("twice"), 2 * completed.values("amount"))


def test_an_interaction_is_not_diluted(method):
    rng = np.random.default_rng(2)
    x, by = rng.normal(size=600), np.arange(600) % 2
    y = np.where(by, x, -x) + 0.3 * rng.normal(size=600)
    sample = make_sample({"y": y, "x": lacking(x, slice(200)), "by": by}, {"by": "binary"}, outcome="y", strata=["by"])
    assert np.corrcoef(imputed(sample, method).draws["x"][0], x[:200])[0, 1] > 0.8


def test_it_can_be_diagnosed(method):
    sample = mixed()
    tables = diagnose(imputed(sample, method), [])
    counts = {name: sample.missing(name).sum() for name in sample.imputed}
    assert {row["variable"]: row["imputed"] for row in tables["imputation_models"]} == counts
    assert [row["variable"] for row in tables["plausibility"]] == list(counts)
