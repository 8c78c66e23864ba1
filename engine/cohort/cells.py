"""What every reader hands back: columns of cells that are numbers, text or empty."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from math import isfinite
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Floats, Integers, Mask
from engine.findings import Finding
from engine.wording import level_text

Value = float | str

_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\ufeff\u200b\u200e\u200f\u2060\u00ad"))


@dataclass(frozen=True)
class Codebook:
    """What a file says about one column."""

    label: str = ""
    value_labels: Mapping[Value, str] = field(default_factory=dict)  # those of text are in the file's order
    missing_ranges: tuple[tuple[float, float], ...] = ()
    missing_texts: frozenset[str] = frozenset()  # .a to .z among them
    factor: bool = False  # categories, whatever they look like
    ordered: bool = False


@dataclass(frozen=True, eq=False)
class RawColumn:
    """Each distinct text is kept once, so that the work on text grows with its variety and not with the rows."""

    numbers: Floats  # NaN where a cell is text or empty
    texts: Sequence[str] = ()
    index: Integers | None = None  # into `texts`; -1 where a cell is a number or empty
    codebook: Codebook = Codebook()
    dates: bool = False  # the numbers have been read as days since 1970

    def __len__(self) -> int:
        return len(self.numbers)

    def text(self, row: int) -> str:
        if self.index is not None and self.index[row] >= 0:
            return self.texts[self.index[row]]
        number = float(self.numbers[row])
        return "" if np.isnan(number) else level_text(number)

    @property
    def filled(self) -> Mask:
        return ~np.isnan(self.numbers) if self.index is None else ~np.isnan(self.numbers) | (self.index >= 0)

    @property
    def declared(self) -> Mask:
        """The rows whose number the file declares missing."""
        rows = np.zeros(len(self), dtype=bool)
        for low, high in self.codebook.missing_ranges:
            rows |= (self.numbers >= low) & (self.numbers <= high)
        return rows

    def text_counts(self) -> dict[str, int]:
        if self.index is None:
            return {}
        return dict(zip(self.texts, np.bincount(self.index + 1)[1:].tolist(), strict=True))

    def distinct_numbers(self) -> Floats:
        distinct = np.unique(self.numbers)
        return distinct[~np.isnan(distinct)]

    def with_texts_as(self, meanings: Mapping[str, Value | None]) -> "RawColumn":
        """Turn the texts named into other texts, into numbers or (None) into empty cells."""
        if self.index is None or not meanings:
            return self
        new = _coded([meanings.get(text, text) for text in self.texts], self.index)
        return replace(new, numbers=np.where(self.index >= 0, new.numbers, self.numbers), codebook=self.codebook)

    def with_numbers_as_text(self, rows: Mask | None = None, spell: Callable[[float], str] = level_text) -> Self:
        """Make text of the numbers in these rows, or in all."""
        rows = ~np.isnan(self.numbers) if rows is None else rows
        if not rows.any():
            return self
        distinct, inverse = np.unique(self.numbers[rows], return_inverse=True)
        places = {text: place for place, text in enumerate(self.texts)}
        added = [places.setdefault(spell(number), len(places)) for number in distinct.tolist()]
        index = np.full(len(self), -1, np.int32) if self.index is None else self.index.copy()
        index[rows] = np.array(added)[inverse]
        return replace(self, numbers=np.where(rows, np.nan, self.numbers), texts=list(places), index=index)

    def as_dates(self, unit: float, epoch: datetime) -> Self:
        """Spell out dates that are stored as a count of `unit` seconds since `epoch`."""
        first, last = ((limit - epoch).total_seconds() / unit for limit in (datetime.min, datetime(9999, 12, 31)))
        rows = (self.numbers >= first) & (self.numbers <= last) & ~self.declared
        return self.with_numbers_as_text(rows, lambda count: _iso(epoch + timedelta(seconds=round(count * unit))))


@dataclass(frozen=True)
class Reading:
    """How a file was read. None means that the choice does not arise in its format."""

    format: str
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    header_row: int | None = None
    last_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None


@dataclass(frozen=True, eq=False)
class RawTable:
    names: Sequence[str]  # as in the file: some may be empty or repeated
    columns: Sequence[RawColumn]
    reading: Reading
    findings: Sequence[Finding] = ()
    decimal: str | None = "."  # the mark that the file shows itself to use

    @property
    def typed_by_hand(self) -> bool:
        """The format cannot declare missing codes, so people write words such as NA."""
        return self.reading.format in ("text", "excel")


def tidy(text: str) -> str:
    """Without padding and the other differences that cannot be seen."""
    return " ".join(
        (text if text.isascii() and text.isprintable() else normalize("NFC", text).translate(_INVISIBLE)).split()
    )


def cell_value(value: object) -> Value | None:
    """Any library's cell as a number, a text or nothing. Dates become ISO text."""
    if isinstance(value, str):
        guarded = value.startswith('="') and value.endswith('"')  # ="007" stops a spreadsheet dropping the zeros
        return tidy(value[2:-1] if guarded else value) or None
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | int | np.number):
        return float(value) if isfinite(value) else str(value)
    return None if value is None else _iso(value) if isinstance(value, datetime) else str(value)


