"""The most that Lacuna takes on, and the refusals of a file that cannot be read."""

from pathlib import Path

from engine.cohort.choices import FORMAT_TITLES
from engine.findings import Refusal, refusal
from engine.wording import listed, quoted

MOST_BYTES = 8 * 10**9
MOST_UNPACKED_BYTES = 4 * 10**9  # a workbook's sheet or an R file is held whole while it is read
MOST_CELLS = 500_000_000
MOST_COLUMNS = 50_000
MOST_LEVELS = 500
MOST_LINE_LENGTH = 10_000_000

_BYTES_A_CELL = 10


def unreadable(path: Path, code: str, problem: str, key: str = "file", remedy: str = "") -> Refusal:
    return Refusal(refusal(code, f"{quoted(path.name)} {problem}", ("data", key), remedy))


def damaged(path: Path, detail: object) -> Refusal:
    return unreadable(
        path, "file-damaged", f"is damaged or cut short ({str(detail).strip()[:200]}). Save or copy it again."
    )


def undecodable(path: Path) -> Refusal:
    problem = "holds text that is not in the encoding expected, or is damaged. Choose its encoding."
    return unreadable(path, "encoding", problem, "encoding", 'For example, write encoding = "cp1250".')


def not_data(path: Path, thing: str) -> Refusal:
    readable = listed(FORMAT_TITLES.values(), "or")
    return unreadable(path, "file-format", f"is {thing}, which Lacuna cannot read. It opens {readable} data files.")


def protected(path: Path) -> Refusal:
    return unreadable(path, "file-protected", "is protected by a password. Save a copy without one, and open that.")


def too_large(path: Path, problem: str) -> Refusal:
    return unreadable(path, "file-too-large", f"{problem} Save a copy with only the rows and columns that you need.")


def check_bytes(path: Path) -> None:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise too_large(path, f"takes {size / 1e9:.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB.")


def check_unpacked(path: Path, size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise too_large(path, f"unpacks to {size / 1e9:.1f} GB, and the limit is {MOST_UNPACKED_BYTES / 1e9:g} GB.")
    _check_memory(path, 2 * size)


def check_cells(path: Path, rows: int, columns: int, held: int = 0) -> None:
    """`held` rows are in memory already."""
    if columns > MOST_COLUMNS:
        raise too_large(path, f"has {columns:,} columns, and the limit is {MOST_COLUMNS:,}.")
    if rows * columns > MOST_CELLS:
        raise too_large(path, f"has about {rows:,} rows of {columns:,} columns, and the limit is {MOST_CELLS:,} cells.")
    _check_memory(path, (rows - held) * columns * _BYTES_A_CELL)


def _check_memory(path: Path, needed: int) -> None:
    if needed < 10**8:  # not worth the time that it takes to ask
        return
    import psutil

    if needed > (free := psutil.virtual_memory().available):
        raise too_large(
            path, f"needs about {needed / 1e9:.1f} GB of memory; this computer has {free / 1e9:.1f} GB free."
        )
