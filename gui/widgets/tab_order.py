"""Tab follows the layout. Qt's own order is that in which widgets were made, and forms grow as they are filled in."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QScrollArea, QTabWidget, QWidget


def order_tabs(root: QWidget | None) -> None:
    for first, second in pairwise(_stops(root)):
        QWidget.setTabOrder(first, second)


def _stops(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QLayout):
        for each in _parts_of(part):
            yield from _stops(each)
    elif isinstance(part, QWidget) and (not part.isHidden() or _holds_focus(part)):
        if part.focusPolicy() != Qt.FocusPolicy.NoFocus and not part.focusProxy():
            yield part
        if isinstance(part, QTabWidget):
            yield from _stops(part.tabBar())
            yield from _stops(part.currentWidget())
        else:
            yield from _stops(part.widget() if isinstance(part, QScrollArea) else part.layout())


def _parts_of(layout: QLayout) -> list[QWidget | QLayout]:
    """In reading order. Never use `itemAt` or `takeAt`: PySide can hold on to items that Qt has freed."""
    owner = layout.parentWidget()
    children = [*(owner.children() if owner else ()), *layout.children()]
    places = {layout.indexOf(each): each for each in children if isinstance(each, QWidget | QLayout)}
    places.pop(-1, None)
    cell = cast(Callable[[int], tuple[int, ...]], layout.getItemPosition) if isinstance(layout, QGridLayout) else None
    return [places[index] for index in sorted(places, key=cell)]


def _holds_focus(widget: QWidget) -> bool:
    """One that is being hidden passes the focus on, and must do so from its own place."""
    focused = widget.window().focusWidget()
    return focused is widget or widget.isAncestorOf(focused)
