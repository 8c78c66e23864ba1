"""Where a study's data files are, and whether they still are what they were."""

from pathlib import Path

from engine.study.study import Study


def lost_files(study: Study) -> list[Path]:
    return [path for path in study.data.paths if not path.is_file()]


def stamps(study: Study) -> dict[Path, tuple[int, int]]:
    """Each file's time and size: a quick sign that it was saved again."""
    found = {path: path.stat() for path in study.data.paths if path.is_file()}
    return {path: (status.st_mtime_ns, status.st_size) for path, status in found.items()}


def moves(study: Study, lost: Path, found: Path) -> dict[Path, Path]:
    """One file's move, and that of the other lost files that went to the same folder."""
    beside = {path: found.with_name(path.name) for path in lost_files(study)}
    return {path: there for path, there in beside.items() if there.is_file()} | {lost: found}


def relocated(study: Study, moved: dict[Path, Path]) -> Study:
    def place(name: str) -> str:
        return str(moved.get(Path(name), name))

    files = {site: place(name) for site, name in study.data.files.items()}
    data = study.data.model_copy(update={"file": place(study.data.file), "files": files})
    return study.model_copy(update={"data": data})
