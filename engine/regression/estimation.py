"""From a model's likelihood to estimates and their covariance, saying for each term if it cannot be estimated."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.newton import Likelihood, maximise, restricted
from engine.models.rank import independent, null_space
from engine.regression.blocks import Block
from engine.regression.covariance import SurveyDesign, model_based, sandwich

FLAT = 1e-6  # share of the design's information that is left along a separating direction
AMPLE = 100.0  # the design counts for at most this much, so that one wild value does not look like separation
REACH = 4.0  # a longer step could land where fitted chances round to 0 or 1


class Failure(IntEnum):
    """Why a term has no estimate. From `NO_ROWS` on, the cause lies with the whole fit."""

    NONE = 0
    SEPARATED = 1
    ALIASED = 2
    CONSTANT = 3
    NO_LEVEL = 4
    NO_REFERENCE = 5
    NO_RESIDUALS = 6
    UNOBSERVED = 7
    SCARCE = 8
    NO_ROWS = 9
    TOO_FEW_ROWS = 10
    NO_EVENTS = 11
    ONLY_EVENTS = 12
    EXACT_FIT = 13
    UNDEFINED_VALUES = 14
    NOT_CONVERGED = 15


@dataclass(frozen=True)
class Solution:
    point: Floats  # batch × columns
    information: Floats  # for a dispersion of one, and `restricted` to the free columns
    failure: Integers  # for each member
    dispersion: Floats


class Estimator(ABC):
    """A family's likelihood for `count` data sets, whose columns are of about unit size."""

    count: int

    @abstractmethod
    def likelihood(self, points: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
        """The log likelihood for a dispersion of one, its gradient and the information: a `newton.Likelihood`."""

    @abstractmethod
    def cross(self) -> Floats:
        """XᵀX, whose rank is the model's: batch × columns × columns."""

    @abstractmethod
    def solve(self, cross: Floats, free: Mask, start: Floats | None) -> Solution: ...

    @abstractmethod
    def scores(self, point: Floats) -> Iterator[tuple[Block, Floats]]:
        """Each block, with its rows' weighted scores: batch × columns × rows."""

    def score_products(self, point: Floats, free: Mask) -> Floats:
        """The middle of the sandwich, if people are independent."""
        return np.asarray(sum(scores @ scores.mT for _, scores in self.scores(point)))

    def row_scores(self, point: Floats) -> tuple[Integers, Floats]:
        """The rows that enter the likelihood, and their scores. Collapsed rows have none of their own."""
        rows, scores = zip(*((block.rows, scores) for block, scores in self.scores(point)), strict=True)
        return np.concatenate(rows), np.concatenate(scores, axis=2)


@dataclass(frozen=True)
class Estimates:
    """The first axis is the batch. Where a term has a `failure`, its numbers mean nothing."""

    point: Floats  # coefficients of the columns
    covariance: Floats  # of `point`
    values: Floats  # of the terms
    variances: Floats
    failure: Integers
    rank: Integers
    dispersion: Floats


def estimate(
    estimator: Estimator,
    to_terms: Floats,
    *,
    robust: bool = False,
    survey: SurveyDesign | None = None,
    start: Floats | None = None,
) -> Estimates:
    """Fit the model. `to_terms` turns the columns' coefficients into the terms that are reported.

    A term is estimable if the likelihood pins it down, whatever happens to the other terms.
    """
    cross = estimator.cross()
    free = independent(cross)
    solution = estimator.solve(cross, free, start)
    inverse, separated = _inverse(solution.information, cross, free, to_terms)
    failure = np.where(separated, Failure.SEPARATED, Failure.NONE).astype(np.int8)
    covariance = model_based(inverse, solution.dispersion)
    variances = np.vecdot(to_terms @ covariance, to_terms)
    if robust or survey:
        with np.errstate(all="ignore"):  # a member that did not converge may overflow
            if survey:
                products = survey.score_products(*estimator.row_scores(solution.point))
            else:
                products = estimator.score_products(solution.point, free)
            covariance = sandwich(inverse, products)
            expected, variances = variances, np.vecdot(to_terms @ covariance, to_terms)
        failure[~(variances > FLAT * expected) & ~separated] = Failure.NO_RESIDUALS
    if not free.all():
        failure[aliased(cross, free, to_terms)] = Failure.ALIASED
    if (failed := solution.failure > 0).any():
        failure[failed] = np.where(separated[failed].any(axis=1), Failure.SEPARATED, solution.failure[failed])[:, None]
    values = solution.point @ to_terms.T
    return Estimates(solution.point, covariance, values, variances, failure, free.sum(axis=1), solution.dispersion)


def aliased(cross: Floats, free: Mask, to_terms: Floats) -> Mask:
    """Terms that can change without changing any fitted value."""
    changes = null_space(cross, free)
    changes[np.abs(changes) < 1e-6 * np.abs(changes).max(axis=1, keepdims=True)] = 0  # rounding error
    return np.any(np.abs(to_terms @ changes) > 1e-6 * np.abs(to_terms) @ np.abs(changes), axis=2)


def _inverse(information: Floats, cross: Floats, free: Mask, to_terms: Floats) -> tuple[Floats, Mask]:
    """The inverse information without its flat directions, and the terms that lie along those.

    Under separation the likelihood rises for ever along some direction, and the information there dies away.
    """
    try:
        inverse = np.linalg.inv(information)
    except np.linalg.LinAlgError:
        inverse = np.zeros_like(information)
    variances = np.diagonal(inverse, axis1=1, axis2=2)
    doubtful = ~((variances > 0) & (variances < 1 / (FLAT * AMPLE * free.shape[1]))).all(axis=1)
    separated = np.zeros(free.shape, dtype=bool)
    if doubtful.any():
        sizes, axes = np.linalg.eigh(restricted(cross[doubtful], free[doubtful]))
        whitening = axes * np.sqrt(1 / np.maximum(sizes, 1e-14) + 1 / AMPLE)[:, None]
        shares, turn = np.linalg.eigh(whitening.mT @ information[doubtful] @ whitening)
        directions = whitening @ turn * free[doubtful][..., None] / np.sqrt(np.maximum(shares, 1e-14))[:, None]
        flat, parts = (shares < FLAT)[:, None], (to_terms @ directions) ** 2
        separated[doubtful] = (parts * flat).sum(axis=2) > 0.01 * (parts * ~flat).sum(axis=2)
        inverse[doubtful] = (directions * ~flat) @ directions.mT
    return (inverse if free.all() else inverse * free[:, None] * free[..., None]), separated


def maximum_likelihood(likelihood: Likelihood, free: Mask, start: Floats, tolerance: float = FLAT / 20) -> Solution:
    """Maximise a batch of like data sets. A rough fit of the first one gives them all their start."""
    count = len(free)
    if count > 2:
        start = maximise(likelihood, start * free[:1], free=free[:1], tolerance=0.1, iterations=8, reach=REACH).point
    top = maximise(likelihood, start * free, free=free, tolerance=tolerance, iterations=200, reach=REACH)
    return Solution(top.point, top.information, np.where(top.converged, 0, Failure.NOT_CONVERGED), np.ones(count))
