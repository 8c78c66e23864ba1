"""A report's figure on screen: it zooms, and switches between its views. It is drawn off the interface thread."""

from functools import partial
from pathlib import Path
from threading import Lock

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QKeySequence, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QGraphicsScene, QGraphicsView, QMenu, QSizePolicy

from engine.files import replacing
from engine.report.document import Chart, Drawing
from gui.project.filing import Filing, file_name
from gui.runtime.worker import Worker
from gui.widgets.layout import Card, Dropdown, add_action, button, label, row

DRAWING = Lock()  # Matplotlib's caches are shared between threads, so one figure is drawn at a time
FIT_DPI = 112
LARGEST_ZOOM = 4.0
ZOOM_STEP = 2**0.5
MOST_PIXELS = 16e6
IMAGE_KINDS = {"png": "PNG image (300 dpi)", "svg": "SVG drawing", "pdf": "PDF drawing"}


def _image(drawing: Drawing, dpi: float) -> QImage:
    from engine.report.figures.render import png_bytes

    with DRAWING:
        return QImage.fromData(png_bytes(drawing, dpi)).convertToFormat(QImage.Format.Format_RGB32)


def _save(drawing: Drawing, path: Path, suffix: str) -> None:
    from engine.report.figures.render import image_bytes, laid_out

    with DRAWING, replacing(path) as scratch:
        scratch.write_bytes(image_bytes(laid_out(drawing), suffix))


class Canvas(QGraphicsView):
    """Shows the last picture stretched at once, and a sharp one as soon as it is drawn."""

    zoomed = Signal()

    def __init__(self, drawing: Drawing) -> None:
        super().__init__()
        self.drawing, self.zoom = drawing, 1.0
        self._asked: tuple[Drawing, int] | None = None
        self._worker = Worker(self)
        self.setScene(QGraphicsScene(self))
        self.picture = self.scene().addPixmap(QPixmap())
        self.picture.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.setBackgroundBrush(Qt.GlobalColor.white)  # figures are shown as they will print, in either theme
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(round(drawing.height * FIT_DPI))

    def show_drawing(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self._arrange()

    def set_zoom(self, zoom: float) -> None:
        middle = self.mapToScene(self.viewport().rect().center())
        before, self.zoom = self.zoom, round(min(max(zoom, 1), LARGEST_ZOOM), 6)
        self._arrange()
        self.centerOn(middle * (self.zoom / before))
        self.zoomed.emit()

    def _arrange(self) -> None:
        drawing, margin = self.drawing, 2 * self.frameWidth() + 4
        fit = max(1, min(FIT_DPI, int((self.width() - margin) / drawing.width)))
        self.setFixedHeight(round(drawing.height * fit) + margin)
        dpi = fit * self.zoom
        self.setSceneRect(QRectF(0, 0, drawing.width * dpi, drawing.height * dpi))
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag if self.zoom > 1 else QGraphicsView.DragMode.NoDrag)
        self._stretch()
        sharp = round(min(dpi * self.devicePixelRatioF(), (MOST_PIXELS / drawing.width / drawing.height) ** 0.5))
        if self._asked != (drawing, sharp):
            if self._asked and self._asked[0] != drawing:
                self.picture.setOpacity(0.15)  # the last view must not pass for the one now named
            self._asked = drawing, sharp
            self._worker.start(partial(_image, drawing, sharp), self._take)

    def _take(self, image: QImage) -> None:
        self.picture.setPixmap(QPixmap.fromImage(image))
        self.picture.setOpacity(1)
        self._stretch()

    def _stretch(self) -> None:
        if width := self.picture.pixmap().width():
            self.picture.setScale(self.sceneRect().width() / width)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, self._arrange)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.set_zoom(self.zoom * ZOOM_STEP ** (event.angleDelta().y() / 120))
        else:
            super().wheelEvent(event)


class ChartView(Card):
    def __init__(self, chart: Chart, filing: Filing) -> None:
        super().__init__()
        self._chart, self._filing = chart, filing
        self._copier = Worker(self)
        first = next(iter(chart.printed_views or chart.views))
        self.canvas = canvas = Canvas(chart.views[first])
        canvas.setAccessibleName(chart.title)
        canvas.setAccessibleDescription(chart.caption)
        self.switch = Dropdown()
        self.switch.addItems(list(chart.views))
        self.switch.setCurrentText(first)
        self.switch.setAccessibleName(chart.switch.capitalize() or "View")
        self.switch.setMinimumContentsLength(min(30, max(map(len, chart.views))))
        self.switch.setMinimumWidth(100)  # it gives way in a narrow window
        self.switch.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.switch.currentTextChanged.connect(lambda view: canvas.show_drawing(chart.views[view]))
        views = [label(self.switch.accessibleName(), "help", wrap=False), self.switch] if len(chart.views) > 1 else []
        self._zoom_out = button("Zoom out", lambda: canvas.set_zoom(canvas.zoom / ZOOM_STEP), "link")
        self._zoom_in = button("Zoom in", lambda: canvas.set_zoom(canvas.zoom * ZOOM_STEP), "link")
        self._save = button("Save figure…", self._offer_kinds, "link")
        tools = row(*views, None, self._zoom_in, self._zoom_out, button("Copy figure", self._copy, "link"), self._save)
        self.holding(label(chart.title, "strong"), tools, canvas, label(chart.caption, "help"))
        add_action(self, "Zoom in", self._zoom_in.click, QKeySequence.StandardKey.ZoomIn, "Ctrl+=", "+")
        add_action(self, "Zoom out", self._zoom_out.click, QKeySequence.StandardKey.ZoomOut, "-")
        add_action(self, "Copy figure", self._copy, QKeySequence.StandardKey.Copy)
        canvas.zoomed.connect(self._show_zoom)
        self._show_zoom()

    def _show_zoom(self) -> None:
        zoom = self.canvas.zoom
        for tool, possible in ((self._zoom_in, zoom < LARGEST_ZOOM), (self._zoom_out, zoom > 1)):
            if tool.hasFocus() and not possible:
                self.canvas.setFocus()
            tool.setEnabled(possible)

    def _copy(self) -> None:
        self._copier.start(partial(_image, self.canvas.drawing, 300), QApplication.clipboard().setImage)

    def _offer_kinds(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for suffix, kind in IMAGE_KINDS.items():
            menu.addAction(kind, partial(self.save_as, suffix))
        menu.popup(self._save.mapToGlobal(self._save.rect().bottomLeft()))

    def save_as(self, suffix: str) -> None:
        name = file_name(f"{self._chart.name} {self.switch.currentText()}")
        if path := self._filing.target("Save the figure", IMAGE_KINDS[suffix], f" {name}.{suffix}"):
            self._filing.write(path, partial(_save, self.canvas.drawing, path, suffix))
