"""The synthetic copies that a simulation runs on, and their true coefficients."""

import math

from PySide6.QtWidgets import QWidget

from engine.cohort.cohort import Cohort
from engine.findings import Refusal
from engine.record.regression import Scale
from engine.regression.terms import INTERCEPT
from engine.sample.prepare import prepare
from engine.simulation.synthesis.synthesiser import Synthesiser
from engine.study.regression import Regression
from engine.study.simulation import Synthesis
from engine.study.study import Study
from gui.forms.controls import Choice, Typed, explained
from gui.forms.editor import Setting
from gui.forms.live import Ask, Fields, Repeater, Says, Shown, named, stack
from gui.forms.notation import NUMBER, WHOLE
from gui.forms.preview_study import up_to_analysis
from gui.forms.regression import chosen_family
from gui.pages.form_page import FormPage
from gui.widgets.layout import Card, button, label, row

CORRELATIONS = {
    "latent": (
        "As strong as in my data",
        "Latent correlations keep the associations between categorical variables.",
    ),
    "observed": (
        "Pearson's, on the codes",
        "Weakens associations between categories. For repeating a study that did so.",
    ),
}
SOURCES = {False: "Estimated from my data", True: "Typed in"}
Estimates = dict[str, float | None]  # None where the data cannot give one


class SynthesisPage(FormPage):
    title = "Make synthetic data"
    intro = "Each repetition draws a complete cohort that resembles yours, in which the true effects are known."

    def build(self) -> None:
        editor = self.editor
        self._estimated = self.consequence(_relevant, _estimate)
        self._typed = editor.at("synthesis", "coefficients")
        source = Setting(lambda: self._typed.get() is not None, self._type_in)
        match = button("Match them to the model's terms", lambda: self._type_in(True))
        terms = stack(
            Says(lambda: "" if self._terms() else "They appear here once the model is ready.", "help"),
            Repeater(self._terms, self._term, spacing=6),
            Shown(self._mismatched, row(match, None)),
        )
        repetitions = Typed(editor.at("repetitions"), WHOLE)
        choices = Fields(
            Ask("Repetitions", repetitions, "1,000 is usual for a paper. Try 50 first for a quick look."),
            explained("Correlations", editor.at("synthesis", "correlations"), CORRELATIONS),
            Ask("True coefficients", Choice(source, SOURCES), "Estimates come from your complete cases."),
        )
        about = "On the model's own scale. Each method is judged by how close it comes to them."
        self.add(choices, Card("True coefficients", about).holding(terms))

    def _values(self) -> Estimates:
        typed = self._typed.get()
        return self._estimated.value or {} if typed is None else typed

    def _terms(self) -> list[str]:
        return list({**(self._estimated.value or {}), **self._values()})

    def _mismatched(self) -> bool:
        return bool(self._estimated.value) and set(self._values()) != set(self._estimated.value or ())

    def _type_in(self, typed: bool) -> None:
        """Typing starts from the estimates, and keeps what was typed before."""
        start = {term: float(f"{value or 0:.4g}") for term, value in (self._estimated.value or {}).items()}
        kept = {term: value for term, value in (self._typed.get() or {}).items() if term in start}
        self._typed.put(start | kept if typed else None)

    def _scale(self) -> Scale:
        outcome = self.editor.variable(self.editor.value("analysis", "outcome"))
        binary, timed = outcome is not None and outcome.categorical, bool(self.editor.value("analysis", "time"))
        return chosen_family(self.editor).scale(binary=binary, timed=timed)

    def _term(self, term: str) -> QWidget:
        def shown() -> str:
            value = self._values().get(term)
            return "cannot be estimated" if value is None else f"{value:.4g}"

        def meaning() -> str:
            value = self._values().get(term)
            if self._estimated.value and term not in self._estimated.value:
                return "not a term of the model"
            scale = self._scale()
            if scale.ratio and value and abs(value) < 99 and term != INTERCEPT:
                return f"{scale.name} {math.exp(value):.3g}"
            return ""

        line = named(Typed(self.editor.at("synthesis", "coefficients", term), NUMBER), f"Coefficient of {term}")
        value = stack(
            Shown(lambda: self._typed.get() is not None, line), Shown(lambda: self._typed.get() is None, Says(shown))
        )
        return Fields(label(term), value, Says(meaning, "help"), shares=(3, 2, 6))


def _relevant(study: Study) -> Study:
    return up_to_analysis(study).model_copy(update={"synthesis": Synthesis(correlations="observed")})


def _estimate(study: Study, cohort: Cohort) -> Estimates | None:
    if not isinstance(spec := study.analysis, Regression) or study.synthesis is None:
        return None
    sample = prepare(study, cohort).whole
    try:
        return dict(Synthesiser(sample, spec, study.synthesis, []).truth)
    except Refusal:
        return dict.fromkeys(sample.analysis_model(spec).design.names)
