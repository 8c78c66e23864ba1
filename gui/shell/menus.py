"""The menu bar, and with it every keyboard shortcut."""

from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenuBar

from gui.runtime import preferences
from gui.shell.about import About
from gui.shell.window import Window
from gui.widgets.layout import add_action, literal
from gui.widgets.theme import THEMES

Standard = QKeySequence.StandardKey


class MenuBar(QMenuBar):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        filing = window.filing

        menu = self.addMenu("&File")
        add_action(menu, "&New study", window.new, Standard.New)
        add_action(menu, "&Open…", filing.choose_and_open, Standard.Open)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        menu.addSeparator()
        self.save = add_action(menu, "&Save study", filing.save_study, Standard.Save)
        save_as = partial(filing.save_study, choose=True)
        self.save_as = add_action(menu, "Save study &as…", save_as, Standard.SaveAs, "Ctrl+Shift+S")
        self.save_results = add_action(menu, "Save resu&lts…", filing.save_results)
        self.export = add_action(menu, "&Export…", partial(window.go_to, "export"), "Ctrl+E")
        menu.addSeparator()
        add_action(menu, "&Quit", window.close, Standard.Quit, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

        menu = self.addMenu("&Edit")
        self.undo = add_action(menu, "&Undo", window.undo, Standard.Undo)
        self.redo = add_action(menu, "&Redo", window.redo, Standard.Redo, "Ctrl+Shift+Z")

        menu = self.addMenu("&Go")
        self.back = add_action(menu, "&Back", window.go_back, Standard.Back)
        self.next = add_action(menu, "&Next", window.go_next, "Ctrl+Return", Standard.Forward)
        self.run = add_action(menu, "&Run the study", window.run, "Ctrl+R")

        menu = self.addMenu("&View")
        themes = QActionGroup(menu)
        for name, title in THEMES.items():
            action = themes.addAction(add_action(menu, title, partial(self._set_theme, name)))
            action.setCheckable(True)
            action.setChecked(name == preferences.theme())

        menu = self.addMenu("&Help")
        add_action(menu, "Help on this &step", window.show_help, Standard.HelpContents)
        add_action(menu, "&Manual", partial(window.show_help, "walkthrough.md"))
        add_action(menu, "&About Lacuna", lambda: About(window).exec()).setMenuRole(QAction.MenuRole.AboutRole)

        window.refreshed.connect(self.refresh)
        window.state.study_changed.connect(self.refresh)
        self.refresh()

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in preferences.recent():
            add_action(self.recent, literal(str(path)), partial(self._window.filing.open, path))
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
