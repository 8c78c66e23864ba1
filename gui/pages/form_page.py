"""A page made of controls that are tied to the study."""

from collections.abc import Callable
from typing import Any

from engine.cohort.cohort import Cohort
from engine.study.study import Study
from gui.forms.consequence import Consequence, Value
from gui.forms.controls import Typed
from gui.forms.editor import Editor
from gui.forms.lists import SearchBox
from gui.forms.live import refresh_within, scroll_to
from gui.pages.page import Page
from gui.project.state import StudyState
from gui.widgets.layout import Part, column


class FormPage(Page):
    def __init__(self, state: StudyState) -> None:
        super().__init__(state)
        self.editor = Editor(state)
        self._consequences: list[Consequence[Any]] = []
        self._searched = state.study.data.reading_key
        self.body.setContentsMargins(0, 0, 6, 0)  # room beside the scroll bar

    def add(self, *parts: Part) -> None:
        self.body.addLayout(column(*parts, spacing=12))

    def consequence(
        self, relevant: Callable[[Study], Study], work: Callable[[Study, Cohort], Value | None]
    ) -> Consequence[Value]:
        consequence = Consequence(self, self.state, relevant, work)
        consequence.arrived.connect(self.update_if_shown)
        self._consequences.append(consequence)
        return consequence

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
        content = self.body.parentWidget()
        assert content is not None
        refresh_within(content)
        if self._searched != self.state.study.data.reading_key:  # a search in the last file would hide these columns
            self._searched = self.state.study.data.reading_key
            for search in self.findChildren(SearchBox):
                search.clear()
