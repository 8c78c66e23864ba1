"""A regression's estimates, by method."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from engine.regression.terms import AUC, INTERCEPT
from engine.report import cells
from engine.report.cells import EMPTY, known
from engine.report.document import Block, Cell, Chart, Heading, Table
from engine.report.figures.interval_plot import PlotRow, interval_views
from engine.report.frames import distinct, grouped, indexed
from engine.report.regression.contrasts import by_contrast, contrast_blocks, contrast_title
from engine.report.regression.model import Model
from engine.tables.common import EstimateRow, JointTestRow
from engine.tables.regression import ContrastRow, CrudeRow, HeterogeneityRow, ObservedOutcomeRow
from engine.wording import listed

_REFERENCE = Cell("Reference")
_MOST_METHODS_WITH_P = 3  # with more, intervals and p-values do not fit side by side
_AUC_WIDTH = 0.02  # gives the customary three decimals


def estimate_blocks(model: Model) -> Iterator[Block]:
    if not (estimates := model.rows(EstimateRow)):
        return
    terms = model.terms()
    together = grouped((model.term_rows[term] for term in terms), "variable", "by")
    # A test of one term would only repeat its p-value.
    tests = [row for row in model.rows(JointTestRow) if len(together[row["variable"], row["by"]]) > 1]
    yield _main_table(model, estimates, tests)
    yield from contrast_blocks(model)
    if model.scenario == "observed" and any(known(row["estimate"]) for row in estimates):
        yield _methods_chart(model, estimates)
    if crude := model.rows(CrudeRow):
        note = "Crude: each predictor alone. Adjusted: all predictors together. Both use the same rows and imputations."
        columns = {"Crude": crude, "Adjusted": estimates}
        yield _side_by_side(model, "crude-and-adjusted", "Crude and adjusted estimates", columns, note)
    if observed := model.rows(ObservedOutcomeRow):
        note = "Both columns use imputed predictors; the second leaves out the rows whose outcome was imputed."
        imputed = [row for row in estimates if row["method"] in distinct(observed, "method")]
        columns = {"All rows,": imputed, "Observed outcomes,": observed}
        yield _side_by_side(model, "observed-outcomes", "Estimates with and without imputed outcomes", columns, note)
    yield _tests_table(model, tests, estimates)
    yield _precision_table(model, [row for row in estimates if known(row["fmi"]) and row["term"] in terms])


def _main_table(model: Model, estimates: list[EstimateRow], tests: list[JointTestRow]) -> Table:
    methods, found = distinct(estimates, "method"), indexed(estimates, "method", "term")
    tested = indexed(tests, "method", "variable", "by", "part")
    columns = (model.heading, "p") if len(methods) <= _MOST_METHODS_WITH_P else (model.heading,)

    def across(pair: Callable[[str], tuple[Cell, Cell]]) -> list[Cell]:
        return [cell for method in methods for cell in pair(method)[: len(columns)]]

    def term_cells(term: str) -> list[Cell]:
        return across(lambda method: (model.cell(found.get((method, term))), _p(found.get((method, term)))))

    def test_cells(variable: str, by: str) -> list[Cell]:
        return across(lambda method: (EMPTY, _p(tested.get((method, variable, by, "")))))

    rows = list(model.table_rows(term_cells, across(lambda _: (_REFERENCE, EMPTY)), test_cells, adjusted_only=True))
    if not model.scale.ratio and (methods[0], INTERCEPT) in found:
        rows.append(cells.row(["Intercept", *term_cells(INTERCEPT)], "group"))
    for title, shown in _fit_lines(model, estimates).items():
        if any(cell not in (EMPTY, cells.ABSENT) for cell in shown):
            rows.append(cells.row([title, *(cell for first in shown for cell in (first, EMPTY)[: len(columns)])]))
    footnotes = list(model.footnotes())
    if any(map(model.holds_at_zero, model.terms())) and model.rows(ContrastRow):
        footnotes.append("Zero may lie far outside the data: the next table gives the effects at typical values.")
    if "p" not in columns:
        footnotes.append("The p-values are in the table of results named “estimates”.")
    elif tests:
        footnotes.append("A p-value beside a predictor’s name tests all of its terms together.")
    if (methods[0], AUC) in found:
        footnotes.append("AUC, area under the ROC curve, in the rows that the model was fitted to.")
    footnotes += [*model.labels.method_notes(methods), *_reasons(model, estimates)]
    headings = cells.spanning(map(model.method, methods), columns)
    family, outcome = cells.capitalised(model.record.family.title), model.labels.variable(model.record.outcome)
    return cells.table("regression", f"{family} regression of {outcome}", ["Predictor", *headings], rows, *footnotes)


def _p(row: EstimateRow | JointTestRow | None) -> Cell:
    return cells.p_value(row["p"]) if row else EMPTY


def _fit_lines(model: Model, estimates: list[EstimateRow]) -> dict[str, list[Cell]]:
    """What describes each method's model as a whole. Its first term gives the sizes, since the AUC has its own."""
    methods, terms = grouped(estimates, "method"), model.terms()
    spread = [model.rows(HeterogeneityRow, method=method) for method in methods]
    areas = [indexed(rows, "term").get(AUC) for rows in methods.values()]
    return {
        "Rows used": [cells.count(rows[0]["n"] or math.nan) for rows in methods.values()],
        "Events": [cells.count(rows[0].get("events") or math.nan) for rows in methods.values()],
        "Imputations": [cells.count(rows[0]["imputations"] or math.nan) for rows in methods.values()],
        "Sites combined": [cells.count_range(r["sites"] for r in rows if r["term"] in terms) for rows in spread],
        "AUC (95% CI)": [
            cells.interval(a["estimate"], a["lower"], a["upper"], width=_AUC_WIDTH) if a else EMPTY for a in areas
        ],
    }


