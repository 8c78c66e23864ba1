import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QTableView

from engine.study.dif import Contrast
from engine.study.regression import Interaction, Regression
from tests.gui.driving import click, find, settle, words
from tests.gui.forms import cells, choose, click_row, codes, enter, shown, tick

BATTERY = {"kind": "dif", "items": ["t1", "t2", "t3", "t4"], "groups": {"smoker": 1}}


def test_the_outcome_proposes_the_model_and_the_rows_kept_are_counted(visit):
    page = visit("analysis")
    assert codes(page) == ["no-outcome", "no-predictors"]
    choose(page, "Outcome", "died")
    assert (shown(page, "Model"), shown(page, "Event")) == ("Logistic", "1")
    tick(page, "Predictors", "weight", "age")
    assert codes(page) == []
    assert "With imputation the model keeps all 600 rows. Without, it would keep 400, or 33% fewer." in words(page)
    choose(page, "Outcome", "age")
    assert page.state.study.analysis == Regression(outcome="age", predictors=("weight",), crude=True)


@pytest.mark.parametrize(
    ("other", "cases", "sentence"),
    [
        ({"predictors": ["age", "weight"]}, 400, "Without, it would keep 400, or 33% fewer."),
        ({"predictors": ["weight"]}, 600, "The model keeps all 600 rows, and none of them has a gap."),
    ],
    ids=["wider", "unrelated"],
)
def test_of_several_analyses_the_rows_counted_are_those_of_the_run(visit, window, other, cases, sentence):
    first = {"kind": "regression", "name": "First", "outcome": "height", "predictors": ["age"]}
    page = visit("analysis", analysis=[first, first | other | {"name": "Second"}], methods=[{"kind": "none"}])
    assert sentence in words(page)
    window.run()
    settle()
    estimates = window.project.results.tables["estimates"]
    assert set(estimates[estimates["analysis"] == "First"]["n"]) == {cases}


def test_a_fault_in_another_analysis_leaves_the_rows_counted(visit):
    first = {"kind": "regression", "name": "First", "outcome": "height", "predictors": ["weight"]}
    page = visit("analysis", analysis=[first, first | {"name": "Second", "predictors": ["weight", "gone"]}])
    assert "Without, it would keep 400" in words(page)


def test_questions_are_asked_here_and_go_when_answered(visit):
    page = visit("analysis", analysis={"kind": "regression", "predictors": ["school"]})
    choose(page, "Outcome", "status")
    assert codes(page) == ["event", "codes-or-numbers"]
    click(page, "Ordered categories")
    assert (codes(page), shown(page, "Event")) == (["event"], "")
    choose(page, "Event", "dead")
    assert codes(page) == []


def test_a_predictor_or_model_that_goes_takes_its_settings_with_it(visit):
    analysis = {"kind": "regression", "model": "logistic", "outcome": "died", "predictors": ["age", "waist", "smoker"]}
    page = visit("analysis", data={"site": "site"}, analysis=analysis)
    choose(page, "Sites", "Meta-analysis, random effects")
    choose(page, "Exposure", "age")
    click(page, "Expert settings: curves, interactions and errors")
    choose(page, "Add the square of", "waist")
    choose(page, "Use a spline for", "age")
    enter(page, "Knots for age", "12")
    assert codes(page) == ["limit"]
    enter(page, "Knots for age", "3")
    click(page, "Add an interaction")
    assert "not-among" not in codes(page) and "interaction" not in codes(page)
    choose(page, "The effect of", "age")
    choose(page, "Differs by", "smoker")
    click(page, "Firth's penalty")
    spec = page.state.study.analysis
    assert (spec.splines, spec.interactions, spec.firth) == (
        {"age": 3},
        (Interaction(variable="age", by="smoker"),),
        True,
    )
    tick(page, "Predictors", "age")
    choose(page, "Model", "Poisson")
    left = {"model": "poisson", "predictors": ["waist", "smoker"], "squares": ["waist"], "sites": "random"}
    assert page.state.study.analysis == Regression(**analysis | left)


def test_a_name_that_the_data_lack_is_listed_so_that_it_can_be_unticked(visit):
    page = visit("analysis", analysis={"kind": "regression", "outcome": "age", "predictors": ["waist", "gone"]})
    assert cells(find(page, "Predictors", QTableView))[0] == ["gone", "not in the data"]
    tick(page, "Predictors", "gone")
    assert codes(page) == []


