"""What if the missing values differ from those that were observed?"""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.imputation.registry import descriptor
from engine.sample.overview import proposed_shifts
from engine.study.methods import Sensitivity
from gui.forms.controls import Choice, Switch, Typed
from gui.forms.editor import Editor, Option, Setting
from gui.forms.lists import Picker, where_field
from gui.forms.live import Ask, Fields, Shown, bring_into_view
from gui.forms.notation import NUMBERS
from gui.widgets.layout import Card, column


def sensitivity_form(editor: Editor, terms: Callable[[], Sequence[str]]) -> QWidget:
    state, at = editor.state, partial(editor.at, "sensitivity")
    variable = at("variable", also=lambda name: {("sensitivity", "shifts"): proposed_shifts(state.columns[name])})

    def incomplete() -> list[str]:
        """The exposure comes first, then the others by how much they lack."""
        exposure = editor.value("analysis", "exposure") or editor.value("analysis", "predictors", 0)
        derived = {each.name for each in state.study.derived}
        names = [name for name in editor.used("outcome", "predictor", "input") if name not in derived]
        gaps = {name: missing for name in names if (missing := editor.missing(name))}
        return sorted(gaps, key=lambda name: (name != exposure, -gaps[name]))

    def turn(wanted: bool) -> None:
        proposals = (Sensitivity(variable=name, shifts=proposed_shifts(state.columns[name])) for name in incomplete())
        at().put(next(proposals, Sensitivity()) if wanted else None)
        bring_into_view(fields)

    def shifts_help() -> str:
        if (chosen := editor.variable(variable.get())) and chosen.categorical:
            against = (
                "higher categories" if chosen.kind == "ordinal" else f"not being {chosen.levels[chosen.reference]}"
            )
            return f"Added to the log odds of {against}: 1 nearly triples the odds."
        return "Added to each imputed value, in its own units. About one SD each way is proposed."

    def chained() -> list[Option]:
        methods = [each for each in state.study.methods if each.imputes and descriptor(each.kind).shifts]
        return [Option(each.label, each.label) for each in methods]

    def term_options() -> list[Option]:
        return [Option(term, term) for term in terms() if term != "intercept"]

    fields = Fields(
        Ask(
            "Shift the imputed values of",
            Picker(variable, editor.among(incomplete), editor.facts),
            "A variable with gaps.",
        ),
        Ask("Shifts", Typed(at("shifts"), NUMBERS), shifts_help),
        Ask(
            "Watch",
            Picker(at("term"), term_options, empty="The exposure"),
            "The estimate whose tipping point is stated.",
        ),
        where_field(editor, ("sensitivity", "where"), "Among", "Everyone", "To shift in one group alone."),
        Ask(
            "Method",
            Choice(at("method"), lambda: [Option(None, "The first chained one"), *chained()]),
            "Whose imputed values are shifted.",
            lambda: len(chained()) > 1 or at("method").get(),
        ),
        shares=(3, 4, 3, 3),
    )
    switch = Switch(
        "Check how much the result depends on that assumption",
        Setting(at().get, turn),
        "Shifts the imputed values up and down, and finds the tipping point at which your conclusion changes.",
    )
    card = Card("Missing not at random", "Imputation assumes that people with gaps resemble similar people without.")
    return Shown(lambda: state.task == "cohort" or at().get(), card.holding(column(switch, Shown(at().get, fields))))
