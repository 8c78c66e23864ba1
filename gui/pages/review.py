"""The whole study at a glance, with the time that it will take."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit

from engine.findings import Finding, Weight
from engine.run.estimate import Estimate, estimate_run
from engine.sample.prepare import Prepared
from engine.study.study import Study
from engine.wording import counted
from gui.pages.outline import outline
from gui.pages.project_page import ProjectPage
from gui.project.project import Project
from gui.runtime.worker import Worker
from gui.shell.filing import Filing
from gui.steps import STEPS, TASKS, blocking
from gui.widgets.durations import roughly
from gui.widgets.layout import Card, Field, Folded, button, clear, column, label, row

MOST_NOTES = 30


class ReviewPage(ProjectPage):
    step = "review"
    title = "Review"

    def __init__(self, project: Project, filing: Filing) -> None:
        super().__init__(project, filing)
        self._estimator = Worker(self)
        self._estimated: Study | None = None
        self._outlined: dict[str, list[str]] = {}
        self._noted: list[Finding] = []
        self._lines = QGridLayout()
        self._lines.setColumnStretch(1, 1)
        self._lines.setHorizontalSpacing(18)
        self._lines.setVerticalSpacing(12)
        settings = Card("Your study")
        settings.body.addLayout(self._lines)
        self._notes = column()
        self._title = QLineEdit(placeholderText="Optional")
        self._title.editingFinished.connect(lambda: self.state.edit({("title",): self._title.text().strip()}))
        self.time, self.work = label(role="heading"), label()
        timing = Card(tone="info")
        timing.body.addLayout(column(label("Running time", "help"), self.time, self.work, spacing=3))
        naming = Card()
        naming.body.addWidget(Field("Title", self._title, "It heads the report."))
        columns = row(
            column(settings, self._notes, None, spacing=12), column(timing, naming, None, spacing=12), spacing=12
        )
        columns.setStretch(0, 5)
        columns.setStretch(1, 2)
        self.body.addLayout(columns)

    def forward(self) -> tuple[str, bool]:
        if self.project.run.active:
            return "See the progress", True
        if self.project.results_current:
            return "See the results", True
        return "Run", self.state.busy or not self.findings()

    def proceed(self) -> None:
        self.step_wanted.emit("results" if self.project.results_current and not self.project.run.active else "run")

    def findings(self) -> list[Finding]:
        return blocking(self.state.findings, self.step, self.state.task)

    def refresh(self) -> None:
        state = self.state
        self.introduction.setText(f"{TASKS[state.task][0]}. Check the settings, then press Run.")
        if not self._title.hasFocus():
            self._title.setText(state.study.title)
            self._title.setCursorPosition(0)
        self._show_outline()
        self._show_notes([finding for finding in dict.fromkeys(state.findings) if not finding.blocks])
        if state.busy or self.findings() or state.prepared is None:
            self._estimator.forget()
            self._estimated = None
            self.time.setText("Estimating…" if state.busy else "Not known yet")
            self.work.setText("" if state.busy else "Settle what is listed below first.")
        elif self._estimated != state.study:
            self._estimated = state.study
            self.time.setText("Estimating…")
            self.work.clear()
            self._estimator.start(
                partial(estimate_run, state.study, state.prepared), partial(self._show_estimate, state.prepared)
            )

    def _show_estimate(self, prepared: Prepared, estimate: Estimate) -> None:
        self.time.setText(roughly(estimate.seconds).capitalize())
        fewest, *_, most = sorted(2 * [len(sample.rows) for sample in prepared.samples.values()])
        rows = counted(most, "row") if fewest == most else f"{fewest:,} to {most:,} rows"
        imputations = f"{counted(estimate.imputations, 'imputation')} and " if estimate.imputations else ""
        single = not imputations and self.state.task == "screening"  # how many fits purification takes is not known
        self.work.setText(
            f"On {rows}." if single else f"{imputations}{counted(estimate.fits, 'model fit')}, on {rows}."
        )

    def _show_outline(self) -> None:
        lines = {step: text for step, text in outline(self.state).items() if text}
        if lines == self._outlined:
            return
        self._outlined = lines
        clear(self._lines)
        top = Qt.AlignmentFlag.AlignTop
        for at, (step, text) in enumerate(lines.items()):
            change = button("Change", partial(self.step_wanted.emit, step), "link")
            change.setAccessibleName(f"Change: {STEPS[step].title}")
            name, summary = label(STEPS[step].title, "strong", wrap=False), label("\n".join(text))
            for each in (name, summary):
                each.setAlignment(top)
                each.setContentsMargins(0, 3, 0, 0)
            self._lines.addWidget(name, at, 0)
            self._lines.addWidget(summary, at, 1)
            self._lines.addWidget(change, at, 2, top)

    def _show_notes(self, findings: list[Finding]) -> None:
        if findings == self._noted:
            return
        self._noted = findings
        clear(self._notes)
        if warnings := [finding for finding in findings if finding.weight == Weight.WARNING]:
            card = Card("Worth knowing before you run", tone="attention")
            card.body.addLayout(column(*(label(finding.message) for finding in warnings[:MOST_NOTES]), spacing=6))
            self._notes.addWidget(card)
        if notes := [finding for finding in findings if finding.weight == Weight.NOTE]:
            folded = Folded(f"{counted(len(notes), 'note')} that will be in the report")
            folded.body.addLayout(
                column(*(label(finding.message, "help") for finding in notes[:MOST_NOTES]), spacing=6)
            )
            folded.set_open(len(notes) <= 3)
            self._notes.addWidget(folded)
