"""Small studies on simulated data, written to disk as a user would have them."""

import pandas as pd
import tomli_w

from engine.cohort.cohort import open_cohort
from engine.run.runner import run_study
from engine.study.file import read_study
from tests.benchmarks.cohorts import battery_frame, cohort_frame

NONE = {"kind": "none"}
MICE = {"kind": "mice", "imputations": 5, "iterations": 2}
HOT_DECK = {"kind": "hot_deck", "imputations": 3}
AT_RANDOM = {"mechanism": "random", "variable": "x1", "rates": [0.3]}
ITEMS = ["q1", "q2", "q3", "q4"]
DIED = {"kind": "regression", "model": "logistic", "outcome": "died"}
NARROW = DIED | {"name": "Model 1", "predictors": ["x1"]}
WIDE = DIED | {"name": "Model 2", "predictors": ["x1", "x2", "x3"]}
OTHER = {"kind": "regression", "name": "Other", "outcome": "x2", "predictors": ["x3"]}


def cohort_study(folder, *, frame=None, **settings):
    analysis = {"kind": "regression", "model": "logistic", "outcome": "died", "predictors": ["x1", "x2", "x3"]}
    frame = cohort_frame(300, variables=3, categorical=0.4, missing=0.1) if frame is None else frame
    return _written(folder, frame, {"analysis": analysis, "methods": [NONE, MICE]} | settings)


def battery_study(folder, *, studied=ITEMS, **settings):
    analysis = {"kind": "dif", "items": ITEMS, "studied": studied, "groups": {"group": 1}, "anchors": "others"}
    frame = battery_frame(400, items=4, missing=0.1)
    return _written(folder, frame, {"analysis": analysis, "methods": [NONE, MICE]} | settings)


def run(path, **options):
    study = read_study(path)
    return run_study(study, open_cohort(study), **{"workers": 1, "store": path.parent / "store"} | options)


def assert_same_tables(first, second):
    assert list(first.tables) == list(second.tables)
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_exact=True, obj=name)


def _written(folder, frame, settings):
    frame.to_csv(folder / "cohort.csv", index=False)
    path = folder / "study.toml"
    path.write_text(tomli_w.dumps({"format": 1, "data": {"file": "cohort.csv"}} | settings), encoding="utf-8")
    return path
