"""Whether the imputations can be trusted: their models, their chains, and what they drew."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import nan
from typing import TYPE_CHECKING

import pandas as pd

from engine.report import cells
from engine.report.document import Block, Cell, Chart, Drawing, Heading, Table
from engine.report.figures.interval_plot import Panel, PlotRow, Point, interval_views
from engine.report.figures.plots import grid_height, legend, legend_height, paged, panels, view_name
from engine.report.figures.style import BLUE, ORANGE, SKY, WIDTH
from engine.report.frames import distinct, grouped, indexed, records, table_of
from engine.report.labels import Labels
from engine.results import Results
from engine.tables.imputation import ConvergenceRow, DistributionRow, ImputationModelRow, PlausibilityRow
from engine.wording import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IMPUTATION_MODELS = {
    "compatible": "a compatible model",
    "analysis model": "the analysis model",
    "pmm": "predictive mean matching",
    "normal": "normal linear regression",
    "logistic": "logistic regression",
    "ordinal": "proportional-odds regression",
    "multinomial": "multinomial logistic regression",
}
_PANELS_A_VIEW = 9
_MOST_CHAINS = 10
_SHOWN = "The variables with the most imputed values come first, after any that failed a check."
_RHAT = (
    "R-hat compares the imputations’ chains, and is near 1 once they have settled; with few or short chains it can be "
    "large by chance. A dash means that there was no chain, or that the chains were judged by the analysis model’s "
    "estimates instead."
)
_DIFFERENCE = (
    "Difference is how far the imputed values lie from the observed ones, in standard deviations. A difference can be "
    "right, if the people without a value differ from the rest; check that it makes sense."
)


def model_title(model: str) -> str:
    return IMPUTATION_MODELS.get(model, model)


class _Imputed:
    """The variables that one method imputed for one comparison, the most doubtful first."""

    def __init__(self, results: Results, labels: Labels, models: list[ImputationModelRow], several: bool) -> None:
        self.where = {"method": models[0]["method"], "group": models[0]["group"]}
        self.title = view_name(
            labels.method(models[0]["method"], marked=False), labels.group(models[0]["group"]) if several else ""
        )
        self.models = indexed(models, "variable")
        self.record = results.record.imputations[models[0]["method"]]
        self.convergence = indexed(records(results, ConvergenceRow, **self.where), "variable")
        self.plausibility = indexed(records(results, PlausibilityRow, **self.where), "variable")
        self.variables = sorted(self.models, key=lambda name: (self.passes(name), -self.models[name]["imputed"]))

    def model_title(self, name: str) -> str:
        return listed(dict.fromkeys(model_title(each.model) for each in self.record.models if each.variable == name))

    def checks(self, name: str) -> list[ConvergenceRow | PlausibilityRow]:
        return [row for row in (self.convergence.get(name), self.plausibility.get(name)) if row]

    def passes(self, name: str) -> bool:
        return all(row["ok"] for row in self.checks(name))


def diagnostics_blocks(results: Results, labels: Labels) -> Iterator[Block]:
    models = records(results, ImputationModelRow)
    several = len(distinct(models, "group")) > 1
    runs = [_Imputed(results, labels, rows, several) for rows in grouped(models, "method", "group").values()]
    if not runs:
        return
    yield _verdict_table(runs, labels)
    charts = (
        (
            "traces",
            "Imputed values over the iterations",
            f"Each line is one imputation, of at most {_MOST_CHAINS}. The lines should mingle and show no trend.",
            _trace_views,
        ),
        (
            "imputed-values",
            "Observed against imputed values",
            "They may differ, as rows that lack a value differ from the rest, but the difference should make sense.",
            _histogram_views,
        ),
        (
            "imputed-categories",
            "Observed against imputed categories",
            "The share of each category among the observed and among the imputed values.",
            _category_views,
        ),
    )
    for name, title, caption, views_of in charts:
        yield from _chart(name, title, caption, runs, partial(views_of, results, labels))


def _chart(
    name: str, title: str, caption: str, runs: list[_Imputed], views_of: Callable[[_Imputed], dict[str, Drawing]]
) -> Iterator[Chart]:
    """Documents show each method's first view."""
    views: dict[str, Drawing] = {}
    printed: dict[str, str] = {}
    for run in runs:
        for part, drawing in views_of(run).items():
            views[view_name(run.title, part)] = drawing
            printed.setdefault(run.where["method"], view_name(run.title, part))
    if any("part " in view for view in printed.values()):
        caption += f" {_SHOWN} Lacuna’s results page shows every part."
    if views:
        yield Chart(name, title, caption, views, "Show", tuple(printed.values()))


