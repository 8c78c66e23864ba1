"""What every page of the wizard shares."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.findings import Finding
from engine.wording import quoted
from gui.forms.live import refresh_within
from gui.pages.findings_panel import FindingsPanel, gathered
from gui.project.data_files import lost_files
from gui.project.filing import Filing
from gui.project.project import Project
from gui.steps import is_prompt, steps_for
from gui.widgets.layout import Banner, button, column, label, scrolling


class Page(QWidget):
    """A title, a body that scrolls if it must, and the engine's findings pinned below.

    Subclasses fill `body` in `build`, send the user's changes to `state.edit`, and show the state in `refresh`.
    """

    title = ""
    intro = ""

    step_wanted = Signal(str)
    shown = Signal()

    def __init__(self, step: str, project: Project, filing: Filing) -> None:
        super().__init__(accessibleName=self.title)
        self.step = step  # its name in gui.steps, which says what part of the study it edits
        self.project, self.filing, self.state = project, filing, project.state
        self.heading = label(self.title, "title")
        self.heading.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.introduction = label(self.intro, "help")
        self.body = column(spacing=12)
        self.panel = FindingsPanel(self.state, self.step_wanted.emit, self.heading)
        self.top = column(column(self.heading, self.introduction, spacing=2))  # stays put while the body scrolls
        self._area = scrolling(self.body)
        self.setLayout(column(self.top, self._area, self.panel, spacing=12, shares=(0, 1), margins=(28, 18, 28, 12)))
        project.changed.connect(self.update_if_shown)
        self.state.data_changed.connect(self.update_if_shown)
        self.build()
        self.shown.connect(self._update)

    def build(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        """Show the state. Called when the page appears and, while it shows, on each change."""
        refresh_within(self._area)

    def forward(self) -> tuple[str, str | None]:
        """The text of the window's main button, and the step that it leads to. With none it cannot be pressed."""
        steps = steps_for(self.state.task)
        return "Next", steps[steps.index(self.step) + 1]

    def findings(self) -> list[Finding]:
        return []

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
        self.shown.emit()


class FinishedPage(Page):
    """Says above its body what stands between the results and the study as it now is."""

    def build(self) -> None:
        self._revert = button("Undo the changes", self.project.revert_to_results)
        self._run = button("Run again", lambda: self.step_wanted.emit("run"), "primary")
        self._find = button("Find the file…", self.filing.find_data)
        self.notice = Banner("", self._revert, self._run, self._find)
        self.top.addWidget(self.notice)

    def refresh(self) -> None:
        project, state = self.project, self.state
        lost = lost_files(state.study) if state.source is None and not state.busy else []
        text = ""
        if project.settings_changed:
            text = "Out of date: these results come from earlier settings, which you have changed since."
        elif project.data_changed:
            text = "Out of date: the data file has changed since these results were made."
        elif lost:
            text = f"The data file is no longer at {quoted(lost[0])}. The results and their report do not need it."
        self.notice.text.setText(text)
        self._revert.setVisible(project.settings_changed)
        self._run.setVisible(not project.results_current and not project.run.active)
        self._find.setVisible(bool(lost) and project.results_current)
        self.notice.setVisible(bool(text))
