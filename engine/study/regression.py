"""The settings of a regression."""

from typing import Literal

from engine.study.analysis import AnalysisSettings
from engine.study.section import Level, Section


class Interaction(Section):
    variable: str
    by: str


class Regression(AnalysisSettings):
    ROLES = {"outcome": "outcome", "time": "time", "predictors": "predictor"}

    kind: Literal["regression"] = "regression"
    model: str = "linear"  # a family in engine.regression.registry
    outcome: str = ""
    event: Level | None = None
    time: str | None = None
    predictors: tuple[str, ...] = ()
    sites: Literal["common", "random"] | None = None
    robust: bool = False
    firth: bool = False
    crude: bool = False  # also fit each predictor alone
    squares: tuple[str, ...] = ()
    splines: dict[str, int] = {}  # variable to number of knots
    interactions: tuple[Interaction, ...] = ()
    exposure: str | None = None  # the predictor that the summary leads with; by default the first

    @property
    def never_imputed(self) -> tuple[str, ...]:
        return (self.time, self.outcome) if self.time else ()
