import re
from dataclasses import replace
from xml.etree import ElementTree

import docx
import openpyxl
import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine.report import cells
from engine.report.document import Chart, Drawing, Heading, Report, ReportSection, Table
from engine.report.export import DOCUMENTS, FORMATS, export, planned_files
from engine.report.writers import pdf
from engine.report.writers.page_layout import TEXT_WIDTH, broken, table_parts, text_width
from tests.report import runs


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parent") / "export"
    return folder, export(runs.awkward(), runs.report_of(runs.awkward()), folder, FORMATS)


def report_with(*blocks):
    return Report("Title", "Subtitle", (ReportSection("Section", blocks),))


def large_table(rows=60, methods=8):
    headings = [Heading(text, spanner=f"Method {at}") for at in range(methods) for text in ("OR (95% CI)", "p")]
    body = [
        cells.row([f"Term{row} {'a long label ' * (row % 9)}", *(f"r{row}c{at}." for at in range(len(headings)))])
        for row in range(rows)
    ]
    return Table("large", "Large", (Heading("Predictor", "left"), *headings), tuple(body), ("A footnote.",))


def test_exactly_the_planned_files_are_written_and_all_inside_the_folder(exported):
    folder, files = exported
    assert files == planned_files(runs.awkward(), runs.report_of(runs.awkward()), folder, FORMATS)
    assert sorted(files) == sorted(path for path in folder.parent.rglob("*") if path.is_file())
    assert {path.parent for path in files} == {folder, folder / "figures"}


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_users_text_appears_as_typed(exported, suffix):
    text = runs.file_text(exported[0] / f"report.{suffix}")
    for typed in runs.AWKWARD:
        assert text.count(typed) >= 3  # as the title, in tables and in sentences
    assert "_hidden <i>$z$" in text
    assert "=cmd|$y$" in text


def test_figures_show_text_as_typed_and_suit_a_journal(exported):
    figures = exported[0] / "figures"
    texts = {text for path in figures.glob("*.svg") for text in ElementTree.parse(path).getroot().itertext()}
    assert {*runs.AWKWARD, "=cmd|$y$", "_hidden <i>$z$"} <= texts
    with Image.open(next(figures.glob("*forest*.png"))) as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    fonts = pypdf.PdfReader(next(figures.glob("*forest*.pdf"))).pages[0]["/Resources"]["/Font"]
    assert "/Type3" not in {font.get_object()["/Subtype"] for font in fonts.values()}


def test_the_workbook_holds_numbers_as_numbers_and_no_formula(exported):
    book = openpyxl.load_workbook(exported[0] / "report.xlsx")
    assert not [cell for sheet in book for row in sheet.rows for cell in row if cell.data_type == "f"]
    table, rows = runs.named(runs.awkward(), "regression"), list(book["estimates"].values)
    assert rows[1][rows[0].index("estimate")] == pytest.approx(runs.awkward().tables["estimates"]["estimate"][0])
    sheet = book[table.title.partition(".")[0]]
    assert [cell.value for cell in sheet[3]] == ["Predictor", "OR", "Lower", "Upper", "p"]
    shown = next(row.cells[1] for row in table.rows if row.cells[0].text == "@yes")
    written = next(row for row in sheet.values if row[0] == "@yes")
    assert written[1:4] == pytest.approx([shown.value, *(part.value for name, part in shown.parts if name)])


def test_the_pdf_has_page_numbers_and_bookmarks(exported):
    reader = pypdf.PdfReader(exported[0] / "report.pdf")
    assert all(f"Page {number}" in page.extract_text() for number, page in enumerate(reader.pages, 1))
    marks = [mark for mark in reader.outline if not isinstance(mark, list)]
    assert [mark.title for mark in marks] == [section.title for section in runs.report_of(runs.awkward()).sections]
    for mark in marks:
        assert mark.title in reader.pages[reader.get_destination_page_number(mark)].extract_text()


