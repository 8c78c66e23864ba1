"""The cycle of chained equations, for one stratum."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.imputation.chained.across_sites import CategoricalAcrossSites, ContinuousAcrossSites
from engine.imputation.chained.categorical import CategoricalStep
from engine.imputation.chained.continuous import AdjustedMatchingStep, MatchingStep, NormalStep
from engine.imputation.chained.design import Design
from engine.imputation.chained.hazard import with_own_hazards
from engine.imputation.chained.plan import Target, plan
from engine.imputation.chained.step import Dropped, Step
from engine.imputation.constants import constant_value
from engine.imputation.contract import Request
from engine.record.imputation import ImputationRecord, VariableModel
from engine.sample.completed import Completed, Draws
from engine.sample.sample import Sample
from engine.study.methods import Chained, ImputationModel, Mice

BATCH_CELLS = 2_500_000  # of the arrays that a batch of chains works on; more would spill out of the cache


class Chains:
    def __init__(self, request: Request, method: Chained, models: Mapping[str, ImputationModel]) -> None:
        sample, self.count, self.rng, self.log, self.sensitivity = self.request = request
        self.method = method
        self.draws = {name: _blank(sample, name, self.count) for name in sample.fillable}
        self.traces: dict[str, Floats] = {}
        self.shifted: dict[float, Draws] = {}
        self.constants: dict[str, VariableModel] = {}
        targets = plan(sample, method, {name: models[name] for name in self.draws}, self.log)
        for target in targets:
            if (value := constant_value(sample, target.name, target.fitted, self.log)) is not None:
                self.draws[target.name][:] = value
                self.constants[target.name] = VariableModel(target.name, "constant", ())
        targets = [target for target in targets if target.name not in self.constants]
        self.watched = self.sensitivity.variable if self.sensitivity else ""
        if self.sensitivity and self.watched in self.draws:
            # A constant has no step to shift it, and only a number can be moved.
            movable = not sample.variables[self.watched].categorical
            cells = self.draws[self.watched]
            self.shifted = {shift: cells + shift if movable else cells.copy() for shift in self.sensitivity.shifts}
        self.sample, self.targets = with_own_hazards(sample, targets)
        self.varying = list(dict.fromkeys(target.name for target in self.targets))
        # One incomplete variable has complete predictors: one design and one fit serve every imputation.
        self.cycling = len(self.varying) > 1
        self.steps: list[Step] = []

    def run(self) -> Completed:
        if self.targets:
            self._run_chains(self.rng)
        records = [step.record() for step in self.steps]
        lengths = (self.method.iterations,) if self.cycling else ()
        record = ImputationRecord.joined([*records, ImputationRecord(tuple(self.constants.values()), (), lengths)])
        completed = Completed(self.request.sample, self.count, self.draws, imputed=True)
        return replace(completed, traces=self.traces, shifted=tuple(self._shifted(completed)), record=record)

    def _shifted(self, completed: Completed) -> Iterator[Completed]:
        """If the variable has no gaps, every shift gives the main result."""
        if self.sensitivity is None:
            return
        name, sample = self.watched, completed.sample
        chosen = sample.matching(self.sensitivity.where)[sample.missing(name)]
        for shift in self.sensitivity.shifts:
            moved = {name: np.where(chosen, self.shifted[shift], self.draws[name])} if self.shifted else {}
            yield replace(completed, draws=self.draws | moved)

    def _run_chains(self, rng: np.random.Generator) -> None:
        sample, iterations = self.sample, self.method.iterations if self.cycling else 1
        names = [name for target in self.targets for name in (*target.predictors, target.name)]
        names = list(dict.fromkeys([*filter(None, [sample.site]), *names]))
        rewritten = np.any([sample.missing(name) & self.cycling for name in self.varying], axis=0)
        self.design = design = Design(sample, names, rewritten, self.log)
        self.dependants = {name: [n for n in names if n in sample.dependants(name)] for name in self.varying}
        if self.cycling:
            self.traces = {name: np.zeros((self.count, iterations, 2)) for name in self.varying}
        size = self._batch_size()
        design.allocate(size if self.cycling else 1)
        for first in range(0, self.count, size):
            self._run_batch(slice(first, min(first + size, self.count)), iterations, rng)

    def _batch_size(self) -> int:
        rows, width = len(self.design.rows), self.design.width
        levels = [len(self.sample.variables[name].levels) for name in self.varying]
        if self.cycling:
            cells = rows * (width + 2 * max(levels)) + sum((max(count - 1, 1) * width) ** 2 for count in levels)
        else:
            matched = any(target.model == "pmm" for target in self.targets)
            cells = 6 * self.sample.size if matched else max(*levels, 1) * self.draws[self.varying[0]].shape[1]
        batches = -(-self.count * cells // BATCH_CELLS)
        return -(-self.count // batches)

    def _run_batch(self, batch: slice, iterations: int, rng: np.random.Generator) -> None:
        design, count = self.design, batch.stop - batch.start
        current = Completed(self.sample, count, {name: cells[batch] for name, cells in self.draws.items()})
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
                cells = current.draws[step.name]
                self.traces[step.name][batch, iteration] = np.column_stack([cells.mean(axis=1), cells.std(axis=1)])
                if step.name in guarded or self.dependants[step.name]:
                    for name, settled in self._settled(current, [step.name, *self.dependants[step.name]], step.rows):
                        design.rewrite(name, step.places, block, settled)
                else:
                    design.rewrite(step.name, step.places, block, values)
        for step in self.steps:
            if step.name == self.watched:
                for shift, cells in self.shifted.items():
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


def _blank(sample: Sample, name: str, count: int) -> Draws:
    levels = len(sample.variables[name].levels)
    return np.zeros((count, sample.missing(name).sum()), np.min_scalar_type(-levels) if levels else float)
