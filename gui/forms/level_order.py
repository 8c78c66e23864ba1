"""The levels of a variable with their counts, which the user can put in order."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QHeaderView, QWidget

from gui.forms.editor import Setting
from gui.forms.live import Live, named
from gui.forms.tables import CellTable, NamesAndFacts
from gui.widgets.layout import button, column, row

TALLEST = 6  # rows


class _Levels(NamesAndFacts):
    counts: list[tuple[str, int]]

    def text(self, row: int, column: int) -> str:
        level, rows = self.counts[row]
        return f"{rows:,}" if column else level


class LevelOrder(QWidget, Live):
    def __init__(self, order: Setting, counts: Callable[[], Mapping[str, int]]) -> None:
        super().__init__()
        self._order, self._counts = order, counts
        self._cells = _Levels(self)
        self._cells.reshape(0, ("Category", "Rows"))
        self.table = CellTable("Categories in order")
        self.table.setModel(self._cells)
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.setColumnWidth(1, 76)
        moves = [
            named(button(word, partial(self._move, by)), f"Move {word.lower()}")
            for word, by in (("Up", -1), ("Down", 1))
        ]
        reverse = button("Reverse", lambda: order.put(order.get()[::-1]))
        self.setLayout(column(self.table, row(*moves, reverse, None, spacing=6), spacing=4))

    def refresh(self) -> None:
        counts = self._counts()
        self._cells.counts = [(level, counts.get(level, 0)) for level in self._order.get()]
        self._cells.reshape(len(self._cells.counts), self._cells.headings)
        self.table.setFixedHeight(self.table.height_for(min(self._cells.rows, TALLEST)))
        if not self.table.currentIndex().isValid():
            self.table.selectRow(0)

    def _move(self, by: int) -> None:
        order, at = list(self._order.get()), self.table.currentIndex().row()
        if 0 <= at + by < len(order):
            order.insert(at + by, order.pop(at))
            self._order.put(order)
            self.table.selectRow(at + by)
