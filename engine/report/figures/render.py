"""Drawings as matplotlib figures and image files. There is no pyplot, so any thread may draw."""

from io import BytesIO

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from engine.report.document import Drawing
from engine.report.figures.style import SETTINGS

PRINT_DPI = 300

# Set once for the process: a temporary context would race between threads.
matplotlib.rcParams.update(SETTINGS)


def laid_out(drawing: Drawing) -> Figure:
    """A figure with its layout fixed, to be saved in several formats."""
    figure = Figure((drawing.width, drawing.height), layout="constrained")
    FigureCanvasAgg(figure)
    drawing.draw(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure


def image_bytes(figure: Figure, suffix: str, dpi: float = PRINT_DPI) -> bytes:
    """The figure as "png", "svg" or "pdf"."""
    image = BytesIO()
    figure.savefig(image, format=suffix, dpi=dpi)
    return image.getvalue()


def png_bytes(drawing: Drawing, dpi: float = PRINT_DPI) -> bytes:
    return image_bytes(laid_out(drawing), "png", dpi)
