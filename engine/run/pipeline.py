"""The stages that every study goes through: (synthesise), (ampute), impute, analyse, pool.

This is the code that workers run. A stage is imported when first needed, which keeps start-up short.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from engine.analysis.contract import Analysis, AnalysisDescriptor, analysis_descriptor
from engine.arrays import Floats
from engine.findings import Log, Weight
from engine.run.plan import Job, Task, stream
from engine.run.sheet import Attempt, Part, Sheet
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.study import Study

if TYPE_CHECKING:
    from engine.simulation.amputation import Amputed
    from engine.simulation.synthesis.synthesiser import Synthesiser

T = TypeVar("T")


@dataclass
class Setup:
    """What is decided once for an analysis of one sample, on the data before amputation."""

    sheet: Sheet
    analysis: Any = None  # None if it could not be set up
    synthesiser: "Synthesiser | None" = None
    reason: str = ""  # why not


def set_up(study: Study, task: tuple[str, Sample], *, several: bool = False) -> dict[str, Setup]:
    """By the analysis's label. Where there are `several`, one that fails leaves the others standing."""
    (group, sample), setups = task, {}
    for spec in study.analyses:
        setup = setups[spec.label] = Setup(Sheet())
        with setup.sheet.attempting("Setting up the analysis") if several else nullcontext(Attempt()) as attempt:
            analysis = analysis_descriptor(spec.kind).set_up(sample, spec, attempt.log)
            setup.sheet.add({"group": group}, analysis.describe())
            if study.synthesis is not None:
                from engine.simulation.synthesis.synthesiser import synthesiser_for

                setup.synthesiser = synthesiser_for(study, sample, attempt.log)
                setup.sheet.add({"group": group}, setup.synthesiser.describe(stream(study.seed, "show")))
            setup.analysis = analysis
        setup.sheet.note({"group": group}, attempt.log)
        setup.reason = attempt.reason
    return setups


