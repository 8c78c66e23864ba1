"""Choosing the data files, how they are read, and what is done with several rows for one person."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.cohort.choices import ENCODINGS, FORMAT_TITLES, SEPARATORS, SUFFIXES
from engine.study.data import Data
from gui.forms.controls import Choice, Switch, Typed
from gui.forms.editor import Changes, Editor, Option, Setting, free_name
from gui.forms.lists import Picker
from gui.forms.live import Ask, Expert, Repeater, Says, Shown, named, stack
from gui.forms.notation import WHOLE, TextNotation, optional
from gui.project.state import StudyState
from gui.widgets.layout import button, row

DECIMALS = {".": "Point: 1.5", ",": "Comma: 1,5"}
KEEP = {"first": "The first", "last": "The last"}
FIELDS = ("header_row", "last_row", "separator", "decimal", "encoding")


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


def reading_summary(editor: Editor) -> str:
    if not (source := editor.state.source):
        return ""
    reading = source.reading
    parts = [
        f"Read as {FORMAT_TITLES[reading.format]}",
        reading.sheet and f"sheet “{reading.sheet}”",
        reading.header_row and f"names in row {reading.header_row}",
        reading.separator and f"{SEPARATORS.get(reading.separator, reading.separator).lower()} between columns",
        reading.decimal and f"decimal {'comma' if reading.decimal == ',' else 'point'}",
        reading.encoding and ENCODINGS.get(reading.encoding, reading.encoding).partition(" (")[0],
    ]
    return ", ".join(str(part) for part in parts if part) + "."


def _used(editor: Editor, field: str) -> Any:
    return getattr(editor.state.source.reading, field) if editor.state.source else None


def _applies(editor: Editor, field: str) -> bool:
    """While a file cannot be read, its format is unknown and every choice stays open."""
    return editor.state.source is None or _used(editor, field) is not None or editor.value("data", field) is not None


def _choice(editor: Editor, field: str, titles: Callable[[], Mapping[str, str]]) -> Choice:
    def options() -> list[Option]:
        found = _used(editor, field) if editor.value("data", field) is None else None
        detected = f"{titles().get(found, found)} (detected)" if found else "As detected"
        return [Option(None, detected), *(Option(value, title) for value, title in titles().items())]

    return Choice(editor.at("data", field), options)


def sheet_field(editor: Editor) -> QWidget:
    def sheets() -> dict[str, str]:
        return {name: name for name in _used(editor, "sheets") or ()}

    choice = _choice(editor, "sheet", sheets)
    return Ask("Sheet", choice, "The one that holds the data.", lambda: sheets() or editor.value("data", "sheet"))


def reading_form(editor: Editor) -> QWidget:
    state, numbered = editor.state, editor.at("data", "repeated_names")
    extra = editor.at("data", "extra_cells")

    def choice(name: str, field: str, titles: Mapping[str, str], help_text: str) -> Ask:
        return Ask(name, _choice(editor, field, lambda: titles), help_text, partial(_applies, editor, field))

    def row_number(name: str, field: str, help_text: str) -> Ask:
        def detected() -> str:
            return "As detected" if (number := _used(editor, field)) is None else f"{number:,} (detected)"

        line = Typed(editor.at("data", field), optional(WHOLE), detected, at_pause=False)
        return Ask(name, line, help_text, lambda: _applies(editor, field) or _applies(editor, "header_row"))

    def repeated() -> bool:
        return bool(numbered.get() or (state.source and state.source.repeated))

    def wanted() -> bool:
        failed = state.source is None and any(each.key[-1] in FIELDS for each in state.findings if each.key)
        return failed or editor.altered(("data",), *FIELDS, "repeated_names", "extra_cells")

    numbering = Setting(numbered.get, lambda wanted: numbered.put("numbered" if wanted else None))
    ignoring = Setting(extra.get, lambda wanted: extra.put("ignore" if wanted else None))
    form = Expert(
        "Change how it is read",
        row_number("Row with the column names", "header_row", "Rows above it are skipped. 0 if there are no names."),
        row_number("Last row of data", "last_row", "Notes below it are skipped. 0 reads every row."),
        choice("Separator", "separator", SEPARATORS, "What stands between the columns."),
        choice("Decimal mark", "decimal", DECIMALS, "Check it against a number in the preview."),
        choice("Encoding", "encoding", ENCODINGS, "Change it if letters such as å or µ look wrong."),
        Shown(repeated, Switch("Number columns that share a name", numbering, "The second “age” becomes “age (2)”.")),
        Shown(extra.get, Switch("Ignore empty cells beyond the last column", ignoring, "Some rows have them.")),
        in_use=wanted,
    )
    return Shown(lambda: repeated() or any(_applies(editor, field) for field in FIELDS), form)


def people_form(editor: Editor) -> QWidget:
    keep = editor.at("data", "keep")
    person = editor.at("data", "person", also=lambda name: {} if name else {("data", "keep"): None})

    def identifiers() -> list[Option]:
        return [Option(False, "None: every row is a different person"), *editor.variables()]

    return Expert(
        "Several rows for one person",
        Ask(
            "Person's identifier",
            Picker(person, identifiers, editor.facts, empty="Ask me if one repeats"),
            "Lacuna analyses one row for each person.",
        ),
        Ask(
            "Row to keep",
            Choice(keep, KEEP),
            "Of each person's rows, in the order of the file.",
            lambda: person.get() or keep.get(),
        ),
        in_use=lambda: editor.altered(("data",), "person", "keep"),
    )
