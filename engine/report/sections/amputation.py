"""What each scenario removed, and the estimates that could not be made."""

from collections.abc import Iterator

import pandas as pd

from engine.record.amputation import AmputationRecord
from engine.report import cells
from engine.report.document import Heading, Table
from engine.report.frames import distinct, grouped, records
from engine.report.labels import Labels
from engine.results import Results
from engine.tables.common import FailureRow
from engine.tables.simulation import AmputationRow
from engine.wording import listed


def amputation_text(labels: Labels, amputation: AmputationRecord) -> str:
    """values of Gait speed were removed at random where Site is Blekinge"""
    weights = listed(f"{labels.variable(name)} (weight {weight:g})" for name, weight in amputation.weights.items())
    reversal = " (after reversal, for a reversed item)" if amputation.some_reversed else ""
    how = {
        "random": "at random",
        "below_median": f"at random from among those below the median{reversal}",
        "above_median": f"at random from among those above the median{reversal}",
        "weighted": f"with a chance that was logistic in the weighted sum of standardised {weights}",
    }[amputation.mechanism]
    if amputation.where:
        how += f", where {labels.where(amputation.where)}"
    elif not amputation.variable:
        how += ", in the focal group"
    return f"values of {labels.variable(amputation.variable) or 'each studied item in turn'} were removed {how}"


def amputation_blocks(results: Results, labels: Labels) -> Iterator[Table]:
    removed, amputations, rows = records(results, AmputationRow), results.record.amputations, []
    by_group = any(row["group"] for row in removed)
    shares = {"share_of_eligible": "Of the eligible", "share_of_group": "Of the group", "share_of_all": "Of all rows"}
    if not (by_group or any(amputation.where for amputation in amputations)):
        del shares["share_of_group"]
    for (scenario, rate, group), items in grouped(removed, "scenario", "rate", "group").items():
        means, title = pd.DataFrame(items).mean(numeric_only=True), labels.scenario(scenario, rate)
        shown = [*map(cells.count, means[["eligible", "removed"]]), *map(cells.percent, means[list(shares)])]
        rows.append(cells.row([labels.group(group), *shown], under=title) if by_group else cells.row([title, *shown]))
    headings = cells.spanning(["Rows"], ["Eligible", "Removed"]) + cells.spanning(["Share removed"], [*shares.values()])
    footnotes = [f"{labels.scenario(each.scenario)}: {amputation_text(labels, each)}." for each in amputations]
    counts = {"items": len(distinct(removed, "item")), "repetitions": results.record.repetitions}
    if over := [name for name, count in counts.items() if count > 1]:
        footnotes.append(f"Means over {listed(over)}.")
    yield cells.table("removed", "Values removed", ["Scenario and rate asked for", *headings], rows, *footnotes)


def failure_table(results: Results, labels: Labels) -> Table:
    rows = []
    for row in records(results, FailureRow):
        place = labels.scenario(row["scenario"], row["rate"]), labels.method(row["method"], marked=False)
        rows.append(cells.row([*place, cells.sentence(labels.relabelled(row["reason"])), cells.count(row["count"])]))
    headings = ("Scenario", Heading("Method", "left"), Heading("Reason", "left"), "Estimates")
    footnote = "They are left out of the other measures, and none was drawn again."
    return cells.table("failures", "Estimates that could not be made", headings, rows, footnote)
