"""The wizard's window: the steps at the side, one page, and Back and Next."""

import gc
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QMainWindow, QStackedWidget

from engine.findings import Weight
from engine.study.study import Study
from engine.wording import quoted
from gui.forms.live import stack
from gui.pages.page import Page
from gui.project.filing import STUDY_SUFFIXES, Filing
from gui.project.history import History
from gui.project.project import Project
from gui.runtime import preferences
from gui.runtime.worker import Worker
from gui.shell.manual import Manual
from gui.shell.side_bar import SideBar, Status
from gui.steps import STEPS, blocking, help_page, is_prompt, position, step_of, steps_for
from gui.widgets.layout import button, column, label, literal, row
from gui.widgets.tab_order import order_tabs
from gui.widgets.theme import apply_theme

MESSAGE_MS = 6000
FRAME = QSize(16, 48)  # room for the title bar and borders, whose size is unknown until the window shows


def _page_class(step: str) -> type[Page]:
    return getattr(import_module(f"gui.pages.{step}"), f"{step.title()}Page")


def load_libraries() -> None:
    """The slow imports, made off the interface thread once the window is there."""
    Study()  # builds its validator
    for step in STEPS:
        _page_class(step)
    # A full garbage collection holds up every thread; this keeps the libraries' many objects out of it.
    gc.freeze()


