"""The methods text, written from the record of what ran, with a marked gap for what only the authors know."""

from collections.abc import Iterator
from itertools import groupby

from engine.record.sample import SampleRecord
from engine.report import cells
from engine.report.citations import cite
from engine.report.document import AnalysisParts, Paragraph
from engine.report.frames import distinct, grouped, records
from engine.report.labels import EVERY, Labels, rate_text
from engine.report.sections.amputation import amputation_text
from engine.report.sections.methods_imputation import imputation_paragraphs, imputed_for
from engine.report.sections.missing import complete_rows, wholly_missing
from engine.report.sections.notes import placed_note
from engine.report.sections.summary import UNWEIGHTED
from engine.results import Results
from engine.study.methods import Sensitivity
from engine.study.preparation import Derived
from engine.tables.common import MissingRow, NoteRow
from engine.tables.regression import SensitivityRow
from engine.wording import counted, listed, quoted

# Notes after which a model is not quite the one that the text describes.
_DEPARTURES = (
    *("model-failed", "predictor-dropped", "not-estimable", "repeated-predictor", "few-donors", "not-converged"),
    *("stratum-too-small", "stratum-borrowed", "site-too-small-to-lend", "ordinal-as-score", "perfect-prediction"),
    *("constant", "scarce", "shape-lost"),
    *("constant-filled", "site-left-out", "sites-separated", "unexpected-failure"),
)
_MOST_OF_A_KIND = 2
_MOST_COUNTS = 12


def gap(text: str) -> Paragraph:
    return Paragraph(f"[For the authors: {text}]", "gap")


def methods_paragraphs(results: Results, labels: Labels, parts: AnalysisParts) -> Iterator[Paragraph]:
    record, gaps = results.record, [row for row in records(results, MissingRow) if row["missing"]]
    sample = [*_sample(record.sample, labels), *_preparation(record.sample, labels), *_missing(results, labels, gaps)]
    yield Paragraph(" ".join(sample))
    reasons = ", and the known reasons for missing values" if gaps else ""
    yield gap(f"describe the cohort and how it was recruited{reasons}.")
    yield from parts.methods
    if record.amputations:
        yield Paragraph(" ".join(_amputation(results, labels)))
    yield from map(Paragraph, imputation_paragraphs(results, labels))
    if record.simulated:
        judging = _performance(record.repetitions) if record.synthesis else _judging(record.repetitions)
        yield Paragraph(f"{judging} {_failed(results)}")
        yield gap("state the aim, why these scenarios are realistic, and why this many repetitions are enough.")
    else:
        if gaps:
            yield gap("say why the assumption about the missing values is plausible in these data.")
        yield Paragraph(_sensitivity(results, labels))
    yield Paragraph(" ".join(_departures(results, labels)))
    versions = [f"{name} {version}" for name, version in results.provenance.versions.items()]
    yield Paragraph(
        f"{UNWEIGHTED} Tests are two-sided, and intervals are 95% intervals. The analysis was run in {versions[0]}"
        f"{f' ({listed(versions[1:])})' if versions[1:] else ''} with the random seed {results.study.seed}."
    )


def _sample(sample: SampleRecord, labels: Labels) -> Iterator[str]:
    if all(exclusion.group for exclusion in sample.exclusions):
        yield f"Of {counted(sample.rows_read, 'row')}, none was left out."
    for group, members in groupby(sample.exclusions, lambda exclusion: exclusion.group):
        steps = list(members)
        opening = f"For {labels.group(group)}, of" if group else "Of"
        rows = counted(steps[0].remaining + steps[0].left_out, "row")
        exclusions = listed(f"{step.left_out:,} ({step.reason.text(labels.variable)})" for step in steps)
        yield f"{opening} {rows}, {steps[-1].remaining:,} remained after leaving out {exclusions}."
    if sample.sites:
        yield f"They came from {counted(len(sample.sites), 'site')}: {listed(sample.sites, most=EVERY)}."
    if len(sample.shared_by) > 1:
        yield (
            f"The analyses {listed(map(quoted, sample.shared_by), most=EVERY)} used the same rows and any imputations, "
            f"which were those of {quoted(sample.shared_by[0])}."
        )


def _derivation(spec: Derived, labels: Labels) -> str:
    inputs = [labels.variable(name) for name in spec.inputs]
    if spec.kind == "bands":
        return f"{inputs[0]} cut at {listed(cells.exact(cut).text for cut in spec.cuts)}"
    if spec.kind == "log":
        return f"the natural logarithm of {inputs[0]}" + (f" plus {spec.offset:g}" if spec.offset else "")
    if spec.kind == "ratio":
        divisors = {1.0: inputs[1], 2.0: f"the square of {inputs[1]}"}
        divisor = divisors.get(spec.power, f"{inputs[1]} to the power {spec.power:g}")
        factor = f"{spec.factor:g} times " if spec.factor != 1 else ""
        return f"{factor}{inputs[0]} divided by {divisor}"
    return f"the sum of {labels.variables(spec.inputs)}"


