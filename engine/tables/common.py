"""The tables of every study, and the columns that tables share."""

from typing import NotRequired, Self, TypedDict

from engine.findings import Wording


class InAnalysis(TypedDict, total=False):
    """Where a row belongs. The run fills these columns in, so the code that makes a row leaves them out."""

    analysis: str


class InGroup(InAnalysis, total=False):
    group: str


class InMethod(InAnalysis, total=False):
    method: str
    group: str


class InScenario(InAnalysis, total=False):
    scenario: str
    rate: float


class InJob(InScenario, total=False):
    method: str
    group: str
    item: str


class Place(InScenario, total=False):
    method: str
    repetition: int
    group: str
    item: str


class WordedReason(str):
    """A `reason` that names variables. The run keeps its wording, so that a report can show their labels."""

    wording: Wording

    @classmethod
    def of(cls, wording: Wording) -> Self:
        reason = cls(wording.text())
        reason.wording = wording
        return reason


class Interval(TypedDict):
    estimate: float
    se: float
    lower: float
    upper: float


class Inference(Interval):
    p: float


class PooledEstimate(Inference):
    df: float
    fmi: float
    mcse: float
    imputations_needed: float


class JointTest(TypedDict):
    statistic: float
    df1: float
    df2: float
    p: float


class EstimateRow(Place, PooledEstimate):
    term: str
    n: int
    imputations: int
    events: NotRequired[float]
    reason: str


class JointTestRow(Place, JointTest):
    term: str
    p_adjusted: float
    variable: NotRequired[str]  # in a regression, the predictor tested
    by: NotRequired[str]
    part: NotRequired[str]  # "non-linear", if the linear term is left out of the test
    reason: str


class NoteRow(InJob):
    weight: str
    code: str
    message: str
    count: int


class FurtherNoteRow(NoteRow): ...


class FailureRow(InScenario):
    method: str
    reason: str
    count: int


class FlowRow(InGroup):
    step: str
    left_out: int
    remaining: int


class MissingRow(InGroup):
    variable: str
    role: str
    rows: int
    missing: int
    not_applicable: int


class PatternRow(InGroup):
    pattern: str
    rows: int


class DescriptiveRow(InAnalysis):
    split: str
    by: str
    column: str
    rows: int
    variable: str
    level: str
    observed: int
    missing: int
    count: float
    share: float
    mean: float
    sd: float
    median: float
    q1: float
    q3: float
