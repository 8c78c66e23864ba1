"""The whole report, from results alone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from engine.record.regression import RegressionRecord
from engine.report.citations import references
from engine.report.document import AnalysisParts, Block, Chart, Paragraph, Report, Section, Table
from engine.report.labels import Labels
from engine.report.regression.parts import regression_parts
from engine.report.sections.amputation import amputation_blocks
from engine.report.sections.descriptives import sample_blocks
from engine.report.sections.diagnostics import diagnostics_section
from engine.report.sections.methods import methods_paragraphs
from engine.report.sections.missing import missing_blocks
from engine.report.sections.notes import notes_block, settings_blocks
from engine.report.sections.stress import StressTest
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
    sections: list[Section] = []
    methods: list[Paragraph] = []
    for number, label in enumerate(results.analyses, 1):
        own = results.only(label)
        labels = Labels(own)
        parts = _analysis_parts(own, labels)
        methods += (paragraphs := list(methods_paragraphs(own, labels, parts)))
        for section in (*_sections(own, labels, parts), Section("Methods", tuple(paragraphs))):
            sections.append(_of_analysis(section, label, number) if len(results.analyses) > 1 else section)
    cited = references(paragraph.text for paragraph in methods)
    sections.append(Section("References", tuple(Paragraph(work, "reference") for work in cited)))
    sections.append(Section("Repeating this run", tuple(settings_blocks(results))))
    return Report(results.study.title or _TITLES[results.study.task], _subtitle(results), _numbered(sections))


def _analysis_parts(results: Results, labels: Labels) -> AnalysisParts:
    """The one place that asks which kind of analysis ran."""
    if isinstance(record := results.record.analysis, RegressionRecord):
        return regression_parts(results, labels, record)
    from engine.report.dif.methods import dif_methods
    from engine.report.dif.sections import dif_sections
    from engine.report.dif.summary import dif_summary

    findings, sections = [paragraph.text for paragraph in dif_summary(results)], dif_sections(results)
    if results.record.amputations:
        stress = StressTest(results, labels, "thresholds")
        findings += stress.findings(stress.overall, "the DIF estimates")
        sections.insert(1, stress.section(stress.item_blocks()))
    return AnalysisParts(findings, [], sections, dif_methods(results))


def _sections(results: Results, labels: Labels, parts: AnalysisParts) -> Iterator[Section]:
    yield Section("Summary", tuple(summary_paragraphs(results, labels, parts)))
    yield Section("The sample", tuple(sample_blocks(results, labels)))
    yield Section("Missing values", tuple(missing_blocks(results, labels)))
    yield Section("What was removed", tuple(amputation_blocks(results, labels)))
    yield from parts.sections
    yield diagnostics_section(results, labels)
    yield Section("Notes", (notes_block(results, labels),))


def _of_analysis(section: Section, label: str, number: int) -> Section:
    """Under the name of its analysis. Tables and figures get names that no other analysis has."""
    blocks = (b if isinstance(b, Paragraph) else replace(b, name=f"{b.name}-of-{number}") for b in section.blocks)
    return Section(f"{label}: {section.title}", tuple(blocks))


def _subtitle(results: Results) -> str:
    provenance = results.provenance
    parts = listed(provenance.fingerprints, most=4), provenance.finished[:10], f"Lacuna {provenance.versions['Lacuna']}"
    return " · ".join(part for part in parts if part)


def _numbered(sections: list[Section]) -> tuple[Section, ...]:
    """Number the tables and figures, and leave out whatever has nothing to show."""
    tables, figures = count(1), count(1)

    def numbered(block: Block) -> Block:
        if isinstance(block, Table):
            return replace(block, title=f"Table {next(tables)}. {block.title}")
        return replace(block, title=f"Figure {next(figures)}. {block.title}") if isinstance(block, Chart) else block

    shown = (Section(section.title, tuple(map(numbered, filter(_has_content, section.blocks)))) for section in sections)
    return tuple(section for section in shown if section.blocks)


def _has_content(block: Block) -> bool:
    return bool(block.rows if isinstance(block, Table) else block.views if isinstance(block, Chart) else block.text)
