"""The report as an Excel workbook: its words, its tables, then the unrounded results."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from engine.report.cells import EMPTY, known
from engine.report.document import Cell, Heading, Paragraph, Pictures, Report, Table, TableRow
from engine.report.figures.style import BLUE
from engine.report.safe_text import printable
from engine.report.writers.boxes import header_boxes, row_boxes
from engine.report.writers.clipboard import is_number
from engine.report.writers.tables_csv import data_tables
from engine.results import Results

MOST_CELLS = 100_000  # a larger table of results is left to its CSV file
_TEXT_COLUMN, _WIDEST_COLUMN = 110, 60  # letters
_LINE, _TALLEST_ROW = 15, 409  # points; the second is Excel's limit
_OTHER_PARTS = re.compile(r" \((95% CI|\w*SE)\)$")  # as a heading names them
_PARAGRAPH_LOOKS: dict[str, dict[str, Any]] = {
    "attention": {"bg_color": "#fde8dc"},
    "gap": {"bg_color": "#fff3c4"},
    "code": {"font_name": "Courier New"},
}


class _Book(Workbook):
    """Text is only ever written as text, so nothing becomes a formula or a link."""

    def __init__(self, file: BytesIO) -> None:
        super().__init__(file, {"in_memory": True})
        self.look = cache(lambda **properties: self.add_format(properties))

    def put(self, sheet: Worksheet, row: int, column: int, text: str, **look: Any) -> None:
        text, cell_format = printable(text), self.look(num_format="@" if len(text) < 255 else "General", **look)
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own rich text, and would write it unescaped.
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], cell_format)
        elif text:
            sheet.write_string(row, column, text, cell_format)
        else:
            sheet.write_blank(row, column, None, cell_format)


def write(results: Results, report: Report, pictures: Pictures, path: Path) -> None:
    file = BytesIO()
    with _Book(file) as book:
        book.set_properties({"title": printable(report.title)})
        words, contents = book.add_worksheet("Report"), book.add_worksheet("Contents")
        _write_words(book, words, report)
        entries = []
        for number, table in enumerate((block for block in report.blocks if isinstance(block, Table)), 1):
            _write_table(book, book.add_worksheet(f"Table {number}"), _spread(table))
            entries.append((f"Table {number}", table.title))
        for name, frame in data_tables(results).items():
            if frame.size > MOST_CELLS:
                entries.append(("", f"“{name}” has {len(frame):,} rows: export the CSV tables to get it."))
            else:
                _write_data(book, book.add_worksheet(name[:31]), frame)
                entries.append((name[:31], f"The results in {name}.csv, unrounded and on the model’s own scale"))
        contents.fit_to_pages(1, 0)
        contents.set_column(0, 0, 24)
        contents.set_column(1, 1, _TEXT_COLUMN)
        for at, (sheet, title) in enumerate(entries):
            if sheet:
                contents.write_url(at, 0, f"internal:'{sheet}'!A1", string=sheet)
            book.put(contents, at, 1, title)
    path.write_bytes(file.getvalue())


def _write_words(book: _Book, sheet: Worksheet, report: Report) -> None:
    lines: list[tuple[str, dict[str, Any]]] = [(report.title, {"bold": True, "font_size": 16}), (report.subtitle, {})]
    for section in report.sections:
        if paragraphs := [block for block in section.blocks if isinstance(block, Paragraph)]:
            lines += [("", {}), (section.title, {"bold": True, "font_size": 13, "font_color": BLUE})]
        for paragraph in paragraphs:
            lines += [(line, _PARAGRAPH_LOOKS.get(paragraph.role, {})) for line in paragraph.text.split("\n")]
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, _TEXT_COLUMN)
    sheet.fit_to_pages(1, 0)
    for at, (text, look) in enumerate(lines):
        sheet.set_row(at, _row_height([text], [_TEXT_COLUMN], look.get("font_size", 11)))
        book.put(sheet, at, 0, text, text_wrap=True, valign="top", **look)


def _row_height(texts: Sequence[str], widths: Sequence[int], size: float = 11) -> float:
    """Not every spreadsheet makes room for wrapped text by itself."""
    lines = (
        sum(len(textwrap.wrap(line, room)) if len(line) > room else 1 for line in text.split("\n"))
        for text, width in zip(texts, widths, strict=True)
        for room in [int(width * 11 / size)]
    )
    return min(_LINE * size / 11 * max(lines), _TALLEST_ROW)


def _spread(table: Table) -> Table:
    """Give each number of a cell such as "1.52 (1.10, 2.08)" a column of its own."""
    headings: list[Heading] = []
    rows: list[list[Cell]] = [[] for _ in table.rows]
    for at, heading in enumerate(table.headings):
        names = list(dict.fromkeys(name for row in table.rows for name, _ in row.cells[at].parts if name))
        first = replace(heading, text=_OTHER_PARTS.sub("", heading.text)) if names else heading
        headings += [first, *(Heading(name, spanner=heading.spanner) for name in names)]
        for cells, row in zip(rows, table.rows, strict=True):
            parts = dict(row.cells[at].parts)
            cells += [parts.get("", row.cells[at]), *(parts.get(name, EMPTY) for name in names)]
    spread = tuple(TableRow(tuple(cells), row.role) for cells, row in zip(rows, table.rows, strict=True))
    return replace(table, headings=tuple(headings), rows=spread)


def _write_table(book: _Book, sheet: Worksheet, table: Table) -> None:
    book.put(sheet, 0, 0, table.title, bold=True)
    widths = [_column_width(table, at) for at in range(len(table.headings))]
    above = {box.column: box.cell.text for box in header_boxes(table)[0] if box.role == "spanner"}
    for at, heading in enumerate(table.headings):
        book.put(sheet, 1, at, above.get(at, ""), bold=True, align="center_across", top=1)
        book.put(sheet, 2, at, heading.text, bold=True, align=heading.align, text_wrap=True, bottom=1)
        sheet.set_column(at, at, widths[at] + 3)
    sheet.set_row(2, _row_height([heading.text for heading in table.headings], widths))
    for line, row in enumerate(table.rows, 3):
        sheet.set_row(line, _row_height([cell.text for cell in row.cells], widths))
        for box in row_boxes(table, row):
            if known(box.cell.value) and (pattern := _number_format(box.cell)):
                sheet.write_number(line, box.column, box.cell.value, book.look(num_format=pattern, valign="top"))
            elif box.cell.text:
                look = {"align": box.align, "valign": "top", "bold": box.bold, "indent": int(box.role == "level")}
                book.put(sheet, line, box.column, box.cell.text, text_wrap=True, **look)
    for line, footnote in enumerate(table.footnotes, len(table.rows) + 4):
        book.put(sheet, line, 0, footnote, font_size=9)
    sheet.freeze_panes(3, 1)
    sheet.repeat_rows(1, 2)
    sheet.fit_to_pages(1, 0)


def _column_width(table: Table, at: int) -> int:
    heading = table.headings[at]
    longest = max((len(row.cells[at].text) for row in table.rows), default=0)
    spanner = len(heading.spanner) // sum(other.spanner == heading.spanner for other in table.headings)
    return min(max(longest, min(len(heading.text), 20), spanner, 7), _WIDEST_COLUMN)


def _number_format(cell: Cell) -> str:
    """The format that shows the cell's value as its text does; empty if the text is more than a number."""
    if cell.text == "<0.001":
        return '[<0.001]"<0.001";0.000'
    if re.fullmatch(r"−?[\d.]+e[+−]\d+", cell.text):
        return "0.0E+00"
    shown = Cell(cell.text.lstrip("<>"), cell.value)
    if not is_number(shown):
        return ""
    decimals = len(shown.text.rstrip("%").partition(".")[2]) + 2 * (shown.text != cell.text)
    return "#,##0" + ("." + "0" * decimals if decimals else "") + ("%" if cell.text.endswith("%") else "")


def _write_data(book: _Book, sheet: Worksheet, frame: pd.DataFrame) -> None:
    for column, name in enumerate(frame.columns):
        book.put(sheet, 0, column, str(name), bold=True, bottom=1)
        for line, value in enumerate(frame[name].tolist(), 1):
            if isinstance(value, bool):
                sheet.write_boolean(line, column, value)
            elif isinstance(value, str) and value:
                book.put(sheet, line, column, value)
            elif isinstance(value, int | float) and known(value):
                sheet.write_number(line, column, value)
    sheet.set_column(0, len(frame.columns), 14)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
