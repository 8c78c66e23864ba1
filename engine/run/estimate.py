"""How long a run will take. Each method's guessed cost is corrected by timing it on a slice of the data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from engine.analysis.contract import analysis_descriptor
from engine.findings import Refusal
from engine.run.costs import Costs
from engine.run.dispatch import WORTH_A_POOL
from engine.run.machine import tune_process
from engine.run.memory import affordable_workers, memory_of
from engine.run.pipeline import Pipeline, set_up
from engine.run.plan import Job, Plan, Task
from engine.run.sheet import NUMERICAL_FAILURES
from engine.sample.prepare import Prepared
from engine.sample.sample import Sample
from engine.study.study import Study

PILOT_SECONDS = 0.07  # pilots grow until one is both guessed and found to take this long
ALL_PILOTS_SECONDS = 3
FIRST_ROWS = 1_000
GROWTH = 4
WORKER_START_SECONDS = 0.5
OVERHEAD_SECONDS = 0.2  # describing the sample and making the tables
OVERHEAD_PER_CELL = 1e-7


@dataclass(frozen=True)
class Estimate:
    seconds: float  # from the data as read to the result tables
    memory: float  # bytes, over all processes
    workers: int
    fits: int  # of the analysis model to one data set
    imputations: int


def estimate_all(shared: Sequence[Prepared], workers: int | None = None) -> Estimate:
    """A whole study, given `Checked.shared`."""
    plans = [Plan(prepared.study, prepared.samples) for prepared in shared]
    workers = affordable_workers(plans, workers)
    fits = imputations = 0
    for plan in plans:
        for job in plan.jobs:
            data_sets = job.repetitions * sum(job.batches)
            fits += data_sets * (1 + len(job.shifts)) * len(plan.study.analyses)
            imputations += data_sets if job.imputes else 0
    seconds = sum(_seconds(plan, workers) for plan in plans)
    return Estimate(seconds, memory_of(plans).needed(workers), workers, fits, imputations)


def _seconds(plan: Plan, workers: int) -> float:
    # The reference's method may share its name with another, whose job then stands for both.
    examples = {job.method.label: job for job in sorted(plan.jobs, key=lambda job: job.seconds)}
    with tune_process():
        paces = {label: _pace(plan.study, plan.costs[job.group].sample, job) for label, job in examples.items()}

    setups = [costs.setting_up for costs in plan.costs.values()]
    work = sum(job.repetitions * job.seconds * paces[job.method.label] for job in plan.jobs)
    if plan.study.observed:
        work += sum(map(plan.scoring, plan.jobs))
    longest = max(job.seconds * paces[job.method.label] / len(job.batches) for job in plan.jobs)
    seconds = sum(setups) + work
    if workers > 1 and seconds > WORTH_A_POOL:
        seconds = WORKER_START_SECONDS + max(*setups, sum(setups) / workers) + max(longest, work / workers)
    return seconds + OVERHEAD_SECONDS + OVERHEAD_PER_CELL * sum(costs.cells for costs in plan.costs.values())


def _pace(study: Study, sample: Sample, job: Job) -> float:
    """Seconds taken for each second guessed. A slice on which the job fails says nothing."""
    if smaller := analysis_descriptor(study.analysis.kind).pilot:
        study = study.only(*(smaller(spec, job.item) for spec in study.analyses))
    timings, began = [], perf_counter()
    for number, (rows, settings) in enumerate(_ladder(sample, job)):
        part = _slice(sample, rows)
        start = perf_counter()
        try:
            pipeline = Pipeline(study, {job.group: part}, {job.group: set_up(study, (job.group, part))})
        except (Refusal, *NUMERICAL_FAILURES):
            continue
        setting_up = perf_counter() - start
        method, batches = job.method.model_copy(update=settings), (settings.get("imputations", 1),)
        guess = Costs(study, part).seconds(method, job.amputed, batches)
        trial = replace(job, method=method, batches=batches, seconds=guess, shifts=())
        # The first call pays for imports, and for what later repetitions find ready.
        for repetition in range(1, 2 + (number == 0 or not job.observed)):
            start = perf_counter()
            estimates = pipeline.perform(Task(range(repetition, repetition + 1), (trial,))).tables["estimates"]
            seconds = perf_counter() - start
        if any(np.isfinite(row.get("estimate", np.nan)) for row in estimates):
            timings.append((seconds, guess))
            if number and min(timings[-1]) > PILOT_SECONDS:
                break
        if number and (setting_up > GROWTH * PILOT_SECONDS or perf_counter() - began > ALL_PILOTS_SECONDS):
            break
    guess = job.seconds / len(job.batches)
    return extrapolated(timings, guess) / guess


def extrapolated(timings: list[tuple[float, float]], guess: float) -> float:
    """Seconds for work of this guessed cost, from the (taken, guessed) seconds of growing pilots.

    Much of a small pilot's time does not grow with it, such as a fit for each of many sites. So only the difference
    between pilots is scaled up, and where that is lost in noise, the guess stands for the rest.
    """
    if not timings:
        return guess
    taken, guessed = timings[-1]
    before, less = next((each for each in reversed(timings) if each[1] < 0.6 * guessed), (0, 0))
    slope = (taken - before) / (guessed - less) if taken > 1.3 * before else 1
    return taken + min(slope, taken / guessed) * max(guess - guessed, 0)


def _ladder(sample: Sample, job: Job) -> Iterator[tuple[int, dict[str, int]]]:
    """Rows and the method's settings, growing to those of one real batch."""
    wanted = {"iterations": getattr(job.method, "iterations", 0), "imputations": job.batches[0] * job.imputes}
    settings = {name: 1 for name, count in wanted.items() if count}
    rows = min(sample.size, FIRST_ROWS)
    yield rows, settings
    for most_rows in (min(sample.size, GROWTH * FIRST_ROWS), sample.size):
        while rows < most_rows:
            rows = min(most_rows, GROWTH * rows)
            yield rows, settings
        for name in settings:
            while settings[name] < wanted[name]:
                settings = settings | {name: min(wanted[name], GROWTH * settings[name])}
                yield rows, settings


def _slice(sample: Sample, rows: int) -> Sample:
    """Evenly spaced rows, and the first of every site."""
    chosen = np.arange(rows) * sample.size // rows
    if sample.site:
        chosen = np.union1d(chosen, np.unique(sample.columns[sample.site], return_index=True)[1])
    return sample.take(chosen)
