"""Tables whose cells are worked out only when they come into view."""

from collections.abc import Callable, Sequence
from typing import Any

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
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class CellModel(QAbstractTableModel):
    """Subclasses give `text`, and may colour a cell with a name from the theme."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rows = 0
        self.headings: Sequence[str] = ()

    def reshape(self, rows: int, headings: Sequence[str]) -> None:
        """With the shape unchanged, the view keeps its place and its selection."""
        if (rows, len(headings)) != (self.rows, len(self.headings)):
            self.beginResetModel()
            self.rows, self.headings = rows, headings
            self.endResetModel()
        elif rows and headings:
            self.headings = headings
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(headings) - 1)
            self.dataChanged.emit(self.index(0, 0), self.index(rows - 1, len(headings) - 1))

    def text(self, row: int, column: int) -> str:
        raise NotImplementedError

    def ink(self, row: int, column: int) -> str:
        return "text"

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        return LEFT

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self.rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return self.text(index.row(), index.column())
        if role == Role.ToolTipRole:
            return tooltip(self.text(index.row(), index.column()))
        if role == Role.ForegroundRole:
            return QColor(getattr(colours(), self.ink(index.row(), index.column())))
        return self.alignment(index.column()) if role == Role.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        if role == Role.DisplayRole:
            return "".join(self.headings[section : section + 1]) if across else f"{section + 1:,}"
        if role == Role.TextAlignmentRole:
            return self.alignment(section) if across else RIGHT
        return None


class CellTable(QTableView):
    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setObjectName("cells")
        self.setShowGrid(False)
        self.setWordWrap(False)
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


class NamesAndFacts(CellModel):
    """Two columns, of which the second stays in the background."""

    def ink(self, row: int, column: int) -> str:
        return "muted" if column else "text"

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        return RIGHT if column else LEFT


class _Texts(CellModel):
    cells: Sequence[Sequence[str]] = ()

    def text(self, row: int, column: int) -> str:
        return self.cells[row][column]


class TextTable(CellTable, Live):
    """Rows to read, as tall as they need up to `tallest`. The first row of `content` holds the headings."""

    def __init__(self, name: str, content: Callable[[], Sequence[Sequence[str]]], tallest: int = 8) -> None:
        super().__init__(name)
        self._content, self._tallest = content, tallest
        self._shown: object = None
        self._cells = _Texts(self)
        self.setModel(self._cells)
        self.setAlternatingRowColors(True)
        self.horizontalHeader().setStretchLastSection(True)

    def refresh(self) -> None:
        content = self._content()
        self.setVisible(len(content) > 1)
        if len(content) > 1 and content != self._shown:
            self._shown, self._cells.cells = content, content[1:]
            self._cells.reshape(len(content) - 1, content[0])
            self.resizeColumnsToContents()
            for index in range(len(content[0]) - 1):
                self.setColumnWidth(index, min(self.columnWidth(index) + 20, 320))
            self.setFixedHeight(self.height_for(min(len(content) - 1, self._tallest)))
