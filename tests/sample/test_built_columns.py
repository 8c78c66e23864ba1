import numpy as np
import pytest

from engine.regression.risk_sets import nelson_aalen
from engine.sample.completed import Completed
from tests.studies import first_refusal, prepared_from, regression, said, study_on

Y = [0.5, 1.5, 2.5, 3.5]
BMI = {"name": "x", "kind": "ratio", "inputs": ["weight", "height"], "power": 2}


def test_a_ratio_is_recomputed_from_imputed_inputs_and_never_predicts_them(tmp_path):
    columns = {"y": Y, "weight": [None, 60.5, 70, 90], "height": [1.75, 1.6, 1.7, 1.8]}
    sample = prepared_from(study_on(tmp_path, columns, analysis=regression(), derived=[BMI])).whole
    completed = Completed(sample, 2, {"weight": np.array([[80.0], [49.0]])}).settled()
    assert completed.values("x")[:, 0] == pytest.approx([26.12, 16], abs=0.005)
    assert "x" not in sample.imputed
    assert sample.dependants("weight") == {"x"}


def test_bands_sums_and_logs_chain_and_a_value_on_a_cut_goes_up(tmp_path):
    derived = [
        {"name": "total", "kind": "sum", "inputs": ["a", "b"]},
        {"name": "x", "kind": "bands", "inputs": ["total"], "cuts": [3, 6]},
        {"name": "z", "kind": "log", "inputs": ["total"], "offset": 1},
    ]
    columns = {"y": Y, "a": [1, 2, 2, None], "b": [1, 1, 4, 3]}
    sample = prepared_from(
        study_on(tmp_path, columns, analysis=regression(predictors=["x", "z"]), derived=derived)
    ).whole
    np.testing.assert_array_equal(sample.columns["x"], [0, 1, 2, np.nan])
    np.testing.assert_allclose(sample.columns["z"], np.log([3, 4, 7, np.nan]))
    assert sample.variables["x"].levels == ("under 3", "3 to under 6", "6 or more")
    assert sample.dependants("a") == {"total", "x", "z"}


def test_the_log_of_zero_is_refused_not_made_missing(tmp_path):
    derived = [{"name": "x", "kind": "log", "inputs": ["crp"]}]
    study = study_on(tmp_path, {"y": Y, "crp": [0, 1.5, 2, 3]}, analysis=regression(), derived=derived)
    assert "undefined in 1 row" in first_refusal(study).message


def test_a_skip_rule_tells_not_applicable_from_missing(tmp_path):
    columns = {
        "y": np.arange(7) + 0.5,
        "smoker": ["no", "yes", "yes", None, None, "no", "yes"],
        "x": [None, None, 10.5, 20, None, 5, 15],
    }
    skips = [{"variable": "x", "only_if": {"variable": "smoker", "levels": ["yes"]}}]
    prepared = prepared_from(study_on(tmp_path, columns, analysis=regression(), skips=skips))
    sample = prepared.whole
    np.testing.assert_array_equal(sample.columns["x"], [0, np.nan, 10.5, 20, np.nan, 0, 15])
    np.testing.assert_array_equal(sample.columns["smoker"], [0, 1, 1, 1, np.nan, 0, 1])
    assert np.flatnonzero(sample.observed("x")).tolist() == [2, 3, 6]
    assert "In 1 row of the file “x” has a value although" in said(prepared.findings)
    draws = {"smoker": np.array([[0], [1]]), "x": np.full((2, 2), 15.0)}
    assert Completed(sample, 2, draws).settled().values("x")[:, 4].tolist() == [0, 15]


def test_nelson_aalen_by_hand_and_with_near_ties():
    assert nelson_aalen(np.array([2.0, 3, 5, 7]), np.array([1.0, 1, 0, 1])) == pytest.approx(
        [0.25, 0.583, 0.583, 1.583], abs=1e-3
    )
    assert nelson_aalen(np.array([1, 1 + 1e-12, 1]), np.ones(3)) == pytest.approx([2 / 3, 5 / 3, 2 / 3])


DEATHS = {"y": [1, 0, 1, 0, 1, 0], "x": np.arange(6) + 0.5, "year": [1985.5, None, 1995, None, None, None]}


def test_a_year_of_death_is_not_follow_up(tmp_path):
    assert (
        first_refusal(study_on(tmp_path, DEATHS, analysis=regression(model="cox", time="year"))).code == "time-of-event"
    )


