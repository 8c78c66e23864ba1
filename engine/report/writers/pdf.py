"""The report as a PDF."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab import platypus, rl_config
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from engine.report.document import Block, Paragraph, Pictures, Report, Table
from engine.report.figures.style import BLUE, GREY, INK, RED, RULE
from engine.report.safe_text import printable
from engine.report.writers import page_layout as page
from engine.report.writers.boxes import header_boxes, row_boxes
from engine.report.writers.page_layout import BOLD, PADDING, REGULAR, TABLE_SIZE, TEXT_WIDTH, TablePart, broken
from engine.results import Results

rl_config.useA85 = 0  # its encoder is slow, and binary streams are smaller

_TEXT_HEIGHT = page.PAGE[1] - 2 * page.END_MARGIN
_LEADING = 9.6
_ROW_PADDING = 2
_KEPT_WHOLE, _LEAST_START = 350, 170  # points; a taller table may start low on a page
_LEADING_KEPT_WHOLE = _TEXT_HEIGHT - 50  # a section's first table is its main one
_NOTE_SIZE, _NOTE_COLOUR = 7, "#4b5563"
_GROUP_KEPT_WHOLE, _NOTE_LINES_KEPT = 6, 12  # rows
_SMALLEST_FIGURE = 0.85  # of its size, to fit what is left of a page
_CODE_LETTERS = 110


def _style(name: str, size: float, **settings: Any) -> ParagraphStyle:
    defaults = {"fontName": REGULAR, "bulletFontName": BOLD, "textColor": INK, "spaceAfter": 6, "allowWidows": 0}
    return ParagraphStyle(name, fontSize=size, leading=1.4 * size, bulletFontSize=size, **defaults | settings)


_STYLES = {
    style.name: style
    for style in (
        _style("title", 16, fontName=BOLD, spaceAfter=2),
        _style("subtitle", 9, textColor=GREY),
        _style("heading", 12.5, fontName=BOLD, textColor=BLUE, spaceBefore=20),
        _style("body", 9, spaceBefore=5, spaceAfter=3),
        _style("finding", 9, leftIndent=12, bulletColor=BLUE),
        _style("attention", 9, leftIndent=12, bulletColor=RED, bulletIndent=1),
        _style("gap", 9, backColor="#fff3c4", borderPadding=2, spaceBefore=4, spaceAfter=8),
        _style("reference", 8, leftIndent=12, firstLineIndent=-12, spaceAfter=3),
        _style("code", 7, fontName=page.MONO),
        _style("caption", 8.5, fontName=BOLD, spaceBefore=16, spaceAfter=4),
        _style("footnote", _NOTE_SIZE, textColor=_NOTE_COLOUR, spaceAfter=1),
    )
}
_BULLETS = {"finding": "•", "attention": "!"}

Piece = tuple[float, list[platypus.Flowable]]
"""Flowables, and the height that must be free on the page before they start."""


class _Bookmark(platypus.Flowable):
    def __init__(self, title: str, level: int) -> None:
        super().__init__()
        self.title, self.level = printable(title), level

    def draw(self) -> None:
        key = str(id(self))
        self.canv.bookmarkHorizontal(key, 0, 0)
        self.canv.addOutlineEntry(self.title, key, self.level, closed=True)


class _Picture(platypus.Flowable):
    """Shrinks to leave room on its page for the caption."""

    def __init__(self, png: bytes, width: float, height: float, caption: float) -> None:
        super().__init__()
        self.png, self.full_size, self.caption, self.hAlign = png, (width, height), caption, "CENTER"

    def wrap(self, width: float, height: float) -> tuple[float, float]:
        scale = min(1, max((height - self.caption) / self.full_size[1], _SMALLEST_FIGURE))
        self.width, self.height = (scale * side for side in self.full_size)
        return self.width, self.height

    def draw(self) -> None:
        self.canv.drawImage(ImageReader(BytesIO(self.png)), 0, 0, self.width, self.height)


def write(results: Results, report: Report, pictures: Pictures, path: Path) -> None:
    page.register_fonts()
    story = [_text(report.title, "title"), _text(report.subtitle, "subtitle")]
    for section in report.sections:
        pieces = [piece for at, block in enumerate(section.blocks) for piece in _pieces(block, pictures, leads=not at)]
        heading = [_Bookmark(section.title, 0), _text(section.title, "heading")]
        need, first = pieces[0] if pieces else (0, [])
        # A lone sentence under the heading introduces what follows, and stays with it.
        if [isinstance(block, Paragraph) for block in section.blocks[:2]] == [True, False]:
            need += pieces[1][0]
        for height, flowables in [(_height(heading[1:]) + need, heading + first), *pieces[1:]]:
            story += [platypus.CondPageBreak(min(height, _TEXT_HEIGHT - 1)), *flowables]
    frame = platypus.Frame(page.SIDE_MARGIN, page.END_MARGIN, TEXT_WIDTH, _TEXT_HEIGHT, 0, 0, 0, 0)
    template = platypus.PageTemplate(frames=[frame], onPage=partial(_footer, report.title))
    about = {"title": printable(report.title), "author": "", "subject": "", "creator": "Lacuna", "lang": "en"}
    with path.open("wb") as file:
        document = platypus.BaseDocTemplate(file, pagesize=page.PAGE, initialFontName=REGULAR, **about)
        document.addPageTemplates(template)
        document.build(story)


def _footer(title: str, canvas: Canvas, document: platypus.BaseDocTemplate) -> None:
    canvas.showOutline()
    canvas.setFont(REGULAR, TABLE_SIZE)
    canvas.setFillColor(GREY)
    first, *rest = broken(title, TEXT_WIDTH - 70)
    canvas.drawString(page.SIDE_MARGIN, 32, f"{first}…" if rest else first)
    canvas.drawRightString(page.SIDE_MARGIN + TEXT_WIDTH, 32, f"Page {document.page}")


def _text(text: str, style: str) -> platypus.Flowable:
    if style == "code":
        return platypus.Preformatted(printable(text), _STYLES[style], maxLineLength=_CODE_LETTERS, newLineChars="  ")
    return platypus.Paragraph(escape(printable(text)), _STYLES[style], bulletText=_BULLETS.get(style))


def _height(flowables: list[platypus.Flowable]) -> float:
    return sum(f.wrap(TEXT_WIDTH, _TEXT_HEIGHT)[1] + f.getSpaceBefore() + f.getSpaceAfter() for f in flowables)


def _pieces(block: Block, pictures: Pictures, leads: bool) -> Iterator[Piece]:
    if isinstance(block, Paragraph):
        yield 30, [_text(block.text, block.role)]
    elif isinstance(block, Table):
        for part in page.table_parts(block):
            flowables = [_Bookmark(part.title, 1), _text(part.title, "caption"), _table(part)]
            whole, kept_whole = _height(flowables[1:]), _LEADING_KEPT_WHOLE if leads else _KEPT_WHOLE
            yield (whole if whole <= kept_whole else _LEAST_START), flowables
    else:
        for view, drawing in block.printed_views.items():
            heading, caption = _text(title := block.view_title(view), "caption"), _text(block.caption, "footnote")
            words = _height([heading, caption])
            scale = min(72, TEXT_WIDTH / drawing.width, max(_TEXT_HEIGHT - words - 45, 200) / drawing.height)
            width, height = drawing.width * scale, drawing.height * scale
            image = _Picture(pictures[block.name, view], width, height, _height([caption]))
            yield words + _SMALLEST_FIGURE * height, [_Bookmark(title, 1), heading, image, caption]


def _table(part: TablePart) -> platypus.Table:
    """Cells are plain strings, already broken into lines: quick, and never read as markup."""
    boxes = header_boxes(part) + [row_boxes(part, row) for row in part.rows]
    header, last, whole = len(boxes) - len(part.rows), len(boxes) - 1, ((0, 0), (-1, -1))
    style: list[tuple[Any, ...]] = [
        ("FONT", *whole, REGULAR, TABLE_SIZE * part.scale, _LEADING * part.scale),
        ("TEXTCOLOR", *whole, INK),
        ("VALIGN", (0, 0), (-1, header - 1), "BOTTOM"),
        ("VALIGN", (0, header), (-1, -1), "TOP"),
        *((f"{side}PADDING", *whole, PADDING * part.scale) for side in ("LEFT", "RIGHT")),
        *((f"{side}PADDING", *whole, _ROW_PADDING) for side in ("TOP", "BOTTOM")),
        *(("ALIGN", (at, 0), (at, -1), heading.align.upper()) for at, heading in enumerate(part.headings)),
        ("LINEBELOW", (0, header - 1), (-1, header - 1), 0.5, INK),
        ("LINEBELOW", (0, last), (-1, last), 0.9, INK),
    ]
    lines = [[""] * len(part.widths) for _ in boxes]
    for at, line in enumerate(boxes):
        if at > header and line[0].role != "level":
            style.append(("LINEABOVE", (0, at), (-1, at), 0.25, RULE))
        for box in line:
            first, end, room = (box.column, at), (box.column + box.span - 1, at), part.width(box) / part.scale
            if box.bold:
                style.append(("FONTNAME", first, first, BOLD))
            if box.role == "level":
                room -= page.INDENT
                style.append(("LEFTPADDING", first, first, (PADDING + page.INDENT) * part.scale))
            if box.role == "spanner" and box.cell.text:
                style += [("SPAN", first, end), ("ALIGN", first, end, box.align.upper())]
                style += [("LINEBELOW", first, end, 0.4, GREY), ("LINEBEFORE", first, first, 4, "white")]
            lines[at][box.column] = "\n".join(broken(box.cell.text, room - 2 * PADDING, BOLD if box.bold else REGULAR))
    splits_rows = max(text.count("\n") for line in lines for text in line) * _LEADING > _TEXT_HEIGHT / 2
    # Footnotes are rows of the table, a line to each, so that they never start a page without it.
    width = sum(part.widths) * TABLE_SIZE / _NOTE_SIZE
    if notes := [[line, *[""] * (len(part.widths) - 1)] for note in part.footnotes for line in broken(note, width)]:
        style += _footnote_style(last + 1)
        if not splits_rows:
            style.append(("NOSPLIT", (0, last), (0, last + min(len(notes), _NOTE_LINES_KEPT))))
    style += [*_unbroken(part, header), ("LINEABOVE", (0, 0), (-1, 0), 0.9, INK)]
    return platypus.LongTable(
        lines + notes, part.widths, style=style, repeatRows=header, splitInRow=splits_rows, spaceAfter=3, hAlign="LEFT"
    )


def _footnote_style(first: int) -> Iterator[tuple[Any, ...]]:
    cells = (0, first), (-1, -1)
    yield "FONT", *cells, REGULAR, _NOTE_SIZE, _LEADING
    yield "TEXTCOLOR", *cells, _NOTE_COLOUR
    yield "ALIGN", *cells, "LEFT"
    yield from ((f"{side}PADDING", *cells, 0) for side in ("LEFT", "TOP", "BOTTOM"))
    yield "TOPPADDING", (0, first), (-1, first), 3


def _unbroken(part: TablePart, header: int) -> Iterator[tuple[Any, ...]]:
    """A page does not end inside a short group, nor just after a long one's heading."""
    starts = [at for at, row in enumerate(part.rows) if row.role != "level"] + [len(part.rows)]
    for start, end in pairwise(starts):
        if end - start > 1:
            last = end - 1 if end - start <= _GROUP_KEPT_WHOLE else start + 2
            yield "NOSPLIT", (0, header + start), (0, header + last)
