"""The stages that every study goes through: (synthesise), (ampute), impute, analyse, pool.

This is the code that workers run. A stage is imported when first needed, which keeps start-up short.
"""

import traceback
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from engine.analysis.contract import Analysis
from engine.arrays import Floats, Tables
from engine.findings import Finding, Log, Refusal, Weight, warning
from engine.run.outcome import Outcome, Part, Sheet
from engine.run.plan import Job, Task, stream
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.dif import Dif
from engine.study.study import Study

if TYPE_CHECKING:
    from engine.simulation.amputation import Amputed
    from engine.simulation.synthesis.synthesiser import Synthesiser

T = TypeVar("T")

NUMERICAL_FAILURES = (ArithmeticError, ValueError, LookupError, RuntimeError)
"""What unlucky data can raise. Anything else is a fault of the program or the machine, and stops the run."""


@dataclass(frozen=True)
class Setup:
    """What is decided once for a group, on the data before amputation."""

    analysis: Any  # an Analysis; a DifAnalysis also has `for_item` and `abilities`
    synthesiser: "Synthesiser | None"
    tables: Tables
    log: Log


def set_up(study: Study, sample: Sample) -> Setup:
    spec, log = study.analysis, Log()
    if isinstance(spec, Dif):
        from engine.analysis.dif.analysis import DifAnalysis

        dif = DifAnalysis(sample, spec, log)
        return Setup(dif, None, dif.describe(), log)

    from engine.analysis.regression.analysis import RegressionAnalysis

    regression = RegressionAnalysis(sample, spec, log)
    if study.synthesis is None:
        return Setup(regression, None, regression.describe(), log)

    from engine.simulation.synthesis.synthesiser import Synthesiser

    synthesiser = Synthesiser(sample, spec, study.synthesis, log)
    return Setup(regression, synthesiser, regression.describe() | synthesiser.describe(stream(study.seed, "show")), log)


@dataclass
class Attempt:
    reason: str = ""


@contextmanager
def attempting(what: str, log: Log, sheet: Sheet) -> Iterator[Attempt]:
    """Turn a failure of the block into a reason, so that the run can go on."""
    attempt = Attempt()
    try:
        yield attempt
    except Refusal as refused:
        attempt.reason = " ".join(finding.message for finding in refused.findings)
        log.append(warning("not-computed", f"{what} could not be done. {attempt.reason}"))
    except NUMERICAL_FAILURES as error:
        # The error's own text may quote someone's value, so only its kind is kept.
        attempt.reason = f"{what} failed unexpectedly ({type(error).__name__})."
        log.append(warning("unexpected-failure", f"{attempt.reason} What depends on it is left empty."))
        sheet.tracebacks.append("".join([*traceback.format_tb(error.__traceback__), type(error).__name__]))


@dataclass
class Pipeline:
    """Everything that tasks share. It is sent to each worker once."""

    study: Study
    samples: Mapping[str, Sample]
    setups: Mapping[str, Setup]
    _latest: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    def perform(self, task: Task) -> Outcome:
        sheet = Sheet()
        if task.batch is not None:
            return sheet.outcome(self.fit(task.jobs[0], task.repetitions[0], task.batch, sheet))
        for repetition in task.repetitions:
            for job in task.jobs:
                self.pool(job, repetition, [self.fit(job, repetition, 0, sheet)], sheet)
        return sheet.outcome()

    def fit(self, job: Job, repetition: int, batch: int, sheet: Sheet) -> Part:
        """Make one batch of imputations, and analyse each."""
        part, log = Part(), Log()
        with attempting("Imputing or fitting the model" if job.imputes else "Fitting the model", log, sheet) as attempt:
            sample = self._reference(job, repetition)
            if amputed := self._amputed(job, repetition, sample):
                if job.reports_amputation and batch == 0:
                    place = {name: job.place(repetition)[name] for name in ("scenario", "rate", "group", "item")}
                    sheet.add(place, {"amputations": [amputed.row | place]})
                if amputed.reason:
                    return Part(amputed.reason)
                sample = amputed.sample
            completed = self._impute(job, repetition, batch, sample, log)
            analysis = self._analysis(job)
            part.fits = [analysis.fit(completed, log, full=job.amputation is None and self.study.synthesis is None)]
            part.fits += [analysis.fit(shifted, [], full=False) for shifted in completed.shifted]
            if job.observed:
                part.draws, part.traces = dict(completed.draws), dict(completed.traces)
        notes = [(found.weight.value, found.code, found.message, found.count) for found in log]
        return Part(attempt.reason, notes) if attempt.reason else replace(part, notes=notes)

    def pool(self, job: Job, repetition: int, parts: Sequence[Part], sheet: Sheet) -> None:
        place, log = job.place(repetition), _log_of(parts)
        reason = next((part.reason for part in parts if part.reason), "")
        if not reason:
            with attempting("Pooling", log, sheet) as attempt:
                sheet.add(place, self._analysis(job).pool([part.fits[0] for part in parts], log))
            reason = attempt.reason
        if reason:
            sheet.add(place, {"estimates": [{"term": "", "reason": reason}]})
        sheet.note(place, log)

    def abilities(self, imputed: tuple[str, Completed]) -> tuple[tuple[Floats, Floats] | None, Outcome]:
        group, completed = imputed
        scores, log, sheet = None, Log(), Sheet()
        with attempting("Scoring abilities", log, sheet):
            scores = self.setups[group].analysis.abilities(completed)
        sheet.note({"group": group}, log)
        return scores, sheet.outcome()

    def _reference(self, job: Job, repetition: int) -> Sample:
        sample, synthesiser = self.samples[job.group], self.setups[job.group].synthesiser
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

        key, variable = (job.group, job.item, job.scenario, rate, repetition), job.amputed
        return self._kept(
            "amputed",
            key,
            lambda: ampute(reference, amputation, rate, variable, stream(self.study.seed, "ampute", *key)),
        )

    def _impute(self, job: Job, repetition: int, batch: int, sample: Sample, log: Log) -> Completed:
        if not job.imputes:
            return Completed(sample)
        from engine.imputation.registry import impute

        key = (job.group, job.item, job.scenario, job.rate, repetition, job.method.label, batch)
        sensitivity = self.study.sensitivity if job.shifts else None
        return impute(sample, job.method, job.batches[batch], stream(self.study.seed, "impute", *key), log, sensitivity)

    def _analysis(self, job: Job) -> Analysis:
        analysis = self.setups[job.group].analysis
        if not job.item:
            return analysis
        return self._kept("item", (job.group, job.item), lambda: analysis.for_item(job.item, self._reference(job, 1)))

    def _kept(self, stage: str, key: Hashable, make: Callable[[], T]) -> T:
        """Neighbouring jobs work on the same data, so each stage keeps its latest result."""
        latest = self._latest.get(stage)
        if latest is None or latest[0] != key:
            latest = self._latest[stage] = (key, make())
        return latest[1]


def _log_of(parts: Sequence[Part]) -> Log:
    """A note on the data counts once, however many batches repeat it. Warnings and tallies add up."""
    log, said = Log(), set()
    for part in parts:
        for weight, code, message, count in part.notes:
            if message not in said:
                log.append(Finding(code, message, weight=Weight(weight), count=count))
            if weight == Weight.NOTE and count == 1:
                said.add(message)
    return log
