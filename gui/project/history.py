"""Undo and redo of changes to the study."""

from collections import deque
from collections.abc import Callable

from engine.study.study import Study, Task
from gui.project.state import StudyState

MOST_STEPS = 100
Moments = deque[tuple[Study, Task, str]]


class History:
    """Each change is kept with the step on which it was made, so that undoing it can be shown there."""

    def __init__(self, state: StudyState, step: Callable[[], str]) -> None:
        self._state, self._step = state, step
        self._study, self._task = state.study, state.task
        self.past: Moments = deque(maxlen=MOST_STEPS)
        self.future: Moments = deque()

    def note(self) -> None:
        if self._state.study != self._study:
            self.past.append((self._study, self._task, self._step()))
            self.future.clear()
        self._study, self._task = self._state.study, self._state.task

    def clear(self) -> None:
        self.past.clear()
        self.future.clear()

    def undo(self) -> str:
        return self._move(self.past, self.future)

    def redo(self) -> str:
        return self._move(self.future, self.past)

    def _move(self, source: Moments, target: Moments) -> str:
        study, task, step = source.pop()
        target.append((self._study, self._task, step))
        self._study, self._task, self._state.task = study, task, task
        self._state.replace(study)
        return step
