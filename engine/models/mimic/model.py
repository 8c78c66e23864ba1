"""Fitting the MIMIC model: one ability, ordered answers, and thresholds that may differ between two groups."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers
from engine.models.mimic.constraints import Constraints
from engine.models.mimic.failure import DifFailure, NotEstimable
from engine.models.mimic.likelihood import Derivatives, Surface
from engine.models.mimic.links import LINKS
from engine.models.mimic.responses import UNANSWERED, Responses
from engine.models.newton import maximise
from engine.models.rank import independent

REACH = 5.5  # residual SDs of ability that the grid covers beyond the lowest and the highest mean
SPACING, WIDEST_SPACING = 1.2, 1.4  # in units of the smallest posterior SD that the loadings allow
STEEPEST_STEP = 0.75  # that unit is never more than this, over the largest loading
STEEPEST = 12.0  # probit loading; standardised, it is 0.997
FARTHEST = 15.0  # mean ability
TOLERANCE = 1e-3  # squared length, in standard errors, of the last Newton step, which is still taken
LAST_STEP = 0.01  # its largest move of any parameter
ROUNDS = 12  # of laying a grid and climbing on it
STARTING_ROWS = 5_000


@dataclass(frozen=True)
class MimicFit:
    constraints: Constraints
    point: Floats
    derivatives: Derivatives  # over the whole point, constrained or not
    grid: Floats

    @cached_property
    def influence(self) -> Floats:
        """How the estimates move with the gradient."""
        matrix = self.constraints.matrix
        return np.linalg.solve(self.constraints.reduced(self.derivatives.information), matrix.T)

    def covariance(self, rows: Floats) -> Floats:
        """The robust covariance of `rows @ point`."""
        bread = rows @ self.constraints.matrix @ self.influence
        return bread @ self.derivatives.outer @ bread.T

    def parameters(self, places: Integers | slice) -> Floats:
        """The estimates and the variances at these places in the point; NaN for one that was left out."""
        rows = np.eye(len(self.point))[places]
        free = (rows @ self.constraints.matrix).any(axis=1)
        return np.where(free, [rows @ self.point, self.covariance(rows).diagonal()], np.nan)

    def dif(self, item: int) -> tuple[Floats, Floats]:
        rows = self.constraints.differences(item)
        return rows @ self.point, self.covariance(rows)


@dataclass(frozen=True)
class Mimic:
    link: str = "probit"
    uniform: bool = False
    fineness: float = 1.0  # how many times the usual number of grid points

    def fit(self, responses: Responses, biased: Collection[int], start: MimicFit | None = None) -> MimicFit:
        """Maximum marginal likelihood. `start` is a fit of the same items, on any rows and with any anchors."""
        constraints = Constraints(responses, biased, self.uniform)
        if not constraints.anchored:
            raise NotEstimable(DifFailure.NO_ANCHOR)
        if constraints.informative < 3:
            raise NotEstimable(DifFailure.TOO_FEW_ITEMS)
        if start is not None and constraints.admits(start.constraints, start.point):
            return self._climb(responses, constraints, start.point, start.derivatives.information)
        return self._climb(responses, constraints, _rough_point(responses) * self._units(responses), None)

    def one_step(self, responses: Responses, fit: MimicFit, biased: Collection[int]) -> MimicFit | None:
        """Close to the fit with more items `biased`, at no cost in rows; None where that empties a category."""
        constraints = Constraints(responses, biased, self.uniform)
        if (constraints.possible != fit.constraints.possible).any():
            return None
        near = MimicFit(constraints, fit.point, fit.derivatives, fit.grid)
        try:
            step = constraints.matrix @ (near.influence @ fit.derivatives.gradient)
        except np.linalg.LinAlgError:
            return None
        return MimicFit(constraints, fit.point + step, fit.derivatives, fit.grid)

    def abilities(self, responses: Responses, fit: MimicFit) -> tuple[Floats, Floats]:
        return Surface(responses, LINKS[self.link], fit.grid, fit.constraints.possible, fit.point).abilities()

    def _units(self, responses: Responses) -> Floats:
        return np.repeat([LINKS[self.link].sd, 1], [2 * responses.cells.size, len(responses.design)])

    def _grid(self, responses: Responses, point: Floats, spacing: float) -> Floats:
        link, cells = LINKS[self.link], responses.cells
        rows, coefficients = cells.split(point)
        loadings, means = rows[0, cells.top], coefficients @ responses.design
        self._refuse_steep(loadings, STEEPEST)
        if np.abs(means).max() > FARTHEST:
            raise NotEstimable(DifFailure.ABILITY_UNBOUNDED)
        narrowest = 1 / np.sqrt(1 + link.sharpest * loadings @ loadings)
        # A steep item's curve must be resolved too, although the posterior is wider than it.
        narrowest = min(narrowest, STEEPEST_STEP / max(np.abs(loadings).max(), 1))
        low, high = means.min() - REACH, means.max() + REACH
        return np.linspace(low, high, int((high - low) * self.fineness / (spacing * narrowest)) + 2)

    def _climb(self, responses: Responses, constraints: Constraints, point: Floats, guess: Floats | None) -> MimicFit:
        """Cheap quasi-Newton steps come close; Newton's finish, and leave the information that errors need."""
        free, tolerance, cells = constraints.nearest(point), TOLERANCE, responses.cells
        for _ in range(ROUNDS):
            grid = self._grid(responses, constraints.point(free), SPACING)
            climb = _Climb(responses, self.link, grid, constraints, guess)
            near = maximise(climb.quasi_newton, free[None], tolerance=tolerance, iterations=20)
            free, guess = near.point[0], None
            if not _serves(grid, self._grid(responses, constraints.point(free), WIDEST_SPACING)):
                continue
            top = maximise(climb.newton, free[None], tolerance=tolerance, iterations=8)
            free, point = top.point[0], constraints.point(top.point[0])
            if not (top.converged[0] and climb.last and _serves(grid, self._grid(responses, point, WIDEST_SPACING))):
                continue
            if not independent(top.information[0], 1e-6).all():
                break
            # On a ridge that rises for ever, a long step gains next to nothing, and so passes for convergence.
            if np.abs(top.step).max() < LAST_STEP:
                return _upright(MimicFit(constraints, point, climb.last, grid))
            tolerance, guess = max(tolerance / 100, 1e-9), climb.last.information
        self._refuse_steep(constraints.point(free)[cells.top], STEEPEST / 3)
        raise NotEstimable(DifFailure.NOT_CONVERGED)

    def _refuse_steep(self, loadings: Floats, steepest: float) -> None:
        if np.abs(loadings).max() > steepest * LINKS[self.link].sd:
            raise NotEstimable(DifFailure.LOADING_UNBOUNDED, int(np.abs(loadings).argmax()))


