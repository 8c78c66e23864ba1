"""The question that the study asks: a regression, or a test for item bias."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from engine.cohort.cohort import Cohort
from engine.sample.prepare import prepare
from engine.study.defaults import with_analysis
from engine.study.dif import Dif
from engine.study.study import Study
from gui.forms.controls import Choice
from gui.forms.dif import dif_form, preview_categories
from gui.forms.editor import Setting, fixed
from gui.forms.live import Shown, named
from gui.forms.preview_study import analysis_alone
from gui.forms.regression import Rows, count_rows, regression_form
from gui.forms.repeating import Repeater
from gui.pages.form_page import FormPage
from gui.project.state import StudyState
from gui.widgets.layout import label, row

ANALYSES = {"dif": "Item bias (DIF)", "regression": "A regression"}
INTROS = {
    "regression": "State the model that you would fit if nothing were missing. The imputation follows from it.",
    "dif": "An item is biased if people of equal ability score differently on it because of their group.",
}


@dataclass(frozen=True)
class _Preview:
    rows: Rows | None = None
    categories: Sequence[Sequence[str]] = ()


def _preview(study: Study, cohort: Cohort) -> _Preview:
    prepared = prepare(study, cohort)
    if isinstance(study.analysis, Dif):
        return _Preview(categories=preview_categories(prepared, study.analysis))
    return _Preview(rows=count_rows(prepared, study.analysis, cohort.rows))


class AnalysisPage(FormPage):
    step = "analysis"
    title = "Choose the analysis"
    intro = INTROS["regression"]

    def __init__(self, state: StudyState) -> None:
        super().__init__(state)
        self._preview = self.consequence(analysis_alone, _preview)
        kind = Setting(self._kind, lambda kind: state.replace(with_analysis(state.study, kind)))
        title = "Result to put to the test"
        choice = named(Choice(kind, fixed(ANALYSES)), title)
        choice.setMinimumWidth(200)
        chooser = row(label(title, "strong", wrap=False), choice, None)
        self.body.addWidget(Shown(lambda: state.task == "stress_test" or self._misfit(), chooser))
        self.body.addWidget(Repeater(lambda: [self._kind()], self._form), 1)

    def _kind(self) -> str:
        return self.state.study.analysis.kind

    def _misfit(self) -> bool:
        """A study file may ask for synthetic data with item bias, which is refused."""
        return self.state.task == "simulation" and self._kind() == "dif"

    def _form(self, kind: str) -> QWidget:
        if kind == "dif":
            return dif_form(self.editor, lambda: (self._preview.value or _Preview()).categories)
        return regression_form(self.editor, lambda: (self._preview.value or _Preview()).rows)

    def refresh(self) -> None:
        self.introduction.setText(INTROS[self._kind()])
        super().refresh()
