"""What every page of the wizard shares."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.findings import Finding, Weight
from gui.pages.findings_panel import FindingsPanel
from gui.project.absent_columns import gathered
from gui.project.state import StudyState
from gui.steps import blocking, is_prompt, step_of
from gui.widgets.layout import column, label, scrolling


class Page(QWidget):
    """A title, a body that scrolls if it must, and the engine's findings pinned below.

    Subclasses add widgets to `body`, send the user's changes to `state.edit`, and show the state in `refresh`.
    """

    step = ""  # its name in gui.steps, which says what part of the study it edits
    title = ""
    intro = ""

    step_wanted = Signal(str)
    _shown = Signal()

    def __init__(self, state: StudyState) -> None:
        super().__init__()
        self.state = state
        self.setAccessibleName(self.title)
        self.heading = label(self.title, "title")
        self.heading.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.introduction = label(self.intro, "help")
        self.body = column(spacing=12)
        self.panel = FindingsPanel(state)
        self.panel.step_wanted.connect(self.step_wanted)
        self.panel.focus_leaving.connect(self.take_focus)
        self.top = column(column(self.heading, self.introduction, spacing=2))  # stays put while the body scrolls
        parts = self.top, scrolling(self.body), self.panel
        self.setLayout(column(*parts, spacing=12, shares=(0, 1), margins=(28, 18, 28, 12)))
        self._shown.connect(self.arrive)
        self._shown.connect(self._update)
        for signal in (state.study_changed, state.data_changed, state.checked_changed):
            signal.connect(self.update_if_shown)

    def arrive(self) -> None:
        """Called when the page appears, before `refresh`."""

    def refresh(self) -> None:
        """Show the state. Called when the page appears and, while it shows, on each of the state's signals."""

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
        """Whether the study holds all that the page shows."""
        return True

    def take_focus(self) -> None:
        """Screen readers then announce the page, and Tab goes to its first control."""
        self.heading.setFocus()

    def update_if_shown(self) -> None:
        if self.isVisible():
            self._update()

    def _update(self) -> None:
        self.refresh()
        messages = [each for each in self.findings() if not is_prompt(each, self.step, self.state.task)]
        self.panel.show_findings(gathered(messages, self.state), self.step)

    def showEvent(self, event: QShowEvent) -> None:
        # PySide can crash on an exception inside an event handler, but reports one inside a slot.
        self._shown.emit()
