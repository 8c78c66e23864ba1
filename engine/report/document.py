"""The report as content. The screen and every export are views of it, and all its text is plain text."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from engine.report.figures.style import Figure


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["body", "finding", "attention", "gap", "reference", "code"] = "body"  # a gap is for authors to fill


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # unrounded, for sorting and spreadsheets
    parts: tuple[tuple[str, "Cell"], ...] = ()  # its own number, then the others by name, for a column each


@dataclass(frozen=True)
class Heading:
    text: str
    align: Literal["left", "right"] = "right"
    spanner: str = ""  # neighbours with the same spanner share it


@dataclass(frozen=True)
class TableRow:
    cells: tuple[Cell, ...]
    role: Literal["plain", "group", "level"] = "plain"  # levels are indented under their group
    under: str = ""  # the title of that group, for `cells.table` to put above it


@dataclass(frozen=True)
class Table:
    name: str  # safe as a file name
    title: str
    headings: tuple[Heading, ...]
    rows: tuple[TableRow, ...]
    footnotes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Drawing:
    """Draws on an empty figure of this size in inches, only when it is shown or written."""

    draw: Callable[[Figure], None]
    width: float = 6.5
    height: float = 4.0


@dataclass(frozen=True)
class Chart:
    name: str  # safe as a file name
    subject: str
    caption: str
    views: Mapping[str, Drawing]  # by item, group or term; a chart with one view names it ""
    switch: str = ""  # what the views differ by
    printed: tuple[str, ...] | None = None  # the views that documents show; None is all
    number: int = 0

    @property
    def title(self) -> str:
        return f"Figure {self.number}. {self.subject}"

    @property
    def printed_views(self) -> dict[str, Drawing]:
        return {view: self.views[view] for view in (self.views if self.printed is None else self.printed)}

    def view_title(self, view: str) -> str:
        """Figure 3.2. Forest plot – Age, per unit"""
        printed = list(self.printed_views)
        place = f".{printed.index(view) + 1}" if len(printed) > 1 else ""
        return f"Figure {self.number}{place}. {self.subject}{f' – {view}' if view else ''}"


Block = Paragraph | Table | Chart


@dataclass(frozen=True)
class ReportSection:
    title: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class AnalysisParts:
    """What one kind of analysis adds to the parts that every report has."""

    findings: list[str]  # for the summary
    doubts: list[str]
    sections: Mapping[str, Iterable[Block]]  # by title
    methods: list[Paragraph]


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    sections: tuple[ReportSection, ...]  # the summary in words comes first

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]


Pictures = dict[tuple[str, str], bytes]
"""The PNG of each printed view, by its chart's name and its own."""
