"""How closely the synthetic copies follow the observed data."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from engine.arrays import Row
from engine.report import cells
from engine.report.cells import known
from engine.report.document import Block, Cell, Chart, Drawing, Heading, Section, Table
from engine.report.figures.plots import panels
from engine.report.figures.style import BLUE, GREY, WIDTH
from engine.report.frames import distinct, grouped, indexed, records
from engine.report.labels import Labels
from engine.report.sections.descriptives import MOST_SITE_COLUMNS
from engine.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PAIRS = 30
_SOURCES = ("observed", "synthetic")
_ABSENT = "A dash means that the site has too few values to show. With none, its copies borrow from the other sites."


def synthetic_section(results: Results, labels: Labels) -> Section:
    return Section("The synthetic data beside the observed", tuple(_blocks(results, labels)))


def _blocks(results: Results, labels: Labels) -> Iterator[Block]:
    shares, correlations = records(results, "synthetic_shares"), records(results, "synthetic_correlations")
    scatters = {
        "Shares of categories": [row for row in shares if results.variables[row["variable"]].categorical],
        "Correlations": correlations,
    }
    if scatters := {title: rows for title, rows in scatters.items() if rows}:
        caption = "Each point is one share or one correlation at one site. On the line, the copy equals the data."
        drawing = Drawing(partial(_draw, scatters), WIDTH * len(scatters) / 2, 3)
        yield Chart("synthetic-data", "Synthetic against observed data", caption, {"": drawing})
    if len(distinct(shares, "site")) > MOST_SITE_COLUMNS:
        shares, correlations = _over_sites(shares, "variable", "level"), _over_sites(correlations, "first", "second")
    if shares:
        yield _shares_table(results, labels, shares)
    if correlations:
        yield _correlations_table(labels, correlations)


def _over_sites(rows: list[Row], *columns: str) -> list[Row]:
    return [
        members[0]
        | {"site": "Mean over the sites that observed it"}
        | {source: cells.known_mean(row[source] for row in members if known(row["observed"])) for source in _SOURCES}
        for members in grouped(rows, *columns).values()
    ]


def _draw(scatters: dict[str, list[Row]], figure: "Figure") -> None:
    for axes, rows in zip(panels(figure, list(scatters), len(scatters)), scatters.values(), strict=True):
        observed, synthetic = ([row[source] for row in rows] for source in _SOURCES)
        axes.scatter(observed, synthetic, 14, color=BLUE, alpha=0.6, linewidths=0)
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
        axes.set(xlabel="Observed", ylabel="Synthetic")


def _headings(stub: str, sites: list[str]) -> tuple[Heading, ...]:
    return Heading(stub, "left"), *(Heading(name.capitalize(), spanner=site) for site in sites for name in _SOURCES)


def _pairs(rows: list[Row], sites: list[str], cell: Callable[[float], Cell]) -> list[Cell]:
    found = indexed(rows, "site")
    return [cell(found[site][source]) if site in found else cells.ABSENT for site in sites for source in _SOURCES]


def _footnotes(rows: list[Row]) -> tuple[str, ...]:
    return () if all(known(row["observed"]) for row in rows) else (_ABSENT,)


def _shares_table(results: Results, labels: Labels, shares: list[Row]) -> Table:
    sites, rows = distinct(shares, "site"), []
    for name, members in grouped(shares, "variable").items():
        rows.append(cells.row([labels.variable(name)], "group", 1 + 2 * len(sites)))
        for level, at_level in grouped(members, "level").items():
            if results.variables[name].categorical:
                rows.append(cells.row([level, *_pairs(at_level, sites, cells.percent)], "level"))
            else:
                title = "SD" if level == "sd" else "Mean"
                rows.append(cells.row([title, *_pairs(at_level, sites, cells.number)], "level"))
    title = "Observed and synthetic distributions"
    return Table("synthetic-shares", title, _headings("Variable", sites), tuple(rows), _footnotes(shares))


def _correlations_table(labels: Labels, correlations: list[Row]) -> Table:
    sites, pairs = distinct(correlations, "site"), grouped(correlations, "first", "second")
    footnotes = _footnotes(correlations)
    if len(pairs) > _MOST_PAIRS:
        footnotes += (f"The {_MOST_PAIRS} of {len(pairs):,} pairs in which the copies differ most from the data.",)
        pairs = dict(sorted(pairs.items(), key=lambda pair: -_widest_gap(pair[1]))[:_MOST_PAIRS])
    rows = [
        cells.row(
            [" and ".join(map(labels.variable, pair)), *_pairs(members, sites, partial(cells.number, decimals=2))]
        )
        for pair, members in pairs.items()
    ]
    title = "Observed and synthetic correlations"
    return Table("synthetic-correlations", title, _headings("Pair", sites), tuple(rows), footnotes)


def _widest_gap(rows: list[Row]) -> float:
    return max((gap for row in rows if known(gap := abs(row["synthetic"] - row["observed"]))), default=0)
