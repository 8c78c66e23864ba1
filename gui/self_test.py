"""`lacuna self-test`: does this installation work, from the window to the exported files?"""

import os
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from engine import __version__
from engine.self_test import Check, check_numbers, engine_checks, expect, small_studies
from engine.study.file import read_study
from engine.study.study import Study
from gui.app import open_window
from gui.runtime.worker import wait_for_threads, working
from gui.shell.about import About
from gui.steps import STEPS, TASKS, help_page, steps_for
from gui.widgets.theme import icon
from resources import FOLDER, manual_folder
from resources.examples import EXAMPLES

PATIENCE = 300  # seconds


def run() -> int:
    """Returns the exit status."""
    print(f"Lacuna {__version__}")
    # Users' folders have spaces and letters that no one Windows code page holds.
    with TemporaryDirectory(prefix="lacuna self-test é ж ", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        os.environ |= {"QT_QPA_PLATFORM": "offscreen", "LACUNA_HOME": str(folder / "home")}
        os.environ["QT_LOGGING_RULES"] = "default.warning=false"  # about what cannot be done off screen
        studies = small_studies(folder)
        checks: list[Check] = [
            ("Find the examples and the manual", _check_resources),
            *engine_checks(FOLDER / "samples", studies, folder),
            ("Open the wizard and run a study in it", partial(_check_wizard, studies["cohort"])),
        ]
        failed = sum(not _passes(title, check) for title, check in checks)
    print(f"{failed} of {len(checks)} checks failed." if failed else f"All {len(checks)} checks passed.")
    return 1 if failed else 0


def _passes(title: str, check: Callable[[], None]) -> bool:
    try:
        check()
    except Exception:
        print(f"FAILED  {title}", flush=True)
        traceback.print_exc()
        return False
    print(f"ok      {title}", flush=True)
    return True


def _check_resources() -> None:
    files = [Path(read_study(example.path).data.file) for example in EXAMPLES]
    files += [manual_folder() / help_page(step, task) for step in STEPS for task in TASKS]
    expect(all(file.is_file() for file in files), f"missing: {[file.name for file in files if not file.is_file()]}")


def _check_wizard(study: Study) -> None:
    application = QApplication.instance() or QApplication([])
    errors: list[BaseException] = []
    sys.excepthook = lambda _, error, __: errors.append(error)  # Qt reports a slot's error there, and carries on
    window = open_window()

    def reach(step: str) -> None:
        deadline = monotonic() + PATIENCE
        while True:
            loop = QEventLoop(application)
            QTimer.singleShot(20, loop.quit)
            loop.exec()
            if errors:
                raise errors[0]
            if window.step == step and not working():
                return
            expect(monotonic() < deadline, f"the wizard did not reach its {step} page")

    try:
        expect(not icon("lacuna").pixmap(32).isNull(), "the icon cannot be drawn")
        window.load(study)
        reach("review")
        window.run()
        reach("results")
        for step in steps_for(study.task):
            if step != "run":
                window.go_to(step)
                reach(step)
        assert window.project.results is not None
        check_numbers(window.project.results)
        window.show_help()
        About(window).show()
        reach(window.step)
    finally:
        window.close_now()
        wait_for_threads()
        sys.excepthook = sys.__excepthook__
