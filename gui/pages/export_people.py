"""The exports that hold individual values: imputed data sets and ability scores."""

from functools import partial

from PySide6.QtWidgets import QWidget

from engine.report.datasets.export import LAYOUTS, write_abilities, write_imputed
from engine.report.labels import Labels
from engine.results import Results
from gui.project.filing import Filing
from gui.project.project import Project
from gui.widgets.dropdown import Dropdown
from gui.widgets.layout import Card, Field, button, column, label, row


class PeopleCard(Card):
    def __init__(self, project: Project, filing: Filing) -> None:
        super().__init__("Data for further analysis", "These files hold individual values. Guard them like your data.")
        self._project, self._filing = project, filing
        self._listed: Results | None = None
        self._sets: list[tuple[str, str]] = []
        self.which, self.program = Dropdown(), Dropdown()
        for name, layout in LAYOUTS.items():
            self.program.addItem(layout.title, name)
        self._which = Field("Imputed by", self.which)
        self._imputed = QWidget()
        save = row(button("Save imputed data sets…", self._save_imputed), None)
        self._imputed.setLayout(column(self._which, Field("For use in", self.program), save))
        self._abilities = button("Save ability scores…", self._save_abilities)
        self._why_not = label()
        self.body.addLayout(column(self._imputed, row(self._abilities, None), self._why_not))

    def refresh(self) -> None:
        results = self._project.results
        if results is None:
            return
        study, people = results.study, results.people
        imputing = {method.label for method in study.methods if method.imputes}
        self.setVisible(study.task == "screening" or (study.task == "cohort" and bool(imputing)))
        if results is not self._listed:
            self._listed, labels = results, Labels(results)
            self._sets = [(group, method) for group, method in people.imputations if method in imputing]
            self.which.clear()
            for group, method in self._sets:
                # With several analyses, the imputations go by the name of the one that they were made for.
                which = group if len(study.analyses) > 1 else labels.group(group)
                self.which.addItem(labels.method(method, marked=False) + (f", {which}" if group else ""))
        held = bool(self._sets) or people.abilities is not None
        ready = self._project.results_current and self._project.state.cohort is not None
        self._which.setVisible(len(self._sets) > 1)
        self._imputed.setVisible(ready and bool(self._sets))
        self._abilities.setVisible(ready and people.abilities is not None)
        self._why_not.setVisible(not (ready and held))
        self._why_not.setText(
            "Run the study again to get them. Saved results hold no individual values."
            if ready
            else "They are joined to your data, so they need the data file and results that are up to date."
        )

    def _save_imputed(self) -> None:
        (group, method), name = self._sets[self.which.currentIndex()], self.program.currentData()
        results, cohort = self._project.results, self._project.state.cohort
        ending = f" imputed{LAYOUTS[name].suffix}"
        if results and cohort and (path := self._filing.target("Save the imputed data sets", "Data file", ending)):
            self._filing.write(path, partial(write_imputed, results, cohort, method, name, path, group))

    def _save_abilities(self) -> None:
        results, cohort, filing = self._project.results, self._project.state.cohort, self._filing
        if results and cohort and (path := filing.target("Save the ability scores", "CSV file", " abilities.csv")):
            filing.write(path, partial(write_abilities, results, cohort, path))
