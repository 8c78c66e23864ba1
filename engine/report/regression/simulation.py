"""A simulation: how each method performs against the truth."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from engine.arrays import Floats
from engine.regression.terms import INTERCEPT
from engine.report import cells
from engine.report.document import Block, Cell, Chart, Drawing, Heading, Table
from engine.report.figures.interval_plot import Panel, PlotRow, Point, interval_views
from engine.report.figures.plots import (
    chart_of,
    paged,
    panel_grid,
    series_key,
)
from engine.report.figures.style import INK, Axes, series
from engine.report.frames import distinct, grouped, indexed, records, table_of
from engine.report.regression.model import Model
from engine.report.sections.amputation import failure_table
from engine.report.sections.measures import Measure, Performance, measures
from engine.tables.simulation import TruthRow

Z = 1.96  # for Monte Carlo intervals
_MOST_SCENARIOS_PRINTED = 3
_FEWEST_FOR_A_CURVE = 10


def _scenarios(model: Model) -> dict[str, list[Performance]]:
    """Each scenario's measures by term, after those of the same data before removal."""
    measured = grouped(measures(model.results, "term"), "scenario", "rate")
    reference = measured.pop(("reference", None), [])
    if not measured:
        return {"Nothing removed": reference} if reference else {}
    return {model.labels.scenario(*scenario): reference + rows for scenario, rows in measured.items()}


def method_title(model: Model, row: Performance) -> str:
    if row["scenario"] != "reference":
        return model.labels.method(row["method"])
    return model.labels.scenario("reference") if model.results.record.amputations else "Complete data"


def _series(model: Model, row: Performance) -> int:
    return model.labels.reference_index if row["scenario"] == "reference" else model.labels.method_index(row["method"])


def simulation_blocks(model: Model) -> Iterator[Block]:
    truth = {row["term"]: row["value"] for row in records(model.results, TruthRow)}
    measured = _scenarios(model)
    for number, (scenario, rows) in enumerate(measured.items(), 1):
        yield _performance_table(model, f"performance-{number}" if number > 1 else "performance", scenario, rows, truth)
    if measured:
        if model.results.record.repetitions >= _FEWEST_FOR_A_CURVE:
            yield _distribution_chart(model, measured, truth)
        yield _bias_chart(model, measured)
    yield failure_table(model.results, model.labels)


def _performance_table(
    model: Model, name: str, scenario: str, measured: list[Performance], truth: dict[str, float]
) -> Table:
    # The sites' own intercepts are no estimands, and there may be dozens.
    measured = [row for row in measured if row["term"] in (*model.terms(), INTERCEPT)]
    rows, by_term = [], grouped(measured, "term")
    counts = ("Used", "Failed") if any(row["failures"].value for row in measured) else ()
    for term in [term for term in dict.fromkeys([*model.terms(), *by_term]) if term in by_term]:
        decimals = cells.decimals_for(cells.largest(row["empirical_se"].value for row in by_term[term]), least=3)
        title = f"{model.labels.term(term)} (true value {cells.number(truth[term], decimals).text})"
        for row in by_term[term]:
            used = [cells.count(row["bias"].used), cells.count(row["failures"].value)] if counts else []
            rows.append(cells.row([method_title(model, row), *_performance(row, decimals), *used], under=title))
    columns = {
        "Accuracy": ("Mean estimate", "Bias (MCSE)", "Relative bias, % (MCSE)", "RMSE (MCSE)"),
        "Precision": ("Empirical SE (MCSE)", "Model SE (MCSE)", "Coverage, % (MCSE)"),
        "Repetitions": counts,
    }
    headings = [Heading(text, spanner=spanner) for spanner, texts in columns.items() for text in texts]
    note = (
        f"On the scale of the {model.own_scale}. MCSE, Monte Carlo standard error; RMSE, root mean squared error; "
        "SE, standard error. Coverage is of 95% intervals. Relative bias is large wherever the true value is near zero."
    )
    if not counts:
        note += f" All {model.results.record.repetitions:,} repetitions gave an estimate."
    if any(min(row["model_se"].used, row["coverage"].used) < row["bias"].used for row in measured):
        note += " A measure that used fewer repetitions than the rest gives its own number, n."
    marks = model.labels.method_notes(distinct(measured, "method"))
    return cells.table(name, f"Performance: {scenario}", ["Term and method", *headings], rows, note, *marks)


def _performance(row: Performance, decimals: int) -> list[Cell]:
    def shown(measure: Measure, places: int = decimals, factor: float = 1) -> Cell:
        cell = cells.with_error(factor * measure.value, factor * measure.mcse, places)
        return cell if measure.used == row["bias"].used else replace(cell, text=f"{cell.text} n = {measure.used:,.0f}")

    mean = cells.number(row["mean_estimate"].value, decimals) if row["bias"].used else cells.NOT_ESTIMABLE
    accuracy = mean, shown(row["bias"]), shown(row["relative_bias"], 1), shown(row["rmse"])
    return [*accuracy, shown(row["empirical_se"]), shown(row["model_se"]), shown(row["coverage"], 1, 100)]


