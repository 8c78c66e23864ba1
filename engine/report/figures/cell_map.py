"""A grid of cells shaded from 0 to 1, with labelled rows and columns."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.report.document import Drawing
from engine.report.figures.plots import LETTERS_PER_INCH, LINE_HEIGHT, line_count, longest_line, named_parts, paged
from engine.report.figures.style import BLUE, INK, PALE, TALLEST, WIDTH, wrapped

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def cell_map_views(
    rows: Sequence[str], columns: Sequence[str], shares: Floats, axis: str, text: Callable[[float], str] | None = None
) -> dict[str, Drawing]:
    """In as many parts as the labels need."""
    rows, columns = [wrapped(row, 42) for row in rows], [wrapped(column, 24) for column in columns]
    left = 0.2 + longest_line(rows) / (LETTERS_PER_INCH - 1)
    flat = 0.04 + longest_line(columns) / (LETTERS_PER_INCH + 1)
    # A label may reach into the room that a shorter neighbour leaves.
    letters = [longest_line([column]) for column in columns]
    shared = 0.04 + max(map(sum, pairwise(letters)), default=2 * letters[0]) / 2 / (LETTERS_PER_INCH + 1)
    upright = shared * len(columns) > WIDTH - left
    stacked = 0.1 + LINE_HEIGHT * max(map(line_count, columns))
    cell_width, cell_height = max(0.25, stacked if upright else shared), 0.06 + LINE_HEIGHT * max(map(line_count, rows))
    frame = 0.25 + (flat if upright else stacked) + (0.2 if axis else 0)
    drawings = []
    for down in paged(range(len(rows)), max(1, int((TALLEST - frame) / cell_height))).values():
        for across in paged(range(len(columns)), max(1, int((WIDTH - left) / cell_width))).values():
            labels = [rows[at] for at in down], [columns[at] for at in across]
            draw = partial(_draw, *labels, shares[np.ix_(down, across)], axis, text, upright)
            width = min(WIDTH, max(3.0, left + max(cell_width, 0.6) * len(across)))
            drawings.append(Drawing(draw, width, frame + cell_height * len(down)))
    return named_parts(drawings)


def _draw(
    rows: list[str],
    columns: list[str],
    shares: Floats,
    axis: str,
    text: Callable[[float], str] | None,
    upright: bool,
    figure: "Figure",
) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    axes = figure.subplots()
    shades = LinearSegmentedColormap.from_list("missing", [PALE, BLUE])
    axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=90 if upright else 0)
    axes.set_xlabel(axis)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if text:
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.6 else INK
            place = column + 0.5, row + 0.5
            axes.text(*place, text(float(share)), ha="center", va="center", size=6.5, color=colour, in_layout=False)
