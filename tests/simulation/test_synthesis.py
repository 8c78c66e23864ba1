import pickle
from dataclasses import replace

import numpy as np
import pytest

from engine.analysis.regression.analysis import RegressionAnalysis
from engine.findings import Refusal
from engine.models.correlations import latent_correlations
from engine.sample.completed import Completed
from engine.sample.sample import Derivation, SkipRule
from engine.simulation.synthesis.copula import fit_copulas
from engine.simulation.synthesis.synthesiser import Synthesiser
from engine.study.simulation import Synthesis
from tests.analysis.regression.data import OUTCOMES, Outcome, cohort, setting, with_gaps

each_model = pytest.mark.parametrize("model", OUTCOMES)
TYPED = {"intercept": -3.0, "age": 0.03, "smoker=1": 0.7}


def synthesiser(sample, spec, log=None, **options):
    return Synthesiser(sample, spec, Synthesis(**options), [] if log is None else log)


def with_unmeasured_grade(rows=2000):
    columns = cohort(rows)
    return with_gaps(with_gaps(columns, "grade", columns["site"] == 1), "age", slice(None, None, 9))


def linked(rows, correlation=0.6):
    normals = np.random.default_rng(0).multivariate_normal([0] * 4, np.eye(4) * (1 - correlation) + correlation, rows).T
    return np.array([normals[0] > 1, np.digitize(normals[1], [-1, 0.2]), np.exp(normals[2]), np.maximum(normals[3], 0)])


@each_model
def test_intervals_from_copies_cover_the_truth(model):
    sample, spec = setting(with_unmeasured_grade(), model, site="site")
    source, analysis, rng = synthesiser(sample, spec), RegressionAnalysis(sample, spec, []), np.random.default_rng(1)
    fits = [analysis.fit(Completed(source.draw(rng)), [], full=False) for _ in range(150)]
    errors = np.array([fit.adjusted.terms.estimate[0, 0] for fit in fits]) - list(source.truth.values())
    z = errors / np.sqrt([fit.adjusted.terms.variance[0, 0] for fit in fits])
    assert np.abs(z.mean(axis=0)).max() < 0.3
    assert 0.925 < np.mean(np.abs(z) < 1.96) < 0.975


@each_model
def test_copies_are_complete_repeatable_and_like_the_data(model):
    sample, spec = setting(with_unmeasured_grade(), model, sites="common")
    source = synthesiser(sample, spec, log := [])
    copy, again = (each.draw(np.random.default_rng(3)) for each in (source, pickle.loads(pickle.dumps(source))))
    np.testing.assert_equal(copy.columns, again.columns)
    assert np.bincount(copy.columns["site"].astype(int)).tolist() == [500] * 4
    for name, column in copy.columns.items():
        assert column.mean() == pytest.approx(np.nanmean(sample.columns[name]), rel=0.1), name
    assert any("“grade” at “1”" in finding.message for finding in log)
    common = Outcome(sample, spec)
    assert source.truth == pytest.approx(dict(zip(common.column("term"), common.column("estimate"), strict=True)))


def test_a_linear_copy_has_the_residual_sd_of_the_complete_cases():
    columns = cohort(4000)
    sample, spec = setting(columns, "linear", ("age", "smoker"))
    copy = synthesiser(sample, spec, coefficients=TYPED).draw(np.random.default_rng(0)).columns
    _, (squares,), *_ = np.linalg.lstsq(np.c_[np.ones(4000), columns["age"], columns["smoker"]], columns["score"])
    left = copy["score"] - (-3 + 0.03 * copy["age"] + 0.7 * copy["smoker"])
    assert (left.mean(), left.std()) == pytest.approx((0, (squares / 3997) ** 0.5), abs=0.15)


@pytest.mark.parametrize("correlation", [-0.3, 0.6, 0.9])
def test_latent_correlations_are_recovered_for_any_mix_of_variables(correlation):
    expected = np.eye(4) * (1 - correlation) + correlation
    found = latent_correlations(linked(20_000, correlation))
    assert found[np.triu_indices(4, 1)] == pytest.approx(expected[np.triu_indices(4, 1)], abs=0.03)


def test_a_table_split_at_the_medians_has_its_known_tetrachoric_correlation():
    table = np.array([[0, 0, 1, 1], [0, 1, 0, 1]], dtype=float).repeat([40, 10, 10, 40], axis=1)
    assert latent_correlations(table)[0, 1] == pytest.approx(np.sin(0.6 * np.pi / 2), abs=1e-5)


def test_latent_correlations_keep_associations_and_observed_ones_weaken_them():
    data = linked(20_000)
    kept, weakened = (
        np.corrcoef(fit_copulas([data], latent=latent)[0].draw(20_000, np.random.default_rng(0)))[0, 1]
        for latent in (True, False)
    )
    assert kept == pytest.approx(np.corrcoef(data)[0, 1], abs=0.02)
    assert weakened < 0.7 * kept


