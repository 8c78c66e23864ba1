"""Optional steps before the analysis: a subset, derived variables, follow-up and skip rules."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.findings import Key
from engine.sample.overview import rows_in_subset
from engine.study.preparation import Condition, Derived, FollowUp, Skip
from engine.wording import counted
from gui.forms.controls import Choice, Entries, Typed, entry_card, explained, remover
from gui.forms.editor import Editor, Option, Setting, free_name, values_text
from gui.forms.lists import Picker
from gui.forms.live import Ask, Fields, Says, Shown, bring_into_view, named, stack
from gui.forms.notation import CODE, NUMBER, NUMBERS, TEXT, TextNotation, optional
from gui.forms.preview_study import up_to_analysis
from gui.pages.form_page import FormPage
from gui.widgets.layout import Card, button, column, label, row

DERIVATIONS = {
    "bands": ("Cut into bands", "Turns a number into ordered categories, such as age groups."),
    "log": ("Logarithm", "The natural logarithm, for a skewed measurement."),
    "ratio": ("Ratio, such as BMI", "Factor × first ÷ second to a power."),
    "sum": ("Sum of items", "Adds the items up, after the missing ones have been imputed."),
}
UNITS = {"years": "Years", "months": "Months", "days": "Days"}


class PreparationPage(FormPage):
    title = "Prepare the data"
    intro = "All of this is optional, and most studies go straight on. Your file is never changed."

    def build(self) -> None:
        editor = self.editor
        self._kept = self.consequence(up_to_analysis, rows_in_subset)
        table_one = Picker(editor.at("table_one_by"), editor.variables, editor.facts, empty="No split")
        self._follow_up = Shown(lambda: self.state.study.follow_up, _follow_up(editor))
        self.add(
            _section(
                "Keep only some rows",
                "For example, people aged 65 or over. A row must meet every condition.",
                _add("Add a condition", partial(editor.append, ("subset",), Condition())),
                Entries(editor, ("subset",), partial(_subset, editor)),
                Says(self._rows_kept, "consequence"),
            ),
            _section(
                "Derived variables",
                "Bands, a logarithm, a ratio or a sum. They are computed again from imputed values.",
                _add("Add a variable", self._add_derived),
                Entries(editor, ("derived",), partial(_derived, editor)),
            ),
            _section(
                "Follow-up time",
                "Builds the time that models of rates and survival need, from dates or years.",
                stack(
                    Shown(lambda: not self.state.study.follow_up, _add("Build follow-up", self._add_follow_up)),
                    Shown(lambda: self.state.study.follow_up, _add("Remove follow-up", remover(editor, "follow_up"))),
                ),
                self._follow_up,
            ),
            _section(
                "Skip rules",
                "For a question put only to some, such as cigarettes a day. Its blanks for the rest are not imputed.",
                _add("Add a rule", partial(editor.append, ("skips",), Skip())),
                Entries(editor, ("skips",), partial(_skip, editor)),
            ),
            _section(
                "Table 1",
                "The report describes your sample, with a column for each category of the variable you choose here.",
                named(table_one, "Split Table 1 by"),
            ),
        )
        table_one.setMinimumWidth(220)

    def _rows_kept(self) -> str:
        kept, cohort = self._kept.value, self.state.cohort
        if kept is None or cohort is None or not self.state.study.subset:
            return ""
        return f"This keeps {kept:,} of the {counted(cohort.rows, 'row')}."

    def _add_follow_up(self) -> None:
        self.state.edit({("follow_up",): FollowUp()})
        bring_into_view(self._follow_up)

    def _add_derived(self) -> None:
        taken = {*self.state.columns, *(each.name for each in self.state.study.derived)}
        self.editor.append(("derived",), Derived(name=free_name("derived", taken)))


def _add(text: str, add: Callable[[], object]) -> QWidget:
    widget = button(text, add)
    widget.setMinimumWidth(150)
    return widget


def _section(title: str, help_text: str, action: QWidget, *content: QWidget) -> Card:
    top = row(column(label(title, "heading"), label(help_text, "help"), spacing=2), action, spacing=20, shares=(1,))
    return Card().holding(column(top, *content, spacing=12))


def _result(editor: Editor, name: str) -> str:
    """What a new variable turns out to hold."""
    if not (seen := editor.overview(name)):
        return ""
    gaps = f" It is missing in {counted(seen.missing, 'row')}." if seen.missing else ""
    return f"{name} holds {values_text(editor, name, counts=True)}.{gaps}"


def _condition(editor: Editor, key: Key, title: str, help_text: str) -> list[QWidget]:
    def name() -> str:
        return editor.value(*key, "variable")

    def categorical() -> bool:
        return getattr(editor.variable(name()), "categorical", False)

    def bound(field: str, word: str, help_text: str) -> Ask:
        setting = editor.at(*key, field)
        typed = Typed(setting, optional(NUMBER), "No limit")
        return Ask(word, typed, help_text, lambda: setting.get() is not None or (name() and not categorical()))

    variable = Setting(name, lambda value: editor.state.edit({key: Condition(variable=value)}))
    levels = editor.by_name(editor.at(*key, "levels"), name, many=True)
    return [
        Ask(
            title,
            Picker(variable, editor.variables, editor.facts),
            lambda: f"Holds {values_text(editor, name())}." if editor.variable(name()) else help_text,
        ),
        Ask(
            "Is one of",
            Picker(levels, editor.levels(name), many=True),
            "Tick every category that counts.",
            lambda: categorical() or levels.get(),
        ),
        bound("minimum", "Is at least", "This value counts too."),
        bound("maximum", "Is at most", "This value counts too."),
    ]


def _subset(editor: Editor, index: int) -> QWidget:
    key = ("subset", index)
    fields = _condition(editor, key, "Keep rows where", "The variable that decides.")
    return entry_card(editor, key, f"Condition {index + 1}", Fields(*fields))


def _derived(editor: Editor, index: int) -> QWidget:
    key = ("derived", index)
    at = partial(editor.at, *key)
    kind, inputs = at("kind").get, at("inputs")

    def sources() -> list[Option]:
        later = {each.name for each in editor.state.study.derived[index:]}
        return [option for option in editor.variables() if option.value not in later]

    def nth(position: int) -> Picker:
        def put(name: str) -> None:
            names = [*inputs.get(), "", ""][: max(position + 1, len(inputs.get()))]
            inputs.put([*names[:position], name, *names[position + 1 :]])

        return Picker(Setting(at("inputs", position).get, put), sources, editor.facts)

    def change_kind(value: str) -> None:
        editor.state.edit({key: {"name": at("name").get(), "kind": value, "inputs": inputs.get()[:1]}})

    def only(*kinds: str) -> Callable[[], bool]:
        return lambda: kind() in kinds

    fields = Fields(
        Ask("Name", Typed(at("name"), TEXT, at_pause=False), "How it appears in lists and in the report."),
        explained("How", Setting(kind, change_kind), DERIVATIONS),
        Ask("From", nth(0), "The variable to start from.", only("bands", "log", "ratio")),
        Ask("Items", Picker(inputs, sources, editor.facts, many=True), "Tick the items to add up.", only("sum")),
        Ask("Divided by", nth(1), "For BMI, height.", only("ratio")),
        Ask("To the power", Typed(at("power"), NUMBER), "For BMI, 2.", only("ratio")),
        Ask("Times", Typed(at("factor"), NUMBER), "For BMI with height in cm, 10000.", only("ratio")),
        Ask("Add first", Typed(at("offset"), NUMBER), "1 is usual where zeros occur.", only("log")),
        Ask(
            "Cut at",
            Typed(at("cuts"), NUMBERS, "50, 65, 80"),
            "A value on a cut goes in the band above.",
            only("bands"),
        ),
    )
    result = Says(lambda: _result(editor, at("name").get()), "consequence")
    return entry_card(editor, key, f"Variable {index + 1}", fields, result)


def _moment(text: str) -> str | float:
    """A year or other number; anything else is left for the engine to read as a date."""
    with suppress(ValueError):
        return NUMBER.parse(text)
    return text


def _column_or_fixed(editor: Editor, field: str) -> QWidget:
    setting = editor.at("follow_up", field)

    def in_column() -> bool:
        return setting.get() in editor.state.columns

    chosen = Setting(lambda: setting.get() if in_column() else None, setting.put)
    typed = Setting(lambda: "" if in_column() else setting.get(), setting.put)
    picker = Picker(chosen, editor.variables, editor.facts, empty="The same for everyone:")
    line = Typed(typed, TextNotation(_moment, NUMBER.show), "1983 or 1983-01-01", at_pause=False)
    named(picker, f"Column for the {field}")
    return stack(picker, Shown(lambda: not in_column(), named(line, f"Everyone's {field}")), spacing=4)


def _follow_up(editor: Editor) -> QWidget:
    at = partial(editor.at, "follow_up")

    def dated() -> bool:
        event_time = editor.state.columns.get(at("event_time").get())
        return bool(event_time and event_time.storage == "date") or editor.altered(("follow_up",), "unit")

    fields = Fields(
        Ask("Entry", _column_or_fixed(editor, "entry"), "When each person joined the study."),
        Ask(
            "Time of the event",
            Picker(at("event_time"), editor.variables, editor.facts),
            lambda: (
                f"Holds {values_text(editor, name)}. Type fixed times on the same scale."
                if editor.variable(name := at("event_time").get())
                else "Such as the date or year of death. Blank for those without the event."
            ),
        ),
        Ask("End of the study", _column_or_fixed(editor, "end"), "Those without the event are followed until then."),
        Ask("Name", Typed(at("name"), TEXT, at_pause=False), "The analysis on the next page will use it."),
        Ask("Unit", Choice(at("unit"), UNITS), "Of the time between the dates.", dated),
    )

    def result() -> str:
        spec = editor.value("follow_up")
        events = editor.level_counts(spec.event_name).get("yes")
        return "" if events is None else f"{_result(editor, spec.name)} It ends in {counted(events, 'event')}."

    return stack(fields, Says(result, "consequence"))


def _skip(editor: Editor, index: int) -> QWidget:
    key = ("skips", index)
    variable = editor.at(*key, "variable")

    def blanks() -> str:
        seen = editor.overview(variable.get())
        return f"It has {counted(seen.missing, 'blank')}." if seen else "The question that not everyone was asked."

    fields = Fields(
        Ask("Question", Picker(variable, editor.variables, editor.facts), blanks),
        *_condition(editor, (*key, "only_if"), "Applies only where", "The variable that decides, such as smoking."),
        Ask(
            "For everyone else",
            Typed(editor.at(*key, "otherwise"), CODE, "0, or “does not apply”"),
            "The value they get. Leave it empty for the usual one.",
        ),
    )
    return entry_card(editor, key, f"Rule {index + 1}", fields)