def _bias_chart(model: Model, measured: dict[str, list[Performance]]) -> Chart:
    def points(row: Performance) -> Iterator[Point]:
        bias, coverage, look = row["bias"], row["coverage"], _series(model, row)
        yield Point(bias.value, bias.value - Z * bias.mcse, bias.value + Z * bias.mcse, look)
        lower, upper = _wilson(coverage.value, coverage.used)
        yield Point(100 * coverage.value, 100 * lower, 100 * upper, look, panel=1)

    views = {}
    for scenario, rows in measured.items():
        by_term = grouped(rows, "term")
        plot_rows = [
            PlotRow(model.labels.term(term), [point for row in by_term.get(term, ()) for point in points(row)])
            for term in model.terms()
        ]
        names = {_series(model, row): method_title(model, row) for row in rows}
        views[scenario] = interval_views(plot_rows, [Panel("Bias"), Panel("Coverage (%)", line=95)], names)
    caption = (
        f"Bias is on the scale of the {model.own_scale}. Lines are 95% Monte Carlo intervals. "
        "A method that works has intervals that mostly cross the dashed lines, at no bias and at 95% coverage."
    )
    caption = cells.joined(caption, *model.labels.method_notes(model.results.record.imputations))
    printed = list(views)[-_MOST_SCENARIOS_PRINTED:]
    return chart_of("bias-and-coverage", "Bias and coverage", caption, views, "Scenario", printed)


def _wilson(share: float, count: float) -> tuple[float, float]:
    """Limits that keep a width when every interval, or none, covered the truth."""
    centre, margin = share * count + Z**2 / 2, Z * (count * share * (1 - share) + Z**2 / 4) ** 0.5
    return (centre - margin) / (count + Z**2), (centre + margin) / (count + Z**2)


def _distribution_chart(model: Model, measured: dict[str, list[Performance]], truth: dict[str, float]) -> Chart:
    runs = {scenario: list(indexed(rows, "scenario", "method").values()) for scenario, rows in measured.items()}
    key = series_key({_series(model, row): method_title(model, row) for rows in runs.values() for row in rows})
    views: dict[str, dict[str, Drawing]] = {}
    for term, (part, titles) in product(model.terms(), paged(list(runs), 6).items()):
        panels = [(title, partial(_draw_distributions, model, term, truth[term], runs[title])) for title in titles]
        drawing = panel_grid(panels, 2, 1.9, key, (f"Estimated {model.own_scale}", ""))
        views.setdefault(model.labels.term(term), {})[part] = drawing
    caption = "Smoothed densities of the estimates over the repetitions. The vertical line is the true value."
    caption = cells.joined(caption, *model.labels.method_notes(model.results.record.imputations))
    printed = map(model.labels.term, model.leading_terms)
    return chart_of("sampling-distributions", "Sampling distributions", caption, views, "Term", printed)


def _draw_distributions(model: Model, term: str, truth: float, runs: list[Performance], axes: Axes) -> None:
    estimates = table_of(model.results, "estimates", term=term).dropna(subset="estimate")
    low, high = np.quantile([truth, *estimates["estimate"]], [0.002, 0.998])
    margin = 0.15 * (high - low) or 1
    grid = np.linspace(min(low, truth) - margin, max(high, truth) + margin, 240)
    for run in runs:
        mine = (estimates["scenario"] == run["scenario"]) & (estimates["method"] == run["method"])
        if cells.known(run["rate"]):
            mine &= estimates["rate"] == run["rate"]
        if mine.sum() > 1:
            density = _density(estimates["estimate"][mine].to_numpy(), grid)
            axes.plot(grid, density, markevery=[int(density.argmax())], **series(_series(model, run)).keywords)
    axes.axvline(truth, color=INK, linewidth=0.8)
    axes.set(yticks=[], ylim=(0, None))
    axes.spines["left"].set_visible(False)


def _density(values: Floats, grid: Floats) -> Floats:
    """A normal kernel, on values counted at the grid's points, with a width that wild estimates do not inflate."""
    step = grid[1] - grid[0]
    counts, _ = np.histogram(values, len(grid), (grid[0] - step / 2, grid[-1] + step / 2))
    first, third = np.quantile(values, [0.25, 0.75])
    width = max(1.06 * (third - first) / 1.349 * len(values) ** -0.2, step)
    return np.exp(-0.5 * ((grid[:, None] - grid) / width) ** 2) @ counts / (len(values) * width * np.sqrt(2 * np.pi))