def _verdict_table(runs: list[_Imputed], labels: Labels) -> Table:
    rows = []
    compared = any(cells.known(row["rhat"]) for run in runs for row in run.convergence.values())
    for run in runs:
        rows.append(cells.row([run.title], "group"))
        for name in run.variables:
            doubts = [row["verdict"] for row in run.checks(name) if not row["ok"]]
            rhat = cells.number(run.convergence[name]["rhat"] if name in run.convergence else nan, 2)
            shown: list[Cell | str] = [
                cells.capitalised(run.model_title(name)),
                cells.count(run.models[name]["imputed"]),
                *([rhat] if compared else []),
                cells.number(run.plausibility[name]["difference"] if name in run.plausibility else nan, 2),
                " ".join(doubts) or ("No sign of trouble" if run.checks(name) else "Not checked"),
            ]
            rows.append(cells.row([labels.variable(name), *shown], "level"))
    headings: list[Heading | str] = [
        "Variable",
        Heading("Model", "left"),
        "Values imputed",
        *(["R-hat"] if compared else []),
        "Difference",
        Heading("Verdict", "left"),
    ]
    footnotes = [_RHAT, _DIFFERENCE] if compared else [_DIFFERENCE]
    return cells.table("imputation-checks", "What was imputed, and how it looks", headings, rows, *footnotes)


def _trace_views(results: Results, labels: Labels, run: _Imputed) -> dict[str, Drawing]:
    traces = table_of(results, "traces", **run.where)
    if traces.empty or traces["iteration"].nunique() < 2:
        return {}
    traced = set(traces["variable"].unique())
    views = {}
    for column, measure in (("mean", "means"), ("sd", "standard deviations")):
        for part, names in paged([name for name in run.variables if name in traced], _PANELS_A_VIEW).items():
            titles = [labels.variable(name) for name in names]
            draw = partial(_draw_traces, traces, names, titles, column)
            views[view_name(measure, part)] = Drawing(draw, WIDTH, 0.3 + grid_height(titles, min(3, len(names)), 1.35))
    return views


def _draw_traces(traces: pd.DataFrame, names: Sequence[str], titles: list[str], column: str, figure: "Figure") -> None:
    for axes, name in zip(panels(figure, titles, min(3, len(names))), names, strict=True):
        chains = traces[traces["variable"] == name].pivot(index="iteration", columns="imputation", values=column)
        axes.plot(chains.index, chains.to_numpy()[:, :_MOST_CHAINS], color=BLUE, linewidth=0.7, alpha=0.6)
        axes.locator_params(axis="x", integer=True)
    figure.supxlabel("Iteration")
    figure.supylabel("Mean" if column == "mean" else "Standard deviation")


def _distributions(results: Results, run: _Imputed, categorical: bool) -> dict[str, list[DistributionRow]]:
    found = grouped(records(results, DistributionRow, **run.where), "variable")
    return {
        name: found[name] for name in run.variables if name in found and bool(found[name][0]["level"]) == categorical
    }


def _histogram_views(results: Results, labels: Labels, run: _Imputed) -> dict[str, Drawing]:
    bins, views = _distributions(results, run, categorical=False), {}
    for part, names in paged(list(bins), _PANELS_A_VIEW).items():
        titles = [labels.variable(name) for name in names]
        height = legend_height(["Observed"]) + grid_height(titles, min(3, len(names)), 1.35)
        views[part] = Drawing(partial(_draw_histograms, [bins[name] for name in names], titles), WIDTH, height)
    return views


def _draw_histograms(variables: list[list[DistributionRow]], titles: list[str], figure: "Figure") -> None:
    for axes, bins in zip(panels(figure, titles, min(3, len(titles))), variables, strict=True):
        edges = [*(row["lower"] for row in bins), bins[-1]["upper"]]
        handles = [
            axes.stairs([100 * row["observed"] for row in bins], edges, fill=True, color=SKY, alpha=0.55),
            axes.stairs([100 * row["imputed"] for row in bins], edges, color=ORANGE, linewidth=1.5),
        ]
    legend(figure, handles, ["Observed", "Imputed"])
    figure.supylabel("Per cent of values")


def _category_views(results: Results, labels: Labels, run: _Imputed) -> dict[str, Drawing]:
    rows = [
        PlotRow(f"{labels.variable(name)}: {row['level']}", [_share(row["observed"], 0), _share(row["imputed"], 1)])
        for name, levels in _distributions(results, run, categorical=True).items()
        for row in (levels[1:] if len(levels) == 2 else levels)
    ]
    return (
        interval_views(rows, [Panel("Per cent of values", line=None, bars=True)], {0: "Observed", 1: "Imputed"})
        if rows
        else {}
    )


def _share(share: float, series: int) -> Point:
    return Point(100 * share, 0, 100 * share, series, text=cells.percent(share).text)
