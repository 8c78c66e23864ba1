"""The folder that results are written to. Nothing in it is ever written over."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from engine.findings import Refusal, refusal
from engine.report.export import DOCUMENTS
from engine.tables import COLUMNS
from engine.wording import quoted

SAVED_RESULTS = "results.lacuna"
PEOPLE = "personal-data"  # the folder for files with a row for each person
REPORTED = (
    *(f"{name}.csv" for name in COLUMNS),
    *(f"report.{suffix}" for suffix in DOCUMENTS),
    "figures/[0-9][0-9]*-*.*",
)
"""The files that can be written again from saved results."""
OUTPUTS = (*REPORTED, SAVED_RESULTS, f"{PEOPLE}/*")
_REMEDY = "Name another folder with --out."


def check_folder(folder: Path, inputs: Iterable[Path], outputs: Iterable[str] = OUTPUTS) -> None:
    """Refuse before the run, and without writing, a folder that the results could not go to."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        message = f"The results cannot go to {quoted(folder)}: {quoted(nearest)} is not a folder."
        raise Refusal(refusal("output-folder", message, remedy=_REMEDY))
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise Refusal(refusal("output-folder", f"You may not write to {quoted(nearest)}.", remedy=_REMEDY))
    # A folder among the results is moved with all that it holds.
    sources = [place for path in inputs if path.exists() for place in (path, *path.absolute().parents)]
    for taken in _matching(folder, outputs):
        if taken.exists() and any(map(taken.samefile, sources)):
            message = (
                f"{quoted(taken)} is or holds one of this study's own files, and Lacuna gives that name to a result."
            )
            raise Refusal(refusal("output-is-input", message, remedy=_REMEDY))


def make_room(folder: Path, coming: Iterable[str], outputs: Iterable[str] = OUTPUTS) -> Path | None:
    """Move earlier results, and any other file whose name is needed, to a dated subfolder, which is returned.

    Earlier results go as a whole, so that no table or figure of an older run is mistaken for a new one.
    """
    folder.mkdir(parents=True, exist_ok=True)
    taken, patterns = _matching(folder, outputs), [pattern.casefold() for pattern in coming]
    if not ((folder / "estimates.csv").exists() and (folder / "notes.csv").exists()):
        taken = [path for path in taken if any(fnmatch(_name(path, folder), pattern) for pattern in patterns)]
    if not taken:
        return None
    name = f"earlier-{datetime.fromtimestamp(max(path.lstat().st_mtime for path in taken)):%Y-%m-%d-%H%M%S}"
    candidates = (folder / (f"{name}-{number}" if number > 1 else name) for number in count(1))
    earlier = next(path for path in candidates if not path.exists())
    for path in taken:
        target = earlier / path.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
    for subfolder in {path.parent for path in taken} - {folder}:
        with suppress(OSError):  # it may hold other files
            subfolder.rmdir()
    return earlier


def _matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern)]


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix().casefold()
