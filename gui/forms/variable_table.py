"""Every variable in one searchable table, of which any number can be selected."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QObject, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QWidget

from engine.cohort.variable import Column
from engine.findings import Finding, Weight
from gui.forms.editor import Editor, Option, percent
from gui.forms.lists import SearchBox, matching
from gui.forms.live import Live, named
from gui.forms.tables import LEFT, CellModel, CellTable
from gui.forms.values import values_text
from gui.widgets.layout import button, column, row

HEADINGS = ("Name", "Label", "Kind", "Missing", "Values")
NAME, LABEL, KIND, MISSING, VALUES = range(len(HEADINGS))


def concerns(column: Column) -> list[Finding]:
    """An identifier has too many levels to analyse, which is no concern until someone tries."""
    return [each for each in column.findings if each.code != "too-many-levels"]


def needs_a_look(column: Column) -> bool:
    return any(finding.weight != Weight.NOTE for finding in concerns(column))


class _Variables(CellModel):
    def __init__(self, parent: QObject, editor: Editor) -> None:
        super().__init__(parent)
        self._editor = editor
        self.options: Sequence[Option] = ()

    def _flagged(self, row: int) -> bool:
        found = self._editor.state.columns.get(self.options[row].value)
        return found is not None and needs_a_look(found)

    def text(self, row: int, column: int) -> str:
        editor, option = self._editor, self.options[row]
        if column in (NAME, LABEL):
            return option.label if column == LABEL else f"⚠ {option.text}" if self._flagged(row) else option.text
        if (seen := editor.overview(option.value)) is None:
            return ""
        if column == MISSING:
            return percent(seen.missing_share) if seen.missing else "–"
        return editor.kind_text(option.value) if column == KIND else values_text(editor, option.value)

    def ink(self, row: int, column: int) -> str:
        return "attention" if column == NAME and self._flagged(row) else "muted" if column == VALUES else "text"

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        return Qt.AlignmentFlag.AlignCenter if column == MISSING else LEFT


class VariableTable(QWidget, Live):
    selection_changed = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self.selected: tuple[str, ...] = ()
        self._placing = False
        self._cells = _Variables(self, editor)
        self._cells.reshape(0, HEADINGS)
        self.table = CellTable("Variables")
        self.table.setModel(self._cells)
        # To paint itself, a header asks the model about every selected row.
        self.table.horizontalHeader().setSelectionModel(QItemSelectionModel(self._cells, self))
        self.table.horizontalHeader().setSectionsClickable(False)
        self.table.setSelectionMode(CellTable.SelectionMode.ExtendedSelection)
        self.table.horizontalHeader().setSectionResizeMode(VALUES, QHeaderView.ResizeMode.Stretch)
        self.search = named(SearchBox(self.table), "Search the variables")
        self._doubtful = button("", self._filter)
        self._doubtful.setCheckable(True)
        self.setLayout(column(row(self.search, self._doubtful), self.table, spacing=6))
        self.search.textChanged.connect(self._filter)
        self.table.selectionModel().selectionChanged.connect(self._take_selection)

    def refresh(self) -> None:
        columns = self._editor.state.columns
        flagged = {name for name, each in columns.items() if each.findings and needs_a_look(each)}
        self._doubtful.setText(f"⚠ {len(flagged):,} to check")
        self._doubtful.setVisible(bool(flagged))
        self._doubtful.setChecked(self._doubtful.isChecked() and bool(flagged))
        options = matching(self._editor.variables(), self.search.text())
        if self._doubtful.isChecked():
            options = [option for option in options if option.value in flagged]
        moved = [each.value for each in options] != [each.value for each in self._cells.options]
        self._placing = True
        self._cells.options = options
        self._cells.reshape(len(options), HEADINGS)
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
        rows = [at for at, each in enumerate(self._cells.options) if each.value in wanted] or [0][: self._cells.rows]
        selection = QItemSelection()
        for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            ends = [at for _, at in run]
            selection.select(self._cells.index(ends[0], 0), self._cells.index(ends[-1], VALUES))
        self._placing = True
        model = self.table.selectionModel()
        model.select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if rows:
            model.setCurrentIndex(self._cells.index(rows[0], 0), QItemSelectionModel.SelectionFlag.NoUpdate)
            self.table.scrollTo(self._cells.index(rows[0], 0))
        self._placing = False
        self.selected = tuple(self._cells.options[at].value for at in rows)

    def reveal(self, names: Sequence[str]) -> None:
        self._doubtful.setChecked(False)
        self.search.clear()
        self.refresh()
        self.select(names)

    def _filter(self) -> None:
        self.refresh()
        self.selection_changed.emit()

    def _take_selection(self) -> None:
        if not self._placing:
            selection = self.table.selectionModel().selection()
            spans = map(selection.at, range(selection.count()))
            rows = sorted({at for span in spans for at in range(span.top(), span.bottom() + 1)})
            self.selected = tuple(self._cells.options[at].value for at in rows)
            self.selection_changed.emit()
