"""The pieces that pages are made of. Text given to them is always shown as typed, never as markup."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Literal, Self

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QKeySequence, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from gui.widgets.theme import icon

TextRole = Literal["body", "title", "heading", "strong", "help", "problem", "consequence"]
ButtonRole = Literal["plain", "primary", "link", "step"]
Tone = Literal["plain", "info", "attention"]
Part = QWidget | QLayout | None  # None is a stretch
ARROW_ROOM = 42  # pixels


def label(text: str = "", role: TextRole = "body", wrap: bool = True) -> QLabel:
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    widget.setProperty("role", role)
    return widget


def picture(name: str, size: int) -> QLabel:
    return QLabel(pixmap=icon(name).pixmap(size, size))


def literal(text: str) -> str:
    """For buttons, check boxes, tabs and menus, where & would mark a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it HTML that shows the text."""
    return f'<p style="white-space: pre-wrap">{escape(text)}</p>' if text else ""


def button(text: str, clicked: Callable[[], object], role: ButtonRole = "plain", about: str = "") -> QPushButton:
    """`about` is for screen readers."""
    widget = QPushButton(literal(text))
    widget.setAccessibleDescription(about)
    widget.setProperty("role", role)
    widget.setAutoDefault(True)  # Enter presses the button that has the focus
    widget.clicked.connect(lambda: clicked())
    return widget


def add_action(owner: QWidget, text: str, act: Callable[[], object], *keys: QKeySequence.StandardKey | str) -> QAction:
    """The platform's own shortcut comes first; a typed one serves where the platform has none."""
    action = QAction(text, owner)
    found = [QKeySequence(key) for key in keys]
    action.setShortcuts([key for at, key in enumerate(found) if not key.isEmpty() and key not in found[:at]])
    if not isinstance(owner, QMenu):  # a menu's shortcuts work anywhere in the window
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    action.triggered.connect(lambda: act())
    owner.addAction(action)
    return action


def _add(box: QBoxLayout, parts: tuple[Part, ...]) -> None:
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)


def _box(
    direction: QBoxLayout.Direction,
    *parts: Part,
    spacing: int = 10,
    shares: tuple[int, ...] = (),
    margins: tuple[int, int, int, int] = (0, 0, 0, 0),
) -> QBoxLayout:
    """`shares` divides the spare room among the first parts. Margins run clockwise from the left."""
    box = QBoxLayout(direction)
    box.setContentsMargins(*margins)
    box.setSpacing(spacing)
    _add(box, parts)
    for index, share in enumerate(shares):
        box.setStretch(index, share)
    return box


row = partial(_box, QBoxLayout.Direction.LeftToRight)
column = partial(_box, QBoxLayout.Direction.TopToBottom)


def scrolling(layout: QLayout) -> QScrollArea:
    area, content = QScrollArea(widgetResizable=True), QWidget()
    content.setLayout(layout)
    area.setWidget(content)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


class Card(QFrame):
    """A panel that groups related choices; add them to `body`."""

    def __init__(self, title: str = "", help_text: str = "", tone: Tone = "plain") -> None:
        super().__init__()
        self.setProperty("card", tone)
        self.setAccessibleName(title)
        self.body = column(margins=(16, 12, 16, 14))
        self.setLayout(self.body)
        texts: tuple[tuple[str, TextRole], ...] = ((title, "heading"), (help_text, "help"))
        if title or help_text:
            self.body.addLayout(column(*(label(text, role) for text, role in texts if text), spacing=2))

    def holding(self, *parts: Part) -> Self:
        _add(self.body, parts)
        return self


class Banner(Card):
    """A sentence that asks for attention, with buttons beside it."""

    def __init__(self, text: str, *buttons: QPushButton, tone: Tone = "attention") -> None:
        super().__init__(tone=tone)
        self.text = label(text)
        self.body.setContentsMargins(14, 8, 14, 8)
        self.body.setSpacing(6)
        self.holding(row(self.text, *buttons, shares=(1,)))


class Dropdown(QComboBox):
    """Keeps its width whatever it lists, and lets the wheel scroll the page without changing a setting."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setMaxVisibleItems(14)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QEvent) -> None:
        """As Qt paints it, except that text too long to fit ends in an ellipsis."""
        painter, option = QStylePainter(self), QStyleOptionComboBox()
        self.initStyleOption(option)
        text = self.currentText() if self.currentIndex() >= 0 else self.placeholderText()
        option.currentText = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width() - ARROW_ROOM)
        painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
