"""Running functions off the interface thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

STACK_BYTES = 16 * 1024 * 1024  # macOS's default for threads is too small for OpenBLAS


@dataclass
class _Call:
    function: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object] | None
    wanted: bool = True


class _Thread(QThread):
    def __init__(self, function: Callable[[], Any]) -> None:
        super().__init__()
        self.setStackSize(STACK_BYTES)
        self.function = function
        self.value: Any = None
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            self.value = self.function()
        except Exception as error:
            self.error = error

    def release(self) -> None:
        self.wait()
        _threads.discard(self)
        self.deleteLater()  # an error's traceback may hold it for long


# Qt aborts if a running thread is destroyed, so threads are kept here and outlive the widgets that started them.
_threads: set[_Thread] = set()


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
        self._running: tuple[_Call, _Thread] | None = None
        self._waiting: _Call | None = None

    @property
    def busy(self) -> bool:
        return self._running is not None

    def start(
        self,
        function: Callable[[], Any],
        done: Callable[[Any], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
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
            self._running[0].wanted = False

    def _begin(self) -> None:
        if self._waiting:
            thread = _Thread(self._waiting.function)
            self._running, self._waiting = (self._waiting, thread), None
            _threads.add(thread)
            thread.finished.connect(self._finish)
            thread.finished.connect(thread.release)
            thread.start()

    def _finish(self) -> None:
        assert self._running is not None
        (call, thread), self._running = self._running, None
        self._begin()
        try:
            if call.wanted:
                _answer(call, thread)
        finally:
            if not self.busy:
                self.busy_changed.emit(False)


def _answer(call: _Call, thread: _Thread) -> None:
    if thread.error is None:
        call.done(thread.value)
    elif call.failed:
        call.failed(thread.error)
    else:
        raise thread.error
