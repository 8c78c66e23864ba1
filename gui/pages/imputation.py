"""How the gaps are filled."""

from functools import partial

from engine.cohort.cohort import Cohort
from engine.sample.prepare import prepare
from engine.sample.roles import ANALYSED
from engine.sample.suggestions import Suggestion, suggest_auxiliaries
from engine.study.study import Study
from engine.wording import listed
from gui.forms.auxiliaries import auxiliary_picker, suggestions
from gui.forms.controls import Typed
from gui.forms.live import Ask, Expert, Fields, Shown
from gui.forms.methods import imputes, methods_form, unimputed_names
from gui.forms.notation import WHOLE
from gui.forms.preview_study import up_to_amputation, up_to_analysis, widest_model
from gui.forms.sensitivity import sensitivity_form
from gui.pages.form_page import FormPage
from gui.widgets.layout import Card

NO_IMPUTATION = "The data are analysed as they are, with nothing filled in."
AUXILIARIES = (
    "Optional. Other variables that say something about the missing values (auxiliary variables). They help "
    "to fill the gaps, and stay out of your model."
)


class ImputationPage(FormPage):
    title = "Fill the gaps"
    intro = "Each gap is filled many times with plausible values, so that the result allows for not knowing them."

    def build(self) -> None:
        editor = self.editor
        # Worked out without the auxiliaries, so that adding one does not shuffle the list under the pointer.
        suggested = self.consequence(up_to_amputation, _suggested)
        terms = self.consequence(up_to_analysis, _terms)
        lists = Fields(
            Ask("Predictors for imputation", auxiliary_picker(editor), self._auxiliary_help),
            suggestions(editor, lambda: suggested.value, lambda: suggested.pending),
            shares=(1, 1),
        )
        seed = Ask("Seed", Typed(editor.at("seed"), WHOLE), "The same seed gives the same results again.")
        self.add(
            methods_form(editor),
            Shown(lambda: imputes(editor) or self.state.study.imputation.auxiliary, Card().holding(lists)),
            sensitivity_form(editor, lambda: terms.value or ()),
            Expert("Seed and names", Fields(seed, unimputed_names(editor)), in_use=partial(editor.altered, (), "seed")),
        )

    def refresh(self) -> None:
        self.introduction.setText(self.intro if imputes(self.editor) else NO_IMPUTATION)
        super().refresh()

    def _auxiliary_help(self) -> str:
        always = listed(self.editor.used(*ANALYSED, "site"))
        return f"{AUXILIARIES} These are used in any case: {always}." if always else AUXILIARIES


def _suggested(study: Study, cohort: Cohort) -> list[Suggestion]:
    return suggest_auxiliaries(widest_model(study, cohort), cohort)


def _terms(study: Study, cohort: Cohort) -> list[str]:
    model = prepare(study, cohort).whole.model
    return list(model.design.names) if model else []