class Window(QMainWindow):
    refreshed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.project = Project(self)
        self.state = self.project.state
        self.filing = Filing(self.project, self)
        self.step = "task"
        self.history = History(self.state, lambda: self.step)
        self._pages: dict[str, Page] = {}
        self._waiting: Callable[[], object] | None = None  # what the user asked for while Lacuna was busy
        self._may_close = False
        self._manual: Manual | None = None
        self._loader = Worker(self)
        self._build()
        self._connect()
        self._show("task")
        self._loader.start(load_libraries, lambda _: None)

    def _build(self) -> None:
        self.setAcceptDrops(True)
        self.setMinimumSize(860, 420)
        self.resize((self.screen().availableSize() - FRAME).boundedTo(QSize(1366, 840)))
        self.side_bar = SideBar(self._step_clicked, self.show_help)
        self._stack = QStackedWidget()
        self.status = label()
        self.status.setMinimumWidth(1)  # a long path must not widen the window
        self._message = QTimer(self, singleShot=True, interval=MESSAGE_MS)
        self.back_button = button("Back", self.go_back)
        self.next_button = button("Next", self.go_next, "primary")
        self.next_button.setMinimumWidth(120)
        self._footer = QFrame()
        self._footer.setObjectName("footer")
        self._footer.setLayout(
            row(self.status, self.back_button, self.next_button, shares=(1,), margins=(28, 9, 28, 9))
        )
        self.setCentralWidget(stack(row(self.side_bar, column(self._stack, self._footer, spacing=0), spacing=0)))

    def _connect(self) -> None:
        self.state.study_changed.connect(self.history.note)
        self.project.changed.connect(self.refresh)
        self.project.opened.connect(self._opened)
        self.project.run.finished.connect(self._run_finished)
        self.project.run.failed.connect(lambda: self._show("run"))
        self.filing.saved.connect(lambda path: self._say(f"Saved {quoted(path.name)} in {path.parent}."))
        self._message.timeout.connect(self.refresh)
        self._loader.busy_changed.connect(self.refresh)

    @property
    def page(self) -> Page:
        return self._pages[self.step]

    def load(self, study: Study) -> None:
        self.project.open(study)

    def open(self, path: Path) -> None:
        """A study, saved results or a data file."""
        if path.suffix.lower() in STUDY_SUFFIXES:
            self.filing.open(path)
            return
        if not self.project.started or self.project.untouched_example:
            self.project.choose_task(self.state.task)
        self._when_ready(lambda: self._use_data(path))

    def _use_data(self, path: Path) -> None:
        from gui.forms.reading import with_file

        self.state.edit(with_file(self.state.study.data, path))
        self._show("data")

    def new(self) -> None:
        self.filing.leave(self.project.clear)

    def go_to(self, step: str) -> None:
        if step == "run" and not self.project.run.active:
            self.filing.before_run(lambda: self._when_ready(self._start_run))
        elif self._loader.busy and step != "task":
            self._when_ready(partial(self.go_to, step))
        else:
            self._show(step)

    def go_back(self) -> None:
        steps = [step for step in steps_for(self.state.task) if step != "run" or step == self.step]
        self.go_to(steps[max(0, steps.index(self.step) - 1)])

    def go_next(self) -> None:
        if not self._typing_taken():
            return
        if STEPS[self.step].keys:  # its settings are checked first
            self._when_ready(self._advance)
        elif step := self.page.forward()[1]:
            self.go_to(step)

    def run(self) -> None:
        if self._typing_taken():
            self.go_to("run")

    def _typing_taken(self) -> bool:
        self.filing.finish_typing()
        return self.page.may_leave()

    def undo(self) -> None:
        self.filing.finish_typing()
        self._show(self.history.undo())

    def redo(self) -> None:
        self._show(self.history.redo())

    def follow_theme(self) -> None:
        apply_theme(preferences.theme())
        self.refresh()

    def show_help(self, page: str = "") -> None:
        """By default, the manual's page about this step."""
        self._manual = self._manual or Manual(self)
        self._manual.open_page(page or help_page(self.step, self.state.task))

    def _step_clicked(self, step: str) -> None:
        """The side bar only moves about: it never starts a run."""
        if position(step) <= position(self.step) or self._typing_taken():
            self.go_to("review" if step == "run" and not self.project.run.active else step)
        self.refresh()

    def _when_ready(self, action: Callable[[], object]) -> None:
        self._waiting = action
        self.refresh()

    def _advance(self) -> None:
        if not self._blocked(self.step) and (step := self.page.forward()[1]):
            self._show(step)

    def _start_run(self) -> None:
        state = self.state
        state.read_again_if_changed()
        if state.busy:
            self._waiting = self._start_run
        elif self._blocked("review") or state.cohort is None:
            self._show("review")
        else:
            self.project.run.start(state.study, state.cohort)
            self._show("run")

    def _run_finished(self) -> None:
        if self.step == "run":
            self._show("results")
        else:
            self._say("The run has finished, and its results are ready.")

    def _opened(self) -> None:
        project = self.project
        self.history.clear()
        self._forget_forms()
        if project.results:
            self.go_to("results")
        elif self.state.study.data.paths:
            self.go_to("review")
        else:
            self.go_to("data" if project.started else "task")

    def _forget_forms(self) -> None:
        """Their searches, selections and scrolling were those of the last study."""
        self._show("task")
        for step in [step for step in self._pages if STEPS[step].keys]:
            page = self._pages.pop(step)
            self._stack.removeWidget(page)
            page.deleteLater()

    def _show(self, step: str) -> None:
        self._waiting = None
        if step not in self._pages:
            self._pages[step] = page = _page_class(step)(step, self.project, self.filing)
            page.step_wanted.connect(self.go_to)
            self._stack.addWidget(page)
        self.step = step
        self._message.stop()
        self._stack.setCurrentWidget(self.page)
        self.page.take_focus()
        self.refresh()

    def _blocked(self, step: str) -> bool:
        return bool(blocking(self.state.findings, step, self.state.task))

    def refresh(self) -> None:
        project, state = self.project, self.state
        if self._waiting and not state.busy and not self._loader.busy:
            action, self._waiting = self._waiting, None
            action()
        self.setWindowTitle(f"{project.name.replace('[*]', '[*][*]')}[*] – Lacuna" if project.started else "Lacuna[*]")
        self.setWindowModified(project.modified)
        self.side_bar.show_steps({step: self._status(step) for step in steps_for(state.task)}, self.step)
        text, leads_to = self.page.forward()
        held_up = position(self.step) < position("review") and not state.busy and self._blocked(self.step)
        self.next_button.setText(literal(text))
        self.next_button.setEnabled(leads_to is not None and not held_up)
        self.next_button.setVisible(bool(text))
        self.back_button.setVisible(self.step != "task")
        self._footer.setVisible(project.started)
        self.refreshed.emit()
        if not self._message.isActive():
            self.status.setText(self._doing())
        self.next_button.setAccessibleDescription(self.status.text())

    def _doing(self) -> str:
        if self.state.reading:
            return "Reading the data…"
        if self._waiting:
            return "Checking the settings…"
        if position("task") < position(self.step) <= position("review") and self._blocked(self.step):
            return self._to_go_on()
        return "The study is running." if self.project.run.active and self.step != "run" else ""

    def _to_go_on(self) -> str:
        task = self.state.task
        found = blocking(self.state.findings, self.step, task)
        if prompts := dict.fromkeys(each.message for each in found if is_prompt(each, self.step, task)):
            return " ".join(prompts)
        asked = all(each.weight == Weight.QUESTION for each in found)
        return f"To go on, {'answer the question' if asked else 'settle the message'} above."

    def _status(self, step: str) -> Status:
        project, state = self.project, self.state
        if step == "task":
            return "done"
        if step == "run":
            return "open" if project.run.active else "done" if project.results_current else "ahead"
        if step in ("results", "export") and project.results is None:
            return "ahead"
        if step == "results":
            return "attention" if not project.results_current else "done" if self.step == "export" else "open"
        if step == "export":
            return "open"
        if not project.started or (step != "data" and not state.study.data.paths):
            return "ahead"
        here = position(self.step)
        if any(finding.blocks and step_of(finding, state.task) == step for finding in state.findings):
            return "attention" if position(step) < here else "open"
        return "done" if position(step) < here and not self._blocked(step) else "open"

    def _say(self, text: str) -> None:
        self.status.setText(text)
        self._message.start()

    def _after_event(self, action: Callable[[], object]) -> None:
        """So that a dialog opens only once Qt has finished with the event."""
        QTimer.singleShot(0, self, lambda: action())

    def close_now(self) -> None:
        """Close, asking nothing."""
        if not self._may_close:
            self._may_close, self._waiting = True, None
            self.project.close()
            self.close()

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self.centralWidget())
        return super().focusNextPrevChild(forward)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_close)
        if not self._may_close:
            self._after_event(partial(self.filing.leave, self.close_now))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._after_event(self.state.read_again_if_changed)
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        event.setAccepted(len(urls) == 1 and urls[0].isLocalFile())

    def dropEvent(self, event: QDropEvent) -> None:
        self._after_event(partial(self.open, Path(event.mimeData().urls()[0].toLocalFile())))
