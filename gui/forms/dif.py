"""The settings of a test for item bias."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtWidgets import QWidget

from engine.analysis.dif.checks import categories_preview
from engine.cohort.cohort import Cohort
from engine.sample.prepare import prepare
from engine.study.dif import Dif
from engine.study.study import Study
from gui.forms.auxiliaries import auxiliary_list
from gui.forms.controls import Choice, Typed
from gui.forms.editor import Changes, Editor, Option, Setting, fixed
from gui.forms.groups import comparison, groups_setting
from gui.forms.lists import Checklist, Picker
from gui.forms.live import Ask, Expert, Fields, Shown, stack
from gui.forms.notation import NUMBERS, PERCENT, WHOLE
from gui.forms.repeating import Repeater
from gui.forms.tables import TextTable
from gui.forms.values import values_text
from gui.widgets.layout import Card

ANCHORS = {"purified": "Find them (purification)", "others": "All the other items", "listed": "Those I choose"}
ANCHORS_HELP = {
    "purified": "Anchors are items taken to be fair. Biased ones are set aside, one at a time.",
    "others": "Takes every other item to be fair. A biased one can then make the rest look biased.",
    "listed": "For items that you know to be fair.",
}
EFFECTS = {"thresholds": "At each threshold", "uniform": "One number for the item"}
LINKS = {"probit": "Probit", "logit": "Logit"}


def preview_categories(study: Study, cohort: Cohort) -> list[list[str]] | None:
    if not isinstance(spec := study.analysis, Dif):
        return None
    table = [["Item", "Compared by", "Categories", "Scores in each (people)"]]
    for group, sample in prepare(study, cohort).samples.items():
        for item, rows in groupby(categories_preview(sample, spec), lambda row: row["item"]):
            texts = [f"{row['scores']} ({row['reference'] + row['focal']:,})" for row in rows]
            table.append([item, group, str(len(texts)), "  |  ".join(texts)])
    return table


def dif_form(editor: Editor, categories: Callable[[], Sequence[Sequence[str]]]) -> QWidget:
    at = partial(editor.at, "analysis")
    items = Setting(at("items").get, lambda names: editor.state.edit(_with_items(editor, names)))
    groups = groups_setting(editor)
    lists = Fields(
        Ask(
            "Items",
            Checklist(items, partial(_apart_from, editor, "groups", "covariates"), editor.gaps),
            "Three or more that measure one ability.",
        ),
        Ask(
            "Grouping variables",
            Checklist(groups, partial(_apart_from, editor, "items"), editor.gaps),
            "Groups that an item might be unfair to.",
        ),
        Ask(
            "Predictors for imputation",
            auxiliary_list(editor),
            "Optional. They help to fill in missing scores.",
            lambda: editor.state.task != "screening",
        ),
        fill=True,
    )
    details = Fields(
        Ask(
            "Items scored the other way",
            _among_items(editor, at("reversed"), "None"),
            "Against the rest, such as a time among test scores.",
        ),
        Ask(
            "Items to test",
            _among_items(editor, at("studied").or_default(), "All"),
            "The others still help to measure ability.",
        ),
        Ask(
            "Adjust ability for",
            Picker(at("covariates"), partial(_apart_from, editor, "items"), editor.facts, many=True, empty="Nothing"),
            "Such as age, so that a different mix in the groups is not read as bias.",
        ),
    )
    compared = Card("Who is compared").holding(Repeater(groups.get, partial(comparison, editor)))
    # The lists take no spare room, or they would shrink under the pointer as the parts below them appear.
    return stack(lists, Shown(groups.get, compared), details, _categories(editor, categories), _expert(editor), None)


def _apart_from(editor: Editor, *fields: str) -> list[Option]:
    taken = {name for field in fields for name in editor.value("analysis", field)}
    return [option for option in editor.variables() if option.value not in taken]


def _among_items(editor: Editor, setting: Setting, empty: str) -> Picker:
    options = editor.among(lambda: editor.value("analysis", "items"))
    return Picker(setting, options, partial(values_text, editor), many=True, empty=empty)


def _with_items(editor: Editor, names: tuple[str, ...]) -> Changes:
    """An item that goes takes with it whatever was said of it."""
    spec: Dif = editor.value("analysis")

    def kept(listed: tuple[str, ...] | None) -> list[str]:
        return [name for name in listed or () if name in names]

    fields = {
        "items": names,
        "studied": kept(spec.studied) or None,
        "reversed": kept(spec.reversed),
        "keep_dependent": kept(spec.keep_dependent),
        "anchors": spec.anchors if isinstance(spec.anchors, str) else kept(spec.anchors),
        "cuts": {name: cuts for name, cuts in spec.cuts.items() if name in names},
    }
    return {("analysis", field): value for field, value in fields.items()}


def _cut_by(editor: Editor, quantiles: bool) -> Setting:
    """The items that are cut at quantiles, or else those whose cuts are typed."""
    cuts = editor.at("analysis", "cuts")

    def get() -> tuple[str, ...]:
        return tuple(name for name, rule in cuts.get().items() if (rule == "quantiles") == quantiles)

    def put(names: tuple[str, ...]) -> None:
        others = {name: rule for name, rule in cuts.get().items() if name in names or name not in get()}
        cuts.put(others | {name: "quantiles" if quantiles else () for name in names if name not in get()})

    return Setting(get, put)


def _categories(editor: Editor, categories: Callable[[], Sequence[Sequence[str]]]) -> QWidget:
    at = partial(editor.at, "analysis")
    typed = _cut_by(editor, quantiles=False)

    def cuts(name: str) -> QWidget:
        line = Typed(at("cuts", name), NUMBERS, "10, 20, 30")
        return Fields(
            Ask(f"Cuts for {name}", line, lambda: f"It holds {values_text(editor, name)}. A score on a cut goes up.")
        )

    rules = Expert(
        "Change how scores are cut",
        Fields(
            Ask("Most categories", Typed(at("bins"), WHOLE), "A score with more values is cut into equal stretches."),
            Ask("Smallest share", Typed(at("min_share"), PERCENT), "A smaller category is merged. 0 turns this off."),
            Ask("Fewest people in each group", Typed(at("min_per_group"), WHOLE), "Likewise, counted in each group."),
            Ask(
                "Cut at quantiles",
                _among_items(editor, _cut_by(editor, quantiles=True), "None"),
                "Makes categories of equal size, which suits a score with a ceiling.",
            ),
            Ask("Type the cuts for", _among_items(editor, typed, "None"), "For cuts with a clinical meaning."),
        ),
        Repeater(typed.get, cuts),
        in_use=lambda: editor.altered(("analysis",), "bins", "min_share", "min_per_group", "cuts"),
    )
    card = Card("The categories that each score gets", "The model works on a few ordered categories of each item.")
    card.body.addWidget(stack(TextTable("Categories of each item", categories, tallest=7), rules))
    return Shown(lambda: at("items").get() and at("groups").get(), card)


def _expert(editor: Editor) -> QWidget:
    at = partial(editor.at, "analysis")
    anchors = at("anchors")
    rule = Setting(
        lambda: anchors.get() if isinstance(anchors.get(), str) else "listed",
        lambda value: anchors.put(() if value == "listed" else value),
    )
    return Expert(
        "Expert settings: anchors and the model",
        Fields(
            Ask("Anchors", Choice(rule, fixed(ANCHORS)), lambda: ANCHORS_HELP[rule.get()]),
            Ask(
                "Anchor items",
                _among_items(editor, anchors, ""),
                "They are not tested.",
                lambda: rule.get() == "listed",
            ),
            Ask("Measure bias", Choice(at("effect"), fixed(EFFECTS)), "One number assumes equal bias at every score."),
            Ask("Link", Choice(at("link"), fixed(LINKS)), "Both lead to the same conclusions. Logit gives log odds."),
            Ask(
                "Dependent items that you keep",
                _among_items(editor, at("keep_dependent"), "None"),
                "You chose to keep these although they depend on each other.",
                at("keep_dependent").get,
            ),
        ),
        in_use=lambda: editor.altered(("analysis",), "anchors", "effect", "link", "keep_dependent"),
    )
