"""Choosing among thousands of variables or levels: a list with a search box, in the page or dropping down."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QSizePolicy, QWidget

from engine.findings import Key
from engine.wording import listed
from gui.forms.editor import Editor, Option, Options, Setting, option_text
from gui.forms.live import Ask, Live, Repeater, Text, named, stack, text_of
from gui.forms.tables import Cell, CellTable, NamesAndFacts
from gui.widgets.layout import Dropdown, button, column, label, row, tooltip

Facts = Callable[[Any], str]
SEARCH_FROM = 9  # options
FEWEST_ROWS = 9
NAME_ROOM = 220  # pixels


def matching(options: Sequence[Option], search: str) -> Sequence[Option]:
    words = search.casefold().split()
    if not words:
        return options
    texts = (f"{option.text} {option.label}".casefold() for option in options)
    return [option for option, text in zip(options, texts, strict=True) if all(word in text for word in words)]


class SearchBox(QLineEdit):
    """The down arrow goes on to the list."""

    def __init__(self, table: CellTable) -> None:
        super().__init__(placeholderText="Search by name or label", clearButtonEnabled=True)
        self._table = table

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down:
            self._table.setFocus()
            self._table.selectRow(max(self._table.currentIndex().row(), 0))
        else:
            super().keyPressEvent(event)


class _Rows(NamesAndFacts):
    """A click anywhere on a row, Space or Enter chooses it; with Shift, every row since the last one."""

    chosen = Signal(int, int)
    _last = 0

    def _choose(self, row: int, modifiers: Qt.KeyboardModifier) -> None:
        if row >= 0:
            self.chosen.emit(row, self._last if modifiers & Qt.KeyboardModifier.ShiftModifier else row)
            self._last = row

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self._choose(self.rowAt(event.position().toPoint().y()), event.modifiers())

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() != Qt.FocusReason.MouseFocusReason:
            self.selectRow(max(self.currentIndex().row(), 0))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """A row left highlighted would pass for a ticked one."""
        super().focusOutEvent(event)
        self.clearSelection()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self.currentIndex().row(), event.modifiers())
        else:
            super().keyPressEvent(event)


class Checklist(QWidget, Live):
    """Ticks keep the order in which they were made. A ticked value that is not an option is listed first."""

    def __init__(self, setting: Setting, options: Options, facts: Facts | None = None, many: bool = True) -> None:
        super().__init__()
        self._setting, self._options, self._facts, self._many = setting, options, facts, many
        self._listed: Sequence[Option] = ()
        self._ticked: dict[Any, None] = {}  # a set that keeps its order
        self.table = _Rows("", self._cell)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.setMinimumHeight(self.table.height_for(FEWEST_ROWS))
        self.search = SearchBox(self.table)
        self.summary = label(wrap=False)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._all = button("All", lambda: self._set(self._listed, True), "link")
        self._none = button("None", lambda: self._set(self._listed, False), "link")
        self.setProperty("tall", True)
        foot = [row(self.summary, self._all, self._none, spacing=2, shares=(1,))] if many else []
        self.setLayout(column(self.search, self.table, *foot, spacing=4))
        self.table.chosen.connect(self._choose)
        self.search.textChanged.connect(self.refresh)
        self.search.returnPressed.connect(lambda: self._listed and self._choose(0, 0))

    def _cell(self, row: int, column: int) -> Cell:
        option = self._listed[row]
        if column:
            return Cell(self._facts(option.value) if self._facts and option.value else "", "muted")
        tick = Qt.CheckState.Checked if option.value in self._ticked else Qt.CheckState.Unchecked
        return Cell(option_text(option), tick=tick if self._many else None)

    def setAccessibleName(self, name: str) -> None:
        super().setAccessibleName(name)
        self.table.setAccessibleName(name)
        self.search.setAccessibleName(f"Search: {name}")
        self._all.setAccessibleName(f"Tick all shown: {name}")
        self._none.setAccessibleName(f"Untick all shown: {name}")

    def setAccessibleDescription(self, description: str) -> None:
        self.table.setAccessibleDescription(description)

    def refresh(self) -> None:
        options = self._options()
        self._ticked = dict.fromkeys(self._setting.get() or ()) if self._many else {}
        known = {option.value for option in options}
        strays = [Option(value, str(value)) for value in self._ticked if value not in known]
        self.search.setVisible(len(options) >= SEARCH_FROM or bool(self.search.text()))
        self._listed = matching([*strays, *options], self.search.text())
        self.table.cells.reshape(len(self._listed), self.table.cells.headings)
        self._fit()

    def _fit(self) -> None:
        """Names come first: the facts give way in a narrow list."""
        metrics, ticked = self.table.fontMetrics(), self._ticked
        texts = (self._cell(index, 1).text for index in range(min(len(self._listed), 30)))
        wanted = max((metrics.horizontalAdvance(text) + 22 for text in texts if text), default=0)
        self.table.setColumnWidth(1, wanted if self.width() - wanted > NAME_ROOM else 0)
        summary = f"{len(ticked):,} ticked: {listed(ticked, most=30)}" if ticked else "None ticked"
        room = self.width() - self._all.sizeHint().width() - self._none.sizeHint().width() - 8
        self.summary.setText(metrics.elidedText(summary, Qt.TextElideMode.ElideRight, room))
        self.summary.setToolTip(tooltip(summary))

    def resizeEvent(self, event: QEvent) -> None:
        self._fit()

    def _choose(self, row: int, since: int) -> None:
        option = self._listed[row]
        if self._many:
            run = self._listed[min(row, since) : max(row, since) + 1]
            self._set(run, option.value not in self._ticked)
        else:
            self._setting.put(option.value)

    def _set(self, options: Sequence[Option], tick: bool) -> None:
        values, ticked = dict.fromkeys(option.value for option in options), self._ticked
        self._setting.put(tuple(ticked | values) if tick else tuple(each for each in ticked if each not in values))


class Picker(Dropdown, Live):
    """Looks like any drop-down list, and opens a searchable one. Typing starts the search."""

    def __init__(
        self,
        setting: Setting,
        options: Options,
        facts: Facts | None = None,
        many: bool = False,
        empty: Text = "",
        word: Callable[[Any], str] = str,
    ) -> None:
        """`empty` says what choosing nothing means, where that is allowed. `word` names each of several values."""
        super().__init__()
        self._setting, self._options, self._facts = setting, options, facts
        self._many, self._empty, self._word = many, empty, word
        self.list: Checklist | None = None
        self.addItem("")

    def refresh(self) -> None:
        value = self._setting.get()
        if self._many:
            text = listed(map(self._word, value or ()), most=30)
        else:
            known = (option_text(option) for option in self._options() if option.value == value)
            text = next(known, str(value)) if value not in (None, "") else ""
        self.setToolTip(tooltip(text))
        self.setItemText(0, text or text_of(self._empty) or "Choose…")
        if self.list and self.list.isVisible():
            self.list.refresh()

    def _listed(self) -> Sequence[Option]:
        empty = text_of(self._empty)
        return [Option(None, empty), *self._options()] if empty and not self._many else self._options()

    def _put(self, value: object) -> None:
        if not self._many:
            self.hidePopup()
        if value != self._setting.get():
            self._setting.put(value)

    def showPopup(self) -> None:
        if not self.list:
            self.list = Checklist(Setting(self._setting.get, self._put), self._listed, self._facts, self._many)
            popup = QWidget(self, Qt.WindowType.Popup)
            popup.setObjectName("picker")
            popup.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
            popup.setLayout(column(self.list, margins=(6, 6, 6, 6)))
        self.list.setAccessibleName(self.accessibleName())
        self.list.search.clear()
        self.list.refresh()
        options = self._listed()
        self.list.table.setFixedHeight(self.list.table.height_for(min(max(len(options), 1), 11)))
        self._place(self.list.window())
        self.list.table.selectRow(next((at for at, each in enumerate(options) if each.value == self._setting.get()), 0))
        (self.list.table if self.list.search.isHidden() else self.list.search).setFocus()

    def _place(self, popup: QWidget) -> None:
        popup.setFixedWidth(max(self.width(), 480 if self._facts else 280))
        popup.adjustSize()
        screen, corner = self.screen().availableGeometry(), self.mapToGlobal(QPoint(0, self.height()))
        if corner.y() + popup.height() > screen.bottom():
            corner.setY(max(screen.top(), corner.y() - self.height() - popup.height()))
        popup.move(max(screen.left(), min(corner.x(), screen.right() - popup.width())), corner.y())
        popup.show()

    def hidePopup(self) -> None:
        if self.list:
            self.list.window().hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        shortcut = event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier)
        typed = event.text().isalnum() and not shortcut
        if typed or event.key() == Qt.Key.Key_Down:
            self.showPopup()
            if typed and self.list:
                QApplication.sendEvent(self.list.search, event)
                self.list.search.setFocus()
        else:
            super().keyPressEvent(event)


def where_field(editor: Editor, key: Key, name: str, everyone: Text, help_text: Text) -> Ask:
    """Choosing rows by the levels of one or more variables."""
    variables = editor.keys_at(*key, start=lambda variable: ())
    picker = Picker(variables, editor.variables, editor.facts, many=True, empty=everyone)
    control = stack(named(picker, name), Repeater(variables.get, partial(_levels, editor, key), spacing=4), spacing=4)
    return Ask(name, control, help_text)


def _levels(editor: Editor, key: Key, name: str) -> QWidget:
    levels = editor.by_name(editor.at(*key, name), lambda: name, many=True)
    picker = named(Picker(levels, editor.levels(lambda: name), many=True), f"{name} is")
    return stack(row(label(f"{name} is"), picker, shares=(0, 1)))
