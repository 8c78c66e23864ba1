"""Who was analysed: the flow of rows, and Table 1."""

import math
from collections.abc import Iterator, Sequence

from engine.report import cells
from engine.report.cells import ABSENT, known
from engine.report.document import Block, Cell, Heading, Paragraph, Table, TableRow
from engine.report.frames import distinct, grouped, indexed, records
from engine.report.labels import Labels
from engine.results import Results
from engine.tables.common import DescriptiveRow, FlowRow
from engine.wording import counted

MOST_SITE_COLUMNS = 7


def sample_blocks(results: Results, labels: Labels) -> Iterator[Block]:
    flow = records(results, FlowRow)
    if any(step["left_out"] for step in flow):
        yield _flow_table(flow, labels)
    elif flow:
        yield Paragraph(f"The data have {counted(int(flow[0]['remaining']), 'row')}, and none was left out.")
    splits = grouped(records(results, DescriptiveRow), "split")
    overall, by, groups, sites = (splits.get(split, []) for split in ("all", "by", "group", "site"))
    many_sites = len(distinct(sites, "column")) > MOST_SITE_COLUMNS
    if by:
        others = [row for row in overall if row["variable"] != by[0]["by"]]
        title = f"Characteristics by {labels.variable(by[0]['by'])}"
        yield descriptive_table("characteristics", title, others + by, labels, medians=True)
    elif overall and not groups and (many_sites or not sites):
        yield descriptive_table("characteristics", "Characteristics of the sample", overall, labels, medians=True)
    if groups:
        # Beside more than two comparisons there is no room for the whole sample, which they all repeat.
        columns = overall + groups if len(distinct(groups, "by")) <= 2 else groups
        order = distinct(overall, "variable")
        yield descriptive_table("characteristics-by-group", "Characteristics by group", columns, labels, order=order)
    if many_sites:
        yield _site_rows_table(sites, labels)
    elif sites and not (by and by[0]["by"] == sites[0]["by"]):
        yield descriptive_table("characteristics-by-site", "Variables by site", overall + sites, labels)


def _flow_table(flow: list[FlowRow], labels: Labels) -> Table:
    rows = []
    for step in flow:
        counts = cells.count(step["left_out"]) if step["left_out"] else cells.EMPTY, cells.count(step["remaining"])
        rows.append(cells.row([cells.capitalised(step["step"]), *counts], under=labels.group(step["group"])))
    return cells.table("flow", "From the file to the rows analysed", ("Step", "Left out", "Remaining"), rows)


def _site_rows_table(sites: list[DescriptiveRow], labels: Labels) -> Table:
    """A row for each site. A yes-or-no variable needs only its second level."""
    levels = {variable: distinct(rows, "level") for variable, rows in grouped(sites, "variable").items()}
    columns = [(variable, level) for variable, own in levels.items() for level in (own[1:] if len(own) == 2 else own)]
    same, rows = grouped(sites, "variable", "level"), []
    for site, members in grouped(sites, "column").items():
        found = indexed(members, "variable", "level")
        shown = [cells.percent(found[at]["share"], 0) if at[1] else _summary(found[at], same[at]) for at in columns]
        rows.append(cells.row([site, cells.count(members[0]["rows"]), *shown]))
    headings = [Heading(level or "Mean (SD)", spanner=labels.variable(variable)) for variable, level in columns]
    footnote = (
        "Percentages are of the observed values; nothing here is imputed. A dash means that the site observed none, or "
        "so few that a summary would give their values away."
    )
    return cells.table("characteristics-by-site", "Variables by site", ["Site", "Rows", *headings], rows, footnote)


