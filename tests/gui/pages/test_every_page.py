"""What must hold of all the settings pages, on studies that use every key."""

from typing import get_args

import pytest
from pydantic import BaseModel
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QLineEdit, QScrollArea, QWidget

from engine.study.study import Study
from gui.forms.editor import Editor
from gui.forms.live import LAYOUT_PAUSE, Expert
from gui.steps import position, steps_for
from tests.gui.driving import click, find, name_of, pause, settle, wait_until

MARKUP = "<b>R&D</b>"
REGRESSION = {
    "task": "cohort",
    "data": {"site": "site", "person": "waist", "keep": "first", "missing_codes": [-9, "x, y"]},
    "seed": 2**40,
    "variables": {"site": {"label": MARKUP, "levels": ["c", "B", "A"], "reference": "b", "latest_year": 2020}},
    "subset": [{"variable": "age", "minimum": 20.123456789, "maximum": 99}, {"variable": "smoker", "levels": [0, 1]}],
    "derived": [
        {"name": MARKUP, "kind": "ratio", "inputs": ["weight", "height"], "power": 2},
        {"name": "total", "kind": "sum", "inputs": ["t1", "t2"]},
    ],
    "follow_up": {"entry": 2000, "event_time": "death_year", "end": 2010, "unit": "days"},
    "skips": [{"variable": "cigarettes", "only_if": {"variable": "smoker", "levels": [1]}, "otherwise": 0}],
    "analysis": {
        "kind": "regression",
        "model": "cox",
        "outcome": "died",
        "event": 1,
        "time": "follow_up",
        "predictors": [MARKUP, "age", "smoker"],
        "splines": {"age": 3},
        "interactions": [{"variable": "age", "by": "smoker"}],
    },
    "methods": [{"kind": "mice", "models": {"weight": "normal"}}, {"kind": "cqi"}, {"kind": "mvn"}, {"kind": "none"}],
    "sensitivity": {"variable": "weight", "shifts": [-1 / 3, 1], "where": {"smoker": 1}, "method": "cqi"},
}
ITEM_BIAS = {
    "task": "stress_test",
    "analysis": {
        "kind": "dif",
        "items": ["t1", "t2", "t3", "t4"],
        "groups": {"smoker": 0, "race": {"focal": ["black", "Asian"], "reference": "White"}},
        "anchors": ["t1"],
        "cuts": {"t2": [18, 22], "t3": "quantiles"},
        "keep_dependent": ["t1", "t2"],
    },
    "amputations": [{"mechanism": "weighted", "rates": [1 / 3], "weights": {"age": 1}, "where": {"school": [1, 2]}}],
}
SIMULATION = {
    "task": "simulation",
    "analysis": {"kind": "regression", "outcome": "waist", "predictors": ["age"]},
    "synthesis": {"coefficients": {"intercept": 1 / 3, "age": 2}},
    "amputations": [{"variable": "age"}],
}
UNFINISHED = {
    "task": "simulation",
    "data": {"site": "gone", "sheet": "gone"},
    "subset": [{}],
    "derived": [{"kind": "ratio"}],
    "follow_up": {},
    "skips": [{}],
    "analysis": {"kind": "dif", "items": ["gone"], "groups": {"gone": 1, "age": 3}},
    "methods": [],
    "sensitivity": {},
}
STUDIES = {"regression": REGRESSION, "item bias": ITEM_BIAS, "simulation": SIMULATION, "unfinished": UNFINISHED}


def pages(visit, window, study):
    """Each settings page in turn, with everything unfolded."""
    visit("review", **study)
    for step in steps_for(study["task"]):
        if position("task") < position(step) < position("review"):
            window.go_to(step)
            settle()
            for folded in window.page.findChildren(Expert):
                folded.toggle.setChecked(True)
            settle()
            yield window.page


