"""The report's first page: what was found, and what needs attention."""

from collections.abc import Iterator

from engine.findings import Weight
from engine.regression.terms import AUC
from engine.report import cells
from engine.report.document import Paragraph, Section
from engine.report.frames import distinct, grouped, records, table_of
from engine.report.labels import Labels, imputed_once
from engine.report.sections.findings import regression_findings, simulation_findings, stress_findings
from engine.report.sections.missing import analyses_gaps, complete_rows, wholly_missing
from engine.report.sections.model import Model
from engine.report.sections.record import placed_note
from engine.report.sections.sensitivity import tipping_sentences
from engine.results import Results
from engine.study.methods import NoImputation
from engine.wording import counted, listed

UNWEIGHTED = (
    "All estimates are unweighted and treat rows as independent: "
    "survey weights, strata and clusters, if the data have them, are not allowed for."
)
_MOST_WARNINGS = 6


def summary_section(results: Results, labels: Labels, model: Model | None, dif: list[Paragraph]) -> Section:
    found, doubts = [*_sample(results, labels), *(paragraph.text for paragraph in dif)], list[str]()
    if results.study.task == "stress_test":
        found += stress_findings(results, labels, model)
    elif model and results.study.task == "simulation":
        found += simulation_findings(model)
    elif model:
        found += regression_findings(model)
        doubts += _imputed_key_variables(model)
        for sentence, tips in tipping_sentences(model):
            (doubts if tips else found).append(sentence)
    doubts += [*_failures(results, labels), *_imputation_doubts(results, labels, model), *_warnings(results, labels)]
    blocks = [*(Paragraph(text, "finding") for text in found), *(Paragraph(text, "attention") for text in doubts)]
    said = records(results, "notes", code="survey-design")
    return Section("Summary", (*blocks, *([] if said else [Paragraph(UNWEIGHTED)])))


def _sample(results: Results, labels: Labels) -> Iterator[str]:
    flow = records(results, "flow", group="")
    if left_out := int(sum(step["left_out"] for step in flow)):
        yield (
            f"{left_out:,} of the {counted(int(flow[0]['remaining']), 'row')} in the data "
            f"{'was' if left_out == 1 else 'were'} left out; the first table says why."
        )
    missing = records(results, "missing")
    if not missing or not analyses_gaps(results):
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


def _imputed_key_variables(model: Model) -> Iterator[str]:
    if not any(row["imputations"] > 0 for row in records(model.results, "estimates")):
        return
    roles = {model.spec.outcome: "outcome", model.exposure: "exposure"}
    for row in records(model.results, "missing"):
        if row["missing"] and row["variable"] in roles:
            text = (
                f"The {roles[row['variable']]}, {model.labels.variable(row['variable'])}, was imputed in "
                f"{cells.count_and_share(row['missing'], row['rows']).text} of {counted(int(row['rows']), 'row')}."
            )
            yield text + (_among_observed(model) if roles[row["variable"]] == "outcome" else "")


def _among_observed(model: Model) -> str:
    rows = [row for row in records(model.results, "observed_outcomes") if row["term"] in model.leading_terms[:1]]
    if not rows or model.curved(model.exposure):
        return " A table gives the result among observed outcomes only." * bool(rows)
    contrast = model.contrast(rows[0]["term"]) + model.condition(rows[0]["term"])
    estimates = listed(f"{model.phrase(row)} {model.labels.with_method(row['method'])}" for row in rows)
    return f" Among observed outcomes only, the {model.scale.name} for {contrast}, is {estimates}."


def imputations_needed(results: Results) -> dict[str, int]:
    """For each method that ran too few, the number with which every predictor's standard error would be stable."""
    minor = {row["term"] for row in records(results, "terms") if row["role"] in ("intercept", "site")}
    needed: dict[str, int] = {}
    for row in records(results, "estimates", scenario="observed"):
        if row["term"] not in {*minor, AUC} and row["imputations_needed"] > row["imputations"]:
            needed[row["method"]] = max(needed.get(row["method"], 0), int(row["imputations_needed"]))
    return needed


def _imputation_doubts(results: Results, labels: Labels, model: Model | None) -> Iterator[str]:
    methods = {method.label: method for method in results.study.methods if not isinstance(method, NoImputation)}
    if once := [labels.with_method(label) for label, method in methods.items() if imputed_once(method)]:
        yield (
            f"Values were imputed only once {listed(once)}. That treats them as known, so "
            "the intervals are too narrow and the p-values too small."
        )
    if needed := imputations_needed(results):
        counts = (
            f"{labels.method(label)} needs about {count:,} (it ran {methods[label].imputations:,})"
            for label, count in needed.items()
        )
        yield f"Too few imputations for every standard error to stay within 5% from seed to seed: {listed(counts)}."
    doubted: dict[str, list[str]] = {}
    for label, rows in grouped(records(results, "plausibility", ok=False), "method").items():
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
    estimates = estimates[~estimates["term"].isin([row["term"] for row in records(results, "terms", role="site")])]
    if len(causes := estimates["reason"][estimates["estimate"].isna()]):
        cause = cells.sentence(labels.relabelled(causes.mode()[0]))
        count = f"{len(causes):,} of {counted(len(estimates), 'estimate')}"
        yield f"{count} could not be made. The commonest cause: {cause}"


def _warnings(results: Results, labels: Labels) -> list[str]:
    # The summary puts these in its own words.
    said = ("single-imputation", *["sites-combined"] * (results.study.task == "cohort"))
    warnings = [row for row in records(results, "notes", weight=Weight.WARNING) if row["code"] not in said]
    # One of each kind comes first, so that many of one kind do not crowd out the rest.
    kinds = list(grouped(warnings, "code").values())
    ranked = sorted(((at, row) for kind in kinds for at, row in enumerate(kind)), key=lambda pair: pair[0])
    shown = ranked[: max(_MOST_WARNINGS, len(kinds))]
    texts = [placed_note(row, labels) for _, row in shown]
    if more := len(ranked) - len(shown):
        texts.append(f"See Notes for {counted(more, 'more warning')} of these kinds.")
    return texts
