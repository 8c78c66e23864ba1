"""Cutting delimited text into rows, and making sure that each has one cell for each column."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from engine.cohort.cells import tidy
from engine.cohort.choices import SEPARATORS
from engine.cohort.limits import damaged
from engine.cohort.numerals import is_number
from engine.findings import Answer, Refusal, refusal
from engine.wording import counted, quoted

_LONGEST_CELL = 1 << 17
_QUOTED = re.compile(r'(?<![^,;\t| ])"(?:[^"]++|"")*+"')
_WRAPPED = re.compile(r'"((?:[^"]++|"")*+)"\n?')


def split(record: str, separator: str, strict: bool = False) -> list[str]:
    return next(csv.reader([record], delimiter=separator, skipinitialspace=True, strict=strict), [])


def wrapped(lines: list[str]) -> bool:
    """A spreadsheet that opened the file as one column saves each whole row between quotation marks."""
    rows = [line for line in lines if line.strip()]
    return len(rows) > 1 and all(_WRAPPED.fullmatch(row) and re.search("[,;]", row) for row in rows)


def unwrapped(line: str) -> str:
    return match[1].replace('""', '"') + "\n" if (match := _WRAPPED.fullmatch(line)) else line


def find_separator(lines: list[str]) -> str:
    """The character that cuts the most lines into one number of cells, leaving the fewest rivals inside them."""
    lines = [_QUOTED.sub("text", line) for line in lines if line.strip()]
    if (
        len(lines) > 1
        and not re.search("[,;\t|]", lines[0])
        and all(re.fullmatch(r"-?\d+(,\d+)?\s*", line) for line in lines[1:])
    ):
        return ";"  # one column with decimal commas

    def score(separator: str) -> float:
        rows = [split(line.strip(" \n"), separator) for line in lines if separator in line.strip(" \n")]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0
        cells = [cell.strip() for row in rows[-5:] for cell in row[:50]]
        rivals = sum(any(mark in cell for mark in ",;\t|") and not is_number(cell) for cell in cells)
        return (max(widths.values()) + widths.total()) / (2 * len(lines)) * (1 - rivals / len(cells) / 2)

    scores = {separator: score(separator) for separator in "\t;|,"}
    best = max(scores, key=lambda separator: scores[separator])
    if scores[best] < 0.5 and score(" ") > 0.9:
        return " "
    return best if scores[best] else ","


def records(path: Path, lines: Iterator[str], separator: str) -> Iterator[tuple[int, str]]:
    """The rows that are not empty, numbered as a spreadsheet would show them. A quoted cell may span lines."""
    blank = f'{separator} \t\n"\xa0\x1a\0'
    mark = re.escape(separator)
    left_open = re.compile(rf'(?:(?: *+"(?:[^"]++|"")*+"|(?! *"))[^{mark}]*+{mark})*+ *"(?:[^"]++|"")*+')
    for number, record in enumerate(lines, 1):
        if '"' in record and record.count('"') % 2 and left_open.fullmatch(record):
            record = _closed(record, lines, separator, left_open)
            if not record:
                raise damaged(path, f"a quotation mark opens in row {number} and is not closed")
        if record.lstrip(blank):
            yield number, record.strip(" \n") + "\n" if separator == " " else record


def _closed(record: str, lines: Iterator[str], separator: str, left_open: re.Pattern[str]) -> str:
    """The whole of a record that spans lines; nothing if a stray quotation mark would swallow other rows."""
    longest = len(record) + _LONGEST_CELL
    for line in lines:
        record += line
        if len(record) > longest:
            break
        if '"' in line and not left_open.fullmatch(record):
            try:
                split(record, separator, strict=True)
            except csv.Error:
                break
            return record
    return ""


@dataclass
class Fitter:
    """Gives each record the table's width. A cell too many may have pushed values into the wrong columns."""

    path: Path
    separator: str
    named: int  # columns that may hold values
    width: int  # more, where every row ends in a separator
    short: list[int] = field(default_factory=list)
    long: list[int] = field(default_factory=list)

    def seems_regular(self, text: bytes, batch: list[tuple[int, str]]) -> bool:
        """The separators add up and the first row fits. The parser itself refuses a later row that is too long."""
        if self.named != self.width or self.separator == " " or len(split(batch[0][1], self.separator)) != self.width:
            return False
        mark = self.separator.encode()
        surplus = np.count_nonzero(np.frombuffer(text, np.uint8) == mark[0]) - len(batch) * (self.width - 1)
        return bool(surplus == 0 or surplus == b"".join(text.split(b'"')[1::2]).count(mark))

    def fitted(self, number: int, record: str) -> str:
        separator = self.separator
        cells = split(record, separator)
        if any(map(tidy, cells[self.named :])):
            raise self._too_many(number, len(cells))
        if len(cells) == self.width:
            return record
        if len(cells) > self.width:
            self.long.append(number)
        elif len(cells) < self.named:
            if not record.endswith("\n") and not self.short:
                raise self._cut_short(number, len(cells))
            if separator == " ":
                raise self._unplaced(number, len(cells))
            self.short.append(number)
        kept = [*cells, *[""] * self.width][: self.width]
        return separator.join('"' + cell.replace('"', '""') + '"' for cell in kept) + "\n"

    def _too_many(self, number: int, cells: int) -> Refusal:
        mark = SEPARATORS.get(self.separator, quoted(self.separator)).lower()
        message = (
            f"Row {number} of {quoted(self.path.name)} has {cells} cells, but there are names for "
            f"{counted(self.named, 'column')}. A value may hold a {mark} without quotation marks "
            "around it, or the separator may be another."
        )
        return Refusal(refusal("ragged-row", message, ("data", "file")))

    def _unplaced(self, number: int, cells: int) -> Refusal:
        message = (
            f"Row {number} of {quoted(self.path.name)} has {cells} of {self.named} cells, and with spaces between "
            "them nothing shows which are missing. Write NA in the gaps, or save the file with commas or tabs."
        )
        return Refusal(refusal("ragged-row", message, ("data", "file")))

    def _cut_short(self, number: int, cells: int) -> Refusal:
        message = f"{quoted(self.path.name)} seems cut short: its last row has {cells} of {self.named} cells."
        key = ("data", "last_row")
        answers = [Answer("Leave out the last row", {key: number - 1})]
        return Refusal(
            refusal("file-damaged", message, key, f"Copy it again, or write last_row = {number - 1}.", answers)
        )
