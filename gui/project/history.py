"""Undo and redo of changes to the study."""

from collections.abc import Callable
from typing import NamedTuple

from engine.study.study import Study, Task
from gui.project.state import StudyState

MOST_STEPS = 100


class _Moment(NamedTuple):
    study: Study
    task: Task


class History:
    """Each change is kept with the step on which it was made, so that undoing it can be shown there."""

    def __init__(self, state: StudyState, step: Callable[[], str]) -> None:
        self._state, self._step = state, step
        self._now = _Moment(state.study, state.task)
        self.past: list[tuple[_Moment, str]] = []
        self.future: list[tuple[_Moment, str]] = []

    def note(self) -> None:
        if self._state.study != self._now.study:
            self.past = [*self.past, (self._now, self._step())][-MOST_STEPS:]
            self.future = []
        self._now = _Moment(self._state.study, self._state.task)

    def clear(self) -> None:
        self.past, self.future = [], []

    def undo(self) -> str:
        return self._move(self.past, self.future)

    def redo(self) -> str:
        return self._move(self.future, self.past)

    def _move(self, source: list[tuple[_Moment, str]], target: list[tuple[_Moment, str]]) -> str:
        moment, step = source.pop()
        target.append((self._now, step))
        self._now, self._state.task = moment, moment.task
        self._state.replace(moment.study)
        return step
