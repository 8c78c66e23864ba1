"""Writing a report to a folder, in the formats asked for."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from engine.files import replacing
from engine.report.document import Chart, Drawing, Pictures, Report
from engine.report.safe_text import file_name
from engine.report.writers.tables_csv import table_files, write_tables
from engine.results import Results


class DocumentFormat(NamedTuple):
    title: str
    writer: str  # a module of engine.report.writers with `write(results, report, pictures, path)`
    has_pictures: bool = True


DOCUMENTS = {
    "pdf": DocumentFormat("PDF report", "pdf"),
    "docx": DocumentFormat("Word report", "word"),
    "xlsx": DocumentFormat("Excel workbook", "workbook", has_pictures=False),
}
"""The registry of formats that hold the whole report, by the suffix of their file."""

FORMATS = {suffix: document.title for suffix, document in DOCUMENTS.items()}
FORMATS |= {"csv": "CSV tables", "figures": "Figures (PNG, SVG and PDF)"}
_IMAGE_SUFFIXES = ("png", "svg", "pdf")

ExportProgress = Callable[[float, str], None]
"""Told the fraction done and what is next. It may raise to stop the export between two steps."""


def planned_files(results: Results, report: Report, folder: Path, formats: Collection[str]) -> list[Path]:
    """Every file that `export` would write, so that the user can be asked before one is replaced."""
    files = [folder / f"report.{suffix}" for suffix in DOCUMENTS if suffix in formats]
    if "csv" in formats:
        files += table_files(results, folder)
    if "figures" in formats:
        files += [path for _, _, paths in _figures(report, folder) for path in paths]
    return files


def export(
    results: Results, report: Report, folder: Path, formats: Collection[str], progress: ExportProgress | None = None
) -> list[Path]:
    """Each file is written whole or not at all."""
    steps: list[tuple[str, Callable[[], object]]] = []
    if "csv" in formats:
        steps.append(("Writing the tables", partial(write_tables, results, folder)))
    documents = {suffix: document for suffix, document in DOCUMENTS.items() if suffix in formats}
    pictures: Pictures = {}
    if "figures" in formats or any(document.has_pictures for document in documents.values()):
        for key, drawing, paths in _figures(report, folder):
            files = paths if "figures" in formats else []
            steps.append(("Drawing the figures", partial(_draw, drawing, files, key, pictures)))
    for suffix, document in documents.items():
        writer = partial(import_module(f"engine.report.writers.{document.writer}").write, results, report, pictures)
        steps.append((f"Writing the {document.title}", partial(_write, folder / f"report.{suffix}", writer)))
    for done, (doing, step) in enumerate(steps):
        if progress:
            progress(done / len(steps), doing)
        step()
    return planned_files(results, report, folder, formats)


def _figures(report: Report, folder: Path) -> Iterator[tuple[tuple[str, str], Drawing, list[Path]]]:
    charts = (block for block in report.blocks if isinstance(block, Chart))
    for number, chart in enumerate(charts, 1):
        for place, (view, drawing) in enumerate(chart.printed_views.items(), 1):
            # The place keeps apart two views whose names differ only in what a file name cannot hold.
            stem = f"{number:02}-{file_name(chart.name)}" + (f"-{file_name(f'{place:02} {view}')}" if view else "")
            yield (chart.name, view), drawing, [folder / "figures" / f"{stem}.{suffix}" for suffix in _IMAGE_SUFFIXES]


def _write(path: Path, writer: Callable[[Path], object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        writer(scratch)


def _draw(drawing: Drawing, files: list[Path], key: tuple[str, str], pictures: Pictures) -> None:
    from engine.report.figures.render import image_bytes, laid_out

    figure = laid_out(drawing)
    pictures[key] = image_bytes(figure, "png")
    for path in files:
        image = pictures[key] if path.suffix == ".png" else image_bytes(figure, path.suffix[1:])
        _write(path, partial(Path.write_bytes, data=image))
