"""Stata, SPSS and SAS files, with their labels and declared missing codes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from io import BufferedReader, FileIO
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from engine.arrays import Floats
from engine.cohort.cells import Cells, Codebook, Reading, Stack, Table, Value, cells_of, tidy
from engine.cohort.limits import check_cells, damaged, undecodable, unreadable
from engine.cohort.readers.formats import encoding_assumed
from engine.findings import Finding, warning
from engine.study.data import Data
from engine.wording import listed, quoted

_CELLS_AT_ONCE = 10_000_000  # pyreadstat holds each as a Python object
_ERRORS = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError, ValueError)
_EPOCHS = {"stata": datetime(1960, 1, 1), "sas": datetime(1960, 1, 1), "spss": datetime(1582, 10, 14)}
_DATE_FORMATS: dict[
    str, dict[str, float]
] = {  # display formats, and the seconds in one unit of the numbers that they show
    "stata": {r"%-?t?d": 86400, r"%-?t[cC]": 0.001},
    "sas": {
        r"(DATETIME|DATEAMPM|DTDATE|MDYAMPM|NLDATM|[EB]8601D[TNZX]|IS8601D[TNZ]|EURDFDT)[\d.]*$": 1,
        r"(DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY)[BCDNPS]?|([EB]|IS)8601DA|(WORD|WEEK)DAT[EX]|MONYY|YYMON|JULIAN"
        r"|NLDATE|EURDFD[DE])[\d.]*$": 86400,
    },
    "spss": {r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR": 1},
}


class _SharingFile(BufferedReader):
    """pyreadstat holds the interpreter's lock throughout; each call into Python lets other threads take a turn."""

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size)


def read_package(path: Path, data: Data, kind: str) -> Table:
    try:
        return _read(path, data, kind)
    except (*_ERRORS, LookupError) as error:
        if isinstance(error, UnicodeError) or any(word in str(error) for word in ("encoding", "character set")):
            raise undecodable(path) from error
        raise damaged(path, error) from error


