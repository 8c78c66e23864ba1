"""The list of steps."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from gui.steps import STEPS
from gui.widgets.layout import button, column, label, picture, row, scrolling
from gui.widgets.theme import colours

Status = Literal["ahead", "open", "done", "attention"]
STATUS_WORDS = {"ahead": "Not yet available", "open": "", "done": "Done", "attention": "Needs attention"}
BADGE = 22
GAP = 6


class SideBar(QFrame):
    def __init__(self, go_to: Callable[[str], object], show_help: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("side")
        self.setAccessibleName("Steps")
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(STEPS["synthesis"].title) + 104)
        self.buttons = {name: _step_button(step.title, partial(go_to, name)) for name, step in STEPS.items()}
        self._current = ""
        brand = row(picture("lacuna", 30), label("Lacuna", "heading", wrap=False), None, margins=(7, 0, 0, 6))
        help_link = button("Help on this step", show_help, "link")
        self._list = scrolling(column(*self.buttons.values(), None, spacing=2))
        self.setLayout(column(brand, self._list, help_link, margins=(12, 18, 12, 14)))

    def show_steps(self, statuses: dict[str, Status], current: str) -> None:
        for name, step in self.buttons.items():
            step.setVisible(name in statuses)
        for number, (name, status) in enumerate(statuses.items(), 1):
            step = self.buttons[name]
            step.setChecked(name == current)
            step.setEnabled(status != "ahead" or name == current)
            step.setAccessibleName(f"Step {number}: {STEPS[name].title}")
            step.setAccessibleDescription(STATUS_WORDS[status])
            step.setIcon(_badge(number, status, name == current, self.devicePixelRatioF()))
        if current != self._current:
            self._current = current
            self._list.ensureWidgetVisible(self.buttons[current], 0, 0)


def _step_button(title: str, clicked: Callable[[], object]) -> QPushButton:
    step = button(title, clicked, "step")
    step.setCheckable(True)
    step.setIconSize(QSize(BADGE + GAP, BADGE))
    step.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
    step.setMinimumHeight(BADGE + 2)  # on a low screen the steps close up before they scroll
    return step


def _badge(number: int, status: Status, current: bool, scale: float) -> QIcon:
    theme = colours()
    text, ink, fill, rim = {
        "current": (str(number), theme.on_accent, theme.accent, theme.accent),
        "ahead": (str(number), theme.faint, theme.side, theme.faint),
        "open": (str(number), theme.muted, theme.side, theme.muted),
        "done": ("✓", theme.accent, theme.tint, theme.accent),
        "attention": ("!", theme.attention, theme.attention_tint, theme.attention),
    }["current" if current else status]
    pixmap = QPixmap(QSize(BADGE + GAP, BADGE) * scale)
    pixmap.setDevicePixelRatio(scale)
    pixmap.fill(Qt.GlobalColor.transparent)
    circle = QRectF(1, 1, BADGE - 2, BADGE - 2)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(rim), 1))
        painter.setBrush(QColor(fill))
        painter.drawEllipse(circle)
        font = painter.font()
        font.setPixelSize(11)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor(ink))
        painter.drawText(circle, Qt.AlignmentFlag.AlignCenter, text)
    badge = QIcon(pixmap)
    badge.addPixmap(pixmap, QIcon.Mode.Disabled)
    return badge