def _iso(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def raw_column(values: NDArray[Any] | pd.Categorical) -> RawColumn:
    """From an array of numbers, or of any objects."""
    if values.dtype.kind in "fiu":
        cells = RawColumn(values.astype(float, copy=False))
        return cells.with_numbers_as_text(np.isinf(cells.numbers)) if values.dtype.kind == "f" else cells
    index, distinct = (values.codes, values.categories) if isinstance(values, pd.Categorical) else pd.factorize(values)
    return _coded([cell_value(value) for value in distinct.tolist()], index)


def _coded(meanings: Sequence[Value | None], index: Integers) -> RawColumn:
    """Each row has the meaning at its index, and none at -1."""
    places: dict[str, int] = {}
    texts = [places.setdefault(meaning, len(places)) if isinstance(meaning, str) else -1 for meaning in meanings]
    numbers = np.array([*(meaning if isinstance(meaning, float) else np.nan for meaning in meanings), np.nan])
    # A column of words need not spend memory on saying so.
    numbers = np.broadcast_to(np.nan, len(index)) if np.isnan(numbers).all() else numbers[index]
    return RawColumn(numbers, list(places), np.array([*texts, -1], np.int32).take(index) if places else None)


class ColumnBuilder:
    """A column that is filled piece by piece, so that a large table is never held twice."""

    def __init__(self, expected_rows: int) -> None:
        self._rows, self._room = 0, expected_rows
        self._numbers: Floats | None = None  # each only once it is needed
        self._index: Integers | None = None
        self._places: dict[str, int] = {}

    def add(self, part: RawColumn) -> None:
        rows = slice(self._rows, self._rows + len(part))
        if rows.stop > self._room:
            self._room = rows.stop * 3 // 2
        if self._numbers is not None or part.numbers.strides != (0,):
            self._numbers = self._roomy(self._numbers, np.float64(np.nan))
            self._numbers[rows] = part.numbers
        if self._index is not None or part.index is not None:
            moved = np.array([*(self._places.setdefault(text, len(self._places)) for text in part.texts), -1], np.int32)
            self._index = self._roomy(self._index, np.int32(-1))
            self._index[rows] = -1 if part.index is None else moved.take(part.index)
        self._rows = rows.stop

    def _roomy(self, values: NDArray[Any] | None, blank: np.generic) -> NDArray[Any]:
        if values is not None and len(values) == self._room:
            return values
        larger = np.empty(self._room, blank.dtype)
        larger[: self._rows] = blank if values is None else values[: self._rows]
        return larger

    def column(self) -> RawColumn:
        numbers = np.broadcast_to(np.nan, self._rows) if self._numbers is None else self._numbers[: self._rows]
        return RawColumn(numbers, list(self._places), None if self._index is None else self._index[: self._rows])


def joined(batches: Iterable[Sequence[RawColumn]], expected_rows: int) -> list[RawColumn]:
    """A table's columns, from those of each batch of its rows."""
    columns: defaultdict[int, ColumnBuilder] = defaultdict(lambda: ColumnBuilder(expected_rows))
    for batch in batches:
        for place, part in enumerate(batch):
            columns[place].add(part)
    return [column.column() for column in columns.values()]


def stacked(parts: Sequence[RawColumn]) -> RawColumn:
    """One column from its pieces, top to bottom."""
    return parts[0] if len(parts) == 1 else joined(([part] for part in parts), sum(map(len, parts)))[0]
