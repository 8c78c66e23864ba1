"""What a choice leads to, worked out by the engine off the interface thread."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from engine.cohort.cohort import Cohort
from engine.findings import Refusal
from engine.study.study import Study
from gui.project.state import StudyState
from gui.runtime.worker import Worker

Value = TypeVar("Value")


class Consequence(QObject, Generic[Value]):
    """`work` is run again when the data change, or the study as far as `relevant` keeps it.

    `value` is None if the engine refuses, and the last answer until the next one arrives.
    """

    arrived = Signal()

    def __init__(
        self,
        parent: QObject,
        state: StudyState,
        relevant: Callable[[Study], Study],
        work: Callable[[Study, Cohort], Value | None],
    ) -> None:
        super().__init__(parent)
        self._state, self._relevant, self._work = state, relevant, work
        self._worker = Worker(self)
        self._asked: tuple[Study, Cohort] | None = None
        self.value: Value | None = None

    @property
    def pending(self) -> bool:
        return self._worker.busy or self._state.busy

    def update(self) -> None:
        state = self._state
        if state.cohort is None:
            self._worker.forget()
            self._asked = self.value = None
        elif not state.busy:
            study = self._relevant(state.study)
            if self._asked is None or self._asked[0] != study or self._asked[1] is not state.cohort:
                self._asked = study, state.cohort
                self._worker.start(partial(self._work, *self._asked), self._take, self._fail)

    def _take(self, value: Value | None) -> None:
        self.value = value
        self.arrived.emit()

    def _fail(self, error: Exception) -> None:
        self._take(None)
        if not isinstance(error, Refusal):
            raise error
