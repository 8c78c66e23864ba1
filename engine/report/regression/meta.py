"""A two-stage analysis: each site's estimates, and how much they differ."""

from collections.abc import Iterator
from itertools import product

from engine.report import cells
from engine.report.document import Block, Cell, Chart, Table
from engine.report.figures.interval_plot import PlotRow, interval_views
from engine.report.figures.plots import chart_of
from engine.report.frames import distinct, grouped, indexed
from engine.report.regression.model import Model
from engine.tables.common import EstimateRow
from engine.tables.regression import HeterogeneityRow, SiteRow


def meta_blocks(model: Model) -> Iterator[Block]:
    terms = model.terms()
    if sites := [row for row in model.rows(SiteRow) if row["term"] in terms]:
        yield _forest(model, sites)
        yield _sites_table(model, sites)
        yield _heterogeneity(model, [row for row in model.rows(HeterogeneityRow) if row["term"] in terms])


def _forest(model: Model, sites: list[SiteRow]) -> Chart:
    methods, views = distinct(sites, "method"), {}
    names = model.labels.legend(methods) if len(methods) > 1 else {}
    for term, members in grouped(sites, "term").items():
        heaviest, rows = cells.largest(row["weight"] for row in members) or 1, []
        for site, at_site in grouped(members, "site").items():
            imputed = any(cells.known(row["estimate"]) and not row["measured"] for row in at_site)
            sizes = (0.5 + 1.3 * row["weight"] / heaviest if cells.known(row["weight"]) else 0.5 for row in at_site)
            rows.append(PlotRow(f"{site} (imputed)" if imputed else site, list(map(model.point, at_site, sizes))))
        overall = [model.point(row, size=2) for row in model.rows(EstimateRow, term=term)]
        rows.append(PlotRow("Common effect" if model.record.sites == "common" else "Random effects", overall, True))
        views[model.contrast(term)] = interval_views(rows, [model.panel()], names)
    caption = cells.joined(
        f"Outcome: {model.outcome}. A larger marker is a site with more weight. The dashed line is no association.",
        "" if all(row["measured"] for row in sites) else "“Imputed” marks a site that never measured the variable.",
        *model.labels.method_notes(methods),
    )
    return chart_of("forest", "Forest plot", caption, views, "Term", map(model.contrast, model.leading_terms))


def _sites_table(model: Model, sites: list[SiteRow]) -> Table:
    methods, found = distinct(sites, "method"), indexed(sites, "term", "site", "method")
    leading = [row for row in sites if row["term"] in model.leading_terms]
    causes = [reason for reason in distinct(leading, "reason") if reason]
    # Two methods fit side by side, and more go one below another.
    bands, rows = [methods] if len(methods) <= 2 else [[method] for method in methods], []
    for (term, members), band in product(grouped(leading, "term").items(), bands):
        way = f", {model.labels.with_method(band[0])}" if len(bands) > 1 else ""
        for site in distinct(members, "site"):
            shown = [cell for method in band for cell in _site_cells(model, found[term, site, method], causes)]
            rows.append(cells.row([site, *shown], under=model.contrast(term) + way))
    columns = "Events / rows" if model.record.family.counts_events else "Rows", model.heading, "Weight"
    headings = cells.spanning(map(model.method, methods) if len(bands) == 1 else [""], columns)
    footnotes = [
        f"{model.key} The other terms are in the table of results named “sites”.",
        *(f"[{number}] {model.labels.relabelled(cause)}" for number, cause in enumerate(causes, 1)),
        *model.labels.method_notes(methods),
    ]
    return cells.table("sites", "Estimates at each site", ["Site", *headings], rows, *footnotes)


def _site_cells(model: Model, row: SiteRow, causes: list[str]) -> list[Cell]:
    size, estimate = cells.count(row["n"]), model.cell(row)
    if model.record.family.counts_events and row["n"]:
        size = Cell(f"{cells.count(row['events']).text} / {size.text}", size.value)
    if row["reason"]:
        estimate = Cell(f"{estimate.text} [{causes.index(row['reason']) + 1}]", estimate.value, estimate.parts)
    return [size, estimate, cells.percent(row["weight"]) if cells.known(row["estimate"]) else cells.ABSENT]


def _heterogeneity(model: Model, spread: list[HeterogeneityRow]) -> Table:
    headings, rows = ["Term", "Sites combined", "Sites compared", "Q", "p", "I²", "τ²"], []
    if alike := all(row["sites"] == row["sites_compared"] for row in spread):
        headings.remove("Sites compared")
    for row in spread:
        shown = [Cell(f"{row['sites']:.0f} of {row['sites_in_all']:.0f}", row["sites"])]
        shown += [] if alike else [cells.count(row["sites_compared"])]
        if cells.known(row["q"]):
            tau2 = cells.number(row["tau2"], cells.decimals_for(row["tau2"], 3, digits=1) if row["tau2"] else 0)
            shown += [cells.number(row["q"], 1), cells.p_value(row["p"]), cells.percent(row["i2"], 0), tau2]
        else:
            shown.append(cells.NOT_ESTIMABLE)
        rows.append(cells.row([model.labels.term(row["term"]), *shown], under=model.method(row["method"])))
    intervals = "; ".join(name for name in distinct(spread, "interval") if name)
    footnotes = (
        "Q, Cochran’s statistic; I², the share of variation that lies between sites; "
        f"τ², the variance of the {model.own_scale} between sites. Only sites that measured a variable are compared.",
        f"Intervals of the combined estimates: {intervals}." if intervals else "",
        *model.labels.method_notes(distinct(spread, "method")),
    )
    return cells.table("heterogeneity", "Heterogeneity between sites", headings, rows, *footnotes)
