"""Conditional quantile imputation: a model at each site that has the variable, combined for the sites that lack it."""

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.findings import Log, named
from engine.imputation import messages
from engine.imputation.chained.categorical import KEPT_CURVATURE, CategoricalStep
from engine.imputation.chained.continuous import LinearStep, predicted
from engine.imputation.chained.design import Design
from engine.imputation.chained.plan import Target
from engine.imputation.chained.step import Dropped, Step
from engine.models.categorical import WarmStartFit
from engine.models.normal_draws import mean_and_noise
from engine.sample.completed import Completed, Draws
from engine.sample.sample import SPARE_ROWS
from engine.wording import listed, quoted


def _site_rows(step: Step) -> list[Integers]:
    """The fitted design rows of each site that can bear a model. If none can, all of them as one."""
    design, sample = step.design, step.design.sample
    assert sample.site is not None
    rows = np.flatnonzero(np.bincount(design.place[step.target.fitted]))
    site = sample.columns[sample.site][design.rows[rows]].astype(np.intp)
    sizes = np.bincount(site, design.weights[rows])
    enough = sizes >= len(step.columns) + SPARE_ROWS
    if len(small := np.flatnonzero((sizes > 0) & ~enough)):
        names = listed(quoted(sample.variables[sample.site].levels[index]) for index in small)
        message = messages.SITES_LEFT_OUT if enough.any() else messages.SITES_TOGETHER
        step.log.append(message(variable=named(step.name), sites=names))
    return [rows[site == index] for index in np.flatnonzero(enough)] or [rows]


class CategoricalAcrossSites(CategoricalStep):
    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log) -> None:
        super().__init__(target, design, dropped, log)
        whole = self.fitter
        self.fitters = [
            (rows, WarmStartFit(self.model, whole.levels[:, rows], whole.weights[rows], self.precisions))
            for rows in _site_rows(self)
        ]

    def fit(self) -> tuple[Floats, Floats, Mask]:
        """Weight the sites' coefficients by their inverse covariance, counting the prior only once."""
        penalty = self.model.penalty(self.precisions)
        precision, pull, converged = penalty[None], np.zeros(1), np.ones(1, dtype=bool)
        for rows, fitter in self.fitters:
            maximum = fitter.fit(self.design.gather(rows))
            if penalty.size * len(self.fitters) > KEPT_CURVATURE:
                fitter.forget()
            precision = precision + (maximum.information - penalty) * maximum.converged[:, None, None]
            pull = pull + maximum.information @ maximum.point[..., None]
            converged = converged & maximum.converged
        return np.linalg.solve(precision, pull)[..., 0], precision, converged


class ContinuousAcrossSites(LinearStep):
    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log) -> None:
        super().__init__(target, design, dropped, log)
        self.lenders = _site_rows(self)

    def draw(self, block: Floats, current: Completed, rng: np.random.Generator) -> Draws:
        precision, pull, residuals = self.precisions[None], np.zeros(1), []
        for rows in self.lenders:
            x = self.design.gather(rows)
            cross, products, _ = self.moments(x.mT @ x)
            estimate = np.linalg.solve(cross + 1e-6 * self.precisions, products[..., None])[..., 0]
            left = x[..., self.coding.columns.start] - predicted(x, self.padded(estimate))
            # Fitted residuals are smaller than the errors that they stand for.
            left *= np.sqrt(len(rows) / max(len(rows) - len(self.columns), 1))
            variance = np.maximum((left**2).mean(axis=1), 1e-8)[:, None, None]
            precision, pull = precision + cross / variance, pull + products / variance[..., 0]
            residuals.append(left)
        combined, noise = mean_and_noise(precision, pull, current.count, rng)
        values = predicted(block, self.padded(combined + noise))
        # Inverting an empirical distribution at a uniform draw picks one of its values at random.
        pooled = np.concatenate(residuals, axis=1)
        values += np.take_along_axis(pooled, rng.integers(pooled.shape[1], size=values.shape), axis=1)
        return self.keep(values * self.coding.scale + self.coding.centre)