@dataclass
class Pipeline:
    """Everything that tasks share. It is sent to each worker once.

    The study's analyses share their imputations, which are made for the first. Only on observed data are there several.
    """

    study: Study
    samples: Mapping[str, Sample]
    setups: Mapping[str, Mapping[str, Setup]]  # by group, then analysis
    _latest: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    @property
    def descriptor(self) -> AnalysisDescriptor:
        return analysis_descriptor(self.study.analysis.kind)

    def widest(self, group: str) -> Setup:
        return self.setups[group][self.study.analysis.label]

    def perform(self, task: Task) -> Sheet:
        sheet = Sheet()
        if task.batch is not None:
            sheet.part = self._batch(task.jobs[0], task.repetitions[0], task.batch, sheet)
            return sheet
        for repetition in task.repetitions:
            for job in task.jobs:
                self.pool(job, repetition, self.study.analysis.label, [self._batch(job, repetition, 0, sheet)], sheet)
        return sheet

    def pool(self, job: Job, repetition: int, label: str, parts: Sequence[Part], sheet: Sheet) -> bool:
        """Combine one analysis's fits. False if a batch, or the pooling, failed."""
        place = job.place(repetition)
        steps = [step for part in parts for step in (part.imputing, part.fitting.get(label)) if step]
        sheet.note(place, _log_of(steps))
        reason = next((step.reason for step in steps if step.reason), "")
        if not reason:
            with sheet.attempting("Pooling", place) as pooling:
                fits = [part.fitting[label].fits[0] for part in parts]
                sheet.add(place, self._analysis(job, label).pool(fits, pooling.log))
            reason = pooling.reason
        if reason:
            sheet.add(place, {"estimates": [{"term": "", "reason": reason}]})
        return not reason

    def abilities(self, imputed: tuple[str, Completed]) -> tuple[tuple[Floats, Floats] | None, Sheet]:
        group, completed = imputed
        scores, sheet, score = None, Sheet(), self.descriptor.abilities
        assert score is not None
        with sheet.attempting("Scoring abilities", {"group": group}):
            scores = score(self.widest(group).analysis, completed)
        return scores, sheet

    def _batch(self, job: Job, repetition: int, batch: int, sheet: Sheet) -> Part:
        """Make one batch of imputations, and fit each analysis to it."""
        with sheet.attempting("Imputing" if job.imputes else "Making the data") as imputing:
            sample = self._reference(job, repetition)
            if amputed := self._amputed(job, repetition, sample):
                if job.reports_amputation and batch == 0:
                    place = {"scenario": job.scenario, "rate": job.rate, "group": job.group, "item": job.item}
                    sheet.add(place, {"amputations": [{**amputed.row, **place}]})
                if amputed.reason:
                    return Part(Attempt(reason=amputed.reason))
                sample = amputed.sample
            completed = self._impute(job, repetition, batch, sample, imputing.log)
        if imputing.reason:
            return Part(imputing)
        if job.imputes:
            sheet.imputed[job.method.label, completed.record] = None
        fitting = {label: self._fit(job, label, completed, sheet) for label in self.setups[job.group]}
        if not job.observed:
            return Part(imputing, fitting)
        return Part(imputing, fitting, completed.record, dict(completed.draws), dict(completed.traces))

    def _fit(self, job: Job, label: str, completed: Completed, sheet: Sheet) -> Attempt:
        if reason := self.setups[job.group][label].reason:
            return Attempt(reason=reason)
        widest = self.study.analysis
        if label != widest.label and not job.imputes:
            # Models that differ only by adjustment use the same complete cases.
            incomplete = np.any([completed.sample.missing(name) for name, _, _ in widest.uses()], axis=0)
            completed = Completed(completed.sample.take(~incomplete))
        with sheet.attempting("Fitting the model") as attempt:
            analysis, full = self._analysis(job, label), job.amputation is None and self.study.synthesis is None
            attempt.fits = [analysis.fit(completed, attempt.log, full=full)]
            attempt.fits += [analysis.fit(shifted, [], full=False) for shifted in completed.shifted]
        return attempt

    def _reference(self, job: Job, repetition: int) -> Sample:
        sample, synthesiser = self.samples[job.group], self.widest(job.group).synthesiser
        if synthesiser is not None:
            key = (job.group, repetition)
            return self._kept("synthetic", key, lambda: synthesiser.draw(stream(self.study.seed, "synthesise", *key)))
        if job.item:
            return self._kept("rows", (job.group, job.item), lambda: sample.take(~sample.missing(job.item)))
        return sample

    def _amputed(self, job: Job, repetition: int, reference: Sample) -> "Amputed | None":
        amputation, rate = job.amputation, job.rate
        if amputation is None or rate is None:
            return None
        from engine.simulation.amputation import ampute

        key = (job.group, job.item, job.scenario, rate, repetition)
        rng = partial(stream, self.study.seed, "ampute", *key)
        return self._kept("amputed", key, lambda: ampute(reference, amputation, rate, job.amputed, rng()))

    def _impute(self, job: Job, repetition: int, batch: int, sample: Sample, log: Log) -> Completed:
        if not job.imputes:
            return Completed(sample)
        from engine.imputation.registry import impute

        key = (job.group, job.item, job.scenario, job.rate, repetition, job.method.label, batch)
        sensitivity = self.study.sensitivity if job.shifts else None
        return impute(sample, job.method, job.batches[batch], stream(self.study.seed, "impute", *key), log, sensitivity)

    def _analysis(self, job: Job, label: str) -> Analysis[Any]:
        analysis, for_item = self.setups[job.group][label].analysis, self.descriptor.for_item
        if not job.item or for_item is None:
            return analysis
        return self._kept("item", (job.group, job.item), lambda: for_item(analysis, job.item, self._reference(job, 1)))

    def _kept(self, stage: str, key: Hashable, make: Callable[[], T]) -> T:
        """Neighbouring jobs work on the same data, so each stage keeps its latest result."""
        latest = self._latest.get(stage)
        if latest is None or latest[0] != key:
            latest = self._latest[stage] = (key, make())
        return latest[1]


def _log_of(steps: Sequence[Attempt]) -> Log:
    """A note on the data counts once, however many batches repeat it. Warnings and tallies add up."""
    log, said = Log(), set()
    for step in steps:
        for finding in step.log:
            if finding.message not in said:
                log.append(finding)
            if finding.weight == Weight.NOTE and finding.count == 1:
                said.add(finding.message)
    return log
