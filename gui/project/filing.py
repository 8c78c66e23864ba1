"""Opening and saving, with the questions that keep work from being lost."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.findings import Refusal
from engine.study.study import Study
from engine.wording import quoted
from gui.project.data_files import lost_files, moves
from gui.project.project import Project
from gui.runtime import preferences
from gui.runtime.worker import Worker
from gui.widgets.dialogs import CANCEL, ask, choose_file, choose_target, tell, write_failure
from resources import is_installed

if TYPE_CHECKING:
    from engine.results import Results

STUDY_SUFFIXES = (".toml", ".lacuna")
DISCARD = "Don’t save"
Then = Callable[[], object]


def file_name(text: str) -> str:
    return " ".join(re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", text).split())[:80].strip(". ") or "study"


class Filing(QObject):
    saved = Signal(Path)

    def __init__(self, project: Project, window: QWidget) -> None:
        super().__init__(window)
        self._project, self._window = project, window
        self._opener = Worker(self)

    def leave(self, then: Then) -> None:
        """Call `then` once the open study may go."""
        self.finish_typing()
        project, window = self._project, self._window
        if project.run.active and not project.run.cancelled:
            text = "The study is still running. If you stop it, it gives no results."
            if ask(window, "Stop the run?", text, "Stop the run", "Keep running") != "Stop the run":
                return
            project.run.cancel()
        leave_study = partial(self._leave_study, then)
        if not project.results or project.results_kept or project.untouched_example:
            leave_study()
            return
        text = "They have been neither saved nor exported"
        if project.modified and not project.settings_changed:
            text += ", and the study’s settings would go with them"
        text += ". Saved results open again without a new run."
        discard = leave_study if project.settings_changed else then
        self._offer("Save the results?", text, "Save results…", partial(self.save_results, leave_study), discard)

    def before_run(self, then: Then) -> None:
        """A run takes the place of the results. Asks first if they are of another task or of other data."""
        project, state = self._project, self._project.state
        earlier = project.results.study if project.results and not project.results_kept else None
        if earlier is None or (earlier.task, earlier.data.paths) == (state.task, state.study.data.paths):
            then()
            return
        text = "They are of another task or other data, and have been neither saved nor exported. A run replaces them."
        self._offer("Save the earlier results?", text, "Save results…", partial(self.save_results, then), then)

    def _leave_study(self, then: Then) -> None:
        if self._project.modified:
            text = f"The settings of {quoted(self._project.name)} have changes that are not saved."
            self._offer("Save the study?", text, "Save", partial(self.save_study, then), then)
        else:
            then()

    def _offer(self, title: str, text: str, save_text: str, save: Then, discard: Then) -> None:
        choice = ask(self._window, title, text, save_text, DISCARD, CANCEL)
        if choice != CANCEL:
            (discard if choice == DISCARD else save)()

    def choose_and_open(self) -> None:
        if path := choose_file(self._window, "Open a study or results", "Studies and results (*.toml *.lacuna)"):
            self.open(path)

    def open(self, path: Path) -> None:
        path = path.absolute()
        self.leave(
            lambda: self._opener.start(partial(_read, path), partial(self._opened, path), partial(self._unread, path))
        )

    def _opened(self, path: Path, content: "tuple[Study, Results | None]") -> None:
        study, results = content
        if not is_installed(path):
            preferences.add_recent(path)
        self._project.open(study, path, results)
        if results is None and (lost := lost_files(study)):
            text = f"The study’s data file is no longer at {quoted(lost[0])}."
            if ask(self._window, "Where is the data file?", text, "Find the file…", "Not now") != "Not now":
                self.find_data()

    def _unread(self, path: Path, error: Exception) -> None:
        if not isinstance(error, Refusal | OSError):
            raise error
        gone = not path.exists()
        if gone:
            preferences.drop_recent(path)
            self._project.changed.emit()
        text = f"There is no longer a file at {quoted(path)}." if gone else str(error)
        tell(self._window, f"{quoted(path.name)} could not be opened", text)

    def find_data(self) -> None:
        project = self._project
        while lost := lost_files(project.state.study):
            kinds = f"Files of its kind (*{lost[0].suffix});;All files (*)"
            if not (found := choose_file(self._window, f"Find {lost[0].name}", kinds, project.folder)):
                return
            project.move_data(moves(project.state.study, lost[0], found))

    def save_study(self, then: Then = lambda: None, choose: bool = False) -> None:
        from engine.study.file import write_study

        self.finish_typing()
        project, study = self._project, self._project.state.study
        path = None if choose else project.study_file
        if not (path := path or self.target("Save the study", "Lacuna study", ".toml")):
            return

        def done() -> None:
            project.mark_saved(path, study)
            then()

        self.write(path, partial(write_study, study, path), done)

    def save_results(self, then: Then = lambda: None) -> None:
        project, results = self._project, self._project.results
        if results is None or not (path := self.target("Save the results", "Lacuna results", ".lacuna")):
            return

        def save() -> None:
            from engine.run.archive import save_results

            save_results(results, path)

        def done() -> None:
            project.results_kept |= project.results is results
            project.mark_saved(path, results.study)
            then()

        self.write(path, save, done)

    def finish_typing(self) -> None:
        """A shortcut leaves the focus in a field, whose text reaches the study only when the focus goes."""
        if field := self._window.focusWidget():
            field.clearFocus()
            field.setFocus()

    def target(self, title: str, kind: str, ending: str) -> Path | None:
        proposed = self._project.folder / f"{file_name(self._project.name)}{ending}"
        path = choose_target(self._window, title, kind, proposed)
        return path if path and self.may_write(path) else None

    def may_write(self, path: Path) -> bool:
        project = self._project
        inputs = [*project.state.study.data.paths, *(project.results.study.data.paths if project.results else ())]
        if is_installed(path):
            reason = "That folder belongs to Lacuna itself, and an update would empty it."
        elif path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            reason = f"{quoted(path.name)} is this study’s data file, which Lacuna never changes."
        else:
            return True
        tell(self._window, "Choose another place", reason)
        return False

    def write(self, path: Path, function: Callable[[], object], then: Then = lambda: None) -> None:
        """Call `function` off the interface thread, and explain it if it cannot write `path`."""

        def done(_: object) -> None:
            self.saved.emit(path)
            then()

        # A worker each, so that one file's request never displaces another's.
        Worker(self).start(function, done, partial(self.explain, path))

    def explain(self, path: Path, error: Exception) -> None:
        if isinstance(error, OSError):
            reason = write_failure(error, path)
        elif isinstance(error, Refusal):
            reason = " ".join(finding.message for finding in error.findings)
        else:
            raise error
        tell(self._window, "Not saved", f"{reason}\n\nYour settings and results are still here.")


def _read(path: Path) -> "tuple[Study, Results | None]":
    if path.suffix.lower() == ".lacuna":
        from engine.run.archive import load_results

        results = load_results(path)
        return results.study, results
    from engine.study.file import read_study

    return read_study(path), None
