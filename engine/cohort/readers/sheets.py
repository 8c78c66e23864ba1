"""Which of a workbook's sheets holds the cohort."""

from dataclasses import dataclass
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from engine.cohort import messages
from engine.cohort.cells import tidy
from engine.cohort.limits import unreadable
from engine.cohort.readers.formats import SHEET, chosen_sheet, sheet_answers
from engine.findings import Finding, question
from engine.wording import listed, quoted

_TOP_ROWS = 30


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


def choose_sheet(path: Path, book: CalamineWorkbook, wanted: str | None) -> tuple[tuple[str, ...], str, list[Finding]]:
    """Every sheet's name, the one to read, and what there is to say about that."""
    found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    shown = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
    names = (*shown, *(sheet.name for sheet in found if sheet.name not in shown))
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
        asked = question("which-sheet", message, SHEET, "Name it in data.sheet.", sheet_answers(twins))
        return names, best.name, [asked]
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
