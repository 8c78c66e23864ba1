"""A stress test: how far the estimates move from their reference when values are removed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Floats, Integers, Row
from engine.report import cells
from engine.report.cells import known
from engine.report.document import Block, Cell, Chart, Drawing, Heading, Section, Table
from engine.report.figures.interval_plot import Panel, PlotRow, Point, interval_views
from engine.report.figures.plots import chart_of, paged, view_name
from engine.report.frames import distinct, grouped, indexed, records, table_of
from engine.report.labels import Labels
from engine.report.sections.amputation import failure_tables
from engine.report.sections.measures import PLACES, measures
from engine.report.sections.model import Model
from engine.results import Results

_FLIPPED = (
    "An inference is flipped when only one of the estimate and its reference is significant at 0.05, "
    "or both are with opposite signs."
)
_BOXES = "Markers are medians, thick lines the quartiles, and thin lines the 2.5th to 97.5th percentiles."
_QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)


def stress_section(results: Results, labels: Labels, model: Model | None) -> Section:
    blocks = _Stress(results, labels, model).blocks() if results.study.task == "stress_test" else ()
    return Section("What the missing values did", tuple(blocks))


class _Stress:
    def __init__(self, results: Results, labels: Labels, model: Model | None) -> None:
        self.results, self.labels, self.model = results, labels, model
        self.overall = measures(results)
        self.methods = sorted(distinct(self.overall, "method"), key=labels.method_index)
        self.names = {labels.method_index(method): labels.method(method) for method in self.methods}
        self.marks = labels.method_notes(self.methods)
        unit = f"on the scale of the {model.scale.own}" if model else "on the scale of the thresholds"
        self.error = f"An error is the estimate minus its reference, the estimate before removal, {unit}."

    def blocks(self) -> Iterator[Block]:
        if self.overall:
            yield from self._by_term(self.model) if self.model else self._by_item()
        yield from failure_tables(self.results, self.labels)

    def _by_item(self) -> Iterator[Block]:
        by_group, errors = measures(self.results, "group"), _errors(self.results)
        groups = distinct(by_group, "group")
        subsets = {"": (self.overall, errors)}
        if len(groups) > 1:
            subsets = {"all groups": subsets[""]} | {
                self.labels.group(group): (rows, errors[errors["group"] == group])
                for group, rows in grouped(by_group, "group").items()
            }
        yield self._overall_table(self.overall)
        yield self._groups_chart(errors, groups)
        yield from self._method_charts(subsets, list(subsets)[:1], "Group")
        if len(groups) > 1:
            yield self._place_table(by_group, "group", self.labels.group)
        yield self._place_table(measures(self.results, "item"), "item", self.labels.variable)

    def _by_term(self, model: Model) -> Iterator[Block]:
        by_term = [row for row in measures(self.results, "term") if row["term"] in model.terms()]
        errors = dict(list(_errors(self.results).groupby("term", sort=False)))
        subsets = {model.contrast(term): (rows, errors[term]) for term, rows in grouped(by_term, "term").items()}
        leading = [model.contrast(term) for term in model.leading_terms]
        # Terms have units of their own, so a median over all of them would mean nothing.
        for term in model.leading_terms[:1]:
            yield self._overall_table([row for row in by_term if row["term"] == term], model.contrast(term))
        yield self._place_table(by_term, "term", self.labels.term)
        yield self._reference_chart(model, {term: errors[term] for term in distinct(by_term, "term")}, leading)
        yield from self._method_charts(subsets, leading[:1], "Term")

    def _overall_table(self, measured: list[Row], subject: str = "") -> Table:
        rows, decimals = [], error_decimals(measured)
        for (scenario, rate), members in grouped(measured, "scenario", "rate").items():
            rows.append(cells.row([self.labels.scenario(scenario, rate)], "group", 6))
            for row in members:
                counts = cells.count(row["median_error_used"]), cells.count(row["failures"])
                error, flipped = _error_cells(row, decimals)
                shown = [error, cells.number(row["median_absolute_error"], decimals), flipped, *counts]
                rows.append(cells.row([self.labels.method(row["method"]), *shown], "level"))
        titles = ("Median error", "Median absolute error", "Flipped", "Estimates", "Not estimable")
        footnotes = [f"{self.error} {_FLIPPED}", *self.marks]
        headings = (Heading("Scenario and method", "left"), *map(Heading, titles))
        title = "Errors and flipped inferences" + f": {subject}" * bool(subject)
        return Table("errors", title, headings, tuple(rows), tuple(footnotes))

    def _place_table(self, measured: list[Row], place: str, title: Callable[[str], str]) -> Table:
        # Each term has its own unit; items and groups share one.
        decimals = {
            name: error_decimals(own if self.model else measured) for name, own in grouped(measured, place).items()
        }
        rows = []
        for (scenario, rate), members in grouped(measured, "scenario", "rate").items():
            rows.append(cells.row([self.labels.scenario(scenario, rate)], "group", 1 + 2 * len(self.methods)))
            for name, at_place in grouped(members, place).items():
                found = indexed(at_place, "method")
                shown = [cell for method in self.methods for cell in _error_cells(found.get(method), decimals[name])]
                rows.append(cells.row([title(name), *shown], "level"))
        headings = (
            Heading(f"Scenario and {place}", "left"),
            *(Heading(text, spanner=name) for name in self.names.values() for text in ("Median error", "Flipped")),
        )
        footnotes = [self.error, *self.marks]
        if len(distinct(measured, "scenario", "method")) < len(distinct(measured, "scenario")) * len(self.methods):
            footnotes.append("A blank means that the method was not run in that scenario.")
        heading = f"Errors and flipped inferences by {place}"
        return Table(f"errors-by-{place}", heading, headings, tuple(rows), tuple(footnotes))

    def _box_rows(self, errors: pd.DataFrame, column: str, place: Callable[[str, Point], Point]) -> list[PlotRow]:
        """A row for each scenario, and in it a box for each value of `column`, which `place` puts in its place."""
        boxes: dict[tuple[str, float], list[Point]] = {}
        values = errors["error"].to_numpy()
        for (scenario, rate, name), rows in _positions(errors, "scenario", "rate", column):
            boxes.setdefault((scenario, rate), []).append(place(name, _box(values[rows])))
        return [PlotRow(self.labels.scenario(*scenario), points) for scenario, points in boxes.items()]

    def _as_method(self, decimals: int, method: str, box: Point) -> Point:
        text = cells.fixed(box.value, decimals) if known(box.value) else cells.NOT_ESTIMABLE.text
        return replace(box, series=self.labels.method_index(method), text=text)

    def _as_group(self, method: str, groups: Sequence[str], group: str, box: Point) -> Point:
        return replace(box, series=self.labels.method_index(method), panel=groups.index(group))

    def _groups_chart(self, errors: pd.DataFrame, groups: list[str]) -> Chart:
        views: dict[str, dict[str, Drawing]] = {}
        for method in self.methods:
            mine = errors[errors["method"] == method]
            for part, shown in paged(groups, 3).items():
                rows = self._box_rows(mine[mine["group"].isin(shown)], "group", partial(self._as_group, method, shown))
                panels = [Panel("Error", self.labels.group(group)) for group in shown]
                name = view_name(self.labels.method(method), part)
                views[name] = interval_views(rows, panels, {}, same_scale=True)
        printed = list(views)[: len(paged(groups, 3))]
        caption = " ".join([self.error, _BOXES, *self.marks])
        return chart_of("errors-by-group", "Errors by grouping variable", caption, views, "Method", printed)

    def _method_charts(
        self, subsets: dict[str, tuple[list[Row], pd.DataFrame]], printed: list[str], switch: str
    ) -> Iterator[Chart]:
        boxes, flips = {}, {}
        for name, (measured, errors) in subsets.items():
            rows = self._box_rows(errors, "method", partial(self._as_method, error_decimals(measured)))
            boxes[name] = interval_views(rows, [Panel("Error")], self.names)
            rows = [
                PlotRow(self.labels.scenario(*scenario), [self._flips(row) for row in members])
                for scenario, members in grouped(measured, "scenario", "rate").items()
            ]
            flips[name] = interval_views(rows, [Panel("Inferences flipped (%)", line=None, bars=True)], self.names)
        caption = " ".join([self.error, _BOXES, *self.marks])
        yield chart_of("errors-by-method", "Error by method", caption, boxes, switch, printed)
        caption = " ".join([_FLIPPED, *self.marks])
        yield chart_of("flips-by-method", "Inferences flipped, by method", caption, flips, switch, printed)

    def _flips(self, row: Row) -> Point:
        share, series = row["flipped"], self.labels.method_index(row["method"])
        return Point(100 * share, 0, 100 * share, series, text=cells.percent(share).text)

    def _reference_chart(self, model: Model, terms: dict[str, pd.DataFrame], printed: list[str]) -> Chart:
        views, once = {}, self.results.study.repetitions == 1
        references = indexed(records(self.results, "estimates", scenario="reference"), "term")
        series, before = self.labels.reference_index, self.labels.scenario("reference")
        for term, estimates in terms.items():
            reference = references[term]
            rows = {before: [model.point(reference, series)]}
            values = estimates[["estimate", "lower", "upper"]].to_numpy()
            for (scenario, rate, method), positions in _positions(estimates, "scenario", "rate", "method"):
                made = values[positions][~np.isnan(values[positions]).any(axis=1)]
                typical = np.median(made, axis=0).tolist() if len(made) else [np.nan] * 3
                row = dict(zip(("estimate", "lower", "upper"), typical, strict=True)) | {"term": term}
                point = model.point(row, self.labels.method_index(method))
                rows.setdefault(self.labels.scenario(scenario, rate), []).append(point)
            panel = model.panel(reference["estimate"] if known(reference["estimate"]) else None)
            plot_rows = [PlotRow(label, points, bold=not at) for at, (label, points) in enumerate(rows.items())]
            views[model.contrast(term)] = interval_views(plot_rows, [panel], {series: before} | self.names)
        medians = [] if once else ["Estimates and limits are medians over the repetitions."]
        caption = " ".join(["The dashed line is the estimate before removal.", *medians, *self.marks])
        return chart_of("estimates-and-reference", "Estimates beside their reference", caption, views, "Term", printed)


def error_decimals(rows: Sequence[Row]) -> int:
    """One precision for errors that are compared with each other."""
    sizes = [row["median_absolute_error"] for row in rows if known(row["median_absolute_error"])]
    return cells.decimals_for(max(sizes, default=0), least=3)


def _error_cells(row: Row | None, decimals: int) -> tuple[Cell, Cell]:
    if not row:
        return cells.EMPTY, cells.EMPTY
    if not known(row["median_error"]):
        return cells.NOT_ESTIMABLE, cells.ABSENT
    return cells.number(row["median_error"], decimals), cells.percent(row["flipped"])


def _errors(results: Results) -> pd.DataFrame:
    estimates = table_of(results, "estimates")
    is_reference = estimates["scenario"] == "reference"
    reference = estimates.loc[is_reference, [*PLACES, "estimate"]].rename(columns={"estimate": "reference"})
    paired = estimates[~is_reference].merge(reference, "left", list(PLACES))
    return paired.assign(error=paired["estimate"] - paired["reference"])


def _positions(frame: pd.DataFrame, *columns: str) -> list[tuple[Any, Integers]]:
    """Each combination of values with the positions of its rows, in order of first appearance."""
    return sorted(frame.groupby(list(columns), sort=False).indices.items(), key=lambda pair: pair[1][0])


def _box(errors: Floats) -> Point:
    made = errors[~np.isnan(errors)]
    lower, first, median, third, upper = np.quantile(made, _QUANTILES).tolist() if len(made) else [np.nan] * 5
    return Point(median, lower, upper, box=(first, third))
