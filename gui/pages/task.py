"""The first page: the four tasks, the examples and recent studies."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

from engine.study.study import Task
from gui.forms.live import Repeater, Says, stack
from gui.pages.page import Page
from gui.project import recovery
from gui.runtime import preferences
from gui.steps import TASKS
from gui.widgets.dialogs import tell
from gui.widgets.layout import Banner, Card, button, column, label, picture, row, tooltip
from resources.examples import EXAMPLES

RECENT_SHOWN = 6
LINK_WIDTH = 330
NONE_RECENT = "Studies and results that you save or open will be listed here."


class Tile(QPushButton):
    """A large button with a picture, a title and a sentence."""

    def __init__(self, task: Task, clicked: Callable[[], None]) -> None:
        title, description = TASKS[task]
        super().__init__(autoDefault=True)
        self.setCheckable(True)
        self.setAccessibleName(title)
        self.setAccessibleDescription(description)
        self.setProperty("role", "tile")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.clicked.connect(lambda: clicked())
        texts = column(None, label(title, "heading"), label(description, "help"), None, spacing=2)
        self._content = row(picture(task, 52), texts, spacing=16, shares=(0, 1), margins=(18, 14, 18, 14))
        self.setLayout(self._content)

    def sizeHint(self) -> QSize:
        return self._content.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._content.minimumSize()


class TaskPage(Page):
    title = "What would you like to do?"
    intro = "Choose a task for your own data, or look at an example first."

    def build(self) -> None:
        self._abandoned = recovery.abandoned()
        self.tiles = {task: Tile(task, partial(self._choose, task)) for task in TASKS}
        tiles = QGridLayout()
        tiles.setSpacing(12)
        for at, tile in enumerate(self.tiles.values()):
            tiles.addWidget(tile, *divmod(at, 2))
            tiles.setColumnStretch(at % 2, 1)
        lists = row(self._examples_card(), self._recent_card(), spacing=12, shares=(3, 2))
        offer = Repeater(lambda: self._abandoned[:1], self._offer_unsaved)
        self.body.addLayout(column(offer, tiles, lists, None, spacing=12))

    def _examples_card(self) -> Card:
        card = Card("Examples", "Simulated data, with every setting filled in.")
        card.body.setSpacing(6)
        for example in EXAMPLES:
            link = button(example.title, partial(self.filing.open, example.path), "link", example.description)
            description = label(example.description, "help")
            description.setIndent(4)
            card.body.addLayout(column(row(link, None), description, spacing=0))
        return card.holding(None)

    def _recent_card(self) -> Card:
        links = Repeater(lambda: preferences.recent()[:RECENT_SHOWN], self._recent_link, spacing=2)
        nothing = Says(lambda: "" if preferences.recent() else NONE_RECENT, "help")
        choose = button("Open a study or results…", self.filing.choose_and_open)
        return Card("Recent studies").holding(links, nothing, None, row(choose, None))

    def _recent_link(self, path: Path) -> QWidget:
        name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, LINK_WIDTH)
        link = button(name, partial(self.filing.open, path), "link")
        link.setToolTip(tooltip(str(path)))
        return stack(row(link, None))

    def _offer_unsaved(self, file: Path) -> Banner:
        text = "Lacuna did not close normally. The settings that you had not saved were kept."
        restore = button("Restore them", partial(self.filing.leave, partial(self._restore, file)), "primary")
        return Banner(text, restore, button("Discard", partial(self._discard, file)))

    def _restore(self, file: Path) -> None:
        if unsaved := recovery.recover(file):
            self.project.restore(unsaved)
        else:
            tell(self, "The settings could not be restored", "Their file is damaged.")
        self._discard(file)

    def _discard(self, file: Path) -> None:
        recovery.discard(file)
        self._abandoned = recovery.abandoned()
        self.refresh()

    def _choose(self, task: Task) -> None:
        self.project.choose_task(task)
        self.refresh()
        self.step_wanted.emit("data")

    def refresh(self) -> None:
        for task, tile in self.tiles.items():
            tile.setChecked(self.project.started and task == self.state.task)
        super().refresh()
