"""A grid of cells shaded from 0 to 1, with labelled rows and columns."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from engine.arrays import Floats
from engine.report.document import Drawing
from engine.report.figures.plots import LETTERS_PER_INCH, LINE_HEIGHT, line_count, longest_line, named_parts, paged
from engine.report.figures.style import BLUE, INK, PALE, TALLEST, WIDTH, Figure, wrapped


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

    def draw(down: Sequence[int], across: Sequence[int], shown: Floats, figure: Figure) -> None:
        from matplotlib.colors import LinearSegmentedColormap

        axes = figure.subplots()
        shades = LinearSegmentedColormap.from_list("missing", [PALE, BLUE])
        axes.pcolormesh(shown, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1)
        axes.set_yticks(np.arange(len(down)) + 0.5, [rows[at] for at in down])
        axes.set_xticks(np.arange(len(across)) + 0.5, [columns[at] for at in across], rotation=90 if upright else 0)
        axes.set_xlabel(axis)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        if text:
            for (row, column), share in np.ndenumerate(shown):
                place, colour = (column + 0.5, row + 0.5), "white" if share > 0.6 else INK
                axes.text(*place, text(float(share)), ha="center", va="center", size=6.5, color=colour, in_layout=False)

    drawings = []
    for down in paged(range(len(rows)), max(1, int((TALLEST - frame) / cell_height))).values():
        for across in paged(range(len(columns)), max(1, int((WIDTH - left) / cell_width))).values():
            width = min(WIDTH, max(3.0, left + max(cell_width, 0.6) * len(across)))
            part = partial(draw, down, across, shares[np.ix_(down, across)])
            drawings.append(Drawing(part, width, frame + cell_height * len(down)))
    return named_parts(drawings)
