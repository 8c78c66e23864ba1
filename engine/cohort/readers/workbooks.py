"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import python_calamine as calamine
from python_calamine import CalamineError, CalamineWorkbook, CellError, load_workbook

from engine.cohort import messages
from engine.cohort.cells import RawColumn, RawTable, Reading, Value, cell_value, joined, raw_column, tidy
from engine.cohort.limits import check_cells, check_unpacked, damaged, not_data, protected, too_large, unreadable
from engine.cohort.readers.formats import SHEET, chosen_sheet, which_sheet
from engine.cohort.readers.layout import TableFinder
from engine.findings import Finding
from engine.study.data import Data
from engine.wording import counted, level_text, listed, quoted

_TOP_ROWS = 30
_Row = list[Value | None]


def read_workbook(path: Path, data: Data) -> RawTable:
    try:
        with _open(path) as book:
            return _read(path, data, book)
    except calamine.PasswordError as error:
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
    sheets, name, findings = _choose_sheet(path, book, data.sheet)
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        spans = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # in OpenDocument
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
    columns = joined(_columns(finder, merged), sheet.height)
    return finder.table(columns, Reading("excel", tuple(sheets), name), data.decimal)


def _columns(finder: TableFinder[_Row], merged: dict[int, dict[int, int]]) -> Iterator[list[RawColumn]]:
    tops: dict[tuple[int, int], Value | None] = {}
    filled = 0
    for batch in finder.batches():
        for (number, row), place in product(batch, merged):
            if (top := merged[place].get(number, 0)) == number:
                tops[top, place] = row[place]
            elif tops.get((top, place)) is not None:
                row[place] = tops[top, place]
                filled += 1
        yield [raw_column(cells) for cells in np.array([row for _, row in batch], dtype=object).T]
    if filled:
        finder.say(messages.MERGED_CELLS, cells=counted(filled, "cell"))


def _rows(sheet: Any) -> Iterator[tuple[int, _Row]]:
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True), 1):
        row = [cell.value if isinstance(cell, CellError) else cell_value(cell) for cell in cells[-sheet.width :]]
        if row.count(None) < len(row):
            yield number, row


def _as_text(row: _Row) -> list[str]:
    return ["" if cell is None else level_text(cell) for cell in row]


@dataclass(frozen=True)
class _Glance:
    name: str
    cells: int
    tabular: bool  # more than a cover: several rows and columns, some of them numbers
    across: frozenset[str]  # the words of its wordiest row, which are probably its names
    down: frozenset[str]  # the words of its first columns

    def explains(self, other: "_Glance") -> bool:
        """A code book lists downwards what the data name across."""
        return other.tabular and len((self.down - self.across) & other.across) > max(1, min(len(other.across) / 2, 10))


def _choose_sheet(path: Path, book: CalamineWorkbook, wanted: str | None) -> tuple[list[str], str, list[Finding]]:
    """Every sheet's name, the one to read, and what there is to say about that."""
    found = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    shown = [sheet.name for sheet in found if sheet.visible == calamine.SheetVisibleEnum.Visible]
    names = shown + [sheet.name for sheet in found if sheet.name not in shown]
    if wanted or len(names) == 1:
        return names, chosen_sheet(path, wanted or names[0], names), []
    glances = [glance for name in names if (glance := _glance(book, name)).cells]
    if not glances:
        raise unreadable(path, "file-empty", "is empty.", "sheet")
    tables = [each for each in glances if each.tabular and not any(map(each.explains, glances))]
    best = tables[0] if tables else max(glances, key=lambda glance: glance.cells)
    twins = [each.name for each in tables if each.across == best.across and each.name in shown]
    if len(twins) > 1 and len(best.across) > 1:
        message = (
            f"The sheets {listed(map(quoted, twins))} of {quoted(path.name)} have the same columns, and only one can "
            "be read. Which has the cohort? If each is a site, save them as one file each."
        )
        return names, best.name, [which_sheet("which-sheet", message, twins)]
    return names, best.name, [messages.SHEET_ASSUMED(SHEET, file=path.name, sheets=len(names), sheet=best.name)]


def _glance(book: CalamineWorkbook, name: str) -> _Glance:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(nrows=_TOP_ROWS)
    with_numbers = sum(any(isinstance(cell, float | int) for cell in row) for row in rows)
    words = [[tidy(cell).casefold() for cell in row if isinstance(cell, str) and cell] for row in rows]
    return _Glance(
        name,
        sheet.height * sheet.width,
        tabular=sheet.height > 2 and sheet.width > 1 and (sheet.height > _TOP_ROWS or with_numbers > 1),
        across=frozenset(max(words, key=len, default=())),
        down=frozenset(word for row in words for word in row[:2]),
    )
