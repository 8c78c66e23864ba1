"""The cycle of chained equations, for one stratum."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.findings import Log, note
from engine.imputation.chained.across_sites import CategoricalAcrossSites, ContinuousAcrossSites
from engine.imputation.chained.categorical import CategoricalStep
from engine.imputation.chained.continuous import AdjustedMatchingStep, MatchingStep, NormalStep
from engine.imputation.chained.design import Design
from engine.imputation.chained.hazard import with_own_hazards
from engine.imputation.chained.plan import Target, plan
from engine.imputation.chained.step import Dropped, Step
from engine.sample.completed import Completed, Draws
from engine.sample.sample import Sample
from engine.study.methods import Chained, ImputationModel, Mice, Sensitivity
from engine.wording import level_text, quoted

BATCH_CELLS = 2_500_000  # of the arrays that a batch of chains works on; more would spill out of the cache


@dataclass(frozen=True)
class Filled:
    """What chains produce, before skip rules and derived variables are settled."""

    draws: dict[str, Draws]
    sums: dict[str, Floats]  # imputations × iterations × the draws' (sum, sum of squares, number)
    shifted: dict[float, Draws]  # the sensitivity analysis's variable


def blank(sample: Sample, names: list[str], count: int, sensitivity: Sensitivity | None) -> Filled:
    draws = {}
    for name in names:
        levels = len(sample.variables[name].levels)
        draws[name] = np.zeros((count, sample.missing(name).sum()), np.min_scalar_type(-levels) if levels else float)
    if sensitivity is None or sensitivity.variable not in draws:
        return Filled(draws, {}, {})
    return Filled(draws, {}, {shift: draws[sensitivity.variable].copy() for shift in sensitivity.shifts})


class Chains:
    def __init__(
        self,
        sample: Sample,
        method: Chained,
        models: Mapping[str, ImputationModel],
        count: int,
        log: Log,
        sensitivity: Sensitivity | None,
    ) -> None:
        self.method, self.count, self.log = method, count, log
        self.watched = sensitivity.variable if sensitivity else None
        self.filled = blank(sample, list(models), count, sensitivity)
        targets = [target for target in plan(sample, method, models, log) if not self._constant(sample, target)]
        self.sample, self.targets = with_own_hazards(sample, targets)
        self.varying = list(dict.fromkeys(target.name for target in self.targets))
        # One incomplete variable has complete predictors: one design and one fit serve every imputation.
        self.cycling = len(self.varying) > 1
        self.steps: list[Step] = []

    def run(self, rng: np.random.Generator) -> Filled:
        if not self.targets:
            return self.filled
        sample, iterations = self.sample, self.method.iterations if self.cycling else 1
        names = [name for target in self.targets for name in (*target.predictors, target.name)]
        names = list(dict.fromkeys([*filter(None, [sample.site]), *names]))
        rewritten = np.any([sample.missing(name) & self.cycling for name in self.varying], axis=0)
        self.design = design = Design(sample, names, rewritten, self.log)
        self.dependants = {name: [n for n in names if n in sample.dependants(name)] for name in self.varying}
        if self.cycling:
            self.filled.sums.update({name: np.zeros((self.count, iterations, 3)) for name in self.varying})
        size = self._batch_size()
        design.allocate(size if self.cycling else 1)
        for first in range(0, self.count, size):
            self._run_batch(slice(first, min(first + size, self.count)), iterations, rng)
        return self.filled

    def _batch_size(self) -> int:
        rows, width = len(self.design.rows), self.design.width
        levels = [len(self.sample.variables[name].levels) for name in self.varying]
        if self.cycling:
            cells = rows * (width + 2 * max(levels)) + sum((max(count - 1, 1) * width) ** 2 for count in levels)
        else:
            matched = any(target.model == "pmm" for target in self.targets)
            cells = 6 * self.sample.size if matched else max(*levels, 1) * self.filled.draws[self.varying[0]].shape[1]
        batches = -(-self.count * cells // BATCH_CELLS)
        return -(-self.count // batches)

    def _run_batch(self, batch: slice, iterations: int, rng: np.random.Generator) -> None:
        design, count = self.design, batch.stop - batch.start
        current = Completed(self.sample, count, {name: cells[batch] for name, cells in self.filled.draws.items()})
        if self.cycling or not self.steps:
            self._start(current, rng)
        if not self.steps:
            dropped = Dropped(design)
            self.steps = [self._step(target, dropped) for target in self.targets]
            dropped.report(self.log)
        guarded = {rule.name for rule in self.sample.skips}
        for iteration in range(iterations):
            for step in self.steps:
                if self.cycling and step.target.hazard:
                    step.target.hazard.refresh(design, current)
                block = design.gather(step.places)
                current.draws[step.name][:, step.cells] = values = step.draw(block, count, rng)
                if not self.cycling:
                    continue
                sums = self.filled.sums[step.name][batch, iteration]
                sums[:, 0] += values.sum(axis=1)
                sums[:, 1] += np.einsum("ij,ij->i", values, values, dtype=float)
                sums[:, 2] += values.shape[1]
                if step.name in guarded or self.dependants[step.name]:
                    for name, settled in self._settled(current, [step.name, *self.dependants[step.name]], step.rows):
                        design.rewrite(name, step.places, block, settled)
                else:
                    design.rewrite(step.name, step.places, block, values)
        for step in self.steps:
            if step.name == self.watched:
                for shift, cells in self.filled.shifted.items():
                    cells[batch, step.cells] = step.shifted(shift)

    def _start(self, current: Completed, rng: np.random.Generator) -> None:
        """Fill the gaps with random observed values."""
        design, sample = self.design, self.sample
        if self.cycling:
            design.x = design.x[: current.count]
            for target in {target.name: target for target in self.targets}.values():
                cells, known = current.draws[target.name], sample.columns[target.name][target.fitted]
                cells[:] = known.take(rng.integers(len(known), size=cells.shape))
        with np.errstate(all="ignore"):
            settled = (current if self.cycling else current.part(slice(1))).settled()
        for name in design.codings.keys() & settled.draws.keys():
            if self.cycling or name not in self.varying:
                design.fill(name, settled.gaps(name), self._finite(name, settled.draws[name]))
        design.recount()

    def _settled(self, current: Completed, names: list[str], rows: Integers) -> list[tuple[str, Floats]]:
        with np.errstate(all="ignore"):
            settled = current.settled()
        return [(name, self._finite(name, settled.values(name, rows))) for name in names if name in settled.draws]

    def _finite(self, name: str, values: Draws) -> Floats:
        """A derived value that cannot be computed, such as the log of a negative draw, predicts as the mean."""
        return np.where(np.isfinite(values), values, self.design.codings[name].centre)

    def _step(self, target: Target, dropped: Dropped) -> Step:
        shared = (target, self.design, dropped, self.log)
        if target.model == "pmm":
            matching = AdjustedMatchingStep if target.sways_regression else MatchingStep
            return matching(*shared, (self.method if isinstance(self.method, Mice) else Mice()).donors)
        if target.model == "normal":
            return ContinuousAcrossSites(*shared) if target.across_sites else NormalStep(*shared)
        return CategoricalAcrossSites(*shared) if target.across_sites else CategoricalStep(*shared)

    def _constant(self, sample: Sample, target: Target) -> bool:
        """Fill a variable whose observed values are all the same, which needs no model."""
        known, variable = sample.columns[target.name][target.fitted], sample.variables[target.name]
        if known.min() < known.max():
            return False
        self.filled.draws[target.name][:] = known[0]
        if target.name == self.watched:
            for shift, cells in self.filled.shifted.items():
                cells[:] = known[0] + (0 if variable.categorical else shift)
        value = variable.levels[int(known[0])] if variable.categorical else level_text(float(known[0]))
        message = (
            f"Every observed value of {quoted(target.name)} is {quoted(value)}, so its gaps were filled with that."
        )
        self.log.append(note("constant-filled", message))
        return True
