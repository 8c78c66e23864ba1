"""A regression's estimates, by method."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from engine.arrays import Row
from engine.regression.terms import AUC
from engine.report import cells
from engine.report.cells import EMPTY, known
from engine.report.document import Block, Cell, Chart, Heading, Section, Table
from engine.report.figures.interval_plot import PlotRow, interval_views
from engine.report.frames import distinct, grouped, indexed, records
from engine.report.sections.contrasts import by_contrast, contrast_blocks, contrast_rows, contrast_title
from engine.report.sections.model import MODEL_TITLES, Model
from engine.wording import listed

_REFERENCE = Cell("Reference")
_MOST_METHODS_WITH_P = 3  # with more, intervals and p-values do not fit side by side
_AUC_WIDTH = 0.02  # gives the customary three decimals
_STUB = Heading("Predictor", "left")


def regression_section(model: Model) -> Section:
    title = "Regression" if model.scenario == "observed" else "Regression before any value was removed"
    estimates = records(model.results, "estimates", scenario=model.scenario)
    return Section(title, tuple(_blocks(model, estimates)) if estimates else ())


def _blocks(model: Model, estimates: list[Row]) -> Iterator[Block]:
    single = model.single_tests()
    tests = [row for row in records(model.results, "tests", scenario=model.scenario) if row["term"] not in single]
    yield _main_table(model, estimates, tests)
    yield from contrast_blocks(model)
    if model.scenario == "observed" and any(known(row["estimate"]) for row in estimates):
        yield _methods_chart(model, estimates)
    if crude := records(model.results, "crude", scenario=model.scenario):
        note = "Crude: each predictor alone. Adjusted: all predictors together. Both use the same rows and imputations."
        columns = {"Crude": crude, "Adjusted": estimates}
        yield _side_by_side(model, "crude-and-adjusted", "Crude and adjusted estimates", columns, note)
    if observed := records(model.results, "observed_outcomes", scenario=model.scenario):
        note = "Both columns use imputed predictors; the second leaves out the rows whose outcome was imputed."
        imputed = [row for row in estimates if row["method"] in distinct(observed, "method")]
        columns = {"All rows,": imputed, "Observed outcomes,": observed}
        yield _side_by_side(model, "observed-outcomes", "Estimates with and without imputed outcomes", columns, note)
    if tests:
        yield _tests_table(model, tests, estimates)
    terms = set(model.terms())
    if pooled := [row for row in estimates if known(row["fmi"]) and row["term"] in terms]:
        yield _precision_table(model, pooled)


def _main_table(model: Model, estimates: list[Row], tests: list[Row]) -> Table:
    methods, scale = distinct(estimates, "method"), model.scale
    found, tested = indexed(estimates, "method", "term"), indexed(tests, "method", "term")
    columns = (scale.heading, "p") if len(methods) <= _MOST_METHODS_WITH_P else (scale.heading,)

    def across(pair: Callable[[str], tuple[Cell, Cell]]) -> list[Cell]:
        return [cell for method in methods for cell in pair(method)[: len(columns)]]

    def term_cells(term: str) -> list[Cell]:
        return across(lambda method: (model.cell(found.get((method, term))), _p(found.get((method, term)))))

    rows = model.table_rows(
        term_cells,
        across(lambda _: (_REFERENCE, EMPTY)),
        lambda test: across(lambda method: (EMPTY, _p(tested.get((method, test))))),
    )
    if not scale.ratio and (methods[0], "intercept") in found:
        rows.append(cells.row(["Intercept", *term_cells("intercept")], "group"))
    for title, shown in _fit_lines(model, estimates).items():
        if any(cell not in (EMPTY, cells.ABSENT) for cell in shown):
            rows.append(cells.row([title, *(cell for first in shown for cell in (first, EMPTY)[: len(columns)])]))
    footnotes = model.footnotes()
    if "p" not in columns:
        footnotes.append("The p-values are in the table of results named “estimates”.")
    elif tests:
        footnotes.append("A p-value beside a predictor’s name tests all of its terms together.")
    if (methods[0], AUC) in found:
        footnotes.append("AUC, area under the ROC curve, in the rows that the model was fitted to.")
    footnotes += [*model.labels.method_notes(methods), *reasons(model, estimates)]
    headings = [Heading(text, spanner=model.method(method)) for method in methods for text in columns]
    title = f"{MODEL_TITLES[model.spec.model].capitalize()} regression of {model.labels.variable(model.spec.outcome)}"
    return Table("regression", title, (_STUB, *headings), tuple(rows), tuple(footnotes))


def _p(row: Row | None) -> Cell:
    return cells.p_value(row["p"]) if row else EMPTY


def _fit_lines(model: Model, estimates: list[Row]) -> dict[str, list[Cell]]:
    """What describes each method's model as a whole. Its first term gives the sizes, since the AUC has its own."""
    methods, terms = grouped(estimates, "method"), set(model.terms())
    lines = {
        title: [cells.count(rows[0].get(column) or math.nan) for rows in methods.values()]
        for title, column in (("Rows used", "n"), ("Events", "events"), ("Imputations", "imputations"))
    }
    spread = [records(model.results, "heterogeneity", scenario=model.scenario, method=method) for method in methods]
    lines["Sites combined"] = [cells.count_range(r["sites"] for r in rows if r["term"] in terms) for rows in spread]
    areas = [indexed(rows, "term").get(AUC) for rows in methods.values()]
    lines["AUC (95% CI)"] = [
        cells.interval(a["estimate"], a["lower"], a["upper"], width=_AUC_WIDTH) if a else EMPTY for a in areas
    ]
    return lines


