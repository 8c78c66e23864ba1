"""Saving, reopening, and every way in which things go wrong."""

import errno
import multiprocessing
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.study.file import read_study, write_study
from gui.app import open_window
from gui.project import recovery
from gui.runtime import preferences
from gui.shell.errors import ErrorReporter, log_file
from resources import FOLDER
from resources.examples import EXAMPLES
from tests.gui.driving import click, find, press, settle, wait_until, words
from tests.gui.forms import enter
from tests.gui.small_studies import long_study, regression_study, write_cohort


def save_results(window, user, path):
    user.will(path)
    window.menuBar().save_results.trigger()
    user.wait()


def export_page(window, folder, *formats):
    window.go_to("export")
    for name, box in window.page.formats.items():
        box.setChecked(name in formats)
    enter(window.page, "Folder", str(folder))


@pytest.fixture
def running(window, data_file):
    window.load(long_study(data_file))
    window.run()
    wait_until(multiprocessing.active_children)
    return window


def test_saved_results_open_without_a_run_and_without_the_data(finished, user, data_file, tmp_path):
    summary = finished.project.report.sections[0]
    save_results(finished, user, tmp_path / "kept.lacuna")
    finished.new()
    settle()
    moved = data_file.rename(tmp_path / "moved.csv")
    click(finished, "kept.lacuna")
    assert finished.step == "results"
    assert finished.project.report.sections[0].blocks[0] == summary.blocks[0]
    assert "no longer at" in words(finished.page)

    user.will(moved)
    click(finished, "Find the file…")
    assert finished.project.results_current
    assert finished.state.source.rows == 400
    assert not finished.page.notice.isVisible()


def test_a_changed_data_file_is_pointed_out(finished, user, data_file, tmp_path):
    save_results(finished, user, tmp_path / "kept.lacuna")
    write_cohort(data_file, rows=300)
    finished.open(tmp_path / "kept.lacuna")
    settle()
    assert "the data file has changed" in words(finished.page)


def test_a_run_uses_the_file_as_it_now_is(finished, data_file):
    write_cohort(data_file, rows=300)
    finished.run()
    settle()
    assert finished.project.results.tables["estimates"]["n"].max() == 300


def test_a_study_finds_its_moved_data_again(window, user, data_file, tmp_path):
    write_study(regression_study(data_file), tmp_path / "study.toml")
    moved = data_file.rename(tmp_path / "moved.csv")
    user.will("Find the file…", moved)
    window.open(tmp_path / "study.toml")
    user.wait()
    assert window.next_button.isEnabled()
    window.activateWindow()
    wait_until(window.isActiveWindow)
    QTest.keyClick(window, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    settle()
    assert read_study(tmp_path / "study.toml") == regression_study(moved)


@pytest.mark.parametrize("name", ["broken.toml", "broken.lacuna"])
def test_a_damaged_file_leaves_the_open_study_alone(window, user, tmp_path, name):
    window.open(EXAMPLES[0].path)
    settle()
    (tmp_path / name).write_text("seed = [")
    user.will("OK")
    window.open(tmp_path / name)
    user.wait()
    assert f"{name}” could not be opened" in user.read[0]
    assert window.state.study == read_study(EXAMPLES[0].path)


def test_a_recent_study_that_is_gone_leaves_the_list(window, user, tmp_path):
    preferences.add_recent(tmp_path / "gone.toml")
    window.page.refresh()
    settle()
    user.will("OK")
    click(window, "gone.toml")
    user.wait()
    assert preferences.recent() == []


def test_saving_an_example_never_writes_into_the_installation(window, user, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in FOLDER.rglob("*.toml")}
    window.open(EXAMPLES[0].path)
    settle()
    window.state.edit({("seed",): 5})
    user.will(FOLDER / "examples" / "mine.toml", "OK", tmp_path / "mine.toml")
    window.menuBar().save.trigger()
    window.menuBar().save.trigger()
    user.wait()
    assert read_study(tmp_path / "mine.toml").seed == 5
    assert {path: path.stat().st_mtime_ns for path in FOLDER.rglob("*.toml")} == before


def test_a_name_with_a_dot_gets_its_suffix_and_still_asks_before_replacing(window, user, data_file, tmp_path):
    window.load(regression_study(data_file))
    (tmp_path / "wave 1.2.toml").write_text("mine")
    user.will(tmp_path / "wave 1.2", "Cancel")
    window.menuBar().save.trigger()
    user.wait()
    assert (tmp_path / "wave 1.2.toml").read_text() == "mine"


CRASH = """
import os, sys
from pathlib import Path
from engine.study.study import Study
from PySide6.QtCore import QCoreApplication
from gui.project.project import Project
project = Project(QCoreApplication([]))
project.open(Study())
project.state.edit({("data", "file"): sys.argv[1], ("title",): "Half done"})
os._exit(1)
"""


def test_unsaved_settings_survive_a_crash(user, data_file):
    subprocess.run([sys.executable, "-c", CRASH, str(data_file)], cwd=FOLDER.parent, check=False)
    window = open_window()
    click(window, "Restore them")
    assert window.state.study.title == "Half done"
    assert window.isWindowModified()
    assert recovery.abandoned() == []  # a window that is still open is not taken for a crashed one
    window.close_now()
    window.deleteLater()
    assert not list(preferences.user_folder().glob("unsaved/*"))


def test_closing_offers_to_save_what_is_not_saved(finished, user, tmp_path):
    user.will("Cancel")
    finished.close()
    user.wait()
    assert finished.isVisible()
    user.will("Save results…", tmp_path / "kept.lacuna")
    finished.close()
    user.wait()
    assert not finished.isVisible()
    assert (tmp_path / "kept.lacuna").exists()


def test_a_save_that_fails_keeps_the_window_open(window, user, data_file, tmp_path, monkeypatch):
    window.load(regression_study(data_file))
    window.state.edit({("seed",): 5})
    monkeypatch.setattr(Path, "replace", disk_full)
    user.will("Save", tmp_path / "study.toml", "OK")
    window.close()
    user.wait()
    assert window.isVisible()


def test_closing_during_a_run_asks_and_leaves_no_process(running, user):
    user.will("Keep running")
    running.close()
    wait_until(lambda: user.read)
    assert running.isVisible()
    assert running.project.run.active
    user.will("Stop the run")
    running.close()
    user.wait()
    assert not running.isVisible()
    assert not multiprocessing.active_children()


def test_cancel_stops_the_run_and_offers_another(running):
    click(running, "Cancel")
    assert not multiprocessing.active_children()
    assert running.project.results is None
    assert find(running, "Run again").isEnabled()


def test_a_dead_worker_gives_a_message_and_keeps_earlier_results(finished, data_file):
    results = finished.project.results
    finished.state.replace(long_study(data_file))
    finished.run()
    wait_until(multiprocessing.active_children)
    finished.go_to("review")  # the message must reach someone who looked elsewhere
    multiprocessing.active_children()[0].kill()
    settle()
    assert "A worker process stopped" in words(finished.page)
    assert finished.project.results is results


def disk_full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def locked(source, target):
    raise PermissionError(errno.EACCES, "Access is denied", str(source), None, str(target))


@pytest.mark.parametrize(("fault", "message"), [(disk_full, "is full"), (locked, "“report.pdf” is open in another")])
def test_a_failed_export_says_why_and_can_be_tried_again(finished, user, tmp_path, monkeypatch, fault, message):
    export_page(finished, tmp_path / "out", "pdf")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fault)
        user.will("OK")
        click(finished, "Export the report")
        user.wait()
    assert message in user.read[0]
    assert not list((tmp_path / "out").iterdir())
    assert not finished.project.results_kept

    finished.page.formats["pdf"].setChecked(False)
    finished.page.formats["csv"].setChecked(True)
    click(finished, "Export the report")
    assert (tmp_path / "out" / "estimates.csv").exists()


