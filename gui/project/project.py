"""All that is open in a window: the study, its file, its run and its results."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.study.study import Study, Task
from gui.project.data_files import relocated
from gui.project.recovery import Recovery, Unsaved
from gui.project.running import Run
from gui.project.state import StudyState
from gui.runtime import preferences
from gui.runtime.worker import Worker
from resources import is_installed

if TYPE_CHECKING:
    from engine.report.document import Report
    from engine.results import Results

SHARED_BY_TASKS = ("title", "data", "variables", "subset", "derived", "follow_up", "skips")


class Project(QObject):
    changed = Signal()
    opened = Signal()  # another study has taken the place of the last

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = StudyState(self)
        self.run = Run(self)
        self.started = False  # a task was chosen, or a study opened
        self.origin: Path | None = None  # the file last opened or saved, of either kind
        self.results: Results | None = None
        self.report: Report | None = None
        self.results_kept = False  # saved or exported
        self._saved: Study | None = None
        self._moved: dict[Path, Path] = {}  # data files found again since then
        self._by_task: dict[Task, Study] = {}
        self._recovery = Recovery()
        self._reporter = Worker(self)
        self.state.study_changed.connect(self._edited)
        for signal in (self.state.checked_changed, self.run.changed, self._reporter.busy_changed):
            signal.connect(self.changed)
        self.run.finished.connect(self._take_results)

    @property
    def _own_file(self) -> Path | None:
        """The user's file of this study. With other data it is another study, which must not overwrite the first."""
        saved = relocated(self._saved, self._moved).data.paths if self._saved else []
        other_data = bool(saved) and saved != self.state.study.data.paths
        return None if self.origin is None or other_data or is_installed(self.origin) else self.origin

    @property
    def study_file(self) -> Path | None:
        """Where Save writes without asking."""
        path = self._own_file
        return path if path and path.suffix.lower() == ".toml" else None

    @property
    def name(self) -> str:
        if path := self._own_file:
            return path.stem
        return self.state.study.title or next((path.stem for path in self.state.study.data.paths), "New study")

    @property
    def folder(self) -> Path:
        """Where saving and exporting start."""
        places = [path.parent for path in (self.origin, *self.state.study.data.paths) if path]
        return next((each for each in places if each.is_dir() and not is_installed(each)), preferences.last_folder())

    @property
    def modified(self) -> bool:
        return bool(self.state.study.data.paths) and self.state.study != self._saved

    @property
    def untouched_example(self) -> bool:
        return self.origin is not None and is_installed(self.origin) and not self.modified

    @property
    def reporting(self) -> bool:
        return self._reporter.busy

    @property
    def settings_changed(self) -> bool:
        return self.results is not None and self.results.study != self.state.study

    @property
    def data_changed(self) -> bool:
        """Whether the data files now hold something other than what the results were made from."""
        if self.results is None or self.state.source is None:
            return False
        # By content alone, since a file that was found again may have another name.
        return set(self.results.provenance.fingerprints.values()) != set(self.state.source.fingerprints.values())

    @property
    def results_current(self) -> bool:
        return self.results is not None and not self.settings_changed and not self.data_changed

    def open(self, study: Study, origin: Path | None = None, results: "Results | None" = None) -> None:
        self._replace(Unsaved(study, study.task, origin), study, results)

    def restore(self, unsaved: Unsaved) -> None:
        self._replace(unsaved, None, None)

    def clear(self) -> None:
        self._replace(Unsaved(Study(), "cohort", None), None, None, started=False)

    def _replace(self, content: Unsaved, saved: Study | None, results: "Results | None", started: bool = True) -> None:
        self.run.cancel()
        self.started, self.origin, self._saved = started, content.path, saved
        self._by_task.clear()
        self._moved.clear()
        self._set_results(results)
        self.results_kept = True
        self.state.load(content.study, content.task)
        self.opened.emit()

    def choose_task(self, task: Task) -> None:
        """The data and their preparation go along, and going back to a task brings back its other settings."""
        from engine.study.defaults import new_study

        state = self.state
        if not self.started or self.untouched_example:
            self._replace(Unsaved(new_study(task), task, None), None, None)
        elif task != state.task:
            self._by_task[state.task] = state.study
            shared = {key: getattr(state.study, key) for key in SHARED_BY_TASKS}
            earlier = self._by_task.get(task)
            state.task = task
            state.replace(earlier.model_copy(update=shared) if earlier else new_study(task, state.study))
            self.changed.emit()

    def move_data(self, moved: dict[Path, Path]) -> None:
        self._moved |= moved
        if self.results:
            self.results = replace(self.results, study=relocated(self.results.study, moved))
        self.state.replace(relocated(self.state.study, moved))

    def revert_to_results(self) -> None:
        if self.results:
            self.state.task = self.results.study.task
            self.state.replace(self.results.study)

    def mark_saved(self, path: Path, study: Study) -> None:
        """Results saved beside an open study file leave that file as the one that Save writes."""
        preferences.add_recent(path)
        if path.suffix.lower() == ".toml" or self.study_file is None:
            self.origin, self._saved = path, study
            self._moved.clear()
        self._edited()

    def close(self) -> None:
        self.run.cancel()
        self.state.study_changed.disconnect(self._edited)
        self._recovery.clear()

    def _edited(self) -> None:
        study = self.state.study
        if self.modified:
            self._recovery.keep(Unsaved(study, self.state.task, self.origin))
        else:
            self._recovery.clear()
        self._retitle()
        self.changed.emit()

    def _retitle(self) -> None:
        """A new title alone needs no new run."""
        study, results = self.state.study, self.results
        if results and self.settings_changed and results.study.model_copy(update={"title": study.title}) == study:
            self._set_results(replace(results, study=study))

    def _take_results(self, results: "Results") -> None:
        self.results_kept = False
        self._set_results(results)
        self._retitle()
        self.changed.emit()

    def _set_results(self, results: "Results | None") -> None:
        self.results, self.report = results, None
        self._reporter.forget()
        if results is not None:
            self._reporter.start(lambda: _build_report(results), self._take_report)

    def _take_report(self, report: "Report") -> None:
        self.report = report


def _build_report(results: "Results") -> "Report":
    from engine.report.build import build_report

    return build_report(results)
