"""Effects along a curve and within the levels of an interaction, which the coefficients do not show."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from engine.report import cells
from engine.report.document import Block, Chart, Drawing, Heading, Table
from engine.report.figures.plots import grid_height, legend_height, paged, panels, ratio_ticks, series_legend, view_name
from engine.report.figures.style import GREY, WIDTH, series, wrapped
from engine.report.frames import distinct, grouped, indexed
from engine.report.regression.model import Model
from engine.tables.regression import ContrastRow

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TABULATED = (5, 25, 75, 95)  # percentiles
_TYPICAL = "A further interacting predictor, if not named, is at its reference level or median."


def by_contrast(rows: list[ContrastRow]) -> list[list[ContrastRow]]:
    """Each contrast's rows, one for each method."""
    return list(grouped(rows, "term", "by", "by_level", "percentile").values())


def contrast_title(model: Model, row: ContrastRow) -> str:
    """Smoking, yes vs no, where Sex is male; Age, 70 vs 55"""
    where = f", where {_place(model, row)}" if row["by"] else ""
    if row["role"] != "curve":
        return model.contrast(row["term"]) + where
    return f"{model.labels.variable(row['variable'])}, {_value(row['value'])} vs {_value(row['reference'])}{where}"


def _place(model: Model, row: ContrastRow) -> str:
    median = " (its median)" if row["role"] == "level" and row["by"] not in model.record.references else ""
    return f"{model.labels.variable(row['by'])} is {row['by_level']}{median}"


def _value(value: float) -> str:
    return cells.exact(round(value, cells.decimals_for(value, least=0, digits=4))).text


def contrast_blocks(model: Model) -> Iterator[Block]:
    rows = model.rows(ContrastRow)
    yield _table(model, rows)
    if model.scenario == "observed":
        yield _chart(model, [row for row in rows if row["role"] == "curve" and cells.known(row["estimate"])])


def _table(model: Model, contrasts: list[ContrastRow]) -> Table:
    methods, rows = distinct(contrasts, "method"), []
    shown = [row for row in contrasts if row["role"] != "curve" or row["percentile"] in _TABULATED]
    groups: dict[str, list[ContrastRow]] = {}
    for row in shown:
        groups.setdefault(_group_title(model, row), []).append(row)
    for title, members in groups.items():
        rows.append(cells.row([title], "group"))
        for same in by_contrast(members):
            first, found, width = same[0], indexed(same, "method"), cells.narrowest(same, model.scale.ratio)
            name = f"Where {_place(model, first)}" if first["role"] != "curve" else _percentile(first)
            rows.append(cells.row([name, *(model.cell(found.get(method), width) for method in methods)], "level"))
    footnotes = [f"{model.key} Outcome: {model.outcome}. These follow from the one model above."]
    if len(model.record.interactions) > 1:
        footnotes.append(_TYPICAL)
    if model.record.sites:
        footnotes.append("Each effect was estimated at each site and then combined.")
    footnotes += model.labels.method_notes(methods)
    footnotes += [f"Not estimable: {model.labels.relabelled(reason)}" for reason in distinct(shown, "reason") if reason]
    headings = [Heading(model.heading, spanner=model.method(method)) for method in methods]
    kinds = {"along curves": model.curves, "within subgroups": model.record.interactions}
    title = f"Effects {' and '.join(kind for kind, present in kinds.items() if present)}"
    return cells.table("contrasts", title, ["Predictor", *headings], rows, *footnotes)


def _group_title(model: Model, row: ContrastRow) -> str:
    if row["role"] != "curve":
        return model.contrast(row["term"])
    where = f", where {_place(model, row)}" if row["by"] else ""
    return f"{model.labels.variable(row['variable'])}, vs its median of {_value(row['reference'])}{where}"


def _percentile(row: ContrastRow) -> str:
    return f"{_value(row['value'])} ({row['percentile']:.0f}th percentile)"


def _chart(model: Model, points: list[ContrastRow]) -> Chart:
    labels, methods, views = model.labels, distinct(points, "method"), {}
    names = labels.legend(methods)
    for (variable, by), members in grouped(points, "variable", "by").items():
        title = labels.variable(variable) + (f" by {labels.variable(by)}" if by else "")
        for part, curves in paged(list(grouped(members, "by_level").values()), 6).items():
            titles = [_place(model, rows[0]) if by else "" for rows in curves]
            height = 0.3 + legend_height(list(names.values())) + grid_height(titles, min(len(titles), 2), 2)
            views[view_name(title, part)] = Drawing(partial(_draw, model, list(curves), titles, names), WIDTH, height)
    caption = (
        f"The {model.scale.name} against the predictor’s median, from its 5th to its 95th percentile, adjusted for the "
        "other predictors. Bands are 95% confidence intervals."
    )
    return Chart("curves", "Fitted curve", cells.joined(caption, *labels.method_notes(methods)), views, "Predictor")


def _draw(
    model: Model, curves: list[list[ContrastRow]], titles: list[str], names: dict[int, str], figure: "Figure"
) -> None:
    grid, first = panels(figure, titles, min(len(titles), 2)), curves[0][0]
    for axes, rows in zip(grid, curves, strict=True):
        for method, own in grouped(rows, "method").items():
            points = {(row["value"], row["estimate"], row["lower"], row["upper"]) for row in own}
            values, estimates, lower, upper = zip(*sorted(points | {(first["reference"], 0, 0, 0)}), strict=True)
            look = series(model.labels.method_index(method))
            axes.fill_between(values, lower, upper, color=look.colour, alpha=0.15, linewidth=0)
            axes.plot(values, estimates, color=look.colour, linestyle=look.line, marker=look.marker, markevery=[-1])
        axes.locator_params(axis="x", nbins=7)
        axes.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
    limits = [limit for axes in grid for limit in axes.get_ylim()]
    for axes in grid:
        axes.set_ylim(min(limits), max(limits))
        if model.scale.ratio:
            ratio_ticks(axes.yaxis)
    figure.supxlabel(wrapped(model.labels.variable(first["variable"]), 90))
    figure.supylabel(model.panel().axis)
    series_legend(figure, names, lines=True)