def test_follow_up_is_built_and_cox_imputes_from_event_and_hazard(tmp_path):
    follow_up = {"name": "t", "entry": 1982, "event_time": "year", "end": 1992}
    prepared = prepared_from(
        study_on(tmp_path, DEATHS, analysis=regression(model="cox", time="t"), follow_up=follow_up)
    )
    sample = prepared.whole
    assert sample.columns["t"].tolist() == [3.5, 10, 10, 10, 10]
    assert sample.columns["y"].tolist() == [1, 0, 0, 0, 0]
    assert "the event happened but “year” is missing" in said(prepared.findings)
    assert set(sample.predictors) == {"y", "x", "Nelson–Aalen cumulative hazard"}
    assert sample.imputed == ("x",)


def test_follow_up_from_dates_brings_its_own_event(tmp_path):
    columns = {"x": Y, "entered": ["2010-01-01", "2011-01-01"] * 2, "died": ["2010-01-31", None, None, "2011-01-11"]}
    follow_up = {"name": "t", "entry": "entered", "event_time": "died", "end": "2011-02-01", "unit": "days"}
    study = study_on(tmp_path, columns, analysis=regression("t_event", model="cox", time="t"), follow_up=follow_up)
    sample = prepared_from(study).whole
    assert sample.columns["t"].tolist() == [30, 31, 396, 10]
    assert sample.columns["t_event"].tolist() == [1, 0, 0, 1]


def test_a_spline_is_straight_beyond_its_knots_and_enters_imputation(tmp_path):
    x = np.arange(200) / 2
    sample = prepared_from(study_on(tmp_path, {"y": x**2, "x": x}, analysis=regression(splines={"x": 4}))).whole
    assert sample.model.design.names == ["intercept", "x", "x spline 1", "x spline 2"]
    for name in ("x spline 1", "x spline 2"):
        bend = np.diff(sample.columns[name], 2)
        assert np.allclose(bend[:7], 0)
        assert np.allclose(bend[-7:], 0)
        assert bend[150] > 0
        assert name in sample.predictors


def test_curves_need_a_number_and_may_have_gaps(tmp_path):
    study = study_on(tmp_path, {"y": Y, "x": [0.5, None, 2, 3]}, analysis=regression(squares=["x"]))
    assert prepared_from(study).whole.missing("x^2").tolist() == [False, True, False, False]
    study = study_on(tmp_path, {"y": Y, "x": ["a", "b", "a", "b"]}, analysis=regression(squares=["x"]))
    assert "needs a continuous variable" in first_refusal(study).message


HIGH = {"name": "high", "kind": "bands", "inputs": ["crp"], "cuts": [7]}
WHERE_HIGH = {"variable": "x", "only_if": {"variable": "crp", "minimum": 7}}


@pytest.mark.parametrize(
    "keys",
    [
        {"derived": [HIGH], "subset": [{"variable": "high", "levels": ["7 or more"]}]},
        {"derived": [HIGH], "table_one_by": "high"},
        {"skips": [WHERE_HIGH | {"variable": "z"}], "subset": [{"variable": "z", "minimum": 0}]},
    ],
)
def test_an_open_question_holds_up_whatever_is_built_from_its_column(tmp_path, keys):
    columns = {"y": Y, "x": Y[::-1], "z": Y, "crp": ["<5", 6.5, 8, 9]}
    assert first_refusal(study_on(tmp_path, columns, analysis=regression(), **keys)).code == "text-among-numbers"


def test_words_need_an_order_before_a_sum_of_them_picks_rows(tmp_path):
    columns = {"y": Y, "x": Y[::-1], "a": ["good", "bad"] * 2, "b": [0, 0, 1, 1]}
    keys = {
        "derived": [{"name": "total", "kind": "sum", "inputs": ["a", "b"]}],
        "subset": [{"variable": "total", "minimum": 1}],
    }
    assert first_refusal(study_on(tmp_path, columns, analysis=regression(), **keys)).code == "level-order"


@pytest.mark.parametrize("settings", [{"kind": "nominal"}, {"missing_codes": [0]}])
def test_a_setting_that_cannot_act_on_a_computed_variable_is_refused(tmp_path, settings):
    keys = {"derived": [BMI], "variables": {"x": settings}}
    study = study_on(tmp_path, {"y": Y, "weight": Y, "height": Y}, analysis=regression(), **keys)
    assert first_refusal(study).key == ("variables", "x", *settings)
