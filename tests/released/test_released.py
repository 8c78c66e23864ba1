"""Files that a released Lacuna saved, from simulated data. They are never rewritten: a new format gets a new folder."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from engine.cohort.cohort import open_cohort
from engine.report.build import build_report
from engine.run.archive import load_results, save_results, unpack
from engine.run.runner import run_study
from engine.study.file import read_study, study_text
from tests.report.runs import screen_text

HERE = Path(__file__).parent
STUDIES = sorted(HERE.glob("format-*/*.toml"))
each_study = pytest.mark.parametrize("path", STUDIES, ids=lambda path: f"{path.parent.name}/{path.stem}")
each_results = pytest.mark.parametrize("path", sorted(HERE.glob("format-*/*.lacuna")), ids=lambda path: path.stem)


def test_every_task_is_there():
    assert {read_study(path).task for path in STUDIES} == {"cohort", "screening", "stress_test", "simulation"}


@each_study
def test_a_study_keeps_its_settings_and_gives_the_same_unimputed_estimates(path):
    study, saved = read_study(path), load_results(path.with_suffix(".lacuna"))
    assert saved.study == study
    settings = tomllib.loads(path.read_text(encoding="utf-8"))
    written = tomllib.loads(study_text(study, path.parent))
    for method in written["methods"]:
        assert method.pop("compatible", True)  # a later key, which takes its default
    assert written | {"format": settings["format"]} == settings
    now, then = (
        run_study(study, open_cohort(study), workers=1, resume=False).tables["estimates"],
        saved.tables["estimates"],
    )
    assert now["term"].tolist() == then["term"].tolist()
    if study.synthesis is None:
        fixed = then["rate"].isna() & (then["method"] == "none")
        assert now["estimate"][fixed].tolist() == pytest.approx(then["estimate"][fixed].tolist(), abs=2e-3, nan_ok=True)


def methods_text(results):
    (section,) = [section for section in build_report(results).sections if section.title == "Methods"]
    return " ".join(paragraph.text for paragraph in section.blocks)


@each_results
def test_saved_results_open_with_every_table_column_and_value(path):
    results, stored = load_results(path), unpack(path)
    assert list(results.tables) == list(stored["tables"])
    for name, columns in stored["tables"].items():
        for key, column in columns.items():
            values = [column["texts"][code] for code in column["codes"]] if isinstance(column, dict) else column
            np.testing.assert_array_equal(results.tables[name][key].tolist(), values)
    assert len(build_report(results).sections) > 5


@each_results
def test_old_results_saved_again_give_the_same_report_and_claim_nothing_newer(path, tmp_path):
    save_results(results := load_results(path), tmp_path / path.name)
    text = screen_text(build_report(load_results(tmp_path / path.name)))
    assert text == screen_text(build_report(results))
    assert "compatible" not in text.lower()
    assert "run in Lacuna 0.1.0" in text


def test_the_methods_text_of_format_1_tells_what_that_version_did():
    text = methods_text(load_results(HERE / "format-1/cohort.lacuna"))
    assert "predictive mean matching for Systolic pressure" in text
    assert "Lacuna 0.1.0, which did not impute from the analysis model" in text
    assert "multinomial logistic regression for Gait speed" in methods_text(
        load_results(HERE / "format-1/simulation.lacuna")
    )


def test_curves_interactions_and_exclusions_of_format_1_keep_their_labels():
    results = load_results(HERE / "format-1/survival.lacuna")
    lines = screen_text(build_report(results)).split("\n")
    assert {"Spline 2", "Age (non-linear)", "Age × school", "Age, spline 1 × school: secondary"} <= set(lines)
    text = methods_text(results)
    assert "Of 400 rows, 395 remained after leaving out 5 (Years followed is missing)." in text
    assert "spline of Age has knots at 43.91, 55.93, 62.37 and 74.06." in text
    assert "ties handled by Efron’s method" in text and "its own baseline hazard" in text
