"""The study being edited, with its data and what the engine says of it."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from engine.findings import Finding, Key, Refusal, refusal
from engine.study.study import Study, Task
from gui.project.data_files import stamps
from gui.runtime.worker import Worker

if TYPE_CHECKING:
    from engine.cohort.cohort import Cohort
    from engine.cohort.source import Source
    from engine.cohort.variable import Column
    from engine.run.check import Checked

NO_FILE = refusal("no-file", "Choose a data file to continue.", ("data", "file"))
UNEXPECTED = refusal("unexpected", "Lacuna met an unexpected error with these settings. Undo the last change to go on.")


class StudyState(QObject):
    """Each edit is followed, off the interface thread, by whichever of reading, typing and checking it calls for.

    `source`, `cohort`, `columns` and `checked` keep their last values until then, so that pages do not flicker.
    """

    study_changed = Signal()  # at once, on every edit
    data_changed = Signal()  # `source`, `cohort` or `columns` is new
    checked_changed = Signal()  # `busy` is false again, and `findings` are those of the current study

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.task: Task = "cohort"  # as chosen; an unfinished study may not show it yet
        self.study = Study.model_construct()
        self.source: Source | None = None
        self.cohort: Cohort | None = None
        self.columns: Mapping[str, Column] = {}  # the cohort's and the derived ones, all ready to use
        self.checked: Checked | None = None
        self.findings: list[Finding] = [NO_FILE]
        self._worker = Worker(self)
        self._made_for: dict[str, object] = {}
        self._stage = ""
        self._stamps: dict[Path, tuple[int, int]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._stage)

    @property
    def reading(self) -> bool:
        return self._stage == "source" or (self._stage == "columns" and self.cohort is None)

    def edit(self, changes: Mapping[Key, object]) -> None:
        self.replace(self.study.changed(changes))

    def replace(self, study: Study) -> None:
        if study != self.study:
            self._set(study)

    def load(self, study: Study, task: Task | None = None) -> None:
        """Start on another study. Its data are read afresh, since the file may have changed."""
        self.task = task or study.task
        self._worker.forget()
        self._stage, self.findings = "", []
        self._made_for.clear()
        self._drop_data()
        self._set(study)

    def read_again_if_changed(self) -> None:
        """A file that has gone is no reason to: what was read from it still serves."""
        if not self.reading and not stamps(self.study).items() <= self._stamps.items():
            self.load(self.study, self.task)

    def _set(self, study: Study) -> None:
        self.study = study
        if not self.busy:
            self._advance()
        self.study_changed.emit()
        if not self.busy:
            self.checked_changed.emit()

    def _drop_data(self) -> None:
        self.source, self.cohort, self.columns, self.checked = None, None, {}, None
        self._made_for.pop("columns", None)
        self._made_for.pop("checked", None)

    def _inputs(self, stage: str) -> object:
        study = self.study
        if stage == "source":
            return study.data.reading_key
        if stage == "columns":
            return study.data, study.variables, study.derived, study.follow_up, study.skips
        return study

    def _advance(self) -> None:
        """Start the first stage whose inputs have changed."""
        study, self._stage = self.study, ""
        if not study.data.paths:
            self._made_for.clear()
            self._drop_data()
            self.findings = [NO_FILE]
        elif self._stale("source"):
            self._stamps = stamps(study)
            self._start("source", partial(_read, study), self._take_source)
        elif self.source is not None and self._stale("columns"):
            self._start("columns", partial(_type_columns, study, self.source, self._same_cohort()), self._take_columns)
        elif self.cohort is not None and self._stale("checked"):
            self._start("checked", partial(_check, study, self.cohort), self._take_checked)

    def _stale(self, stage: str) -> bool:
        return self._made_for.get(stage) != self._inputs(stage)

    def _same_cohort(self) -> "Cohort | None":
        made_for = self._made_for.get("columns")
        same = isinstance(made_for, tuple) and made_for[:2] == (self.study.data, self.study.variables)
        return self.cohort if same else None

    def _start(self, stage: str, function: Callable[[], Any], take: Callable[[Any], None]) -> None:
        self._stage, inputs = stage, self._inputs(stage)

        def finish(outcome: Any) -> None:
            current = inputs == self._inputs(stage)
            if current:
                self._made_for[stage] = inputs
                (self._take_error if isinstance(outcome, Exception) else take)(outcome)
            self._advance()
            if current and stage != "checked":
                self.data_changed.emit()
            if not self.busy:
                self.checked_changed.emit()
            if current and isinstance(outcome, Exception) and not isinstance(outcome, Refusal):
                raise outcome

        self._worker.start(function, finish, finish)

    def _take_source(self, source: "Source") -> None:
        self._drop_data()
        self.source, self.findings = source, []

    def _take_columns(self, typed: "tuple[Cohort, Mapping[str, Column]]") -> None:
        self.cohort, self.columns = typed
        self._made_for.pop("checked", None)

    def _take_checked(self, checked: "Checked") -> None:
        self.checked, self.findings = checked, list(checked.findings)

    def _take_error(self, error: Exception) -> None:
        if self._stage == "source":
            self._drop_data()
        elif self._stage == "columns":
            self.cohort, self.columns = None, {}
        self.checked = None
        self.findings = list(error.findings) if isinstance(error, Refusal) else [UNEXPECTED]


def _read(study: Study) -> "Source":
    from engine.cohort.source import read_source

    return read_source(study.data)


def _type_columns(study: Study, source: "Source", cohort: "Cohort | None") -> "tuple[Cohort, Mapping[str, Column]]":
    from engine.cohort.cohort import Cohort
    from engine.sample.columns import study_columns

    if cohort is None:
        cohort = Cohort(source, study.data, study.variables)
    # Columns are lazy, and typing one on the interface thread could stall it.
    return cohort, dict(study_columns(study, cohort))


def _check(study: Study, cohort: "Cohort") -> "Checked":
    from engine.run.check import check_study

    return check_study(study, cohort)
