"""Each task, from choosing a file to the exported PDF, by the controls that a user would press."""

import pandas as pd
import pytest
from pypdf import PdfReader
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QHeaderView, QLineEdit, QWidget

import main
from engine.run.archive import load_results
from engine.study.file import read_study
from gui.forms.lists import SearchBox
from gui.steps import TASKS, steps_for
from resources.examples import EXAMPLES
from tests.gui.driving import click, find, go_on, name_of, press, settle, wait_until, words
from tests.gui.forms import choose, enter, tick
from tests.gui.small_studies import ITEMS, regression_study


def start(window, user, task, data_file):
    click(window, TASKS[task][0])
    assert not window.next_button.isEnabled()
    user.will(data_file)
    click(window, "Choose a file…")
    go_on(window, "analysis")


def state_regression(window):
    choose(window.page, "Outcome", "pressure")
    tick(window.page, "Predictors", "weight", "age")


def state_dif(window):
    tick(window.page, "Items", *ITEMS)
    tick(window.page, "Grouping variables", "deaf")


def finish(window, user, folder):
    """Run, read every section, export, and check the numbers against the command line's. Returns the PDF's text."""
    go_on(window, "review")
    assert "second" in window.page.time.text()
    go_on(window, "results")
    assert window.page.sections.currentRow() == 0
    assert window.project.report.sections[0].blocks[0].text in words(window.page)
    go_on(window, "export")
    for name in ("Word report", "Excel workbook", "Figures (PNG, SVG and PDF)"):
        click(window, name)
    enter(window.page, "Folder", str(folder / "wizard"))
    click(window, "Export the report")
    user.will(folder / "study.toml")
    window.menuBar().save.trigger()
    user.wait()

    assert main.main(["run", str(folder / "study.toml"), "--out", str(folder / "command"), "--tables-only"]) == 0
    assert pd.read_csv(folder / "wizard" / "estimates.csv")["estimate"].notna().all()
    for table in (folder / "command").glob("*.csv"):
        assert (folder / "wizard" / table.name).read_bytes() == table.read_bytes()
    return " ".join(page.extract_text() for page in PdfReader(folder / "wizard" / "report.pdf").pages)


def test_a_cohort_with_gaps(window, user, data_file, tmp_path):
    start(window, user, "cohort", data_file)
    state_regression(window)
    assert "weight" in finish(window, user, tmp_path)
    assert set(window.project.results.tables["estimates"]["method"]) == {"none", "mice"}

    user.will(tmp_path / "imputed")
    choose(window.page, "For use in", "Stata (mi import flong)")
    click(window, "Save imputed data sets…")
    imputed = pd.read_stata(tmp_path / "imputed.dta")
    assert len(imputed) == 51 * 400
    assert imputed["weight"][400:].notna().all()


def test_item_bias(window, user, data_file, tmp_path):
    start(window, user, "screening", data_file)
    state_dif(window)
    assert "q1" in finish(window, user, tmp_path)

    user.will(tmp_path / "abilities.csv")
    click(window, "Save ability scores…")
    assert len(pd.read_csv(tmp_path / "abilities.csv")) == 400


def test_a_stress_test(window, user, data_file, tmp_path):
    start(window, user, "stress_test", data_file)
    state_dif(window)
    go_on(window, "amputation")
    enter(window.page, "Shares to remove", "20%")
    window.state.edit({("amputations", 1): None, ("analysis", "studied"): ["q1"]})
    assert "20%" in finish(window, user, tmp_path)


def test_a_simulation(window, user, data_file, tmp_path):
    start(window, user, "simulation", data_file)
    state_regression(window)
    go_on(window, "synthesis")
    enter(window.page, "Repetitions", "5")
    go_on(window, "amputation")
    choose(window.page, "Remove values of", "weight")
    assert "overage" in finish(window, user, tmp_path)


def test_going_back_loses_nothing_and_a_change_reaches_the_results(window, user, data_file):
    start(window, user, "cohort", data_file)
    state_regression(window)
    go_on(window, "results")
    study = window.state.study

    click(window, "Step 1: Task")
    click(window, TASKS["screening"][0])
    assert window.state.study.data == study.data
    click(window, "Step 1: Task")
    click(window, TASKS["cohort"][0])
    assert window.state.study == study
    assert window.project.results_current

    click(window, "Step 5: Analysis")
    tick(window.page, "Predictors", "age")
    go_on(window, "results")
    assert set(window.project.results.tables["estimates"]["term"]) == {"intercept", "weight"}


@pytest.mark.parametrize("task", TASKS)
def test_settings_for_another_file_are_cleared_in_one_click_and_can_be_brought_back(window, user, data_file, task):
    other = data_file.with_name("other.csv")
    pd.read_csv(data_file).add_prefix("new_").to_csv(other, index=False)
    start(window, user, task, data_file)
    blank = window.state.study
    (state_dif if blank.analysis.kind == "dif" else state_regression)(window)
    searches = window.page.findChildren(SearchBox)
    searches[0].setText("q")
    window.open(other)
    settle()
    click(window, "Step 5: Analysis")
    stale = window.state.study
    assert len(window.page.panel.findings) == 1
    assert not searches[0].text()

    click(window, "Start afresh with these data")
    assert window.state.study == blank.model_copy(update={"data": stale.data})
    assert not window.page.panel.findings
    window.undo()
    assert window.state.study == stale


