"""Running a study, from its cohort to its results."""

import platform
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from threading import Event
from time import monotonic

import pandas as pd

from engine.cohort.cohort import Cohort
from engine.findings import Finding, refuse_if_blocked
from engine.results import People, Provenance, Results
from engine.run.check import check_study
from engine.run.collector import BEFORE_TASKS, Collector
from engine.run.dispatch import Dispatcher, Work
from engine.run.machine import program, tune_process
from engine.run.memory import affordable_workers
from engine.run.outcome import Sheet
from engine.run.pipeline import Pipeline, set_up
from engine.run.plan import Plan, Task
from engine.run.progress import Clock, Progress, RunFailed
from engine.run.store import Store, default_folder, run_name
from engine.sample.descriptives import describe_sample
from engine.sample.prepare import Prepared
from engine.study.dif import Dif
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
    kept = Store(store or default_folder(), run_name(study, fingerprints, versions)) if resume else None
    try:
        with tune_process():
            clock.announce("Preparing the data")
            findings, prepared = check_study(study, cohort, on_cluster=bool(scheduler))
            refuse_if_blocked(findings)
            assert prepared is not None
            plan = Plan(study, prepared.samples)
            with Dispatcher(clock, affordable_workers(plan, workers), scheduler, isolated=isolated) as dispatcher:
                run = _Run(plan, prepared, clock, dispatcher, abilities)
                collector = run.set_up(findings)
                run.perform_tasks(collector, kept)
                scores = run.score_abilities(collector)
            clock.announce("Making the tables")
            tables = collector.tables()
    except MemoryError as error:
        raise RunFailed(OUT_OF_MEMORY) from error
    if progress:
        progress(Progress(1.0, "Finished", 0.0))
    finished = datetime.now().astimezone().isoformat(timespec="seconds")
    keys = [(job.group, job.method.label) for job in plan.once if job.imputes]
    people = People({key: collector.imputations[key] for key in keys if key in collector.imputations}, scores)
    provenance = Provenance(versions, fingerprints, finished, monotonic() - start)
    results = Results(study, dict(prepared.variables), tables, provenance, people)
    if save:
        save(results)
    if kept:
        kept.clear()
    return results


class _Run:
    """The three rounds of work, all of which the clock knows of from the start."""

    def __init__(self, plan: Plan, prepared: Prepared, clock: Clock, dispatcher: Dispatcher, abilities: bool) -> None:
        self.study, self.prepared, self.clock, self.dispatcher = plan.study, prepared, clock, dispatcher
        self.setups = {
            position: Work(costs.sample, "set-up", costs.setting_up(), _for_group("Setting up the analysis", group))
            for position, (group, costs) in enumerate(plan.costs.items())
        }
        self.tasks = {
            position: Work(task, _kind(task), task.seconds, _doing(task, plan.repetitions))
            for position, task in enumerate(plan.tasks)
        }
        scored = plan.once if abilities and plan.observed and isinstance(self.study.analysis, Dif) else []
        self.scorings = {
            (job.group, job.method.label): Work(
                None, "abilities", plan.costs[job.group].scoring(sum(job.batches)), "Scoring abilities"
            )
            for job in scored
        }
        for work in (*self.setups.values(), *self.tasks.values(), *self.scorings.values()):
            clock.expect(work.kind, work.guess)

    def set_up(self, findings: list[Finding]) -> Collector:
        done = dict(self.dispatcher.perform(set_up, self.study, self.setups))
        setups = {group: done[position] for position, group in enumerate(self.prepared.samples)}
        sheet = Sheet()
        sheet.note({}, dict.fromkeys([*self.prepared.findings, *findings]))
        sheet.add({}, describe_sample(self.prepared))
        for group, setup in setups.items():
            sheet.note({"group": group}, [finding for finding in setup.log if finding not in findings])
            sheet.add({"group": group}, setup.tables)
        collector = Collector(Pipeline(self.study, self.prepared.samples, setups))
        collector.add(BEFORE_TASKS, sheet.outcome())
        return collector

    def perform_tasks(self, collector: Collector, store: Store | None) -> None:
        to_do = dict(self.tasks)
        for position in store.positions() if store else ():
            self.clock.doing = "Resuming from the work that was already done"
            self.clock.tick()
            if store and position in to_do and (outcome := store.load(position)):
                work = to_do.pop(position)
                collector.add_task(position, work.task, outcome)
                self.clock.restore(work.kind, work.guess)
        for position, outcome in self.dispatcher.perform(Pipeline.perform, collector.pipeline, to_do):
            if store:
                store.save(position, outcome)
            collector.add_task(position, to_do[position].task, outcome)

    def score_abilities(self, collector: Collector) -> pd.DataFrame | None:
        imputations, keys = collector.imputations, [key for key in self.scorings if key in collector.imputations]
        if not keys:
            return None
        work = {
            position: self.scorings[key]._replace(task=(key[0], imputations[key])) for position, key in enumerate(keys)
        }
        done, frames = dict(self.dispatcher.perform(Pipeline.abilities, collector.pipeline, work)), []
        for position, (group, method) in enumerate(keys):
            scores, outcome = done[position]
            collector.add(len(self.tasks) + position, outcome)
            if scores is not None:
                place = {"group": group, "method": method, "row": self.prepared.samples[group].rows}
                frames.append(pd.DataFrame(place | {"ability": scores[0], "se": scores[1]}))
        return pd.concat(frames, ignore_index=True) if frames else None


def _kind(task: Task) -> frozenset[str]:
    return frozenset(job.method.label for job in task.jobs)


def _for_group(doing: str, group: str) -> str:
    return f"{doing} for {quoted(group)}" if group else doing


def _doing(task: Task, repetitions: int) -> str:
    job = task.jobs[-1]
    if job.observed:
        doing = "Analysing the data as they are"
        if job.imputes:
            last = sum(job.batches[: (task.batch or 0) + 1])
            doing = f"Making and analysing imputation {last:,} of {sum(job.batches):,} by {quoted(job.method.label)}"
        return _for_group(doing, job.group)
    doing = "Removing values and estimating again" if job.amputation else "Estimating with no values removed"
    doing = _for_group(doing, job.group) + (f", item {quoted(job.item)}" if job.item else "")
    return f"{doing}: repetition {task.repetitions[-1]:,} of {repetitions:,}" if repetitions > 1 else doing
