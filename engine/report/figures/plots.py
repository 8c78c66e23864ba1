"""Pieces that figures share: a grid of panels, a legend, an axis of ratios."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from engine.report.cells import as_ratio
from engine.report.document import Chart, Drawing
from engine.report.figures.style import WIDTH, series, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

T = TypeVar("T")

LINE_HEIGHT = 0.135  # inches, of a label
LETTERS_PER_INCH = 14


def line_count(text: str) -> int:
    return text.count("\n") + 1


def longest_line(texts: Sequence[str]) -> int:
    return max(len(line) for text in texts for line in text.split("\n"))


def view_name(*parts: str) -> str:
    return ", ".join(part for part in parts if part)


def paged(things: Sequence[T], most: int) -> dict[str, Sequence[T]]:
    """Even parts of at most `most` things, named as a chart's views."""
    if not things:
        return {}
    size = math.ceil(len(things) / math.ceil(len(things) / most))
    return named_parts([things[start : start + size] for start in range(0, len(things), size)])


def named_parts(parts: Sequence[T]) -> dict[str, T]:
    return {f"part {at} of {len(parts)}" if len(parts) > 1 else "": part for at, part in enumerate(parts, 1)}


def chart_of(
    name: str, title: str, caption: str, views: Mapping[str, Mapping[str, Drawing]], switch: str, printed: Iterable[str]
) -> Chart:
    """A chart whose views may each come in parts."""
    drawings = {view_name(view, part): drawing for view, parts in views.items() for part, drawing in parts.items()}
    shown = tuple(view_name(view, part) for view in printed for part in views.get(view, ()))
    return Chart(name, title, caption, drawings, switch, shown)


def panel_title(text: str, columns: int) -> str:
    return wrapped(text, int((WIDTH / columns - 0.5) * LETTERS_PER_INCH))


def grid_height(titles: Sequence[str], columns: int, panel: float) -> float:
    """The inches that `panels` needs, given those of one panel without its title."""
    lines = max(line_count(panel_title(title, columns)) for title in titles)
    return math.ceil(len(titles) / columns) * (panel + LINE_HEIGHT * lines)


def panels(figure: "Figure", titles: Sequence[str], columns: int) -> list["Axes"]:
    """One titled panel for each title, in rows of `columns`."""
    grid = figure.add_gridspec(math.ceil(len(titles) / columns), columns)
    axes = [figure.add_subplot(grid[at]) for at in range(len(titles))]
    for panel, title in zip(axes, titles, strict=True):
        panel.set_title(panel_title(title, columns))
        panel.locator_params(nbins=4)
    return axes


def _legend_layout(labels: Sequence[str]) -> tuple[list[str], int]:
    texts = [wrapped(label, 70) for label in labels]
    room = int(WIDTH * LETTERS_PER_INCH)
    if sum(longest_line([text]) + 7 for text in texts) <= room:
        return texts, len(texts)
    return texts, max(1, room // (longest_line(texts) + 7))


def legend_height(labels: Sequence[str]) -> float:
    if not labels:
        return 0
    texts, columns = _legend_layout(labels)
    return 0.1 + math.ceil(len(texts) / columns) * (0.05 + LINE_HEIGHT * max(map(line_count, texts)))


def legend(figure: "Figure", handles: Sequence[Any], labels: Sequence[str]) -> None:
    """Above the panels, in as many columns as fit."""
    texts, columns = _legend_layout(labels)
    figure.legend(handles, texts, loc="outside upper center", ncols=columns)


def series_legend(figure: "Figure", names: Mapping[int, str], lines: bool = False) -> None:
    """The marker, and perhaps the line, of each `style.series`."""
    from matplotlib.lines import Line2D

    handles = [
        Line2D([], [], color=look.colour, marker=look.marker, linestyle=look.line if lines else "")
        for look in map(series, names)
    ]
    legend(figure, handles, list(names.values()))


def ratio_ticks(axis: "Axis", most: int = 6) -> None:
    """Mark an axis of logarithms with round ratios. Call it once the limits are set."""
    from matplotlib.ticker import MaxNLocator

    low, high = (max(-600.0, min(600.0, float(limit))) for limit in axis.get_view_interval())
    if high - low < 1.8:
        ratios = list(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(as_ratio(low), as_ratio(high)))
    else:
        decades = range(math.floor(low / math.log(10)), math.ceil(high / math.log(10)) + 1)
        spread = (high - low) / math.log(10) / most  # decades between ticks
        leads = (1, 2, 5) if spread <= 1 / 3 else (1, 3) if spread <= 1 / 2 else (1,)
        ratios = [lead * 10.0**decade for decade in decades if decade % math.ceil(spread) == 0 for lead in leads]
    ratios = [ratio for ratio in ratios if ratio > 0 and low <= math.log(ratio) <= high]
    axis.set_ticks([math.log(ratio) for ratio in ratios], [f"{ratio:.8g}" for ratio in ratios])
