"""The report as a Word file, with real tables and named styles."""

from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor

from engine.report.document import Chart, Paragraph, Pictures, Report, Table
from engine.report.figures.style import BLUE, GREY, INK, RED, RULE, TALLEST, WIDTH
from engine.report.safe_text import printable
from engine.report.writers.boxes import Box, header_boxes, row_boxes
from engine.report.writers.page_layout import END_MARGIN, INDENT, PADDING, PAGE, SIDE_MARGIN, TablePart, table_parts
from engine.results import Results

_W = nsdecls("w")
_KEPT_WHOLE = 20  # rows
_ROLE_STYLES = {
    "body": "Normal",
    "finding": "List Bullet",
    "attention": "Attention",
    "gap": "For Authors",
    "reference": "Reference",
    "code": "Settings",
}
# Size, bold, colour, and points before and after.
_STYLES = {
    **dict.fromkeys(("Normal", "List Bullet", "Attention", "For Authors"), (10, False, INK, 0, 6)),
    "Title": (20, True, INK, 0, 4),
    "Subtitle": (10, False, GREY, 0, 6),
    "Heading 1": (14, True, BLUE, 16, 6),
    "Caption": (9.5, True, INK, 12, 4),
    "Footer": (8, False, GREY, 0, 0),
    "Reference": (9, False, INK, 0, 3),
    "Settings": (8, False, INK, 0, 6),
    "Table Text": (8, False, INK, 1.5, 1.5),
    "Table Heading": (8, True, INK, 1.5, 1.5),
    "Table Text Small": (7, False, INK, 1.5, 1.5),
    "Table Heading Small": (7, True, INK, 1.5, 1.5),
    "Table Note": (8, False, GREY, 3, 0),
}


def write(results: Results, report: Report, pictures: Pictures, path: Path) -> None:
    document = docx.Document()
    _set_up_styles(document)
    _set_up_pages(document, report)
    document.add_paragraph(printable(report.title), "Title")
    document.add_paragraph(printable(report.subtitle), "Subtitle")
    for section in report.sections:
        document.add_paragraph(printable(section.title), "Heading 1")
        for block in section.blocks:
            match block:
                case Paragraph():
                    document.add_paragraph(printable(block.text), _ROLE_STYLES[block.role])
                case Table():
                    for part in table_parts(block):
                        _add_table(document, part)
                case Chart():
                    for view in block.printed_views:
                        _add_figure(document, block, view, pictures[block.name, view])
    document.save(str(path))


def _border(side: str, eighths: int, colour: str = INK, space: int = 0) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="{space}" w:color="{colour[1:]}"/>'


def _set_up_styles(document: Document) -> None:
    styles: Any = document.styles
    for name, (size, bold, colour, before, after) in _STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The template's theme fonts and ornaments would override ours.
        for ornament in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing | w:pPr/w:tabs"):
            ornament.getparent().remove(ornament)
        if extra := {
            "Attention": f"<w:pBdr>{_border('left', 18, RED, 8)}</w:pBdr>",
            "For Authors": '<w:shd w:val="clear" w:color="auto" w:fill="FFF3C4"/>',
        }.get(name):
            style.element.append(parse_xml(f"<w:pPr {_W}>{extra}</w:pPr>"))
        style.font.name = "Courier New" if name == "Settings" else "Arial"
        style.font.size, style.font.bold = Pt(size), bold
        style.font.color.rgb = RGBColor.from_string(colour[1:].upper())
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.15 if size == 10 else 1
    styles["Caption"].paragraph_format.keep_with_next = True
    styles["Attention"].paragraph_format.left_indent = Pt(18)
    styles["Reference"].paragraph_format.left_indent = Pt(14)
    styles["Reference"].paragraph_format.first_line_indent = Pt(-14)
    margins = "".join(f'<w:{side} w:w="{PADDING * 20}" w:type="dxa"/>' for side in ("left", "right"))
    styles.add_style("Journal Table", WD_STYLE_TYPE.TABLE).element.append(
        parse_xml(
            f"<w:tblPr {_W}><w:tblBorders>{_border('top', 8)}{_border('bottom', 8)}</w:tblBorders>"
            f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
        )
    )


