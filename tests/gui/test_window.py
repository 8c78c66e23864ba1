"""The frame: starting, help, themes, and work done off the interface thread."""

import re
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import QEvent, QObject, QUrl
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from engine import __version__
from gui.runtime.worker import Worker
from gui.shell.about import About
from gui.shell.manual import Manual, manual_pages
from gui.steps import STEPS, TASKS, help_page
from gui.widgets import theme
from resources import FOLDER, manual_folder
from tests.gui.driving import click, settle, words
from tests.gui.small_studies import regression_study, write_cohort

FIRST_PAGE = """
import sys
from PySide6.QtWidgets import QApplication
import gui.shell.window
from gui.app import open_window
gui.shell.window.load_libraries = lambda: None
application = QApplication([])
open_window()
print(*{"numpy", "pandas", "scipy", "matplotlib"} & set(sys.modules))
gui.runtime.worker.wait_for_threads()
"""


def test_the_first_page_needs_no_numerical_library():
    started = subprocess.run([sys.executable, "-c", FIRST_PAGE], cwd=FOLDER.parent, capture_output=True, check=True)
    assert started.stdout.split() == []


def test_a_worker_answers_only_the_newest_request():
    owner, gate, answers = QObject(), threading.Event(), []
    worker = Worker(owner)
    worker.start(gate.wait, answers.append)
    worker.start(lambda: "displaced", answers.append)
    worker.start(threading.get_ident, answers.append)
    gate.set()
    settle()
    assert len(answers) == 1
    assert answers[0] not in (True, "displaced", threading.get_ident())


def test_a_worker_may_be_deleted_while_it_works():
    owner, gate, answers = QObject(), threading.Event(), []
    Worker(owner).start(gate.wait, answers.append)
    owner.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gate.set()
    settle()
    assert answers == []


def test_a_file_chosen_while_another_is_read_wins(state, data_file):
    state.load(regression_study(data_file))
    state.edit({("data", "file"): str(write_cohort(data_file.with_name("small.csv"), rows=120))})
    settle()
    assert state.source.rows == state.cohort.rows == 120
    assert not state.busy and state.checked.shared


def test_a_data_file_given_at_the_start_opens_on_the_data_page(window, data_file):
    window.open(data_file)
    settle()
    assert (window.step, window.state.source.rows) == ("data", 400)


def test_help_is_one_click_away_and_follows_links(window):
    click(window, "Help on this step")
    manual = window.findChild(Manual)
    assert manual.text.toPlainText().startswith("Using the wizard")
    manual.text.anchorClicked.emit(QUrl("walkthrough-2-item-bias.md"))
    assert manual.contents.currentItem().text() == manual_pages()[manual_folder() / "walkthrough-2-item-bias.md"]


def test_the_manual_has_every_page_that_is_pointed_to():
    pages = manual_pages()
    assert {manual_folder() / help_page(step, task) for step in STEPS for task in TASKS} <= set(pages)
    for page in manual_folder().glob("walkthrough*.md"):
        for link in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists()


def test_about_gives_the_version_and_the_methods(window):
    about = About(window)
    about.show()
    assert f"Version {__version__}" in words(about)


def test_the_chosen_theme_is_remembered(window):
    next(action for action in window.findChildren(QObject) if action.property("text") == "Dark theme").trigger()
    theme.apply_theme("light")
    window.follow_theme()
    assert theme.colours() is theme.DARK


def luminance(name):
    channels = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(name).getRgbF()[:3]]
    return sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), channels, strict=True))


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    grounds = (colours.window, colours.surface, colours.side, colours.stripe, colours.tint, colours.attention_tint)
    pairs = [(ink, ground) for ink in (colours.text, colours.muted, colours.accent) for ground in grounds]
    for pair in (*pairs, (colours.on_accent, colours.accent), (colours.attention, colours.surface)):
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