def tab_stops(page):
    page.take_focus()
    stops = []
    while page.focusNextChild() and page.isAncestorOf(stop := QApplication.focusWidget()) and stop not in stops:
        stops.append(stop)
    return stops


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_the_keyboard_reaches_every_control_and_looking_changes_nothing(visit, window, study):
    opened = None
    for page in pages(visit, window, study):
        opened = opened or window.state.study
        controls = [each for each in page.findChildren(QWidget) if each.isVisible() and not each.focusProxy()]
        controls = [each for each in controls if each.focusPolicy() & Qt.FocusPolicy.TabFocus]
        stops = tab_stops(page)
        assert [name_of(each) for each in controls if each not in stops] == []
        assert [each for each in stops if not name_of(each)] == []
        for line in page.findChildren(QLineEdit):
            line.editingFinished.emit()
        assert {each.textFormat() for each in page.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
        assert page.findChild(QScrollArea).horizontalScrollBar().maximum() == 0
    assert window.state.study == opened
    assert not window.project.modified


def sections(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
        for field in annotation.model_fields.values():
            yield from sections(field.annotation)
    for inner in get_args(annotation):
        yield from sections(inner)


def test_every_key_of_the_study_is_tied_to_a_control(visit, window, monkeypatch, cohort_file):
    tied, at = set(), Editor.at

    def record(editor, *key, **also):
        tied.update((type(editor.value(*key[:end])), part) for end, part in enumerate(key))
        return at(editor, *key, **also)

    monkeypatch.setattr(Editor, "at", record)
    site_files = {
        "data": {"file": "", "files": {"A": str(cohort_file)}},
        "variables": {"site": {"at": {"A": {}}, "value_labels": {"1": "one"}}},
    }
    hot_deck = [{"kind": "none"}, {"kind": "hot_deck"}]
    for study in (REGRESSION | site_files, ITEM_BIAS | {"methods": hot_deck}, SIMULATION):
        list(pages(visit, window, study))
    every = {(section, field) for section in sections(Study) for field in section.model_fields}
    assert {f"{section.__name__}.{field}" for section, field in every - tied} == {
        "Study.format",
        "Data.file",  # by a file chooser
        "Imputation.confirmed",  # by answering a question
        "Data.last_rows",  # likewise
        "Study.analyses",  # the first has its page, and the others are kept
        "Mice.compatible",  # by choosing textbook MICE as the method
        "Cqi.compatible",
        "Regression.name",  # needed only with several
        "Dif.name",
        "Regression.kind",  # with the whole analysis
        "Dif.kind",
        "Contrast.focal",  # together
        "Contrast.reference",
        "Condition.variable",  # with the whole condition
        *(
            f"VariableSettings.{field}" for field in ("kind", "levels", "reference", "missing_codes")
        ),  # for many at once
    }


def test_a_variable_is_picked_and_ticked_by_keyboard_alone(visit):
    page = visit("analysis")
    outcome = find(page, "Outcome", QComboBox)
    QTest.keyClick(outcome, Qt.Key.Key_W)
    QTest.keyClicks(outcome.list.search, "ais")
    QTest.keyClick(outcome.list.search, Qt.Key.Key_Return)
    assert not outcome.list.isVisible()
    search = find(page, "Search: Predictors", QLineEdit)
    page.window().activateWindow()
    settle()
    QTest.keyClicks(search, "eight")
    QTest.keyClick(search, Qt.Key.Key_Down)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Space):
        QTest.keyClick(page.window().focusWidget(), key)
    assert (page.state.study.analysis.outcome, page.state.study.analysis.predictors) == ("waist", ("height",))


def test_a_new_entry_takes_the_focus_and_its_place_in_the_tab_order(visit):
    page = visit("preparation")
    click(page, "Add a condition")
    wait_until(lambda: name_of(QApplication.focusWidget()) == "Keep rows where", 30)
    names = [name_of(stop) for stop in tab_stops(page)]
    assert names[:4] == ["Add a condition", "Remove Condition 1", "Keep rows where", "Add a variable"]


def test_a_page_with_one_entry_opens_at_its_top(visit, window):
    visit("variables", follow_up=REGRESSION["follow_up"], skips=REGRESSION["skips"]).take_focus()
    window.go_next()
    settle()
    pause(5 * LAYOUT_PAUSE)
    bar = window.page.findChild(QScrollArea).verticalScrollBar()
    assert (window.step, bar.value()) == ("preparation", 0)
    assert bar.maximum() > 0


def test_a_button_that_goes_passes_the_focus_to_what_it_opened(visit):
    page = visit("preparation", derived=[{"name": "band", "inputs": ["age"], "cuts": [60]}])
    click(page, "Build follow-up")
    wait_until(lambda: name_of(page.window().focusWidget()) == "Column for the entry", 30)


def test_typing_takes_effect_at_a_pause_and_is_not_disturbed(visit):
    page = visit("amputation", **SIMULATION)
    line = find(page, "Shares to remove", QLineEdit)
    line.selectAll()
    QTest.keyClicks(line, "20, ")
    wait_until(lambda: page.state.study.amputations[0].rates == (0.2,), 30)
    settle()
    assert (page.state.study.amputations[0].rates, line.text(), line.cursorPosition()) == ((0.2,), "20, ", 4)


def test_scrolling_over_a_list_leaves_its_setting_alone(visit):
    model = find(visit("analysis"), "Model", QComboBox)
    model.setFocus()
    how = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(model, QWheelEvent(QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, -120), *how))
    assert model.currentText() == "Linear"
