"""The report's first page: what was found, and what needs attention."""

from collections.abc import Iterator

from engine.findings import Weight
from engine.regression.terms import AUC
from engine.report import cells
from engine.report.document import AnalysisParts, Paragraph
from engine.report.frames import distinct, grouped, records, table_of
from engine.report.labels import Labels, imputed_once
from engine.report.sections.missing import complete_rows, wholly_missing
from engine.report.sections.notes import placed_note
from engine.results import Results
from engine.study.methods import Imputing
from engine.tables.common import EstimateRow, MissingRow, NoteRow
from engine.tables.imputation import PlausibilityRow
from engine.tables.regression import TermRow
from engine.wording import counted, listed

UNWEIGHTED = (
    "All estimates are unweighted and treat rows as independent: "
    "survey weights, strata and clusters, if the data have them, are not allowed for."
)
_MOST_WARNINGS = 6


def summary_paragraphs(results: Results, labels: Labels, parts: AnalysisParts) -> Iterator[Paragraph]:
    doubts = [*parts.doubts, *_failures(results, labels), *_imputation_doubts(results, labels)]
    yield from (Paragraph(text, "finding") for text in (*_sample(results, labels), *parts.findings))
    yield from (Paragraph(text, "attention") for text in (*doubts, *_warnings(results, labels)))
    if not records(results, NoteRow, code="survey-design"):
        yield Paragraph(UNWEIGHTED)


def _sample(results: Results, labels: Labels) -> Iterator[str]:
    sample = results.record.sample
    if left_out := sum(exclusion.left_out for exclusion in sample.exclusions if not exclusion.group):
        yield (
            f"{left_out:,} of the {counted(sample.rows_read, 'row')} in the data "
            f"{'was' if left_out == 1 else 'were'} left out; the first table says why."
        )
    missing = records(results, MissingRow)
    if not missing or results.record.simulated:
        return
    rows, completeness = int(missing[0]["rows"]), complete_rows(results)
    if not completeness:
        yield f"All {counted(rows, 'row')} are complete in the variables of the analysis."
        return
    worst = max((row for row in missing if row["role"] not in ("auxiliary", "group")), key=lambda row: row["missing"])
    text = (
        f"Of {counted(rows, 'row')}, {cells.count_and_share(completeness[1], rows).text} lack at least one value of "
        f"the analysis. {labels.variable(worst['variable'])} is missing most often, in "
        f"{cells.percent_text(worst['missing'] / rows)}."
    )
    if absent := wholly_missing(results):
        places = (f"{labels.variable(name)} at {listed(sites, most=4)}" for name, sites in absent.items())
        text += f" Never measured: {listed(places, most=4)}."
    yield text


def imputations_needed(results: Results) -> dict[str, int]:
    """For each method that ran too few, the number with which every predictor's standard error would be stable."""
    minor = {row["term"] for row in records(results, TermRow) if row["role"] in ("intercept", "site")}
    needed: dict[str, int] = {}
    for row in records(results, EstimateRow, scenario="observed"):
        if row["term"] not in {*minor, AUC} and row["imputations_needed"] > row["imputations"]:
            needed[row["method"]] = max(needed.get(row["method"], 0), int(row["imputations_needed"]))
    return needed


def _imputation_doubts(results: Results, labels: Labels) -> Iterator[str]:
    if once := [labels.with_method(method.label) for method in results.study.methods if imputed_once(method)]:
        yield (
            f"Values were imputed only once {listed(once)}. That treats them as known, so "
            "the intervals are too narrow and the p-values too small."
        )
    if needed := imputations_needed(results):
        ran = {method.label: method.imputations for method in results.study.methods if isinstance(method, Imputing)}
        counts = (f"{labels.method(name)} needs about {needed[name]:,} (it ran {ran[name]:,})" for name in needed)
        yield f"Too few imputations for every standard error to stay within 5% from seed to seed: {listed(counts)}."
    doubted: dict[str, list[str]] = {}
    for label, rows in grouped(records(results, PlausibilityRow, ok=False), "method").items():
        names = listed(map(labels.variable, distinct(rows, "variable")), most=6)
        doubted.setdefault(names, []).append(labels.with_method(label))
    for names, ways in doubted.items():
        yield (
            f"{cells.capitalised(listed(ways))}, the imputed values of {names} look unlike the observed ones. "
            "Check that this makes sense."
        )


def _failures(results: Results, labels: Labels) -> Iterator[str]:
    """A single regression's failures are named by its warnings."""
    estimates = table_of(results, "estimates")
    if results.study.task == "cohort" or estimates.empty:
        return
    estimates = estimates[~estimates["term"].isin([row["term"] for row in records(results, TermRow, role="site")])]
    if len(causes := estimates["reason"][estimates["estimate"].isna()]):
        cause = cells.sentence(labels.relabelled(causes.mode()[0]))
        count = f"{len(causes):,} of {counted(len(estimates), 'estimate')}"
        yield f"{count} could not be made. The commonest cause: {cause}"


def _warnings(results: Results, labels: Labels) -> list[str]:
    # The summary puts these in its own words.
    said = ("single-imputation",) if results.record.simulated else ("single-imputation", "sites-combined")
    warnings = [row for row in records(results, NoteRow, weight=Weight.WARNING) if row["code"] not in said]
    # One of each kind comes first, so that many of one kind do not crowd out the rest.
    kinds = list(grouped(warnings, "code").values())
    ranked = sorted(((at, row) for kind in kinds for at, row in enumerate(kind)), key=lambda pair: pair[0])
    shown = ranked[: max(_MOST_WARNINGS, len(kinds))]
    texts = [placed_note(results, labels, row) for _, row in shown]
    if more := len(ranked) - len(shown):
        texts.append(f"See Notes for {counted(more, 'more warning')} of these kinds.")
    return texts
