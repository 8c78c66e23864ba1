"""The data as they were read, and the map of what is missing at which site."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView

from engine.cohort.cohort import Cohort
from engine.cohort.source import Source
from engine.sample.overview import as_groups
from engine.sample.prepare import MOST_GROUPS
from engine.sample.sites import missing_by_site
from engine.study.study import Study
from gui.forms.editor import percent
from gui.forms.live import Live
from gui.forms.tables import LEFT, CellModel, CellTable, Index, Role
from gui.project.state import StudyState
from gui.widgets.layout import tooltip
from gui.widgets.theme import colours

MEASURED_ROWS, MEASURED_COLUMNS = 12, 60  # the rest keep the default width, so that any file shows at once
WIDEST = 240


class _Preview(CellModel):
    source: Source | None = None

    def text(self, row: int, column: int) -> str:
        return self.source.cell_text(row, column) if self.source else ""

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.ToolTipRole and orientation == Qt.Orientation.Horizontal and self.source:
            return tooltip(self.source.labels.get(self.headings[section], self.headings[section]))
        return super().headerData(section, orientation, role)


class _RowNames(QHeaderView):
    """Qt would ask the model about two hundred rows at each layout, and each question waits for the other threads."""

    room = 0

    def sizeHint(self) -> QSize:
        return QSize(self.room, 0)


class _Sized(CellTable):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._row_names = _RowNames(Qt.Orientation.Vertical, self)
        self._row_names.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._row_names.setDefaultSectionSize(self.verticalHeader().defaultSectionSize())
        self.setVerticalHeader(self._row_names)
        self.setSelectionBehavior(CellTable.SelectionBehavior.SelectItems)
        self.setMinimumHeight(self.height_for(5))
        self.horizontalHeader().setDefaultSectionSize(130)
        self.verticalHeader().show()

    def fit_columns(self, cells: CellModel, longest_row_name: str) -> None:
        width = self.fontMetrics().horizontalAdvance
        self._row_names.room = min(width(longest_row_name) + 24, WIDEST)
        self.updateGeometries()
        for column in range(min(len(cells.headings), MEASURED_COLUMNS)):
            widths = [width(cells.text(row, column)[:60]) for row in range(min(cells.rows, MEASURED_ROWS))]
            heading = max(map(width, cells.headings[column].split("\n"))) * 1.12  # it is bold
            self.setColumnWidth(column, min(round(max([heading, *widths])) + 24, WIDEST))


class Preview(_Sized, Live):
    def __init__(self, state: StudyState) -> None:
        super().__init__("Preview of the data")
        self._state, self._cells = state, _Preview(self)
        self.setModel(self._cells)
        self.setAlternatingRowColors(True)

    def refresh(self) -> None:
        source = self._state.source
        if source is not self._cells.source:
            self._cells.reshape(0, ())
            self._cells.source = source
            if source:
                self._cells.reshape(source.rows, source.names)
                self.fit_columns(self._cells, f"{source.rows:,}")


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
    sites: dict[str, int] = {}
    shares: dict[str, list[float]] = {}
    for row in missing_by_site(cohort, site, [name for name in cohort if name != site]):
        sites[row["site"]] = row["rows"]
        shares.setdefault(row["variable"], []).append(row["share"])
    return Gaps(sites, sorted(shares.items(), key=lambda entry: (1 not in entry[1], not any(entry[1]))))


class _Map(CellModel):
    gaps = Gaps({}, [])

    def _share(self, row: int, column: int) -> float:
        return self.gaps.shares[row][1][column]

    def text(self, row: int, column: int) -> str:
        share = self._share(row, column)
        return "all missing" if share == 1 else percent(share) if share else "–"

    def ink(self, row: int, column: int) -> str:
        share = self._share(row, column)
        return "attention" if share == 1 else "text" if share else "faint"

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        return Qt.AlignmentFlag.AlignCenter

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        """The names stay in sight while the sites scroll."""
        if orientation == Qt.Orientation.Vertical and role in (Role.DisplayRole, Role.TextAlignmentRole):
            return self.gaps.shares[section][0] if role == Role.DisplayRole else LEFT
        return super().headerData(section, orientation, role)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.BackgroundRole and (share := self._share(index.row(), index.column())):
            colour = QColor(colours().attention_tint if share == 1 else colours().accent)
            colour.setAlphaF(1 if share == 1 else 0.06 + 0.4 * share)
            return colour
        return super().data(index, role)


class SiteMap(_Sized, Live):
    def __init__(self, gaps: Callable[[], Gaps | None]) -> None:
        super().__init__("Share missing of each variable at each site")
        self._gaps, self._cells = gaps, _Map(self)
        self.setModel(self._cells)
        self.setShowGrid(True)

    def refresh(self) -> None:
        if (gaps := self._gaps()) and gaps is not self._cells.gaps:
            self._cells.reshape(0, ())
            self._cells.gaps = gaps
            sites = (f"{site}\n{rows:,} rows" for site, rows in gaps.sites.items())
            self._cells.reshape(len(gaps.shares), list(sites))
            self.fit_columns(self._cells, max((name for name, _ in gaps.shares), key=len, default=""))
