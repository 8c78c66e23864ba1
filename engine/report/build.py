"""The whole report, from results alone."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count

from engine.record.regression import RegressionRecord
from engine.report.citations import references
from engine.report.dif.parts import dif_parts
from engine.report.document import AnalysisParts, Block, Chart, Paragraph, Report, ReportSection, Table
from engine.report.labels import Labels
from engine.report.regression.parts import regression_parts
from engine.report.sections.amputation import amputation_blocks
from engine.report.sections.descriptives import sample_blocks
from engine.report.sections.diagnostics import diagnostics_blocks
from engine.report.sections.methods import methods_paragraphs
from engine.report.sections.missing import missing_blocks
from engine.report.sections.notes import notes_block, settings_blocks
from engine.report.sections.summary import summary_paragraphs
from engine.results import Results
from engine.wording import listed

_TITLES = {
    "cohort": "Analysis of a cohort with missing values",
    "screening": "Test of items for bias",
    "stress_test": "What missing values would do to the result",
    "simulation": "Imputation methods compared by simulation",
}


def build_report(results: Results) -> Report:
    sections: dict[str, Iterable[Block]] = {}
    methods: list[Paragraph] = []
    for number, label in enumerate(results.analyses, 1):
        own = results.only(label)
        labels = Labels(own)
        parts = _analysis_parts(own, labels)
        methods += (paragraphs := list(methods_paragraphs(own, labels, parts)))
        for title, blocks in (_sections(own, labels, parts) | {"Methods": paragraphs}).items():
            if len(results.analyses) > 1:
                # Tables and figures get names that no other analysis has.
                blocks = [b if isinstance(b, Paragraph) else replace(b, name=f"{b.name}-of-{number}") for b in blocks]
                title = f"{label}: {title}"
            sections[title] = blocks
    sections["References"] = [Paragraph(work, "reference") for work in references(each.text for each in methods)]
    sections["Repeating this run"] = settings_blocks(results)
    return Report(results.study.title or _TITLES[results.study.task], _subtitle(results), _numbered(sections))


def _analysis_parts(results: Results, labels: Labels) -> AnalysisParts:
    """The one place that asks which kind of analysis ran."""
    if isinstance(record := results.record.analysis, RegressionRecord):
        return regression_parts(results, labels, record)
    if results.study.task == "cohort":
        return AnalysisParts([], [], {}, [])  # it could not be set up, as its notes say
    return dif_parts(results, labels)


def _sections(results: Results, labels: Labels, parts: AnalysisParts) -> dict[str, Iterable[Block]]:
    return {
        "Summary": summary_paragraphs(results, labels, parts),
        "The sample": sample_blocks(results, labels),
        "Missing values": missing_blocks(results, labels),
        "What was removed": amputation_blocks(results, labels),
        **parts.sections,
        "Checks of the imputations": diagnostics_blocks(results, labels),
        "Notes": [notes_block(results, labels)],
    }


def _subtitle(results: Results) -> str:
    provenance = results.provenance
    parts = listed(provenance.fingerprints, most=4), provenance.finished[:10], f"Lacuna {provenance.versions['Lacuna']}"
    return " · ".join(part for part in parts if part)


def _numbered(sections: Mapping[str, Iterable[Block]]) -> tuple[ReportSection, ...]:
    """Number the tables and figures, and leave out whatever has nothing to show."""
    tables, figures = count(1), count(1)

    def shown(blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Table) and block.rows:
                yield replace(block, title=f"Table {next(tables)}. {block.title}")
            elif isinstance(block, Chart) and block.views:
                yield replace(block, number=next(figures))
            elif isinstance(block, Paragraph) and block.text:
                yield block

    return tuple(ReportSection(title, kept) for title, blocks in sections.items() if (kept := tuple(shown(blocks))))