def descriptive_table(
    name: str,
    title: str,
    described: list[DescriptiveRow],
    labels: Labels,
    *,
    medians: bool = False,
    differences: bool = False,
    order: Sequence[str] = (),
) -> Table:
    """A column for each part of the sample that `described` covers; of two parts, perhaps their differences."""
    columns = indexed(described, "split", "by", "column")
    rows: list[TableRow] = []
    by_variable = grouped(described, "variable")
    for variable in dict.fromkeys([*filter(by_variable.__contains__, order), *by_variable]):
        members = by_variable[variable]
        levels = {
            level: [found.get(column) for column in columns]
            for level, at_level in grouped(members, "level").items()
            for found in [indexed(at_level, "split", "by", "column")]
        }
        own = list(_variable_rows(labels.variable(variable), levels, medians))
        if differences:
            added = [cells.EMPTY] * (len(own) - len(levels)) + [_difference(*pair) for pair in levels.values()]
            own = [cells.row([*row.cells, cell], row.role) for row, cell in zip(own, added, strict=True)]
        rows += own
    headings = [_heading(row, labels) for row in columns.values()]
    footnote = (
        "Q1 and Q3, quartiles; SD, standard deviation. Categories are n (%). " if medians else "Mean (SD) or n (%). "
    )
    footnote += (
        "Percentages are of the observed values, except those of missing values, which are of all rows. "
        "Nothing here is imputed."
    )
    if differences:
        headings.append(Heading("SMD"))
        footnote += " SMD, standardised mean difference: the second column minus the first, over their pooled SD."
    if any(row["rows"] < 3 or 0 < row["observed"] < 3 for row in described):
        footnote += " A dash may stand for a summary of so few people that it would give their values away."
    return cells.table(name, title, ["Characteristic", *headings], rows, footnote)


def _difference(first: DescriptiveRow | None, second: DescriptiveRow | None) -> Cell:
    if not first or not second:
        return ABSENT
    (before, one), (after, other) = (
        (row["share"], row["share"] * (1 - row["share"])) if row["level"] else (row["mean"], row["sd"] ** 2)
        for row in (first, second)
    )
    return cells.number((after - before) / math.sqrt((one + other) / 2), 2) if one + other > 0 else ABSENT


def _heading(row: DescriptiveRow, labels: Labels) -> Heading:
    titles = {"all": "Overall", "completeness": f"{row['column'].capitalize()} rows"}
    title = titles.get(row["split"], "Missing" if row["column"] == "(missing)" else row["column"])
    spanner = labels.group(row["by"]) if row["split"] in ("by", "group") else ""
    return Heading(f"{title} (n = {row['rows']:,.0f})", spanner=spanner)


def _variable_rows(title: str, levels: dict[str, list[DescriptiveRow | None]], medians: bool) -> Iterator[TableRow]:
    first = next(iter(levels.values()))
    if "" not in levels:
        yield cells.row([title], "group")
        for level, rows in levels.items():
            shares = (cells.count_and_share(row["count"], row["observed"]) if row else ABSENT for row in rows)
            yield cells.row([level, *shares], "level")
    elif medians:
        yield cells.row([title], "group")
        yield cells.row(["Mean (SD)", *(_summary(row, first) for row in first)], "level")
        yield cells.row(["Median (Q1, Q3)", *(_summary(row, first, median=True) for row in first)], "level")
    else:
        yield cells.row([title, *(_summary(row, first) for row in first)], "group")
    if any(row and row["missing"] > 0 and row["split"] != "completeness" for row in first):
        yield cells.row(["Missing", *map(_missing, first)], "level")


def _summary(row: DescriptiveRow | None, neighbours: Sequence[DescriptiveRow | None], median: bool = False) -> Cell:
    if not row or not known(row["mean"]):
        return ABSENT
    values = (row["median"], row["q1"], row["q3"]) if median else (row["mean"], row["sd"])
    # One precision for the whole row, set by the variable's spread.
    decimals = cells.decimals_for(cells.largest(other["sd"] for other in neighbours if other), least=1)
    centre, *spread = (cells.number(value, decimals).text.replace(",", "") for value in values)
    return Cell(f"{centre} ({', '.join(spread)})", values[0])


def _missing(row: DescriptiveRow | None) -> Cell:
    if not row:
        return ABSENT
    if row["missing"] == row["rows"]:
        return Cell("All", row["missing"])
    return cells.count_and_share(row["missing"], row["rows"]) if row["missing"] else cells.count(0)