class _Climb:
    """The likelihood over the free parameters, as `maximise` asks for it."""

    def __init__(
        self, responses: Responses, link: str, grid: Floats, constraints: Constraints, guess: Floats | None
    ) -> None:
        self.responses, self.link, self.grid, self.constraints = responses, LINKS[link], grid, constraints
        self.curvature = None if guess is None else constraints.reduced(guess)
        self.best: tuple[float, Floats, Floats] | None = None
        self.last: Derivatives | None = None

    def newton(self, free: Floats, _: Integers) -> tuple[Floats, Floats, Floats]:
        if (surface := self._surface(free[0])) is None:
            return _out_of_bounds(free)
        self.last = found = surface.derivatives()
        gradient, information = found.gradient @ self.constraints.matrix, self.constraints.reduced(found.information)
        return np.array([found.value]), gradient[None], information[None]

    def quasi_newton(self, free: Floats, _: Integers) -> tuple[Floats, Floats, Floats]:
        """BFGS, from another fit's information or else from the scores' outer products, which are never indefinite."""
        if (surface := self._surface(free[0])) is None:
            return _out_of_bounds(free)
        if self.curvature is None:
            found = surface.derivatives()
            value, gradient, outer = found.value, found.gradient, self.constraints.reduced(found.outer)
            self.curvature = outer + np.diag(0.02 * outer.diagonal() + 0.1)
        else:
            value, gradient = surface.slope()
        gradient = gradient @ self.constraints.matrix
        if self.best is not None:
            step, change = free[0] - self.best[1], self.best[2] - gradient
            expected = self.curvature @ step
            if step @ change > 0 and step @ expected > 0:
                gained = np.outer(change, change / (step @ change))
                self.curvature = self.curvature + gained - np.outer(expected, expected / (step @ expected))
        if self.best is None or value > self.best[0]:
            self.best = value, free[0], gradient
        return np.array([value]), gradient[None], self.curvature[None]

    def _surface(self, free: Floats) -> Surface | None:
        point = self.constraints.point(free)
        if not self.constraints.in_order(point):
            return None
        return Surface(self.responses, self.link, self.grid, self.constraints.possible, point)


