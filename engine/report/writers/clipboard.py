"""A table as text and as HTML, to be pasted into a spreadsheet or a word processor with its headers."""

import re
from html import escape

from engine.report.document import Cell, Table
from engine.report.safe_text import not_a_formula, printable
from engine.report.writers.boxes import Box, header_boxes, row_boxes

_NUMBER = re.compile(r"−?[\d,]+(\.\d+)?%?")
# Excel's and LibreOffice's ways to say "this is text", so that "1-2" does not become a date.
_AS_TEXT = """ sdnum="1033;0;@" style="mso-number-format:'\\@';{}\""""


def is_number(cell: Cell) -> bool:
    """Whether the cell shows one number or percentage and nothing else."""
    return cell.value is not None and _NUMBER.fullmatch(cell.text) is not None


def table_text(table: Table) -> str:
    """Tab-separated, under one row of headers."""
    headers = [f"{heading.spanner}: {heading.text}" if heading.spanner else heading.text for heading in table.headings]
    lines = [[Cell(header) for header in headers], *(list(row.cells) for row in table.rows)]
    lines += [[Cell(footnote)] for footnote in table.footnotes]
    return "".join("\t".join(_quoted(_pasted(cell)) for cell in line) + "\n" for line in lines)


def table_html(table: Table) -> str:
    lines = header_boxes(table) + [row_boxes(table, row) for row in table.rows]
    lines += [[Box(Cell(note), 0, "left", "plain", len(table.headings))] for note in table.footnotes]
    body = "".join(f"<tr>{''.join(map(_html_cell, line))}</tr>\n" for line in lines)
    return f'<html><head><meta charset="utf-8"></head><body><table>\n{body}</table></body></html>'


def _pasted(cell: Cell) -> str:
    if is_number(cell):
        return cell.text.replace("−", "-").replace(",", "")
    return not_a_formula(re.sub("[\t\n]", " ", printable(cell.text)))


def _quoted(text: str) -> str:
    """A spreadsheet strips a leading quotation mark, which could uncover a formula."""
    return '"{}"'.format(text.replace('"', '""')) if text.startswith('"') else text


def _html_cell(box: Box) -> str:
    tag = "th" if box.role in ("spanner", "heading") else "td"
    style = {"group": "font-weight:bold", "level": "padding-left:1em"}.get(box.role, "")
    attributes = "" if is_number(box.cell) else _AS_TEXT.format(style)
    return f'<{tag} colspan="{box.span}" align="{box.align}"{attributes}>{escape(_pasted(box.cell))}</{tag}>'
