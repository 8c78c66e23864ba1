"""A two-stage analysis: each site's estimates, and how much they differ."""

from itertools import product

from engine.arrays import Row
from engine.report import cells
from engine.report.cells import known
from engine.report.document import Chart, Heading, Section, Table
from engine.report.figures.interval_plot import PlotRow, interval_views
from engine.report.figures.plots import chart_of
from engine.report.frames import distinct, grouped, indexed, records
from engine.report.sections.model import Model


def meta_section(model: Model) -> Section:
    terms = model.terms()
    sites = [row for row in records(model.results, "sites", scenario=model.scenario) if row["term"] in terms]
    spread = [row for row in records(model.results, "heterogeneity", scenario=model.scenario) if row["term"] in terms]
    blocks = (_forest(model, sites), _sites_table(model, sites), _heterogeneity(model, spread)) if sites else ()
    return Section("Meta-analysis over sites", blocks)


def _forest(model: Model, sites: list[Row]) -> Chart:
    labels, methods = model.labels, distinct(sites, "method")
    combined = grouped(records(model.results, "estimates", scenario=model.scenario), "term")
    names = {labels.method_index(method): labels.method(method) for method in methods if len(methods) > 1}
    views = {}
    for term, members in grouped(sites, "term").items():
        heaviest = max((row["weight"] for row in members if known(row["weight"])), default=0) or 1
        rows = [
            PlotRow(
                site + " (imputed)" * any(known(row["estimate"]) and not row["measured"] for row in at_site),
                [model.point(row, labels.method_index(row["method"]), _size(row, heaviest)) for row in at_site],
            )
            for site, at_site in grouped(members, "site").items()
        ]
        overall = [model.point(row, labels.method_index(row["method"]), 2) for row in combined[term]]
        rows.append(PlotRow("Common effect" if model.spec.sites == "common" else "Random effects", overall, bold=True))
        views[model.contrast(term)] = interval_views(rows, [model.panel()], names)
    caption = [
        f"Outcome: {model.outcome}. A larger marker is a site with more weight. The dashed line is no association.",
        *(
            []
            if all(row["measured"] for row in sites)
            else ["“Imputed” marks a site that never measured the variable."]
        ),
        *labels.method_notes(methods),
    ]
    printed = [model.contrast(term) for term in model.leading_terms]
    return chart_of("forest", "Forest plot", " ".join(caption), views, "Term", printed)


def _size(row: Row, heaviest: float) -> float:
    return 0.5 + 1.3 * row["weight"] / heaviest if known(row["weight"]) else 0.5


def _sites_table(model: Model, sites: list[Row]) -> Table:
    methods, found = distinct(sites, "method"), indexed(sites, "term", "site", "method")
    leading = [row for row in sites if row["term"] in model.leading_terms]
    causes = [reason for reason in distinct(leading, "reason") if reason]
    # Two methods fit side by side, and more go one below another.
    bands, rows = [methods] if len(methods) <= 2 else [[method] for method in methods], []
    for (term, members), band in product(grouped(leading, "term").items(), bands):
        title = model.contrast(term) + f", {model.labels.with_method(band[0])}" * (len(bands) > 1)
        rows.append(cells.row([title], "group", 1 + 3 * len(band)))
        for site in distinct(members, "site"):
            shown = [cell for method in band for cell in _site_cells(model, found[term, site, method], causes)]
            rows.append(cells.row([site, *shown], "level"))
    counts = "Rows" if model.spec.model == "linear" else "Events / rows"
    headings = [
        Heading(text, spanner=model.method(method) if len(bands) == 1 else "")
        for method in bands[0]
        for text in (counts, model.scale.heading, "Weight")
    ]
    footnotes = [
        f"{model.scale.key} The other terms are in the table of results named “sites”.",
        *(f"[{number}] {model.labels.relabelled(cause)}" for number, cause in enumerate(causes, 1)),
        *model.labels.method_notes(methods),
    ]
    return Table("sites", "Estimates at each site", (Heading("Site", "left"), *headings), tuple(rows), tuple(footnotes))


def _site_cells(model: Model, row: Row, causes: list[str]) -> list[cells.Cell]:
    size, estimate = cells.count(row["n"]), model.cell(row)
    if model.spec.model != "linear" and row["n"]:
        size = cells.Cell(f"{cells.count(row['events']).text} / {size.text}", size.value)
    if row["reason"]:
        estimate = cells.Cell(f"{estimate.text} [{causes.index(row['reason']) + 1}]", estimate.value, estimate.details)
    return [size, estimate, cells.percent(row["weight"]) if known(row["estimate"]) else cells.ABSENT]


def _heterogeneity(model: Model, spread: list[Row]) -> Table:
    titles = ["Sites combined", "Sites compared", "Q", "p", "I²", "τ²"]
    if alike := all(row["sites"] == row["sites_compared"] for row in spread):
        del titles[1]
    rows = []
    for method, members in grouped(spread, "method").items():
        rows.append(cells.row([model.method(method)], "group", 1 + len(titles)))
        for row in members:
            shown = [cells.Cell(f"{row['sites']:.0f} of {row['sites_in_all']:.0f}", row["sites"])]
            shown += [] if alike else [cells.count(row["sites_compared"])]
            if known(row["q"]):
                tau2 = cells.number(row["tau2"], cells.decimals_for(row["tau2"], least=3, digits=1) * bool(row["tau2"]))
                shown += [cells.number(row["q"], 1), cells.p_value(row["p"]), cells.percent(row["i2"], 0), tau2]
            else:
                shown.append(cells.NOT_ESTIMABLE)
            rows.append(cells.row([model.labels.term(row["term"]), *shown], "level", 1 + len(titles)))
    intervals = "; ".join(name for name in distinct(spread, "interval") if name)
    footnotes = (
        "Q, Cochran’s statistic; I², the share of variation that lies between sites; "
        f"τ², the variance of the {model.scale.own} between sites. Only sites that measured a variable are compared.",
        *([f"Intervals of the combined estimates: {intervals}."] if intervals else []),
        *model.labels.method_notes(distinct(spread, "method")),
    )
    headings = (Heading("Term", "left"), *map(Heading, titles))
    return Table("heterogeneity", "Heterogeneity between sites", headings, tuple(rows), footnotes)
