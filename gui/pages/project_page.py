"""The bases of pages that deal with the run, the results or files, and not with settings alone."""

from engine.findings import Finding
from engine.wording import quoted
from gui.pages.page import Page
from gui.project.data_files import lost_files
from gui.project.filing import Filing
from gui.project.project import Project
from gui.widgets.layout import Banner, button


class ProjectPage(Page):
    def __init__(self, project: Project, filing: Filing) -> None:
        super().__init__(project.state)
        self.project, self.filing = project, filing
        project.changed.connect(self.update_if_shown)

    def forward(self) -> tuple[str, bool]:
        """The text of the window's main button, and whether it may be pressed."""
        return "Next", True

    def proceed(self) -> None:
        """What that button does."""

    def findings(self) -> list[Finding]:
        return []


class FinishedPage(ProjectPage):
    """Says above its body what stands between the results and the study as it now is."""

    def __init__(self, project: Project, filing: Filing) -> None:
        super().__init__(project, filing)
        self._revert = button("Undo the changes", project.revert_to_results)
        self._run = button("Run again", lambda: self.step_wanted.emit("run"), "primary")
        self._find = button("Find the file…", filing.find_data)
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
