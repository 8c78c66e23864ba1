"""The question that the study asks: a regression, or a test for item bias."""

from functools import partial

from engine.study.defaults import with_analysis
from engine.wording import listed, quoted
from gui.forms.controls import Choice
from gui.forms.dif import dif_form, preview_categories
from gui.forms.editor import Setting
from gui.forms.live import Repeater, Says, Shown, named
from gui.forms.preview_study import up_to_analysis
from gui.forms.regression import count_rows, regression_form
from gui.pages.form_page import FormPage
from gui.widgets.layout import label, row

ANALYSES = {"dif": "Item bias (DIF)", "regression": "A regression"}
INTROS = {
    "regression": "State the model that you would fit if nothing were missing. The imputation follows from it.",
    "dif": "An item is biased if people of equal ability score differently on it because of their group.",
}


class AnalysisPage(FormPage):
    title = "Choose the analysis"

    def build(self) -> None:
        rows = self.consequence(up_to_analysis, count_rows)
        categories = self.consequence(up_to_analysis, preview_categories)
        forms = {
            "regression": partial(regression_form, self.editor, lambda: rows.value),
            "dif": partial(dif_form, self.editor, lambda: categories.value or ()),
        }
        kind = Setting(self._kind, lambda kind: self.state.replace(with_analysis(self.state.study, kind)))
        title = "Result to put to the test"
        choice = named(Choice(kind, ANALYSES), title)
        choice.setMinimumWidth(200)
        chooser = row(label(title, "strong", wrap=False), choice, None)
        self.body.addWidget(Says(self._which_of_several, "consequence"))
        self.body.addWidget(Shown(self._choosable, chooser))
        self.body.addWidget(Repeater(lambda: [self._kind()], lambda kind: forms[kind]()), 1)

    def _kind(self) -> str:
        return self.state.study.analysis.kind

    def _choosable(self) -> bool:
        """A study file may ask for synthetic data with item bias, which is refused."""
        return self.state.task == "stress_test" or (self.state.task == "simulation" and self._kind() == "dif")

    def _which_of_several(self) -> str:
        first, *others = (quoted(spec.label) for spec in self.state.study.analyses)
        if not others:
            return ""
        return (
            f"This study has {len(others) + 1} analyses. You are editing the first, {first}. Lacuna also runs and "
            f"saves {listed(others)}, which you can change in the study file."
        )

    def refresh(self) -> None:
        self.introduction.setText(INTROS[self._kind()])
        super().refresh()
