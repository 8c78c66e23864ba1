import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.findings import Refusal
from engine.study.file import _keys, parse_study, read_study, study_text, write_study
from engine.study.section import Section
from engine.study.study import Study
from resources.examples import EXAMPLES


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.path.name)
def test_a_study_saved_elsewhere_is_the_same_study(example, tmp_path):
    study = read_study(example.path)
    write_study(study, tmp_path / "copy.toml")
    assert read_study(tmp_path / "copy.toml") == study
    assert study.task == example.task


@given(st.text(min_size=1), st.one_of(st.text(), st.integers(-99, 99), st.booleans(), st.floats(-9, 9)))
def test_any_name_and_level_survive_saving(tmp_path_factory, name, level):
    study = Study().changed({("analysis",): {"kind": "dif", "groups": {name: level}, "studied": []}})
    folder = tmp_path_factory.getbasetemp()
    again = parse_study(study_text(study, folder), folder)
    assert again == study
    assert type(again.analysis.groups[name]) is type(level)


def test_paths_are_saved_relative_and_reported_bare(tmp_path):
    study = Study().changed({("data", "file"): str(tmp_path / "data" / "cohort.csv")})
    assert 'file = "../data/cohort.csv"' in study_text(study, tmp_path / "studies")
    assert 'file = "cohort.csv"' in study_text(study)


def test_defaults_are_written_out():
    assert "imputations = 50" in study_text(Study())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[methods]]\nkind = 'mice'\nimputatons = 5", ["methods[1].imputatons", "“imputations”"]),
        ("[[methods]]\nkind = 'mouse'", ["methods[1]", "mouse", "mice"]),
        ("[analysis]\noutcome = 'y'", ["analysis", "kind"]),
        ("[analysis]\nkind = 'regression'\nsites = 'fixed'", ["analysis.sites", "common", "fixed"]),
        ("[analysis]\nkind = 'dif'\nitems = 'naming'", ["analysis.items", "list"]),
        ("[analysis]\nkind = 'dif'\ngroups = { race = { focal = 'a' } }", ["groups.race.reference", "needed"]),
        ("[[amputations]]\nrates = ['30%']", ["amputations[1].rates[1]", "number"]),
        ("seed = 1.5", ["seed", "whole number"]),
        ("format = 2", ["format", "later Lacuna"]),
        ('[data]\nfile = "C:\\data\\cohort.csv"', ["study.toml", "line 2", "forward slashes"]),
    ],
)
def test_a_faulty_file_names_the_cause(tmp_path, text, words):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(Refusal) as refused:
        read_study(tmp_path / "study.toml")
    assert all(word in str(refused.value) for word in words)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(Refusal, match=r"nowhere\.toml"):
        read_study(tmp_path / "nowhere.toml")


def test_a_byte_order_mark_and_a_bare_date_are_read(tmp_path):
    (tmp_path / "study.toml").write_text("[follow_up]\nend = 2020-12-31", encoding="utf-8-sig")
    assert read_study(tmp_path / "study.toml").follow_up.end == "2020-12-31"


def test_changes_set_remove_and_append():
    study = Study().changed({("variables", "x", "kind"): "ordinal", ("methods", 0): None, ("subset", 9): {}})
    assert study.variables["x"].kind == "ordinal"
    assert [method.kind for method in study.methods] == ["mice"]
    assert len(study.subset) == 1


@pytest.mark.parametrize("typed", [r"'data\new.csv'", r'"data\\new.csv"', r"'.\data\new.csv'", '"data/new.csv"'])
def test_a_path_written_on_windows_holds_anywhere(tmp_path, typed):
    (tmp_path / "study.toml").write_bytes(f'format = "1"\r\n[data]\r\nfile = {typed}\r\n'.encode())
    assert read_study(tmp_path / "study.toml").data.file == str(tmp_path / "data" / "new.csv")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[data]\nfile = "data\\new.csv"', "forward slashes"),
        ('[variables]\nage.band = {kind = "ordinal"}', '"age.band"'),
        ("[amputations]\nrates = [0.3]", "two brackets"),
        ("[data]\nseed = 3", "top of the file"),
    ],
)
def test_what_toml_reads_otherwise_than_meant_is_explained(tmp_path, text, words):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(Refusal, match=words):
        read_study(tmp_path / "study.toml")


def test_the_page_on_the_study_file_names_every_key():
    page = (Path(__file__).parents[2] / "docs/study-file.md").read_text(encoding="utf-8")
    code = " ".join(re.findall(r"```.*?```|`.*?`", page, re.DOTALL))
    assert _keys(Section) - set(re.findall(r"\w+", code)) == set()
