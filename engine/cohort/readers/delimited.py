"""Comma-, semicolon-, tab- and space-separated text. pandas reads the cells, once each row's have been counted."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import partial
from io import BytesIO, TextIOWrapper
from itertools import chain, islice, starmap, zip_longest
from pathlib import Path
from statistics import mode
from typing import TextIO

import numpy as np
import pandas as pd

from engine.cohort import messages
from engine.cohort.cells import RawColumn, RawTable, Reading, joined, raw_column, tidy
from engine.cohort.choices import ENCODINGS
from engine.cohort.limits import MOST_LINE_LENGTH, check_cells, damaged, too_large, unreadable
from engine.cohort.numerals import MISSING, usual_mark
from engine.cohort.readers.dialect import find_encoding, find_separator, split
from engine.cohort.readers.formats import open_unpacked
from engine.cohort.readers.layout import HEAD_ROWS, TableFinder
from engine.findings import Answer, Refusal, refusal
from engine.study.data import Data
from engine.wording import counted, quoted

_NO_MARK = "\x01"  # as pandas' decimal mark, it leaves every number with a point or comma as text
_COMMENT = re.compile(r"#[#\s]")
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\n])"?[,;\t]*\s*', re.I | re.A)
_WRAPPED = re.compile(r'"(?=.*[,;])((?:[^"]++|"")*+)"\n?')


def read_delimited(path: Path, data: Data) -> RawTable:
    encoding = data.encoding or find_encoding(path)
    try:
        with TextIOWrapper(open_unpacked(path), encoding) as file:
            return _read(path, data, _lines(path, file), encoding)
    except (csv.Error, pd.errors.ParserError) as error:
        raise damaged(path, f"a quotation mark may be unmatched: {error}") from error


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(MOST_LINE_LENGTH):
        if len(line) == MOST_LINE_LENGTH:
            raise too_large(path, f"has a line past the limit of {MOST_LINE_LENGTH:,} characters.")
        yield line.lstrip("\ufeff")


def _read(path: Path, data: Data, lines: Iterator[str], encoding: str) -> RawTable:
    separator, lines = _separator(path, data, lines)
    finder = TableFinder(path, data, _records(path, lines, separator), lambda row: [*map(tidy, split(row, separator))])
    widths = _RowWidths(finder, separator)
    characters = sum(len(record) for _, record in finder.first_rows)
    expected = path.stat().st_size * len(finder.sample) // max(characters, widths.width * len(finder.sample), 1)
    expected //= {"utf_16": 2, "utf_32": 4}.get(encoding, 1)
    check_cells(path, expected, widths.width)

    sample = list(zip_longest(*finder.sample, fillvalue=""))[: widths.width]
    decimal = data.decimal or usual_mark(cell for column in sample[:1500] for cell in column[:20])
    if separator == ",":
        decimal = decimal or "."
    mark = decimal if decimal and decimal != separator else _NO_MARK
    batches = (list(starmap(widths.checked, batch)) for batch in finder.batches())
    parse = partial(_columns, separator, mark, widths.width, _text_columns(sample, mark))
    columns = joined(map(parse, batches), expected * 11 // 10)
    widths.report(columns[-1])
    if not data.encoding and not encoding.startswith("utf"):
        finder.say(messages.ENCODING_ASSUMED, "encoding", encoding=ENCODINGS[encoding])
    return finder.table(columns, Reading("text", separator=separator, encoding=encoding), decimal)


def _columns(separator: str, mark: str, width: int, dtypes: dict[int, str], records: list[str]) -> list[RawColumn]:
    """A column that turns out to need reading as text joins `dtypes`, for the batches to come too."""
    text = "".join([separator.join(map(str, range(width))), "\n", *records])
    frame = pd.read_csv(
        BytesIO(_with_zeros_kept(text.encode().replace(b"\0", b""), separator)),
        sep=separator,
        usecols=range(width),
        index_col=False,
        dtype=dtypes or None,
        decimal=mark,
        na_values=["", *MISSING],
        keep_default_na=False,
        skipinitialspace=" " in text,  # it slows pandas by a third
        skip_blank_lines=False,
        low_memory=False,
    )
    if len(frame) != len(records):
        raise csv.Error("rows have run together")
    columns = [raw_column(column.values) for _, column in frame.items()]
    # Sixteen digits make an identifier, which a float would round.
    if long := [place for place, cells in enumerate(columns) if np.any(np.abs(cells.numbers) >= 1e15)]:
        dtypes.update(dict.fromkeys(long, "object"))
        return _columns(separator, mark, width, dtypes, records)
    return columns


def _with_zeros_kept(text: bytes, separator: str) -> bytes:
    """pandas would read 007 as 7. It keeps the cell as text if that holds a control character, which `tidy` removes."""
    codes = np.frombuffer(text, np.uint8)
    zeros = np.flatnonzero((codes[:-1] == ord("0")) & (codes[1:] - ord("0") < 10))
    leading = zeros[np.isin(codes[zeros - 1], list(f'{separator} \t\n"'.encode()))]
    return np.insert(codes, leading, 0x1A).tobytes() if len(leading) else text


def _separator(path: Path, data: Data, lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """With the lines to split at it, in which a `sep=` line and comments at the top are left blank."""
    skipped = max(0, (data.header_row or 0) - 1)
    head = list(islice(lines, skipped + HEAD_ROWS)) or [""]
    if declared := _SEPARATOR_LINE.fullmatch(head[0]):
        head[0] = "\n"
    # Of a run of comments, only the last could be the names.
    while data.header_row is None and len(head) > skipped + 1 and all(map(_COMMENT.match, head[skipped : skipped + 2])):
        head[skipped] = "\n"
        head += islice(lines, 1)
        skipped += 1
    rows = [line for line in head[skipped:] if line.strip()]
    if len(rows) > 1 and all(map(_WRAPPED.fullmatch, rows)):
        head, lines = list(map(_unwrapped, head)), map(_unwrapped, lines)
    separator = data.separator or (declared[1] if declared else find_separator(head[skipped:]))
    separator = "\t" if separator in ("tab", "\\t") else separator
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise unreadable(path, "separator", f"cannot be split at {quoted(separator)}: give one character.", "separator")
    return separator, chain(head, lines)


def _unwrapped(line: str) -> str:
    """A spreadsheet that opened the file as one column saves each whole row between quotation marks."""
    return match[1].replace('""', '"') + "\n" if (match := _WRAPPED.fullmatch(line)) else line


def _records(path: Path, lines: Iterator[str], separator: str) -> Iterator[tuple[int, str]]:
    """The rows that are not empty, numbered as a spreadsheet would show them. A quoted cell may span lines."""
    blank = f'{separator} \t\n"\xa0\x1a\0'
    previous = ""
    for number, record in enumerate(lines, 1):
        if '"' in record and record.count('"') % 2:
            try:
                record = _whole_record(record, lines, separator, previous)
            except csv.Error as error:
                problem = f"has a quotation mark that opens in row {number} and is not closed in that cell."
                raise unreadable(path, "file-damaged", f"{problem} If it means “ditto”, write the value.") from error
        if record.lstrip(blank):
            previous = record
            yield number, record.strip(" \n") + "\n" if separator == " " else record


def _whole_record(first: str, lines: Iterator[str], separator: str, previous: str) -> str:
    """With the further lines of its last cell, unless a stray quotation mark would swallow other rows."""
    taken = [first]

    def further() -> Iterator[str]:
        for line in chain(lines, [""]):
            taken.append(line)
            yield line

    next(csv.reader(chain([first], further()), delimiter=separator, skipinitialspace=True))
    if len(taken) > 1:
        split("".join(taken), separator, strict=True)
        # A lone mark in a whole row, with another whole row to follow, means “ditto”.
        cells, longest = first.split(separator), max(line.count(separator) + 1 for line in taken[1:])
        if '"' in map(str.strip, cells) and min(len(cells), longest) >= len(split(previous, separator)) > 1:
            raise csv.Error("a ditto mark")
    return "".join(taken)


def _text_columns(sample: Sequence[Sequence[str]], mark: str) -> dict[int, str]:
    """What is written in any but the plainest way stays text for now, so that nothing is guessed or lost here."""
    plain = re.compile(rf"[-+]?(0|[1-9]\d{{0,14}}|(?=[{mark}]))([{mark}]\d+)?([eE][-+]?\d+)?")
    return {
        place: "category" if len(column) > 50 and len(set(column)) < 20 else "object"  # quicker where values repeat
        for place, column in enumerate(sample)
        if not all(not cell or cell in MISSING or plain.fullmatch(cell) for cell in column[:20])
    }


class _RowWidths:
    """pandas pads a short row and cuts a long one without a word. Either can put values in the wrong columns."""

    def __init__(self, finder: TableFinder[str], separator: str) -> None:
        self._finder, self._separator = finder, separator
        self._usual = usual = mode(map(len, finder.sample)) if finder.sample else 1  # rows may end in a separator
        if usual == len(finder.names) + 1 and self._has_row_names():
            finder.say(messages.ROW_NAMES)
            finder.names = ["", *finder.names]
        while len(finder.names) > max(usual, 1) and not finder.names[-1]:
            finder.names.pop()
        self.width = len(finder.names) or usual
        self._short: list[int] = []
        self._long: list[int] = []

    def _has_row_names(self) -> bool:
        """R gives them no heading. Between commas, a cell too many is more likely a decimal comma, unless quoted."""
        rows = self._finder.sample
        if len(rows) < 2 or (self._separator == "," and not self._finder.first_rows[-1][1].startswith('"')):
            return False
        return len({cells[0] for cells in rows}) == len(rows) and 2 * sum(bool(cells[-1]) for cells in rows) > len(rows)

    def checked(self, number: int, record: str) -> str:
        separator = self._separator
        countable = separator != " " and ('"' not in record or separator not in "".join(record.split('"')[1::2]))
        if countable and record.count(separator) == self.width - 1:
            return record
        cells = split(record, separator)
        if any(map(tidy, cells[self.width :])):
            advice = f"A value may hold {quoted(separator)} with no quotation marks, or the separator may be another."
            raise self._ragged(number, cells, advice)
        if len(cells) > max(self.width, self._usual):
            self._long.append(number)
        elif len(cells) < self.width:
            if separator == " ":
                advice = "Spaces do not show which are missing. Write NA in the gaps, or save it with commas or tabs."
                raise self._ragged(number, cells, advice)
            if not record.endswith("\n") and not self._short:
                answer = Answer("Leave out the last row", {self._finder.end_key: number - 1})
                advice = f"The file seems cut short. Copy it again, or end it at row {number - 1}."
                raise self._ragged(number, cells, advice, answer)
            self._short.append(number)
        return record

    def _ragged(self, number: int, cells: list[str], advice: str, *answers: Answer) -> Refusal:
        """With any open question about the layout, whose answer may remove the row."""
        file, named = quoted(self._finder.path.name), counted(self.width, "column")
        message = f"Row {number} of {file} has {counted(len(cells), 'cell')}, but there are names for {named}. {advice}"
        ragged = refusal("ragged-row", message, self._finder.end_key if answers else ("data", "file"), answers=answers)
        return Refusal(ragged, *(finding for finding in self._finder.findings if finding.blocks))

    def report(self, last: RawColumn) -> None:
        if self._short:
            self._finder.say(messages.SHORT_ROWS, rows=counted(len(self._short), "row"), row=self._short[0])
        # Where the last column is sometimes empty, a stray separator could have pushed its emptiness over the edge.
        if self._long and not self._finder.data.extra_cells and not last.filled.all():
            problem = (
                f"row {self._long[0]} has an empty cell beyond the last column ({counted(len(self._long), 'row')} "
                f"in all). If a value there holds {quoted(self._separator)}, those after it are in the wrong columns."
            )
            choices = {"The values are in the right columns": "ignore"}
            self._finder.ask("ragged-row", problem, ("data", "extra_cells"), choices)
