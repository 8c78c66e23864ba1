"""Unexpected errors: a dialog for the user, and an entry in the log."""

import platform
import traceback
from datetime import datetime
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication

from engine import __version__
from gui.runtime.preferences import user_folder
from gui.widgets.dialogs import ask


def log_file() -> Path:
    return user_folder() / "lacuna.log"


def log_entry(error: BaseException) -> str:
    """Where in the code it arose. An exception's message may quote a value from the data, so it is left out."""
    lines = [f"{datetime.now():%Y-%m-%d %H:%M:%S}  Lacuna {__version__}, {platform.platform()}\n"]
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    for link in reversed(chain):
        lines += [*traceback.format_tb(link.__traceback__), f"{type(link).__name__}\n"]
    return "".join(lines)


class ErrorReporter(QObject):
    """`report` serves as sys.excepthook, and may be called on any thread."""

    _raised = Signal(str, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._showing = False
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def report(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        entry = log_entry(error)
        try:
            log_file().parent.mkdir(parents=True, exist_ok=True)
            with log_file().open("a", encoding="utf-8") as log:
                log.write(f"{entry}\n")
            where = f"The details are in {log_file()}, which holds nothing from your data."
        except OSError:
            where = "The log file could not be written."
        self._raised.emit(where, f"{entry.rstrip()}: {error}")

    def _show(self, where: str, details: str) -> None:
        if self._showing:  # an error in painting would otherwise open dialogs without end
            return
        self._showing = True
        text = f"This is a fault in Lacuna, not in your data. Your settings and results are kept.\n\n{where}"
        ask(QApplication.activeWindow(), "Something went wrong", text, "OK", details=details)
        self._showing = False
