"""What a regression did."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    """What a coefficient means to a reader."""

    name: str
    short: str
    ratio: bool = True  # it is fitted as a logarithm

    @property
    def plural(self) -> str:
        return self.name.replace("ratio", "ratios") if self.ratio else f"{self.name}s"


@dataclass(frozen=True)
class FamilyRecord:
    """What a family says of itself, for one study's outcome."""

    title: str  # as written within a sentence
    scale: Scale
    counts_events: bool
    residual_df: bool  # intervals and tests have finite complete-data degrees of freedom
    baseline_hazard: bool  # there is no intercept, and sites are strata
    time_sentence: str = ""  # a template with {time} and {citations}; empty without follow-up time
    time_citations: tuple[str, ...] = ()
    robust_citations: tuple[str, ...] = ()  # for robust errors, if they were used


@dataclass(frozen=True)
class RegressionRecord:
    """The model as it was fitted. Variables are given by name."""

    family: FamilyRecord
    outcome: str
    event: str | None  # the level of a binary outcome that was modelled
    time: str | None
    predictors: tuple[str, ...]
    exposure: str
    exposure_named: bool  # by the study; otherwise it is the first predictor
    site: str | None
    sites: str | None  # how sites were combined, "common" or "random"; None for one model of all rows
    robust: bool
    firth: bool
    references: dict[str, str]  # each categorical predictor's reference level
    squares: tuple[str, ...]
    knots: dict[str, tuple[float, ...]]  # of each spline
    interactions: tuple[tuple[str, str], ...]
