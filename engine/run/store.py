"""The finished tasks of a long run, kept until it ends so that it can be resumed.

They may hold imputed values, though no identifier and nothing that ties a value to its row without the data file.
So the folder is the user's alone, and is emptied when the run succeeds or has lain unused for a week.
"""

import hashlib
import json
import logging
import re
import shutil
import time
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import engine
from engine.run.archive import DAMAGED, pack, unpack
from engine.run.sheet import Sheet
from engine.run.stored_sheets import restored, stored
from engine.study.study import Study

LONG_RUN_SECONDS = 5.0
KEPT_SECONDS = 7 * 24 * 3600

logger = logging.getLogger(__name__)


def default_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("Lacuna", appauthor=False) / "unfinished"


def run_name(study: Study, fingerprints: Mapping[str, str], versions: Mapping[str, str]) -> str:
    """Changes with the data, the settings or the program, but not when a file is moved."""
    settings = study.model_dump(mode="json", exclude={"title": True, "data": {"file", "files"}})
    sites = {site: Path(file).name for site, file in study.data.files.items()}
    digest = hashlib.sha256(json.dumps([settings, sites, dict(fingerprints), dict(versions)]).encode())
    for source in sorted(Path(engine.__file__).parent.rglob("*.py")):  # a checkout changes between versions
        with suppress(OSError):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:32]


class Store:
    def __init__(self, folder: Path, name: str, fits: tuple[type, ...]) -> None:
        self._folder, self._fits = folder / name, fits
        self._writes_from = time.monotonic() + LONG_RUN_SECONDS
        with suppress(OSError):
            for run in folder.iterdir():
                if re.fullmatch("[0-9a-f]{32}", run.name) and time.time() - run.stat().st_mtime > KEPT_SECONDS:
                    shutil.rmtree(run, ignore_errors=True)

    def load(self, task: str) -> Sheet | None:
        """A task that cannot be read back is simply done again."""
        with suppress(OSError, *DAMAGED):
            return restored(unpack(self._folder / task), self._fits)
        return None

    def save(self, task: str, sheet: Sheet) -> None:
        if time.monotonic() < self._writes_from:
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            pack(stored(sheet), self._folder / task, zipfile.ZIP_STORED)
        except OSError as error:
            logger.warning("Finished work cannot be kept in %s (%s). The run goes on.", self._folder, error.strerror)
            self._writes_from = float("inf")

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