def _preparation(sample: SampleRecord, labels: Labels) -> Iterator[str]:
    for spec in sample.derived:
        yield f"{labels.variable(spec.name)} was derived as {_derivation(spec, labels)}."
    if span := sample.follow_up:
        places = span.entry, span.event_time, span.end
        entry, event, end = (labels.variable(place) if isinstance(place, str) else f"{place:g}" for place in places)
        yield f"Follow-up ran from {entry} to the event ({event}) or, without one, to {end}."
    for skip in sample.skips:
        gate = labels.variable(skip.only_if.variable)
        yield f"{labels.variable(skip.variable)} applied only to some rows, according to {gate}."


def _missing(results: Results, labels: Labels, gaps: list[MissingRow]) -> Iterator[str]:
    if not gaps:
        yield "No value was missing."
        return
    counts = [
        f"{labels.variable(row['variable'])}, {cells.count_and_share(row['missing'], row['rows']).text}"
        for row in sorted(gaps, key=lambda row: -row["missing"])[:_MOST_COUNTS]
    ]
    if len(gaps) > _MOST_COUNTS:
        counts.append(f"and {len(gaps) - _MOST_COUNTS:,} more, as tabulated")
    yield f"Values were missing for {'; '.join(counts)}."
    if completeness := complete_rows(results):
        share = cells.count_and_share(completeness[0], sum(completeness)).text
        table = "; a table compares them with the rest" if completeness[0] and not results.record.simulated else ""
        yield f"In the variables of {imputed_for(results)}, {share} rows were complete{table}."
    for name, sites in wholly_missing(results).items():
        yield f"{labels.variable(name)} was never measured at {listed(sites, most=EVERY)}."


def _amputation(results: Results, labels: Labels) -> Iterator[str]:
    for amputation in results.record.amputations:
        text = f"In the scenario {quoted(labels.scenario(amputation.scenario))}, {amputation_text(labels, amputation)}"
        if amputation.mechanism == "weighted":
            text += f" {cite('schouten2018')}"
        text += f", from {listed(map(rate_text, amputation.rates))} of the eligible rows"
        only = listed(labels.with_method(method, marked=False) for method in amputation.only_methods)
        yield f"{text}; it was analysed only {only}." if only else f"{text}."
    yield "Every method saw the same incomplete data."


def _failed(results: Results) -> str:
    estimates = results.tables["estimates"]["estimate"]
    if not (failed := int(estimates.isna().sum())):
        return "No estimate failed."
    return f"{failed:,} of {len(estimates):,} estimates failed; they were counted and left out, and none was redrawn."


def _judging(repetitions: int) -> str:
    return (
        f"Each scenario was run {'once' if repetitions == 1 else f'{repetitions:,} times'}. "
        "An error was an estimate minus its reference, the estimate before any value was removed. An inference was "
        "flipped if only one of the two was significant at 0.05, or both were with opposite signs. Methods were judged "
        "by the median error, the median absolute error and the share of inferences flipped."
    )


def _performance(repetitions: int) -> str:
    error = 100 * (0.95 * 0.05 / repetitions) ** 0.5
    return (
        f"There were {counted(repetitions, 'repetition')}, which gives a coverage of 95% a Monte Carlo standard error "
        f"of {error:.1f} percentage points. The measures of performance were bias, relative bias, the empirical and "
        "the model-based standard error, the root mean squared error and the coverage of 95% intervals, each with its "
        f"Monte Carlo standard error {cite('morris2019')}."
    )


def shifted_text(results: Results, labels: Labels, sensitivity: Sensitivity) -> str:
    """the imputed values of BMI, where Sex is female"""
    variable, title = results.variables[sensitivity.variable], labels.variable(sensitivity.variable)
    text = f"the imputed values of {title}"
    if variable.kind == "ordinal":
        text = f"the log odds of a higher imputed level of {title}"
    elif variable.categorical:
        others = [level for at, level in enumerate(variable.levels) if at != variable.reference]
        text = f"the log odds of imputing {title} as {listed(others, 'or', most=4)}"
    return f"{text} where {labels.where(sensitivity.where)}" if sensitivity.where else text


def _sensitivity(results: Results, labels: Labels) -> str:
    if not (sensitivity := results.record.sensitivity):
        return "No sensitivity analysis for values missing not at random was run."
    shifted = records(results, SensitivityRow)
    shifts = listed((cells.exact(shift).text for shift in sorted(distinct(shifted, "shift"))), most=EVERY)
    return (
        f"In a sensitivity analysis for values missing not at random, {shifted_text(results, labels, sensitivity)} "
        f"were shifted by {shifts} after the chains of {labels.method(shifted[0]['method'], marked=False)} had run, "
        "and the analysis was repeated. The tipping point is the shift nearest zero at which the conclusion changes."
    )


def _departures(results: Results, labels: Labels) -> Iterator[str]:
    notes = records(results, NoteRow)
    kinds = grouped(notes, "code")
    told = [placed_note(results, labels, row) for code in _DEPARTURES for row in kinds.get(code, [])[:_MOST_OF_A_KIND]]
    if told:
        yield "The following was noted in running these models."
        yield from told
        if len(notes) > len(told):
            yield "The report’s Notes give the rest."
