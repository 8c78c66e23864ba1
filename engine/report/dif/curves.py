"""Figures of the size of bias: expected scores by group, and their differences."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from engine.report.dif.comparisons import ComparisonResults
from engine.report.document import Chart, Drawing
from engine.report.figures.plots import grid_height, legend_height, paged, panels, series_legend
from engine.report.figures.style import WIDTH, series
from engine.report.frames import grouped
from engine.tables.dif import CurveRow

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS, MOST_PANELS, MOST_PRINTED = 3, 9, 6


def curves_chart(found: list[ComparisonResults]) -> list[Chart]:
    """Documents show the biased items, or else the largest differences; the screen has every item."""
    views: dict[str, Drawing] = {}
    printed = []
    for comparison in found:
        curves = grouped(comparison.fitted(CurveRow), "item")
        if not curves:
            continue
        largest = sorted(curves, key=lambda item: -abs(comparison.effects[item]["standardised"]))
        chosen = (comparison.biased or largest[:COLUMNS])[:MOST_PANELS]
        printed.append(f"{comparison.short}, {'biased items' if comparison.biased else 'largest differences'}")
        views[printed[-1]] = _drawing(comparison, curves, chosen)
        for part, items in paged(list(curves), MOST_PANELS).items():
            views[f"{comparison.short}, all items {part}".strip()] = _drawing(comparison, curves, items)
    caption = (
        "The score expected at each ability, in each group. The curves of an unbiased item coincide. Ability is in "
        "SDs, with 0 the reference group’s mean."
    )
    chart = Chart("dif-curves", "Expected scores by group", caption, views, "Items", tuple(printed[:MOST_PRINTED]))
    return [chart] if views else []


def _drawing(comparison: ComparisonResults, curves: dict[str, list[CurveRow]], items: Sequence[str]) -> Drawing:
    titles = [comparison.labels.variable(item) for item in items]
    names = [comparison.reference, comparison.focal]
    columns = min(len(items), COLUMNS)
    height = grid_height(titles, COLUMNS, 1.5) + legend_height(names) + 0.25
    width = WIDTH if columns == COLUMNS else WIDTH * 0.75
    return Drawing(partial(_draw, titles, [curves[item] for item in items], names, columns), width, height)


def _draw(titles: list[str], curves: list[list[CurveRow]], names: list[str], columns: int, figure: "Figure") -> None:
    for axes, rows in zip(panels(figure, titles, columns), curves, strict=True):
        abilities = [row["ability"] for row in rows]
        scores = [row["reference"] for row in rows], [row["focal"] for row in rows]
        for index, own in enumerate(scores):
            axes.plot(abilities, own, series(index).line, color=series(index).colour)
        axes.set_xticks(range(-4, 5, 2))
    figure.supxlabel("Ability")
    figure.supylabel("Expected score")
    series_legend(figure, dict(enumerate(names)), lines=True)
