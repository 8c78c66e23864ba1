"""What can be said of a regression's settings once its terms and data are known."""

from collections.abc import Iterator

import numpy as np

from engine.analysis.regression.fit import RegressionFitter
from engine.findings import Answer, Finding, refusal
from engine.regression.model import AnalysisModel
from engine.sample.sample import Sample
from engine.study.methods import Sensitivity
from engine.study.regression import Regression
from engine.wording import listed, quoted


def check_sensitivity(sample: Sample, spec: Regression, sensitivity: Sensitivity) -> list[Finding]:
    terms, key = sample.analysis_model(spec).design.names, ("sensitivity", "term")
    if not sensitivity.term or sensitivity.term in terms:
        return []
    named = listed(map(quoted, terms), most=len(terms))
    message = f"The model has no term {quoted(sensitivity.term)}. Its terms are {named}."
    return [refusal("sensitivity-term", message, key, answers=[Answer("Follow the exposure", {key: None})])]


def advice_on_errors(sample: Sample, model: AnalysisModel) -> Iterator[Finding]:
    def variances(robust: bool) -> np.ndarray:
        return RegressionFitter(sample, model.variant(robust=robust, sites=None)).fit_complete_cases().terms.variance

    def inflation() -> float:
        ratios = variances(robust=True) / variances(robust=False)
        ratios = ratios[np.isfinite(ratios)]
        return float(np.sqrt(np.median(ratios))) if len(ratios) else 1.0

    if not model.spec.robust:
        yield from model.family.advice_on_errors(model.spec, binary=model.binary, inflation=inflation)
