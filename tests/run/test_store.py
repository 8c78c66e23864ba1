import os
import pickle
import time
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from engine.findings import Answer, Message, Weight, named
from engine.imputation.contract import Seconds
from engine.run import store
from engine.run.pipeline import Pipeline
from engine.study.methods import Mice
from tests.run.studies import AT_RANDOM, NARROW, OTHER, WIDE, assert_same_tables, battery_study, cohort_study, run


@pytest.fixture
def performed(monkeypatch, as_if_long):
    """The tasks performed. An attempt at the fifth is interrupted."""
    tasks, perform = [], Pipeline.perform

    def interrupted(self, task):
        tasks.append(task)
        if len(tasks) == 5:
            raise KeyboardInterrupt
        return perform(self, task)

    monkeypatch.setattr(Pipeline, "perform", interrupted)
    return tasks


def interrupt(path):
    with pytest.raises(KeyboardInterrupt):
        run(path)
    return sorted((path.parent / "store").glob("*/*"))


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (cohort_study, {"sensitivity": {"variable": "x1", "shifts": [5]}}),
        (cohort_study, {"repetitions": 2, "synthesis": {}, "amputations": [AT_RANDOM]}),
        (cohort_study, {"analysis": [NARROW, WIDE, OTHER]}),
        (battery_study, {}),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_results(tmp_path, performed, make, settings):
    path = make(tmp_path, **settings)
    assert len(interrupt(path)) == 4
    resumed, tasks_when_resumed = run(path), len(performed) - 5
    assert not list((tmp_path / "store").iterdir())
    fresh = run(path)
    assert len(performed) - 5 - tasks_when_resumed == tasks_when_resumed + 4
    assert_same_tables(resumed, fresh)
    for key, completed in fresh.people.imputations.items():
        assert all(
            np.array_equal(cells, resumed.people.imputations[key].draws[n]) for n, cells in completed.draws.items()
        )


@pytest.mark.parametrize("change", ["seed", "data", "version", "no resume"])
def test_stored_work_serves_only_the_same_data_settings_and_version(tmp_path, performed, monkeypatch, change):
    path = cohort_study(tmp_path)
    interrupt(path)
    if change == "seed":
        cohort_study(tmp_path, seed=2)
    elif change == "data":
        cohort_study(tmp_path, frame=pd.read_csv(tmp_path / "cohort.csv")[::-1])
    elif change == "version":
        monkeypatch.setattr("engine.__version__", "99")
    run(path, resume=change != "no resume")
    assert len(performed) == 5 + 6


@pytest.mark.parametrize("damage", [lambda whole: whole[:200], lambda whole: whole.replace(b"x1", b"x9")])
def test_a_damaged_task_is_done_again(tmp_path, performed, damage):
    path = cohort_study(tmp_path)
    damaged = interrupt(path)[2]
    damaged.write_bytes(damage(damaged.read_bytes()))
    resumed = run(path)
    assert len(performed) == 5 + 3
    assert_same_tables(resumed, run(path))


def test_stored_work_is_private_and_expires(tmp_path, performed):
    folder = interrupt(cohort_study(tmp_path))[0].parent
    assert os.name == "nt" or folder.stat().st_mode & 0o077 == 0
    (unrelated := folder.with_name("letters")).mkdir()
    for path in (folder, unrelated):
        os.utime(path, (0, time.time() - store.KEPT_SECONDS - 60))
    run(cohort_study(tmp_path, seed=2))
    assert list(folder.parent.iterdir()) == [unrelated]


def test_a_short_run_stores_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LONG_RUN_SECONDS", 3600)
    run(cohort_study(tmp_path))
    assert not (tmp_path / "store").exists()


def test_a_store_that_cannot_be_written_does_not_stop_the_run(tmp_path, as_if_long, caplog):
    (tmp_path / "store").write_text("a file")
    assert len(run(cohort_study(tmp_path)).tables["estimates"])
    assert caplog.text.count("cannot be kept") == 1


def test_records_come_back_with_their_types():
    answers = [Answer("Use MICE", {("methods", 0): Mice()})]
    finding = Message("dropped", "{name} was dropped.", Weight.WARNING)(("methods", 0), answers, name=named("age"))
    content = {("a", 1): [finding, Seconds(np.float64(1), 2.5), frozenset({3}), None], "type": np.eye(2)}
    back = store.RecordUnpickler(BytesIO(pickle.dumps(content))).load()
    assert back["a", 1] == content["a", 1] and np.array_equal(back["type"], np.eye(2))
    assert back["a", 1][0].weight is Weight.WARNING and back["a", 1][0].wording == finding.wording
    assert back["a", 1][1].each == 2.5


@pytest.mark.parametrize(
    "name", ["pathlib:Path", "engine.run.store:Store", "engine.run.store:Path", "engine.no:Such", "numpy:load"]
)
def test_nothing_but_the_engines_records_is_rebuilt(name):
    with pytest.raises(ValueError, match="not one of"):
        store.RecordUnpickler(BytesIO()).find_class(*name.split(":"))
