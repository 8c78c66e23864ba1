import shutil
import zipfile

import numpy as np
import pytest

from engine.cohort.source import read_source
from engine.findings import Refusal
from engine.run.archive import load_results, pack, save_results, unpack
from tests.run.studies import AT_RANDOM, assert_same_tables, battery_study, cohort_study, run


@pytest.fixture
def saved(tmp_path):
    (folder := tmp_path / "project").mkdir()
    save_results(run(cohort_study(folder)), folder / "results.lacuna")
    return folder / "results.lacuna"


@pytest.mark.parametrize(
    ("make", "settings"),
    [(cohort_study, {"title": "Skåne <b>"}), (cohort_study, {"amputations": [AT_RANDOM]}), (battery_study, {})],
)
def test_saved_results_open_as_they_were_but_without_people(tmp_path, make, settings):
    results = run(make(tmp_path, **settings))
    save_results(results, tmp_path / "results.lacuna")
    (tmp_path / "cohort.csv").unlink()
    opened = load_results(tmp_path / "results.lacuna")
    assert_same_tables(results, opened)
    assert (opened.study, opened.analyses, opened.provenance) == (results.study, results.analyses, results.provenance)
    assert opened.wordings == results.wordings
    assert not opened.people.imputations and opened.people.abilities is None


def test_a_moved_folder_still_finds_its_data(saved, tmp_path):
    moved = shutil.move(saved.parent, tmp_path / "moved")
    results = load_results(moved / saved.name)
    assert read_source(results.study.data).fingerprints == results.provenance.fingerprints


def test_files_that_cannot_be_opened_say_why(saved):
    content, whole = unpack(saved), saved.read_bytes()
    pack(content | {"format": 99}, saved)
    with pytest.raises(Refusal, match="newer version"):
        load_results(saved)
    for damaged in (b"", b"age,sex\n", whole[: len(whole) // 2], whole[:100] + bytes(50) + whole[150:]):
        saved.write_bytes(damaged)
        with pytest.raises(Refusal, match="damaged"):
            load_results(saved)
    with pytest.raises(Refusal, match="cannot be opened"):
        load_results(saved.with_name("gone.lacuna"))


def test_pickles_are_neither_written_nor_read(saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="pickle"):
        pack({"cells": np.array([object()])}, saved)
    assert saved.read_bytes() == before
    with zipfile.ZipFile(saved, "w") as archive, archive.open("1.npy", "w") as file:
        np.save(file, np.array([{}]), allow_pickle=True)
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("contents.json", '{"\\u0000array": "1.npy"}')
    with pytest.raises(ValueError, match="pickle"):
        unpack(saved)
