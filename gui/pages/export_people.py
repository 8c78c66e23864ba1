"""The exports that hold individual values: imputed data sets and ability scores."""

from functools import partial

from engine.report.datasets.export import LAYOUTS, write_abilities, write_imputed
from engine.report.labels import Labels
from engine.results import Results
from gui.forms.live import Ask, Live, Says, Shown
from gui.project.filing import Filing
from gui.project.project import Project
from gui.widgets.dropdown import Dropdown
from gui.widgets.layout import Card, button, column, row

OUT_OF_DATE = "They are joined to your data, so they need the data file and results that are up to date."
NOT_HELD = "Run the study again to get them. Saved results hold no individual values."


class PeopleCard(Card, Live):
    def __init__(self, project: Project, filing: Filing) -> None:
        super().__init__("Data for further analysis", "These files hold individual values. Guard them like your data.")
        self._project, self._filing = project, filing
        self._listed: Results | None = None
        self._sets: list[tuple[str, str]] = []
        self._scored = False
        self.which, self.program = Dropdown(), Dropdown()
        for name, layout in LAYOUTS.items():
            self.program.addItem(layout.title, name)
        imputed = column(
            Ask("Imputed by", self.which, when=lambda: len(self._sets) > 1),
            Ask("For use in", self.program),
            row(button("Save imputed data sets…", self._save_imputed), None),
        )
        abilities = row(button("Save ability scores…", self._save_abilities), None)
        self.holding(
            Shown(lambda: self._ready() and self._sets, imputed),
            Shown(lambda: self._ready() and self._scored, abilities),
            Says(lambda: OUT_OF_DATE if not self._ready() else "" if self._sets or self._scored else NOT_HELD),
        )

    def _ready(self) -> bool:
        return self._project.results_current and self._project.state.cohort is not None

    def refresh(self) -> None:
        results = self._project.results
        if results is not None and results is not self._listed:
            self._listed, study, labels = results, results.study, Labels(results)
            imputing = {method.label for method in study.methods if method.imputes}
            self.setVisible(study.task == "screening" or (study.task == "cohort" and bool(imputing)))
            self._sets = [(group, method) for group, method in results.people.imputations if method in imputing]
            self._scored = results.people.abilities is not None
            self.which.clear()
            for group, method in self._sets:
                # With several analyses, the imputations go by the name of the one that they were made for.
                which = group if len(study.analyses) > 1 else labels.group(group)
                self.which.addItem(labels.method(method, marked=False) + (f", {which}" if group else ""))
        super().refresh()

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
