"""How closely the synthetic copies follow the observed data."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal, TypeVar

import pandas as pd

from engine.report import cells
from engine.report.cells import known
from engine.report.document import Block, Cell, Chart, Drawing, Heading, Table, TableRow
from engine.report.figures.plots import panels
from engine.report.figures.style import BLUE, GREY, WIDTH, Figure
from engine.report.frames import distinct, grouped, indexed, records
from engine.report.labels import Labels
from engine.report.sections.descriptives import MOST_SITE_COLUMNS
from engine.results import Results
from engine.tables.simulation import SyntheticCorrelationRow, SyntheticShareRow

Compared = TypeVar("Compared", SyntheticShareRow, SyntheticCorrelationRow)
Scatters = dict[str, Sequence[SyntheticShareRow | SyntheticCorrelationRow]]

_MOST_PAIRS = 30
_SOURCES: tuple[Literal["observed", "synthetic"], ...] = ("observed", "synthetic")
_ABSENT = "A dash means that the site has too few values to show. With none, its copies borrow from the other sites."


def synthetic_blocks(results: Results, labels: Labels) -> Iterator[Block]:
    shares, correlations = records(results, SyntheticShareRow), records(results, SyntheticCorrelationRow)
    scatters: Scatters = {
        "Shares of categories": [row for row in shares if results.variables[row["variable"]].categorical],
        "Correlations": correlations,
    }
    if scatters := {title: rows for title, rows in scatters.items() if rows}:
        caption = "Each point is one share or one correlation at one site. On the line, the copy equals the data."
        drawing = Drawing(partial(_draw, scatters), WIDTH * len(scatters) / 2, 3)
        yield Chart("synthetic-data", "Synthetic against observed data", caption, {"": drawing})
    if len(distinct(shares, "site")) > MOST_SITE_COLUMNS:
        shares, correlations = _over_sites(shares, "variable", "level"), _over_sites(correlations, "first", "second")
    yield _shares_table(results, labels, shares)
    yield _correlations_table(labels, correlations)


def _over_sites(rows: list[Compared], *columns: str) -> list[Compared]:
    means = []
    for members in grouped(rows, *columns).values():
        means.append(mean := members[0].copy())
        mean["site"] = "Mean over the sites that observed it"
        for source in _SOURCES:
            mean[source] = pd.Series([row[source] for row in members if known(row["observed"])], dtype=float).mean()
    return means


def _draw(scatters: Scatters, figure: Figure) -> None:
    for axes, rows in zip(panels(figure, list(scatters), len(scatters)), scatters.values(), strict=True):
        observed, synthetic = ([row[source] for row in rows] for source in _SOURCES)
        axes.scatter(observed, synthetic, 14, color=BLUE, alpha=0.6, linewidths=0)
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
        axes.set(xlabel="Observed", ylabel="Synthetic")


def _pairs(rows: list[Compared], sites: list[str], cell: Callable[[float], Cell]) -> list[Cell]:
    found = indexed(rows, "site")
    return [cell(found[site][source]) if site in found else cells.ABSENT for site in sites for source in _SOURCES]


def _table(name: str, subject: str, stub: str, compared: list[Compared], rows: list[TableRow], note: str = "") -> Table:
    headings: list[Heading] = cells.spanning(distinct(compared, "site"), ("Observed", "Synthetic"))
    absent = "" if all(known(row["observed"]) for row in compared) else _ABSENT
    return cells.table(name, f"Observed and synthetic {subject}", [stub, *headings], rows, absent, note)


def _shares_table(results: Results, labels: Labels, shares: list[SyntheticShareRow]) -> Table:
    sites, rows = distinct(shares, "site"), []
    for (name, level), members in grouped(shares, "variable", "level").items():
        if results.variables[name].categorical:
            shown = [level, *_pairs(members, sites, cells.percent)]
        else:
            shown = ["SD" if level == "sd" else "Mean", *_pairs(members, sites, cells.number)]
        rows.append(cells.row(shown, under=labels.variable(name)))
    return _table("synthetic-shares", "distributions", "Variable", shares, rows)


def _correlations_table(labels: Labels, correlations: list[SyntheticCorrelationRow]) -> Table:
    sites, pairs, note = distinct(correlations, "site"), grouped(correlations, "first", "second"), ""
    if len(pairs) > _MOST_PAIRS:
        note = f"The {_MOST_PAIRS} of {len(pairs):,} pairs in which the copies differ most from the data."
        gaps = {pair: cells.largest(abs(row["synthetic"] - row["observed"]) for row in pairs[pair]) for pair in pairs}
        pairs = {pair: pairs[pair] for pair in sorted(pairs, key=lambda pair: -gaps[pair])[:_MOST_PAIRS]}
    number = partial(cells.number, decimals=2)
    rows = [cells.row([" and ".join(map(labels.variable, at)), *_pairs(pairs[at], sites, number)]) for at in pairs]
    return _table("synthetic-correlations", "correlations", "Pair", correlations, rows, note)
