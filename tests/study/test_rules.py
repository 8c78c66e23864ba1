from typing import get_args

import pytest

from engine.study.defaults import new_study, with_analysis
from engine.study.rules import check_settings
from engine.study.study import Study, Task
from tests.studies import regression

REGRESSION = Study().changed({("data", "file"): "data.csv", ("analysis",): regression()})
DIF = REGRESSION.changed({("analysis",): {"kind": "dif", "items": ["a", "b", "c"], "groups": {"g": 1}}})


def test_sound_studies_pass():
    assert check_settings(REGRESSION) == check_settings(DIF) == []


@pytest.mark.parametrize(
    ("study", "key", "value", "words"),
    [
        (DIF, ("amputations", 0), {"rates": [30]}, "write 0.3"),
        (DIF, ("amputations", 0), {"methods": ["mise"]}, "“mice”"),
        (DIF, ("amputations", 0), {"name": "reference"}, "kept for"),
        (DIF, ("amputations", 0), {"mechanism": "weighted"}, "needs a weight"),
        (DIF, ("analysis", "items"), ["a", "b"], "three items"),
        (DIF, ("analysis", "items"), ["a", "b", "g"], "“g” appears more than once"),
        (DIF, ("analysis", "reversed"), ["d"], "“d” is not among the items"),
        (DIF, ("analysis", "min_share"), 5, "0.05 is 5%"),
        (DIF, ("synthesis",), {}, "not for item bias"),
        (REGRESSION, ("amputations", 0), {}, "variable that loses"),
        (REGRESSION, ("analysis", "predictors"), ["x", "y"], "“y” appears more than once"),
        (REGRESSION, ("analysis", "sites"), "common", "site"),
        (REGRESSION, ("analysis", "splines"), {"x": 9}, "from 3 to 7"),
        (REGRESSION, ("methods", 2), {"kind": "mice"}, "“mice” appears more than once"),
        (REGRESSION, ("methods", 1, "imputations"), 0, "from 1 to 10,000"),
        (REGRESSION, ("sensitivity",), {"variable": "x", "shifts": [0]}, "other than 0"),
    ],
)
def test_each_fault_is_named(study, key, value, words):
    (finding,) = check_settings(study.changed({key: value}))
    assert finding.blocks
    assert words in str(finding)


@pytest.mark.parametrize("task", get_args(Task))
@pytest.mark.parametrize("previous", [REGRESSION, DIF])
def test_a_new_task_keeps_the_data(task, previous):
    study = new_study(task, previous)
    assert (study.task, study.data) == (task, previous.data)


def test_proposed_stress_test_of_items_needs_nothing_more():
    study = new_study("stress_test", DIF)
    assert check_settings(study) == []
    assert with_analysis(study, "regression").analysis.kind == "regression"
