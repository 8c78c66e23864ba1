"""The levels of a variable with their counts, which the user can put in order."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QWidget

from gui.forms.editor import Setting
from gui.forms.live import Live, named
from gui.forms.tables import Cell, NamesAndFacts
from gui.widgets.layout import button, column, row

TALLEST = 6  # rows


class LevelOrder(QWidget, Live):
    def __init__(self, order: Setting, counts: Callable[[], Mapping[str, int]]) -> None:
        super().__init__()
        self._order, self._counts = order, counts
        self._rows: list[tuple[Cell, Cell]] = []
        self.table = NamesAndFacts("Categories in order", lambda row, column: self._rows[row][column])
        self.table.setColumnWidth(1, 76)
        up = named(button("Up", partial(self._move, -1)), "Move up")
        down = named(button("Down", partial(self._move, 1)), "Move down")
        reverse = button("Reverse", lambda: order.put(order.get()[::-1]))
        self.setLayout(column(self.table, row(up, down, reverse, None, spacing=6), spacing=4))

    def refresh(self) -> None:
        counts = self._counts()
        self._rows = [(Cell(level), Cell(f"{counts.get(level, 0):,}", "muted")) for level in self._order.get()]
        self.table.cells.reshape(len(self._rows), ("Category", "Rows"))
        self.table.setFixedHeight(self.table.height_for(min(len(self._rows), TALLEST)))
        if not self.table.currentIndex().isValid():
            self.table.selectRow(0)

    def _move(self, by: int) -> None:
        order, at = list(self._order.get()), self.table.currentIndex().row()
        if 0 <= at + by < len(order):
            order.insert(at + by, order.pop(at))
            self._order.put(order)
            self.table.selectRow(at + by)
