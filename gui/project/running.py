"""A run of the study, on a thread of its own."""

from threading import Event
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.findings import Refusal
from engine.study.study import Study
from gui.runtime.worker import Worker

if TYPE_CHECKING:
    from engine.cohort.cohort import Cohort
    from engine.results import Results
    from engine.run.progress import Progress


class Run(QObject):
    changed = Signal()
    finished = Signal(object)  # Results
    failed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.progress: Progress | None = None  # set by the run's thread; the page looks at it a few times a second
        self.failure = ""  # why the last run gave no results
        self._cancel = Event()
        self._worker = Worker(self)
        self._worker.busy_changed.connect(self.changed)

    @property
    def active(self) -> bool:
        return self._worker.busy

    @property
    def cancelled(self) -> bool:
        return self._cancel.is_set()

    def start(self, study: Study, cohort: "Cohort") -> None:
        self._cancel.set()
        self._cancel = cancel = Event()
        self.progress, self.failure = None, ""

        def note(progress: "Progress") -> None:
            if not cancel.is_set():
                self.progress = progress

        def run() -> "Results":
            from engine.run.runner import run_study

            return run_study(study, cohort, progress=note, cancel=cancel)

        self._worker.start(run, self.finished.emit, self._failed)
        self.changed.emit()

    def cancel(self) -> None:
        self._cancel.set()
        self._worker.forget()
        self.changed.emit()

    def _failed(self, error: Exception) -> None:
        from engine.run.progress import RunFailed

        if isinstance(error, Refusal):
            self.failure = " ".join(finding.message for finding in error.findings)
        elif isinstance(error, RunFailed):
            self.failure = str(error)
        elif isinstance(error, MemoryError):
            self.failure = "The computer ran out of memory. Close other programs, or use fewer imputations."
        else:
            self.failure = "Lacuna met an unexpected error."
            raise error
        self.failed.emit()
