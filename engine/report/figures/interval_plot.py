"""The dot-and-whisker figure: labelled rows, a marker for each series, and panels side by side."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median

from engine.report.cells import known
from engine.report.document import Drawing
from engine.report.figures import plots
from engine.report.figures.plots import LETTERS_PER_INCH, LINE_HEIGHT, line_count
from engine.report.figures.style import GREY, INK, PALE, SMALL, TALLEST, WIDTH, Axes, Figure, series, wrapped

_LABEL_LETTERS = 36
_CARET_LEFT, _CARET_RIGHT = 4, 5  # matplotlib's markers


@dataclass(frozen=True)
class Point:
    """A value that is NaN keeps its place, so that its `text` can say why."""

    value: float
    lower: float = math.nan
    upper: float = math.nan
    series: int = 0
    panel: int = 0
    text: str = ""  # printed to the right of the panel
    box: tuple[float, float] | None = None  # quartiles, drawn thicker
    size: float = 1  # the marker's relative area


@dataclass(frozen=True)
class PlotRow:
    label: str
    points: Sequence[Point] = ()
    bold: bool = False


@dataclass(frozen=True)
class Panel:
    axis: str
    title: str = ""
    line: float | None = 0  # where the dashed line of reference stands
    ratio: bool = False  # values are logarithms, and the axis shows ratios
    bars: bool = False  # shares in per cent, on an axis that starts at zero


def interval_views(
    rows: Sequence[PlotRow], panels: Sequence[Panel], names: Mapping[int, str], same_scale: bool = False
) -> dict[str, Drawing]:
    """One view, or as many parts as the rows need to fit on pages. `names` is the legend, by series."""
    if not rows:
        return {}
    lines = max(sum(line_count(_panel_text(text, panels)) for text in (p.title, p.axis) if text) for p in panels)
    frame = 0.4 + LINE_HEIGHT * lines + plots.legend_height(list(names.values()))  # the height of what is not rows
    parts: list[list[PlotRow]] = [[]]
    total = sum(map(_row_height, rows))
    even = total / math.ceil(total / (TALLEST - frame - 0.6))
    for row in rows:
        used = sum(map(_row_height, parts[-1]))
        if parts[-1] and (used >= even or used + _row_height(row) > TALLEST - frame):
            parts.append([])
        parts[-1].append(row)
    points = [point for row in rows for point in row.points]
    spans = [_span([p for p in points if same_scale or p.panel == at], panel) for at, panel in enumerate(panels)]
    return {
        view: Drawing(partial(_draw, part, panels, names, spans), WIDTH, frame + max(sum(map(_row_height, part)), 0.6))
        for view, part in plots.named_parts(parts).items()
    }


def _span(points: Sequence[Point], panel: Panel) -> list[float]:
    """What every part's axis covers. A few vast intervals of ratios are cut short, lest they squash the rest."""
    points = [point for point in points if known(point.value)]
    values = [value for point in points for value in (point.value, point.lower, point.upper) if known(value)]
    margins = [point.upper - point.value for point in points if known(point.upper)]
    if panel.ratio and margins:
        reach, centres = max(2 * median(margins), math.log(10)), [point.value for point in points]
        return [max(min(values), min(centres) - reach), min(max(values), max(centres) + reach)]
    return [min(values), max(values)] if values else []


def _panel_text(text: str, panels: Sequence[Panel]) -> str:
    return wrapped(text, int((3.0 if len(panels) == 1 else 4.0) / len(panels) * LETTERS_PER_INCH))


def _row_series(row: PlotRow) -> list[int]:
    return list(dict.fromkeys(point.series for point in row.points))


def _row_height(row: PlotRow) -> float:
    return 0.06 + LINE_HEIGHT * max(line_count(wrapped(row.label, _LABEL_LETTERS)), len(_row_series(row)))


