"""What a sensitivity analysis follows in a regression."""

from collections.abc import Sequence

from engine.analysis.pooling import joined
from engine.analysis.regression.analysis import RegressionAnalysis, RegressionFits
from engine.findings import Answer, Finding, refusal
from engine.sample.sample import Sample
from engine.study.methods import Sensitivity
from engine.study.regression import Regression
from engine.tables.common import EstimateRow
from engine.tables.regression import ContrastRow, contrast_name
from engine.wording import listed, quoted

UPPER_QUARTILE = 75


def check_sensitivity(sample: Sample, spec: Regression, sensitivity: Sensitivity) -> list[Finding]:
    terms, key = sample.analysis_model(spec).design.names, ("sensitivity", "term")
    if not sensitivity.term or sensitivity.term in terms:
        return []
    named = listed(map(quoted, terms), most=len(terms))
    message = f"The model has no term {quoted(sensitivity.term)}. Its terms are {named}."
    return [refusal("sensitivity-term", message, key, answers=[Answer("Follow the exposure", {key: None})])]


def at_one_shift(analysis: RegressionAnalysis, batches: Sequence[RegressionFits]) -> tuple[list[EstimateRow], str]:
    """Every term's estimate, and the name of the one that is the exposure's effect.

    A coefficient of a curve, or of what interacts with a number, holds at zero. A contrast at typical values is added.
    """
    fits = joined(batches)
    spec, rows = analysis.model.spec, analysis.pool([fits], [])["estimates"]
    exposure = spec.exposure or spec.predictors[0]
    contrasts = analysis.adjusted.contrasts
    chosen = [at for at, each in enumerate(contrasts) if each.term.variable == exposure and each.replaces_term]
    if not chosen:
        terms = (term.name for term in analysis.model.main_effect(exposure) if term.role in ("linear", "level"))
        return rows, next(terms, exposure)
    pooled = analysis.contrast_rows(fits)
    row: ContrastRow = min((pooled[at] for at in chosen), key=lambda row: abs(row["percentile"] - UPPER_QUARTILE))
    row["term"] = contrast_name(row)
    return [*rows, row], row["term"]
