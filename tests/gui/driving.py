"""Using the wizard as a person would: by the names of its controls, and through its real dialogs."""

import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from gui.runtime.worker import Slices, working

QUIET_TURNS = 8  # of the event loop: showing, laying out and resizing each post the next event


def pause(milliseconds):
    """Unlike QTest.qWait, this lets other Python threads run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the wizard did not get there in time"
        pause(5)


def _busy():
    windows = QApplication.topLevelWidgets()
    return working() or any(slices.isActive() for window in windows for slices in window.findChildren(Slices))


def settle(seconds=120):
    """Wait until no work is left, nor any that it sets off."""
    quiet = 0
    while quiet < QUIET_TURNS:
        pause(1)
        quiet = 0 if _busy() else quiet + 1
        wait_until(lambda: not _busy(), seconds)


def name_of(widget):
    return widget.accessibleName() or (widget.text().replace("&&", "&") if isinstance(widget, QAbstractButton) else "")


def find(parent, name, kind=QWidget):
    shown = [widget for widget in parent.findChildren(kind) if widget.isVisible()]
    found = [widget for widget in shown if name_of(widget) == name]
    assert found, f"no {name!r} among {sorted(set(map(name_of, shown)))}"
    return found[0]


def press(button):
    assert button.isEnabled(), f"{name_of(button)!r} is disabled"
    button.setFocus()
    QTest.keyClick(button, Qt.Key.Key_Space)


def click(parent, name):
    press(find(parent, name, QAbstractButton))
    settle()


def go_on(window, to):
    """Press the main button until the step is reached."""
    while window.step != to:
        step = window.step
        press(window.next_button)
        settle()
        assert window.step != step, words(window)


def words(parent):
    return "\n".join(label.text() for label in parent.findChildren(QLabel) if label.isVisible())


class User:
    def __init__(self):
        self.read = []  # the text of each message
        self._replies, self._unexpected = [], []
        self._timer = QTimer(interval=10)
        self._timer.timeout.connect(self._reply)
        self._timer.start()

    def will(self, *replies):
        """For each dialog to come, a button's text or a path."""
        self._replies += replies

    def wait(self):
        wait_until(lambda: not self._replies, 30)
        settle()

    def finish(self):
        self._timer.stop()
        assert not self._unexpected
        assert not self._replies

    def _reply(self):
        dialog = QApplication.activeModalWidget()
        reply = self._replies[0] if self._replies else None
        if isinstance(dialog, QMessageBox):
            self.read.append(f"{dialog.text()}\n{dialog.informativeText()}")
            buttons = {name_of(button).replace("&", ""): button for button in dialog.buttons()}
            if reply in buttons:
                buttons[self._replies.pop(0)].click()
            else:
                self._unexpected.append(f"{self.read[-1]}\n{dialog.detailedText()}")
                dialog.close()
        elif isinstance(dialog, QFileDialog):
            if isinstance(reply, Path):
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self._replies.pop(0)))
                QTimer.singleShot(0, dialog.accept)  # later, so that this timer can answer "replace it?"
            else:
                self._unexpected.append(dialog.windowTitle())
                dialog.reject()
