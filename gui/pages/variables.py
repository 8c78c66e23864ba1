"""What kind of thing each column holds, its categories and its missing codes."""

from dataclasses import replace

from engine.findings import Answer, Finding
from gui.forms.live import Fields, Repeater, Says, side_panel
from gui.forms.reading import differing_between_files
from gui.forms.variable_details import Details
from gui.forms.variable_table import VariableTable, concerns
from gui.pages.form_page import FormPage

MOST_ASKED = 10  # selected variables whose questions are shown at once


class VariablesPage(FormPage):
    title = "Check the variables"
    intro = "Only those that you will use matter. To change several at once, select them with Shift or Ctrl."

    def build(self) -> None:
        self.variables = VariableTable(self.editor, self.update_if_shown)
        self.shown.connect(self._arrive)
        details = side_panel(
            Says(lambda: "" if self.variables.selected else "No variable is selected.", "help"),
            Repeater(lambda: filter(None, [self.variables.selected]), lambda names: Details(self.editor, names).form()),
        )
        self.body.addWidget(Fields(self.variables, details, shares=(2, 1)), 1)

    def _arrive(self) -> None:
        """Whoever was sent here about a variable finds it selected, with those that need the same order."""
        asked = [each for each in self.state.findings if each.blocks and each.key[:1] == ("variables",)]
        names = [str(each.key[1]) for each in asked if each.key[1] in self.state.columns]
        if names:
            alike = {name for name in names if self._levels(name) and self._levels(name) == self._levels(names[0])}
            self.variables.reveal([names[0], *alike])
        elif disputed := differing_between_files(self.state):
            self.variables.reveal(disputed[:1])

    def _levels(self, name: str) -> set[str]:
        return set(self.state.columns[name].variable.levels)

    def findings(self) -> list[Finding]:
        """The selected variables' questions come first, whether or not the study uses them yet."""
        state = self.state
        selected = [state.columns[name] for name in self.variables.selected[:MOST_ASKED] if name in state.columns]
        found = [*(finding for each in selected for finding in concerns(each)), *super().findings()]
        return [self._with_way_out(finding) for finding in found]

    def _with_way_out(self, finding: Finding) -> Finding:
        """Settings for a column that another file had cannot be reached through the table."""
        if finding.key[:1] == ("variables",) and finding.key[1] not in self.state.columns and not finding.answers:
            return replace(finding, answers=(Answer("Forget its settings", {finding.key[:2]: None}),))
        return finding
