"""Choosing the data: one file, or one for each site."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.cohort.choices import FORMAT_TITLES, SUFFIXES
from engine.study.data import Data
from gui.forms.controls import Typed
from gui.forms.editor import Changes, Editor, Setting, free_name
from gui.forms.live import Says, named, stack
from gui.forms.notation import TextNotation
from gui.forms.repeating import Repeater
from gui.project.state import StudyState
from gui.widgets.layout import button, row


def _filter(title: str, suffixes: Sequence[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


FILE_FILTER = ";;".join(
    [
        _filter("Data files", [suffix for suffixes in SUFFIXES.values() for suffix in suffixes]),
        *(_filter(f"{FORMAT_TITLES[kind]} files", suffixes) for kind, suffixes in SUFFIXES.items()),
        "All files (*)",
    ]
)


def with_file(data: Data, path: Path) -> Changes:
    """How the last file was read says nothing of this one. What was said of its columns may still hold."""
    kept = data.model_dump(include={"missing_codes", "person", "keep"})
    return {("data",): {**kept, "file": str(path.absolute()), "site": None if data.files else data.site}}


def with_site_files(data: Data, paths: Sequence[Path]) -> Changes:
    """Each site starts with its file's name."""
    files = dict(data.files)
    for path in paths:
        if str(path.absolute()) not in files.values():
            files[free_name(path.stem, files)] = str(path.absolute())
    kept = data.model_dump() if data.files else data.model_dump(include={"missing_codes"})
    return {("data",): {**kept, "files": files}}


def differing_between_files(state: StudyState) -> list[str]:
    columns = state.columns.items() if state.study.data.files else ()
    return [name for name, each in columns if any(found.code == "files-disagree" for found in each.findings)]


def site_files(editor: Editor, edit: Callable[[Changes], None]) -> QWidget:
    setting = Setting(editor.at("data", "files").get, lambda files: edit({("data", "files"): files}))
    return Repeater(lambda: range(len(setting.get())), partial(_site_file, editor, setting), spacing=8)


def _site_file(editor: Editor, setting: Setting, index: int) -> QWidget:
    def site() -> str:
        return next(iter(list(setting.get())[index:]), "")

    def free(text: str) -> str:
        if not text or (text != site() and text in setting.get()):
            raise ValueError("Each site needs a name of its own.")
        return text

    def rename(new: str) -> None:
        setting.put({new if name == site() else name: file for name, file in setting.get().items()})

    def remove() -> None:
        setting.put({name: file for name, file in setting.get().items() if name != site()})

    def about() -> str:
        source = editor.state.source
        rows: Mapping[str, int] = {file.site: file.rows for file in source.files} if source else {}
        return Path(setting.get()[site()]).name + (f"  ·  {rows[site()]:,} rows" if site() in rows else "")

    name = named(Typed(Setting(site, rename), TextNotation(free, str), at_pause=False), f"Name of site {index + 1}")
    remover = named(button("Remove", remove, "link"), f"Remove site {index + 1}")
    return stack(row(name, remover, spacing=4, shares=(1,)), Says(about, "help"), spacing=0)
