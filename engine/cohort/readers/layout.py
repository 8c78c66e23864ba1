"""Finding the table among the titles, empty rows and notes of a text file or a sheet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile, islice, repeat, zip_longest
from pathlib import Path
from typing import Generic, TypeVar

from engine.cohort.cells import Cells, Codebook, Reading, Table
from engine.cohort.limits import check_cells, unreadable
from engine.cohort.readers import margins
from engine.cohort.readers.margins import MOST_NOTES, Line
from engine.findings import Answer, Finding, Weight
from engine.study.data import Data
from engine.wording import counted, listed, quoted

Row = TypeVar("Row")

_HEAD_ROWS = 60
_BATCH_ROWS, _BATCH_CELLS = 500, 1_000_000
_HEADER, _LAST = ("data", "header_row"), ("data", "last_row")


class Layout(Generic[Row]):
    """Walks once through the rows that are not empty, which come numbered and in the reader's own form."""

    def __init__(self, path: Path, data: Data, rows: Iterator[tuple[int, Row]], split: Callable[[Row], list[str]]):
        self.path, self.data, self.split = path, data, split
        self.findings: list[Finding] = []
        self.names: list[str] = []
        self.labels: list[str] = []
        self.header_row = self.last_row = 0
        rows = dropwhile(lambda row: row[0] < (data.header_row or 0), rows)
        rows = self._up_to(data.last_row, rows) if data.last_row else rows
        head = list(islice(rows, _HEAD_ROWS))
        lines = [(number, split(row)) for number, row in head]
        if not lines:
            chosen = data.header_row or data.last_row
            raise unreadable(path, "file-empty", "has nothing in the rows chosen." if chosen else "is empty.")
        check_cells(path, 1, len(lines[-1][1]))
        self._numeric = margins.numeric_columns(lines)
        start = 0 if data.header_row == 0 else self._read_header(lines)
        self.sample = [cells for _, cells in lines[start:]]
        self._rows = chain(head[start:], rows)

    def say(self, weight: Weight, code: str, message: str, setting: str = "file", *answers: Answer) -> None:
        remedy = " ".join(
            f"{answer.label}: write {key[-1]} = {value!r}."
            for answer in answers
            for key, value in answer.changes.items()
        )
        message = f"In {quoted(self.path.name)}, {message}"
        remedy = remedy if weight == Weight.QUESTION else ""
        self.findings.append(Finding(code, message, ("data", setting), weight, answers, remedy))

    def _up_to(self, last: int, rows: Iterator[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        for row in rows:
            if row[0] > last:
                self.say(Weight.NOTE, "rows-below", f"what follows row {last} was left out, as chosen.", "last_row")
                return
            yield row

    def _read_header(self, lines: list[Line]) -> int:
        """Set the names and labels, and return the place of the first row of data."""
        place = 0 if self.data.header_row else margins.header_place(lines, self._numeric)
        self.header_row, self.names = lines[place]
        if place:
            message = f"the names were taken from row {self.header_row}, and what is above it was left out."
            self.say(Weight.NOTE, "rows-above", message, "header_row")
            self._borrow_names(lines[place - 1])
        below = lines[place + 1 :]
        if not self.data.header_row and margins.looks_like_data(self.names, self._numeric):
            message = f"row {self.header_row} looks like data. Does it name the columns?"
            named = Answer("It names the columns", {_HEADER: self.header_row})
            self.say(
                Weight.QUESTION, "header-unclear", message, "header_row", named, Answer("It is data", {_HEADER: 0})
            )
        return place + 1 + self._read_labels(below)

    def _read_labels(self, lines: list[Line]) -> int:
        """Take up to two rows of labels or units, and return how many there were."""
        for count, (number, cells) in enumerate(lines[:3]):
            below = lines[count + 1 :]
            if (
                count == 2
                or not below
                or cells == self.names
                or not margins.describes_columns(cells, below, self._numeric)
            ):
                return count
            self.labels = self.labels or cells
            self.say(Weight.WARNING, "label-row", f"row {number} was read as labels or units, not as a person's data.")
        return 0

    def _borrow_names(self, above: Line) -> None:
        """In a heading of two rows, a cell that spans both has its text in the upper one."""
        if above[0] == self.header_row - 1 and margins.filled(above[1]) > 1:
            upper = above[1][: len(self.names)]
            self.names = [name or top for name, top in zip_longest(self.names, upper, fillvalue="")]

    def batches(self, is_header: Callable[[Row], object]) -> Iterator[list[tuple[int, Row]]]:
        """The rows of data, few enough at a time that no step keeps other threads waiting."""
        width = max(map(len, self.sample), default=1)
        size = max(_BATCH_ROWS, _BATCH_CELLS // max(width, 10))
        repeats: list[int] = []
        held: list[tuple[int, Row]] = []
        while rows := list(islice(self._rows, size)):
            if found := {number for number, row in rows if is_header(row)}:
                repeats += sorted(found)
                rows = [row for row in rows if row[0] not in found]
            held += rows
            if len(held) > size + 2 * MOST_NOTES:  # the last rows are held back, in case they are notes
                check_cells(self.path, held[-1][0], width, held=held[0][0])
                yield held[:size]
                del held[:size]
        if repeats:
            self.say(Weight.NOTE, "header-repeated", f"the names are repeated in row {listed(repeats)}, left out.")
        held = held if self.data.last_row is not None else self._without_notes(held)
        if not held:
            raise unreadable(self.path, "file-empty", "has names of columns but no rows of data.")
        self.last_row = held[-1][0]
        yield held

    def _without_notes(self, rows: list[tuple[int, Row]]) -> list[tuple[int, Row]]:
        lines = [(number, self.split(row)) for number, row in rows[-2 * MOST_NOTES :]]
        if not (count := margins.count_notes(lines, self._numeric)):
            return rows
        message = f"notes or totals below the table were left out: {counted(count, 'row')} from row {rows[-count][0]}."
        self.say(Weight.WARNING, "rows-below", message, "last_row", Answer("Read them as data", {_LAST: 0}))
        return rows[:-count]

    def table(self, columns: Sequence[Cells], reading: Reading, decimal: str | None) -> Table:
        """Name the columns, and drop those with neither a name nor a value."""
        names, kept = [], []
        headings = chain(zip_longest(self.names, self.labels, fillvalue=""), repeat(("", "")))
        for cells, (name, label) in zip(columns, headings, strict=False):
            if name or cells.filled.any():
                names.append(name)
                unit = label.strip("()[]-")
                kept.append(replace(cells, codebook=Codebook(f"{name} ({unit})")) if unit else cells)
        if not kept:
            raise unreadable(self.path, "file-empty", "has no values.")
        if self.data.last_row is None and margins.ends_in_totals(kept):
            message = f"row {self.last_row} holds the sum of the rows above it. Is it a row of totals?"
            answers = Answer("Leave it out", {_LAST: self.last_row - 1}), Answer("It is data", {_LAST: 0})
            self.say(Weight.QUESTION, "total-row", message, "last_row", *answers)
        reading = replace(reading, header_row=self.header_row, last_row=self.last_row)
        return Table(names, kept, reading, self.findings, decimal)
