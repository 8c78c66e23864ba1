"""The report on screen, a section at a time, opening on the summary."""

from textwrap import fill

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget

from engine.report.document import Report
from engine.report.sections.summary import imputations_needed
from gui.forms.live import named
from gui.pages.page import FinishedPage
from gui.views.section import SectionView
from gui.widgets.layout import Banner, button, column, row

MORE_IMPUTATIONS = "With more imputations, the standard errors would depend less on chance."


class ResultsPage(FinishedPage):
    title = "Results"

    def build(self) -> None:
        super().build()
        self._report: Report | None = None
        self._views: dict[int, SectionView] = {}
        self._more: dict[str, int] = {}
        self._run_more = button("", self._run_with_more)
        self._offer = Banner(MORE_IMPUTATIONS, self._run_more, tone="info")
        self.sections = named(QListWidget(), "Sections of the report")
        self.sections.setObjectName("sections")
        self.sections.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.sections.currentRowChanged.connect(self._show_section)
        self._stack = QStackedWidget()
        self.body.addLayout(row(self.sections, column(self._offer, self._stack, spacing=12), spacing=8))

    def forward(self) -> tuple[str, str | None]:
        return "Export", "export"

    def refresh(self) -> None:
        project = self.project
        if project.report is not self._report:
            self._show_report(project.report)
        if self._report:
            self.introduction.setText(f"{self._report.title} · {self._report.subtitle}")
        else:
            failed = "The report could not be made. The results can still be saved, from the File menu."
            self.introduction.setText("Preparing the report…" if project.reporting else failed)
        self.heading.setText("Results" if project.results_current else "Earlier results")
        super().refresh()
        self._show_offer()

    def _show_offer(self) -> None:
        project, on_summary = self.project, self.sections.currentRow() == 0
        self._offer.setVisible(bool(self._more) and on_summary and project.results_current and not project.run.active)

    def _show_report(self, report: Report | None) -> None:
        self._report = report
        self.sections.clear()
        for view in self._views.values():
            self._stack.removeWidget(view)
            view.deleteLater()
        self._views.clear()
        self._more = imputations_needed(self.project.results) if report and self.project.results else {}
        if self._more:
            self._run_more.setText(f"Run with {max(self._more.values()):,} imputations")
        if report:
            self.sections.addItems([fill(section.title, 19).replace("\n", "\u2028") for section in report.sections])
            scroll_bar = self.sections.verticalScrollBar().sizeHint().width()
            self.sections.setFixedWidth(self.sections.sizeHintForColumn(0) + scroll_bar + 2)
            self.sections.setCurrentRow(0)

    def _show_section(self, index: int) -> None:
        if self._report is None or index < 0:
            return
        if index not in self._views:
            self._views[index] = SectionView(self._report.sections[index], self.filing)
            self._stack.addWidget(self._views[index])
        self._stack.setCurrentWidget(self._views[index])
        self._show_offer()

    def _run_with_more(self) -> None:
        labels = [method.label for method in self.state.study.methods]
        self.state.edit({("methods", labels.index(name), "imputations"): count for name, count in self._more.items()})
        self.step_wanted.emit("run")
