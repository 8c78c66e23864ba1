"""What Lacuna remembers between starts, and where."""

import os
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QSettings, QStandardPaths

from resources import is_installed

MOST_RECENT = 8


def user_folder() -> Path:
    """Holds the preferences, the log and unsaved settings. LACUNA_HOME moves it."""
    return Path(os.environ.get("LACUNA_HOME") or user_data_path("Lacuna", appauthor=False))


def _settings() -> QSettings:
    return QSettings(str(user_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def theme() -> str:
    return str(_settings().value("theme", "system"))


def set_theme(name: str) -> None:
    _settings().setValue("theme", name)


def last_folder() -> Path:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    folder = Path(str(_settings().value("folder", documents)))
    return folder if folder.is_dir() else Path.home()


def set_last_folder(folder: Path) -> None:
    if not is_installed(folder):
        _settings().setValue("folder", str(folder))


def recent() -> list[Path]:
    return [Path(line) for line in str(_settings().value("recent", "")).splitlines()]


def add_recent(path: Path) -> None:
    _set_recent([path, *(other for other in recent() if other != path)])


def drop_recent(path: Path) -> None:
    _set_recent([other for other in recent() if other != path])


def _set_recent(paths: list[Path]) -> None:
    _settings().setValue("recent", "\n".join(map(str, paths[:MOST_RECENT])))
