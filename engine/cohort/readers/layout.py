"""Finding the table among the titles, empty rows and notes of a text file or a sheet."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, dropwhile, islice, repeat, zip_longest
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from engine.cohort import messages
from engine.cohort.cells import Codebook, RawColumn, RawTable, Reading
from engine.cohort.limits import check_cells, unreadable
from engine.cohort.numerals import usual_mark
from engine.cohort.readers.margins import Line, Margins, filled
from engine.findings import Answer, Argument, Finding, Key, Message, question
from engine.study.data import Data
from engine.wording import counted, listed, quoted

Row = TypeVar("Row", bound=Sequence[Any])

HEAD_ROWS, _TAIL_ROWS = 60, 120  # searched for the names, and for notes
HEADER_ROW = ("data", "header_row")

_BATCH_ROWS, _BATCH_CELLS = 500, 1_000_000


class TableFinder(Generic[Row]):
    """Walks once through the rows that are not empty, which come numbered and in the reader's own form."""

    def __init__(self, path: Path, data: Data, rows: Iterator[tuple[int, Row]], split: Callable[[Row], list[str]]):
        self.path, self.data, self._split = path, data, split
        self.findings: list[Finding] = []
        self.names: list[str] = []
        self.header_row = self._last_row = 0
        self._labels: list[str] = []
        self._repeats: list[int] = []
        site = next((site for site, file in data.files.items() if Path(file) == path), "")
        per_site = len(data.files) > 1 or site in data.last_rows
        self.end_key: Key = ("data", "last_rows", site) if per_site else ("data", "last_row")
        self._end = data.last_rows.get(site, data.last_row)
        rows = dropwhile(lambda row: row[0] < (data.header_row or 0), rows)
        self._rows = self._until(self._end, rows) if self._end else rows
        head = list(islice(self._rows, HEAD_ROWS))
        if not (lines := [(number, split(row)) for number, row in head]):
            chosen = data.header_row or self._end
            raise unreadable(path, "file-empty", "has nothing in the rows chosen." if chosen else "is empty.")
        check_cells(path, 1, len(lines[-1][1]))
        self._margins = Margins(lines)
        start = 0 if data.header_row == 0 else self._read_header(lines)
        self.first_rows = head[start:]
        self.sample = [cells for _, cells in lines[start:]]  # the same, split

    def say(self, message: Message, setting: str = "file", *answers: Answer, **arguments: Argument) -> None:
        self.findings.append(message(("data", setting), answers, 1, file=self.path.name, **arguments))

    def ask(self, code: str, problem: str, key: Key, choices: Mapping[str, object]) -> None:
        setting = f"{key[1]}.{json.dumps(key[2], ensure_ascii=False)}" if key[2:] else key[1]
        answers = [Answer(label, {key: value}) for label, value in choices.items()]
        remedy = " ".join(f"{label}: write {setting} = {value!r}." for label, value in choices.items())
        self.findings.append(question(code, f"In {quoted(self.path.name)}, {problem}", key, remedy, answers))

    def _until(self, last: int, rows: Iterator[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        for row in rows:
            if row[0] > last:
                undo = Answer("Find the last row again", {self.end_key: None})
                self.say(messages.LAST_ROW_CHOSEN, "last_row", undo, row=last)
                return
            yield row

    def _read_header(self, lines: list[Line]) -> int:
        """Set the names and labels, and return the place of the first row of data."""
        header, *rivals = lines[:1] if self.data.header_row else self._margins.headers()
        self.header_row, self.names = header
        if place := lines.index(header):
            self.say(messages.ROWS_ABOVE, "header_row", row=self.header_row)
            number, upper = lines[place - 1]
            if number == self.header_row - 1 and filled(upper) > 1:  # a name that spans both rows is up there
                self.names = [name or top for name, top in zip(self.names, chain(upper, repeat("")), strict=False)]
        start = place + 1
        for number, cells in lines[start:-1][:2]:
            if cells == self.names or not self._margins.describes_columns(cells):
                break
            self._labels = self._labels or cells
            self.say(messages.LABEL_ROW, row=number)
            start += 1
        choices = {f"Row {number} names the columns": number for number, _ in [header, *rivals[:4]]}
        if not self.data.header_row and self._margins.looks_like_data(self.names):
            problem = f"row {self.header_row} looks like data. Does it name the columns?"
            self.ask("header-unclear", problem, HEADER_ROW, choices | {"It is data": 0})
        elif rivals:
            problem = f"row {listed(choices.values(), 'or')} could name the columns. Which does?"
            self.ask("header-unclear", problem, HEADER_ROW, choices)
        return start

    def batches(self) -> Iterator[list[tuple[int, Row]]]:
        """The rows of data, few enough at a time that no step keeps other threads waiting."""
        width = max(map(len, self.sample), default=1)
        size = max(_BATCH_ROWS, _BATCH_CELLS // max(width, 10))
        held = self._without_names(self.first_rows)
        while rows := list(islice(self._rows, size)):
            check_cells(self.path, rows[-1][0], width, held=rows[0][0])
            held += self._without_names(rows)
            if len(held) > size + _TAIL_ROWS:  # the last rows are held back, in case they are notes
                yield held[:-_TAIL_ROWS]
                del held[:-_TAIL_ROWS]
        if self._repeats:
            self.say(messages.HEADER_REPEATED, rows=listed(self._repeats))
        if not held:
            raise unreadable(self.path, "file-empty", "has names of columns but no rows of data.")
        if self._end is None:
            held = self._without_notes(held)
        self._last_row = held[-1][0]
        yield held

    def _without_names(self, rows: list[tuple[int, Row]]) -> list[tuple[int, Row]]:
        if len(names := list(filter(None, self.names[:8]))) < 2:
            return rows
        like = (row for row in rows if names[0] in row[1][: len(names[0]) + 40])  # spares splitting every row
        repeats = {number for number, row in like if list(filter(None, self._split(row)))[: len(names)] == names}
        self._repeats += sorted(repeats)
        return [row for row in rows if row[0] not in repeats]

    def _without_notes(self, rows: list[tuple[int, Row]]) -> list[tuple[int, Row]]:
        count, sure = self._margins.count_notes([(number, self._split(row)) for number, row in rows[-_TAIL_ROWS:]])
        if count and sure:
            keep = Answer("Read them as data", {self.end_key: 0})
            self.say(messages.NOTES_BELOW, "last_row", keep, rows=counted(count, "row"), row=rows[-count][0])
            return rows[:-count]
        if count:
            problem = f"row {rows[-count][0]} is unlike those above it. Does the table end before it?"
            choices = {"It ends there": rows[-count - 1][0], "All rows are data": 0}
            self.ask("rows-below", problem, self.end_key, choices)
        return rows

    def table(self, columns: Sequence[RawColumn], reading: Reading, decimal: str | None) -> RawTable:
        """Name the columns, and drop those with neither a name nor a value."""
        names, kept = [], []
        headings = zip_longest(self.names, self._labels, fillvalue="")
        for column in columns:
            name, label = next(headings, ("", ""))
            if name or column.filled.any():
                names.append(name)
                unit = label.strip("()[]-")
                kept.append(replace(column, codebook=Codebook(f"{name} ({unit})")) if unit else column)
        if not kept:
            raise unreadable(self.path, "file-empty", "has no values.")
        if self._end is None and any(map(_ends_in_total, kept)):
            problem = f"row {self._last_row} holds the sum of the rows above it. Is it a row of totals?"
            self.ask("total-row", problem, self.end_key, {"Leave it out": self._last_row - 1, "It is data": 0})
        decimal = decimal or usual_mark(text for column in kept for text in column.texts[:200])
        reading = replace(reading, header_row=self.header_row, last_row=self._last_row, decimal=decimal or ".")
        return RawTable(names, kept, reading, self.findings, decimal)


def _ends_in_total(column: RawColumn) -> bool:
    """Whether the last row holds, with no word to say so, the sum of several values above it."""
    above, last = column.numbers[:-1], column.numbers[-1]
    if not last > 0 or np.any(above[:50] >= last) or np.any(above < 0) or np.sum(above > 0) <= 5:
        return False
    with np.errstate(over="ignore"):
        return bool(abs(np.nansum(above) - last) <= 1e-6 * last)
