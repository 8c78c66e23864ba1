"""How a regression is spoken of: its scale, its outcome, and its terms in the order of a table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from engine.arrays import Row
from engine.report import cells
from engine.report.document import Cell, TableRow
from engine.report.figures.interval_plot import Panel, Point
from engine.report.frames import grouped, records
from engine.report.labels import Labels
from engine.results import Results
from engine.study.regression import Regression
from engine.wording import listed

MODEL_TITLES = {"linear": "linear", "logistic": "logistic", "poisson": "Poisson", "cox": "Cox"}
INTERACTING = "A predictor that interacts is shown at the other’s reference level, or at zero."
MOST_TERMS_SHOWN = 4  # in the summary, and as figures of their own


@dataclass(frozen=True)
class Scale:
    name: str
    short: str
    ratio: bool = True

    @property
    def heading(self) -> str:
        return f"{self.short} (95% CI)"

    @property
    def plural(self) -> str:
        return self.name.replace("ratio", "ratios") if self.ratio else f"{self.name}s"

    @property
    def own(self) -> str:
        """The scale on which the model is fitted."""
        return f"log {self.name}" if self.ratio else self.name

    @property
    def key(self) -> str:
        return f"{self.short}, {self.name}; CI, confidence interval."


def _scale(results: Results, spec: Regression) -> Scale:
    if spec.model != "poisson":
        return {
            "linear": Scale("coefficient", "β", ratio=False),
            "logistic": Scale("odds ratio", "OR"),
            "cox": Scale("hazard ratio", "HR"),
        }[spec.model]
    if spec.time:
        return Scale("rate ratio", "IRR")
    return Scale("risk ratio", "RR") if results.variables[spec.outcome].categorical else Scale("ratio of means", "RoM")


class Model:
    def __init__(self, results: Results, labels: Labels, spec: Regression) -> None:
        self.results, self.labels, self.spec = results, labels, spec
        self.scale = _scale(results, spec)
        self.scenario = "observed" if results.study.task == "cohort" else "reference"
        self._rows = {row["term"]: row for row in records(results, "terms")}
        compared = (records(results, name, scenario=self.scenario) for name in ("estimates", "crude"))
        by_term = grouped(chain(*compared), "term") if not results.study.synthesis else {}
        self._widths = {term: cells.narrowest(rows, self.scale.ratio) for term, rows in by_term.items()}
        self.exposure = spec.exposure or next(map(self.variable, self.terms()), "")

    def terms(self, *variables: str, main: bool = False) -> list[str]:
        """The estimated terms of these predictors, or of all; with `main`, without their interactions."""
        hidden = ("intercept", "site", "reference", *["interaction"] * main)
        rows = self._rows.values()
        return [
            row["term"] for row in rows if row["role"] not in hidden and (not variables or row["variable"] in variables)
        ]

    @property
    def leading_terms(self) -> list[str]:
        """What the study is about: the exposure or, if none is named, a predictor that loses values."""
        amputed = [amputation.variable or "" for amputation in self.results.study.amputations]
        terms = self.terms(*amputed) if amputed and not self.spec.exposure else []
        return (terms or self.terms(self.exposure))[:MOST_TERMS_SHOWN]

    def variable(self, term: str) -> str:
        return self._rows[term]["variable"]

    @property
    def outcome(self) -> str:
        """Died (yes vs no)"""
        levels, title = self.results.variables[self.spec.outcome].levels, self.labels.variable(self.spec.outcome)
        return f"{title} ({levels[1]} vs {levels[0]})" if len(levels) == 2 else title

    def contrast(self, term: str) -> str:
        """Smoking, yes vs no; Age, per unit"""
        row, title = self._rows[term], self.labels.term(term)
        if row["role"] == "level":
            variable = self.results.variables[row["variable"]]
            return f"{self.labels.variable(variable.name)}, {row['level']} vs {variable.levels[variable.reference]}"
        return f"{title}, per unit" if row["role"] == "linear" and not self.curved(row["variable"]) else title

    def condition(self, term: str) -> str:
        """Where a main effect holds, if its variable interacts."""
        row, places = self._rows[term], []
        for pair in () if row["by"] else self.spec.interactions:
            if row["variable"] in (pair.variable, pair.by):
                other = self.results.variables[pair.by if row["variable"] == pair.variable else pair.variable]
                level = other.levels[other.reference] if other.categorical else "0"
                places.append(f"{self.labels.variable(other.name)} is {level}")
        return f", where {listed(places)}" if places else ""

    def method(self, label: str) -> str:
        return self.labels.method(label) if self.scenario == "observed" else self.labels.scenario("reference")

    def phrase(self, row: Row, width: float | None = None) -> str:
        """1.52 (95% CI 1.10 to 2.08)"""
        if not cells.known(row["estimate"]):
            return "not estimable"
        return "{} (95% CI {} to {})".format(*cells.interval_texts(*self._interval(row, width)))

    def _interval(self, row: Row, width: float | None) -> tuple[float, float, float, bool, float]:
        """A term has the same decimals wherever it appears."""
        width = self._widths.get(row["term"], math.nan) if width is None else width
        return row["estimate"], row["lower"], row["upper"], self.scale.ratio, width

    def single_tests(self) -> set[str]:
        """The joint tests that hold one term, and so only repeat its p-value."""
        estimated = (self._rows[term] for term in self.terms())
        tests = grouped(estimated, "variable", "by")
        return {f"{name}:{by}" if by else name for (name, by), members in tests.items() if len(members) == 1}

    def interacts(self, term: str) -> bool:
        return self._rows[term]["role"] == "interaction"

    def curved(self, variable: str) -> bool:
        return variable in self.spec.squares or variable in self.spec.splines

    def cell(self, row: Row | None, width: float | None = None) -> Cell:
        return cells.interval(*self._interval(row, width)) if row else cells.ABSENT

    def point(self, row: Row, series: int, size: float = 1, width: float | None = None) -> Point:
        return Point(row["estimate"], row["lower"], row["upper"], series, text=self.cell(row, width).text, size=size)

    def panel(self, line: float | None = 0) -> Panel:
        return Panel(f"{self.scale.name.capitalize()} (95% CI)", line=line, ratio=self.scale.ratio)

    def table_rows(
        self,
        term_cells: Callable[[str], Sequence[Cell]],
        reference_cells: Sequence[Cell],
        test_cells: Callable[[str], Sequence[Cell]] = lambda test: (),
    ) -> list[TableRow]:
        """A row for each continuous predictor, and a group with its reference row for each other."""
        rows, width = [], len(reference_cells) + 1
        estimated = {self.variable(term) for term in self.terms()}  # not the site, although it has a reference row
        shown = (row for row in self._rows.values() if row["variable"] in estimated)
        for (variable, by), members in grouped(shown, "variable", "by").items():
            if len(members) == 1:
                rows.append(cells.row([self.labels.term(members[0]["term"]), *term_cells(members[0]["term"])], "group"))
                continue
            test = f"{variable}:{by}" if by else variable
            rows.append(cells.row([self.test_title(test), *test_cells(test)], "group", width))
            for member in members:
                shown_cells = reference_cells if member["role"] == "reference" else term_cells(member["term"])
                rows.append(cells.row([self._level_title(member), *shown_cells], "level"))
        return rows

    def test_title(self, test: str) -> str:
        for interaction in self.spec.interactions:
            if test == f"{interaction.variable}:{interaction.by}":
                return f"{self.labels.variable(interaction.variable)} × {self.labels.variable(interaction.by)}"
        variable = test.removesuffix(" (non-linear)")
        return self.labels.variable(variable) + test[len(variable) :]

    def _level_title(self, row: Row) -> str:
        if row["role"] == "linear":
            return "Linear term"
        if row["role"] == "curve":
            return cells.capitalised(self.labels.term(row["term"]).rpartition(", ")[2])
        if row["by"] and row["level"]:
            return f"{row['level']} × {self.labels.variable(row['by'])}: {row['by_level']}"
        return row["level"] or self.labels.term(row["term"])

    def footnotes(self) -> list[str]:
        """What a table of this model's estimates must say to stand alone."""
        spec, site = self.spec, self.results.study.data.site_column
        notes = [f"{self.scale.key} Outcome: {self.outcome}."]
        if any(row["role"] == "linear" for row in self._rows.values()):
            notes[0] += " Continuous predictors are per unit."
        if spec.sites:
            effects = "common-effect" if spec.sites == "common" else "random-effects"
            notes.append(f"Each site was fitted alone, and the sites were combined by {effects} meta-analysis.")
        elif site:
            notes.append(f"{'Stratified by' if spec.model == 'cox' else 'Adjusted for'} {self.labels.variable(site)}.")
        if spec.interactions:
            notes.append(INTERACTING)
        if spec.squares or spec.splines:
            notes.append("The terms of a curve have a meaning only together.")
        if spec.sites and (spec.squares or spec.splines or spec.interactions):
            notes.append("Each term was combined with its own weights, so do not add terms up.")
        return notes
