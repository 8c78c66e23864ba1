"""Keeping the window alive during long work: on another thread, or a little at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

from PySide6.QtCore import QObject, QThread, QTimer, Signal

STACK_BYTES = 16 * 1024 * 1024  # macOS's default for threads is too small for OpenBLAS
Receiver = Callable[[Any], object]
SLICE_SECONDS = 0.02


def _unexpected(error: Exception) -> None:
    raise error


class _Call(QThread):
    """Once it has run, `answer` passes the value to `done`, or the exception to `failed`."""

    answer: Callable[[], object]

    def __init__(self, function: Callable[[], Any], done: Receiver, failed: Receiver) -> None:
        super().__init__()
        self.setStackSize(STACK_BYTES)
        self._function, self._done, self._failed = function, done, failed
        self.wanted = True

    def run(self) -> None:
        try:
            self.answer = partial(self._done, self._function())
        except Exception as error:
            self.answer = partial(self._failed, error)

    def release(self) -> None:
        self.wait()
        _threads.discard(self)
        self.deleteLater()  # an error's traceback may hold it for long


# Qt aborts if a running thread is destroyed, so threads are kept here and outlive the widgets that started them.
_threads: set[_Call] = set()


def working() -> bool:
    """Whether any function is running, or has just ended and is still to be answered."""
    return bool(_threads)


def wait_for_threads() -> None:
    for thread in _threads:
        thread.wait()
    _threads.clear()


class Worker(QObject):
    """Runs one function at a time. Only the newest request is answered, on the interface thread."""

    busy_changed = Signal(bool)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: _Call | None = None
        self._waiting: _Call | None = None

    @property
    def busy(self) -> bool:
        return self._running is not None

    def start(self, function: Callable[[], Any], done: Receiver, failed: Receiver = _unexpected) -> None:
        """`function` must touch no widget. Without `failed`, an exception counts as an unexpected error."""
        self.forget()
        self._waiting = _Call(function, done, failed)
        if not self.busy:
            self._begin()
            self.busy_changed.emit(True)

    def forget(self) -> None:
        """Answer no request made so far."""
        self._waiting = None
        if self._running:
            self._running.wanted = False

    def _begin(self) -> None:
        self._running, self._waiting = self._waiting, None
        if call := self._running:
            _threads.add(call)
            call.finished.connect(self._finish)
            call.finished.connect(call.release)
            call.start()

    def _finish(self) -> None:
        call = self._running
        self._begin()
        try:
            if call and call.wanted:
                call.answer()
        finally:
            if not self.busy:
                self.busy_changed.emit(False)


class Slices(QTimer):
    """For work that only the interface thread may do. Runs a generator, giving way to other events where it yields."""

    def __init__(self, steps: Iterator[None], parent: QObject) -> None:
        super().__init__(parent)
        self._steps = steps
        self.timeout.connect(self._work)
        self.start(0)

    def _work(self) -> None:
        until = perf_counter() + SLICE_SECONDS
        for _ in self._steps:
            if perf_counter() > until:
                return
        self.stop()
