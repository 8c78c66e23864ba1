"""A simulation: how each method performs against the truth."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from engine.arrays import Floats, Row
from engine.regression.terms import INTERCEPT
from engine.report import cells
from engine.report.cells import known
from engine.report.document import Block, Cell, Chart, Drawing, Heading, Section, Table
from engine.report.figures.interval_plot import Panel, PlotRow, Point, interval_views
from engine.report.figures.plots import chart_of, grid_height, legend_height, paged, panels, series_legend
from engine.report.figures.style import INK, WIDTH, series
from engine.report.frames import distinct, grouped, indexed, records, table_of
from engine.report.sections.amputation import failure_tables
from engine.report.sections.measures import measures
from engine.report.sections.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Z = 1.96  # for Monte Carlo intervals
_MOST_SCENARIOS_PRINTED = 3
_FEWEST_FOR_A_CURVE = 10


def simulation_section(model: Model) -> Section:
    return Section("Performance of the methods", tuple(_blocks(model)) if model.results.study.synthesis else ())


def scenarios(model: Model) -> dict[str, list[Row]]:
    """Each scenario's measures by term, after those of the same data before removal."""
    measured = grouped(measures(model.results, "term"), "scenario", "rate")
    reference = measured.pop(("reference", None), [])
    if not measured:
        return {"Nothing removed": reference} if reference else {}
    return {model.labels.scenario(*scenario): reference + rows for scenario, rows in measured.items()}


def method_title(model: Model, row: Row) -> str:
    if row["scenario"] != "reference":
        return model.labels.method(row["method"])
    return model.labels.scenario("reference") if model.results.study.amputations else "Complete data"


def _series(model: Model, row: Row) -> int:
    return model.labels.reference_index if row["scenario"] == "reference" else model.labels.method_index(row["method"])


def _blocks(model: Model) -> Iterator[Block]:
    truth = {row["term"]: row["value"] for row in records(model.results, "truth")}
    measured = scenarios(model)
    for number, (scenario, rows) in enumerate(measured.items(), 1):
        yield _performance_table(model, f"performance-{number}" if number > 1 else "performance", scenario, rows, truth)
    if measured:
        if model.results.study.repetitions >= _FEWEST_FOR_A_CURVE:
            yield _distribution_chart(model, measured, truth)
        yield _bias_chart(model, measured)
    yield from failure_tables(model.results, model.labels)


def _performance_table(model: Model, name: str, scenario: str, measured: list[Row], truth: dict[str, float]) -> Table:
    # The sites' own intercepts are no estimands, and there may be dozens.
    measured = [row for row in measured if row["term"] in (*model.terms(), INTERCEPT)]
    rows, by_term = [], grouped(measured, "term")
    counts = ("Used", "Failed") if any(row["failures"] for row in measured) else ()
    width = 8 + len(counts)
    for term in [term for term in dict.fromkeys([*model.terms(), *by_term]) if term in by_term]:
        spread = max((row["empirical_se"] for row in by_term[term] if known(row["empirical_se"])), default=0)
        decimals = cells.decimals_for(spread, least=3)
        title = f"{model.labels.term(term)} (true value {cells.number(truth[term], decimals).text})"
        rows.append(cells.row([title], "group", width))
        for row in by_term[term]:
            rows.append(cells.row([method_title(model, row), *_performance(row, decimals)[: width - 1]], "level"))
    accuracy = ("Mean estimate", "Bias (MCSE)", "Relative bias, % (MCSE)", "RMSE (MCSE)")
    precision = ("Empirical SE (MCSE)", "Model SE (MCSE)", "Coverage, % (MCSE)")
    headings = (
        Heading("Term and method", "left"),
        *(Heading(text, spanner="Accuracy") for text in accuracy),
        *(Heading(text, spanner="Precision") for text in precision),
        *(Heading(text, spanner="Repetitions") for text in counts),
    )
    footnotes = (
        f"On the scale of the {model.scale.own}. MCSE, Monte Carlo standard error; RMSE, root mean squared error; "
        "SE, standard error. Coverage is of 95% intervals. Relative bias is large wherever the true value is near zero."
        + f" All {model.results.study.repetitions:,} repetitions gave an estimate." * (not counts)
        + " A measure that used fewer repetitions than the rest gives its own number, n."
        * any(min(row["model_se_used"], row["coverage_used"]) < row["bias_used"] for row in measured),
        *model.labels.method_notes(distinct(measured, "method")),
    )
    return Table(name, f"Performance: {scenario}", headings, tuple(rows), footnotes)


def _performance(row: Row, decimals: int) -> list[Cell]:
    def measure(name: str, places: int = decimals, factor: float = 1) -> Cell:
        cell, used = cells.with_error(factor * row[name], factor * row[f"{name}_mcse"], places), row[f"{name}_used"]
        return cell if used == row["bias_used"] else Cell(f"{cell.text} n = {used:,.0f}", cell.value, cell.details)

    return [
        cells.number(row["mean_estimate"], decimals) if row["bias_used"] else cells.NOT_ESTIMABLE,
        measure("bias"),
        measure("relative_bias", 1),
        measure("rmse"),
        measure("empirical_se"),
        measure("model_se"),
        measure("coverage", 1, 100),
        cells.count(row["bias_used"]),
        cells.count(row["failures"]),
    ]


