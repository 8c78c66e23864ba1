"""Imputation must not turn what the data cannot show into a confident estimate."""

import numpy as np
import pandas as pd
import pytest

from engine.findings import Refusal
from tests.analysis.regression.data import Outcome, cohort, resampled, setting, with_gaps
from tests.run.studies import NONE, cohort_study, run

ROWS = 1000


def study(folder, both, methods=({"kind": "mice"},), **settings):
    """`a` and `b` go together, and only `a` acts. Each was measured in half of the rows, and `both` rows have both."""
    a, own, noise = np.random.default_rng(3).normal(size=(3, ROWS))
    frame = pd.DataFrame({"y": a + noise, "a": a, "b": 0.7 * a + 0.7 * own, "c": own[::-1]})
    frame.loc[ROWS // 2 + both :, "a"] = frame.loc[: ROWS // 2 - 1, "b"] = np.nan
    analysis = {"kind": "regression", "outcome": "y", "predictors": ["a", "b"]}
    return cohort_study(folder, frame=frame, **{"analysis": analysis, "methods": list(methods)} | settings)


def refused(path):
    with pytest.raises(Refusal) as caught:
        run(path)
    (finding,) = caught.value.findings
    return finding


@pytest.mark.parametrize("kind", ["mice", "mvn", "hot_deck"])
@pytest.mark.parametrize(("outcome", "predictors"), [("y", ["a", "b"]), ("a", ["b", "c"])])
def test_variables_that_nobody_has_together_are_refused(tmp_path, kind, outcome, predictors):
    analysis = {"kind": "regression", "outcome": outcome, "predictors": predictors}
    assert "both “a” and “b”" in refused(study(tmp_path, 0, [{"kind": kind}], analysis=analysis)).message


def test_an_auxiliary_need_not_overlap_and_complete_cases_give_their_own_reason(tmp_path):
    analysis = {"kind": "regression", "outcome": "y", "predictors": ["a"]}
    results = run(study(tmp_path, 0, analysis=analysis, imputation={"auxiliary": ["b"]}))
    assert results.tables["estimates"]["estimate"][1] == pytest.approx(1, abs=0.1)
    assert "No row has all" in run(study(tmp_path, 0, [NONE])).tables["estimates"]["reason"][0]


def test_a_predictor_measured_only_in_survivors_is_refused(tmp_path):
    columns = cohort()
    frame = pd.DataFrame(with_gaps(columns, "age", columns["died"]))
    analysis = {"kind": "regression", "model": "logistic", "outcome": "died", "predictors": ["age", "smoker"]}
    assert "“age” has the same “died”" in refused(cohort_study(tmp_path, frame=frame, analysis=analysis)).message


@pytest.mark.parametrize("compatible", [True, False])
def test_a_small_overlap_gets_or_asks_for_iterations_that_reach_the_joint_models_answer(tmp_path, compatible):
    mice = {"kind": "mice", "imputations": 30, "compatible": compatible}
    if not compatible:
        (answer,) = refused(study(tmp_path, 30, [mice])).answers
        (mice["iterations"],) = answer.changes.values()
    methods = [mice, {"kind": "mvn", "imputations": 30}]
    chained, joint = run(study(tmp_path, 30, methods)).tables["estimates"].query("term == 'b'").itertuples()
    assert abs(chained.estimate) < 2 * chained.se
    assert chained.estimate == pytest.approx(joint.estimate, abs=joint.se)


def test_an_overlap_that_no_number_of_iterations_can_use_is_refused(tmp_path):
    assert "only 1 row, too few" in refused(study(tmp_path, 1)).message


@pytest.mark.parametrize(
    ("level", "lost"),
    [(2, {"grade=2"}), (0, {"intercept", "grade=1", "grade=2", "grade=3"})],
    ids=["level", "reference"],
)
@pytest.mark.parametrize("sites", [None, "common"])
def test_a_level_with_no_observed_outcome_has_no_estimate(level, lost, sites):
    columns = cohort()
    sample, spec = setting(with_gaps(columns, "score", columns["grade"] == level), "linear", sites=sites)
    outcome = Outcome(resampled(sample, 3), spec)
    assert outcome.failed() == lost
    assert "never observed" in outcome["grade=2"]["reason"]


@pytest.mark.parametrize("model", ["logistic", "cox"])
def test_a_predictor_never_observed_in_a_subgroup_has_no_effect_there(model):
    columns = cohort()
    gaps = with_gaps(columns, "age", columns["smoker"] == 1)
    sample, spec = setting(gaps, model, interactions=[{"variable": "age", "by": "smoker"}])
    assert Outcome(resampled(sample, 3), spec).failed() == {"age:smoker=1", "smoker=1"}
