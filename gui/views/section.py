"""One section of a report on screen."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget

from engine.report.document import Chart, Paragraph, ReportSection, Table
from gui.project.filing import Filing
from gui.runtime.worker import Slices
from gui.views.chart import ChartView
from gui.views.table import TableView
from gui.widgets.layout import Card, Tone, button, column, label, row, scrolling

TONES: dict[str, Tone] = {"finding": "info", "attention": "attention"}
AROUND_TABLE = 66  # pixels, of margins and scroll bars
HEADINGS = {"finding": "What was found", "attention": "What needs attention"}


class SectionView(QWidget):
    def __init__(self, section: ReportSection, filing: Filing) -> None:
        super().__init__()
        self._section, self._filing = section, filing
        self._blocks = column(spacing=12)
        self.area = scrolling(column(self._blocks, None, margins=(0, 0, 4, 0)))
        self.area.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that text can be scrolled by keyboard
        self.area.setAccessibleName(section.title)
        self.setLayout(column(self.area))
        Slices(self._build(), self)

    def _build(self) -> Iterator[None]:
        card = None
        for block in self._section.blocks:
            if isinstance(block, Paragraph):
                tone = TONES.get(block.role, "plain")
                if card is None or card.property("card") != tone:
                    card = Card(HEADINGS.get(block.role, ""), tone=tone)
                    self._blocks.addWidget(card)
                card.body.addWidget(_text(block))
            elif isinstance(block, Table):
                card, view = None, TableView(block)
                self._blocks.addWidget(view)
                yield from view.grid.build(self.width() - AROUND_TABLE)
            elif isinstance(block, Chart):
                card = None
                self._blocks.addWidget(ChartView(block, self._filing))
            yield
        paragraphs = [block.text for block in self._section.blocks if isinstance(block, Paragraph)]
        if len(paragraphs) > 1:
            copy = button("Copy the text", lambda: QApplication.clipboard().setText("\n\n".join(paragraphs)), "link")
            self._blocks.addLayout(row(None, copy))


def _text(paragraph: Paragraph) -> QWidget:
    text = label(paragraph.text)
    text.setProperty("role", paragraph.role)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    text.setMinimumWidth(1)  # a long unbroken word must not widen the page
    return text