def reasons(model: Model, estimates: Sequence[Row]) -> list[str]:
    """Why terms are not estimable, a sentence for each cause."""
    shown = {*model.terms(), AUC}
    failed = [row for row in estimates if not known(row["estimate"]) and row["term"] in shown]
    sentences = []
    for (method, reason), rows in grouped(failed, "method", "reason").items():
        terms = distinct(rows, "term")
        subject = (
            "every term" if len(terms) >= max(len(shown) - 1, 3) else listed(map(model.labels.term, terms), most=6)
        )
        sentences.append(
            f"Not estimable ({model.method(method)}): {subject}. {model.labels.relabelled(reason)}".strip()
        )
    return sentences


def _side_by_side(model: Model, name: str, title: str, columns: Mapping[str, list[Row]], note: str) -> Table:
    every = [row for rows in columns.values() for row in rows]
    methods = distinct(every, "method")
    found = {heading: indexed(rows, "method", "term") for heading, rows in columns.items()}
    places = [(method, heading) for method in methods for heading in columns]
    rows = model.table_rows(
        lambda term: [model.cell(found[heading].get((method, term))) for method, heading in places],
        [_REFERENCE] * len(places),
    )
    terms = set(model.terms())
    sizes = [[row["n"] for row in columns[h] if row["method"] == m and row["term"] in terms] for m, h in places]
    rows.append(cells.row(["Rows used", *map(cells.count_range, sizes)]))
    headings = [Heading(f"{heading} {model.scale.heading}", spanner=model.method(m)) for m, heading in places]
    footnotes = [note, *model.footnotes(), *model.labels.method_notes(methods), *dict.fromkeys(reasons(model, every))]
    return Table(name, title, (_STUB, *headings), tuple(rows), tuple(footnotes))


def _tests_table(model: Model, tests: list[Row], estimates: list[Row]) -> Table:
    rows = []
    for test, members in grouped(tests, "term").items():
        rows.append(cells.row([model.test_title(test)], "group", 5))
        for row in members:
            made = [
                cells.number(row["statistic"], 2),
                cells.count(row["df1"]),
                cells.degrees_of_freedom(row["df2"]),
                cells.p_value(row["p"]),
            ]
            shown = made if known(row["p"]) else [cells.NOT_ESTIMABLE]
            rows.append(cells.row([model.method(row["method"]), *shown], "level", 5))
    how = "Wald tests" + ", pooled over imputations by D1" * any(row["imputations"] > 1 for row in estimates)
    if model.spec.sites == "random":
        how = "Hotelling’s tests, over the sites that have every term"
    footnotes = [
        f"Each tests that all of a predictor’s terms are zero. They are {how}. df, degrees of freedom."
        + " Where they are ∞, F times the numerator df is a χ² statistic."
        * any(known(row["p"]) and not known(row["df2"]) for row in tests),
        *model.labels.method_notes(distinct(tests, "method")),
        *(f"Not estimable: {cells.sentence(reason)}" for reason in distinct(tests, "reason") if reason),
    ]
    headings = (_STUB, *map(Heading, ("F", "Numerator df", "Denominator df", "p")))
    return Table("joint-tests", "Joint tests", headings, tuple(rows), tuple(footnotes))


def _precision_table(model: Model, pooled: list[Row]) -> Table:
    rows = []
    for method, members in grouped(pooled, "method").items():
        title = f"{model.labels.method(method)}, {members[0]['imputations']:,.0f} imputations"
        rows.append(cells.row([title], "group", 5))
        for row in members:
            decimals = cells.decimals_for(row["se"], least=3)
            shown = [
                cells.with_error(row["estimate"], row["se"], decimals),
                cells.number(row["mcse"], decimals + 1),
                cells.percent(row["fmi"]),
                cells.count(row["imputations_needed"]),
            ]
            rows.append(cells.row([model.labels.term(row["term"]), *shown], "level"))
    titles = (f"{model.scale.own.capitalize()} (SE)", "Monte Carlo error", "FMI", "Imputations needed")
    footnote = (
        "SE, standard error; FMI, fraction of missing information. The Monte Carlo error says how much the estimate "
        "would vary from seed to seed. With the imputations needed, the standard error would vary by about 5%."
    )
    headings = (Heading("Term", "left"), *map(Heading, titles))
    return Table("precision", "Missing information and Monte Carlo error", headings, tuple(rows), (footnote,))


def _methods_chart(model: Model, estimates: list[Row]) -> Chart:
    labels, by_term, methods = model.labels, grouped(estimates, "term"), distinct(estimates, "method")
    within, rows = grouped(contrast_rows(model), "term"), []

    def plot_row(title: str, members: list[Row], width: float | None = None) -> PlotRow:
        return PlotRow(title, [model.point(row, labels.method_index(row["method"]), width=width) for row in members])

    for term in model.terms(main=True):
        if model.curved(model.variable(term)) or term not in by_term:
            continue
        subgroups = [
            plot_row(contrast_title(model, same[0]), same, cells.narrowest(same, model.scale.ratio))
            for same in by_contrast(within.get(term, []))
        ]
        rows += subgroups or [plot_row(model.contrast(term) + model.condition(term), by_term[term])]
    names = {labels.method_index(method): labels.method(method) for method in methods}
    caption = [
        f"Outcome: {model.outcome}. The dashed line is no association.",
        *["Curves have a figure of their own."] * bool(model.spec.squares or model.spec.splines),
        *labels.method_notes(methods),
    ]
    views = interval_views(rows, [model.panel()], names) if rows else {}
    return Chart("estimates-by-method", "Estimates by method", " ".join(caption), views, "Part")