def test_items_are_ticked_in_a_run_and_their_categories_follow_the_cuts(visit, frame):
    page = visit("analysis", "screening")
    assert codes(page) == ["few-items", "no-groups"]
    tick(page, "Items", "t1")
    click_row(find(page, "Items", QTableView), "t4", Qt.KeyboardModifier.ShiftModifier)
    tick(page, "Grouping variables", "smoker")
    assert (shown(page, "Focal group"), shown(page, "Reference group"), codes(page)) == ("1", "0", [])
    click(page, "Change how scores are cut")
    choose(page, "Cut at quantiles", "t1", "t2")
    choose(page, "Type the cuts for", "t1")
    enter(page, "Cuts for t1", "20")
    assert page.state.study.analysis.cuts == {"t1": (20,), "t2": "quantiles"}
    item, _, count, scores = cells(find(page, "Categories of each item", QTableView))[0]
    assert (item, count) == ("t1", "2")
    assert f"to 19 ({(frame.t1 < 20).sum()})" in scores


def test_a_group_with_several_levels_asks_for_its_reference(visit):
    page = visit("analysis", "screening", analysis=BATTERY | {"groups": {}})
    tick(page, "Grouping variables", "race")
    assert (codes(page), shown(page, "Focal groups")) == (["reference-level"], "Black")
    choose(page, "Reference group", "White")
    assert codes(page) == []
    choose(page, "Focal groups", "Asian")
    assert page.state.study.analysis.groups == {"race": Contrast(focal=("Black", "Asian"), reference="White")}
    choose(page, "Reference group", "Black")
    assert page.state.study.analysis.groups == {"race": Contrast(focal="Asian", reference="Black")}


def test_an_item_that_goes_takes_its_settings_with_it(visit):
    said = {"reversed": ["t4"], "studied": ["t4"], "anchors": ["t1", "t4"], "cuts": {"t4": "quantiles"}}
    page = visit("analysis", "screening", analysis=BATTERY | said)
    tick(page, "Items", "t4")
    spec = page.state.study.analysis
    assert (spec.reversed, spec.studied, spec.anchors, spec.cuts, codes(page)) == ((), None, ("t1",), {}, [])


def test_a_stress_test_chooses_between_the_analyses(visit):
    page = visit("analysis", "stress_test", analysis=BATTERY)
    tick(page, "Predictors for imputation", "age")
    assert page.state.study.imputation.auxiliary == ("age",)
    choose(page, "Result to put to the test", "A regression")
    choose(page, "Outcome", "waist")
    tick(page, "Predictors", "weight")
    assert "The test starts from complete data: 400 of the 600 rows." in words(page)


def test_what_is_still_to_choose_is_asked_for_beside_next_and_the_lists_keep_their_place(visit, window):
    page = visit("analysis", "screening")
    assert not page.panel.isVisible()
    assert "Choose at least one grouping variable." in window.status.text()
    assert not window.next_button.isEnabled()
    items = find(page, "Items", QTableView)
    height = items.height()
    tick(page, "Items", "t1", "t2", "t3")
    tick(page, "Grouping variables", "smoker")
    assert (items.height(), window.status.text()) == (height, "")


def test_an_answer_keeps_the_focus_on_the_page_and_can_be_undone_from_anywhere(visit, window):
    page = visit("analysis", analysis={"kind": "regression", "outcome": "age", "predictors": ["school"]})
    assert not window.menuBar().undo.isEnabled()
    click(page, "Amounts or counts")
    assert page.isAncestorOf(window.focusWidget())
    answered = window.state.study
    click(window, "Next")
    window.menuBar().undo.trigger()
    settle()
    assert (window.step, codes(page), window.menuBar().undo.isEnabled()) == ("analysis", ["codes-or-numbers"], False)
    window.menuBar().redo.trigger()
    assert (window.state.study, window.menuBar().redo.isEnabled()) == (answered, False)


def test_undo_brings_back_the_task(visit, window):
    visit("task", "screening", analysis=BATTERY)
    before = window.state.study
    click(window, "Compare imputation methods by simulation")
    window.menuBar().undo.trigger()
    assert (window.step, window.state.task, window.state.study) == ("task", "screening", before)


def test_another_study_starts_with_no_search_left_over(visit):
    find(visit("analysis"), "Search: Predictors", QLineEdit).setText("age")
    assert find(visit("analysis"), "Search: Predictors", QLineEdit).text() == ""