def _bias_chart(model: Model, measured: dict[str, list[Row]]) -> Chart:
    def points(row: Row) -> Iterator[Point]:
        margin, look = Z * row["bias_mcse"], _series(model, row)
        yield Point(row["bias"], row["bias"] - margin, row["bias"] + margin, look)
        lower, upper = _wilson(row["coverage"], row["coverage_used"])
        yield Point(100 * row["coverage"], 100 * lower, 100 * upper, look, panel=1)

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
        f"Bias is on the scale of the {model.scale.own}. Lines are 95% Monte Carlo intervals. "
        "A method that works has intervals that mostly cross the dashed lines, at no bias and at 95% coverage."
    )
    caption = " ".join([caption, *model.labels.method_notes([method.label for method in model.results.study.methods])])
    printed = list(views)[-_MOST_SCENARIOS_PRINTED:]
    return chart_of("bias-and-coverage", "Bias and coverage", caption, views, "Scenario", printed)


def _wilson(share: float, count: float) -> tuple[float, float]:
    """Limits that keep a width when every interval, or none, covered the truth."""
    centre, margin = share * count + Z**2 / 2, Z * (count * share * (1 - share) + Z**2 / 4) ** 0.5
    return (centre - margin) / (count + Z**2), (centre + margin) / (count + Z**2)


def _distribution_chart(model: Model, measured: dict[str, list[Row]], truth: dict[str, float]) -> Chart:
    estimates = table_of(model.results, "estimates")
    runs = {scenario: list(indexed(rows, "scenario", "method").values()) for scenario, rows in measured.items()}
    names = {_series(model, row): method_title(model, row) for rows in runs.values() for row in rows}
    views: dict[str, dict[str, Drawing]] = {}
    for term in model.terms():
        views[model.labels.term(term)] = parts = {}
        for part, titles in paged(list(runs), 6).items():
            shown, columns = {title: runs[title] for title in titles}, min(len(titles), 2)
            height = 0.3 + legend_height(list(names.values())) + grid_height(titles, columns, 1.9)
            draw = partial(_draw_distributions, model, estimates, term, truth[term], shown, names)
            parts[part] = Drawing(draw, WIDTH, height)
    caption = "Smoothed densities of the estimates over the repetitions. The vertical line is the true value."
    caption = " ".join([caption, *model.labels.method_notes(list(estimates["method"].unique()))])
    printed = [model.labels.term(term) for term in model.leading_terms]
    return chart_of("sampling-distributions", "Sampling distributions", caption, views, "Term", printed)


def _draw_distributions(
    model: Model,
    estimates: pd.DataFrame,
    term: str,
    truth: float,
    shown: dict[str, list[Row]],
    names: dict[int, str],
    figure: "Figure",
) -> None:
    estimates = estimates[(estimates["term"] == term) & estimates["estimate"].notna()]
    low, high = np.quantile([truth, *estimates["estimate"]], [0.002, 0.998])
    margin = 0.15 * (high - low) or 1
    grid = np.linspace(min(low, truth) - margin, max(high, truth) + margin, 240)
    for axes, runs in zip(panels(figure, list(shown), min(len(shown), 2)), shown.values(), strict=True):
        for run in runs:
            mine = (estimates["scenario"] == run["scenario"]) & (estimates["method"] == run["method"])
            if known(run["rate"]):
                mine &= estimates["rate"] == run["rate"]
            if mine.sum() > 1:
                look, density = series(_series(model, run)), _density(estimates["estimate"][mine].to_numpy(), grid)
                peak = [int(density.argmax())]
                axes.plot(grid, density, color=look.colour, linestyle=look.line, marker=look.marker, markevery=peak)
        axes.axvline(truth, color=INK, linewidth=0.8)
        axes.set(yticks=[], ylim=(0, None))
        axes.spines["left"].set_visible(False)
    figure.supxlabel(f"Estimated {model.scale.own}")
    series_legend(figure, names, lines=True)


def _density(values: Floats, grid: Floats) -> Floats:
    """A normal kernel, on values counted at the grid's points, with a width that wild estimates do not inflate."""
    step = grid[1] - grid[0]
    counts, _ = np.histogram(values, len(grid), (grid[0] - step / 2, grid[-1] + step / 2))
    first, third = np.quantile(values, [0.25, 0.75])
    width = max(1.06 * (third - first) / 1.349 * len(values) ** -0.2, step)
    return np.exp(-0.5 * ((grid[:, None] - grid) / width) ** 2) @ counts / (len(values) * width * np.sqrt(2 * np.pi))