def test_the_word_file_has_real_tables_styles_and_pictures(exported):
    document, report = docx.Document(exported[0] / "report.docx"), runs.report_of(runs.awkward())
    headings = [paragraph.text for paragraph in document.paragraphs if paragraph.style.name == "Heading 1"]
    assert headings == [section.title for section in report.sections]
    assert len(document.inline_shapes) == sum(len(chart.printed_views) for chart in runs.charts(report))
    assert {table.style.name for table in document.tables} == {"Journal Table"}
    assert all(table._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader") for table in document.tables)


def test_a_large_table_loses_no_cell_and_repeats_its_headers(tmp_path):
    table = large_table()
    export(runs.awkward(), report_with(table), tmp_path, DOCUMENTS)
    wanted = {cell.text for row in table.rows for cell in row.cells[1:]}
    for suffix in DOCUMENTS:
        assert set(re.findall(r"r\d+c\d+\.", runs.file_text(tmp_path / f"report.{suffix}"))) == wanted
    pages = [page.extract_text() for page in pypdf.PdfReader(tmp_path / "report.pdf").pages]
    assert len(pages) > 2
    assert all("Predictor" in page for page in pages if "Term" in page)


def test_a_cell_taller_than_a_page_is_carried_over(tmp_path):
    text = " ".join(f"word{at}" for at in range(3000))
    export(
        runs.awkward(), report_with(replace(large_table(1, 1), rows=(cells.row([text, "", ""]),))), tmp_path, ["pdf"]
    )
    assert re.findall(r"word\d+", runs.file_text(tmp_path / "report.pdf")) == text.split()


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(1, 120), st.integers(0, 3)), min_size=2, max_size=30))
def test_every_part_fits_the_page_and_every_column_is_in_one(columns):
    headings = tuple(
        Heading(f"{at} {'W' * size}", spanner="group " * spanner) for at, (size, _, spanner) in enumerate(columns)
    )
    parts = table_parts(Table("t", "T", headings, (cells.row("9" * size for _, size, _ in columns),)))
    assert all(sum(part.widths) <= TEXT_WIDTH + 0.1 and part.scale > 0.87 for part in parts)
    assert [heading for part in parts for heading in part.headings[1:]] == list(headings[1:])


@given(st.text("Wil (,)\n", max_size=200), st.floats(12, 200))
def test_broken_lines_fit_and_keep_every_letter(text, width):
    lines = broken(text, width)
    assert all(text_width(line) <= width for line in lines)
    assert "".join("".join(lines).split()) == "".join(text.split())


def test_each_figure_is_drawn_once_and_like_names_do_not_collide(tmp_path):
    drawn = []
    views = dict.fromkeys(
        ("Москва", "Ελλάδα", "not printed"), Drawing(lambda figure: drawn.append(figure.subplots()), 2, 2)
    )
    files = export(runs.awkward(), report_with(Chart("c", "C", "", views, "", ("Москва", "Ελλάδα"))), tmp_path, FORMATS)
    assert len(drawn) == 2
    assert len({path for path in files if path.parent.name == "figures"}) == 6


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(results, report, pictures, path):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pdf, "write", full_disk)
    (tmp_path / "report.pdf").write_bytes(b"old")
    with pytest.raises(OSError, match="No space"):
        export(runs.awkward(), report_with(), tmp_path, ["pdf"])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_table_too_large_for_the_workbook_is_pointed_out(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.report.writers.workbook.MOST_CELLS", 200)
    export(runs.awkward(), report_with(), tmp_path, ["xlsx"])
    assert "“sites” has 24 rows: export the CSV tables" in runs.file_text(tmp_path / "report.xlsx")


def test_footnotes_never_start_a_page_without_their_table(tmp_path):
    for count in range(46, 54):
        rows = tuple(cells.row([f"Row {at}"]) for at in range(count))
        table = Table("t", "Long", (Heading("Name", "left"),), rows, ("First note.", "Last note."))
        pdf.write(None, Report("Title", "", (ReportSection("Section", (table,)),)), {}, tmp_path / "report.pdf")
        last = pypdf.PdfReader(tmp_path / "report.pdf").pages[-1].extract_text()
        assert f"Row {count - 1}" in last
        assert "Last note." in last
