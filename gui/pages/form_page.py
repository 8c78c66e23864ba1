"""A page made of controls that are tied to the study."""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from engine.cohort.cohort import Cohort
from engine.findings import Finding, Refusal, Weight
from engine.study.study import Study
from gui.forms.controls import Typed
from gui.forms.editor import Editor
from gui.forms.lists import SearchBox
from gui.forms.live import scroll_to
from gui.pages.page import Page
from gui.project.filing import Filing
from gui.project.project import Project
from gui.runtime.worker import Worker
from gui.steps import blocking, step_of
from gui.widgets.layout import Part, column

Value = TypeVar("Value")


class Consequence(Generic[Value]):
    """What a choice leads to, worked out by the engine off the interface thread.

    `work` is run again when the data change, or the study as far as `relevant` keeps it.
    `value` is None if the engine refuses, and the last answer until the next one arrives.
    """

    def __init__(
        self, page: Page, relevant: Callable[[Study], Study], work: Callable[[Study, Cohort], Value | None]
    ) -> None:
        self._page, self._relevant, self._work = page, relevant, work
        self._worker = Worker(page)
        self._asked: tuple[Study, Cohort] | None = None
        self.value: Value | None = None

    @property
    def pending(self) -> bool:
        return self._worker.busy or self._page.state.busy

    def update(self) -> None:
        state = self._page.state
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
        self._page.update_if_shown()

    def _fail(self, error: Exception) -> None:
        self._take(None)
        if not isinstance(error, Refusal):
            raise error


class FormPage(Page):
    def __init__(self, step: str, project: Project, filing: Filing) -> None:
        self.editor = Editor(project.state)
        self._consequences: list[Consequence[Any]] = []
        self._searched = project.state.study.data.reading_key
        super().__init__(step, project, filing)
        self.body.setContentsMargins(0, 0, 6, 0)  # room beside the scroll bar

    def add(self, *parts: Part) -> None:
        """With the spare room below them."""
        self.body.addLayout(column(*parts, spacing=12))
        self.body.addStretch(1)

    def consequence(
        self, relevant: Callable[[Study], Study], work: Callable[[Study, Cohort], Value | None]
    ) -> Consequence[Value]:
        self._consequences.append(Consequence(self, relevant, work))
        return self._consequences[-1]

    def findings(self) -> list[Finding]:
        """Whatever blocks the way, then this page's warnings and those of its notes that offer an answer."""
        state = self.state
        advice = [
            finding
            for finding in state.findings
            if not finding.blocks
            and (finding.answers or finding.weight == Weight.WARNING)
            and step_of(finding, state.task) == self.step
        ]
        return blocking(state.findings, self.step, state.task) + advice

    def may_leave(self) -> bool:
        """Not with text that could not be read: the study would go on with another value than the one in sight."""
        unread = [each for each in self.findChildren(Typed) if each.isVisible() and each.problem.text()]
        if unread:
            unread[0].setFocus()
            scroll_to(unread[0])
        return not unread

    def refresh(self) -> None:
        for consequence in self._consequences:
            consequence.update()
        super().refresh()
        if self._searched != self.state.study.data.reading_key:  # a search in the last file would hide these columns
            self._searched = self.state.study.data.reading_key
            for search in self.findChildren(SearchBox):
                search.clear()
