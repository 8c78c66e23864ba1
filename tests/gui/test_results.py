"""The results on screen."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QTableWidgetSelectionRange

from engine.report.document import Cell, Chart, Drawing, Heading, ReportSection, Table, TableRow
from gui.pages.run import roughly
from gui.views.chart import ChartView
from gui.views.section import SectionView
from gui.views.table import Grid
from gui.widgets.layout import tooltip
from tests.gui.driving import click, find, settle, words
from tests.gui.forms import enter
from tests.gui.small_studies import regression_study, run_to_results


def line(name, value=None, role="plain"):
    return TableRow((Cell(name), Cell("" if value is None else str(value), value)), role)


TABLE = Table(
    "odds",
    "Table 1. <b>Odds</b>",
    (Heading("Term", "left"), Heading("OR", spanner="MICE")),
    (
        line("age", 10.5),
        line("smoking", role="group"),
        line("former", 3.0, "level"),
        line("current", 2.0, "level"),
        line("unknown"),
        line("=1+1", 9.0),
    ),
)


@pytest.fixture
def show(window):
    def show(*blocks):
        view = SectionView(ReportSection("Section", blocks), window.filing)
        window.page.body.addWidget(view)
        settle()
        return view

    return show


def names(grid):
    settle()
    return [grid.item(row, 0).text().strip() for row in range(grid.rowCount())]


def test_a_table_sorts_by_number_and_keeps_levels_with_their_group(show):
    grid = show(TABLE).findChild(Grid)
    header = grid.horizontalHeader()
    place = header.rect().bottomLeft()
    place.setX(header.sectionPosition(1) + header.sectionSize(1) // 2)
    orders = []
    for _ in range(3):
        QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=place)
        orders.append(names(grid))
    assert orders == [
        ["smoking", "current", "former", "=1+1", "age", "unknown"],
        ["age", "=1+1", "smoking", "former", "current", "unknown"],
        ["age", "smoking", "former", "current", "unknown", "=1+1"],
    ]


def test_long_text_wraps_to_fit_the_window(show):
    rows = (TableRow((Cell("a long note " * 30), Cell("a long place " * 10), Cell("12", 12))),)
    headings = (Heading("Note", "left"), Heading("Where", "left"), Heading("Times"))
    grid = show(Table("notes", "Notes", headings, rows)).findChild(Grid)
    assert grid.horizontalScrollBar().maximum() == 0
    assert grid.rowHeight(0) > 3 * grid.fontMetrics().height()


def test_a_table_copies_with_its_headers_as_sorted(show):
    view = show(TABLE)
    click(view, "Copy table")
    assert QApplication.clipboard().text().startswith("Term\tMICE: OR\nage\t10.5\n")
    assert "<th" in QApplication.clipboard().mimeData().html()

    grid = view.findChild(Grid)
    grid.setFocus()
    grid.setCurrentCell(0, 1)
    QTest.keyClick(grid, Qt.Key.Key_Space)
    grid.clearSelection()
    grid.setRangeSelected(QTableWidgetSelectionRange(1, 1, 2, 1), True)
    QTest.keyClick(grid, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == "MICE: OR\n2.0\n3.0\n"
    QApplication.clipboard().clear()


def test_a_figure_switches_zooms_and_saves(show, user, tmp_path):
    views = {
        name: Drawing(lambda figure, name=name: figure.add_subplot().figure.set_facecolor(name), 2, 1)
        for name in ("red", "blue")
    }
    view = show(Chart("colours", "Figure 1. Colours", "", views, "item")).findChild(ChartView)
    picture = view.canvas.picture
    width = picture.pixmap().width()
    assert picture.pixmap().toImage().pixelColor(5, 5).name() == "#ff0000"

    QTest.keyClick(find(view, "Item", type(view.switch)), Qt.Key.Key_Down)
    click(view, "Zoom in")
    click(view, "Zoom in")
    assert picture.pixmap().toImage().pixelColor(5, 5).name() == "#0000ff"
    assert picture.pixmap().width() == pytest.approx(2 * width, abs=2)

    user.will(tmp_path / "figure.svg")
    view.save_as("svg")
    user.wait()
    assert "#0000ff" in (tmp_path / "figure.svg").read_text()


def test_results_are_marked_as_out_of_date_until_the_change_is_undone(finished):
    study = finished.state.study
    finished.state.edit({("seed",): 99})
    assert "Out of date" in words(finished.page)
    finished.go_to("export")
    assert "Out of date" in words(finished.page)
    assert "up to date" in words(finished.page.people)
    click(finished, "Undo the changes")
    assert finished.state.study == study
    assert "Out of date" not in words(finished.page)


def test_a_change_during_the_run_makes_its_results_out_of_date(window, data_file):
    window.load(regression_study(data_file))
    settle()
    window.run()
    window.state.edit({("seed",): 99})
    settle()
    assert "Out of date" in words(window.page)


def test_a_new_title_needs_no_new_run(finished):
    finished.go_to("review")
    enter(finished.page, "Title", "Pressure")
    assert finished.project.report.title == "Pressure"
    click(finished, "See the results")


def test_one_click_runs_as_many_imputations_as_are_needed(window, data_file):
    run_to_results(window, regression_study(data_file, imputations=2, seed=3))
    estimates = window.project.results.tables["estimates"]
    needed = int(estimates[estimates["term"] != "intercept"]["imputations_needed"].max())
    assert needed > 2
    click(window, f"Run with {needed} imputations")
    assert window.project.results_current
    assert window.project.results.tables["estimates"]["imputations"].max() == needed


def test_names_that_look_like_markup_are_shown_as_typed(window, data_file):
    typed = "<b>x</b> $y$ &Skåne"
    run_to_results(window, regression_study(data_file, title=typed, variables={"weight": {"label": typed}}))
    for section in range(window.page.sections.count()):
        window.page.sections.setCurrentRow(section)
        settle()
    window.go_to("review")
    holding = [label for label in window.findChildren(QLabel) if typed in label.text()]
    assert len(holding) > 1
    assert {label.textFormat() for label in holding} == {Qt.TextFormat.PlainText}
    assert QTextDocumentFragment.fromHtml(tooltip(typed)).toPlainText() == typed


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.2, "a few seconds"), (23, "about 25 seconds"), (55, "about 1 minute"), (7000, "about 2 hours")],
)
def test_durations_are_rounded(seconds, text):
    assert roughly(seconds) == text
