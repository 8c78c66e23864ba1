"""Pieces that figures share: a grid of panels, a legend, an axis of ratios."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

from engine.report.cells import as_ratio
from engine.report.document import Chart, Drawing
from engine.report.figures.style import WIDTH, Axes, Figure, Series, series, wrapped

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


def panels(figure: Figure, titles: Sequence[str], columns: int) -> list[Axes]:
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


def legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """Above the panels, in as many columns as fit."""
    texts, columns = _legend_layout(labels)
    figure.legend(handles, texts, loc="outside upper center", ncols=columns)


def series_key(names: Mapping[int, str], lines: bool = True) -> dict[Series, str]:
    return {series(index) if lines else series(index)._replace(line=""): name for index, name in names.items()}


def series_legend(figure: Figure, key: Mapping[Series, str]) -> None:
    from matplotlib.lines import Line2D

    legend(figure, [Line2D([], [], **look.keywords) for look in key], list(key.values()))


def panel_grid(
    contents: Sequence[tuple[str, Callable[[Axes], None]]],
    columns: int,
    height: float,
    key: Mapping[Series, str],
    axis_titles: tuple[str, str],
    scale: Literal["own", "shared", "ratios"] = "own",
) -> Drawing:
    """Panels of this height under one legend, each given as its title and what draws it. Ratios share a scale too."""
    titles, columns = [title for title, _ in contents], min(columns, len(contents))

    def draw(figure: Figure) -> None:
        grid = panels(figure, titles, columns)
        for axes, (_, draw_panel) in zip(grid, contents, strict=True):
            draw_panel(axes)
        limits = [limit for axes in grid for limit in axes.get_ylim()]
        for axes in grid if scale != "own" else ():
            axes.set_ylim(min(limits), max(limits))
            if scale == "ratios":
                ratio_ticks(axes.yaxis)
        figure.supxlabel(wrapped(axis_titles[0], 90))
        figure.supylabel(axis_titles[1])
        series_legend(figure, key)

    return Drawing(draw, WIDTH, 0.3 + legend_height(list(key.values())) + grid_height(titles, columns, height))


def ratio_ticks(axis: Any, most: int = 6) -> None:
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
