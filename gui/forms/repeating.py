"""Parts of a form that repeat: one for each scenario, method, condition or chosen variable."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QLineEdit, QPushButton, QWidget

from engine.findings import Key
from gui.forms.live import LAYOUT_PAUSE, Live, named, refresh_widget, scroll_to, stack
from gui.widgets.layout import Card, button, column, label, row

if TYPE_CHECKING:  # the first page has repeated parts too, and must not wait for numpy
    from gui.forms.editor import Editor


class Repeater(QWidget, Live):
    """One widget for each key. A widget lasts as long as its key, so that it keeps the focus."""

    def __init__(
        self, keys: Callable[[], Iterable[Hashable]], build: Callable[[Any], QWidget], spacing: int = 12
    ) -> None:
        super().__init__()
        self._keys, self._build = keys, build
        self._rows: dict[Hashable, QWidget] = {}
        self._box = column(spacing=spacing)
        self.setLayout(self._box)

    def refresh(self) -> None:
        keys = list(dict.fromkeys(self._keys()))
        if keys != list(self._rows):
            self._arrange(keys)
        for widget in self._rows.values():
            refresh_widget(widget)
        self.setVisible(bool(keys))

    def _arrange(self, keys: list[Hashable]) -> None:
        for key, widget in self._rows.items():
            self._box.removeWidget(widget)
            if key not in keys:
                widget.setEnabled(False)  # what is still typed in it must not reach the study
                widget.hide()
                widget.deleteLater()
        self._rows = {key: self._rows.get(key) or self._build(key) for key in keys}
        for widget in self._rows.values():
            self._box.addWidget(widget)
            widget.show()


def entry_card(editor: "Editor", key: Key, title: str, *parts: QWidget, spacing: int = 8) -> Card:
    remove = named(button("Remove", remover(editor, *key), "link"), f"Remove {title}")
    return Card().holding(column(stack(row(label(title, "heading"), remove, shares=(1,))), *parts, spacing=spacing))


class Entries(Repeater):
    """One widget for each entry of a list in the study. One that the user adds comes into view with the focus."""

    def __init__(self, editor: "Editor", key: Key, build: Callable[[int], QWidget]) -> None:
        super().__init__(lambda: range(len(editor.value(*key) or ())), build)
        self._seen = False  # those that are there from the start were not just added

    def refresh(self) -> None:
        before, pressed = len(self._rows), isinstance(self.window().focusWidget(), QPushButton)
        super().refresh()
        if self._seen and pressed and len(self._rows) == before + 1:
            bring_into_view(self._rows[before])
        self._seen = True


def bring_into_view(widget: QWidget) -> None:
    """For a part of a form that a button has just made appear."""
    QTimer.singleShot(LAYOUT_PAUSE, widget, partial(_bring_into_view, widget, widget.window().focusWidget()))


def _bring_into_view(widget: QWidget, focused: QWidget | None) -> None:
    controls = (each for each in widget.findChildren(QWidget) if isinstance(each, QComboBox | QLineEdit))
    if (first := next((each for each in controls if each.isVisible()), None)) is None:
        return
    if widget.window().focusWidget() is focused:  # unless the user has moved on
        first.setFocus()
    scroll_to(widget)


def remover(editor: "Editor", *key: str | int) -> Callable[[], None]:
    return partial(editor.state.edit, {key: None})


def adder(text: str, add: Callable[[], object]) -> QWidget:
    return stack(row(named(button(f"+ {text}", add, "link"), text), None))