def test_an_absent_variable_takes_the_plain_average_of_the_other_sites():
    small, large, absent = linked(100, 0.1), linked(5000), linked(50)
    small[0, :60], absent[0] = 1, np.nan
    *measured, borrowed = fit_copulas([small, large, absent], latent=True)
    assert borrowed.margins[0].shares[1] == pytest.approx((small[0].mean() + large[0].mean()) / 2)
    assert (borrowed.root @ borrowed.root.T)[0, 2] == pytest.approx(
        np.mean([(c.root @ c.root.T)[0, 2] for c in measured])
    )


def test_impossible_correlations_are_repaired():
    x, gap = np.arange(20.0), np.full(20, np.nan)
    (copula,) = fit_copulas([np.block([[x, x, gap], [x, gap, x], [gap, x, -x]])], latent=True)
    assert copula.repaired
    assert np.diag(copula.root @ copula.root.T) == pytest.approx(1)


@each_model
def test_tiny_sites_and_constant_variables_can_be_copied(model):
    columns = cohort(400)
    columns["site"] = np.append([4, 5, 5], columns["site"][3:])
    columns["smoker"] = columns["smoker"] * (columns["site"] != 2)
    source = synthesiser(*setting(columns, model, sites="common"))
    copy = source.draw(np.random.default_rng(0)).columns
    assert all(np.isfinite(column).all() for column in copy.values())
    assert not copy["smoker"][copy["site"] == 2].any()
    assert len(source.describe(np.random.default_rng(0))["truth"]) == len(source.truth)


def test_derived_variables_and_skip_rules_hold_in_a_copy():
    columns = cohort()
    columns |= {"square": columns["age"] ** 2, "packs": columns["smoker"] * (1 + columns["grade"])}
    sample, spec = setting(columns, predictors=("age", "square", "smoker", "packs"))
    rules = (SkipRule("packs", "smoker", lambda gate: gate == 1, 0),)
    sample = replace(sample, derivations=(Derivation("square", ("age",), np.square),), skips=rules)
    copy = synthesiser(sample, spec).draw(np.random.default_rng(0)).columns
    assert copy["square"] == pytest.approx(copy["age"] ** 2)
    assert ((copy["packs"] > 0) == copy["smoker"]).all()


def test_risk_ratios_keep_a_binary_outcome_and_warn_of_risks_above_one():
    columns = cohort()
    columns = {"age": columns["age"], "smoker": columns["smoker"], "visits": columns["died"]}
    sample, spec = setting(columns, "poisson", ("age", "smoker"), kinds={"visits": "binary"})
    copy = synthesiser(sample, spec, log := [], coefficients=TYPED).draw(np.random.default_rng(0))
    assert set(copy.columns["visits"]) == {0, 1}
    assert [finding.code for finding in log] == ["risk-above-one"]


def test_the_tables_set_synthetic_beside_observed():
    tables = synthesiser(*setting(with_unmeasured_grade(), sites="common")).describe(np.random.default_rng(0))
    shares = [row for row in tables["synthetic_shares"] if row["variable"] == "grade"]
    assert {row["site"] for row in shares if np.isnan(row["observed"])} == {"1"}
    assert np.nanmax([abs(row["observed"] - row["synthetic"]) for row in shares]) < 0.02
    assert len(tables["synthetic_correlations"]) == 4 * 6


def test_coefficients_that_do_not_match_are_refused_with_the_terms():
    with pytest.raises(Refusal) as refused:
        synthesiser(*setting(cohort(), predictors=("age", "smoker")), coefficients={"age": 1, "smoker": 1})
    assert "no value for “intercept” and “smoker=1”" in str(refused.value)
    assert "no term “smoker”" in str(refused.value)
    assert "Its terms are “intercept”, “age” and “smoker=1”" in str(refused.value)


def test_random_effects_are_told_that_copies_have_no_heterogeneity():
    synthesiser(*setting(cohort(), sites="random"), log := [])
    assert "synthesis-random" in [finding.code for finding in log]


def test_typed_coefficients_need_no_site_terms():
    source = synthesiser(*setting(cohort(sites=2), predictors=("age", "smoker"), site="site"), coefficients=TYPED)
    assert source.truth == TYPED | {"site=1": 0}


def test_impossible_coefficients_are_refused():
    with pytest.raises(Refusal, match="impossibly large"):
        synthesiser(*setting(cohort(), "poisson", ("age", "smoker")), coefficients=TYPED | {"age": 50})


def test_a_truth_that_the_data_cannot_give_is_refused():
    columns = cohort()
    with pytest.raises(Refusal, match=r"“smoker=1”.*separation"):
        synthesiser(*setting(columns | {"died": columns["died"] * (1 - columns["smoker"])}))
