"""The ways of handling missing values that a study compares."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.imputation.contract import Descriptor
from engine.imputation.mice import TEXTBOOK_METHOD
from engine.imputation.registry import descriptor
from engine.report.labels import TEXTBOOK
from engine.study.methods import IMPUTING, MODELS_FOR, Imputing, Method, Mice, NoImputation
from engine.study.study import Study
from gui.forms.controls import Choice, Switch, Typed, adder
from gui.forms.editor import Changes, Editor, Option, Setting, free_name
from gui.forms.live import Ask, Expert, Fields, Repeater, Says, Shown, named, stack
from gui.forms.notation import TEXT, WHOLE
from gui.widgets.layout import Card, button, column, row

ROUNDING = {"nearest": "Round to the nearest category", "indicator": "Treat as unordered"}
MODELS = {
    "pmm": "Predictive mean matching",
    "normal": "Normal regression",
    "logistic": "Logistic",
    "ordinal": "Ordinal logistic",
    "multinomial": "Multinomial logistic",
}


def _with_methods(study: Study, methods: Sequence[Method], renamed: Mapping[str, str]) -> Changes:
    """Scenarios and the sensitivity analysis refer to methods by name, and follow them."""
    labels = {method.label for method in methods}
    changes: Changes = {("methods",): methods}
    for index, scenario in enumerate(study.amputations):
        names = (renamed.get(name, name) for name in scenario.methods or ())
        changes["amputations", index, "methods"] = [name for name in names if name in labels] or None
    if study.sensitivity and (name := study.sensitivity.method):
        changes["sensitivity", "method"] = new if (new := renamed.get(name, name)) in labels else None
    return changes


def _replace(editor: Editor, index: int, method: Method | None) -> None:
    study = editor.state.study
    methods = [*study.methods[:index], *filter(None, [method]), *study.methods[index + 1 :]]
    old = study.methods[index].label
    renamed = {old: method.label} if method and all(each.label != old for each in methods) else {}
    editor.state.edit(_with_methods(study, methods, renamed))


def _name(editor: Editor, title: str, index: int) -> Ask:
    def rename(name: str | None) -> None:
        _replace(editor, index, editor.value("methods", index).model_copy(update={"name": name}))

    at = partial(editor.at, "methods", index)
    line = Typed(Setting(at("name").get, rename), TEXT, at("kind").get)
    return Ask(title, line, "How the method appears in the results.")


def _variant(method: Method) -> str:
    return TEXTBOOK if isinstance(method, Mice) and not method.compatible else method.kind


def _about(variant: str) -> Descriptor:
    return TEXTBOOK_METHOD if variant == TEXTBOOK else descriptor(variant)


def _offered(study: Study) -> list[str]:
    """Only a regression has a model for imputation to be compatible with, or not."""
    first, *others = IMPUTING
    textbook = study.analysis.kind == "regression" or TEXTBOOK in map(_variant, study.methods)
    return [first, TEXTBOOK, *others] if textbook else [first, *others]


def _new(variant: str, others: Sequence[Method]) -> Imputing:
    name = free_name(variant, [method.label for method in others])
    if variant == TEXTBOOK:
        return Mice(name=name, compatible=False)
    return IMPUTING[variant](kind=variant, name=None if name == variant else name)


def _add(editor: Editor) -> None:
    study = editor.state.study
    unused = [each for each in _offered(study) if each not in map(_variant, study.methods)]
    variant = next((each for each in unused if study.data.site_column or not _about(each).needs_sites), Mice().kind)
    editor.append(("methods",), _new(variant, study.methods))


def _change_variant(editor: Editor, index: int, variant: str) -> None:
    """What the two methods have in common is kept, and so is a name that the user typed."""
    methods = editor.state.study.methods
    old, new = methods[index], _new(variant, [*methods[:index], *methods[index + 1 :]])
    own = {"kind", "compatible"}
    if old.name is None or re.fullmatch(rf"{_variant(old)}(_\d+)?", old.name):
        own.add("name")
    shared = {field: value for field, value in old if field in type(new).model_fields and field not in own}
    _replace(editor, index, new.model_copy(update=shared))


def _indices(editor: Editor, imputing: bool) -> list[int]:
    return [index for index, method in enumerate(editor.state.study.methods) if method.imputes == imputing]


def imputes(editor: Editor) -> bool:
    return bool(_indices(editor, imputing=True))


def methods_form(editor: Editor) -> QWidget:
    state = editor.state

    def screening() -> bool:
        return state.task == "screening"

    def unimputed() -> list[int]:
        return _indices(editor, imputing=False)

    def set_imputing(wanted: bool) -> None:
        plain = [state.study.methods[index] for index in unimputed()] or [NoImputation()]
        state.edit(_with_methods(state.study, [*plain, Mice()] if wanted else plain, {}))

    def set_unimputed(wanted: bool) -> None:
        others = [method for method in state.study.methods if method.imputes]
        state.edit(_with_methods(state.study, [NoImputation(), *others] if wanted else others, {}))

    optional = Switch(
        "Impute the missing answers",
        Setting(partial(imputes, editor), set_imputing),
        "The model already uses every answered item, so this is seldom needed. It helps where other variables "
        "explain who did not answer.",
    )
    beside = Switch(
        "Also analyse without imputation",
        Setting(unimputed, set_unimputed),
        "Recommended: readers expect to see what difference imputation made.",
    )

    def switchable() -> bool:
        return not unimputed() or (state.study.analysis.kind == "dif" and imputes(editor))

    always = "The complete cases are always analysed too, and shown beside the imputed results."
    return stack(
        Shown(screening, optional),
        Repeater(partial(_indices, editor, True), partial(_method, editor)),
        Shown(lambda: not screening() or imputes(editor), adder("Add a method to compare", partial(_add, editor))),
        Shown(switchable, beside),
        Says(lambda: "" if switchable() or state.study.analysis.kind == "dif" else always, "help"),
    )


def unimputed_names(editor: Editor) -> QWidget:
    return Repeater(partial(_indices, editor, False), partial(_name, editor, "Name for no imputation"))


def _models(editor: Editor, index: int) -> QWidget:
    def names() -> list[tuple[str, ...]]:
        study = editor.state.study
        amputed = {each.variable for each in study.amputations}
        amputed.update(editor.used("item") if None in amputed else ())
        used = editor.used("outcome", "predictor", "item", "covariate", "input", "auxiliary")
        gaps = [name for name in used if name in amputed or editor.missing(name)]
        return [tuple(dict.fromkeys([*gaps, *editor.value("methods", index, "models")]))]

    def suitable(name: str) -> list[Option]:
        variable = editor.variable(name)
        models = MODELS_FOR[variable.kind] if variable else ()
        return [Option(None, "Automatic"), *(Option(model, MODELS[model]) for model in models)]

    def field(name: str) -> Ask:
        choice = Choice(editor.at("methods", index, "models", name), partial(suitable, name))
        return Ask(f"Model for {name}", choice, partial(editor.facts, name))

    return Shown(
        lambda: editor.value("methods", index, "models") is not None,
        Repeater(names, lambda listed: Fields(*map(field, listed))),
    )


def _method(editor: Editor, index: int) -> QWidget:
    at = partial(editor.at, "methods", index)
    variant = Setting(lambda: _variant(at().get()), partial(_change_variant, editor, index))

    def has(field: str) -> bool:
        return at(field).get() is not None

    def number(name: str, field: str, help_text: str) -> Ask:
        return Ask(name, Typed(at(field), WHOLE), help_text, partial(has, field))

    def variants() -> list[Option]:
        return [Option(each, _about(each).title) for each in _offered(editor.state.study)]

    advice = stack(
        Says(lambda: _about(variant.get()).description),
        Says(lambda: _about(variant.get()).caution, "help"),
        None,
        spacing=4,
    )
    fields = Fields(
        Ask(
            lambda: f"Method “{name}”" if (name := at("name").get()) else "Method",
            Choice(variant, variants),
            "How each gap is filled.",
        ),
        number("Imputations", "imputations", "Completed copies of the data."),
        advice,
        shares=(5, 4, 10),
    )
    expert = Expert(
        "Expert settings",
        Fields(
            number(
                "Iterations",
                "iterations",
                "Rounds through the variables. With a regression, MICE runs more if it needs them.",
            ),
            number("Donors", "donors", "Where values are borrowed, each is from one of this many similar people."),
            Ask(
                "Ordered categories",
                Choice(at("rounding"), ROUNDING),
                "Treating them as unordered is known to bias results.",
                partial(has, "rounding"),
            ),
            _name(editor, "Name", index),
        ),
        _models(editor, index),
        in_use=lambda: editor.altered(("methods", index), "donors", "rounding", "models"),
    )

    remove = named(button("Remove", partial(_replace, editor, index, None), "link"), "Remove this method")
    foot = row(expert, column(remove, None), shares=(1,))
    card = Card().holding(column(fields, foot, spacing=4))
    card.body.setContentsMargins(16, 12, 16, 8)
    return card
