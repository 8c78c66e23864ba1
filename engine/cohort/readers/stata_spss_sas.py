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
from engine.cohort import messages
from engine.cohort.cells import Codebook, RawColumn, RawTable, Reading, Value, joined, raw_column, tidy
from engine.cohort.choices import ENCODINGS
from engine.cohort.limits import check_cells, damaged, undecodable, unreadable
from engine.cohort.readers.formats import first_bytes
from engine.findings import Finding, named
from engine.study.data import Data

_CELLS_AT_ONCE = 10_000_000  # pyreadstat holds each as a Python object
_ERRORS = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError, ValueError)
_EPOCHS = {"stata": datetime(1960, 1, 1), "sas": datetime(1960, 1, 1), "spss": datetime(1582, 10, 14)}
# Display formats, and the seconds in one unit of the numbers that they show.
_DATE_FORMATS: dict[str, dict[str, float]] = {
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


def read_stata_spss_sas(path: Path, data: Data, kind: str) -> RawTable:
    try:
        return _read(path, data, kind)
    except (*_ERRORS, LookupError) as error:
        if isinstance(error, UnicodeError) or any(word in str(error) for word in ("encoding", "character set")):
            raise undecodable(path) from error
        raise damaged(path, error) from error


def _read(path: Path, data: Data, kind: str) -> RawTable:
    read = _reader(path, kind, data.encoding)
    _, meta = read(path, metadataonly=True)
    names = meta.column_names
    if not names:
        raise unreadable(path, "file-empty", "is empty: it has no variables.")
    check_cells(path, meta.number_rows or path.stat().st_size // (8 * len(names)), len(names))
    chunks = pyreadstat.read_file_in_chunks(read, path, max(1, _CELLS_AT_ONCE // len(names)), output_format="dict")
    types = meta.readstat_variable_types
    batches = ([_cells(values.pop(name), types[name]) for name in names] for values, _ in chunks)
    columns = joined(batches, meta.number_rows or 0)
    rows = len(columns[0]) if columns else 0
    if rows < (meta.number_rows or 0):
        raise damaged(path, f"it holds {rows:,} of its {meta.number_rows:,} rows")
    if not rows:
        raise unreadable(path, "file-empty", "has variables but no rows of data.")
    findings: list[Finding] = []
    labels = meta.variable_value_labels or (_catalogue_labels(path, meta, findings) if kind == "sas" else {})
    columns = [
        _dated(_with_codebook(cells, name, meta, labels.get(name, {})), kind, meta.original_variable_types[name])
        for name, cells in zip(names, columns, strict=True)
    ]
    # Stata has written UTF-8 since its format 118. Older files and SAS transport files state no encoding.
    stated = meta.file_encoding or ("utf-8" if re.search(rb"<release>(11[89]|12)", first_bytes(path)[:40]) else "")
    encoding = data.encoding or stated.lower().replace("windows-", "cp").replace("-", "_") or "cp1252"
    if not (data.encoding or stated or all(map(_is_ascii, columns))):
        findings.append(messages.ENCODING_ASSUMED(("data", "encoding"), file=path.name, encoding=ENCODINGS[encoding]))
    return RawTable([tidy(name) for name in names], columns, Reading(kind, encoding=encoding), findings)


def _is_ascii(cells: RawColumn) -> bool:
    return all(map(str.isascii, [cells.codebook.label, *cells.codebook.value_labels.values(), *cells.texts]))


def _dated(cells: RawColumn, kind: str, shown_as: str | None) -> RawColumn:
    units = (unit for pattern, unit in _DATE_FORMATS[kind].items() if re.match(pattern, shown_as or "", re.I))
    return cells.as_dates(unit, _EPOCHS[kind]) if (unit := next(units, None)) else cells


def _reader(path: Path, kind: str, encoding: str | None) -> Callable[..., tuple[Any, Any]]:
    options: dict[str, Any] = {"output_format": "dict", "disable_datetime_conversion": True}
    if first_bytes(path).startswith(b"HEADER"):
        if path.stat().st_size % 80:
            raise damaged(path, "it ends within a record")
        function: Any = pyreadstat.read_xport
        encoding = encoding or "cp1252"
    else:
        function = {"stata": pyreadstat.read_dta, "spss": pyreadstat.read_sav, "sas": pyreadstat.read_sas7bdat}[kind]
        options["user_missing"] = True
    if encoding:  # iconv spells the names with hyphens
        options["encoding"] = "MACINTOSH" if encoding == "mac_roman" else encoding.replace("_", "-")

    def read(path: Path, **chosen: object) -> tuple[Any, Any]:
        with _SharingFile(FileIO(path)) as file:
            return function(file, **(options | chosen))

    return read


def _cells(values: list[Any], stored_as: str) -> RawColumn:
    if stored_as == "string":
        return raw_column(np.array(values, dtype=object))
    try:
        cells = raw_column(np.array(values, dtype=float))
    except (TypeError, ValueError):  # the letters of .a to .z
        cells = raw_column(np.array([_tagged(value) for value in values], dtype=object))
    return replace(cells, numbers=_as_typed(cells.numbers)) if stored_as == "float" else cells


def _tagged(value: Any) -> Any:
    return f".{value}" if isinstance(value, str) else value


def _as_typed(numbers: Floats) -> Floats:
    """Single precision stores 25.1 as 25.100000381, which would fall on the wrong side of a cut at 25.1."""
    digits = 6 - np.floor(np.log10(np.abs(numbers), where=numbers != 0, out=np.zeros_like(numbers)))
    scale = 10.0 ** np.clip(digits, 0, 22)
    rounded = np.round(numbers * scale) / scale
    return np.where(rounded.astype(np.float32) == numbers, rounded, numbers)


def _with_codebook(cells: RawColumn, name: str, meta: Any, labels: Mapping[Any, str]) -> RawColumn:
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
        key = ("data", "file")
        findings.append(
            messages.CATALOGUE_UNREAD(key, file=catalogue.name, error=str(error), variables=named(*formats))
        )
        return {}
    labels = {_format_name(name): codes for name, codes in found.items()}
    return {name: labels[given] for name, given in formats.items() if given in labels}


def _format_name(name: str) -> str:
    """Without the width and decimals, as in SEXF8.2; a format's own name never ends in a digit."""
    return name.upper().rstrip("0123456789.")
