"""What is missing: by variable, in which patterns, and at which sites."""

from collections.abc import Iterator

import numpy as np

from engine.report import cells
from engine.report.document import Block, Chart, Heading, Paragraph, Table
from engine.report.figures.cell_map import cell_map_views
from engine.report.frames import distinct, grouped, indexed, records
from engine.report.labels import Labels
from engine.report.sections.descriptives import descriptive_table
from engine.results import Results
from engine.tables.common import DescriptiveRow, MissingRow, PatternRow
from engine.wording import counted

_MOST_PATTERNS = 12


def complete_rows(results: Results) -> tuple[int, int] | None:
    """How many rows are complete and how many are not, if some are not."""
    columns = indexed(records(results, DescriptiveRow, split="completeness"), "column")
    if "incomplete" not in columns:
        return None
    return int(columns["complete"]["rows"]) if "complete" in columns else 0, int(columns["incomplete"]["rows"])


def wholly_missing(results: Results) -> dict[str, list[str]]:
    """The sites at which each variable was never observed."""
    absent = [row for row in records(results, DescriptiveRow, split="site") if row["missing"] == row["rows"]]
    return {variable: distinct(rows, "column") for variable, rows in grouped(absent, "variable").items()}


def missing_blocks(results: Results, labels: Labels) -> Iterator[Block]:
    missing = records(results, MissingRow)
    if not any(row["missing"] for row in missing):
        yield Paragraph("No value is missing in the rows and variables analysed.")
        return
    yield _missing_table(missing, labels)
    if not results.record.simulated and sum(row["missing"] > 0 for row in missing) > 1:
        yield _pattern_chart(records(results, PatternRow), missing, labels)
    sites = records(results, DescriptiveRow, split="site")
    if any(row["missing"] for row in sites):
        yield _site_chart(sites, labels)
    completeness = records(results, DescriptiveRow, split="completeness")
    if not results.record.simulated and len(distinct(completeness, "column")) > 1:
        title = "Complete against incomplete rows"
        yield descriptive_table("complete-and-incomplete", title, completeness, labels, differences=True)


def _missing_table(missing: list[MissingRow], labels: Labels) -> Table:
    headings: list[Heading | str] = ["Variable", Heading("Role", "left"), "Observed", "Missing, n (%)"]
    if any(row["not_applicable"] for row in missing):
        headings.append("Does not apply, n (%)")
    rows = []
    for row in missing:
        lacking = row["missing"], row["not_applicable"]
        shares = [cells.count_and_share(count, row["rows"]) if count else cells.count(0) for count in lacking]
        names = labels.variable(row["variable"]), row["role"].capitalize()
        rows.append(cells.row([*names, cells.count(row["rows"] - sum(lacking)), *shares[: len(headings) - 3]]))
    footnote = f"Of {missing[0]['rows']:,.0f} rows."
    if any(row["role"] == "auxiliary" for row in missing):
        footnote += " An auxiliary variable is not in the analysis itself."
    return cells.table("missing", "Missing values by variable", headings, rows, footnote)


def _pattern_chart(patterns: list[PatternRow], missing: list[MissingRow], labels: Labels) -> Chart:
    names = [labels.variable(row["variable"]) for row in missing if row["missing"]]
    common = [row for row in patterns if row["pattern"] != "other"][:_MOST_PATTERNS]
    marks = np.array([[float(mark) for mark in row["pattern"]] for row in common]).T
    shown = np.flatnonzero(marks.any(axis=1))
    counts = [f"{row['rows']:,.0f}" for row in common]
    views = cell_map_views([names[at] for at in shown], counts, marks[shown], "Rows with each pattern")
    caption = "Each column is a pattern, the commonest first. A dark cell is missing and a pale one is not."
    if any(row["missing"] and row["role"] in ("auxiliary", "group") for row in missing):
        caption += " Variables outside the model count here, though not in judging a row complete."
    if rest := sum(row["rows"] for row in patterns) - sum(row["rows"] for row in common):
        caption += f" Rarer patterns, in {counted(int(rest), 'row')}, are not shown."
    return Chart("missing-patterns", "Patterns of missing values", caption, views, "Part")


def _site_chart(described: list[DescriptiveRow], labels: Labels) -> Chart:
    sites, found = distinct(described, "column"), indexed(described, "variable", "column")
    names = [name for name, rows in grouped(described, "variable").items() if any(row["missing"] for row in rows)]
    shares = np.array([[found[name, site]["missing"] / found[name, site]["rows"] for site in sites] for name in names])
    views = cell_map_views([labels.variable(name) for name in names], sites, shares, "", _share_text)
    caption = (
        "Per cent of each site’s rows that lack the variable. “All” marks a variable that the site never measured."
    )
    return Chart("missing-by-site", "Missing values by site", caption, views, "Part")


def _share_text(share: float) -> str:
    return "All" if share == 1 else cells.percent_text(share, 0).rstrip("%")
