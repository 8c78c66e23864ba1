"""Figures of the size of bias: expected scores by group and, in a stress test, the DIF beside its reference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.report.dif.comparisons import ComparisonResults
from engine.report.document import Chart, Drawing
from engine.report.figures.plots import (
    paged,
    panel_grid,
    series_key,
    view_name,
)
from engine.report.figures.style import GREY, INK, Axes, Series, series
from engine.report.frames import grouped, rows_of, table_of
from engine.report.labels import rate_text
from engine.tables.common import EstimateRow
from engine.tables.dif import CurveRow

MOST_CURVES, MOST_PANELS, MOST_PRINTED = 9, 12, 6


def curves_chart(found: list[ComparisonResults]) -> Chart:
    """Documents show the biased items, or else the largest differences; the screen has every item."""
    views, printed = {}, []
    for comparison in found:
        if curves := grouped(comparison.fitted(CurveRow), "item"):
            printed.append(f"{comparison.short}, {'biased items' if comparison.biased else 'largest differences'}")
            chosen = comparison.biased[:MOST_CURVES] or comparison.largest_first(curves)[:3]
            views[printed[-1]] = _curves_drawing(comparison, curves, chosen)
            for part, items in paged(list(curves), MOST_CURVES).items():
                views[f"{comparison.short}, all items {part}".strip()] = _curves_drawing(comparison, curves, items)
    caption = (
        "The score expected at each ability, in each group. The curves of an unbiased item coincide. Ability is in "
        "SDs, with 0 the reference group’s mean."
    )
    return Chart("dif-curves", "Expected scores by group", caption, views, "Items", tuple(printed[:MOST_PRINTED]))


def _curves_drawing(comparison: ComparisonResults, curves: dict[str, list[CurveRow]], items: Sequence[str]) -> Drawing:
    panels = [(comparison.labels.variable(item), partial(_draw_curves, curves[item])) for item in items]
    key = series_key({0: comparison.reference, 1: comparison.focal})
    drawing = panel_grid(panels, 3, 1.5, key, ("Ability", "Expected score"))
    return drawing if len(items) >= 3 else replace(drawing, width=0.75 * drawing.width)


def _draw_curves(rows: list[CurveRow], axes: Axes) -> None:
    for index, scores in enumerate(([row["reference"] for row in rows], [row["focal"] for row in rows])):
        axes.plot([row["ability"] for row in rows], scores, series(index).line, color=series(index).colour)
    axes.set_xticks(range(-4, 5, 2))


class ThresholdPanel(NamedTuple):
    title: str
    reference: Sequence[EstimateRow]
    others: Mapping[int, Sequence[EstimateRow]]  # by series


def stress_charts(found: list[ComparisonResults]) -> tuple[Chart, Chart]:
    estimates = [(comparison, _mean_estimates(comparison)) for comparison in found]
    return _after_removal(estimates), _after_imputation(estimates)


def _mean_estimates(comparison: ComparisonResults) -> list[EstimateRow]:
    frame = table_of(comparison.results, "estimates", group=comparison.group)
    places = ["scenario", "rate", "method", "item", "term"]
    by_place = frame[frame["term"] != ""].groupby(places, sort=False, dropna=False)
    return rows_of(by_place[["estimate", "lower", "upper"]].mean().reset_index())


def _after_removal(estimates: list[tuple[ComparisonResults, list[EstimateRow]]]) -> Chart:
    views, firsts = {}, []
    for comparison, rows in estimates:
        labels, by_scenario = comparison.labels, grouped(rows, "scenario")
        reference = grouped(by_scenario.pop("reference", []), "item")
        for scenario, own in by_scenario.items():
            shown = grouped([row for row in own if row["method"] in comparison.unimputed[:1]], "item", "rate")
            rates = dict(enumerate(sorted({rate for _, rate in shown})))
            every = []
            for item, before in reference.items():
                after = {at: shown.get((item, rate), []) for at, rate in rates.items()}
                every.append(ThresholdPanel(labels.variable(item), before, after))
            names = {at: f"{rate_text(rate)} removed" for at, rate in rates.items()}
            for number, (part, some) in enumerate(paged(every, MOST_PANELS).items() if shown else ()):
                view = view_name(comparison.short, labels.scenario(scenario), part)
                views[view] = _drawing(comparison, some, names, 4 if len(some) > 6 else 3)
                if number == 0:
                    firsts.append(view)
    caption = f"Each item’s DIF after some of its scores were removed, with no imputation. {_key(estimates[0][0])}"
    title = "DIF beside its reference, by scenario and rate"
    return Chart("dif-after-removal", title, caption, views, "Comparison and scenario", tuple(firsts[:MOST_PRINTED]))


def _after_imputation(estimates: list[tuple[ComparisonResults, list[EstimateRow]]]) -> Chart:
    views, worst, methods = {}, [], list[str]()
    for comparison, rows in estimates:
        labels, moved = comparison.labels, {}
        for item, own in grouped(rows, "item").items():
            places = grouped(own, "scenario", "rate")
            reference, every, names = places.pop(("reference", None), []), [], dict[int, str]()
            for place, at in places.items():
                by_method = grouped(at, "method")
                if by_method.keys() - comparison.unimputed:
                    methods += by_method
                    names |= labels.legend(by_method)
                    others = {labels.method_index(method): found for method, found in by_method.items()}
                    every.append(ThresholdPanel(labels.scenario(*place), reference, others))
            for part, some in paged(every, MOST_PANELS).items():
                view = view_name(comparison.short, labels.variable(item), part)
                views[view], moved[view] = _drawing(comparison, some, names, 3), _largest_error(some)
        worst += [max(moved, key=moved.__getitem__)] if moved else []
    first = estimates[0][0]
    caption = (
        f"One item’s DIF under each way of handling its removed scores. {_key(first)} The printed report has the "
        f"item that moved most in each comparison. {' '.join(first.labels.method_notes(methods))}"
    ).strip()
    printed = tuple(worst[:MOST_PRINTED])
    return Chart("dif-after-imputation", "DIF after imputation", caption, views, "Comparison and item", printed)


def _key(comparison: ComparisonResults) -> str:
    means = " Estimates are means over the repetitions." if comparison.results.study.repetitions > 1 else ""
    return (
        "The dark line is the estimate before removal, and the grey bar its 95% interval. Positive is harder for the "
        f"focal group. What could not be estimated is left out.{means}"
    )


def _largest_error(some: Sequence[ThresholdPanel]) -> float:
    """The largest mean error of any series, over the thresholds that it has."""
    errors = [
        [abs(row["estimate"] - before["estimate"]) for row, before in zip(rows, panel.reference, strict=False)]
        for panel in some
        for rows in panel.others.values()
    ]
    return max((float(np.nan_to_num(each).mean()) for each in errors if each), default=0.0)


def _drawing(
    comparison: ComparisonResults, some: Sequence[ThresholdPanel], names: dict[int, str], columns: int
) -> Drawing:
    numbered = comparison.spec.effect != "uniform"
    panels = [(panel.title, partial(_draw_panel, panel, list(names), numbered)) for panel in some]
    key = {Series(INK, "", "-"): "Before removal", **series_key(names, lines=False)}
    titles = "Threshold" if numbered else "", f"DIF ({comparison.spec.link} scale)"
    return panel_grid(panels, columns, 1.05 if len(some) > columns else 1.9, key, titles, "shared")


def _draw_panel(panel: ThresholdPanel, order: list[int], numbered: bool, axes: Axes) -> None:
    places = {row["term"]: number for number, row in enumerate(panel.reference, 1)}
    at = np.array(list(places.values()))
    estimate, lower, upper = np.array([(row["estimate"], row["lower"], row["upper"]) for row in panel.reference]).T
    axes.axhline(0, color=GREY, linewidth=0.6, linestyle=":")
    # NaN breaks a line, so each of these is one artist, however many thresholds there are.
    edges = (at[:, None] + np.array([-0.4, 0.4, np.nan])).ravel()
    axes.fill_between(edges, lower.repeat(3), upper.repeat(3), color="#dde1e6", linewidth=0)
    axes.plot(edges, estimate.repeat(3), color=INK, linewidth=1.1, solid_capstyle="butt")
    for index, rows in panel.others.items():
        look, offset = series(index), 0.7 * ((order.index(index) + 0.5) / len(order) - 0.5)
        across = [places.get(row["term"], np.nan) + offset for row in rows]
        axes.plot(across, [row["estimate"] for row in rows], look.marker, color=look.colour, markersize=3.2)
    axes.set(xticks=at[:: len(at) // 10 + 1] if numbered else [], xlim=(0.4, len(at) + 0.6))
    axes.tick_params(labelleft=(place := axes.get_subplotspec()) is None or place.is_first_col())
