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
    box = QMessageBox(parent, text=title, informativeText=text, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("Lacuna")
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


def _chosen(name: str) -> Path | None:
    """The next chooser starts in its folder."""
    if name:
        preferences.set_last_folder(Path(name).parent)
    return Path(name) if name else None


def choose_files(parent: QWidget, title: str, kinds: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(preferences.last_folder()), kinds)
    return [path for name in names if (path := _chosen(name))]


def choose_file(parent: QWidget, title: str, kinds: str, start: Path | None = None) -> Path | None:
    return _chosen(QFileDialog.getOpenFileName(parent, title, str(start or preferences.last_folder()), kinds)[0])


def choose_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    return _chosen(QFileDialog.getExistingDirectory(parent, title, str(start)))


def choose_target(parent: QWidget, title: str, kind: str, proposed: Path) -> Path | None:
    """Where to save, always with the proposed suffix. Replacing a file is confirmed first."""
    suffix = proposed.suffix
    dialog = QFileDialog(parent, title, str(proposed.parent), f"{kind} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(proposed.name)
    chosen = _chosen(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if chosen is None or chosen.suffix.lower() == suffix.lower():
        return chosen
    # A name such as "wave 1.2" seems to have a suffix, so the dialog checked the wrong file.
    path = chosen.with_name(chosen.name + suffix)
    text = f"{quoted(path.name)} already exists."
    return None if path.exists() and ask(parent, "Replace the file?", text, "Replace", CANCEL) == CANCEL else path
