"""A table as the boxes that a writer draws, so that every format has the same header and emphasis."""

from itertools import groupby
from typing import NamedTuple

from engine.report.document import Cell, Table, TableRow


class Box(NamedTuple):
    cell: Cell
    column: int
    align: str
    role: str  # "spanner", "heading", or in the body "plain" but for the role of its row in the first column
    span: int = 1

    @property
    def bold(self) -> bool:
        return self.role not in ("plain", "level")


def header_boxes(table: Table) -> list[list[Box]]:
    """The line of headings, below one of spanners if there are any."""
    headings, spanners = [Box(Cell(h.text), at, h.align, "heading") for at, h in enumerate(table.headings)], []
    for text, run in groupby(range(len(headings)), lambda at: table.headings[at].spanner):
        first, *rest = run
        spanners.append(Box(Cell(text), first, "center" if rest else "right", "spanner", 1 + len(rest)))
    return [spanners, headings] if any(box.cell.text for box in spanners) else [headings]


def row_boxes(table: Table, row: TableRow) -> list[Box]:
    """A group's title with nothing beside it takes the whole width."""
    if row.role == "group" and not any(cell.text for cell in row.cells[1:]):
        return [Box(row.cells[0], 0, "left", "group", len(table.headings))]
    return [Box(cell, at, table.headings[at].align, "plain" if at else row.role) for at, cell in enumerate(row.cells)]
