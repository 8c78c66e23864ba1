"""How a regression is spoken of: its scale, its outcome, and its terms in the order of a table."""

import math
from collections.abc import Callable, Iterator, Sequence

from engine.record.regression import RegressionRecord
from engine.report import cells
from engine.report.document import Cell, TableRow
from engine.report.figures.interval_plot import Panel, Point
from engine.report.frames import Row, grouped, records
from engine.report.labels import Labels
from engine.results import Results
from engine.tables.common import EstimateRow
from engine.tables.regression import CrudeRow, SensitivityRow, SiteRow, TermRow
from engine.wording import listed

MOST_TERMS_SHOWN = 4  # in the summary, and as figures of their own

Estimated = EstimateRow | SiteRow | SensitivityRow


class Model:
    def __init__(self, results: Results, labels: Labels, record: RegressionRecord) -> None:
        self.results, self.labels, self.record = results, labels, record
        self.scale = scale = record.family.scale
        self.own_scale = f"log {scale.name}" if scale.ratio else scale.name
        self.heading = f"{scale.short} (95% CI)"
        self.key = f"{scale.short}, {scale.name}; CI, confidence interval."
        self.curves = {*record.squares, *record.knots}
        self.scenario = "reference" if results.record.simulated else "observed"
        self.term_rows = labels.terms
        compared = [] if results.record.synthesis else [*self.rows(EstimateRow), *self.rows(CrudeRow)]
        self._widths = {term: cells.narrowest(rows, scale.ratio) for term, rows in grouped(compared, "term").items()}

    def rows(self, row_type: type[Row], **where: object) -> list[Row]:
        """Of the data from which no value was removed."""
        return records(self.results, row_type, scenario=self.scenario, **where)

    def terms(self, *variables: str) -> list[str]:
        """The estimated terms of these predictors, or of all."""
        estimated = (row for row in self.term_rows.values() if row["role"] not in ("intercept", "site", "reference"))
        return [row["term"] for row in estimated if not variables or row["variable"] in variables]

    @property
    def leading_terms(self) -> list[str]:
        """What the study is about: the exposure or, if none is named, a predictor that loses values."""
        amputed = [amputation.variable for amputation in self.results.record.amputations]
        terms = self.terms(*amputed) if amputed and not self.record.exposure_named else []
        return (terms or self.terms(self.record.exposure))[:MOST_TERMS_SHOWN]

    @property
    def outcome(self) -> str:
        """Died (yes vs no)"""
        levels, title = self.results.variables[self.record.outcome].levels, self.labels.variable(self.record.outcome)
        return f"{title} ({levels[1]} vs {levels[0]})" if len(levels) == 2 else title

    def contrast(self, term: str) -> str:
        """Smoking, yes vs no; Age, per unit"""
        row, title = self.term_rows[term], self.labels.term(term)
        name = row["variable"]
        if row["role"] == "level":
            return f"{self.labels.variable(name)}, {row['level']} vs {self.record.references[name]}"
        return f"{title}, per unit" if row["role"] == "linear" and name not in self.curves else title

    def partners(self, term: str) -> list[str]:
        """What a main effect's variable interacts with."""
        row = self.term_rows[term]
        pairs = [pair for pair in self.record.interactions if row["variable"] in pair and not row["by"]]
        return [second if row["variable"] == first else first for first, second in pairs]

    def holds_at_zero(self, term: str) -> bool:
        return any(other not in self.record.references for other in self.partners(term))

    def _where(self, term: str) -> str:
        references = self.record.references
        places = [f"{self.labels.variable(other)} is {references.get(other, '0')}" for other in self.partners(term)]
        return f", where {listed(places)}" if places else ""

    def main_effect(self, term: str) -> str:
        """As `contrast`, and where it holds if its variable interacts."""
        return self.contrast(term) + self._where(term)

    def method(self, label: str) -> str:
        return self.labels.method(label) if self.scenario == "observed" else self.labels.scenario("reference")

    def phrase(self, row: Estimated, width: float | None = None) -> str:
        """1.52 (95% CI 1.10 to 2.08)"""
        if not cells.known(row["estimate"]):
            return "not estimable"
        return "{} (95% CI {} to {})".format(*cells.interval_texts(*self._interval(row, width)))

    def _interval(self, row: Estimated, width: float | None) -> tuple[float, float, float, bool, float]:
        """A term has the same decimals wherever it appears."""
        width = self._widths.get(row["term"], math.nan) if width is None else width
        return row["estimate"], row["lower"], row["upper"], self.scale.ratio, width

    def cell(self, row: Estimated | None, width: float | None = None) -> Cell:
        return cells.interval(*self._interval(row, width)) if row else cells.ABSENT

    def point(self, row: Estimated, size: float = 1, width: float | None = None) -> Point:
        series, text = self.labels.method_index(row["method"]), self.cell(row, width).text
        return Point(row["estimate"], row["lower"], row["upper"], series, text=text, size=size)

    def panel(self, line: float | None = 0) -> Panel:
        return Panel(f"{self.scale.name.capitalize()} (95% CI)", line=line, ratio=self.scale.ratio)

    def table_rows(
        self,
        term_cells: Callable[[str], Sequence[Cell]],
        reference_cells: Sequence[Cell],
        test_cells: Callable[[str, str], Sequence[Cell]] = lambda variable, by: (),
        adjusted_only: bool = False,
    ) -> Iterator[TableRow]:
        """A row for each continuous predictor, and a group with its reference row for each other."""
        shown = (row for row in self.term_rows.values() if row["variable"] in self.record.predictors)
        for (variable, by), members in grouped(shown, "variable", "by").items():
            if len(members) == 1:
                term = members[0]["term"]
                where = self._where(term) if adjusted_only and self.holds_at_zero(term) else ""
                yield cells.row([self.labels.term(term) + where, *term_cells(term)], "group")
                continue
            yield cells.row([self.test_title(variable, by), *test_cells(variable, by)], "group")
            for member in members:
                shown_cells = reference_cells if member["role"] == "reference" else term_cells(member["term"])
                yield cells.row([self._level_title(member), *shown_cells], "level")

    def test_title(self, variable: str, by: str, part: str = "") -> str:
        title = " × ".join(self.labels.variable(name) for name in (variable, by) if name)
        return f"{title} ({part})" if part else title

    def _level_title(self, row: TermRow) -> str:
        if row["role"] in ("linear", "curve"):
            return cells.capitalised(row["part"] or "linear term")
        if row["by"] and row["level"]:
            return f"{row['level']} × {self.labels.variable(row['by'], row['by_level'], row['by_part'])}"
        return row["level"] or self.labels.term(row["term"])

    def footnotes(self) -> Iterator[str]:
        """What a table of this model's estimates must say to stand alone."""
        record, continuous = self.record, any(row["role"] == "linear" for row in self.term_rows.values())
        yield f"{self.key} Outcome: {self.outcome}." + (" Continuous predictors are per unit." if continuous else "")
        if record.sites:
            effects = "common-effect" if record.sites == "common" else "random-effects"
            yield f"Each site was fitted alone, and the sites were combined by {effects} meta-analysis."
        elif record.site:
            how = "Stratified by" if record.family.baseline_hazard else "Adjusted for"
            yield f"{how} {self.labels.variable(record.site)}."
        if record.interactions:
            yield "A predictor that interacts is shown at the other’s reference level, or at zero."
        if self.curves:
            yield "The terms of a curve have a meaning only together."
        if record.sites and (self.curves or record.interactions):
            yield "Each term was combined with its own weights, so do not add terms up."