def _out_of_bounds(free: Floats) -> tuple[Floats, Floats, Floats]:
    return np.array([-np.inf]), np.zeros_like(free), np.eye(free.size)[None]


def _serves(grid: Floats, needed: Floats) -> bool:
    return grid[1] - grid[0] <= needed[1] - needed[0] and grid[0] <= needed[0] + 0.5 and grid[-1] >= needed[-1] - 0.5


def _upright(fit: MimicFit) -> MimicFit:
    """Ability and its mirror image fit alike; it is the one whose loadings sum to a positive number."""
    cells, found = fit.constraints.cells, fit.derivatives
    if fit.point[cells.top].sum() >= 0:
        return fit
    sign = np.full(len(fit.point), -1.0)
    sign[: 2 * cells.size][np.tile(cells.is_threshold, 2)] = 1
    signs = np.outer(sign, sign)
    mirrored = Derivatives(found.value, found.gradient * sign, found.information * signs, found.outer * signs)
    return MimicFit(fit.constraints, fit.point * sign, mirrored, -fit.grid[::-1])


def _rough_point(responses: Responses) -> Floats:
    """Probit values from the items' first principal component and the shares of their categories."""
    cells, every = responses.cells, slice(None, None, len(responses.weights) // STARTING_ROWS + 1)
    answers, design, weights = responses.answers[:, every], responses.design[:, every], responses.weights[every]
    shares, answered = weights / weights.sum(), answers != UNANSWERED
    centred = (answers - (np.maximum(answers, 0) @ shares / (answered @ shares + 1e-12))[:, None]) * answered
    scores = centred / np.sqrt(centred**2 @ shares + 1e-12)[:, None]
    values, vectors = np.linalg.eigh((scores * shares) @ scores.T)
    component = vectors[:, -1] * np.copysign(1, vectors[:, -1].sum())
    standard = np.clip(component * np.sqrt(max(values[-1] - 0.5, 0.5)), -0.9, 0.9)
    predictors = np.vstack([np.ones(len(shares)), design]) * np.sqrt(shares)
    ability = component @ scores / np.sqrt(values[-1] + 1e-12) * np.sqrt(shares)
    coefficients = np.linalg.lstsq(predictors.T, ability)[0][1:]
    counts = responses.counts.sum(axis=0) + 0.5
    lower = np.cumsum(counts)
    lower -= (lower - counts)[cells.bottom[cells.item]]
    stretch = 1 / np.sqrt(1 - standard**2)
    mean = coefficients @ design @ shares
    row = special.ndtri(lower / lower[cells.top[cells.item]]) + (standard * mean)[cells.item]
    row[cells.top] = standard
    return np.concatenate([np.tile(row * stretch[cells.item], 2), coefficients])