def test_export_writes_every_format_and_never_overwrites_unasked(finished, user, tmp_path):
    folder = tmp_path / "out"
    finished.go_to("export")
    enter(finished.page, "Folder", str(folder))
    click(finished, "Export the report")
    assert {path.suffix for path in folder.rglob("*.*")} == {".pdf", ".docx", ".xlsx", ".csv", ".png", ".svg"}

    export_page(finished, folder, "csv")
    for choice, kept_in in (("Cancel", "."), ("Keep both", "earlier-*"), ("Replace them", None)):
        (folder / "estimates.csv").write_text(choice)
        user.will(choice)
        click(finished, "Export the report")
        user.wait()
        holding = [path for path in folder.rglob("estimates.csv") if path.read_text() == choice]
        assert holding == (list(folder.glob(f"{kept_in}/estimates.csv")) if kept_in else [])


def test_no_export_replaces_the_data_file(window, user, data_file):
    data_file = Path(shutil.copy(data_file, data_file.with_name("estimates.csv")))
    content = data_file.read_bytes()
    window.load(regression_study(data_file))
    window.run()
    settle()
    export_page(window, data_file.parent, "csv")
    user.will("OK")
    click(window, "Export the report")
    user.will(data_file, "Yes", "OK")
    assert window.filing.target("Save", "CSV file", ".csv") is None
    assert data_file.read_bytes() == content


def test_an_unexpected_error_shows_a_dialog_and_is_logged_without_data(finished, user, monkeypatch):
    value = "".join(reversed("1391 ttocS"))

    def fail(*_, **__):
        raise KeyError(value)

    results = finished.project.results
    monkeypatch.setattr(sys, "excepthook", ErrorReporter(finished).report)
    monkeypatch.setattr("engine.run.runner.run_study", fail)
    user.will("OK")
    finished.run()
    user.wait()
    assert str(log_file()) in user.read[0]
    assert "in fail" in log_file().read_text()
    assert "KeyError" in log_file().read_text()
    assert value not in log_file().read_text()
    assert finished.project.results is results
    press(find(finished, "Back"))
    assert finished.step == "review"


def test_save_asks_where_once_the_study_is_of_another_data_file(window, user, data_file, tmp_path):
    write_study(regression_study(data_file), tmp_path / "first.toml")
    window.open(tmp_path / "first.toml")
    settle()
    window.open(write_cohort(tmp_path / "other.csv"))
    settle()
    user.will(tmp_path / "second.toml")
    window.menuBar().save.trigger()
    user.wait()
    assert Path(read_study(tmp_path / "first.toml").data.file).name == data_file.name
    assert window.project.study_file == tmp_path / "second.toml"
