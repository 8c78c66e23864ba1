"""Choosing rows by the levels of one or more variables."""

from functools import partial

from PySide6.QtWidgets import QWidget

from engine.findings import Key
from gui.forms.editor import Editor
from gui.forms.lists import Picker
from gui.forms.live import Ask, Text, named, stack
from gui.forms.repeating import Repeater
from gui.widgets.layout import label, row


def where_field(editor: Editor, key: Key, name: str, everyone: Text, help_text: Text) -> Ask:
    variables = editor.keys_at(*key, start=lambda variable: ())
    picker = Picker(variables, editor.variables, editor.facts, many=True, empty=everyone)
    control = stack(named(picker, name), Repeater(variables.get, partial(_levels, editor, key), spacing=4), spacing=4)
    return Ask(name, control, help_text)


def _levels(editor: Editor, key: Key, name: str) -> QWidget:
    levels = editor.by_name(editor.at(*key, name), lambda: name, many=True)
    picker = named(Picker(levels, editor.levels(lambda: name), many=True), f"{name} is")
    return stack(row(label(f"{name} is"), picker, shares=(0, 1)))
