"""What a test for item bias puts in the report."""

from collections.abc import Iterable

from engine.report.dif import measurement, screening
from engine.report.dif.comparisons import ComparisonResults, other_methods
from engine.report.dif.figures import curves_chart, stress_charts
from engine.report.dif.methods import dif_methods
from engine.report.dif.summary import dif_findings
from engine.report.document import AnalysisParts, Block
from engine.report.labels import Labels
from engine.report.sections.stress import StressTest
from engine.results import Results


def dif_parts(results: Results, labels: Labels) -> AnalysisParts:
    found = [ComparisonResults(results, labels, about) for about in labels.comparisons.values()]
    others = other_methods(found)
    findings, tested = dif_findings(found, others), [comparison for comparison in found if comparison.tests]
    tests, thresholds = map(screening.tests_table, tested), map(screening.thresholds_table, tested)
    sections: dict[str, Iterable[Block]] = {}
    if results.record.amputations:
        stress = StressTest(results, labels, "thresholds")
        findings += stress.findings(stress.overall, "the DIF estimates")
        sections["Item bias before any value was removed"] = [*tests, *thresholds]
        sections |= stress.section(stress.item_blocks())
        sections["Item bias after values were removed"] = stress_charts(found) if found else ()
    elif found:
        methods = [found[0].method, *others]
        impact = [screening.impact_table(found, methods)] if "impact" in results.tables else []
        by_method = [screening.methods_table(found, methods)] if others else []
        sections["Item bias"] = [*tests, *impact, curves_chart(found), *thresholds, *by_method]
    sections["The model for item bias"] = measurement.model_blocks(found) if found else ()
    return AnalysisParts(findings, [], sections, dif_methods(results, labels))
