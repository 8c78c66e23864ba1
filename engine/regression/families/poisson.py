"""Poisson regression: of counts, of events in follow-up time, or of risks."""

from collections.abc import Callable, Iterator

import numpy as np

from engine.arrays import Floats, Integers
from engine.cohort.variable import Variable
from engine.findings import Answer, Finding, Refusal, refusal
from engine.record.regression import Scale
from engine.regression import messages
from engine.regression.blocks import Block
from engine.regression.estimation import Estimator
from engine.regression.families.base import HIGHEST_EXPONENT, OUTCOME, Distribution, Family
from engine.regression.families.glm import GlmEstimator
from engine.regression.response import Response
from engine.study.regression import Regression
from engine.wording import quoted

ROBUST = ("analysis", "robust")
NOTABLY_WIDER = 1.25
LARGEST_COUNT = 1e12
HIGHEST_LOG_RISK = -0.01  # in a density, so that a row without the event is never impossible


class Poisson(Family):
    name, title = "poisson", "Poisson"
    help = "For counts or events. Gives rate ratios or, with robust errors, risk ratios."
    passes = 5
    time = "offset"
    time_sentence = "The logarithm of {time} was the offset."

    def scale(self, *, binary: bool, timed: bool) -> Scale:
        if timed:
            return Scale("rate ratio", "IRR")
        return Scale("risk ratio", "RR") if binary else Scale("ratio of means", "RoM")

    def robust_citations(self, *, binary: bool, timed: bool) -> tuple[str, ...]:
        return ("zou2004",) if binary and not timed else ()

    def block_estimator(self, blocks: list[Block], count: int, *, firth: bool = False) -> Estimator:
        return PoissonEstimator(blocks, count)

    def distribution(self, response: Response, linear: Floats, rng: np.random.Generator) -> Distribution:
        # Events with follow-up are a Poisson process, in which a person can have more than one.
        return Risks(response) if response.binary and response.time is None else PoissonCounts(response)

    def predict(self, linear: Floats) -> Floats:
        return np.exp(linear)

    def check_outcome(self, variable: Variable, values: Floats) -> None:
        super().check_outcome(variable, values)
        if not variable.categorical and (values[0] < 0 or np.any(values != np.round(values))):
            message = f"A Poisson model needs counts, but {quoted(variable.name)} has negative or fractional values."
            raise Refusal(refusal("outcome-kind", message, OUTCOME))

    def advice_on_errors(self, spec: Regression, *, binary: bool, inflation: Callable[[], float]) -> Iterator[Finding]:
        answers = [Answer("Use robust errors", {ROBUST: True})]
        if binary and not spec.time:
            yield messages.RISK_RATIO_ERRORS(ROBUST, answers, family=self.title)
        if not binary and inflation() > NOTABLY_WIDER:
            yield messages.OVERDISPERSION(ROBUST, answers, family=self.title)


class PoissonCounts(Distribution):
    description = "a count, which can exceed 1"

    def log_density(self, linear: Floats, rows: Integers) -> Floats:
        y, time = self._y(linear, rows), self.response.time
        best = np.log(np.maximum(y, 0.5) / (1 if time is None else time[rows])).astype(linear.dtype)
        return y * (linear - best + 1) - self._expected(linear, rows)

    def log_likelihood(self, linear: Floats, rows: Integers) -> Floats:
        from scipy.special import gammaln, xlogy  # slow to import, and seldom needed

        y, expected = self._y(linear, rows), self._expected(linear, rows)
        return (xlogy(y, expected) - expected - gammaln(y + 1)).sum(axis=1)

    def simulate(self, linear: Floats, rows: Integers, rng: np.random.Generator) -> tuple[Floats, None]:
        return np.asarray(rng.poisson(np.minimum(self._expected(linear, rows), LARGEST_COUNT)), linear.dtype), None

    def too_large(self, linear: Floats) -> bool:
        return super().too_large(linear) or bool(linear.max() > np.log(LARGEST_COUNT))

    def _expected(self, linear: Floats, rows: Integers) -> Floats:
        if (time := self.response.time) is not None:
            linear = linear + np.log(time[rows]).astype(linear.dtype)
        return np.exp(np.minimum(linear, HIGHEST_EXPONENT))


class Risks(Distribution):
    """A binary outcome with a log link. The Poisson likelihood is only the means of estimating it."""

    binary = True

    def log_density(self, linear: Floats, rows: Integers) -> Floats:
        log_risk = np.minimum(linear, HIGHEST_LOG_RISK)
        return np.where(self._y(linear, rows) > 0, log_risk, np.log(1 - np.exp(log_risk)))

    def simulate(self, linear: Floats, rows: Integers, rng: np.random.Generator) -> tuple[Floats, None]:
        return (rng.random(linear.shape) < np.exp(np.minimum(linear, 0))).astype(linear.dtype), None

    def share_capped(self, linear: Floats) -> float:
        return float(np.mean(linear > 0))


class PoissonEstimator(GlmEstimator):
    def parts(self, block: Block, linear: Floats) -> tuple[Floats, Floats, Floats]:
        mean = np.exp(linear)
        if block.time is not None:
            mean *= block.time.astype(mean.dtype, copy=False)
        return block.y * linear - mean, block.y - mean, mean

    def intercept(self) -> float:
        return float(np.log(np.abs(self._mean_outcome())))
