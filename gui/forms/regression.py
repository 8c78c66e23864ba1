"""The settings of a regression."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from engine.cohort.cohort import Cohort
from engine.regression.families.base import Family
from engine.regression.registry import FAMILIES, proposed_family
from engine.sample.outcome import clear_event
from engine.sample.overview import complete_rows
from engine.sample.prepare import prepare
from engine.study.regression import Interaction, Regression
from engine.study.study import Study, Task
from engine.wording import counted
from gui.forms.controls import Choice, Entries, Switch, Typed, adder, explained, remover
from gui.forms.editor import Changes, Editor, Option, Setting, percent
from gui.forms.lists import Checklist, Picker
from gui.forms.live import Ask, Expert, Fields, Repeater, Says, Shown, named, stack
from gui.forms.notation import WHOLE
from gui.forms.preview_study import widest_model
from gui.widgets.layout import button, row

MODELS = {name: family.title[0].upper() + family.title[1:] for name, family in FAMILIES.items()}
SITES = {
    None: ("One model for all sites", "Each site keeps its own baseline level."),
    "common": ("Meta-analysis, common effect", "Fits each site alone, and assumes that all share one true effect."),
    "random": ("Meta-analysis, random effects", "Fits each site alone, and lets the true effect differ between them."),
}
KNOTS = 4


class Rows(NamedTuple):
    read: int
    kept: int
    complete: int


def count_rows(study: Study, cohort: Cohort) -> Rows | None:
    study = widest_model(study, cohort)
    if not isinstance(spec := study.analysis, Regression):
        return None
    sample = prepare(study, cohort).whole
    return Rows(cohort.rows, sample.size, complete_rows(sample, (spec.outcome, *spec.predictors)))


def _rows_text(rows: Rows | None, task: Task) -> str:
    if rows is None:
        return ""
    kept = rows.complete if task == "stress_test" else rows.kept
    share = f"all {counted(kept, 'row')}" if kept == rows.read else f"{kept:,} of the {counted(rows.read, 'row')}"
    if task == "simulation":
        return f"The synthetic copies are modelled on {share}."
    if task == "stress_test":
        return f"The test starts from complete data: {share}."
    if rows.complete == kept:
        return f"The model keeps {share}, and none of them has a gap."
    lost = percent(1 - rows.complete / kept)
    return f"With imputation the model keeps {share}. Without, it would keep {rows.complete:,}, or {lost} fewer."


def chosen_family(editor: Editor) -> Family:
    """A study file can name an unknown one, which is refused. Meanwhile the forms are those of the first."""
    return FAMILIES.get(editor.value("analysis", "model")) or next(iter(FAMILIES.values()))


def regression_form(editor: Editor, rows: Callable[[], Rows | None]) -> QWidget:
    at = partial(editor.at, "analysis")
    outcome, model, event, time, sites = (at(name) for name in ("outcome", "model", "event", "time", "sites"))
    predictors = Setting(at("predictors").get, lambda names: editor.state.edit(_with_predictors(editor, names)))

    def candidates() -> list[Option]:
        taken = (outcome.get(), time.get(), editor.state.study.data.site_column)
        return [option for option in editor.variables() if option.value not in taken]

    def event_level() -> str | None:
        variable = editor.variable(outcome.get())
        return editor.by_name(event, outcome.get).get() or (clear_event(variable) if variable else None)

    def two_levels() -> bool:
        variable = editor.variable(outcome.get())
        return variable is not None and len(variable.levels) == 2

    def first_predictor() -> str:
        return next((f"{name} (ticked first)" for name in predictors.get()), "The predictor ticked first")

    new_outcome = Setting(outcome.get, lambda name: editor.state.edit(_with_outcome(editor, name)))
    new_model = Setting(model.get, lambda name: editor.state.edit(_with_model(editor, name)))
    choices = Fields(
        Ask("Outcome", Picker(new_outcome, editor.variables, editor.facts), "What you want to explain."),
        Ask("Model", Choice(new_model, MODELS), lambda: chosen_family(editor).help),
        Ask(
            "Event",
            Choice(Setting(event_level, event.put), editor.levels(outcome.get)),
            "The outcome's value that means it happened.",
            lambda: event.get() is not None or (chosen_family(editor).counts_events and two_levels()),
        ),
        Ask(
            "Follow-up time",
            Picker(time, editor.only(lambda variable: not variable.categorical), editor.facts, empty="None"),
            "How long each person was followed. It can be built on the Preparation page.",
            lambda: chosen_family(editor).time != "unused" or time.get(),
        ),
        Ask(
            "Exposure",
            Picker(at("exposure"), editor.among(predictors.get), editor.facts, empty=first_predictor),
            "The predictor that the summary leads with.",
            lambda: len(predictors.get()) > 1 or at("exposure").get(),
        ),
        explained("Sites", sites, SITES, lambda: editor.state.study.data.site_column or sites.get()),
        shares=(1, 1),
    )
    crude = Switch("Also show crude estimates", at("crude"), "Each predictor alone, beside the adjusted model.")
    listing = Ask(
        "Predictors", Checklist(predictors, candidates, editor.facts), "Tick the exposure and the confounders."
    )
    kept = Says(lambda: _rows_text(rows(), editor.state.task), "consequence")
    left = stack(choices, Shown(lambda: editor.state.task == "cohort" or at("crude").get(), crude), kept, None)
    return stack(Fields(left, listing, shares=(7, 6)), _expert(editor), first_grows=True)


def _with_model(editor: Editor, model: str) -> Changes:
    """Settings that the new model has no use for would be refused. A follow-up that was built is there to be used."""
    family = FAMILIES[model]
    used = {"time": family.time != "unused", "firth": family.allows_firth, "event": family.counts_events}
    fields: dict[str, object] = {"model": model, **{name: None for name, kept in used.items() if not kept}}
    if used["time"] and model != editor.value("analysis", "model"):
        fields["time"] = editor.value("analysis", "time") or editor.value("follow_up", "name")
    return {("analysis", field): value for field, value in fields.items()}


def _with_outcome(editor: Editor, name: str) -> Changes:
    """Whoever built follow-up time means to analyse the time to the event."""
    spec: Regression = editor.value("analysis")
    binary, timed = editor.state.columns[name].variable.categorical, editor.state.study.follow_up is not None
    return {
        **_with_model(editor, proposed_family(spec.model, binary=binary, timed=timed)),
        **_with_predictors(editor, tuple(each for each in spec.predictors if each != name)),
        ("analysis", "outcome"): name,
        ("analysis", "event"): None,
    }


def _with_predictors(editor: Editor, names: tuple[str, ...]) -> Changes:
    """A predictor that goes takes its curves and interactions with it."""
    spec: Regression = editor.value("analysis")
    kept = {*names, ""}
    fields = {
        "predictors": names,
        "exposure": spec.exposure if spec.exposure in kept else None,
        "squares": [name for name in spec.squares if name in kept],
        "splines": {name: knots for name, knots in spec.splines.items() if name in kept},
        "interactions": [each for each in spec.interactions if {each.variable, each.by} <= kept],
    }
    return {("analysis", field): value for field, value in fields.items()}


def _unused_interactions(editor: Editor) -> list[Interaction]:
    """Those of the exposure come first. A new interaction starts as one of these, since a blank one is refused."""
    spec = editor.value("analysis")
    if not isinstance(spec, Regression):
        return []
    used = [{each.variable, each.by} for each in spec.interactions]
    pairs = combinations(sorted(spec.predictors, key=lambda name: name != spec.exposure), 2)
    return [Interaction(variable=first, by=second) for first, second in pairs if {first, second} not in used]


def _expert(editor: Editor) -> QWidget:
    at = partial(editor.at, "analysis")

    def numbers() -> list[Option]:
        options = editor.among(at("predictors").get)()
        return [each for each in options if getattr(editor.variable(each.value), "kind", None) == "continuous"]

    def knots(name: str) -> QWidget:
        typed = Typed(at("splines", name), WHOLE)
        return Ask(f"Knots for {name}", typed, "3 to 5 are usual; more let the curve bend more.")

    def interaction(index: int) -> QWidget:
        key = ("analysis", "interactions", index)
        variable = Picker(editor.at(*key, "variable"), editor.among(at("predictors").get), editor.facts)
        by = Picker(editor.at(*key, "by"), editor.among(at("predictors").get), editor.facts)
        remove = named(button("Remove", remover(editor, *key), "link"), f"Remove interaction {index + 1}")
        return Fields(
            Ask("The effect of", variable, "A predictor whose effect may depend on another."),
            Ask("Differs by", by, "The other predictor: categories or a number."),
            stack(None, row(remove, None), None),
        )

    def add_interaction() -> None:
        editor.append(("analysis", "interactions"), _unused_interactions(editor)[0])

    def curve(name: str, setting: Setting, help_text: str) -> Ask:
        return Ask(name, Picker(setting, numbers, editor.facts, many=True, empty="None"), help_text)

    splines = editor.keys_at("analysis", "splines", start=lambda name: KNOTS)
    firth = Switch("Firth's penalty", at("firth"), "For rare outcomes, or a category with no events.")
    return Expert(
        "Expert settings: curves, interactions and errors",
        Fields(
            curve("Add the square of", at("squares"), "Lets the effect of a number bend once."),
            curve("Use a spline for", splines, "Lets the effect of a number follow a smooth curve."),
            stack(Repeater(splines.get, knots), None),
        ),
        Entries(editor, ("analysis", "interactions"), interaction),
        Shown(lambda: _unused_interactions(editor), adder("Add an interaction", add_interaction)),
        Fields(
            Switch("Robust standard errors", at("robust"), "They hold even if the model's variance is wrong."),
            Shown(lambda: chosen_family(editor).allows_firth or at("firth").get(), firth),
        ),
        in_use=lambda: any(at(name).get() for name in ("squares", "splines", "interactions", "robust", "firth")),
    )
