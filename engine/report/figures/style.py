"""One look for every figure. Series differ in marker and line as well as colour, so they read in grey too."""

import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from engine.report.safe_text import printable

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure

# For annotations: matplotlib is slow to import, and waits until something is drawn.
Axes: TypeAlias = "matplotlib.axes.Axes"
Figure: TypeAlias = "matplotlib.figure.Figure"

INK = "#1f2933"
GREY = "#6b7280"
RULE = "#c8cdd3"
PALE = "#eef1f4"
BLUE = "#005a8f"
ORANGE = "#e69f00"
RED = "#b84a00"
SKY = "#56b4e9"

# After Okabe and Ito's colour-blind-safe set, ordered so that neighbours differ in lightness.
COLOURS = (BLUE, ORANGE, "#007a59", SKY, RED, "#cc79a7", INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">")
LINES = ("-", "--", "-.", ":")

WIDTH = 6.5  # inches between a page's margins
TALLEST = 8.2  # inches that leave room for a caption
SMALL = 7.5  # points

SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # so that $x$ appears as typed
    "text.usetex": False,
    "text.hinting": "no_hinting",  # so that one layout holds at every resolution and in every format
    "text.color": INK,
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares measuring every tick for it
    "axes.labelsize": 8,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": PALE,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.4,
    "figure.labelsize": 8,
    "figure.titlesize": 9,
    "figure.facecolor": "white",
    "figure.constrained_layout.w_pad": 0.07,
    "figure.constrained_layout.h_pad": 0.06,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "lacuna",
}


class Series(NamedTuple):
    colour: str
    marker: str
    line: str

    @property
    def keywords(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "linestyle": self.line}


def series(index: int) -> Series:
    """The look of the index-th method or group."""
    return Series(COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)], LINES[index % len(LINES)])


def wrapped(text: str, width: int = 32) -> str:
    """A label broken into lines of at most `width` characters, with nothing left out."""
    return "\n".join(textwrap.wrap(printable(text), width))
