import pytest

from engine.cohort.cohort import open_cohort
from engine.run.check import check_study
from engine.study.file import read_study
from tests.run.studies import HOT_DECK, MICE, cohort_study

SHIFT = {"variable": "x1", "shifts": [1]}


@pytest.mark.parametrize(
    ("settings", "key", "said"),
    [
        ({"methods": [{"kind": "cqi"}]}, ("methods", 0), "site column"),
        ({"methods": [MICE | {"models": {"x1": "logistic"}}]}, ("methods", 0, "models", "x1"), "pmm or normal"),
        ({"methods": [MICE | {"models": {"x9": "pmm"}}]}, ("methods", 0, "models", "x9"), "not imputed"),
        ({"methods": [HOT_DECK], "sensitivity": SHIFT}, ("sensitivity",), "MICE or CQI"),
        ({"sensitivity": SHIFT | {"method": "none"}}, ("sensitivity", "method"), "can be shifted"),
        ({"sensitivity": SHIFT | {"variable": "died"}}, ("sensitivity", "variable"), "no imputed values"),
    ],
)
def test_a_method_must_suit_the_study(tmp_path, settings, key, said):
    study = read_study(cohort_study(tmp_path, **settings))
    [finding] = [finding for finding in check_study(study, open_cohort(study)).findings if finding.blocks]
    assert finding.key == key and said in finding.message
