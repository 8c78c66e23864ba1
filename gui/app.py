"""Starting the wizard."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from engine import __version__
from gui.runtime import preferences
from gui.runtime.worker import wait_for_threads
from gui.shell.errors import ErrorReporter
from gui.shell.menus import MenuBar
from gui.shell.window import Window
from gui.widgets.theme import apply_theme, icon

# Each call from Qt into Python waits this long for a busy thread to give way, and one repaint makes hundreds.
SWITCH_SECONDS = 0.0002
COLLECT_EVERY = 100  # milliseconds


class Application(QApplication):
    file_opened = Signal(Path)  # macOS passes a double-clicked file as an event

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(Path(event.file()))
        return super().event(event)


def collect_garbage_here(parent: QObject) -> None:
    """Python collects on whichever thread allocates, and destroying a Qt object on a worker corrupts memory."""
    gc.disable()
    timer = QTimer(parent, interval=COLLECT_EVERY)
    timer.timeout.connect(_collect)
    timer.start()


def _collect() -> None:
    """The oldest generation that is due, as the interpreter would."""
    counts, thresholds = gc.get_count(), gc.get_threshold()
    if counts[0] > thresholds[0]:
        gc.collect(max(generation for generation in range(3) if counts[generation] > thresholds[generation]))


def open_window() -> Window:
    """Needs a QApplication."""
    sys.setswitchinterval(SWITCH_SECONDS)
    QApplication.setApplicationName("Lacuna")
    QApplication.setApplicationVersion(__version__)
    QApplication.setWindowIcon(icon("lacuna"))
    apply_theme(preferences.theme())
    window = Window()
    window.setMenuBar(MenuBar(window))
    collect_garbage_here(window)
    window.show()
    return window


def launch(path: Path | None = None) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C in a terminal is no unexpected error
    application = Application(sys.argv[:1])
    sys.excepthook = ErrorReporter(application).report
    window = open_window()
    application.file_opened.connect(window.open)
    application.styleHints().colorSchemeChanged.connect(window.follow_theme)
    if path:
        window.open(path)
    status = application.exec()
    wait_for_threads()
    return status
