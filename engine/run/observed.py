"""What an analysis of the observed data gets beside its estimates."""

from collections.abc import Sequence

from engine.run.outcome import Outcome, Part, Sheet
from engine.run.pipeline import Pipeline, attempting
from engine.run.plan import Job
from engine.sample.completed import Completed, joined
from engine.study.study import AnyAnalysis
from engine.tables.common import EstimateRow
from engine.tables.regression import SensitivityRow


def imputations(pipeline: Pipeline, job: Job, parts: Sequence[Part]) -> Completed:
    sample = pipeline.samples[job.group]
    return joined(
        [
            Completed(sample, count, part.draws, job.imputes, part.traces, record=part.record)
            for count, part in zip(job.batches, parts, strict=True)
        ]
    )


def diagnostics(job: Job, completed: Completed) -> Outcome:
    from engine.imputation.diagnostics import diagnose

    sheet = Sheet()
    with attempting("Checking the imputations", sheet) as attempt:
        sheet.add({"method": job.method.label, "group": job.group}, diagnose(completed, attempt.log))
    sheet.note(job.place(1), attempt.log)
    return sheet.outcome()


def add_sensitivity(pipeline: Pipeline, job: Job, spec: AnyAnalysis, parts: Sequence[Part], sheet: Sheet) -> None:
    from engine.imputation.sensitivity import tipping_point

    study, setup = pipeline.study.only(spec), pipeline.setups[job.group][spec.label]
    assert study.sensitivity is not None and pipeline.descriptor.watched_term is not None
    term = study.sensitivity.term or pipeline.descriptor.watched_term(study, setup.tables)
    with attempting("The sensitivity analysis", sheet) as attempt:
        positions = {shift + 0.0: position for position, shift in enumerate(job.shifts, 1)} | {0.0: 0}
        rows = [
            _shifted(row, shift)
            for shift, position in sorted(positions.items())
            for row in setup.analysis.pool([part.fitting[spec.label].fits[position] for part in parts], [])["estimates"]
        ]
        sheet.add({"method": job.method.label}, {"sensitivity": rows, "tipping": [tipping_point(rows, term)]})
    sheet.note(job.place(1), attempt.log)


def _shifted(row: EstimateRow, shift: float) -> SensitivityRow:
    return {
        "shift": shift,
        "term": row["term"],
        "estimate": row["estimate"],
        "se": row["se"],
        "lower": row["lower"],
        "upper": row["upper"],
        "p": row["p"],
        "reason": row["reason"],
    }
