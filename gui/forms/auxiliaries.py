"""Variables that help to impute without being part of the analysis."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.sample.roles import ANALYSED
from engine.sample.suggestions import Suggestion
from engine.wording import listed
from gui.forms.editor import Changes, Editor, Option, Setting
from gui.forms.lists import Checklist, Picker
from gui.forms.live import Repeater, Says, Shown, named, stack
from gui.widgets.layout import button, column, label, row

SHOWN = 4  # suggestions


def _auxiliaries(editor: Editor) -> Setting:
    def still_confirmed(names: Sequence[str]) -> Changes:
        confirmed = editor.state.study.imputation.confirmed
        return {("imputation", "confirmed"): [name for name in confirmed if name in names]}

    return editor.at("imputation", "auxiliary", also=still_confirmed)


def _candidates(editor: Editor) -> list[Option]:
    taken = set(editor.used(*ANALYSED, "site")) - set(editor.state.study.imputation.auxiliary)
    return [option for option in editor.variables() if option.value not in taken]


def auxiliary_list(editor: Editor) -> Checklist:
    return Checklist(_auxiliaries(editor), partial(_candidates, editor), editor.gaps)


def auxiliary_picker(editor: Editor) -> Picker:
    return Picker(_auxiliaries(editor), partial(_candidates, editor), editor.facts, many=True, empty="None")


def suggestions(
    editor: Editor, found: Callable[[], Sequence[Suggestion] | None], pending: Callable[[], bool]
) -> QWidget:
    setting = _auxiliaries(editor)

    def left() -> list[Suggestion]:
        return [each for each in found() or () if each.name not in setting.get()]

    def add(*chosen: Suggestion) -> None:
        setting.put((*setting.get(), *(each.name for each in chosen)))

    def line(each: Suggestion) -> QWidget:
        texts = column(label(editor.title(each.name)), label(each.reason, "help"), spacing=0)
        return stack(row(named(button("Add", partial(add, each)), f"Add {each.name}"), texts, shares=(0, 1)))

    def nothing() -> str:
        if left():
            return ""
        if pending():
            return "Looking for variables that would help…"
        return "You have added them all." if found() else "No other variable goes clearly with your gaps."

    def more() -> str:
        hidden = [each.name for each in left()[SHOWN:]]
        return f"Also {listed(hidden)}." if hidden else ""

    everything = Shown(lambda: len(left()) > 1, button("Add all", lambda: add(*left()), "link"))
    heading = row(label("Suggested for your data", "strong", wrap=False), everything, None)
    lines = Repeater(lambda: left()[:SHOWN], line, spacing=6)
    return stack(heading, Says(nothing, "help"), lines, Says(more, "help"), None, spacing=4)
