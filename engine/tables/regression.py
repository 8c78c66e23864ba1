"""The tables of a regression."""

from typing import TypedDict

from engine.tables.common import EstimateRow, Inference, InGroup, InMethod, Interval, Place


class TermColumns(TypedDict):
    term: str
    variable: str
    level: str
    role: str
    by: str
    by_level: str
    part: str  # which of a curve's terms it is, as its label ends
    by_part: str  # the same, of `by`


class TermRow(InGroup, TermColumns): ...


class CrudeRow(EstimateRow): ...


class ObservedOutcomeRow(EstimateRow): ...


class ContrastRow(EstimateRow, TermColumns):
    percentile: float
    value: float
    reference: float


def contrast_name(row: ContrastRow) -> str:
    """What the sensitivity tables call it: bmi (percentile 75 vs 50) at age=55"""
    change = f" (percentile {row['percentile']:g} vs 50)" if row["role"] == "curve" else ""
    return row["term"] + change + (f" at {row['by']}={row['by_level']}" if row["by"] else "")


class SiteRow(Place, Interval):
    site: str
    term: str
    n: int
    events: float
    weight: float
    measured: bool
    reason: str


class HeterogeneityRow(Place):
    term: str
    sites: int
    sites_in_all: int
    q: float
    p: float
    i2: float
    tau2: float
    interval: str
    sites_compared: int
    reason: str


class SensitivityRow(InMethod, Inference):
    shift: float
    term: str
    reason: str


class TippingRow(InMethod):
    term: str
    shift: float
    verdict: str
