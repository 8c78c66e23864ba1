"""Every test of the wizard keeps its preferences in a temporary folder, and fails on a leaked thread or process."""

import gc
import threading

import psutil
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from gui.app import open_window
from gui.project.state import StudyState
from gui.widgets.theme import apply_theme
from tests.gui.driving import User
from tests.gui.driving import settle as wait_until_idle
from tests.gui.small_studies import regression_study, run_to_results, write_cohort


def _processes():
    """multiprocessing's resource tracker is one for the whole process, and ends with it."""
    alive = [child for child in psutil.Process().children(recursive=True) if child.status() != psutil.STATUS_ZOMBIE]
    return {child.pid for child in alive if "resource_tracker" not in " ".join(child.cmdline())}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, qtbot):
    folder = tmp_path / "home"
    monkeypatch.setenv("LACUNA_HOME", str(folder))
    monkeypatch.setattr("engine.run.runner.default_folder", lambda: folder / "unfinished")
    apply_theme("light")
    threads, processes = set(threading.enumerate()), _processes()
    yield folder
    wait_until_idle()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()  # a window takes collecting over, and the engine's tests have none
    # Python lists a QThread that ever called it as a dummy; `settle` has seen those end.
    assert not [each for each in set(threading.enumerate()) - threads if not each.name.startswith("Dummy")]
    assert _processes() <= processes


@pytest.fixture
def settle():
    return wait_until_idle


@pytest.fixture
def state(home):
    state = StudyState()
    yield state
    wait_until_idle()


@pytest.fixture
def user(home):
    """Answers the dialogs that a test expects, and fails the test on any other."""
    user = User()
    yield user
    user.finish()


@pytest.fixture
def window(user):
    window = open_window()
    window.resize(1366, 700)
    window.activateWindow()
    wait_until_idle()
    yield window
    window.close_now()
    wait_until_idle()
    window.deleteLater()


@pytest.fixture
def data_file(tmp_path):
    return write_cohort(tmp_path / "work" / "cohort.csv")


@pytest.fixture
def finished(window, data_file):
    """A window on the results of a small regression."""
    run_to_results(window, regression_study(data_file))
    return window
