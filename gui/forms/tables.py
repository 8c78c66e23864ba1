"""Tables whose cells are worked out only when they come into view."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from gui.forms.live import Live
from gui.widgets.layout import tooltip
from gui.widgets.theme import colours

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Cell(NamedTuple):
    text: str
    ink: str = "text"  # a colour of the theme
    ground: QColor | None = None
    tick: Qt.CheckState | None = None


Cells = Callable[[int, int], Cell]  # by row and column
Alignment = Callable[[int], Qt.AlignmentFlag]  # by column


class CellModel(QAbstractTableModel):
    def __init__(self, parent: QObject, cell: Cells, alignment: Alignment) -> None:
        super().__init__(parent)
        self.cell, self._alignment = lru_cache(1)(cell), alignment  # Qt asks about a cell once for each role
        self.rows = 0
        self.headings: Sequence[str] = ()
        self.tips: Sequence[str] = ()  # of the headings
        self.row_names: Sequence[str] = ()  # in place of numbers

    def reshape(self, rows: int, headings: Sequence[str]) -> None:
        """With the shape unchanged, the view keeps its place and its selection."""
        self.cell.cache_clear()
        if (rows, len(headings)) != (self.rows, len(self.headings)):
            self.beginResetModel()
            self.rows, self.headings = rows, headings
            self.endResetModel()
        elif rows and headings:
            self.headings = headings
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(headings) - 1)
            self.dataChanged.emit(self.index(0, 0), self.index(rows - 1, len(headings) - 1))

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self.rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        cell = self.cell(index.row(), index.column())
        if role == Role.ToolTipRole:
            return tooltip(cell.text)
        if role == Role.ForegroundRole:
            return QColor(getattr(colours(), cell.ink))
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role == Role.DisplayRole:
            return cell.text
        return cell.ground if role == Role.BackgroundRole else cell.tick if role == Role.CheckStateRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            text, side = (self.row_names[section], LEFT) if self.row_names else (f"{section + 1:,}", RIGHT)
        elif role == Role.ToolTipRole and self.tips:
            return tooltip(self.tips[section])
        else:
            text, side = "".join(self.headings[section : section + 1]), self._alignment(section)
        return text if role == Role.DisplayRole else side if role == Role.TextAlignmentRole else None


class CellTable(QTableView):
    def __init__(self, name: str, cell: Cells, alignment: Alignment = lambda column: LEFT) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.cells = CellModel(self, cell, alignment)
        self.setModel(self.cells)
        self.setAccessibleName(name)
        self.setObjectName("cells")
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)

    def height_for(self, rows: int) -> int:
        header = self.horizontalHeader()
        above = 0 if header.isHidden() else header.sizeHint().height()
        return above + rows * self.verticalHeader().defaultSectionSize() + 2 * self.frameWidth() + 2


class NamesAndFacts(CellTable):
    """Two columns without headings, of which the first takes the spare room."""

    def __init__(self, name: str, cell: Cells) -> None:
        super().__init__(name, cell, lambda column: RIGHT if column else LEFT)
        self.cells.reshape(0, ("Name", "About"))
        self.horizontalHeader().hide()
        self.horizontalHeader().setMinimumSectionSize(0)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)


class TextTable(CellTable, Live):
    """Rows to read, as tall as they need up to `tallest`. The first row of `content` holds the headings."""

    def __init__(self, name: str, content: Callable[[], Sequence[Sequence[str]]], tallest: int = 8) -> None:
        super().__init__(name, lambda row, column: Cell(self._shown[row + 1][column]))
        self._content, self._tallest = content, tallest
        self._shown: Sequence[Sequence[str]] = ()
        self.setAlternatingRowColors(True)
        self.horizontalHeader().setStretchLastSection(True)

    def refresh(self) -> None:
        content = self._content()
        self.setVisible(len(content) > 1)
        if len(content) > 1 and content != self._shown:
            self._shown = content
            self.cells.reshape(len(content) - 1, content[0])
            self.resizeColumnsToContents()
            for index in range(len(content[0]) - 1):
                self.setColumnWidth(index, min(self.columnWidth(index) + 20, 320))
            self.setFixedHeight(self.height_for(min(len(content) - 1, self._tallest)))
