"""Questions, messages and file choosers. Their text is never markup."""

import errno
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox, QWidget

from engine.wording import quoted
from gui.runtime import preferences
from gui.widgets.layout import literal

CANCEL = "Cancel"
_WINDOWS_LOCKS = (32, 33)  # sharing and lock violations


def ask(parent: QWidget | None, title: str, text: str, *choices: str, details: str = "") -> str:
    """Returns the choice made. Enter makes the first; Escape, or closing the dialog, makes the last."""
    box = QMessageBox(parent)
    box.setWindowTitle("Lacuna")
    box.setText(title)
    box.setInformativeText(text)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for each in box.findChildren(QLabel):
        each.setTextFormat(Qt.TextFormat.PlainText)
    box.setDetailedText(details)
    buttons = [box.addButton(literal(choice), QMessageBox.ButtonRole.ActionRole) for choice in choices]
    buttons[0].setProperty("role", "primary")
    buttons[0].style().polish(buttons[0])
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    return next((choice for choice, button in zip(choices, buttons, strict=True) if button is clicked), choices[-1])


def tell(parent: QWidget | None, title: str, text: str) -> None:
    ask(parent, title, text, "OK")


def write_failure(error: OSError, path: Path) -> str:
    """Why a file could not be written, and what to do about it."""
    # A file is written under a scratch name and then renamed, so the second name is the one the user knows.
    target = Path(error.filename2) if error.filename2 else path
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"The disk that holds {quoted(path)} is full. Free some space, or choose a place on another disk."
    if getattr(error, "winerror", None) in _WINDOWS_LOCKS or (isinstance(error, PermissionError) and error.filename2):
        return f"{quoted(target.name)} is open in another program, or is read-only. Close it there and try again."
    if isinstance(error, PermissionError) or error.errno == errno.EROFS:
        return f"You are not allowed to write to {quoted(path)}. Choose another place."
    return f"{quoted(target)} could not be written: {error.strerror or error}. Choose another place."


def _choose(dialog: QFileDialog) -> list[Path]:
    paths = [Path(name) for name in dialog.selectedFiles()] if dialog.exec() else []
    dialog.deleteLater()
    if paths:
        preferences.set_last_folder(paths[0].parent)
    return paths


def choose_files(
    parent: QWidget, title: str, kinds: str, several: bool = True, start: Path | None = None
) -> list[Path]:
    dialog = QFileDialog(parent, title, str(start or preferences.last_folder()), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile)
    return _choose(dialog)


def choose_file(parent: QWidget, title: str, kinds: str, start: Path | None = None) -> Path | None:
    return next(iter(choose_files(parent, title, kinds, False, start)), None)


def choose_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    dialog = QFileDialog(parent, title, str(start))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return next(iter(_choose(dialog)), None)


def choose_target(parent: QWidget, title: str, kind: str, proposed: Path) -> Path | None:
    """Where to save, always with the proposed suffix. Replacing a file is confirmed first."""
    suffix = proposed.suffix
    dialog = QFileDialog(parent, title, str(proposed.parent), f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(proposed.name)
    chosen = next(iter(_choose(dialog)), None)
    if chosen is None or chosen.suffix.lower() == suffix.lower():
        return chosen
    # A name such as "wave 1.2" seems to have a suffix, so the dialog checked the wrong file.
    path = chosen.with_name(chosen.name + suffix)
    text = f"{quoted(path.name)} already exists."
    return None if path.exists() and ask(parent, "Replace the file?", text, "Replace", CANCEL) == CANCEL else path
