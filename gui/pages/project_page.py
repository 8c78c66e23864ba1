"""The base of pages that deal with the run, the results or files, and not with settings alone."""

from engine.findings import Finding
from gui.pages.page import Page
from gui.project.project import Project
from gui.shell.filing import Filing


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
