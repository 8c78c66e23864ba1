"""The data as they were read, and the map of what is missing at which site."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView

from engine.cohort.cohort import Cohort
from engine.cohort.source import Source
from engine.sample.overview import as_groups, missing_by_site
from engine.sample.prepare import MOST_GROUPS
from engine.study.study import Study
from gui.forms.editor import percent
from gui.forms.live import Live
from gui.forms.tables import CENTRE, LEFT, Cell, Cells, CellTable
from gui.project.state import StudyState
from gui.widgets.theme import colours

MEASURED_ROWS, MEASURED_COLUMNS = 12, 60  # the rest keep the default width, so that any file shows at once
WIDEST = 240


class _RowNames(QHeaderView):
    """Qt would ask the model about two hundred rows at each layout, and each question waits for the other threads."""

    room = 0

    def sizeHint(self) -> QSize:
        return QSize(self.room, 0)


class _Sized(CellTable):
    def __init__(self, name: str, cell: Cells, alignment: Qt.AlignmentFlag) -> None:
        super().__init__(name, cell, lambda column: alignment)
        self._row_names = _RowNames(Qt.Orientation.Vertical, self)
        self._row_names.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._row_names.setDefaultSectionSize(self.verticalHeader().defaultSectionSize())
        self.setVerticalHeader(self._row_names)
        self.setSelectionBehavior(CellTable.SelectionBehavior.SelectItems)
        self.setMinimumHeight(self.height_for(5))
        self.horizontalHeader().setDefaultSectionSize(130)
        self.verticalHeader().show()

    def fit_columns(self, longest_row_name: str) -> None:
        cells, width = self.cells, self.fontMetrics().horizontalAdvance
        self._row_names.room = min(width(longest_row_name) + 24, WIDEST)
        self.updateGeometries()
        for column in range(min(len(cells.headings), MEASURED_COLUMNS)):
            widths = [width(cells.cell(row, column).text[:60]) for row in range(min(cells.rows, MEASURED_ROWS))]
            heading = max(map(width, cells.headings[column].split("\n"))) * 1.12  # it is bold
            self.setColumnWidth(column, min(round(max([heading, *widths])) + 24, WIDEST))


class Preview(_Sized, Live):
    def __init__(self, state: StudyState) -> None:
        super().__init__("Preview of the data", self._cell, LEFT)
        self._state = state
        self._source: Source | None = None
        self.setAlternatingRowColors(True)

    def _cell(self, row: int, column: int) -> Cell:
        return Cell(self._source.cell_text(row, column) if self._source else "")

    def refresh(self) -> None:
        if (source := self._state.source) is not self._source:
            self.cells.reshape(0, ())
            self._source = source
            if source:
                self.cells.tips = [source.labels.get(name, name) for name in source.names]
                self.cells.reshape(source.rows, source.names)
                self.fit_columns(f"{source.rows:,}")


@dataclass(frozen=True)
class Gaps:
    sites: dict[str, int]  # and their rows
    shares: list[tuple[str, list[float]]]  # missing, of each variable at each site

    @property
    def unmeasured(self) -> list[str]:
        return [name for name, shares in self.shares if 1 in shares]


def gaps_by_site(study: Study, cohort: Cohort) -> Gaps | None:
    """Variables that some site lacks come first, and those without gaps last."""
    site = study.data.site_column
    if site is None or site not in cohort or not 0 < len(as_groups(cohort[site]).variable.levels) <= MOST_GROUPS:
        return None
    sites, shares = missing_by_site(cohort, site)
    return Gaps(sites, sorted(shares.items(), key=lambda entry: (1 not in entry[1], not any(entry[1]))))


class SiteMap(_Sized, Live):
    def __init__(self, gaps: Callable[[], Gaps | None]) -> None:
        super().__init__("Share missing of each variable at each site", self._cell, CENTRE)
        self._gaps, self._shown = gaps, Gaps({}, [])
        self.setShowGrid(True)

    def _cell(self, row: int, column: int) -> Cell:
        share = self._shown.shares[row][1][column]
        if share == 1:
            return Cell("all missing", "attention", QColor(colours().attention_tint))
        ground = QColor(colours().accent)
        ground.setAlphaF(0.06 + 0.4 * share)
        return Cell(percent(share), ground=ground) if share else Cell("–", "faint")

    def refresh(self) -> None:
        if (gaps := self._gaps()) and gaps is not self._shown:
            self.cells.reshape(0, ())
            self._shown = gaps
            self.cells.row_names = [name for name, _ in gaps.shares]  # they stay in sight while the sites scroll
            self.cells.reshape(len(gaps.shares), [f"{site}\n{rows:,} rows" for site, rows in gaps.sites.items()])
            self.fit_columns(max(self.cells.row_names, key=len, default=""))
