"""The wizard, off screen, on each example and on generated files of 100,000 rows, a million rows and 5,000 columns. The
simulation is cut to 100 repetitions and the stress test to two items. "Longest stall" is the longest wait of a 5 ms
timer on the interface thread, from opening the study, through every page, the run and every section of the results, to
the end of an export of all formats. The two largest files are not run: their previews are scrolled from end to end,
and their variables are searched and given a kind all at once.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from resources import FOLDER

LAUNCH = """
import os, main, gui.shell.window
from PySide6.QtCore import QTimer
gui.shell.window.Window.paintEvent = lambda *_: QTimer.singleShot(0, lambda: os._exit(0))
main.main([])
"""
MOST_REPETITIONS = 100
JUMPS = 20


def launch_seconds():
    """From starting the process to the end of the window's first painting."""
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", LAUNCH], cwd=FOLDER.parent, check=True, capture_output=True)
    return time.perf_counter() - start


class Stalls:
    def __init__(self):
        from PySide6.QtCore import QTimer

        self.longest, self.during, self.phase = 0.0, "", ""
        self._last = time.perf_counter()
        self._timer = QTimer(interval=5)
        self._timer.timeout.connect(self._beat)
        self._timer.start()

    def _beat(self):
        now = time.perf_counter()
        if now - self._last > self.longest:
            self.longest, self.during = now - self._last, self.phase
        self._last = now


def cancel_seconds(window):
    """From Cancel, once the work is under way, to the end of the run's thread and processes."""
    from tests.gui.driving import pause, wait_until

    run = window.project.run
    window.state.edit({("seed",): window.state.study.seed + 1})
    window.run()
    wait_until(lambda: window.step != "export")
    wait_until(lambda: not run.active or (run.progress and run.progress.fraction > 0.1))
    pause(20)
    if not run.active:
        return None
    start = time.perf_counter()
    window.page.cancel.click()
    wait_until(lambda: not run.active)
    return time.perf_counter() - start


class Session:
    """A window on a study, with each phase timed."""

    def __init__(self, study):
        from gui.app import open_window
        from gui.steps import steps_for
        from tests.gui.driving import settle

        self.window, self.seconds = open_window(), {}
        self.window.resize(1366, 700)
        settle()
        self.stalls = Stalls()
        self.timed("opening", self.window.load, study)
        for step in steps_for(study.task)[:-3]:
            self.timed(f"the {step} page", self.window.go_to, step)

    def timed(self, phase, action, *arguments):
        from tests.gui.driving import settle

        self.stalls.phase, start = phase, time.perf_counter()
        action(*arguments)
        settle(600)
        self.seconds[phase] = time.perf_counter() - start

    def close(self, figures):
        from tests.gui.driving import settle

        stall = f"{1000 * self.stalls.longest:.0f} ms ({self.stalls.during})"
        self.window.close_now()
        settle()
        self.window.deleteLater()
        row = {"Open": f"{self.seconds['opening']:.1f} s", "Run": "", "Export": "", "Cancel": ""}
        return row | figures | {"Longest stall": stall}


def run_and_export(study, folder):
    from tests.gui.driving import find

    session = Session(study)
    window, timed = session.window, session.timed
    timed("the run", window.run)
    for section in range(window.page.sections.count()):
        timed("the results", window.page.sections.setCurrentRow, section)
    timed("the export", window.go_to, "export")
    window.page.folder.setText(str(folder))
    timed("the export", find(window, "Export the report").click)
    assert (folder / "report.pdf").exists()
    cancel = cancel_seconds(window)
    return session.close(
        {
            "Run": f"{session.seconds['the run']:.1f} s",
            "Export": f"{session.seconds['the export']:.1f} s",
            "Cancel": "ends too soon" if cancel is None else f"{cancel:.2f} s",
        }
    )


def browse(study):
    from PySide6.QtWidgets import QTableView

    from tests.gui.driving import find
    from tests.gui.forms import choose

    session = Session(study)
    window, timed = session.window, session.timed
    timed("the data page", window.go_to, "data")
    preview = find(window, "Preview of the data", QTableView)
    for jump in range(1, JUMPS + 1):
        for bar in (preview.verticalScrollBar(), preview.horizontalScrollBar()):
            timed("scrolling", bar.setValue, bar.maximum() * jump // JUMPS)
    timed("the variables page", window.go_to, "variables")
    variables = window.page.variables
    timed("searching", variables.search.setText, "q")
    timed("selecting", variables.table.selectAll)
    timed("changing kinds", choose, window.page, "Kind", "Ordered categories")
    return session.close({})


def long_study(folder, rows):
    from tests.gui.small_studies import regression_study, write_cohort

    return regression_study(write_cohort(folder / f"{rows} rows.csv", rows=rows), imputations=20)


def wide_study(folder):
    import pandas as pd

    study = long_study(folder, 1000)
    frame = pd.read_csv(study.data.file)
    more = pd.DataFrame({f"q{number}": frame.q1 for number in range(5, 5005 - frame.shape[1])})
    frame.join(more).to_csv(study.data.file, index=False)
    return study


def measure(folder, quick):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.update(LACUNA_HOME=str(folder / "home"), OPENBLAS_NUM_THREADS="1")
    launch = statistics.median(launch_seconds() for _ in range(1 if quick else 5))

    from PySide6.QtWidgets import QApplication

    from engine.study.file import read_study
    from resources.examples import EXAMPLES

    application = QApplication.instance() or QApplication([])
    studies = {example.title: read_study(example.path) for example in EXAMPLES[: 1 if quick else None]}
    if not quick:
        studies["100,000 rows"] = long_study(folder, 100_000)
    rows = {}
    for number, (title, study) in enumerate(studies.items()):
        study = study.changed({("repetitions",): min(study.repetitions, MOST_REPETITIONS)})
        if study.task == "stress_test":
            study = study.changed({("analysis", "studied"): study.analysis.items[:2]})
        rows[title] = run_and_export(study, folder / f"report {number}")
    if not quick:
        rows["1,000,000 rows"] = browse(long_study(folder, 1_000_000))
        rows["5,000 columns"] = browse(wide_study(folder))
    application.processEvents()
    return [{"Study": title, "Window appears": f"{launch:.2f} s"} | row for title, row in rows.items()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for row in measure(Path(scratch), "--quick" in sys.argv):
            print(row)
