"""A report's table on screen: it sorts, and it copies with its headers."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from textwrap import fill

from PySide6.QtCore import QMimeData, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QFontMetrics, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QSizePolicy, QTableWidget, QTableWidgetItem, QWidget

from engine.report.document import Table, TableRow
from engine.report.writers.clipboard import table_html, table_text
from gui.runtime.worker import Slices
from gui.widgets.layout import Card, add_action, button, label, row
from gui.widgets.theme import colours

WIDEST, NARROWEST = 76, 28  # characters; text wraps between these widths, as far as the window asks for
WIDEST_HEADING = 12
TALLEST = 380
MOST_SHOWN_WHOLE = 50  # rows
PADDING = 18
INDENT = "    "
Align = Qt.AlignmentFlag
SIDES = {"left": Align.AlignLeft, "right": Align.AlignRight}


def _spans(table: Table) -> Iterator[tuple[str, list[int]]]:
    for text, run in groupby(enumerate(table.headings), key=lambda pair: pair[1].spanner):
        if text:
            yield text, [at for at, _ in run]


class _Header(QHeaderView):
    """Paints each spanner over its columns."""

    def __init__(self, table: Table, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._spans = list(_spans(table))
        self._band = self.fontMetrics().height() + 8 if self._spans else 0
        self.setSectionsClickable(True)
        self.setSortIndicatorClearable(True)
        self.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(0, self._band)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            painter.setFont(_bold(self.font()))
            for text, columns in self._spans:
                width = sum(map(self.sectionSize, columns))
                band = QRect(self.sectionViewportPosition(columns[0]) + 10, 0, width - 14, self._band)
                painter.setPen(QColor(colours().text))
                painter.drawText(band, Align.AlignCenter, text)
                painter.setPen(QColor(colours().line))
                painter.drawLine(band.bottomLeft(), band.bottomRight())


def _bold(font: QFont) -> QFont:
    font = QFont(font)
    font.setWeight(QFont.Weight.DemiBold)
    return font


class Grid(QTableWidget):
    """Qt's own items are used, since painting a Python model has to wait its turn with every other thread."""

    def __init__(self, table: Table) -> None:
        super().__init__(len(table.rows), len(table.headings))
        self.table = table
        self.order = list(range(len(table.rows)))
        self._filling: Slices | None = None
        self.setAccessibleName(table.title)
        self.setHorizontalHeader(_Header(table, self))
        self.horizontalHeader().sortIndicatorChanged.connect(self._sort)
        self.verticalHeader().hide()
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.horizontalScrollBar().rangeChanged.connect(self._fit_height)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        add_action(self, "Copy with headers", self._copy_selected, QKeySequence.StandardKey.Copy)
        add_action(self, "Sort by this column", self._sort_by_current, "Space")

    def build(self, room: int) -> Iterator[None]:
        self.ensurePolished()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        yield from self._size_columns(room)
        self._fit_height()
        yield from self._fill()

    def _size_columns(self, room: int) -> Iterator[None]:
        table, bold = self.table, QFontMetrics(_bold(self.font()))
        plain, widths, spare = self.fontMetrics(), [], []
        for at, heading in enumerate(table.headings):
            texts = {(_shown(each, at), each.role == "group" and at == 0) for each in table.rows}
            longest = sorted(texts, key=lambda text: len(text[0]))[-12:]
            cells = max(((bold if heavy else plain).horizontalAdvance(text) for text, heavy in longest), default=0)
            cells = min(cells, WIDEST * plain.averageCharWidth())
            fewest = min(cells, NARROWEST * plain.averageCharWidth()) if heading.align == "left" else cells
            text = _wrapped(heading.text, max(WIDEST_HEADING, fewest // bold.averageCharWidth()))
            item = QTableWidgetItem(text)
            item.setTextAlignment(SIDES[heading.align] | Align.AlignBottom)
            self.setHorizontalHeaderItem(at, item)
            widths.append(max(cells, bold.size(0, text).width()) + PADDING)
            spare.append(widths[-1] - max(fewest, bold.size(0, text).width()) - PADDING)
            yield
        given_up = min(1, max(0, sum(widths) - room) / max(1, sum(spare)))
        widths = [width - math.ceil(given_up * each) for width, each in zip(widths, spare, strict=True)]
        for text, columns in _spans(table):
            short = bold.horizontalAdvance(text) + PADDING - sum(widths[at] for at in columns)
            widths[columns[0]] += max(0, short)
        for at, width in enumerate(widths):
            self.setColumnWidth(at, width)
        scroll_bar = self.verticalScrollBar().sizeHint().width()
        self.setMaximumWidth(sum(widths) + 2 * self.frameWidth() + scroll_bar)

    def _fill(self) -> Iterator[None]:
        aligns = [SIDES[heading.align] | Align.AlignVCenter for heading in self.table.headings]
        bold = _bold(self.font())
        for place, index in enumerate(self.order):
            line = self.table.rows[index]
            for at, align in enumerate(aligns):
                item = QTableWidgetItem(_shown(line, at))
                item.setTextAlignment(align)
                if line.role == "group" and at == 0:
                    item.setFont(bold)
                self.setItem(place, at, item)
            height = self.verticalHeader().defaultSectionSize()
            if any(len(cell.text) > NARROWEST * 2 // 3 or "\n" in cell.text for cell in line.cells):
                height = max(height, self.sizeHintForRow(place) + 6)
            self.setRowHeight(place, height)
            yield
        self._fit_height()

    def _fit_height(self) -> None:
        bar = self.horizontalScrollBar()
        chrome = self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth()
        chrome += bar.sizeHint().height() if bar.maximum() else 0
        rows = self.verticalHeader().length()
        # Scrolling within a page that scrolls is a nuisance, but a table that is too wide needs its bar in sight.
        whole = rows < 1.1 * TALLEST or (self.rowCount() <= MOST_SHOWN_WHOLE and not bar.maximum())
        self.setFixedHeight(chrome + (rows if whole else TALLEST))

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        rows = self.table.rows
        descending = order == Qt.SortOrder.DescendingOrder
        self.order = list(range(len(rows))) if column < 0 else sorted_rows(rows, column, descending)
        self.horizontalHeader().setSortIndicatorShown(column >= 0)
        if self._filling:
            self._filling.stop()
        self._filling = Slices(self._fill(), self)

    def _sort_by_current(self) -> None:
        header, column = self.horizontalHeader(), max(0, self.currentColumn())
        again = header.sortIndicatorSection() == column and header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
        header.setSortIndicator(column, Qt.SortOrder.DescendingOrder if again else Qt.SortOrder.AscendingOrder)

    def copy(self, places: list[int] | None = None, columns: list[int] | None = None) -> None:
        """As sorted on screen; by default all of it."""
        table = self.table
        columns = columns or list(range(len(table.headings)))
        rows = [table.rows[self.order[place]] for place in places or range(len(table.rows))]
        part = replace(
            table,
            headings=tuple(table.headings[at] for at in columns),
            rows=tuple(replace(each, cells=tuple(each.cells[at] for at in columns)) for each in rows),
        )
        content = QMimeData()
        content.setText(table_text(part))
        content.setHtml(table_html(part))
        QApplication.clipboard().setMimeData(content)

    def _copy_selected(self) -> None:
        ranges = self.selectedRanges()
        places = {at for each in ranges for at in range(each.topRow(), each.bottomRow() + 1)}
        columns = {at for each in ranges for at in range(each.leftColumn(), each.rightColumn() + 1)}
        self.copy(sorted(places), sorted(columns))


def _wrapped(heading: str, width: int) -> str:
    """What stands in brackets, such as (95% CI), stays on one line."""
    joined = re.sub(r"(n )?\([^()]{1,14}\)| = ", lambda found: found[0].replace(" ", "\xa0"), heading)
    return fill(joined, width, break_long_words=False)


def _shown(line: TableRow, column: int) -> str:
    return (INDENT if line.role == "level" and column == 0 else "") + line.cells[column].text


def sorted_rows(rows: tuple[TableRow, ...], column: int, descending: bool) -> list[int]:
    """The rows' indices in their new order. Levels stay with their group, and empty cells stay last."""

    def ordered(blocks: list[list[int]]) -> list[list[int]]:
        keys = [next((key for at in block if (key := _key(rows[at], column))), None) for block in blocks]
        known = [(key, block) for key, block in zip(keys, blocks, strict=True) if key]
        known.sort(key=lambda pair: pair[0], reverse=descending)
        known.sort(key=lambda pair: pair[0][0])  # words follow numbers either way
        return [block for _, block in known] + [block for key, block in zip(keys, blocks, strict=True) if not key]

    blocks: list[list[int]] = []
    for at, line in enumerate(rows):
        if line.role == "level" and blocks:
            blocks[-1].append(at)
        else:
            blocks.append([at])
    blocks = [[head, *(at for (at,) in ordered([[at] for at in levels]))] for head, *levels in blocks]
    return [at for block in ordered(blocks) for at in block]


def _key(line: TableRow, column: int) -> tuple[int, list[float | str]] | None:
    cell = line.cells[column]
    if cell.value is not None and not math.isnan(cell.value):
        return 0, [cell.value]
    parts = re.split(r"(\d+)", cell.text.casefold())  # "item 2" before "item 10"
    return (1, [float(part) if at % 2 else part for at, part in enumerate(parts)]) if cell.text else None


class TableView(Card):
    def __init__(self, table: Table) -> None:
        super().__init__()
        self.grid = Grid(table)
        about = f"Copies {table.title}, with its headers, for Excel or Word"
        self._copy = button("Copy table", self._copy_all, "link", about)
        self.holding(row(label(table.title, "strong"), self._copy, shares=(1,)), self.grid)
        if table.footnotes:
            self.body.addWidget(label("\n".join(table.footnotes), "help"))

    def _copy_all(self) -> None:
        self.grid.copy()
        self._copy.setText("Copied")
        QTimer.singleShot(1500, self._copy, lambda: self._copy.setText("Copy table"))
