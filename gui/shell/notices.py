"""What stands between the results on screen and the study as it now is."""

from PySide6.QtCore import Signal

from engine.wording import quoted
from gui.project.data_files import lost_files
from gui.project.project import Project
from gui.shell.filing import Filing
from gui.widgets.layout import Card, button, label, row


class Notice(Card):
    step_wanted = Signal(str)

    def __init__(self, project: Project, filing: Filing) -> None:
        super().__init__(tone="attention")
        self._project = project
        self._text = label()
        self._run = button("Run again", lambda: self.step_wanted.emit("run"), "primary")
        self._revert = button("Undo the changes", project.revert_to_results)
        self._find = button("Find the file…", filing.find_data)
        line = row(self._text, self._revert, self._run, self._find)
        line.setStretch(0, 1)
        self.body.addLayout(line)
        self.body.setContentsMargins(14, 8, 14, 8)

    def refresh(self) -> None:
        project, state = self._project, self._project.state
        lost = lost_files(state.study) if state.source is None and not state.busy else []
        text = ""
        if project.settings_changed:
            text = "Out of date: these results come from earlier settings, which you have changed since."
        elif project.data_changed:
            text = "Out of date: the data file has changed since these results were made."
        elif lost:
            text = f"The data file is no longer at {quoted(lost[0])}. The results and their report do not need it."
        self._text.setText(text)
        self._revert.setVisible(project.settings_changed)
        self._run.setVisible(not project.results_current and not project.run.active)
        self._find.setVisible(bool(lost) and project.results_current)
        self.setVisible(bool(text))
