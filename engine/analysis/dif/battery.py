"""The items and covariates of one comparison, and how any copy of the data becomes the model's responses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.analysis.dif import messages
from engine.analysis.dif.categories import categorise, group_of
from engine.arrays import Floats, Integers, Mask
from engine.findings import Log, Wording, named
from engine.models.mimic.failure import DifFailure
from engine.models.mimic.responses import UNANSWERED, ItemCells, Responses
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.dif import Dif
from engine.wording import counted


@dataclass(frozen=True)
class Predictor:
    """A covariate's column. It is centred, so that ability 0 is the reference group's at average covariates."""

    term: str
    variable: str
    level: int | None
    centre: float
    spread: float

    def column(self, values: Floats) -> Floats:
        coded = values if self.level is None else np.where(np.isnan(values), np.nan, values == self.level)
        return (coded - self.centre) / self.spread


class Battery:
    def __init__(self, sample: Sample, spec: Dif, log: Log) -> None:
        self.spec, self.items, self.group = spec, spec.items, group_of(sample).name
        self.comparison = messages.comparison(group_of(sample))
        self.scales = [categorise(sample, spec, item, log) for item in spec.items]
        self.cells = ItemCells(np.array([scale.size for scale in self.scales]))
        self.covariates = [name for name in spec.covariates if name != self.group]
        self.predictors = [predictor for name in self.covariates for predictor in _predictors(sample, name)]

    def reason(self, failure: DifFailure, item: int = -1) -> Wording:
        arguments = self.comparison | {"fewest": counted(self.spec.min_per_group, "person", "people")}
        if item >= 0:
            arguments["culprit"] = named(self.items[item])
        return Wording(messages.REASONS[failure], arguments)

    def answers(self, sample: Sample) -> Integers:
        """Items × rows."""
        return np.array([scale.answers(sample.columns[scale.variable.name]) for scale in self.scales])

    def copies(self, completed: Completed) -> Iterator[tuple[Responses, Mask]]:
        """Each imputation's responses, and the rows that they hold; only one if nothing of the model was imputed."""
        sample, answers = completed.sample, self.answers(completed.sample)
        # Judged before imputation, so that no method invents a whole battery.
        tested = (answers != UNANSWERED).any(axis=0)
        drawn = {name: completed.gaps(name) for name in (*self.items, *self.covariates) if name in completed.draws}
        for imputation in range(completed.count if drawn else 1):
            for row, item, scale in zip(answers, self.items, self.scales, strict=True):
                if item in drawn:
                    row[drawn[item]] = scale.answers(completed.draws[item][imputation])
            copy = completed.part(slice(imputation, imputation + 1))
            covariates = [predictor.column(copy.values(predictor.variable)[0]) for predictor in self.predictors]
            design = np.array([sample.columns[self.group], *covariates])
            used = tested & np.isfinite(design).all(axis=0)
            yield Responses(self.cells, answers.compress(used, axis=1), design.compress(used, axis=1)), used

    def observed(self, sample: Sample) -> Responses:
        return next(self.copies(Completed(sample)))[0]


def _predictors(sample: Sample, name: str) -> list[Predictor]:
    variable, values = sample.variables[name], sample.columns[name][~sample.missing(name)]
    if not len(values):
        return []
    if not variable.categorical:
        return [Predictor(name, name, None, float(values.mean()), float(values.std()) or 1.0)]
    present = np.unique(values).astype(int).tolist()
    reference = variable.reference if variable.reference in present else present[0]
    return [
        Predictor(f"{name}={variable.levels[level]}", name, level, float(np.mean(values == level)), 1.0)
        for level in present
        if level != reference
    ]
