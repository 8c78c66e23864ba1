"""Excel and OpenDocument workbooks."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    load_workbook,
)

from engine.cohort.cells import Reading, Stack, Table, Value, cell_value, cells_of
from engine.cohort.limits import check_bytes, check_cells, check_memory, damaged, unreadable
from engine.cohort.numerals import usual_mark
from engine.cohort.readers.formats import protected
from engine.cohort.readers.layout import Layout
from engine.cohort.readers.sheets import choose_sheet
from engine.findings import Weight
from engine.study.data import Data
from engine.wording import counted, level_text, quoted

_Row = list[Value | None]
_Span = tuple[tuple[int, int], tuple[int, int]]  # its corners, counted from 0
_BYTES_A_CELL = 32
# The stream that holds an encrypted .xlsx, or the FILEPASS record that follows the first record of an .xls.
_ENCRYPTED = re.compile(
    re.escape("EncryptedPackage".encode("utf_16_le")) + rb"|\x09\x08\x10\x00.{16}(\x86\x00\x00\x00)?\x2f\x00", re.S
)


def read_workbook(path: Path, data: Data) -> Table:
    try:
        _check_size(path)
        # Opened by content, since the name may be wrong.
        with path.open("rb") as file, closing(load_workbook(file)) as book:
            return _read(path, data, book)
    except (CalamineError, BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        if not is_zipfile(path) and _ENCRYPTED.search(path.read_bytes()):
            raise protected(path) from error
        raise damaged(path, error) from error


def _check_size(path: Path) -> None:
    """A sheet is laid out in memory as a full rectangle, however few of its cells are used."""
    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        for member in archive.infolist():
            check_bytes(path, member.file_size, unpacked=True)
            check_memory(path, 2 * member.file_size)
            if member.filename.startswith("xl/worksheets/sheet"):
                with archive.open(member) as sheet:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', sheet.read(4096))
                if corner:
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                    check_cells(path, int(corner[2]), columns)
                    check_memory(path, int(corner[2]) * columns * _BYTES_A_CELL)


def _read(path: Path, data: Data, book: CalamineWorkbook) -> Table:
    sheets, name, findings = choose_sheet(path, book, data.sheet)
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        spans = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument
        sheet, spans = book.get_sheet_by_name(name, load_merged_cells=False), []
    if not sheet.height:
        raise unreadable(path, "file-empty", f"has nothing on the sheet {quoted(name)}: it is empty.", "sheet")
    check_cells(path, sheet.height, sheet.width)
    layout = Layout(path, data, _rows(sheet), _as_text)
    stacks = [Stack(sheet.height) for _ in range(sheet.width)]
    names = [name or None for name in layout.names]
    merged = _MergedCells(spans, layout.header_row, sheet.start[1] if sheet.start else 0, sheet.width)
    for batch in layout.batches(lambda row: len(row) > 1 and row == names):
        merged.fill(batch)
        for place, stack in enumerate(stacks):
            stack.add(cells_of(np.array([row[place] for _, row in batch], dtype=object)))
    columns = [stack.cells() for stack in stacks]
    layout.findings += findings
    if merged.filled:
        message = (
            f"cells merged down a column gave their value to each of their rows ({counted(merged.filled, 'cell')})."
        )
        layout.say(Weight.NOTE, "merged-cells", message)
    decimal = data.decimal or usual_mark(chain.from_iterable(cells.texts[:200] for cells in columns))
    return layout.table(columns, Reading("excel", sheets, name, decimal=decimal or "."), decimal)


class _MergedCells:
    """A site's name merged down beside its people is stored in the top cell only, but holds for them all."""

    def __init__(self, spans: Iterable[_Span], header_row: int, first_column: int, width: int) -> None:
        self.filled = 0
        self._starting: dict[int, list[tuple[int, int]]] = {}  # by row: each column, and its last row
        self._running: dict[int, tuple[int, Value | None]] = {}  # by column: the last row, and the value
        for (top, left), (bottom, right) in spans:
            if left == right and top >= header_row and 0 <= left - first_column < width:
                self._starting.setdefault(top + 1, []).append((left - first_column, bottom + 1))

    def fill(self, batch: list[tuple[int, _Row]]) -> None:
        for number, row in batch if self._starting else ():
            for place, (last, value) in self._running.items():
                if number <= last and value is not None:
                    row[place] = value
                    self.filled += 1
            self._running |= {place: (last, row[place]) for place, last in self._starting.get(number, ())}


def _rows(sheet: Any) -> Iterator[tuple[int, _Row]]:
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1):
        row = [cell.value if isinstance(cell, CellError) else cell_value(cell) for cell in cells[-sheet.width :]]
        if row.count(None) < len(row):
            yield number, row


def _as_text(row: _Row) -> list[str]:
    return ["" if cell is None else level_text(cell) for cell in row]