def _draw(
    rows: Sequence[PlotRow], panels: Sequence[Panel], names: Mapping[int, str], spans: list[list[float]], figure: Figure
) -> None:
    grid, ticks = figure.subplots(1, len(panels), squeeze=False)[0], 6 if len(panels) == 1 else 4
    placed: list[tuple[float, Point]] = []
    bands, top = [], 0.0
    for row in rows:
        height, order = _row_height(row), _row_series(row)
        middle = top + height / 2
        _margin_text(grid[0], 0, middle, wrapped(row.label, _LABEL_LETTERS), row.bold)
        placed += [(middle + LINE_HEIGHT * (order.index(p.series) - (len(order) - 1) / 2), p) for p in row.points]
        bands.append((top, top + height))
        top += height
    for at, (axes, panel) in enumerate(zip(grid, panels, strict=True)):
        _draw_points(axes, [(y, point) for y, point in placed if point.panel == at], spans[at])
        for band in bands[::2]:
            axes.axhspan(*band, facecolor=PALE, linewidth=0, zorder=0)
        axes.update_datalim([(value, 0) for value in (*spans[at], panel.line) if value is not None])
        axes.autoscale_view()
        if panel.line is not None:
            axes.axvline(panel.line, color=GREY, linewidth=0.8, linestyle="--", zorder=1)
        axes.set(ylim=(top, 0), yticks=[], title=_panel_text(panel.title, panels))
        axes.set_xlabel(_panel_text(panel.axis, panels))
        axes.spines["left"].set_visible(False)
        if panel.bars:
            axes.set_xlim(-0.02 * (right := max(axes.get_xlim()[1], 10)), right)
        if panel.ratio:
            plots.ratio_ticks(axes.xaxis, ticks)
        else:
            axes.locator_params(axis="x", nbins=ticks - 1)
    if names:
        plots.series_legend(figure, plots.series_key(names, lines=False))


def _draw_points(axes: Axes, placed: Sequence[tuple[float, Point]], span: list[float]) -> None:
    for index in dict.fromkeys(point.series for _, point in placed):
        look = series(index)
        mine = [(y, point) for y, point in placed if point.series == index and known(point.value)]
        whiskers = [(y, p.lower, p.upper) for y, p in mine if known(p.lower) and known(p.upper)]
        for marker, ends in (
            (_CARET_LEFT, [(span[0], y) for y, lower, _ in whiskers if lower < span[0]]),
            (_CARET_RIGHT, [(span[1], y) for y, _, upper in whiskers if upper > span[1]]),
        ):
            if ends:
                axes.plot(*zip(*ends, strict=True), linestyle="", marker=marker, color=look.colour, markersize=3.5)
        whiskers = [(y, max(lower, span[0]), min(upper, span[1])) for y, lower, upper in whiskers]
        for lines, width in ((whiskers, 1.0), ([(y, *p.box) for y, p in mine if p.box], 3.2)):
            if lines:
                axes.hlines(*zip(*lines, strict=True), color=look.colour, linewidth=width)
        centres, areas = ([p.value for _, p in mine], [y for y, _ in mine]), [30 * p.size for _, p in mine]
        axes.scatter(*centres, areas, color=look.colour, marker=look.marker, edgecolors="white", lw=0.5, zorder=3)
    for y, point in placed:
        if point.text:
            _margin_text(axes, 1, y, point.text)


def _margin_text(axes: Axes, side: int, y: float, text: str, bold: bool = False) -> None:
    """Left (0) or right (1) of the panel. Far quicker than a tick for each row."""
    from matplotlib.transforms import ScaledTranslation

    place = axes.get_yaxis_transform() + ScaledTranslation(0.06 if side else -0.06, 0, axes.figure.dpi_scale_trans)
    align, weight = "left" if side else "right", "bold" if bold else "normal"
    axes.text(side, y, text, transform=place, ha=align, va="center", size=SMALL, color=INK, weight=weight)
