"""Small inputs on which imputation often goes wrong. Those that concern the choice of rows and variables are in
tests/sample, that on workers is in tests/run, and that on imputed outcomes in tests/report."""

from dataclasses import replace

import numpy as np
import pytest

from engine.imputation.chained.categorical import CategoricalStep
from engine.imputation.chained.continuous import LinearStep
from engine.imputation.diagnostics import diagnose
from engine.study.methods import Mice
from tests.imputation.data import codes, imputed, lacking, mixed_columns
from tests.samples import make_sample
from tests.studies import prepared_from, regression, said, study_on

CUMULATIVE_HAZARD = "Nelson–Aalen cumulative hazard"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def predictors_of(completed):
    rows = diagnose(completed, [])["imputation_models"]
    return {row["variable"]: row["predictors"].split("; ") for row in rows}


@pytest.mark.parametrize("outcome", [None, "y"])
def test_matching_imputes_only_observed_values_with_fresh_parameters(rng, monkeypatch, outcome):
    lines, draw_line = [], LinearStep.draw_line
    monkeypatch.setattr(LinearStep, "draw_line", lambda *given: lines.append(draw_line(*given)) or lines[-1])
    x = rng.choice([0, 1, 4, 9], 200)
    columns = {"y": lacking(x + rng.normal(size=200), slice(190, None)), "x": lacking(x, slice(60))}
    completed = imputed(make_sample(columns, outcome=outcome), Mice(compatible=False))
    assert set(completed.draws["x"].ravel()) == {0, 1, 4, 9}
    assert (completed.values("x")[:, 60:] == x[60:]).all()
    assert len({tuple(drawn) for line in lines for drawn in line.coefficients}) == 5 * 10 * 2


def test_weight_in_kilograms_and_in_pounds_both_end_complete_and_agree(rng):
    height = rng.normal(170, 10, 300)
    kg = height - 100 + rng.normal(0, 8, 300)
    columns = {"height": height, "kg": lacking(kg, slice(60)), "lb": lacking(kg * 2.2046, slice(30, 90))}
    completed = imputed(make_sample(columns), log=(log := []))
    assert np.median(np.abs(completed.values("lb") / 2.2046 - completed.values("kg"))[:, :90]) < 1
    assert np.corrcoef(completed.draws["kg"].mean(axis=0)[:30], height[:30])[0, 1] > 0.5
    assert "“lb” was dropped from the predictors" in said(log)


def test_a_complete_predictor_that_repeats_another_is_named(rng):
    x = rng.normal(size=100)
    imputed(make_sample({"y": lacking(x + rng.normal(size=100), slice(9)), "x": x, "twice": 2 * x}), log=(log := []))
    assert "“twice” could not serve as a predictor" in said(log)


def test_a_variable_that_is_always_seven_is_filled_with_a_note(rng):
    sample = make_sample({"x": lacking([7] * 50, slice(9)), "y": rng.normal(size=50)})
    assert (imputed(sample, log=(log := [])).draws["x"] == 7).all()
    assert "Every observed value of “x” is “7”" in said(log)


def test_three_observed_values_shrink_the_pool_of_five(rng):
    sample = make_sample({"x": [1, 2, 4, *[np.nan] * 20], "y": rng.normal(size=23)})
    assert set(imputed(sample, log=(log := [])).draws["x"].ravel()) == {1, 2, 4}
    assert "“x” has only 3 observed values, so its pool of donors shrank from 5 to 3" in said(log)


@pytest.mark.parametrize(("name", "model"), [("ordinal", "ordinal"), ("nominal", "multinomial")])
def test_one_failed_step_in_imputation_18_of_20_is_replaced_and_counted(rng, monkeypatch, name, model):
    fit, visits = CategoricalStep.fit, []

    def failing_once(step):
        point, precision, converged = fit(step)
        visits.append(len(converged))
        return point, precision, converged & ((np.arange(20) != 17) | (len(visits) != 3))

    monkeypatch.setattr(CategoricalStep, "fit", failing_once)
    columns = mixed_columns(rng, 200)
    columns = {"y": lacking(columns["y"], slice(20)), name: lacking(columns[name], slice(150, None))}
    completed = imputed(make_sample(columns, {name: name}), count=20, log=(log := []))
    assert visits == [20] * 3
    assert set(completed.draws[name][17]) == set(columns[name][:150])
    (failure,) = log
    assert failure.count == 1
    assert f"The {model} model for “{name}” did not converge" in failure.message
    assert "drawn from its observed shares" in failure.message


