import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest

from engine.analysis.pooling import joined
from engine.analysis.regression import rows as regression_rows
from engine.analysis.regression.analysis import RegressionAnalysis
from engine.analysis.regression.auc import auc
from engine.analysis.regression.sensitivity import check_sensitivity
from engine.sample.completed import Completed
from engine.study.methods import Sensitivity
from tests.analysis.regression.data import (
    OUTCOMES,
    PREDICTORS,
    Outcome,
    cohort,
    imputed_copies,
    numbers,
    resampled,
    setting,
    with_gaps,
)

each_model = pytest.mark.parametrize("model", OUTCOMES)


def with_reference(sample, name, level):
    return replace(sample, variables={**sample.variables, name: replace(sample.variables[name], reference=level)})


def paired_arrays(*fits):
    pairs = []
    joined(fits, pairs.append)
    assert len(pairs) >= 9
    return pairs


def test_terms_are_named_and_described():
    interactions = [{"variable": "age", "by": "smoker"}]
    sample, spec = setting(cohort(sites=2), predictors=("age", "smoker"), site="site", interactions=interactions)
    assert sample.model.design.names == ["intercept", "age", "smoker=1", "age:smoker=1", "site=1"]
    roles = [row["role"] for row in RegressionAnalysis(sample, spec, []).describe()["terms"]]
    assert roles == ["intercept", "linear", "reference", "level", "interaction", "reference", "site"]


@each_model
@pytest.mark.parametrize("gaps", [("grade",), ("grade", "smoker"), ("age", "grade"), ("outcome", "smoker")])
@pytest.mark.parametrize("predictors", [PREDICTORS, ("smoker", "grade")])
def test_a_batch_gives_what_its_imputations_give_one_by_one(model, gaps, predictors):
    columns = cohort(400)
    for k, name in enumerate(gaps):
        if (name, model) != ("outcome", "cox"):
            columns = with_gaps(columns, OUTCOMES[model] if name == "outcome" else name, slice(k, None, 3 + k))
    sample, spec = setting(columns, model, predictors, robust=True)
    completed, analysis = resampled(sample, 8), RegressionAnalysis(sample, spec, [])
    batch = analysis.fit(completed, [], full=True)
    for k in (0, 7):
        filled = sample.with_columns({name: completed.values(name)[k] for name in completed.draws})
        alone = analysis.fit(Completed(filled), [], full=True)
        for together, own in paired_arrays(replace(batch, observed_outcomes=None), alone):
            assert together[k] == pytest.approx(own[0], rel=5e-4, abs=1e-6)


@each_model
def test_results_do_not_depend_on_how_the_work_is_cut_up(model, monkeypatch):
    completed, spec = imputed_copies(model, sites="random", crude=True)
    whole = Outcome(completed, spec)
    monkeypatch.setattr(regression_rows, "IMPUTATIONS_AT_ONCE", 3)
    analysis = pickle.loads(pickle.dumps(RegressionAnalysis(completed.sample, spec, [])))
    batches = [analysis.fit(completed.part(part), [], full=True) for part in (slice(5), slice(5, 6))]
    assert all(array.dtype != object for (array,) in paired_arrays(batches[0]))
    for name, rows in analysis.pool(batches, []).items():
        for row, expected in zip(rows, whole.tables[name], strict=True):
            assert numbers(row) == pytest.approx(numbers(expected), rel=2e-3, abs=1e-5, nan_ok=True)


def test_a_remembered_site_is_refitted_when_its_data_change():
    sample, spec = setting(cohort(), sites="common")
    other = sample.with_columns({"age": np.where(np.arange(600) == 1, 95, sample.columns["age"])})
    used = RegressionAnalysis(sample, spec, [])
    used.fit(Completed(sample), [], full=False)
    fresh = RegressionAnalysis(sample, spec, []).fit(Completed(other), [], full=False)
    np.testing.assert_equal(asdict(used.fit(Completed(other), [], full=False)), asdict(fresh))


@each_model
@pytest.mark.parametrize("sites", [None, "common", "random"])
def test_joint_tests_do_not_depend_on_the_reference_level(model, sites):
    completed, spec = imputed_copies(model, sites=sites)
    first = Outcome(completed, spec)
    second = Outcome(replace(completed, sample=with_reference(completed.sample, "grade", 2)), spec)
    assert second.row("tests", "grade")["df1"] == 3
    assert second.row("tests", "grade")["p"] == pytest.approx(first.row("tests", "grade")["p"], rel=1e-3)
    assert second["grade=0"]["estimate"] == pytest.approx(-first["grade=2"]["estimate"], abs=1e-5)


def test_no_variance_between_imputations_gives_the_complete_data_test_with_a_note():
    sample, spec = setting(cohort(100), "linear")
    imputed, complete = Outcome(Completed(sample, 5, imputed=True), spec), Outcome(sample, spec)
    assert imputed.row("tests", "grade") == pytest.approx(complete.row("tests", "grade"), nan_ok=True)
    assert "“grade”" in imputed.notes("no-variance-between")
    assert (imputed["age"]["imputations"], complete["age"]["imputations"]) == (5, 0)


@each_model
def test_units_and_origin_change_only_what_they_should(model):
    columns = cohort()
    plain = Outcome(*setting(columns, model))
    moved = Outcome(*setting(columns | {"age": 1.7e9 + columns["age"] * 1e4}, model))
    assert not moved.failed()
    assert moved["age"]["estimate"] * 1e4 == pytest.approx(plain["age"]["estimate"])
    assert moved["smoker=1"]["se"] == pytest.approx(plain["smoker=1"]["se"])


