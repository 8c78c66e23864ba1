"""A study as independent tasks, each with random streams of its own."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.imputation.registry import descriptor
from engine.run.batches import batch_sizes
from engine.run.costs import Costs
from engine.sample.sample import Sample
from engine.study.methods import Imputing, Method, NoImputation
from engine.study.simulation import Amputation
from engine.study.study import Study
from engine.tables.common import Place

OBSERVED, REFERENCE = "observed", "reference"
TASK_SECONDS = 0.25  # shorter jobs travel together
ENOUGH_TASKS = 500  # to keep a cluster evenly busy; beyond this, tasks grow instead


def stream(seed: int, *identity: str | float | None) -> np.random.Generator:
    """The random numbers for one purpose, which is named and so independent of whatever else the study holds."""
    digest = hashlib.sha256(json.dumps([seed, *identity]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


@dataclass(frozen=True, eq=False)
class Job:
    """One method on one copy of the data. In each repetition it gives one pooled result."""

    group: str
    item: str
    scenario: str
    amputation: Amputation | None
    rate: float | None
    method: Method
    batches: tuple[int, ...]  # the imputations in each
    seconds: float  # guessed, for all its batches
    repetitions: int
    shifts: tuple[float, ...]  # of the sensitivity analysis
    reports_amputation: bool = False  # every method sees the same amputation, and one of them reports it

    @property
    def observed(self) -> bool:
        return self.scenario == OBSERVED

    @property
    def imputes(self) -> bool:
        return self.method.imputes

    @property
    def amputed(self) -> str:
        """The variable that loses values."""
        return (self.amputation.variable or self.item) if self.amputation else ""

    def place(self, repetition: int) -> Place:
        return {
            "scenario": self.scenario,
            "rate": np.nan if self.rate is None else self.rate,
            "method": self.method.label,
            "repetition": repetition,
            "group": self.group,
            "item": self.item,
        }


class Task(NamedTuple):
    """Whole jobs, which the worker pools; or one batch of one job, which is pooled once the others are in."""

    repetitions: range
    jobs: tuple[Job, ...]
    batch: int | None = None

    @property
    def seconds(self) -> float:
        return len(self.repetitions) * sum(job.seconds / len(job.batches) for job in self.jobs)


class Plan:
    """For analyses that share their samples and imputations."""

    def __init__(self, study: Study, samples: Mapping[str, Sample]) -> None:
        self.study = study
        self.costs = {group: Costs(study, sample) for group, sample in samples.items()}
        self.jobs = [job for group in samples for job in self._jobs(group)]

    def scoring(self, job: Job) -> float:
        """The seconds guessed for the abilities of all its imputations."""
        return sum(job.batches) * self.costs[job.group].load.scoring

    @cached_property
    def tasks(self) -> list[Task]:
        once = [job for job in self.jobs if job.amputation is None and self.study.synthesis is None]
        repeated = [job for job in self.jobs if job.amputation or self.study.synthesis]
        return [*_tasks(once, 1), *_tasks(repeated, self.study.repetitions)]

    def _jobs(self, group: str) -> Iterator[Job]:
        study = self.study
        if study.observed:
            yield from (self._job(group, "", method) for method in study.methods)
            return
        for item in study.analysis.studied_items or ("",):
            yield self._job(group, item, NoImputation())
            for amputation in study.amputations:
                wanted = amputation.methods
                methods = [method for method in study.methods if wanted is None or method.label in wanted]
                for rate in amputation.rates:
                    for method in methods:
                        job = self._job(group, item, method, amputation, rate)
                        yield replace(job, reports_amputation=method is methods[0])

    def _job(
        self, group: str, item: str, method: Method, amputation: Amputation | None = None, rate: float | None = None
    ) -> Job:
        scenario = OBSERVED if self.study.observed else amputation.label if amputation else REFERENCE
        costs, amputed = self.costs[group], (amputation.variable or item) if amputation else ""
        batches: tuple[int, ...] = (1,)
        if isinstance(method, Imputing):
            shape, shares_work = costs.shape(amputed), descriptor(method.kind).shares_work
            batches = batch_sizes(shape, method.imputations, shares_work=shares_work, runs_once=self.study.observed)
        repetitions = self.study.repetitions if amputation or self.study.synthesis else 1
        shifts = self._shifts(method)
        seconds = costs.seconds(method, amputed, batches, len(shifts))
        return Job(group, item, scenario, amputation, rate, method, batches, seconds, repetitions, shifts)

    def _shifts(self, method: Method) -> tuple[float, ...]:
        sensitivity = self.study.sensitivity
        if sensitivity is None or not self.study.observed:
            return ()
        able = (other.label for other in self.study.methods if can_shift(other))
        return sensitivity.shifts if method.label == (sensitivity.method or next(able, None)) else ()


def can_shift(method: Method) -> bool:
    """Whether a sensitivity analysis can shift its imputed values."""
    return method.imputes and descriptor(method.kind).shifts


def _tasks(jobs: list[Job], repetitions: int) -> Iterator[Task]:
    repetition = sum(job.seconds for job in jobs)
    seconds = min(max(TASK_SECONDS, repetitions * repetition / ENOUGH_TASKS), 8 * TASK_SECONDS)
    bundles = list(_bundles(jobs, seconds))
    together = 1
    if len(bundles) == 1 and bundles[0][1] is None:
        together = max(1, int(seconds / repetition))
    for first in range(1, repetitions + 1, together):
        span = range(first, min(first + together, repetitions + 1))
        yield from (Task(span, bundle, batch) for bundle, batch in bundles)


def _bundles(jobs: list[Job], seconds: float) -> Iterator[tuple[tuple[Job, ...], int | None]]:
    """The tasks of one repetition."""
    bundle: list[Job] = []
    for job in jobs:
        in_parts = job.observed or len(job.batches) > 1
        if bundle and (in_parts or sum(other.seconds for other in bundle) >= seconds):
            yield tuple(bundle), None
            bundle = []
        if in_parts:
            yield from (((job,), batch) for batch in range(len(job.batches)))
        else:
            bundle.append(job)
    if bundle:
        yield tuple(bundle), None
