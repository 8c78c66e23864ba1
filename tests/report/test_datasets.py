import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.cohort.cohort import open_cohort
from engine.findings import Refusal
from engine.report.datasets import formats
from engine.report.datasets.export import LAYOUTS, write_abilities, write_imputed
from engine.report.datasets.formats import legal_names
from engine.results import People
from engine.run.runner import run_study
from engine.study.study import Study
from tests.data_files import opened, shown

ROWS, IMPUTATIONS = 60, 3


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rng = np.random.default_rng(4)
    weight = rng.normal(75, 10, ROWS).round(1)
    frame = pd.DataFrame(
        {
            "id": [f"{place:03}" for place in range(ROWS)],
            "Âge (années)": rng.uniform(60, 90, ROWS).round(1),
            "weight": np.where(np.arange(ROWS) % 5 == 1, np.nan, weight),
            "school": np.where(np.arange(ROWS) % 7 == 2, "", rng.choice(["low", "medium", "high"], ROWS)),
            "score": (weight / 10 + rng.normal(size=ROWS)).round(2),
            "seen": "2020-01-31",
            "crp": ["<5", *map(str, range(6, ROWS + 5))],
            "=remark": [f"=SUM(A{place}) é" for place in range(ROWS)],
            "patient_id": np.arange(ROWS) + 70,
            "consent": ["no", *["yes"] * (ROWS - 1)],
        }
    )
    path = tmp_path_factory.mktemp("run") / "cohort.csv"
    frame.to_csv(path, index=False)
    study = Study.model_validate(
        {
            "data": {"file": str(path), "missing_codes": [99]},
            "variables": {"school": {"kind": "ordinal", "levels": ["low", "medium", "high"], "label": "Schooling"}},
            "subset": [{"variable": "consent", "levels": ["yes"]}],
            "derived": [{"name": "log_weight", "kind": "log", "inputs": ["weight"]}],
            "analysis": {
                "kind": "regression",
                "model": "linear",
                "outcome": "score",
                "predictors": ["weight", "school"],
            },
            "methods": [{"kind": "none"}, {"kind": "mice", "imputations": IMPUTATIONS, "iterations": 2}],
        }
    )
    cohort = open_cohort(study)
    return run_study(study, cohort, workers=1), cohort, frame[1:]


def exported(run, folder, layout):
    path = folder / f"imputed{LAYOUTS[layout].suffix}"
    write_imputed(*run[:2], "mice", layout, path)
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_original_comes_first_and_each_imputation_follows(run, tmp_path, layout):
    frame = run[2]
    long = opened(exported(run, tmp_path, layout), {"crp": {"kind": "nominal"}})
    sets = {name: np.array(shown(long[name]), dtype=object).reshape(IMPUTATIONS + 1, -1) for name in long}
    numbered, row = list(long)[:2]
    assert (numbered, row) == {"stata": ("imputation", "row"), "spss": ("Imputation_", "row"), "r": (".imp", ".id")}[
        layout
    ]
    assert (range(IMPUTATIONS + 1) == sets[numbered].T).all() and (sets[row] == range(2, ROWS + 1)).all()
    weight = sets["weight"].astype(float)
    assert np.array_equal(weight[0], frame["weight"], equal_nan=True)
    assert np.array_equal(weight[1:], run[0].people.imputations["", "mice"].values("weight"))
    assert np.allclose(sets["log_weight"].astype(float), np.log(weight), equal_nan=True)
    assert sets["school"][0].tolist() == [level or None for level in frame["school"]] and sets["school"][1:].all()
    assert (long["school"].variable.levels, long["school"].variable.label) == (("low", "medium", "high"), "Schooling")
    assert long["Age_annees"].variable.label == "Âge (années)"
    assert (sets["seen"] == "2020-01-31").all() and (sets["remark"] == frame["=remark"].to_numpy()).all()
    assert long.source.cell_text(6, 2) == "007" and (sets["crp"] == frame["crp"].to_numpy()).all()


