"""Where the data are, and how to read them."""

from pathlib import Path
from typing import Literal

from engine.study.section import Kind, Level, Section


class Data(Section):
    """In memory, paths are absolute; in a study file they are relative to it. None means "as detected"."""

    file: str = ""
    files: dict[str, str] = {}  # site to file, in place of `file`
    site: str | None = None
    missing_codes: tuple[Level, ...] = ()
    person: str | Literal[False] | None = None
    keep: Literal["first", "last"] | None = None
    sheet: str | None = None  # of a workbook, or the data frame of an R file
    header_row: int | None = None  # counted from 1; 0 where the columns have no names
    last_row: int | None = None  # likewise; 0 where no row is a note or a total
    last_rows: dict[str, int] = {}  # site to the last row of its file
    extra_cells: Literal["ignore"] | None = None  # empty cells beyond the last column
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    repeated_names: Literal["numbered"] | None = None  # the second "age" is "age (2)"

    @property
    def paths(self) -> list[Path]:
        return [Path(file) for file in (self.file, *self.files.values()) if file]

    @property
    def site_column(self) -> str | None:
        return self.site or ("site" if self.files else None)

    @property
    def reading_key(self) -> tuple[object, ...]:
        """Changes only when the files must be read again."""
        paths = (self.site_column, *self.files.items()) if self.files else self.file
        layout = (self.sheet, self.header_row, self.last_row, tuple(self.last_rows.items()), self.extra_cells)
        return paths, layout, self.separator, self.decimal, self.encoding


class Notation(Section):
    """How a variable's values are written, where the file leaves room for doubt."""

    replace: dict[str, Level] = {}  # a value as the file has it, to what it stands for
    decimal: Literal[".", ","] | None = None  # the other mark then separates thousands
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    latest_year: int | None = None  # two-digit years fall in the hundred years that end here


class VariableSettings(Notation):
    kind: Kind | None = None
    levels: tuple[Level, ...] | None = None
    reference: Level | None = None
    label: str | None = None
    value_labels: dict[str, str] = {}  # a code to its name, over any that the file gives
    missing_codes: tuple[Level, ...] = ()
    spellings: Literal["merge", "keep"] | None = None  # of levels that differ only in capitals
    match_files: Literal["labels", "codes"] | None = None  # how levels that differ between sites' files are joined
    at: dict[str, Notation] = {}  # in one site's file

    def for_site(self, site: str) -> "VariableSettings":
        if site not in self.at:
            return self
        own = self.at[site]
        return self.model_copy(update=own.model_dump(exclude_none=True) | {"replace": self.replace | own.replace})