def test_unsaved_results_of_another_task_are_not_replaced_unasked(finished, user, tmp_path):
    window, results = finished, finished.project.results
    click(window, "Step 1: Task")
    click(window, TASKS["screening"][0])
    go_on(window, "analysis")
    state_dif(window)
    go_on(window, "review")
    user.will("Cancel")
    click(window, "Run")
    assert (window.step, window.project.results) == ("review", results)

    user.will("Save results…", tmp_path / "first.lacuna")
    click(window, "Run")
    wait_until(lambda: window.step == "results")
    assert load_results(tmp_path / "first.lacuna").study == results.study
    assert window.project.results.study.task == "screening"


def test_the_review_never_shows_the_running_time_of_earlier_settings(window, data_file):
    window.load(regression_study(data_file))
    settle()
    assert "3 imputations" in window.page.work.text()
    window.go_to("imputation")
    window.state.edit({("methods", 1, "imputations"): 7})
    settle()
    window.go_to("review")
    assert (window.page.time.text(), window.page.work.text()) == ("Estimating…", "")
    settle()
    assert "7 imputations" in window.page.work.text()


def test_an_impossible_choice_is_explained_on_its_page_and_blocks_the_way(window, user, data_file):
    start(window, user, "screening", data_file)
    tick(window.page, "Items", "q1", "q2")
    tick(window.page, "Grouping variables", "deaf")
    assert not window.next_button.isEnabled()
    assert "three" in window.status.text()

    click(window, "Back")
    assert window.next_button.isEnabled()
    window.run()
    settle()
    assert (window.step, window.project.results) == ("review", None)

    click(window, "Go to Analysis")
    tick(window.page, "Items", "q3")
    assert window.next_button.isEnabled()
    assert not window.page.panel.isVisible()


def test_next_waits_for_the_check_of_a_change_made_just_before(window, user, data_file):
    start(window, user, "screening", data_file)
    state_dif(window)
    window.state.edit({("analysis", "items"): ["q1"]})
    press(window.next_button)
    settle()
    assert window.step == "analysis"


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.path.stem)
def test_an_example_is_running_after_two_clicks(window, example):
    press(find(window, example.title))
    wait_until(lambda: window.step == "review")
    press(find(window, "Run"))
    wait_until(lambda: window.step == "run")
    assert window.state.study == read_study(example.path)
    assert [name for name, step in window.side_bar.buttons.items() if step.isVisible()] == steps_for(example.task)


@pytest.mark.parametrize("example", [EXAMPLES[0], EXAMPLES[-2], EXAMPLES[-1]], ids=lambda example: example.task)
def test_every_control_has_a_name_and_takes_the_keyboard(window, example):
    window.open(example.path)
    settle()
    for step in steps_for(example.task)[:-3]:
        window.go_to(step)
        settle()
        kinds = QAbstractButton | QComboBox | QLineEdit | QAbstractItemView
        controls = [each for each in window.centralWidget().findChildren(QWidget) if isinstance(each, kinds)]
        controls = [each for each in controls if each.isVisible() and not isinstance(each, QHeaderView)]
        controls = [each for each in controls if not each.inherits("QTableCornerButton")]
        controls = [each for each in controls if not each.objectName().startswith("qt_")]
        assert [each for each in controls if not name_of(each)] == [], step
        assert [name_of(each) for each in controls if not each.focusPolicy().value & 1] == [], step
        assert window.minimumSizeHint().width() <= 1366


def test_a_study_with_several_analyses_keeps_them_all(window, user, data_file, tmp_path):
    model = {"kind": "regression", "outcome": "pressure"}
    analyses = [
        model | {"name": "Crude", "predictors": ["weight"]},
        model | {"name": "Adjusted", "predictors": ["weight", "age", "deaf"]},
    ]
    study = regression_study(data_file, analysis=analyses)
    window.load(study)
    settle()
    assert "Adjusted: Linear regression of pressure on weight, age and deaf." in words(window.page)
    window.go_to("analysis")
    settle()
    assert "You are editing the first, “Crude”. Lacuna also runs and saves “Adjusted”" in words(window.page)
    tick(window.page, "Predictors", "age")
    assert "Adjusted" in finish(window, user, tmp_path)

    first, second = read_study(tmp_path / "study.toml").analyses
    assert (first.name, first.predictors, second) == ("Crude", ("weight", "age"), study.analyses[1])
    estimates = window.project.results.tables["estimates"]
    assert estimates.groupby("analysis")["term"].nunique().to_dict() == {"Crude": 3, "Adjusted": 4}
