"""The manual, read from the Markdown pages that ship with Lacuna."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QImage, QTextCursor, QTextDocument, QTextTable, QTextTableFormat
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from gui.forms.live import named
from gui.widgets.layout import row
from gui.widgets.theme import colours
from resources import manual_folder

FIRST = ("walkthrough", "data-files", "choosing-a-method", "methods")  # the rest is for fewer readers
PICTURE_WIDTH = 700


def manual_pages() -> dict[Path, str]:
    """Each page with its title, in reading order."""
    folder = manual_folder()

    def order(path: Path) -> tuple[int, str]:
        name = path.relative_to(folder).with_suffix("").as_posix()
        return next((at for at, start in enumerate(FIRST) if name.startswith(start)), len(FIRST)), name

    paths = sorted(folder.rglob("*.md"), key=order)
    return {path: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ") for path in paths}


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lacuna manual")
        pages = manual_pages()
        self._paths = list(pages)
        self.contents = named(QListWidget(), "Pages of the manual")
        self.contents.setWordWrap(True)
        self.contents.addItems(list(pages.values()))
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.setFixedWidth(240)
        self.contents.currentRowChanged.connect(lambda at: self._show(self._paths[at]))
        self.text = named(QTextBrowser(openLinks=False), "Text of the manual")
        self.text.anchorClicked.connect(self._follow)
        self.setLayout(row(self.contents, self.text, margins=(12, 12, 12, 12)))
        self.resize(parent.size().boundedTo(QSize(1060, 760)))

    def open_page(self, name: str) -> None:
        self._select(manual_folder() / name)
        self.show()
        self.raise_()
        self.activateWindow()

    def _select(self, path: Path) -> None:
        if path in self._paths:
            self.contents.setCurrentRow(self._paths.index(path))

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        else:
            self._select((self._paths[self.contents.currentRow()].parent / link.path()).resolve())

    def _show(self, path: Path) -> None:
        self.text.setSearchPaths([str(path.parent)])
        self.text.setMarkdown(path.read_text(encoding="utf-8"))
        document = self.text.document()
        document.setDocumentMargin(20)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                frame.setFormat(_ruled(frame.format()))
        cursor = QTextCursor(document)
        while True:
            _space(cursor)
            _fit_picture(cursor, path.parent, self.devicePixelRatioF())
            if not cursor.movePosition(QTextCursor.MoveOperation.NextBlock):
                break


def _ruled(table: QTextTableFormat) -> QTextTableFormat:
    table.setBorder(1)
    table.setBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
    table.setBorderBrush(QColor(colours().line))
    table.setBorderCollapse(True)
    table.setCellPadding(5)
    table.setTopMargin(6)
    table.setBottomMargin(10)
    return table


def _space(cursor: QTextCursor) -> None:
    block = cursor.blockFormat()
    if block.headingLevel():
        block.setTopMargin(18)
        block.setBottomMargin(8)
        cursor.setBlockFormat(block)


def _fit_picture(cursor: QTextCursor, folder: Path, scale: float) -> None:
    """A picture stands in a paragraph of its own. The browser's own scaling would make its text ragged."""
    first = QTextCursor(cursor)
    first.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
    if first.charFormat().isImageFormat() and not cursor.atBlockEnd():
        picture = first.charFormat().toImageFormat()
        image = QImage(str(folder / picture.name()))
        width = min(PICTURE_WIDTH, image.width())
        smooth = image.scaledToWidth(round(width * scale), Qt.TransformationMode.SmoothTransformation)
        cursor.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(picture.name()), smooth)
        picture.setWidth(width)
        first.setCharFormat(picture)
