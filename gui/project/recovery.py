"""A copy of unsaved settings, which outlives a crash."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile

from engine.files import replacing
from engine.study.study import Study, Task
from gui.runtime.preferences import user_folder

FORMAT = 1


@dataclass(frozen=True)
class Unsaved:
    study: Study
    task: Task
    path: Path | None


def _lock(file: Path) -> QLockFile:
    lock = QLockFile(str(file.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale once its process has ended, however old it is
    return lock


class Recovery:
    """Each window keeps a file of its own, locked for as long as its process lives."""

    def __init__(self) -> None:
        self._file = user_folder() / "unsaved" / f"{uuid4().hex}.json"
        self._lock = _lock(self._file)

    def keep(self, unsaved: Unsaved) -> None:
        content = {
            "format": FORMAT,
            "task": unsaved.task,
            "path": str(unsaved.path or ""),
            "study": unsaved.study.model_dump(mode="json"),
        }
        # A full disk must not interrupt editing; saving will report it.
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            if self._lock.isLocked() or self._lock.tryLock(0):
                with replacing(self._file) as scratch:
                    scratch.write_text(json.dumps(content), encoding="utf-8")

    def clear(self) -> None:
        discard(self._file)
        self._lock.unlock()


def abandoned() -> list[Path]:
    """The files of windows that never closed, newest first."""
    files = [file for file in (user_folder() / "unsaved").glob("[!.]*.json") if _lock(file).tryLock(0)]
    return sorted(files, key=lambda file: file.stat().st_mtime, reverse=True)


def recover(file: Path) -> Unsaved | None:
    try:
        content = json.loads(file.read_text(encoding="utf-8"))
        path = Path(content["path"]) if content["path"] else None
        return Unsaved(Study.model_validate(content["study"]), content["task"], path)
    except (OSError, ValueError, KeyError):
        return None


def discard(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
