"""The data files as they were read, before anything is made of their values."""

import hashlib
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from gzip import BadGzipFile
from itertools import accumulate
from lzma import LZMAError
from pathlib import Path

import numpy as np

from engine.cohort import messages
from engine.cohort.cells import RawColumn, RawTable, Reading, stacked
from engine.cohort.choices import FORMAT_TITLES
from engine.cohort.limits import MOST_CELLS, check_bytes, damaged, too_large, undecodable, unreadable
from engine.cohort.readers.formats import detect_format, named_format
from engine.cohort.variable import Column
from engine.findings import Answer, Finding, Refusal, refusal
from engine.study.data import Data
from engine.wording import did_you_mean, listed, quoted


@dataclass(frozen=True, eq=False)
class DataFile:
    site: str  # empty where one file holds everything
    table: RawTable
    columns: Mapping[str, RawColumn]  # under the names that the study uses
    rows: int

    def cells(self, name: str) -> RawColumn:
        return self.columns.get(name) or RawColumn(np.full(self.rows, np.nan))


class Source:
    """One file, or one for each site, laid end to end with their columns matched by name."""

    def __init__(
        self, tables: Mapping[str, RawTable], fingerprints: Mapping[str, str], site_column: str | None
    ) -> None:
        self.fingerprints = fingerprints
        self.findings: list[Finding] = [finding for table in tables.values() for finding in table.findings]
        self.repeated: dict[str, str] = {}  # a column to the name that it shares with another
        self.site_column = site_column
        self._spellings: dict[str, str] = {}
        self.files = [self._named(site, table) for site, table in tables.items()]
        self.names = tuple(dict.fromkeys(name for file in self.files for name in file.columns))
        self.labels = {
            name: cells.codebook.label
            for file in reversed(self.files)
            for name, cells in file.columns.items()
            if cells.codebook.label
        }
        *self._starts, self.rows = accumulate((file.rows for file in self.files), initial=0)
        self.interpreted: dict[str, tuple[str, Column]] = {}  # outlives a Cohort, so that an edit redoes one column

    @property
    def reading(self) -> Reading:
        return self.files[0].table.reading

    def cell_text(self, row: int, column: int) -> str:
        place = bisect_right(self._starts, row) - 1
        cells = self.files[place].columns.get(self.names[column])
        return "" if cells is None else cells.text(row - self._starts[place])

    def cells(self, name: str) -> RawColumn:
        """A column as it is written, through all the files."""
        return stacked([file.cells(name) for file in self.files])

    def _named(self, site: str, table: RawTable) -> DataFile:
        rows = len(table.columns[0])
        columns: dict[str, RawColumn] = {}
        if self.site_column:
            columns[self.site_column] = RawColumn(np.full(rows, np.nan), [site], np.zeros(rows, np.int32))
        given = [name or f"column {place}" for place, name in enumerate(table.names, 1)]
        counts, folded = Counter(given), Counter(name.casefold() for name in given)
        for name, cells in zip(given, table.columns, strict=True):
            if folded[name.casefold()] == 1:
                name = self._matched(name, counts)
            free = f"{name} (in the file)" if name == self.site_column else name
            copy = 1
            while free in columns or (copy > 1 and free in counts):
                copy += 1
                free = f"{name} ({copy})"
            columns[free] = cells
            if counts[name] > 1:
                self.repeated[free] = name
        return DataFile(site, table, columns, rows)

    def _matched(self, name: str, own: Mapping[str, int]) -> str:
        """AGE in one file is age in another: left apart, each would pass for never measured at the other site."""
        first = self._spellings.setdefault(name.casefold(), name)
        if first != name:
            self.findings.append(messages.NAMES_MATCHED(("data", "files"), name=name, first=first))
        return first