@each_model
@pytest.mark.parametrize("sites", [None, "common", "random"])
def test_the_order_of_sites_changes_nothing(model, sites):
    columns = cohort()
    first = Outcome(*setting(columns, model, site="site", sites=sites))
    second = Outcome(*setting(columns | {"site": 3 - columns["site"]}, model, site="site", sites=sites))
    assert numbers(second["smoker=1"]) == pytest.approx(numbers(first["smoker=1"]), rel=1e-3, nan_ok=True)


def test_times_that_differ_by_rounding_error_are_tied():
    columns = cohort()
    computed = columns | {"years": (columns["age"] + columns["years"]) - columns["age"]}
    assert len(set(computed["years"])) > len(set(columns["years"]))
    assert Outcome(*setting(computed, "cox")).column("se") == pytest.approx(
        Outcome(*setting(columns, "cox")).column("se")
    )


def test_a_square_of_calendar_years_is_estimated_and_tested():
    year = 2000 + np.arange(400) % 8
    score = 0.3 * (year - 2003) ** 2 + np.random.default_rng(0).normal(size=400)
    outcome = Outcome(*setting({"year": year, "score": score}, "linear", ("year",), squares=["year"]))
    assert outcome["year^2"]["estimate"] == pytest.approx(np.polyfit(year - 2003, score, 2)[0], rel=1e-6)
    assert outcome.row("tests", "year")["df1"] == 2
    assert outcome.row("tests", "year (non-linear)")["p"] == pytest.approx(outcome["year^2"]["p"])


def test_crude_models_use_the_adjusted_models_rows():
    columns = with_gaps(cohort(), "age", slice(200))
    outcome = Outcome(*setting(columns, crude=True))
    alone = Outcome(*setting({name: values[200:] for name, values in columns.items()}, predictors=("smoker",)))
    assert outcome.column("term", "crude") == outcome.column("term")[1:]
    assert outcome.row("crude", "smoker=1") == pytest.approx(alone["smoker=1"], nan_ok=True)


def test_an_imputed_outcome_also_gives_the_result_among_observed_outcomes():
    sample, spec = setting(with_gaps(cohort(), "died", slice(100)))
    outcome = Outcome(resampled(sample, 5), spec)
    observed = outcome.row("observed_outcomes", "age")
    assert (outcome["age"]["n"], observed["n"]) == (600, 500)
    assert observed["estimate"] == pytest.approx(Outcome(sample, spec)["age"]["estimate"])
    assert "observed_outcomes" not in Outcome(*imputed_copies()).tables


def test_one_imputation_is_said_to_be_too_narrow():
    completed, spec = imputed_copies()
    assert "too narrow" in Outcome(completed.part(slice(1)), spec, full=False).notes("single-imputation")
    assert not Outcome(completed.sample, spec).notes("single-imputation")


@pytest.mark.parametrize("sites", [None, "common", "random"])
def test_the_auc_is_that_of_the_final_model_over_all_rows(sites):
    columns = cohort()
    outcome = Outcome(*setting(columns, predictors=("age", "smoker"), sites=sites))
    scores = outcome["age"]["estimate"] * columns["age"] + outcome["smoker=1"]["estimate"] * columns["smoker"]
    area, variance = auc(scores, columns["died"] * 1.0, np.ones(600))
    assert (outcome["AUC"]["estimate"], outcome["AUC"]["se"]) == pytest.approx((area, variance**0.5))


def test_a_simulation_gets_estimates_alone():
    outcome = Outcome(*setting(cohort(), sites="common", crude=True), full=False)
    assert list(outcome.tables) == ["estimates"]
    assert len(outcome.tables["estimates"]) == 6


def test_poisson_errors_that_do_not_suit_the_data_are_pointed_out():
    columns = cohort()
    columns["visits"] = np.random.default_rng(0).poisson(columns["years"])
    assert not Outcome(*setting(columns, "poisson")).notes("overdispersion")
    clustered = columns | {"visits": 4 * columns["visits"]}
    assert "too narrow" in Outcome(*setting(clustered, "poisson")).notes("overdispersion")
    assert not Outcome(*setting(clustered, "poisson", robust=True)).log
    risks = {"visits": columns["died"], "age": columns["age"]}
    assert Outcome(*setting(risks, "poisson", ("age",), kinds={"visits": "binary"})).notes("risk-ratio-errors")


@pytest.mark.parametrize("name", ["AUC", "intercept"])
def test_a_predictor_is_not_confused_with_a_row_of_the_model(name):
    columns = cohort()
    plain, named = (Outcome(*setting(columns | {each: columns["age"]}, predictors=(each,))) for each in ("age", name))
    assert named[f"{name} (predictor)"]["estimate"] == plain["age"]["estimate"]
    assert named[name]["estimate"] == plain[name]["estimate"]


def test_a_sensitivity_analysis_of_no_term_is_refused_with_the_terms():
    sample, spec = setting(cohort())
    assert check_sensitivity(sample, spec, Sensitivity(term="grade=2")) == []
    (refused,) = check_sensitivity(sample, spec, Sensitivity(term="grade=0"))
    assert refused.blocks
    assert "“grade=1”, “grade=2” and “grade=3”" in refused.message
