"""What the engine has to say of a page's choices, with a button for each answer."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine.findings import Answer, Finding, Key, Weight, refusal
from engine.sample.roles import study_uses
from engine.study.defaults import new_study, with_analysis
from engine.study.study import Study
from engine.wording import listed, quoted
from gui.project.state import StudyState
from gui.steps import STEPS, step_of
from gui.widgets.layout import Banner, button, column, row, scrolling

TALLEST = 190
MOST_SHOWN = 20
ANSWERS_IN_A_ROW = 3
FEWEST_GATHERED = 3  # fewer are likely misspelt, and their own messages suggest the right name


class FindingsPanel(QWidget):
    def __init__(self, state: StudyState, go_to: Callable[[str], object], heading: QWidget) -> None:
        """The page's `heading` takes the focus from a button that is about to go."""
        super().__init__()
        self._state, self._go_to, self._heading = state, go_to, heading
        self.findings: list[Finding] = []
        self._cards = column(spacing=6)
        self.setLayout(column(scrolling(self._cards)))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Messages")
        self.hide()

    def show_findings(self, findings: list[Finding], step: str) -> None:
        findings = list(dict.fromkeys(findings))[:MOST_SHOWN]
        if [(each, each.answers) for each in findings] == [(each, each.answers) for each in self.findings]:
            return
        self.findings = findings
        if self.isAncestorOf(self.window().focusWidget()):
            self._heading.setFocus()
        for old in self.findChildren(Banner):
            self._cards.removeWidget(old)
            old.hide()
            old.deleteLater()
        for finding in findings:
            card = self._card(finding, step)
            self._cards.addWidget(card)
            card.show()
        self.setAccessibleDescription(" ".join(finding.message for finding in findings))
        self.setVisible(bool(findings))
        self._fit()

    def _card(self, finding: Finding, step: str) -> Banner:
        owner, ways = step_of(finding, self._state.task), []
        if owner not in (step, "review") and not finding.answers:
            ways.append(button(f"Go to {STEPS[owner].title}", partial(self._go_to, owner)))
        card = Banner(finding.message, *ways, tone="info" if finding.weight == Weight.NOTE else "attention")
        if finding.answers:
            answers = QGridLayout()
            for index, answer in enumerate(finding.answers):
                choice = button(answer.label, partial(self._state.edit, answer.changes), about=finding.message)
                answers.addWidget(choice, *divmod(index, ANSWERS_IN_A_ROW))
            card.holding(row(answers, None))
        return card

    def _fit(self) -> None:
        self.setFixedHeight(max(0, min(TALLEST, self._cards.totalHeightForWidth(self.width()))))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        QTimer.singleShot(0, self, self._fit)  # a height set while the layout is at work does not reach the children


def gathered(findings: list[Finding], state: StudyState) -> list[Finding]:
    """One message, with a way out, when the settings were made for another data file."""
    unknown = [finding for finding in findings if finding.code == "unknown-column" and finding.key[:1] != ("data",)]
    if not unknown or not state.columns:
        return findings
    study = state.study
    known = {*state.columns, *(each.name for each in study.derived)}
    used = [name for spec in study.analyses for name in study_uses(study.only(spec))]
    absent = [name for name in dict.fromkeys([*used, *study.variables]) if name and name not in known]
    if len(absent) < FEWEST_GATHERED:
        return findings
    message = (
        f"The settings name {len(absent):,} columns that these data lack: {listed(map(quoted, absent), most=5)}. "
        "Choose others in their place, or start afresh. Edit, Undo brings the settings back."
    )
    answer = Answer("Start afresh with these data", _afresh(state))
    whole = refusal("unknown-column", message, unknown[0].key, answers=[answer])
    return [whole, *(finding for finding in findings if finding not in unknown)]


def _afresh(state: StudyState) -> dict[Key, object]:
    """The task stays, and what was said of the columns that are there."""
    study = state.study
    variables = {name: each for name, each in study.variables.items() if name in state.columns}
    methods = new_study(state.task, Study(data=study.data)).methods  # they depend on there being sites
    kept = {"title": study.title, "data": study.data, "variables": variables, "methods": methods}
    fresh = new_study(state.task).model_copy(update=kept)
    if state.task == "stress_test":
        fresh = with_analysis(fresh, study.analysis.kind)
    return {(key,): value for key, value in fresh.model_dump(mode="json", by_alias=True).items()}