def _reasons(model: Model, estimates: Sequence[EstimateRow]) -> Iterator[str]:
    """Why terms are not estimable, a sentence for each cause."""
    shown = {*model.terms(), AUC}
    failed = [row for row in estimates if not known(row["estimate"]) and row["term"] in shown]
    for (method, reason), rows in grouped(failed, "method", "reason").items():
        terms = [model.labels.term(term) for term in distinct(rows, "term")]
        subject = "every term" if len(terms) >= max(len(shown) - 1, 3) else listed(terms, most=6)
        yield cells.joined(f"Not estimable ({model.method(method)}): {subject}.", model.labels.relabelled(reason))


def _side_by_side(model: Model, name: str, title: str, columns: Mapping[str, list[EstimateRow]], note: str) -> Table:
    every = [row for rows in columns.values() for row in rows]
    methods, terms = distinct(every, "method"), model.terms()
    places = [(method, heading) for method in methods for heading in columns]
    found = [{row["term"]: row for row in columns[heading] if row["method"] == method} for method, heading in places]
    rows = list(model.table_rows(lambda term: [model.cell(own.get(term)) for own in found], [_REFERENCE] * len(found)))
    sizes = [cells.count_range(own[term]["n"] for term in terms if term in own) for own in found]
    headings = [Heading(f"{heading} {model.heading}", spanner=model.method(method)) for method, heading in places]
    footnotes = [note, *model.footnotes(), *model.labels.method_notes(methods), *dict.fromkeys(_reasons(model, every))]
    return cells.table(name, title, ["Predictor", *headings], [*rows, cells.row(["Rows used", *sizes])], *footnotes)


def _tests_table(model: Model, tests: list[JointTestRow], estimates: list[EstimateRow]) -> Table:
    rows = []
    for row in tests:
        degrees = cells.count(row["df1"]), cells.degrees_of_freedom(row["df2"])
        shown = [cells.number(row["statistic"], 2), *degrees, _p(row)] if known(row["p"]) else [cells.NOT_ESTIMABLE]
        title = model.test_title(row["variable"], row["by"], row["part"])
        rows.append(cells.row([model.method(row["method"]), *shown], under=title))
    how = "Wald tests"
    if model.record.sites == "random":
        how = "Hotelling’s tests, over the sites that have every term"
    elif any(row["imputations"] > 1 for row in estimates):
        how += ", pooled over imputations by D1"
    parts = ", or all of its non-linear ones," if any(row["part"] for row in tests) else ""
    note = f"Each tests that all of a predictor’s terms{parts} are zero. They are {how}. df, degrees of freedom."
    if any(known(row["p"]) and not known(row["df2"]) for row in tests):
        note += " Where they are ∞, F times the numerator df is a χ² statistic."
    marks = model.labels.method_notes(distinct(tests, "method"))
    reasons = [f"Not estimable: {cells.sentence(reason)}" for reason in distinct(tests, "reason") if reason]
    headings = ("Predictor", "F", "Numerator df", "Denominator df", "p")
    return cells.table("joint-tests", "Joint tests", headings, rows, note, *marks, *reasons)


def _precision_table(model: Model, pooled: list[EstimateRow]) -> Table:
    rows, firsts = [], indexed(reversed(pooled), "method")
    for row in pooled:
        title = f"{model.labels.method(row['method'])}, {firsts[row['method']]['imputations']:,.0f} imputations"
        decimals = cells.decimals_for(row["se"], least=3)
        errors = cells.with_error(row["estimate"], row["se"], decimals), cells.number(row["mcse"], decimals + 1)
        lost = cells.percent(row["fmi"]), cells.count(row["imputations_needed"])
        rows.append(cells.row([model.labels.term(row["term"]), *errors, *lost], under=title))
    headings = ("Term", f"{model.own_scale.capitalize()} (SE)", "Monte Carlo error", "FMI", "Imputations needed")
    footnote = (
        "SE, standard error; FMI, fraction of missing information. The Monte Carlo error says how much the estimate "
        "would vary from seed to seed. With the imputations needed, the standard error would vary by about 5%."
    )
    return cells.table("precision", "Missing information and Monte Carlo error", headings, rows, footnote)


def _methods_chart(model: Model, estimates: list[EstimateRow]) -> Chart:
    by_term, methods = grouped(estimates, "term"), distinct(estimates, "method")
    within, rows = grouped(model.rows(ContrastRow), "term"), []
    for term in model.terms():
        if model.term_rows[term]["by"] or model.term_rows[term]["variable"] in model.curves or term not in by_term:
            continue
        for same in by_contrast(within.get(term, [])):
            width = cells.narrowest(same, model.scale.ratio)
            rows.append(PlotRow(contrast_title(model, same[0]), [model.point(row, width=width) for row in same]))
        if term not in within:
            rows.append(PlotRow(model.main_effect(term), [model.point(row) for row in by_term[term]]))
    caption = cells.joined(
        f"Outcome: {model.outcome}. The dashed line is no association.",
        "Curves have a figure of their own." if model.curves else "",
        *model.labels.method_notes(methods),
    )
    views = interval_views(rows, [model.panel()], model.labels.legend(methods))
    return Chart("estimates-by-method", "Estimates by method", caption, views, "Part")