def _set_up_pages(document: Document, report: Report) -> None:
    page = document.sections[0]
    page.page_width, page.page_height = Pt(PAGE[0]), Pt(PAGE[1])
    page.left_margin = page.right_margin = Pt(SIDE_MARGIN)
    page.top_margin = page.bottom_margin = Pt(END_MARGIN)
    number = '<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
    footer = page.footer.paragraphs[0]._p
    footer.getparent().replace(
        footer, parse_xml(f'<w:p {_W}><w:pPr><w:pStyle w:val="Footer"/><w:jc w:val="right"/></w:pPr>{number}</w:p>')
    )
    properties = document.core_properties
    properties.title = printable(report.title)[:255]  # the format's limit
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)


def _add_figure(document: Document, chart: Chart, view: str, picture: bytes) -> None:
    drawing, title = chart.views[view], printable(chart.view_title(view))
    document.add_paragraph(title, "Caption")
    holder = document.add_paragraph()
    holder.paragraph_format.keep_with_next = True
    holder.paragraph_format.space_after = Pt(0)
    scale = min(1, WIDTH / drawing.width, TALLEST / drawing.height)
    image = holder.add_run().add_picture(BytesIO(picture), width=Inches(drawing.width * scale))
    image._inline.docPr.set("descr", title)
    image._inline.attrib.update({"distL": "0", "distR": "0"})
    document.add_paragraph(printable(chart.caption), "Table Note")


def _add_table(document: Document, part: TablePart) -> None:
    """Written as XML: python-docx's cell by cell access takes time that grows with the square of a table's size."""
    caption = document.add_paragraph(printable(part.title), "Caption")
    short = len(part.rows) <= _KEPT_WHOLE
    rows = [_row(part, line, header=True) for line in header_boxes(part)]
    for at, row in enumerate(part.rows):
        last = at == len(part.rows) - 1
        keep = bool(part.footnotes) if last else short or row.role == "group"
        rows.append(_row(part, row_boxes(part, row), ruled=at > 0 and row.role != "level", keep=keep))
    grid = "".join(f'<w:gridCol w:w="{round(20 * width)}"/>' for width in part.widths)
    table = (
        f'<w:tbl {_W}><w:tblPr><w:tblStyle w:val="JournalTable"/>'
        f'<w:tblW w:w="{round(20 * sum(part.widths))}" w:type="dxa"/><w:tblLayout w:type="fixed"/></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )
    caption._p.addnext(parse_xml(table))
    for footnote in part.footnotes or ("",):
        document.add_paragraph(printable(footnote), "Table Note")


def _row(part: TablePart, line: list[Box], header: bool = False, ruled: bool = False, keep: bool = True) -> str:
    style = ("TableHeading" if header else "TableText") + ("Small" if part.scale < 0.97 else "")
    paragraph = f'<w:pStyle w:val="{style}"/>' + ("<w:keepNext/>" if keep else "")
    cells = "".join(_cell(box, part.width(box), paragraph, ruled) for box in line)
    return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' if header else ''}</w:trPr>{cells}</w:tr>"


def _cell(box: Box, width: float, paragraph: str, ruled: bool) -> str:
    text, border = escape(printable(box.cell.text)), _border("top", 2, RULE) if ruled else ""
    rules = {"heading": _border("bottom", 6), "spanner": _border("bottom", 4, GREY) if text else ""}
    span = f'<w:gridSpan w:val="{box.span}"/>' if box.span > 1 else ""
    borders = f"<w:tcBorders>{border}</w:tcBorders>" if (border := rules.get(box.role, border)) else ""
    bottom = '<w:vAlign w:val="bottom"/>' if box.role in rules else ""
    indent = f'<w:ind w:left="{20 * INDENT}"/>' if box.role == "level" else ""
    bold = "<w:rPr><w:b/></w:rPr>" if box.role == "group" else ""
    lines = "<w:br/>".join(f'<w:t xml:space="preserve">{line}</w:t>' for line in text.split("\n"))
    return (
        f'<w:tc><w:tcPr><w:tcW w:w="{round(20 * width)}" w:type="dxa"/>{span}{borders}{bottom}</w:tcPr>'
        f'<w:p><w:pPr>{paragraph}{indent}<w:jc w:val="{box.align}"/></w:pPr><w:r>{bold}{lines}</w:r></w:p></w:tc>'
    )
