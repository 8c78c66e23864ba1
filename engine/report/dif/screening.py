"""Tables of the tests, and of the DIF at each threshold."""

from collections.abc import Iterable

from engine.report import cells
from engine.report.dif.comparisons import LEVEL, ComparisonResults
from engine.report.document import Cell, Heading, Table, TableRow
from engine.report.frames import distinct, grouped, indexed
from engine.tables.common import EstimateRow, JointTestRow
from engine.tables.dif import EffectRow, ImpactRow
from engine.wording import listed


def tests_table(comparison: ComparisonResults) -> Table:
    pooled = any(cells.known(test["df2"]) for test in comparison.tests.values())
    name = comparison.labels.variable
    rows = [cells.row([name(item), *_test_cells(comparison, item, pooled)]) for item in comparison.tests]
    headings = [Heading("Item", "left"), Heading("Bias", "left")]
    headings += cells.spanning(["Joint test"], ("F" if pooled else "Wald χ²", "df", "p", "Adjusted p"))
    headings += cells.spanning(["Difference in expected score"], ("Points (95% CI)", "Size in SDs"))
    notes = (
        f"{_source(comparison)} Bias is named where the adjusted p is below 0.05, for the focal group "
        f"({comparison.focal}): “harder” is a lower score at equal ability, or a higher one on a reversed "
        "item; “mixed” has no clear direction overall. The difference is focal minus reference, in the item’s own "
        "points; its size is in SDs of the item’s scores. Ability is whatever the items measure together.",
        *_reasons(comparison, comparison.tests.values()),
        *comparison.labels.method_notes([comparison.method]),
    )
    return cells.table(comparison.numbered("dif-tests"), f"Item bias by {comparison.by}", headings, rows, *notes)


def _test_cells(comparison: ComparisonResults, item: str, pooled: bool) -> list[Cell | str]:
    test, effect = comparison.tests[item], comparison.effects[item]
    if not cells.known(test["p"]):
        return [cells.NOT_ESTIMABLE]
    df = cells.count(test["df1"])
    return [
        comparison.direction(item).capitalize() if item in comparison.biased else "",
        cells.number(test["statistic"] * (1 if pooled else test["df1"]), 2),
        Cell(f"{df.text}; {cells.degrees_of_freedom(test['df2']).text}", df.value) if pooled else df,
        cells.p_value(test["p"]),
        cells.p_value(test["p_adjusted"]),
        comparison.difference(effect),
        cells.number(abs(effect["standardised"]), 2),
    ]


def thresholds_table(comparison: ComparisonResults) -> Table:
    estimates = comparison.fitted(EstimateRow)
    by_item, uniform = grouped(estimates, "item"), comparison.spec.effect == "uniform"
    rows = [cells.row([comparison.labels.variable(item), *map(_threshold_cell, own)]) for item, own in by_item.items()]
    numbers = range(1, max(map(len, by_item.values())) + 1)
    headings = [Heading("DIF (SE)") if uniform else Heading(str(n), spanner="DIF (SE) at threshold") for n in numbers]
    first = "" if uniform else "Threshold 1 lies between categories 1 and 2. "
    notes = (
        f"{_source(comparison)} On the {comparison.spec.link} scale; positive is harder for the focal group "
        f"({comparison.focal}). {first}* p < 0.05, not adjusted.",
        *_reasons(comparison, estimates),
        *comparison.labels.method_notes([comparison.method]),
    )
    title = f"{'Uniform DIF' if uniform else 'DIF at each threshold'}, by {comparison.by}"
    return cells.table(comparison.numbered("dif-thresholds"), title, ["Item", *headings], rows, *notes)


def _threshold_cell(row: EstimateRow) -> Cell:
    if not cells.known(row["estimate"]):
        return cells.NOT_ESTIMABLE
    return cells.with_error(row["estimate"], row["se"], 2, mark="*" if row["p"] < LEVEL else "")


def methods_table(found: list[ComparisonResults], methods: list[str]) -> Table:
    labels, rows = found[0].labels, []
    for comparison in found:
        effects = indexed(comparison.rows(EffectRow, scenario=comparison.scenario), "item", "method")
        tests = indexed(comparison.rows(JointTestRow, scenario=comparison.scenario), "item", "method")
        for item in comparison.spec.studied_items:
            own = []
            for key in ((item, method) for method in methods):
                if key in tests:
                    own += [comparison.difference(effects[key]), cells.p_value(tests[key]["p_adjusted"])]
                else:
                    own += [cells.NOT_ESTIMABLE, cells.ABSENT]
            rows.append(cells.row([labels.variable(item), *own], under=comparison.title))
    headings = cells.spanning(map(labels.method, methods), ("Points (95% CI)", "Adjusted p"))
    notes = ("Difference in expected score at equal ability, focal minus reference.", *labels.method_notes(methods))
    title = "Item bias under each way of handling missing values"
    return cells.table("dif-by-method", title, ["Item", *headings], rows, *notes)


def impact_table(found: list[ComparisonResults], methods: list[str]) -> Table:
    labels, rows = found[0].labels, []
    for comparison in found:
        rows.append(cells.row([comparison.title], "group"))
        for method in methods:
            if pair := comparison.impact(method):
                named = f", {labels.with_method(method)}" if len(methods) > 1 else ""
                rows.append(_impact_row(f"Focal minus reference{named}", *pair))
        covariates = [row for row in comparison.fitted(ImpactRow) if row["role"] == "covariate"]
        rows += [_impact_row(labels.group(term), *pair) for term, pair in grouped(covariates, "term").items()]
    headings = ("Effect on ability", "Ignoring DIF", "Allowing for DIF", "Change")
    unit = (
        f"In residual SDs of ability, with 95% intervals. Covariates’ effects ({labels.method(methods[0])}) are per "
        "unit, or against the reference level."
        if found[0].spec.covariates
        else "In SDs of ability within a group, with 95% intervals."
    )
    failures = [row["reason"] for comparison in found for row in comparison.rows(ImpactRow) if row["reason"]]
    notes = (
        f"{unit} The items allowed for are those in the table of anchors.",
        *(f"Not estimable: {reason}." for reason in dict.fromkeys(failures)),
        *labels.method_notes(methods),
    )
    return cells.table("dif-impact", "Impact of item bias on the difference in ability", headings, rows, *notes)


def _impact_row(name: str, ignoring: ImpactRow, allowing: ImpactRow) -> TableRow:
    both = [cells.interval(row["estimate"], row["lower"], row["upper"]) for row in (ignoring, allowing)]
    decimals = cells.interval_decimals(allowing["upper"] - allowing["lower"])
    return cells.row([name, *both, cells.number(allowing["estimate"] - ignoring["estimate"], decimals)], "level")


def _source(comparison: ComparisonResults) -> str:
    sizes = [row["n"] for row in comparison.fitted(EstimateRow) if cells.known(row["n"])]
    people = cells.count_range(sizes or [0]).text
    if comparison.scenario == "reference":
        return f"Before any value was removed, among the people who had the item ({people})."
    return f"{comparison.labels.method(comparison.method)}; {people} people."


def _reasons(comparison: ComparisonResults, rows: Iterable[EstimateRow | JointTestRow]) -> list[str]:
    name = comparison.labels.variable
    return [
        f"Not estimable for {listed(map(name, distinct(own, 'item')))}: {comparison.reason(reason)}."
        for reason, own in grouped(rows, "reason").items()
        if reason
    ]
