"""What can be said of a regression's settings once its terms and data are known."""

from collections.abc import Iterator

import numpy as np

from engine.analysis.regression.fit import Fitter
from engine.analysis.regression.rows import usable
from engine.arrays import Floats
from engine.findings import Answer, Finding, note, refusal, warning
from engine.regression.terms import term_names
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.methods import Sensitivity
from engine.study.regression import Regression
from engine.wording import listed, quoted

ROBUST = ("analysis", "robust")
NOTABLY_WIDER = 1.25


def check_sensitivity(sample: Sample, spec: Regression, sensitivity: Sensitivity) -> list[Finding]:
    terms, key = term_names(sample, spec), ("sensitivity", "term")
    if not sensitivity.term or sensitivity.term in terms:
        return []
    named = listed(map(quoted, terms), most=len(terms))
    message = f"The model has no term {quoted(sensitivity.term)}. Its terms are {named}."
    return [refusal("sensitivity-term", message, key, answers=[Answer("Follow the exposure", {key: None})])]


def poisson_advice(sample: Sample, spec: Regression) -> Iterator[Finding]:
    if spec.model != "poisson" or spec.robust:
        return
    answers = [Answer("Use robust errors", {ROBUST: True})]
    if sample.variables[str(sample.outcome)].categorical:
        if sample.time is None:
            message = "Risk ratios from a Poisson model need robust errors. Without them the intervals are too wide."
            yield note("risk-ratio-errors", message, ROBUST, answers)
        return
    own, robust = (
        _variances(sample, spec.model_copy(update={"robust": each, "sites": None})) for each in (False, True)
    )
    ratios = (robust / own)[np.isfinite(robust / own)]
    if len(ratios) and np.median(ratios) > NOTABLY_WIDER**2:
        message = (
            "The counts vary more than a Poisson model allows (overdispersion), so its intervals are too narrow. "
            "Robust errors correct this."
        )
        yield warning("overdispersion", message, ROBUST, answers)


def _variances(sample: Sample, spec: Regression) -> Floats:
    fitter, cases = Fitter(sample, spec), Completed(sample)
    return fitter.fit(cases, usable(cases, fitter.design), tests=False)["variance"][0, 0]
