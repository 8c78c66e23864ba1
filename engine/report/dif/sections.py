"""The report's sections on item bias."""

from engine.report.dif import measurement, screening
from engine.report.dif.comparisons import comparisons, other_methods
from engine.report.dif.curves import curves_chart
from engine.report.dif.diagram import path_diagram
from engine.report.dif.thresholds import stress_charts
from engine.report.document import Block, Section
from engine.results import Results


def dif_sections(results: Results) -> list[Section]:
    if not (found := comparisons(results)):
        return []
    tested = [comparison for comparison in found if comparison.tests]
    bias: list[Block] = [screening.tests_table(comparison) for comparison in tested]
    model: list[Block] = [path_diagram(found), measurement.anchors_table(found), measurement.one_factor(found)]
    model += [measurement.loadings_table(found), *map(measurement.categories_table, found)]
    sections: dict[str, list[Block]]
    if results.study.amputations:
        sections = {
            "Item bias before any value was removed": [*bias, *map(screening.thresholds_table, tested)],
            "Item bias after values were removed": [*stress_charts(found)],
            "The model for item bias": model,
        }
    else:
        methods = [found[0].method, *other_methods(found)]
        bias += [screening.impact_table(found, methods)] if "impact" in results.tables else []
        bias += [*curves_chart(found), *map(screening.thresholds_table, tested)]
        bias += [screening.methods_table(found, methods)] if len(methods) > 1 else []
        sections = {"Item bias": bias, "The model for item bias": model}
    return [Section(title, tuple(blocks)) for title, blocks in sections.items() if blocks]
