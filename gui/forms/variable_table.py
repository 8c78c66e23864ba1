"""Every variable in one searchable table, of which any number can be selected."""

from collections.abc import Callable, Sequence
from itertools import groupby

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel
from PySide6.QtWidgets import QHeaderView, QWidget

from engine.cohort.variable import Column
from engine.findings import Finding, Weight
from gui.forms.editor import Editor, Option, percent, values_text
from gui.forms.lists import SearchBox, matching
from gui.forms.live import Live, named
from gui.forms.tables import CENTRE, LEFT, Cell, CellTable
from gui.widgets.layout import button, column, row

HEADINGS = ("Name", "Label", "Kind", "Missing", "Values")
NAME, LABEL, KIND, MISSING, VALUES = range(len(HEADINGS))


def concerns(column: Column) -> list[Finding]:
    """An identifier has too many levels to analyse, which is no concern until someone tries."""
    return [each for each in column.findings if each.code != "too-many-levels"]


def needs_a_look(column: Column) -> bool:
    return any(finding.weight != Weight.NOTE for finding in concerns(column))


class VariableTable(QWidget, Live):
    def __init__(self, editor: Editor, selection_changed: Callable[[], object]) -> None:
        super().__init__()
        self._editor, self._selection_changed = editor, selection_changed
        self.selected: tuple[str, ...] = ()
        self._placing = False
        self._listed: Sequence[Option] = ()
        self._flagged: set[str] = set()
        self.table = CellTable("Variables", self._cell, lambda column: CENTRE if column == MISSING else LEFT)
        self.table.cells.reshape(0, HEADINGS)
        # To paint itself, a header asks the model about every selected row.
        self.table.horizontalHeader().setSelectionModel(QItemSelectionModel(self.table.cells, self))
        self.table.horizontalHeader().setSectionsClickable(False)
        self.table.setSelectionMode(CellTable.SelectionMode.ExtendedSelection)
        self.table.horizontalHeader().setSectionResizeMode(VALUES, QHeaderView.ResizeMode.Stretch)
        self.search = named(SearchBox(self.table), "Search the variables")
        self._doubtful = button("", self._filter)
        self._doubtful.setCheckable(True)
        self.setLayout(column(row(self.search, self._doubtful), self.table, spacing=6))
        self.search.textChanged.connect(self._filter)
        self.table.selectionModel().selectionChanged.connect(self._take_selection)

    def _cell(self, row: int, column: int) -> Cell:
        editor, (name, _, label) = self._editor, self._listed[row]
        if column == NAME:
            return Cell(f"⚠ {name}", "attention") if name in self._flagged else Cell(name)
        if column == LABEL:
            return Cell(label)
        if (seen := editor.overview(name)) is None:
            return Cell("")
        if column == MISSING:
            return Cell(percent(seen.missing_share) if seen.missing else "–")
        return Cell(editor.kind_text(name)) if column == KIND else Cell(values_text(editor, name), "muted")

    def refresh(self) -> None:
        columns = self._editor.state.columns
        self._flagged = flagged = {name for name, each in columns.items() if each.findings and needs_a_look(each)}
        self._doubtful.setText(f"⚠ {len(flagged):,} to check")
        self._doubtful.setVisible(bool(flagged))
        self._doubtful.setChecked(self._doubtful.isChecked() and bool(flagged))
        options = matching(self._editor.variables(), self.search.text())
        if self._doubtful.isChecked():
            options = [option for option in options if option.value in flagged]
        moved = [each.value for each in options] != [each.value for each in self._listed]
        self._placing = True
        self._listed = options
        self.table.cells.reshape(len(options), HEADINGS)
        self._placing = False
        self._fit_columns()
        if moved:
            self.select(self.selected)

    def _fit_columns(self) -> None:
        options, width = self._editor.variables(), self.fontMetrics().horizontalAdvance
        longest = {
            NAME: "⚠ " + max((each.text for each in options), key=len, default="").ljust(8),
            LABEL: max((each.label for each in options), key=len, default=""),
            KIND: "Ordered categories",
            MISSING: "Missing",
        }
        for index, text in longest.items():
            self.table.setColumnWidth(index, min(width(text) + 28, self.width() // (3 if index == LABEL else 4)))
        self.table.setColumnHidden(LABEL, not longest[LABEL])

    def resizeEvent(self, event: QEvent) -> None:
        self._fit_columns()

    def select(self, names: Sequence[str]) -> None:
        """Of these names those that are listed, or else the first that is."""
        wanted = set(names)
        rows = [at for at, each in enumerate(self._listed) if each.value in wanted] or [0][: self.table.cells.rows]
        selection, cell = QItemSelection(), self.table.cells.index
        for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            ends = [at for _, at in run]
            selection.select(cell(ends[0], 0), cell(ends[-1], VALUES))
        self._placing = True
        model = self.table.selectionModel()
        model.select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if rows:
            model.setCurrentIndex(cell(rows[0], 0), QItemSelectionModel.SelectionFlag.NoUpdate)
            self.table.scrollTo(cell(rows[0], 0))
        self._placing = False
        self.selected = tuple(self._listed[at].value for at in rows)

    def reveal(self, names: Sequence[str]) -> None:
        self._doubtful.setChecked(False)
        self.search.clear()
        self.refresh()
        self.select(names)

    def _filter(self) -> None:
        self.refresh()
        self._selection_changed()

    def _take_selection(self) -> None:
        if not self._placing:
            selection = self.table.selectionModel().selection()
            spans = map(selection.at, range(selection.count()))
            rows = sorted({at for span in spans for at in range(span.top(), span.bottom() + 1)})
            self.selected = tuple(self._listed[at].value for at in rows)
            self._selection_changed()
