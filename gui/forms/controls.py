"""A short list, a tick box, a line of text and a list of entries, each tied to one setting."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPushButton, QWidget

from engine.findings import Key
from engine.wording import level_text
from gui.forms.editor import Editor, Option, Options, Setting, option_text
from gui.forms.live import Ask, Live, Repeater, Text, When, bring_into_view, named, stack, text_of
from gui.forms.notation import TextNotation
from gui.widgets.layout import Card, Dropdown, button, column, label, literal, row

TYPING_PAUSE = 500  # milliseconds


class Choice(Dropdown, Live):
    """One of a few options. A value from a study file that is not among them is shown all the same."""

    def __init__(self, setting: Setting, options: Options | Mapping[Any, str], prompt: str = "Choose…") -> None:
        super().__init__()
        self._setting, self._options = setting, options
        self._listed: Sequence[Option] = []
        self.setPlaceholderText(prompt)
        self.activated.connect(self._choose)

    def refresh(self) -> None:
        value, given = self._setting.get(), self._options
        options = list(given()) if callable(given) else [Option(each, title) for each, title in given.items()]
        if value is not None and all(option.value != value for option in options):
            options.append(Option(value, level_text(value)))
        if options != self._listed:
            self._listed = options
            self.clear()
            self.addItems([option_text(option) for option in options])
        self.setCurrentIndex(next((index for index, option in enumerate(options) if option.value == value), -1))

    def _choose(self, index: int) -> None:
        if self._listed[index].value != self._setting.get():
            self._setting.put(self._listed[index].value)


def explained(name: str, setting: Setting, options: Mapping[Any, tuple[str, str]], when: When = lambda: True) -> Ask:
    """A choice whose help is about the chosen option. `options` has each one's title and help."""
    choice = Choice(setting, {value: title for value, (title, _) in options.items()})
    return Ask(name, choice, lambda: options[setting.get()][1] if setting.get() in options else "", when)


class Switch(QWidget, Live):
    def __init__(self, name: str, setting: Setting, help_text: str) -> None:
        super().__init__()
        self._setting = setting
        self.box = QCheckBox(literal(name))
        self.box.setAccessibleName(name)
        self.box.setAccessibleDescription(help_text)
        self.box.clicked.connect(lambda ticked: setting.put(ticked))
        explanation = label(help_text, "help")
        explanation.setContentsMargins(24, 0, 0, 0)
        self.setLayout(column(self.box, explanation, None, spacing=2))

    def refresh(self) -> None:
        self.box.setChecked(bool(self._setting.get()))
        self.show()


class Typed(QWidget, Live):
    """Takes effect at a pause in typing. Text that cannot be read stays, with the reason, and changes nothing."""

    def __init__(self, setting: Setting, notation: TextNotation, hint: Text = "", at_pause: bool = True) -> None:
        super().__init__()
        self._setting, self._notation, self._hint = setting, notation, hint
        self._shown: object = self  # equal to no value
        self.line = QLineEdit()
        self.problem = label(role="problem")
        self.setLayout(column(self.line, self.problem, spacing=2))
        self.problem.hide()
        self.setFocusProxy(self.line)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE)
        self._pause.timeout.connect(self._take)
        if at_pause:
            self.line.textEdited.connect(lambda: self._pause.start())
        self.line.editingFinished.connect(self._finish)

    def setAccessibleDescription(self, description: str) -> None:
        self.line.setAccessibleDescription(self.problem.text() or description)

    def refresh(self) -> None:
        self.line.setPlaceholderText(text_of(self._hint))
        if (value := self._setting.get()) != self._shown:
            self._show(value)

    def hideEvent(self, event: QEvent) -> None:
        """On macOS a click on a button takes no focus, and so ends no editing."""
        self.line.editingFinished.emit()

    def _show(self, value: object) -> None:
        self._shown = value
        self._pause.stop()
        self.line.setText(self._notation.show(value))
        if not self.line.hasFocus():
            self.line.setCursorPosition(0)
        self._explain("")

    def _explain(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))

    def _take(self) -> None:
        """Put the text in the study, or say why not. The text stays as it is being typed."""
        text, cursor = self.line.text(), self.line.cursorPosition()
        try:
            value = self._notation.parse(text.strip())
        except ValueError as error:
            self._explain(f"{error} Until then it stays {self._notation.show(self._shown) or 'empty'}.")
            return
        self._explain("")
        if value != self._shown:
            self._setting.put(value)
            self._shown = self._setting.get()
            if self.line.text() != text:
                self.line.setText(text)
                self.line.setCursorPosition(cursor)
            self.line.setModified(True)

    def _finish(self) -> None:
        self._pause.stop()
        if self.line.isModified() and self.isEnabled():
            self._take()
            if not self.problem.text():
                self._show(self._shown)


class Entries(Repeater):
    """One widget for each entry of a list in the study. One that the user adds comes into view with the focus."""

    def __init__(self, editor: Editor, key: Key, build: Callable[[int], QWidget]) -> None:
        super().__init__(lambda: range(len(editor.value(*key) or ())), build)
        self._seen = False  # those that are there from the start were not just added

    def refresh(self) -> None:
        before, pressed = len(self._rows), isinstance(self.window().focusWidget(), QPushButton)
        super().refresh()
        if self._seen and pressed and len(self._rows) == before + 1:
            bring_into_view(self._rows[before])
        self._seen = True


def entry_card(editor: Editor, key: Key, title: str, *parts: QWidget, spacing: int = 8) -> Card:
    remove = named(button("Remove", remover(editor, *key), "link"), f"Remove {title}")
    return Card().holding(column(stack(row(label(title, "heading"), remove, shares=(1,))), *parts, spacing=spacing))


def remover(editor: Editor, *key: str | int) -> Callable[[], None]:
    return partial(editor.state.edit, {key: None})


def adder(text: str, add: Callable[[], object]) -> QWidget:
    return stack(row(named(button(f"+ {text}", add, "link"), text), None))
