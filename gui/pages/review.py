"""The whole study at a glance, with the time that it will take."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.findings import Finding, Weight
from engine.run.estimate import Estimate, estimate_all
from engine.sample.prepare import Prepared
from engine.study.study import Study
from engine.wording import counted
from gui.forms.controls import Typed
from gui.forms.editor import Editor
from gui.forms.live import Ask, Expert, named, stack
from gui.forms.notation import TEXT
from gui.forms.repeating import Repeater
from gui.pages.outline import outline
from gui.pages.page import Page
from gui.pages.run import roughly
from gui.runtime.worker import Worker
from gui.steps import STEPS, TASKS, blocking
from gui.widgets.layout import Card, button, column, label, row

MOST_NOTES = 30


class ReviewPage(Page):
    title = "Review"

    def build(self) -> None:
        self._estimator = Worker(self)
        self._estimated: Study | None = None
        steps = Repeater(lambda: [tuple(outline(self.state))], self._outline_grid)
        notes = Repeater(self._advice, _advice_panel, spacing=10)
        title = Typed(Editor(self.state).at("title"), TEXT, "Optional", at_pause=False)
        self.time, self.work = label(role="heading"), label()
        timing = Card(tone="info").holding(column(label("Running time", "help"), self.time, self.work, spacing=3))
        naming = Card().holding(Ask("Title", title, "It heads the report."))
        study = column(Card("Your study").holding(steps), notes, None, spacing=12)
        self.body.addLayout(row(study, column(timing, naming, None, spacing=12), spacing=12, shares=(5, 2)))

    def forward(self) -> tuple[str, str | None]:
        if self.project.run.active:
            return "See the progress", "run"
        if self.project.results_current:
            return "See the results", "results"
        return "Run", "run" if self.state.busy or not self.findings() else None

    def findings(self) -> list[Finding]:
        return blocking(self.state.findings, self.step, self.state.task)

    def refresh(self) -> None:
        state = self.state
        self.introduction.setText(f"{TASKS[state.task][0]}. Check the settings, then press Run.")
        super().refresh()
        if state.busy or self.findings() or state.checked is None or not state.checked.shared:
            self._estimator.forget()
            self._estimated = None
            self.time.setText("Estimating…" if state.busy else "Not known yet")
            self.work.setText("" if state.busy else "Settle what is listed below first.")
        elif self._estimated != state.study:
            self._estimated = state.study
            self.time.setText("Estimating…")
            self.work.clear()
            shared = state.checked.shared
            self._estimator.start(partial(estimate_all, shared), partial(self._show_estimate, shared))

    def _show_estimate(self, shared: Sequence[Prepared], estimate: Estimate) -> None:
        self.time.setText(roughly(estimate.seconds).capitalize())
        sizes = [len(sample.rows) for prepared in shared for sample in prepared.samples.values()]
        fewest, most = min(sizes), max(sizes)
        rows = counted(most, "row") if fewest == most else f"{fewest:,} to {most:,} rows"
        imputations = f"{counted(estimate.imputations, 'imputation')} and " if estimate.imputations else ""
        single = not imputations and self.state.task == "screening"  # how many fits purification takes is not known
        self.work.setText(
            f"On {rows}." if single else f"{imputations}{counted(estimate.fits, 'model fit')}, on {rows}."
        )

    def _outline_grid(self, texts: tuple[tuple[str, str], ...]) -> QWidget:
        grid, top = QGridLayout(), Qt.AlignmentFlag.AlignTop
        grid.setColumnStretch(1, 1)
        grid.setHorizontalSpacing(18)
        grid.setVerticalSpacing(12)
        for at, (step, text) in enumerate(texts):
            change = button("Change", partial(self.step_wanted.emit, step), "link")
            grid.addWidget(named(change, f"Change: {STEPS[step].title}"), at, 2, top)
            for place, each in enumerate((label(STEPS[step].title, "strong", wrap=False), label(text))):
                each.setAlignment(top)
                each.setContentsMargins(0, 3, 0, 0)
                grid.addWidget(each, at, place)
        return stack(grid)

    def _advice(self) -> list[tuple[Finding, ...]]:
        """The warnings, then the notes."""
        found = dict.fromkeys(self.state.findings)
        kinds = [tuple(each for each in found if each.weight == weight) for weight in (Weight.WARNING, Weight.NOTE)]
        return [kind for kind in kinds if kind]


def _advice_panel(findings: tuple[Finding, ...]) -> QWidget:
    warns = findings[0].weight == Weight.WARNING
    texts = column(*(label(each.message, "body" if warns else "help") for each in findings[:MOST_NOTES]), spacing=6)
    if warns:
        return Card("Worth knowing before you run", tone="attention").holding(texts)
    return Expert(
        f"{counted(len(findings), 'note')} that will be in the report", texts, in_use=lambda: len(findings) <= 3
    )
