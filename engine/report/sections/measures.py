"""The table `summary`, with one row for each method and place in place of one for each measure."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from engine.report.cells import known
from engine.report.frames import grouped, records
from engine.results import Results
from engine.tables.simulation import SummaryRow

PLACES = ("group", "item", "term")
MOST_METHODS = 6  # in a sentence of the summary
_MOST_SCENARIOS = 4


class Measure(NamedTuple):
    value: float
    mcse: float
    used: int


class Performance(SummaryRow):
    """A stress test has the first four, and a simulation `failures` and the rest."""

    median_error: Measure
    median_absolute_error: Measure
    flipped: Measure
    failures: Measure
    mean_estimate: Measure
    bias: Measure
    relative_bias: Measure
    empirical_se: Measure
    model_se: Measure
    rmse: Measure
    coverage: Measure


def measures(results: Results, by: str = "") -> list[Performance]:
    """Over everything, or by group, item or term."""
    overall = {place: "" for place in PLACES if place != by}
    chosen = [row for row in records(results, SummaryRow, **overall) if not by or row.get(by)]
    wide: list[Any] = [
        {**rows[0], **{row["measure"]: Measure(row["value"], row["mcse"], row["used"]) for row in rows}}
        for rows in grouped(chosen, "scenario", "rate", "method", *PLACES).values()
    ]
    return wide


def highest_rates(measured: list[Performance]) -> Iterator[list[Performance]]:
    """Each of the first scenarios at its highest rate."""
    amputed = [row for row in measured if known(row["rate"])]
    for rows in list(grouped(amputed, "scenario").values())[:_MOST_SCENARIOS]:
        yield [row for row in rows if row["rate"] == max(other["rate"] for other in rows)]
