"""Tasks' sheets, in whatever order they arrive, sorted out among the analyses that share a sample."""

import logging
from collections import defaultdict
from typing import Any

import pandas as pd

from engine.findings import Wording
from engine.record.amputation import amputation_records
from engine.record.imputation import ImputationRecord
from engine.record.record import Record
from engine.results import Analysed
from engine.run.gathering import Gathering
from engine.run.pipeline import Pipeline
from engine.run.plan import Job, Task
from engine.run.sheet import Part, Sheet
from engine.sample.completed import Completed, joined
from engine.sample.descriptives import describe_sample
from engine.sample.prepare import Prepared
from engine.study.study import AnyAnalysis

SHIFTED = ("term", "estimate", "se", "lower", "upper", "p", "reason")  # what a shift reports of each estimate

logger = logging.getLogger(__name__)


class Collector:
    def __init__(self, pipeline: Pipeline, prepared: Prepared) -> None:
        self.pipeline, self.prepared = pipeline, prepared
        self.imputations: dict[tuple[str, str], Completed] = {}
        self.wordings: dict[str, Wording] = {}
        self._gatherings = {spec.label: Gathering() for spec in pipeline.study.analyses}
        self._parts: dict[tuple[Job, int], dict[int, Part]] = defaultdict(dict)
        self._first_imputed: dict[tuple[str, ImputationRecord], tuple[int, int]] = {}
        self._tracebacks: set[str] = set()

        # What came before the tasks has negative positions.
        sheet, findings, groups = Sheet(), prepared.findings, pipeline.setups.values()
        sheet.note({}, findings)
        sheet.add({}, describe_sample(prepared))
        self.add(-1 - len(groups), sheet)
        for position, setups in enumerate(groups, -len(groups)):
            for label, setup in setups.items():
                setup.sheet.notes = [(place, found) for place, found in setup.sheet.notes if found not in findings]
                self.add(position, setup.sheet, only=label)

    def add(self, position: int, sheet: Sheet, only: str | None = None) -> None:
        """To every analysis, or only to the one of this label."""
        for label in self._gatherings if only is None else [only]:
            self._gatherings[label].add(position, sheet)
        for line, imputed in enumerate(sheet.imputed):
            self._first_imputed[imputed] = min(self._first_imputed.get(imputed, (position, line)), (position, line))
        self.wordings |= sheet.wordings
        self.wordings |= {found.message: found.wording for _, found in sheet.notes if found.wording}
        for text in sheet.tracebacks - self._tracebacks:
            logger.info("A computation failed, and the run went on:\n%s", text)
        self._tracebacks |= sheet.tracebacks

    def add_task(self, position: int, task: Task, sheet: Sheet) -> None:
        self.add(position, sheet)
        if task.batch is None or sheet.part is None:
            return
        job, repetition = key = task.jobs[0], task.repetitions[0]
        self._parts[key][task.batch] = sheet.part
        if len(self._parts[key]) == len(job.batches):
            parts = [part for _, part in sorted(self._parts.pop(key).items())]
            self._finish(position - task.batch + len(parts) - 1, job, repetition, parts)

    def close(self, spec: AnyAnalysis) -> tuple[dict[str, pd.DataFrame], Analysed]:
        """One analysis's tables, and the record of what was done for it."""
        study = self.pipeline.study.only(spec)
        setup = next(iter(self.pipeline.setups.values()))[spec.label]
        truth = setup.synthesiser.truth if setup.synthesiser else None
        tables = self._gatherings[spec.label].tables(study, truth)
        imputed = sorted(self._first_imputed, key=self._first_imputed.__getitem__)
        record = Record(
            sample=self.prepared.record,
            analysis=None if setup.reason else self.pipeline.descriptor.record(study, setup.analysis, tables),
            synthesis=setup.synthesiser.record if setup.synthesiser else None,
            imputations={
                method.label: ImputationRecord.joined(record for label, record in imputed if label == method.label)
                for method in study.methods
                if method.imputes
            },
            amputations=amputation_records(study),
            sensitivity=study.sensitivity if "sensitivity" in tables else None,
            repetitions=1 if study.observed else study.repetitions,
        )
        return tables, Analysed(dict(self.prepared.variables), record)

    def _finish(self, position: int, job: Job, repetition: int, parts: list[Part]) -> None:
        analysed = False
        for spec in self.pipeline.study.analyses:
            sheet = Sheet()
            if self.pipeline.pool(job, repetition, spec.label, parts, sheet):
                analysed = True
                if job.shifts:
                    self._add_sensitivity(job, spec, parts, sheet)
            self.add(position, sheet, only=spec.label)
        if job.observed and analysed:
            completed = self.imputations[job.group, job.method.label] = self._completed(job, parts)
            parts.clear()
            if job.imputes:
                self.add(position, _diagnostics(job, completed))

    def _completed(self, job: Job, parts: list[Part]) -> Completed:
        batches = [
            Completed(self.pipeline.samples[job.group], count, part.draws, job.imputes, part.traces, record=part.record)
            for count, part in zip(job.batches, parts, strict=True)
        ]
        return joined(batches)

    def _add_sensitivity(self, job: Job, spec: AnyAnalysis, parts: list[Part], sheet: Sheet) -> None:
        from engine.imputation.sensitivity import tipping_point

        study, analysis = self.pipeline.study.only(spec), self.pipeline.setups[job.group][spec.label].analysis
        assert study.sensitivity is not None and self.pipeline.descriptor.at_one_shift is not None
        with sheet.attempting("The sensitivity analysis", job.place(1)):
            positions = {shift + 0.0: position for position, shift in enumerate(job.shifts, 1)} | {0.0: 0}
            rows: list[Any] = []
            for shift, position in sorted(positions.items()):
                batches = [part.fitting[spec.label].fits[position] for part in parts]
                estimates, watched = self.pipeline.descriptor.at_one_shift(analysis, batches)
                rows += [{"shift": shift} | {column: row[column] for column in SHIFTED} for row in estimates]
            tipping = tipping_point(rows, study.sensitivity.term or watched)
            sheet.add({"method": job.method.label}, {"sensitivity": rows, "tipping": [tipping]})


def _diagnostics(job: Job, completed: Completed) -> Sheet:
    from engine.imputation.diagnostics import diagnose

    sheet = Sheet()
    with sheet.attempting("Checking the imputations", job.place(1)) as attempt:
        sheet.add({"method": job.method.label, "group": job.group}, diagnose(completed, attempt.log))
    return sheet
