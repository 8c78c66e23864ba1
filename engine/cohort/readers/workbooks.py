"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    load_workbook,
)

from engine.cohort import messages
from engine.cohort.cells import ColumnBuilder, RawTable, Reading, Value, cell_value, raw_column
from engine.cohort.limits import check_cells, check_unpacked, damaged, not_data, protected, too_large, unreadable
from engine.cohort.readers.layout import TableFinder
from engine.cohort.readers.sheets import choose_sheet
from engine.study.data import Data
from engine.wording import counted, level_text, quoted

_Row = list[Value | None]


def read_workbook(path: Path, data: Data) -> RawTable:
    try:
        with _open(path) as book:
            return _read(path, data, book)
    except PasswordError as error:
        raise protected(path) from error
    except (CalamineError, BadZipFile, NotImplementedError) as error:
        if "Cell limit" in str(error):  # calamine has no class for it
            raise too_large(path, "has too many cells. A stray value may lie far from the table.") from error
        raise damaged(path, error) from error


def _open(path: Path) -> CalamineWorkbook:
    if is_zipfile(path):
        with ZipFile(path) as archive:
            check_unpacked(path, max((member.file_size for member in archive.infolist()), default=0))
            if not any(name.lower().startswith("xl/") or name == "content.xml" for name in archive.namelist()):
                raise not_data(path, "a ZIP archive (unpack it first) or a document")
    try:
        with path.open("rb") as file:  # by content, since the name may be wrong
            return load_workbook(file)
    except CalamineError:
        return load_workbook(path)  # only by name does calamine say what is wrong


def _read(path: Path, data: Data, book: CalamineWorkbook) -> RawTable:
    sheets, name, findings = choose_sheet(path, book, data.sheet)
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        spans = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument
        sheet, spans = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.start is None:
        raise unreadable(path, "file-empty", f"has nothing on the sheet {quoted(name)}: it is empty.", "sheet")
    check_cells(path, sheet.height, sheet.width)
    finder = TableFinder(path, data, _rows(sheet), _as_text)
    finder.findings += findings

    # A site's name merged down beside its people is stored in the top cell only, but holds for them all.
    merged: dict[int, dict[int, int]] = {}  # by column, each row's top row
    for (top, left), (bottom, right) in spans:
        if left == right and top >= finder.header_row:
            rows = range(top + 1, min(bottom, sheet.total_height) + 2)
            merged.setdefault(left - sheet.start[1], {}).update(dict.fromkeys(rows, top + 1))
    tops: dict[tuple[int, int], Value | None] = {}
    filled = 0
    builders = [ColumnBuilder(sheet.height) for _ in range(sheet.width)]
    for batch in finder.batches():
        for place, builder in enumerate(builders):
            for number, row in batch if place in merged else ():
                if (top := merged[place].get(number, 0)) == number:
                    tops[top, place] = row[place]
                elif tops.get((top, place)) is not None:
                    row[place] = tops[top, place]
                    filled += 1
            builder.add(raw_column(np.array([row[place] for _, row in batch], dtype=object)))
    if filled:
        finder.say(messages.MERGED_CELLS, cells=counted(filled, "cell"))
    return finder.table([builder.column() for builder in builders], Reading("excel", sheets, name), data.decimal)


def _rows(sheet: Any) -> Iterator[tuple[int, _Row]]:
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1):
        row = [cell.value if isinstance(cell, CellError) else cell_value(cell) for cell in cells[-sheet.width :]]
        if row.count(None) < len(row):
            yield number, row


def _as_text(row: _Row) -> list[str]:
    return ["" if cell is None else level_text(cell) for cell in row]