def read_source(data: Data) -> Source:
    if data.file and data.files:
        raise Refusal(refusal("two-sources", "Give either one file or one for each site, not both.", ("data", "files")))
    if not data.file and not data.files:
        raise Refusal(refusal("no-file", "Choose a data file.", ("data", "file"), 'Write file = "cohort.csv".'))
    paths = {site: Path(file) for site, file in (data.files or {"": data.file}).items()}
    if data.files and not all(site.strip() for site in paths):
        raise Refusal(refusal("unnamed-site", "Give each file's site a name.", ("data", "files")))
    if len(paths) > 1 and data.last_row:
        message = "One last row cannot hold for several files. Each site's file can have its own."
        remedy = "Remove last_row, or write last_rows = { North = 120 } in its place."
        answers = [Answer("Find each file's last row", {("data", "last_row"): None})]
        raise Refusal(refusal("last-row", message, ("data", "last_row"), remedy, answers))
    _check_choices(data)
    tables, digests = {}, {}
    for site, path in paths.items():
        tables[site], digests[site] = _read_file(path, data)
    names = [path.name for path in paths.values()]
    fingerprints = {
        path.name if names.count(path.name) == 1 else f"{path.name} ({site})": digests[site]
        for site, path in paths.items()
    }
    source = Source(tables, fingerprints, data.site_column if data.files else None)
    source.findings += _check_sites(source, list(digests.values()))
    return source


def _check_choices(data: Data) -> None:
    for site in data.last_rows:
        if site not in data.files:
            message = f"A last row is given for {quoted(site)}, which has no file.{did_you_mean(site, data.files)}"
            place = ("data", "last_rows", site)
            raise Refusal(refusal("last-row", message, place, answers=[Answer("Remove it", {place: None})]))
    rows = [("header_row", data.header_row), ("last_row", data.last_row)]
    for key, row in rows + [("last_rows", row) for row in data.last_rows.values()]:
        if not 0 <= (row or 0) <= MOST_CELLS:
            raise Refusal(refusal("row-number", f"There is no row {row}. Rows are counted from 1.", ("data", key)))
    try:
        "".encode(data.encoding or "utf_8")
    except (LookupError, ValueError):
        message = f"{quoted(data.encoding)} is not an encoding that Lacuna knows."
        remedy = 'For example, write encoding = "cp1252", which Windows calls ANSI in western Europe.'
        raise Refusal(refusal("encoding", message, ("data", "encoding"), remedy)) from None


def _check_sites(source: Source, digests: Sequence[str]) -> list[Finding]:
    findings = []
    key = ("data", "files")
    if twins := [file.site for file, digest in zip(source.files, digests, strict=True) if digests.count(digest) > 1]:
        message = f"The files of {listed(map(quoted, twins))} are the same, so the same people would count twice."
        findings.append(refusal("same-file", message, key))
    for file in source.files if len(source.files) > 1 else ():
        elsewhere = {name for other in source.files if other is not file for name in other.columns}
        if len(elsewhere.intersection(file.columns)) < 2:
            findings.append(messages.NO_SHARED_COLUMNS(key, site=file.site))
    return findings


def _read_file(path: Path, data: Data) -> tuple[RawTable, str]:
    try:
        if path.is_dir():
            raise unreadable(path, "file-unreadable", "is a folder. Choose a data file in it.")
        if not path.is_file():
            beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            raise unreadable(
                path, "file-not-found", f"was not found in {path.parent}.{did_you_mean(path.name, beside)}"
            )
        check_bytes(path)
        kind = detect_format(path)
        table = _read_as(kind, path, data)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except UnicodeError as error:
        raise undecodable(path) from error
    except (EOFError, BadGzipFile, zlib.error, LZMAError) as error:
        raise damaged(path, error) from error
    except OSError as error:
        problem = f"cannot be opened ({error.strerror or error}). If another program has it open, close it there."
        raise unreadable(path, "file-unreadable", problem) from error
    except MemoryError as error:
        raise too_large(path, "does not fit in this computer's memory.") from error
    if (named := named_format(path)) and named != kind:
        misnamed = messages.FILE_MISNAMED(("data", "file"), file=path.name, format=FORMAT_TITLES[kind])
        table = replace(table, findings=[*table.findings, misnamed])
    return table, digest


def _read_as(kind: str, path: Path, data: Data) -> RawTable:
    """Each format's library is loaded only when a file needs it."""
    if kind == "text":
        from engine.cohort.readers.delimited import read_delimited

        return read_delimited(path, data)
    if kind == "excel":
        from engine.cohort.readers.workbooks import read_workbook

        return read_workbook(path, data)
    if kind == "r":
        from engine.cohort.readers.r_files import read_r

        return read_r(path, data)
    from engine.cohort.readers.stata_spss_sas import read_stata_spss_sas

    return read_stata_spss_sas(path, data, kind)
