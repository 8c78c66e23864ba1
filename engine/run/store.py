"""The finished tasks of a long run, kept until it ends so that it can be resumed.

They may hold imputed values, though no identifier and nothing that ties a value to its row without the data file.
So the folder is the user's alone, and is emptied when the run succeeds or has lain unused for a week.
"""

import gzip
import hashlib
import json
import logging
import pickle
import re
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from io import BytesIO
from pathlib import Path
from typing import Any

import engine
from engine.files import replacing
from engine.run.sheet import Sheet
from engine.study.section import Section
from engine.study.study import Study

LONG_RUN_SECONDS = 5.0
KEPT_SECONDS = 7 * 24 * 3600
ARRAY_PARTS = ("ndarray", "dtype", "scalar", "_reconstruct", "_frombuffer")  # what NumPy's pickles name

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
    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder / name
        self._writes_from = time.monotonic() + LONG_RUN_SECONDS
        with suppress(OSError):
            for run in folder.iterdir():
                if re.fullmatch("[0-9a-f]{32}", run.name) and time.time() - run.stat().st_mtime > KEPT_SECONDS:
                    shutil.rmtree(run, ignore_errors=True)

    def load(self, task: str) -> Sheet | None:
        """A task that cannot be read back is simply done again."""
        with suppress(Exception):
            return RecordUnpickler(BytesIO(gzip.decompress((self._folder / task).read_bytes()))).load()
        return None

    def save(self, task: str, sheet: Sheet) -> None:
        if time.monotonic() < self._writes_from:
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(self._folder / task) as scratch:
                scratch.write_bytes(gzip.compress(pickle.dumps(sheet), compresslevel=0))  # for gzip's checksum
        except OSError as error:
            logger.warning("Finished work cannot be kept in %s (%s). The run goes on.", self._folder, error.strerror)
            self._writes_from = float("inf")

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


class RecordUnpickler(pickle.Unpickler):
    """Rebuilds arrays and the engine's own records, and calls nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in ARRAY_PARTS:
            return super().find_class(module, name)
        if module.startswith("engine."):
            with suppress(ImportError, AttributeError):
                kind = super().find_class(module, name)
                is_record = is_dataclass(kind) or issubclass(kind, Enum | tuple | Section | Sheet)
                if is_record and kind.__module__ == module:
                    return kind
        raise ValueError(f"{module}.{name} is not one of the engine's records")