def _read(path: Path, data: Data, kind: str) -> Table:
    read = _reader(path, kind, data.encoding)
    _, meta = read(metadataonly=True)
    names = meta.column_names
    if not names:
        raise unreadable(path, "file-empty", "is empty: it has no variables.")
    check_cells(path, meta.number_rows or path.stat().st_size // (8 * len(names)), len(names))
    step = max(1, _CELLS_AT_ONCE // len(names))
    stacks = [Stack(meta.number_rows or 0) for _ in names]
    rows, expected = 0, meta.number_rows
    while expected is None or rows < expected:
        values, _ = read(row_offset=rows, row_limit=step)
        count = len(values[names[0]]) if values else 0
        for name, stack in zip(names, stacks, strict=True):
            stack.add(_cells(values.pop(name, []), meta.readstat_variable_types[name]))
        rows += count
        if count < step:
            break
    if expected is not None and rows < expected:
        raise damaged(path, f"it holds {rows:,} of its {expected:,} rows")
    if not rows:
        raise unreadable(path, "file-empty", "has variables but no rows of data.")
    findings: list[Finding] = []
    labels = meta.variable_value_labels or (_catalogue_labels(path, meta, findings) if kind == "sas" else {})
    columns = [
        _dated(_with_codebook(cells, name, meta, labels.get(name, {})), kind, meta.original_variable_types[name])
        for name, cells in zip(names, map(Stack.cells, stacks), strict=True)
    ]
    encoding = data.encoding or _codec(meta.file_encoding or _implied_encoding(path))
    words = (
        text
        for cells in columns
        for text in (cells.codebook.label, *cells.codebook.value_labels.values(), *cells.texts)
    )
    if not (data.encoding or meta.file_encoding or encoding == "utf_8" or all(map(str.isascii, words))):
        findings.append(encoding_assumed(path, encoding))
    return Table([tidy(name) for name in names], columns, Reading(kind, encoding=encoding), findings)


def _implied_encoding(path: Path) -> str:
    """Stata has written UTF-8 since its format 118. Older files and SAS transport files state no encoding."""
    with path.open("rb") as file:
        return "utf-8" if re.search(rb"<release>(11[89]|12)", file.read(40)) else "windows-1252"


def _codec(name: str) -> str:
    return name.lower().replace("windows-", "cp").replace("-", "_")


def _dated(cells: Cells, kind: str, shown_as: str | None) -> Cells:
    units = (unit for pattern, unit in _DATE_FORMATS[kind].items() if re.match(pattern, shown_as or "", re.I))
    return cells.as_dates(unit, _EPOCHS[kind]) if (unit := next(units, None)) else cells


def _reader(path: Path, kind: str, encoding: str | None) -> Callable[..., tuple[Any, Any]]:
    with path.open("rb") as file:
        transport = file.read(6) == b"HEADER"
    if transport and path.stat().st_size % 80:
        raise damaged(path, "it ends within a record")
    readers: dict[str, Any] = {
        "stata": pyreadstat.read_dta,
        "spss": pyreadstat.read_sav,
        "sas": pyreadstat.read_sas7bdat,
    }
    function: Any = pyreadstat.read_xport if transport else readers[kind]
    options: dict[str, Any] = {"output_format": "dict", "disable_datetime_conversion": True}
    if not transport:
        options["user_missing"] = True
    if transport:
        encoding = encoding or "cp1252"
    if encoding:  # iconv spells the names with hyphens
        options["encoding"] = "MACINTOSH" if encoding == "mac_roman" else encoding.replace("_", "-")

    def read(**chosen: object) -> tuple[Any, Any]:
        with _SharingFile(FileIO(path)) as file:
            return function(file, **options, **chosen)

    return read


def _cells(values: list[Any], stored_as: str) -> Cells:
    if stored_as == "string":
        return cells_of(np.array(values, dtype=object))
    try:
        cells = cells_of(np.array(values, dtype=float))
    except (TypeError, ValueError):  # the letters of .a to .z
        cells = cells_of(np.array([_tagged(value) for value in values], dtype=object))
    return replace(cells, numbers=_as_typed(cells.numbers)) if stored_as == "float" else cells


def _tagged(value: Any) -> Any:
    return f".{value}" if isinstance(value, str) else value


def _as_typed(numbers: Floats) -> Floats:
    """Single precision stores 25.1 as 25.100000381, which would fall on the wrong side of a cut at 25.1."""
    digits = 6 - np.floor(np.log10(np.abs(numbers), where=numbers != 0, out=np.zeros_like(numbers)))
    scale = 10.0 ** np.clip(digits, 0, 22)
    rounded = np.round(numbers * scale) / scale
    return np.where(rounded.astype(np.float32) == numbers, rounded, numbers)


def _with_codebook(cells: Cells, name: str, meta: Any, labels: Mapping[Any, str]) -> Cells:
    text = meta.readstat_variable_types[name] == "string"
    ranges = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(name, ())]
    value_labels: dict[Value, str] = {
        (tidy(code) if text else _tagged(code)) if isinstance(code, str) else float(code): tidy(label)
        for code, label in labels.items()
        if code is not None and label and label.strip()
    }
    missing = (tidy(low) for low, _ in ranges) if text else (tag for tag in cells.texts if tag.startswith("."))
    label = tidy(meta.column_names_to_labels.get(name) or "")
    return replace(cells, codebook=Codebook(label, value_labels, () if text else tuple(ranges), frozenset(missing)))


def _catalogue_labels(path: Path, meta: Any, findings: list[Finding]) -> dict[str, Mapping[Any, str]]:
    """SAS keeps value labels in a catalogue: one with the data's own name, or formats.sas7bcat."""
    formats = {name: _format_name(given) for name, given in meta.variable_to_label.items()}
    beside = {other.stem.lower(): other for other in path.parent.glob("*.[sS][aA][sS]7[bB][cC][aA][tT]")}
    catalogue = beside.get(path.stem.lower()) or beside.get("formats")
    if not catalogue or not formats:
        return {}
    try:
        with catalogue.open("rb") as file:
            found = pyreadstat.read_sas7bcat(file, output_format="dict")[1].value_labels
    except _ERRORS as error:
        message = (
            f"The catalogue {quoted(catalogue.name)} could not be read ({error}), "
            f"so {listed(map(quoted, formats))} show codes in place of any labels."
        )
        findings.append(warning("catalogue-unread", message, ("data", "file")))
        return {}
    labels = {_format_name(name): codes for name, codes in found.items()}
    return {name: labels[given] for name, given in formats.items() if given in labels}


def _format_name(name: str) -> str:
    """Without the width and decimals, as in SEXF8.2; a format's own name never ends in a digit."""
    return name.upper().rstrip("0123456789.")
