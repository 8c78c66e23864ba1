"""A stress test: how far the estimates move from their reference when values are removed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from engine.report import cells
from engine.report.cells import known
from engine.report.document import Block, Cell, Chart, Table
from engine.report.figures.interval_plot import Panel, PlotRow, Point, interval_views
from engine.report.figures.plots import chart_of, paged, view_name
from engine.report.frames import distinct, grouped, indexed
from engine.report.labels import Labels, rate_text
from engine.report.sections.amputation import failure_table
from engine.report.sections.measures import MOST_METHODS, PLACES, Performance, highest_rates, measures
from engine.results import Results
from engine.wording import counted, listed

_FLIPPED = (
    "An inference is flipped when only one of the estimate and its reference is significant at 0.05, "
    "or both are with opposite signs."
)
_BOXES = "Markers are medians, thick lines the quartiles, and thin lines the 2.5th to 97.5th percentiles."
_QUANTILES = [0.025, 0.25, 0.5, 0.75, 0.975]


class StressTest:
    def __init__(self, results: Results, labels: Labels, scale: str) -> None:
        self.results, self.labels = results, labels
        self.overall = measures(results)
        self.methods = sorted(distinct(self.overall, "method"), key=labels.method_index)
        self.marks = labels.method_notes(self.methods)
        self.error = (
            f"An error is the estimate minus its reference, the estimate before removal, on the scale of the {scale}."
        )
        self.caption = cells.joined(self.error, _BOXES, *self.marks)

    def section(self, blocks: Iterable[Block]) -> dict[str, Iterable[Block]]:
        shown = blocks if self.overall else ()
        return {"What the missing values did": [*shown, failure_table(self.results, self.labels)]}

    def errors(self) -> pd.DataFrame:
        estimates = self.results.tables["estimates"]
        is_reference = estimates["scenario"] == "reference"
        reference = estimates.loc[is_reference, [*PLACES, "estimate"]].rename(columns={"estimate": "reference"})
        paired = estimates[~is_reference].merge(reference, "left", list(PLACES))
        return paired.assign(error=paired["estimate"] - paired["reference"])

    def findings(self, measured: list[Performance], subject: str) -> Iterator[str]:
        for rows in highest_rates(measured):
            made = [row for row in rows if known(row["median_error"].value)][:MOST_METHODS]
            errors = listed(
                f"{cells.fixed(row['median_error'].value, _decimals(made))} {self.labels.with_method(row['method'])} "
                f"({cells.percent(row['flipped'].value, 0).text} of inferences flipped)"
                for row in made
            )
            yield cells.joined(
                f"{self.labels.scenario(rows[0]['scenario'])}, with {rate_text(rows[0]['rate'])} of the eligible "
                f"values removed: the median error in {subject} is {errors or 'not estimable'}.",
                self._items_covered(rows[0]["scenario"], rows[0]["rate"]) if made else "",
            )

    def _items_covered(self, scenario: str, rate: float) -> str:
        """Where most people have an item's lowest score, no value lies below its median, and the item drops out."""
        rows = [row for row in measures(self.results, "item") if (row["scenario"], row["rate"]) == (scenario, rate)]
        items, covered = distinct(rows, "item"), distinct((r for r in rows if known(r["median_error"].value)), "item")
        if len(covered) == len(items):
            return ""
        return (
            f"This rests on {len(covered)} of {counted(len(items), 'item')} "
            f"({listed(map(self.labels.variable, covered), most=4)}): the rest gave no estimate."
        )

    def item_blocks(self) -> Iterator[Block]:
        by_group, errors = measures(self.results, "group"), self.errors()
        groups = distinct(by_group, "group")
        subsets = {"all groups" if len(groups) > 1 else "": (self.overall, errors)}
        if len(groups) > 1:
            for group, rows in grouped(by_group, "group").items():
                subsets[self.labels.group(group)] = rows, errors[errors["group"] == group]
        yield self.overall_table(self.overall)
        yield self._groups_chart(errors, groups)
        yield from self.method_charts(subsets, list(subsets)[:1], "Group")
        if len(groups) > 1:
            yield self.place_table(by_group, "group", self.labels.group)
        yield self.place_table(measures(self.results, "item"), "item", self.labels.variable)

    def overall_table(self, measured: list[Performance], subject: str = "") -> Table:
        rows, decimals = [], _decimals(measured)
        for row in measured:
            counts = cells.count(row["median_error"].used), cells.count(row["failures"].value)
            (error, flipped), scenario = _error_cells(row, decimals), self.labels.scenario(row["scenario"], row["rate"])
            shown = [error, cells.number(row["median_absolute_error"].value, decimals), flipped, *counts]
            rows.append(cells.row([self.labels.method(row["method"]), *shown], under=scenario))
        titles = ("Median error", "Median absolute error", "Flipped", "Estimates", "Not estimable")
        title = "Errors and flipped inferences" + (f": {subject}" if subject else "")
        footnotes = f"{self.error} {_FLIPPED}", *self.marks
        return cells.table("errors", title, ["Scenario and method", *titles], rows, *footnotes)

    def place_table(self, measured: list[Performance], place: str, label: Callable[[str], str]) -> Table:
        # Each term has its own unit; items and groups share one.
        rows, by_place = [], grouped(measured, place)
        for (scenario, rate, name), members in grouped(measured, "scenario", "rate", place).items():
            found, decimals = indexed(members, "method"), _decimals(by_place[name] if place == "term" else measured)
            shown = [cell for method in self.methods for cell in _error_cells(found.get(method), decimals)]
            rows.append(cells.row([label(name), *shown], under=self.labels.scenario(scenario, rate)))
        headings = cells.spanning(map(self.labels.method, self.methods), ("Median error", "Flipped"))
        footnotes = [self.error, *self.marks]
        if len(distinct(measured, "scenario", "method")) < len(distinct(measured, "scenario")) * len(self.methods):
            footnotes.append("A blank means that the method was not run in that scenario.")
        title = f"Errors and flipped inferences by {place}"
        return cells.table(f"errors-by-{place}", title, [f"Scenario and {place}", *headings], rows, *footnotes)

    def _box_rows(self, errors: pd.DataFrame, decimals: int | None = None, groups: Sequence[str] = ()) -> list[PlotRow]:
        """A row for each scenario with a box for each method: by its median's value, or in a panel for each group."""
        boxes: dict[str, list[Point]] = {}
        places = ["scenario", "rate", "method", *(["group"] if groups else [])]
        for (scenario, rate, method, *group), values in errors.groupby(places, sort=False)["error"]:
            lower, first, median, third, upper = values.quantile(_QUANTILES)
            text = cells.number(median, decimals).text if known(median) else cells.NOT_ESTIMABLE.text
            box = Point(median, lower, upper, self.labels.method_index(method), box=(first, third))
            box = replace(box, panel=groups.index(*group)) if groups else replace(box, text=text)
            boxes.setdefault(self.labels.scenario(scenario, rate), []).append(box)
        return [PlotRow(scenario, points) for scenario, points in boxes.items()]

    def _groups_chart(self, errors: pd.DataFrame, groups: list[str]) -> Chart:
        views = {}
        for method in self.methods:
            mine = errors[errors["method"] == method]
            for part, shown in paged(groups, 3).items():
                rows = self._box_rows(mine[mine["group"].isin(shown)], groups=shown)
                panels = [Panel("Error", self.labels.group(group)) for group in shown]
                views[view_name(self.labels.method(method), part)] = interval_views(rows, panels, {}, same_scale=True)
        printed = list(views)[: len(paged(groups, 3))]
        return chart_of("errors-by-group", "Errors by grouping variable", self.caption, views, "Method", printed)

    def method_charts(
        self, subsets: dict[str, tuple[list[Performance], pd.DataFrame]], printed: list[str], switch: str
    ) -> Iterator[Chart]:
        boxes, flips, names = {}, {}, self.labels.legend(self.methods)
        for name, (measured, errors) in subsets.items():
            boxes[name] = interval_views(self._box_rows(errors, _decimals(measured)), [Panel("Error")], names)
            rows = [
                PlotRow(self.labels.scenario(*scenario), [self._flips(row) for row in members])
                for scenario, members in grouped(measured, "scenario", "rate").items()
            ]
            flips[name] = interval_views(rows, [Panel("Inferences flipped (%)", line=None, bars=True)], names)
        yield chart_of("errors-by-method", "Error by method", self.caption, boxes, switch, printed)
        caption = cells.joined(_FLIPPED, *self.marks)
        yield chart_of("flips-by-method", "Inferences flipped, by method", caption, flips, switch, printed)

    def _flips(self, row: Performance) -> Point:
        share, series = row["flipped"].value, self.labels.method_index(row["method"])
        return Point(100 * share, 0, 100 * share, series, text=cells.percent(share).text)


def _decimals(rows: Sequence[Performance]) -> int:
    """One precision for errors that are compared with each other."""
    return cells.decimals_for(cells.largest(row["median_absolute_error"].value for row in rows), least=3)


def _error_cells(row: Performance | None, decimals: int) -> tuple[Cell, Cell]:
    if not row:
        return cells.EMPTY, cells.EMPTY
    if not known(row["median_error"].value):
        return cells.NOT_ESTIMABLE, cells.ABSENT
    return cells.number(row["median_error"].value, decimals), cells.percent(row["flipped"].value)
