"""The tables on the imputation of observed data."""

from engine.tables.common import InMethod


class ImputationModelRow(InMethod):
    variable: str
    model: str
    imputed: int
    predictors: str


class TraceRow(InMethod):
    variable: str
    imputation: int
    iteration: int
    mean: float
    sd: float


class ConvergenceRow(InMethod):
    variable: str
    rhat: float
    ok: bool
    verdict: str


class DistributionRow(InMethod):
    variable: str
    level: str
    lower: float
    upper: float
    observed: float
    imputed: float


class PlausibilityRow(InMethod):
    variable: str
    difference: float
    ok: bool
    verdict: str
