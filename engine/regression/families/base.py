"""What analysis, imputation, synthesis and the report ask of a family of regression."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from engine.arrays import Floats, Integers
from engine.cohort.variable import Variable
from engine.findings import Finding, Refusal, refusal
from engine.record.regression import FamilyRecord, Scale
from engine.regression.blocks import Block
from engine.regression.estimation import Estimator
from engine.regression.response import Response
from engine.study.regression import Regression
from engine.wording import quoted

OUTCOME = ("analysis", "outcome")
HIGHEST_EXPONENT = 80.0  # far beyond where a chance rounds to 1, and short of overflow in single precision
WIDEST_LOG_RATIO = 100


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """The outcome given the linear predictor, for a batch of data sets, with everything else held fixed.

    `linear` is batch × `rows`, and results keep its precision.
    """

    response: Response
    binary: ClassVar[bool] = False  # it draws only 0 and 1
    description: ClassVar[str] = ""  # otherwise, this completes "the outcome is …"

    @abstractmethod
    def log_density(self, linear: Floats, rows: Integers) -> Floats:
        """Of the rows' own outcomes, up to terms that are free of `linear`, which may have more axes in front."""

    @abstractmethod
    def simulate(self, linear: Floats, rows: Integers, rng: np.random.Generator) -> tuple[Floats, Floats | None]:
        """New outcomes, and new follow-up times if the model is one of time."""

    @property
    def dispersion(self) -> Floats | float:
        """What divides the estimator's log likelihood, for each of the batch."""
        return 1.0

    def log_likelihood(self, linear: Floats, rows: Integers) -> Floats:
        """For each of the batch, with no term left out. It is needed only where the outcome is a number."""
        return self.log_density(linear, rows).sum(axis=1)

    def too_large(self, linear: Floats) -> bool:
        """Whether no real outcome could have such a linear predictor."""
        return bool(np.abs(linear).max() > WIDEST_LOG_RATIO)

    def share_capped(self, linear: Floats) -> float:
        """The share of rows that are given a risk above 1."""
        return 0.0

    def _y(self, linear: Floats, rows: Integers) -> Floats:
        return self.response.y.take(rows, axis=1).astype(linear.dtype, copy=False)


class StandIn(NamedTuple):
    """A column that takes the place of follow-up time among the predictors of textbook imputation models."""

    name: str
    compute: Callable[[Floats, Floats], Floats]  # from the time and the outcome


class Family(ABC):
    name: ClassVar[str]  # in a study file
    title: ClassVar[str]  # as written within a sentence
    help: ClassVar[str]  # for the wizard
    passes: ClassVar[int]  # over the data, in a typical fit

    time: ClassVar[Literal["unused", "offset", "needed"]] = "unused"
    binary: ClassVar[bool] = False  # the outcome must have two values
    counts_events: ClassVar[bool] = True  # its outcome is an event or a count, which may never occur
    probabilities: ClassVar[bool] = False  # it needs only each pattern's share of events, and has an AUC
    has_dispersion: ClassVar[bool] = False  # which is estimated, so that degrees of freedom are finite
    baseline_hazard: ClassVar[bool] = False  # there is no intercept, sites are strata, and rows go in `risk_order`
    allows_firth: ClassVar[bool] = False

    nuisance: ClassVar[str] = ""  # what its distribution takes from the data beside the coefficients
    stand_in: ClassVar[StandIn | None] = None
    time_sentence: ClassVar[str] = ""  # for the methods text, with {time} and {citations}
    time_citations: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def scale(self, *, binary: bool, timed: bool) -> Scale: ...

    @abstractmethod
    def block_estimator(self, blocks: list[Block], count: int, *, firth: bool = False) -> Estimator: ...

    @abstractmethod
    def distribution(self, response: Response, linear: Floats, rng: np.random.Generator) -> Distribution:
        """Given every row's linear predictor (batch × rows). A dispersion is drawn from its posterior."""

    @abstractmethod
    def predict(self, linear: Floats) -> Floats:
        """The expected outcome in a unit of time, or else the relative hazard."""

    def true_distribution(self, response: Response, linear: Floats, dispersion: float) -> Distribution:
        """For synthetic copies, from an estimated dispersion. `linear` is NaN outside the complete cases."""
        return self.distribution(response, linear, np.random.default_rng(0))

    def estimator(self, x: Floats, response: Response, *, firth: bool = False) -> Estimator:
        """For design matrices (batch × columns × rows), in their own precision. `x` is not changed."""
        if self.baseline_hazard:
            blocks = [_block(x.take(rows, axis=2), response, rows) for rows, _ in response.risk_sets]
        else:
            blocks = [_block(x, response, np.arange(x.shape[2]))]
        return self.block_estimator(blocks, max(len(x), len(response.y)), firth=firth)

    def check_outcome(self, variable: Variable, values: Floats) -> None:
        """Refuse an outcome that the model cannot have, given its distinct values in rising order."""
        if (self.binary or variable.categorical) and len(values) > 2:
            needs = "two" if self.binary else "two, or the kind continuous"
            has = f"The outcome {quoted(variable.name)} has {len(values):,} different values"
            raise Refusal(refusal("outcome-kind", f"{has}; a {self.title} model needs {needs}.", OUTCOME))

    def advice_on_errors(self, spec: Regression, *, binary: bool, inflation: Callable[[], float]) -> Iterator[Finding]:
        """Where model-based errors would mislead. `inflation` fits the model, and divides robust errors by those."""
        return iter(())

    def robust_citations(self, *, binary: bool, timed: bool) -> tuple[str, ...]:
        return ()

    def record(self, *, binary: bool, timed: bool) -> FamilyRecord:
        return FamilyRecord(
            title=self.title,
            scale=self.scale(binary=binary, timed=timed),
            counts_events=self.counts_events,
            residual_df=self.has_dispersion,
            baseline_hazard=self.baseline_hazard,
            time_sentence=self.time_sentence if timed else "",
            time_citations=self.time_citations if timed else (),
            robust_citations=self.robust_citations(binary=binary, timed=timed),
        )


def _block(x: Floats, response: Response, rows: Integers) -> Block:
    y, ones = response.y.take(rows, axis=1).astype(x.dtype), np.ones((1, len(rows)), x.dtype)
    time, entry = (None if each is None else each[rows] for each in (response.time, response.entry))
    weights = None if response.sampling_weights is None else response.sampling_weights[rows].astype(x.dtype)
    return Block(x, y, ones, time, entry, weights, rows)
