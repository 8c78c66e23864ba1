"""What is missing: by variable, in which patterns, and at which sites."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Row
from engine.report import cells
from engine.report.document import Block, Chart, Heading, Paragraph, Section, Table
from engine.report.figures.cell_map import cell_map_views
from engine.report.frames import distinct, grouped, indexed, records
from engine.report.labels import Labels
from engine.report.sections.descriptives import descriptive_table
from engine.results import Results
from engine.wording import counted

_MOST_PATTERNS = 12


def missing_section(results: Results, labels: Labels) -> Section:
    return Section("Missing values", tuple(_blocks(results, labels)))


def analyses_gaps(results: Results) -> bool:
    """Whether the study is about the data's own missing values, and not about ones made on purpose."""
    return results.study.task in ("cohort", "screening")


def complete_rows(results: Results) -> tuple[int, int] | None:
    """How many rows are complete and how many are not, if some are not."""
    columns = indexed(records(results, "descriptives", split="completeness"), "column")
    if "incomplete" not in columns:
        return None
    return int(columns["complete"]["rows"]) if "complete" in columns else 0, int(columns["incomplete"]["rows"])


def wholly_missing(results: Results) -> dict[str, list[str]]:
    """The sites at which each variable was never observed."""
    absent = [row for row in records(results, "descriptives", split="site") if row["missing"] == row["rows"]]
    return {variable: distinct(rows, "column") for variable, rows in grouped(absent, "variable").items()}


def _blocks(results: Results, labels: Labels) -> Iterator[Block]:
    missing = records(results, "missing")
    if not any(row["missing"] for row in missing):
        yield Paragraph("No value is missing in the rows and variables analysed.")
        return
    yield _missing_table(missing, labels)
    if analyses_gaps(results) and sum(row["missing"] > 0 for row in missing) > 1:
        yield _pattern_chart(records(results, "patterns"), missing, labels)
    sites = records(results, "descriptives", split="site")
    if any(row["missing"] for row in sites):
        yield _site_chart(sites, labels)
    completeness = records(results, "descriptives", split="completeness")
    if analyses_gaps(results) and len(distinct(completeness, "column")) > 1:
        title = "Complete against incomplete rows"
        yield descriptive_table("complete-and-incomplete", title, completeness, labels, differences=True)


def _missing_table(missing: list[Row], labels: Labels) -> Table:
    columns = {"missing": "Missing, n (%)"}
    if any(row["not_applicable"] for row in missing):
        columns["not_applicable"] = "Does not apply, n (%)"
    rows = [
        cells.row(
            [
                labels.variable(row["variable"]),
                row["role"].capitalize(),
                cells.count(row["rows"] - row["missing"] - row["not_applicable"]),
                *(cells.count_and_share(row[name], row["rows"]) if row[name] else cells.count(0) for name in columns),
            ]
        )
        for row in missing
    ]
    footnote = f"Of {missing[0]['rows']:,.0f} rows."
    if any(row["role"] == "auxiliary" for row in missing):
        footnote += " An auxiliary variable is not in the analysis itself."
    headings = (Heading("Variable", "left"), Heading("Role", "left"), *map(Heading, ("Observed", *columns.values())))
    return Table("missing", "Missing values by variable", headings, tuple(rows), (footnote,))


def _pattern_chart(patterns: list[Row], missing: list[Row], labels: Labels) -> Chart:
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


def _site_chart(described: list[Row], labels: Labels) -> Chart:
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
