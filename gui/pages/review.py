"""The whole study at a glance, with the time that it will take."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.findings import Finding, Weight
from engine.regression.registry import FAMILIES
from engine.report.cells import capitalised
from engine.report.labels import MECHANISM_TITLES, TEXTBOOK, method_title, rate_text
from engine.run.estimate import Estimate, estimate_all
from engine.sample.prepare import Prepared
from engine.study.dif import Contrast, Dif
from engine.study.methods import Imputing, Method, Mice
from engine.study.regression import Regression
from engine.study.section import Level
from engine.study.simulation import Amputation
from engine.study.study import Study
from engine.wording import counted, level_text, listed
from gui.forms.controls import Typed
from gui.forms.editor import Editor, as_tuple
from gui.forms.live import Ask, Expert, Repeater, named, stack
from gui.forms.notation import TEXT
from gui.pages.page import Page
from gui.pages.run import roughly
from gui.project.state import StudyState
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


def outline(state: StudyState) -> list[tuple[str, str]]:
    """The settings in a few plain lines, for each step that has something to say."""
    study = state.study
    lines = {
        "data": _data(state),
        "preparation": _preparation(study),
        "analysis": [line for spec in study.analyses for line in _analysis(spec)],
        "synthesis": _synthesis(study),
        "amputation": [
            *map(_amputation, study.amputations),
            *([f"Repeated {study.repetitions:,} times."] if study.repetitions > 1 and not study.synthesis else []),
        ],
        "imputation": _imputation(study),
    }
    return [(step, "\n".join(own)) for step, own in lines.items() if own]


def _data(state: StudyState) -> list[str]:
    data = state.study.data
    names = listed((path.name for path in data.paths), most=5)
    size = (
        f": {counted(state.source.rows, 'row')}, {counted(len(state.source.names), 'column')}" if state.source else ""
    )
    lines = [f"{names}{size}." if names else "No file chosen yet."]
    if data.site_column:
        lines.append(f"Site column: {data.site_column}.")
    return lines


def _preparation(study: Study) -> list[str]:
    named = {
        "Rows are chosen by": [condition.variable for condition in study.subset],
        "Derived:": [derived.name for derived in study.derived],
        "Follow-up time is built as": [study.follow_up.name] if study.follow_up else [],
        "Skip rules for": [skip.variable for skip in study.skips],
    }
    return [f"{start} {listed(names)}." for start, names in named.items() if names]


def _analysis(spec: Regression | Dif) -> list[str]:
    first, *rest = _dif(spec) if isinstance(spec, Dif) else _regression(spec)
    return [f"{spec.label}: {first}" if spec.label else first, *rest]


def _regression(spec: Regression) -> list[str]:
    if not spec.outcome:
        return ["No outcome chosen yet."]
    predictors = f" on {listed(spec.predictors)}" if spec.predictors else ""
    family = FAMILIES[spec.model].title if spec.model in FAMILIES else spec.model
    lines = [f"{capitalised(family)} regression of {spec.outcome}{predictors}."]
    if spec.time:
        lines.append(f"Follow-up time: {spec.time}.")
    if curved := [*spec.squares, *spec.splines]:
        lines.append(f"Curves for {listed(curved)}.")
    if spec.interactions:
        lines.append(f"Interactions: {listed(f'{each.variable} by {each.by}' for each in spec.interactions)}.")
    if spec.sites:
        effect = "a common effect" if spec.sites == "common" else "random effects"
        lines.append(f"Each site is analysed alone, and the sites are combined with {effect}.")
    return lines


def _dif(spec: Dif) -> list[str]:
    if not spec.items:
        return ["No items chosen yet."]
    lines = [f"Item bias in {listed(spec.studied_items)}."]
    lines += [f"Compared by {name}: {_contrast(contrast)}." for name, contrast in spec.groups.items()]
    return lines


def _contrast(contrast: Level | Contrast) -> str:
    if not isinstance(contrast, Contrast):
        return f"the focal group is {level_text(contrast)}"
    return f"{listed(map(level_text, as_tuple(contrast.focal)))} against {level_text(contrast.reference)}"


def _synthesis(study: Study) -> list[str]:
    if study.synthesis is None:
        return []
    truth = "as typed" if study.synthesis.coefficients else "estimated from the data"
    return [f"{counted(study.repetitions, 'synthetic copy', 'synthetic copies')}, with true coefficients {truth}."]


def _amputation(amputation: Amputation) -> str:
    rates = listed(map(rate_text, amputation.rates))
    where = listed(
        f"{name} is {listed(map(level_text, as_tuple(levels)), 'or')}" for name, levels in amputation.where.items()
    )
    target = f"{amputation.variable or 'each item in turn'}{f' where {where}' if where else ''}"
    return f"{MECHANISM_TITLES[amputation.mechanism]}: {rates} of the eligible rows lose {target}."


def _imputation(study: Study) -> list[str]:
    lines = [f"{'; '.join(_method(method, study) for method in study.methods)}."]
    if study.imputation.auxiliary:
        lines.append(f"Auxiliary variables: {listed(study.imputation.auxiliary)}.")
    if study.sensitivity:
        lines.append(f"Sensitivity analysis: the imputed values of {study.sensitivity.variable} are shifted.")
    return lines


def _method(method: Method, study: Study) -> str:
    textbook = isinstance(method, Mice) and not method.compatible
    title = method_title(study, TEXTBOOK if textbook else method.kind)
    return f"{title} with {counted(method.imputations, 'imputation')}" if isinstance(method, Imputing) else title
