"""The tables of amputation and synthesis."""

from typing import NotRequired, TypedDict

from engine.tables.common import InGroup, InJob, InScenario


class SummaryRow(InJob):
    term: str
    measure: str
    value: float
    mcse: float
    used: int


class Removal(TypedDict):
    """The columns that are averaged over repetitions."""

    eligible: float
    removed: float
    share_of_eligible: float
    share_of_group: float
    share_of_all: float


class AmputationRow(InScenario, Removal):
    group: NotRequired[str]
    item: NotRequired[str]
    variable: str
    mechanism: str


class TruthRow(InGroup):
    term: str
    value: float
    source: str


class SyntheticShareRow(InGroup):
    site: str
    variable: str
    level: str
    observed: float
    synthetic: float


class SyntheticCorrelationRow(InGroup):
    site: str
    first: str
    second: str
    observed: float
    synthetic: float
