"""Running a study, from its cohort to its results."""

import platform
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path
from threading import Event
from time import monotonic

import pandas as pd

from engine.analysis.contract import analysis_descriptor
from engine.cohort.cohort import Cohort
from engine.findings import refuse_if_blocked
from engine.results import People, Provenance, Results
from engine.run.check import check_study
from engine.run.collector import Collector
from engine.run.dispatch import Dispatcher, Work
from engine.run.gathering import stacked
from engine.run.machine import program, tune_process
from engine.run.memory import affordable_workers
from engine.run.pipeline import Pipeline, set_up
from engine.run.plan import Plan, Task
from engine.run.progress import Clock, Progress, RunFailed
from engine.run.store import Store, default_folder, run_name
from engine.sample.prepare import Prepared
from engine.study.study import Study
from engine.wording import quoted

OUT_OF_MEMORY = "The computer ran out of memory. Close other programs, or use fewer workers, imputations or variables."


def run_study(
    study: Study,
    cohort: Cohort,
    *,
    workers: int | None = None,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
    scheduler: str | None = None,
    store: Path | None = None,
    resume: bool = True,
    abilities: bool = True,
    isolated: bool = False,
    save: Callable[[Results], None] | None = None,
) -> Results:
    """Raises Refusal, Cancelled or RunFailed.

    With `resume`, a long run keeps its finished tasks in `store` (by default in the user's cache) until it succeeds,
    which includes `save`: a full disk must not cost the run.
    With `isolated`, even a short run goes to worker processes.
    """
    start, clock = monotonic(), Clock(progress, cancel)
    versions = program() | {"pandas": pd.__version__, "Python": platform.python_version()}
    fingerprints = dict(cohort.source.fingerprints)
    fits = analysis_descriptor(study.analysis.kind).fits
    kept = Store(store or default_folder(), run_name(study, fingerprints, versions), fits) if resume else None
    try:
        with tune_process():
            clock.announce("Preparing the data")
            findings, shared = check_study(study, cohort, on_cluster=bool(scheduler))
            refuse_if_blocked(findings)
            runs = [_Run(prepared, number, clock, abilities) for number, prepared in enumerate(shared)]
            workers = affordable_workers([run.plan for run in runs], workers)
            with closing(Dispatcher(clock, workers, scheduler, isolated=isolated)) as dispatcher:
                for run in runs:
                    run.set_up(dispatcher, several=len(study.analyses) > 1)
                    run.perform_tasks(dispatcher, kept)
                    run.score_abilities(dispatcher)
            clock.announce("Making the tables")
            tables, analyses = {}, {}
            for spec in study.analyses:
                collector = next(run.collector for run in runs if spec in run.study.analyses)
                tables[spec.label], analyses[spec.label] = collector.close(spec)
            all_tables = stacked(tables)
    except MemoryError as error:
        raise RunFailed(OUT_OF_MEMORY) from error
    if progress:
        progress(Progress(1.0, "Finished", 0.0))
    finished = datetime.now().astimezone().isoformat(timespec="seconds")
    results = Results(
        study=study,
        tables=all_tables,
        provenance=Provenance(versions, fingerprints, finished, monotonic() - start),
        people=_people(study, runs),
        analyses=analyses,
        wordings={text: wording for run in runs for text, wording in sorted(run.collector.wordings.items())},
    )
    if save:
        save(results)
    if kept:
        kept.clear()
    return results


class _Run:
    """The work for analyses that share a sample: three rounds, all of which the clock knows of from the start."""

    def __init__(self, prepared: Prepared, number: int, clock: Clock, abilities: bool) -> None:
        self.study, self.prepared, self.number, self.clock = prepared.study, prepared, number, clock
        self.plan = plan = Plan(self.study, prepared.samples)
        self.setups = {
            group: Work((group, costs.sample), "set-up", costs.setting_up, _for_group("Setting up the analysis", group))
            for group, costs in plan.costs.items()
        }
        self.tasks = {
            position: Work(task, frozenset(job.method.label for job in task.jobs), task.seconds, _doing(task))
            for position, task in enumerate(plan.tasks)
        }
        scores = abilities and self.study.observed and analysis_descriptor(self.study.analysis.kind).abilities
        self.scorings = {
            (job.group, job.method.label): Work(None, "abilities", plan.scoring(job), "Scoring abilities")
            for job in (plan.jobs if scores else ())
        }
        self.abilities: list[pd.DataFrame] = []
        for work in (*self.setups.values(), *self.tasks.values(), *self.scorings.values()):
            clock.expect(work.kind, work.guess)

    def set_up(self, dispatcher: Dispatcher, *, several: bool) -> None:
        done = dict(dispatcher.perform(partial(set_up, several=several), self.study, self.setups))
        self.pipeline = Pipeline(self.study, self.prepared.samples, {group: done[group] for group in self.setups})
        self.collector = Collector(self.pipeline, self.prepared)

    def perform_tasks(self, dispatcher: Dispatcher, store: Store | None) -> None:
        to_do = dict(self.tasks)
        for position, work in self.tasks.items():
            if store and (sheet := store.load(f"{self.number}-{position}")):
                self.clock.doing = "Resuming from the work that was already done"
                self.clock.tick()
                self.collector.add_task(position, to_do.pop(position).task, sheet)
                self.clock.restore(work.kind, work.guess)
        for position, sheet in dispatcher.perform(Pipeline.perform, self.pipeline, to_do):
            if store:
                store.save(f"{self.number}-{position}", sheet)
            self.collector.add_task(position, to_do[position].task, sheet)

    def score_abilities(self, dispatcher: Dispatcher) -> None:
        made = self.collector.imputations
        work = {key: each._replace(task=(key[0], made[key])) for key, each in self.scorings.items() if key in made}
        done = dict(dispatcher.perform(Pipeline.abilities, self.pipeline, work))
        for position, (group, method) in enumerate(work, len(self.tasks)):
            scores, sheet = done[group, method]
            self.collector.add(position, sheet)
            if scores is not None:
                place = {"group": group, "method": method, "row": self.prepared.samples[group].rows}
                self.abilities.append(pd.DataFrame(place | {"ability": scores[0], "se": scores[1]}))


def _people(study: Study, runs: list[_Run]) -> People:
    """With several analyses, imputations go by the name of the one that they were made for."""
    imputations = {}
    for run in runs:
        for job in run.plan.jobs:
            if job.imputes and (completed := run.collector.imputations.get((job.group, job.method.label))):
                made_for = run.study.analysis.label if len(study.analyses) > 1 else job.group
                imputations[made_for, job.method.label] = completed
    return People(imputations, pd.concat(runs[0].abilities, ignore_index=True) if runs[0].abilities else None)


def _for_group(doing: str, group: str) -> str:
    return f"{doing} for {quoted(group)}" if group else doing


def _doing(task: Task) -> str:
    job = task.jobs[-1]
    if job.observed:
        doing = "Analysing the data as they are"
        if job.imputes:
            last = sum(job.batches[: (task.batch or 0) + 1])
            doing = f"Making and analysing imputation {last:,} of {sum(job.batches):,} by {quoted(job.method.label)}"
        return _for_group(doing, job.group)
    doing = "Removing values and estimating again" if job.amputation else "Estimating with no values removed"
    doing = _for_group(doing, job.group) + (f", item {quoted(job.item)}" if job.item else "")
    return f"{doing}: repetition {task.repetitions[-1]:,} of {job.repetitions:,}" if job.repetitions > 1 else doing
