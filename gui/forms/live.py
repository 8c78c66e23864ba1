"""Containers that keep themselves, and the controls within them, in step with the study."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QScrollArea, QSizePolicy, QWidget

from gui.widgets.layout import Card, Part, TextRole, button, column, label, row, scrolling
from gui.widgets.theme import icon

Text = str | Callable[[], str]
When = Callable[[], object]
Widget = TypeVar("Widget", bound=QWidget)
LAYOUT_PAUSE = 30  # milliseconds, in which nested layouts find their sizes


class Live:
    """A widget that shows part of the study. `refresh` never changes the study."""

    def refresh(self) -> None:
        raise NotImplementedError


def refresh_within(widget: QWidget) -> None:
    for child in widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
        refresh_widget(child)


def refresh_widget(widget: QWidget) -> None:
    if isinstance(widget, Live):
        widget.refresh()
    else:
        refresh_within(widget)


def text_of(text: Text) -> str:
    return text() if callable(text) else text


def named(widget: Widget, name: str) -> Widget:
    """For a control that has no label of its own."""
    (widget.focusProxy() or widget).setAccessibleName(name)
    return widget


class Shown(QWidget, Live):
    """Parts, one under another, that appear only when they apply."""

    def __init__(self, when: When, *parts: Part) -> None:
        super().__init__()
        self._when = when
        self.setLayout(column(*parts, spacing=12))

    def refresh(self) -> None:
        applies = bool(self._when())
        if applies:
            refresh_within(self)
        self.setVisible(applies)


class Ask(QWidget, Live):
    """A control under its name, with a sentence of help. Screen readers get both. All may depend on other choices."""

    def __init__(self, name: Text, control: QWidget, help_text: Text = "", when: When = lambda: True) -> None:
        super().__init__()
        self._name, self._help, self._when = name, help_text, when
        self.name, self.help = label(role="strong"), label(role="help")
        self.control = named(control, name if isinstance(name, str) else "")
        # Under a long list, its help would be read too late.
        parts = (self.help, control) if control.property("tall") else (control, self.help)
        self.box = column(self.name, *parts, spacing=4)
        self.setLayout(self.box)

    def refresh(self) -> None:
        applies = bool(self._when())
        if applies:
            self.name.setText(text_of(self._name))
            self.help.setText(text_of(self._help))
            self.help.setVisible(bool(self.help.text()))
            named(self.control, self.name.text()).setAccessibleDescription(self.help.text())
            refresh_within(self)
        self.setVisible(applies)


class Says(QWidget, Live):
    """A sentence that follows the study, and takes no room while there is nothing to say."""

    def __init__(self, text: Callable[[], str], role: TextRole = "body") -> None:
        super().__init__()
        self._text, self.label = text, label(role=role)
        self.setLayout(column(self.label))

    def refresh(self) -> None:
        self.label.setText(self._text())
        self.setVisible(bool(self.label.text()))


class Expert(QWidget, Live):
    """Folded away, but opens when something in it comes into use, so that no setting of a study is out of sight."""

    def __init__(self, title: str, *parts: Part, in_use: When) -> None:
        super().__init__()
        self._in_use, self._was_in_use = in_use, False
        self.toggle = button(title, lambda: QTimer.singleShot(LAYOUT_PAUSE, self, partial(scroll_to, self)), "link")
        self.toggle.setCheckable(True)
        self.toggle.toggled.connect(self._show)
        self._content = stack(*parts)
        self.setLayout(column(row(self.toggle, None), self._content, spacing=6))
        self._show(False)

    def refresh(self) -> None:
        in_use = bool(self._in_use())
        if in_use and not self._was_in_use:
            self.toggle.setChecked(True)
        self._was_in_use = in_use
        if self.toggle.isChecked():
            refresh_within(self)

    def _show(self, unfolded: bool) -> None:
        self.toggle.setIcon(icon("down" if unfolded else "right"))
        self._content.setVisible(unfolded)
        if unfolded:  # what is folded away can be most of a page's controls, and is not made until it is wanted
            refresh_within(self)


class Fields(QWidget, Live):
    """Fields in columns, with these shares of the width. Those that do not apply leave no gap."""

    def __init__(self, *fields: QWidget, shares: tuple[int, ...] = (1, 1, 1), fill: bool = False) -> None:
        """With `fill`, fewer fields than columns share the whole width."""
        super().__init__()
        self._fields, self._shares, self._fill = fields, shares, fill
        self._placed: list[QWidget] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(20)
        self._grid.setVerticalSpacing(12)
        for index in range(0 if fill else len(shares)):
            filler = QWidget(maximumHeight=0)  # Qt gives an empty column no gutter, which would shift the others
            self._grid.addWidget(filler, 0, index)
        for field in fields:
            field.setParent(self)
            field.setSizePolicy(QSizePolicy.Policy.Ignored, field.sizePolicy().verticalPolicy())
            if isinstance(field, Ask) and not field.control.property("tall"):
                field.box.addStretch()

    def refresh(self) -> None:
        refresh_within(self)
        shown = [field for field in self._fields if not field.isHidden() or not isinstance(field, Live)]
        if shown != self._placed:
            for field in self._placed:
                self._grid.removeWidget(field)
            for index, field in enumerate(shown):
                self._grid.addWidget(field, *divmod(index, len(self._shares)))
            for index, share in enumerate(self._shares):
                self._grid.setColumnStretch(index, 0 if self._fill and index >= len(shown) else share)
            self._placed = shown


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


def stack(*parts: Part, spacing: int = 12, first_grows: bool = False) -> QWidget:
    widget = QWidget()
    widget.setLayout(column(*parts, spacing=spacing, shares=(1,) if first_grows else ()))
    return widget


def side_panel(*parts: Part) -> QWidget:
    """Settings beside a table, which scroll while the table stays."""
    area = scrolling(column(*parts, None, margins=(14, 10, 14, 10)))
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    card = Card().holding(area)
    card.setMinimumWidth(card.fontMetrics().averageCharWidth() * 42)
    card.body.setContentsMargins(1, 1, 1, 1)
    return card


def scroll_to(widget: QWidget) -> None:
    """Far enough to show it all, but never past its top."""
    area = widget.parentWidget()
    while area and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if isinstance(area, QScrollArea) and (content := area.widget()):
        top, bar = widget.mapTo(content, QPoint()).y(), area.verticalScrollBar()
        bar.setValue(min(top, max(bar.value(), top + widget.height() + 16 - area.viewport().height())))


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
