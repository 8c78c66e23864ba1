"""The menu bar, and with it every keyboard shortcut."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from gui.runtime import preferences
from gui.shell.about import About
from gui.widgets.layout import literal
from gui.widgets.theme import THEMES

if TYPE_CHECKING:
    from gui.shell.window import Window

Standard = QKeySequence.StandardKey


def _add(menu: QMenu, text: str, act: Callable[[], object], *keys: Standard | str) -> QAction:
    """The platform's own shortcut comes first; a typed one serves where the platform has none."""
    action = menu.addAction(text)
    found = [QKeySequence(key) for key in keys]
    action.setShortcuts([key for at, key in enumerate(found) if not key.isEmpty() and key not in found[:at]])
    action.triggered.connect(lambda: act())
    return action


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window = window
        bar = window.menuBar()
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"))
        self._go_menu(bar.addMenu("&Go"))
        self._view_menu(bar.addMenu("&View"))
        self._help_menu(bar.addMenu("&Help"))

    def _file_menu(self, menu: QMenu) -> None:
        window, filing = self._window, self._window.filing
        _add(menu, "&New study", window.new, Standard.New)
        _add(menu, "&Open…", filing.choose_and_open, Standard.Open)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        menu.addSeparator()
        self.save = _add(menu, "&Save study", filing.save_study, Standard.Save)
        save_as = partial(filing.save_study, choose=True)
        self.save_as = _add(menu, "Save study &as…", save_as, Standard.SaveAs, "Ctrl+Shift+S")
        self.save_results = _add(menu, "Save resu&lts…", filing.save_results)
        self.export = _add(menu, "&Export…", partial(window.go_to, "export"), "Ctrl+E")
        menu.addSeparator()
        _add(menu, "&Quit", window.close, Standard.Quit, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _edit_menu(self, menu: QMenu) -> None:
        self.undo = _add(menu, "&Undo", self._window.undo, Standard.Undo)
        self.redo = _add(menu, "&Redo", self._window.redo, Standard.Redo, "Ctrl+Shift+Z")

    def _go_menu(self, menu: QMenu) -> None:
        window = self._window
        self.back = _add(menu, "&Back", window.go_back, Standard.Back)
        self.next = _add(menu, "&Next", window.go_next, "Ctrl+Return", Standard.Forward)
        self.run = _add(menu, "&Run the study", window.run, "Ctrl+R")

    def _view_menu(self, menu: QMenu) -> None:
        group = QActionGroup(menu)
        for name, title in THEMES.items():
            action = _add(menu, title, partial(self._set_theme, name))
            action.setCheckable(True)
            action.setChecked(name == preferences.theme())
            group.addAction(action)

    def _help_menu(self, menu: QMenu) -> None:
        window = self._window
        _add(menu, "Help on this &step", window.show_help, Standard.HelpContents)
        _add(menu, "&Manual", partial(window.show_manual, "walkthrough.md"))
        _add(menu, "&About Lacuna", lambda: About(window).exec()).setMenuRole(QAction.MenuRole.AboutRole)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in preferences.recent():
            _add(self.recent, literal(str(path)), partial(self._window.filing.open, path))
        if self.recent.isEmpty():
            self.recent.addAction("None yet").setEnabled(False)

    def _set_theme(self, name: str) -> None:
        preferences.set_theme(name)
        self._window.follow_theme()

    def refresh(self) -> None:
        window, project = self._window, self._window.project
        for action in (self.save, self.save_as, self.run):
            action.setEnabled(project.started)
        for action in (self.save_results, self.export):
            action.setEnabled(project.results is not None)
        self.undo.setEnabled(bool(window.history.past))
        self.redo.setEnabled(bool(window.history.future))
        self.back.setEnabled(window.step != "task")
        self.next.setEnabled(project.started and window.next_button.isEnabled())