def test_men_are_hardly_ever_imputed_as_pregnant(rng):
    male = np.arange(150) < 50
    pregnant = lacking(~male & (rng.random(150) < 0.3), slice(10))
    sample = make_sample({"pregnant": pregnant, "male": male}, {"pregnant": "binary", "male": "binary"})
    draws = imputed(sample, count=500, log=(log := [])).draws["pregnant"]
    assert draws.mean() < 0.04
    assert not draws.all(axis=1).any()
    assert "perfect-prediction" in codes(log)


def test_a_ratio_listed_before_its_inputs_follows_them_and_never_predicts_them(tmp_path, rng):
    weight, height = np.r_[80, rng.normal(75, 10, 99)], np.r_[1.75, rng.normal(1.7, 0.1, 99)]
    columns = {"y": rng.normal(size=100), "weight": lacking(weight, slice(80, 95)), "height": lacking(height, [90, 99])}
    derived = [{"name": "bmi", "kind": "ratio", "inputs": ["weight", "height"], "power": 2}]
    study = study_on(tmp_path, columns, analysis=regression(predictors=["bmi", "height"]), derived=derived)
    completed = imputed(prepared_from(study).whole)
    assert completed.values("bmi")[:, 0] == pytest.approx([26.12] * 5, abs=0.005)
    np.testing.assert_allclose(completed.values("bmi"), completed.values("weight") / completed.values("height") ** 2)
    assert predictors_of(completed) == {"height": ["y", "weight"], "weight": ["y", "height"]}


@pytest.mark.parametrize("times", [[2, 3, 5, 7], [2, 2 + 1e-12, 5, 7]])
def test_a_cox_analysis_is_imputed_from_the_event_and_the_cumulative_hazard(tmp_path, times):
    columns = {"y": [1, 1, 0, 1], "t": times, "x": [0.5, None, 1.5, 4.25]}
    sample = prepared_from(study_on(tmp_path, columns, analysis=regression(model="cox", time="t"))).whole
    assert sample.columns[CUMULATIVE_HAZARD] == pytest.approx([0.25, 0.583, 0.583, 1.583], abs=1e-3)
    assert sample.predictors == ("y", "x", CUMULATIVE_HAZARD)
    completed = imputed(sample)
    assert np.isfinite(completed.values("x")).all()


def test_smoking_that_site_c_never_recorded_is_borrowed_from_a_and_b(rng):
    site = np.arange(900) % 3
    sample = make_sample(
        {"smoking": lacking(rng.random(900) < 0.3, site == 2), "site": site}, {"smoking": "binary"}, site="site"
    )
    named = replace(sample.variables["site"], levels=("A", "B", "C"))
    completed = imputed(replace(sample, variables={**sample.variables, "site": named}), count=20, log=(log := []))
    assert completed.draws["smoking"].mean() == pytest.approx(np.nanmean(sample.columns["smoking"]), abs=0.03)
    assert "“smoking” has no observed value at “C”, so imputation there borrows from “A” and “B”" in said(log)


@pytest.mark.parametrize("event", ["under 1", "1 or more"])
def test_an_outcome_cut_from_an_imputed_number_keeps_its_event(tmp_path, rng, event):
    x = rng.normal(size=300)
    columns = {"score": lacking(1 + 3 * x + rng.normal(size=300), slice(100)), "x": x}
    derived = [{"name": "y", "kind": "bands", "inputs": ["score"], "cuts": [1]}]
    study = study_on(tmp_path, columns, analysis=regression(model="logistic", event=event), derived=derived)
    completed = imputed(prepared_from(study).whole)
    np.testing.assert_array_equal(completed.values("y"), (completed.values("score") < 1) == (event == "under 1"))
