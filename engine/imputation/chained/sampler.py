"""The cycle of chained equations, for one stratum."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.imputation import messages
from engine.imputation.chained.across_sites import CategoricalAcrossSites, ContinuousAcrossSites
from engine.imputation.chained.categorical import CategoricalStep
from engine.imputation.chained.compatible.outcome import OutcomeStep
from engine.imputation.chained.compatible.outcome_model import OutcomeModel
from engine.imputation.chained.compatible.predictors import CompatibleCategorical, CompatibleContinuous
from engine.imputation.chained.compatible.settling import MOST_CYCLES, fewest_cycles, settled
from engine.imputation.chained.continuous import MatchingStep, NormalStep
from engine.imputation.chained.design import Design
from engine.imputation.chained.plan import Target, plan
from engine.imputation.chained.step import Dropped, Step
from engine.imputation.constants import constant_value
from engine.imputation.contract import Request
from engine.record.imputation import ImputationRecord, VariableModel
from engine.sample.completed import Completed, Draws, stacked_traces
from engine.sample.sample import Sample
from engine.study.methods import Chained, ImputationModel, Mice

BATCH_CELLS = 2_500_000  # of the arrays that a batch of chains works on; more would spill out of the cache


class Chains:
    def __init__(self, request: Request, method: Chained, models: Mapping[str, ImputationModel]) -> None:
        sample, self.count, self.rng, self.log, self.sensitivity = request
        self.method = method
        self.draws = {name: _blank(sample, name, self.count) for name in sample.fillable}
        self.traces: list[dict[str, Floats]] = []  # of each batch
        self.lengths: set[int] = set()
        self.techniques: set[str] = set()
        self.shifted: dict[float, Draws] = {}
        self.constants: dict[str, VariableModel] = {}
        targets, auxiliaries = plan(sample, method, {name: models[name] for name in self.draws}, self.log)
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
        self.sample, self.targets = sample, targets
        self.varying = list(dict.fromkeys(target.name for target in targets))
        # One incomplete variable has complete predictors, so one design serves every imputation.
        self.rewriting = len(self.varying) > 1
        self.cycling = self.rewriting or any(target.compatible and not target.draws_outcome for target in targets)
        self.outcome = None
        if any(target.compatible for target in targets):
            informative = next((~each.rows for each in targets if each.draws_outcome), np.ones(sample.size, dtype=bool))
            self.outcome = OutcomeModel(sample, auxiliaries, informative, cycling=self.cycling)
            self.outcome.fewest_cycles = fewest_cycles(sample, [each.name for each in targets if each.compatible])
        self.steps: list[Step | OutcomeStep] = []

    def run(self) -> Completed:
        if self.targets:
            self._run_chains()
        if "stabilised" in self.techniques:
            self.log.append(messages.OUTCOME_MODEL_STABILISED())
        if "unsettled" in self.techniques:
            self.log.append(messages.NEVER_SETTLED(cycles=max(self.lengths)))
        own = ImputationRecord(tuple(self.constants.values()), tuple(self.techniques), tuple(self.lengths))
        record = ImputationRecord.joined([*(step.record() for step in self.steps), own])
        completed = Completed(self.sample, self.count, self.draws, imputed=True)
        return replace(
            completed, traces=stacked_traces(self.traces), shifted=tuple(self._shifted(completed)), record=record
        )

    def _shifted(self, completed: Completed) -> Iterator[Completed]:
        """If the variable has no gaps, every shift gives the main result."""
        if self.sensitivity is None:
            return
        name, sample = self.watched, completed.sample
        chosen = sample.matching(self.sensitivity.where)[sample.missing(name)]
        for shift in self.sensitivity.shifts:
            moved = {name: np.where(chosen, self.shifted[shift], self.draws[name])} if self.shifted else {}
            yield replace(completed, draws=self.draws | moved)

    def _run_chains(self) -> None:
        sample = self.sample
        names = [name for target in self.targets for name in (*target.predictors, target.name)]
        names = list(dict.fromkeys([*filter(None, [sample.site]), *names]))
        rewritten = np.any([sample.missing(name) & self.cycling for name in self.varying], axis=0)
        self.design = Design(sample, names, rewritten, self.log)
        self.dependants = {name: [n for n in names if n in sample.dependants(name)] for name in self.varying}
        size = self._batch_size()
        self.design.allocate(size if self.rewriting else 1)
        for first in range(0, self.count, size):
            self._run_batch(slice(first, min(first + size, self.count)))

    def _batch_size(self) -> int:
        rows, width = len(self.design.rows), self.design.width
        levels = [len(self.sample.variables[name].levels) for name in self.varying]
        if self.cycling:
            cells = rows * (width + 2 * max(levels)) + sum((max(count - 1, 1) * width) ** 2 for count in levels)
        else:
            matched = any(target.model == "pmm" for target in self.targets)
            cells = 6 * self.sample.size if matched else max(*levels, 1) * self.draws[self.varying[0]].shape[1]
        if self.outcome:
            cells = max(cells, self.sample.size * (len(self.outcome.terms) + 4))
        batches = -(-self.count * cells // BATCH_CELLS)
        return -(-self.count // batches)

    def _run_batch(self, batch: slice) -> None:
        draws = {name: cells[batch] for name, cells in self.draws.items()}
        current = Completed(self.sample, batch.stop - batch.start, draws)
        self._start(current)
        if not self.steps:
            dropped = Dropped(self.design)
            self.steps = [self._step(target, dropped) for target in self.targets]
            dropped.report(self.log)
        trace: list[list[Floats]] = []
        while not trace or self._goes_on(len(trace)):
            self._cycle(current)
            if not self.cycling:
                break
            trace.append([_mean_and_sd(draws[name]) for name in self.varying])
        if self.cycling:
            self.traces.append(dict(zip(self.varying, np.transpose(trace, (1, 3, 0, 2)), strict=True)))
            self.lengths.add(len(trace))
        if self.outcome and self.outcome.stabilised:
            self.techniques.add("stabilised")
        if self.outcome and self.outcome.free_shape:
            self.techniques.add(self.outcome.free_shape.technique)
        for step in self.steps:
            if step.name == self.watched:
                for shift, cells in self.shifted.items():
                    cells[batch, step.cells] = step.shifted(shift)

    def _goes_on(self, cycles: int) -> bool:
        if cycles < self.method.iterations or self.outcome is None:
            return cycles < self.method.iterations
        self.techniques.add("until-settled")
        if cycles >= self.outcome.fewest_cycles and settled(self.outcome.estimates, self.outcome.covariance):
            return False
        if cycles >= MOST_CYCLES:
            self.techniques.add("unsettled")
        return cycles < MOST_CYCLES

    def _cycle(self, current: Completed) -> None:
        design, guarded = self.design, {rule.name for rule in self.sample.skips}
        if self.outcome:
            self.outcome.draw(current, self.rng)
        for step in self.steps:
            block = design.gather(step.places)
            current.draws[step.name][:, step.cells] = values = step.draw(block, current, self.rng)
            if not self.rewriting:
                continue
            if step.name in guarded or self.dependants[step.name]:
                for name, follows in self._settled(current, [step.name, *self.dependants[step.name]], step.rows):
                    design.rewrite(name, step.places, block, follows)
            else:
                design.rewrite(step.name, step.places, block, values)

    def _start(self, current: Completed) -> None:
        """Fill the gaps with random observed values."""
        design, sample = self.design, self.sample
        if self.cycling or self.outcome:
            for target in {target.name: target for target in self.targets}.values():
                cells, known = current.draws[target.name], sample.columns[target.name][target.fitted]
                cells[:] = known.take(self.rng.integers(len(known), size=cells.shape))
        if self.outcome:
            self.outcome.start(current, self.rng)
        if self.steps and not self.rewriting:
            return
        design.x = design.x[: current.count]
        with np.errstate(all="ignore"):
            filled = current.part(slice(len(design.x))).settled()
        for name in design.codings.keys() & filled.draws.keys():
            if self.rewriting or name not in self.varying:
                design.fill(name, filled.gaps(name), self._finite(name, filled.draws[name]))
        design.recount()

    def _settled(self, current: Completed, names: list[str], rows: Integers) -> list[tuple[str, Floats]]:
        with np.errstate(all="ignore"):
            filled = current.settled()
        return [(name, self._finite(name, filled.values(name, rows))) for name in names if name in filled.draws]

    def _finite(self, name: str, values: Draws) -> Floats:
        """A derived value that cannot be computed, such as the log of a negative draw, predicts as the mean."""
        return np.where(np.isfinite(values), values, self.design.codings[name].centre)

    def _step(self, target: Target, dropped: Dropped) -> Step | OutcomeStep:
        shared = (target, self.design, dropped, self.log)
        if self.outcome and target.draws_outcome:
            return OutcomeStep(target, self.design, self.outcome)
        if self.outcome and target.compatible:
            return (CompatibleContinuous if target.model == "pmm" else CompatibleCategorical)(*shared, self.outcome)
        if target.model == "pmm":
            return MatchingStep(*shared, (self.method if isinstance(self.method, Mice) else Mice()).donors)
        if target.model == "normal":
            return ContinuousAcrossSites(*shared) if target.across_sites else NormalStep(*shared)
        return CategoricalAcrossSites(*shared) if target.across_sites else CategoricalStep(*shared)


def _mean_and_sd(cells: Draws) -> Floats:
    mean = cells.mean(axis=1)
    distances = cells - mean[:, None]
    return np.array([mean, np.sqrt(np.vecdot(distances, distances) / cells.shape[1])])


def _blank(sample: Sample, name: str, count: int) -> Draws:
    levels = len(sample.variables[name].levels)
    return np.zeros((count, sample.missing(name).sum()), np.min_scalar_type(-levels) if levels else float)
