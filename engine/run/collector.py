"""Outcomes, in whatever order they arrive, sorted out among the analyses that share a sample."""

import logging
from collections import defaultdict

import pandas as pd

from engine.findings import Wording
from engine.record.amputation import amputation_records
from engine.record.imputation import ImputationRecord
from engine.record.record import Record
from engine.record.sample import SampleRecord
from engine.run import observed
from engine.run.gathering import Gathering
from engine.run.outcome import Outcome, Part, Sheet
from engine.run.pipeline import Pipeline
from engine.run.plan import Job, Task
from engine.sample.completed import Completed
from engine.study.study import AnyAnalysis

logger = logging.getLogger(__name__)


class Collector:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.imputations: dict[tuple[str, str], Completed] = {}
        self.wordings: dict[str, Wording] = {}
        self._gatherings = {spec.label: Gathering() for spec in pipeline.study.analyses}
        self._parts: dict[tuple[Job, int], dict[int, Part]] = defaultdict(dict)
        self._first_imputed: dict[tuple[str, ImputationRecord], tuple[int, int]] = {}
        self._tracebacks: set[str] = set()

    def add(self, position: int, outcome: Outcome, only: str | None = None) -> None:
        """To every analysis, or only to the one of this label."""
        for label in self._gatherings if only is None else [only]:
            self._gatherings[label].add(position, outcome)
        for line, imputed in enumerate(outcome.imputed):
            self._first_imputed[imputed] = min(self._first_imputed.get(imputed, (position, line)), (position, line))
        self.wordings |= outcome.wordings
        self.wordings |= {found.message: found.wording for _, found in outcome.notes if found.wording}
        for text in set(outcome.tracebacks) - self._tracebacks:
            logger.info("A computation failed, and the run went on:\n%s", text)
            self._tracebacks.add(text)

    def add_task(self, position: int, task: Task, outcome: Outcome) -> None:
        self.add(position, outcome)
        if task.batch is None or outcome.part is None:
            return
        job, repetition = key = task.jobs[0], task.repetitions[0]
        self._parts[key][task.batch] = outcome.part
        if len(self._parts[key]) == len(job.batches):
            parts = [part for _, part in sorted(self._parts.pop(key).items())]
            self._finish(position - task.batch + len(parts) - 1, job, repetition, parts)

    def close(self, spec: AnyAnalysis, sample: SampleRecord) -> tuple[dict[str, pd.DataFrame], Record]:
        """One analysis's tables, and the record of what was done for it."""
        study = self.pipeline.study.only(spec)
        setup = next(iter(self.pipeline.setups.values()))[spec.label]
        truth = setup.synthesiser.truth if setup.synthesiser else None
        tables = self._gatherings[spec.label].tables(study, truth)
        imputed = sorted(self._first_imputed, key=self._first_imputed.__getitem__)
        return tables, Record(
            sample=sample,
            analysis=self.pipeline.descriptor.record(study, setup.analysis, tables),
            synthesis=setup.synthesiser.record if setup.synthesiser else None,
            imputations={
                method.label: ImputationRecord.joined(record for label, record in imputed if label == method.label)
                for method in study.methods
                if method.imputes
            },
            amputations=amputation_records(study),
            sensitivity=study.sensitivity if "sensitivity" in tables else None,
            repetitions=study.repetitions if study.amputations or study.synthesis else 1,
        )

    def _finish(self, position: int, job: Job, repetition: int, parts: list[Part]) -> None:
        analysed = False
        for spec in self.pipeline.study.analyses:
            sheet = Sheet()
            if self.pipeline.pool(job, repetition, spec.label, parts, sheet):
                analysed = True
                if job.shifts:
                    observed.add_sensitivity(self.pipeline, job, spec, parts, sheet)
            self.add(position, sheet.outcome(), only=spec.label)
        if job.observed and analysed:
            completed = self.imputations[job.group, job.method.label] = observed.imputations(self.pipeline, job, parts)
            parts.clear()
            if job.imputes:
                self.add(position, observed.diagnostics(job, completed))
