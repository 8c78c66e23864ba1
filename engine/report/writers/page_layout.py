"""How text and tables fit a page. The PDF and the Word file share it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import matplotlib
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from engine.report.document import Cell, Heading, Table, TableRow
from engine.report.figures.style import WIDTH
from engine.report.safe_text import printable
from engine.report.writers.boxes import Box, row_boxes

REGULAR, BOLD, MONO = "DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono"

# In points.
PAGE = (595.3, 841.9)  # A4
TEXT_WIDTH = WIDTH * 72
SIDE_MARGIN = (PAGE[0] - TEXT_WIDTH) / 2
END_MARGIN = 58
TABLE_SIZE = 7.5
PADDING = 4
INDENT = 9

_NARROWEST_TEXT = 105  # of a column of words, before the table is split instead
_WIDEST_WORD = 90  # a longer word is broken
_WIDEST_NEED = 160  # what a column may claim, however long its text
_SMALLEST_SCALE = 0.88  # of the type, to keep a table in one part
_NARROWEST_TABLE = 300


@cache
def register_fonts() -> None:
    """DejaVu comes with matplotlib, and covers Latin, Greek and Cyrillic."""
    for name in (REGULAR, BOLD, MONO):
        pdfmetrics.registerFont(TTFont(name, Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")))


@lru_cache(maxsize=8192)
def text_width(text: str, font: str = REGULAR) -> float:
    register_fonts()
    return pdfmetrics.stringWidth(text, font, TABLE_SIZE)


def broken(text: str, width: float, font: str = REGULAR) -> list[str]:
    """Lines no wider than `width`, broken between words where that is enough."""
    lines = []
    for paragraph in printable(text).replace("\t", " ").split("\n"):
        line = ""
        for word in [paragraph] if text_width(paragraph, font) <= width else paragraph.split(" "):
            if line and text_width(f"{line} {word}", font) > width:
                lines.append(line)
                line = ""
            line = f"{line} {word}" if line else word
            while len(line) > 1 and text_width(line, font) > width:
                fits = next(end for end in range(1, len(line)) if text_width(line[: end + 1], font) > width)
                lines.append(line[:fits])
                line = line[fits:]
        lines.append(line)
    return lines


@dataclass(frozen=True, kw_only=True)
class TablePart(Table):
    """As many of a table's columns as fit across the page."""

    widths: tuple[float, ...]
    scale: float  # of the type and its padding

    def width(self, box: Box) -> float:
        return sum(self.widths[box.column : box.column + box.span])


def table_parts(table: Table) -> list[TablePart]:
    """The table whole, in smaller type if need be; or else in parts that repeat its first column and its footnotes."""
    single, stacked = _column_widths(table), _column_widths(two_lined := _two_lined(table))
    # Two lines to a number double a table's length, so they must halve its parts.
    stack = 2 * len(_shared_out(table, stacked)) <= len(_shared_out(table, single))
    table, needs = (two_lined, stacked) if stack else (table, single)
    least, most = zip(*needs, strict=True)
    chosen = _shared_out(table, needs)
    parts = []
    for number, others in enumerate(chosen, 1):
        columns = [0, *others]
        scale = min(1, TEXT_WIDTH / sum(least[at] for at in columns))
        widths = _fitted([scale * least[at] for at in columns], [scale * most[at] for at in columns])
        headings = tuple(table.headings[at] for at in columns)
        # If one heading needs two lines, all take them.
        if any(text_width(h.text, BOLD) > room / scale - 2 * PADDING for h, room in zip(headings, widths, strict=True)):
            headings = tuple(replace(heading, text=_stacked(heading.text)) for heading in headings)
        rows = tuple(TableRow(tuple(row.cells[at] for at in columns), row.role) for row in table.rows)
        title = f"{table.title} (part {number} of {len(chosen)})" if len(chosen) > 1 else table.title
        parts.append(TablePart(table.name, title, headings, rows, table.footnotes, widths=widths, scale=scale))
    return parts


def _stacked(text: str) -> str:
    """Text that must wrap does so before its closing bracket, which then stays in one piece."""
    if text.endswith(")") and "\n" not in text:
        return "\n(".join(text.rsplit(" (", 1))
    return text


def _two_lined(table: Table) -> Table:
    lines = (tuple(c if c.value is None else Cell(_stacked(c.text), c.value) for c in row.cells) for row in table.rows)
    return replace(table, rows=tuple(map(TableRow, lines, (row.role for row in table.rows))))


def _column_widths(table: Table) -> list[tuple[float, float]]:
    bodies = [0.0] * len(table.headings)
    for box in (box for row in table.rows for box in row_boxes(table, row) if box.span == 1):
        width = _widest(box.cell.text, BOLD if box.bold else REGULAR) + (INDENT if box.role == "level" else 0)
        bodies[box.column] = max(bodies[box.column], width)
    return [_column_width(table, heading, body) for heading, body in zip(table.headings, bodies, strict=True)]


def _column_width(table: Table, heading: Heading, body: float) -> tuple[float, float]:
    """The least width that reads well, and the width at which nothing wraps."""
    sharing = sum(other.spanner == heading.spanner for other in table.headings)
    name, _, bracket = _stacked(heading.text).partition("\n")
    words = [text_width(word, BOLD) for word in (*name.split(), bracket)]
    words += [text_width(word, BOLD) / sharing for word in heading.spanner.split()]
    # Long labels get more room, so that they take about three lines.
    limit = min(max(body / 3, _NARROWEST_TEXT), _WIDEST_NEED) if heading.align == "left" else _WIDEST_NEED
    least = max(min(body, limit), min(max(words), _WIDEST_WORD))
    most = max(body, least, _widest(heading.text, BOLD), text_width(heading.spanner, BOLD) / sharing)
    return least + 2 * PADDING + 1, most + 2 * PADDING + 1


def _widest(text: str, font: str) -> float:
    return max(text_width(line, font) for line in text.split("\n"))


def _shared_out(table: Table, widths: Sequence[tuple[float, float]]) -> list[list[int]]:
    """The columns after the first, in the fewest parts and about evenly."""
    least = [width for width, _ in widths]
    room = TEXT_WIDTH / _SMALLEST_SCALE - least[0]
    runs: list[list[int]] = []  # columns that stay together
    for spanner, columns in groupby(range(1, len(least)), lambda at: table.headings[at].spanner):
        run = list(columns)
        runs += [run] if spanner and sum(least[at] for at in run) <= room else [[at] for at in run]

    def filled(limit: float) -> list[list[int]]:
        parts: list[list[int]] = [[]]
        for run in runs:
            if parts[-1] and sum(least[at] for at in parts[-1] + run) > limit:
                parts.append([])
            parts[-1] += run
        return parts

    fewest = len(filled(room))
    return next(parts for tenths in range(5, 11) if len(parts := filled(room * tenths / 10)) <= fewest)


def _fitted(least: Sequence[float], most: Sequence[float]) -> tuple[float, ...]:
    """Spare room goes first to the columns that would wrap. A narrow table is not stretched over the page."""
    if sum(most) <= TEXT_WIDTH + 0.01:
        width = TEXT_WIDTH if sum(most) > _NARROWEST_TABLE else max(1.3 * sum(most), _NARROWEST_TABLE)
        return tuple(column + (width - sum(most)) / len(most) for column in most)
    share = (TEXT_WIDTH - sum(least)) / (sum(most) - sum(least))
    return tuple(low + share * (high - low) for low, high in zip(least, most, strict=True))
