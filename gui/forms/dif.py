"""The settings of a test for item bias."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtWidgets import QWidget

from engine.analysis.dif.checks import categories_preview
from engine.cohort.cohort import Cohort
from engine.sample.prepare import prepare
from engine.study.dif import Contrast, Dif
from engine.study.study import Study
from gui.forms.auxiliaries import auxiliary_list
from gui.forms.controls import Choice, Typed, explained
from gui.forms.editor import Changes, Editor, Option, Setting, as_tuple, values_text
from gui.forms.lists import Checklist, Picker
from gui.forms.live import Ask, Expert, Fields, Repeater, Says, Shown, When, stack
from gui.forms.notation import NUMBERS, PERCENT, WHOLE
from gui.forms.tables import TextTable
from gui.widgets.layout import Card

ANCHORS = {
    "purified": (
        "Find them (purification)",
        "Anchors are items taken to be fair. Biased ones are set aside, one at a time.",
    ),
    "others": (
        "All the other items",
        "Takes every other item to be fair. A biased one can then make the rest look biased.",
    ),
    "listed": ("Those I choose", "For items that you know to be fair."),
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
    groups = _groups_setting(editor)

    def listing(name: str, setting: Setting, help_text: str, *taken: str) -> Ask:
        return Ask(name, Checklist(setting, partial(_apart_from, editor, *taken), editor.gaps), help_text)

    among = partial(_among_items, editor)
    lists = Fields(
        listing("Items", items, "Three or more that measure one ability.", "groups", "covariates"),
        listing("Grouping variables", groups, "Groups that an item might be unfair to.", "items"),
        Ask(
            "Predictors for imputation",
            auxiliary_list(editor),
            "Optional. They help to fill in missing scores.",
            lambda: editor.state.task != "screening",
        ),
        fill=True,
    )
    details = Fields(
        among("Items scored the other way", at("reversed"), "Against the rest, such as a time among test scores."),
        among("Items to test", at("studied").or_default(), "The others still help to measure ability.", empty="All"),
        Ask(
            "Adjust ability for",
            Picker(at("covariates"), partial(_apart_from, editor, "items"), editor.facts, many=True, empty="Nothing"),
            "Such as age, so that a different mix in the groups is not read as bias.",
        ),
    )
    compared = Card("Who is compared").holding(Repeater(groups.get, partial(_comparison, editor)))
    # The lists take no spare room, or they would shrink under the pointer as the parts below them appear.
    return stack(lists, Shown(groups.get, compared), details, _categories(editor, categories), _expert(editor), None)


def _levels(editor: Editor, name: str) -> list[str]:
    return [level for level, rows in editor.level_counts(name).items() if rows]


def _groups_setting(editor: Editor) -> Setting:
    def first_focal(name: str) -> str:
        """Of two levels the last, such as 1 or yes. Of more, the commonest is left to be the reference."""
        levels, counts = _levels(editor, name), editor.level_counts(name)
        return sorted(levels, key=counts.__getitem__)[-2] if len(levels) > 2 else "".join(levels[-1:])

    return editor.keys_at("analysis", "groups", start=first_focal)


def _comparison(editor: Editor, name: str) -> QWidget:
    setting = editor.at("analysis", "groups", name)

    def focal() -> tuple[str, ...]:
        chosen = setting.get()
        levels = as_tuple(chosen.focal if isinstance(chosen, Contrast) else chosen)
        return tuple(editor.level_name(name, level) for level in levels)

    def others(levels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(level for level in _levels(editor, name) if level not in levels)

    def reference() -> str | None:
        if isinstance(chosen := setting.get(), Contrast):
            return editor.level_name(name, chosen.reference)
        return rest[0] if len(rest := others(focal())) == 1 else None

    def several() -> bool:
        return len(_levels(editor, name)) > 2

    def put(focals: tuple[str, ...], against: str | None) -> None:
        if len(focals) == 1 and (against is None or not several()):
            setting.put(focals[0])
        else:
            counts = editor.level_counts(name)
            against = against or max(others(focals) or counts, key=counts.__getitem__)
            setting.put(Contrast(focal=focals[0] if len(focals) == 1 else focals, reference=against))

    def put_focal(levels: tuple[str, ...]) -> None:
        put(levels, None if reference() in levels else reference())

    def put_reference(level: str) -> None:
        put(tuple(each for each in focal() if each != level) or others((level,)), level)

    options = editor.levels(lambda: name)
    many = Setting(focal, put_focal)
    one = Setting(lambda: next(iter(focal()), None), lambda level: put_focal((level,)))
    return Fields(
        stack(Says(lambda: editor.title(name), "strong"), Says(lambda: editor.facts(name), "help"), None, spacing=4),
        Ask("Focal group", Choice(one, options), "The group that items may be unfair to.", lambda: not several()),
        Ask("Focal groups", Picker(many, options, many=True), "Each is compared with the reference.", several),
        Ask("Reference group", Choice(Setting(reference, put_reference), options), "The group to compare with."),
    )


def _apart_from(editor: Editor, *fields: str) -> list[Option]:
    taken = {name for field in fields for name in editor.value("analysis", field)}
    return [option for option in editor.variables() if option.value not in taken]


def _among_items(
    editor: Editor, name: str, setting: Setting, help_text: str, when: When = lambda: True, empty: str = "None"
) -> Ask:
    options = editor.among(lambda: editor.value("analysis", "items"))
    return Ask(name, Picker(setting, options, partial(values_text, editor), many=True, empty=empty), help_text, when)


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
    at, among = partial(editor.at, "analysis"), partial(_among_items, editor)
    typed, by_quantiles = _cut_by(editor, quantiles=False), _cut_by(editor, quantiles=True)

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
            among(
                "Cut at quantiles", by_quantiles, "Makes categories of equal size, which suits a score with a ceiling."
            ),
            among("Type the cuts for", typed, "For cuts with a clinical meaning."),
        ),
        Repeater(typed.get, cuts),
        in_use=lambda: editor.altered(("analysis",), "bins", "min_share", "min_per_group", "cuts"),
    )
    card = Card("The categories that each score gets", "The model works on a few ordered categories of each item.")
    card.body.addWidget(stack(TextTable("Categories of each item", categories, tallest=7), rules))
    return Shown(lambda: at("items").get() and at("groups").get(), card)


def _expert(editor: Editor) -> QWidget:
    at, among = partial(editor.at, "analysis"), partial(_among_items, editor)
    anchors, dependent = at("anchors"), at("keep_dependent")
    rule = Setting(
        lambda: anchors.get() if isinstance(anchors.get(), str) else "listed",
        lambda value: anchors.put(() if value == "listed" else value),
    )
    return Expert(
        "Expert settings: anchors and the model",
        Fields(
            explained("Anchors", rule, ANCHORS),
            among("Anchor items", anchors, "They are not tested.", lambda: rule.get() == "listed", empty=""),
            Ask("Measure bias", Choice(at("effect"), EFFECTS), "One number assumes equal bias at every score."),
            Ask("Link", Choice(at("link"), LINKS), "Both lead to the same conclusions. Logit gives log odds."),
            among(
                "Dependent items that you keep",
                dependent,
                "You chose to keep these although they depend on each other.",
                dependent.get,
            ),
        ),
        in_use=lambda: editor.altered(("analysis",), "anchors", "effect", "link", "keep_dependent"),
    )