def test_pooling_the_exported_sets_by_hand_gives_the_estimates(run, tmp_path):
    long = pd.read_stata(exported(run, tmp_path, "stata"))
    fits = []
    for _, part in long[long["imputation"] > 0].groupby("imputation"):
        design = np.column_stack(
            [np.ones(len(part)), part["weight"], part["school"] == "medium", part["school"] == "high"]
        )
        fits.append(np.linalg.lstsq(design, part["score"])[0])
    estimates = run[0].tables["estimates"].query("method == 'mice'")
    assert np.allclose(np.mean(fits, axis=0), estimates["estimate"])


def test_an_identifier_that_equals_a_missing_code_is_kept(run, tmp_path):
    long = pd.read_stata(exported(run, tmp_path, "stata"))
    assert long["patient_id"].tolist() == run[2]["patient_id"].tolist() * (IMPUTATIONS + 1)


def test_spss_is_told_each_level_of_measurement(run, tmp_path):
    measures = pyreadstat.read_sav(exported(run, tmp_path, "spss"), metadataonly=True)[1].variable_measure
    assert [measures[name] for name in ("Imputation_", "weight", "school")] == ["nominal", "scale", "ordinal"]


def test_ability_scores_stand_beside_the_data_and_text_is_no_formula(run, tmp_path):
    scores = pd.DataFrame(
        {"group": ["sex", "race"], "method": "none", "row": [7, 2], "ability": [-0.5, 1.5], "se": 0.25}
    )
    write_abilities(replace(run[0], people=People(abilities=scores)), run[1], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == ROWS and rows[2]["ability_race"] == "1.5" and rows[0]["crp"] == "<5"
    picked = [rows[7][name] for name in ("id", "seen", "ability_sex", "ability_se_sex", "ability_race", "'=remark")]
    assert picked == ["007", "2020-01-31", "-0.5", "0.25", "", "'=SUM(A7) é"]


def test_an_input_file_is_never_overwritten_under_any_name(run, tmp_path):
    link = tmp_path / "other.dta"
    link.hardlink_to(run[0].study.data.file)
    before = link.read_bytes()
    with pytest.raises(Refusal, match="never changes"):
        write_imputed(*run[:2], "mice", "stata", link)
    assert link.read_bytes() == before


def test_other_data_or_a_method_that_imputes_nothing_is_refused(run, tmp_path):
    run[2].to_csv(tmp_path / "edited.csv", index=False)
    with pytest.raises(Refusal, match="have changed"):
        write_imputed(run[0], opened(tmp_path / "edited.csv"), "mice", "r", tmp_path / "a.rds")
    with pytest.raises(Refusal, match="no data sets"):
        write_imputed(*run[:2], "none", "r", tmp_path / "a.rds")


def test_a_failed_write_leaves_the_old_file(run, tmp_path, monkeypatch):
    def fill_the_disk(_, path):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setitem(formats.WRITERS, "r", fill_the_disk)
    (tmp_path / "imputed.rds").write_text("old")
    with pytest.raises(OSError, match="No space"):
        exported(run, tmp_path, "r")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_legal_name_is_never_taken_by_another_column():
    names = legal_names(["imputation", "row", "a b", "a_b", "row", "2nd", "if", "体重"], "stata")
    assert names == ["imputation", "row", "a_b_2", "a_b", "row_2", "v_2nd", "v_if", "v6"]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.text(max_size=70) | st.sampled_from(["with", "_n", "str5", "A", "a", "x" * 70, "x" * 71, "b."]), max_size=8
    )
)
def test_any_names_become_ones_that_the_formats_accept(tmp_path_factory, names):
    for layout, write in (("stata", pyreadstat.write_dta), ("spss", pyreadstat.write_sav)):
        legal = legal_names([LAYOUTS[layout].imputation, "row", *names], layout)
        path = tmp_path_factory.mktemp("names") / "a"
        write(pd.DataFrame([np.zeros(len(legal))], columns=legal), path)
        assert list(opened(path)) == legal
