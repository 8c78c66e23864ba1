import os
import time
import zipfile

import numpy as np
import pandas as pd
import pytest

from engine.findings import Answer, Message, Weight, named
from engine.record.imputation import ImputationRecord, VariableModel
from engine.run import store
from engine.run.archive import pack
from engine.run.pipeline import Pipeline
from engine.run.sheet import Attempt, Part, Sheet
from engine.study.methods import Mice
from engine.study.study import Study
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


def test_a_sheet_comes_back_with_its_types_from_json_and_arrays(tmp_path, as_if_long):
    answer = Answer("Use MICE", {("methods", 0): Mice(donors=3)})
    finding = Message("dropped", "{name} was dropped.", Weight.WARNING)(("methods", 0), [answer], name=named("age"))
    record = ImputationRecord((VariableModel("age", "pmm", ("sex",)),), ("matching",), (10,))
    sheet, kept = Sheet(), store.Store(tmp_path, "run", ())
    sheet.add({"rate": np.inf}, {"estimates": [{"term": "list", "n": np.int32(3), "se": np.float32(0.1)}]})
    sheet.note({"group": ""}, [finding])
    sheet.imputed["mice", record] = None
    sheet.tracebacks.add("ZeroDivisionError")
    sheet.part = Part(Attempt([finding]), draws={"age": np.eye(2, dtype=np.int16)})
    kept.save("task", sheet)
    assert zipfile.ZipFile(tmp_path / "run" / "task").namelist() == ["contents.json", "1.npy"]

    back = kept.load("task")
    assert vars(back) | {"part": None} == vars(sheet) | {"part": None}
    assert type(back.tables["estimates"][0]["se"]) is np.float32
    np.testing.assert_array_equal(back.part.draws["age"], sheet.part.draws["age"], strict=True)
    [found] = back.part.imputing.log
    assert found.weight is Weight.WARNING and found.wording == finding.wording
    assert Study().changed(found.answers[0].changes).methods[0] == Mice(donors=3)


@pytest.mark.parametrize("content", [["Store", {"folder": "x"}], ["pathlib.Path", ["x"]], ["Part", {"no": 1}], 3])
def test_nothing_but_the_listed_records_is_rebuilt(tmp_path, content):
    (tmp_path / "run").mkdir()
    pack(content, tmp_path / "run" / "task")
    assert store.Store(tmp_path, "run", ()).load("task") is None
