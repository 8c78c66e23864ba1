"""The true model behind synthetic copies: typed in, or estimated from the complete cases."""

from dataclasses import dataclass

import numpy as np

from engine.analysis import meta
from engine.analysis.regression.fit import Fitter
from engine.analysis.regression.notes import Failures
from engine.analysis.regression.rows import usable
from engine.findings import Answer, Refusal, refusal
from engine.regression.terms import Design
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.regression import Regression
from engine.wording import listed, quoted

COEFFICIENTS = ("synthesis", "coefficients")


@dataclass(frozen=True)
class CompleteCases:
    """The common-effect estimates; `reasons` holds the terms that have none."""

    estimates: dict[str, float]
    reasons: dict[str, str]
    residual_sd: float


def fit_complete_cases(sample: Sample, spec: Regression) -> CompleteCases:
    fitter = Fitter(sample, spec.model_copy(update={"sites": "common"}))
    fits = fitter.fit(Completed(sample), usable(Completed(sample), fitter.design), tests=False)
    used, names = fits["failure"][0] == 0, fitter.design.names
    estimates = meta.common_effect(fits["estimate"][0], fits["variance"][0]).estimate.tolist()
    reasons = Failures(fitter.design.terms, fitter.sites, fits["failure"], used, fits["measured"][0]).reasons()
    df, dispersion = (fits[name][0, used.any(axis=1)] for name in ("df", "dispersion"))
    sd = float(np.sqrt(df @ dispersion / df.sum())) if spec.model == "linear" and len(df) else np.nan
    failed = {name: reason for name, reason in zip(names, reasons, strict=True) if reason}
    return CompleteCases(dict(zip(names, estimates, strict=True)), failed, sd)


def estimated_truth(design: Design, cases: CompleteCases) -> dict[str, float]:
    """The sites share one intercept, so their own terms are zero."""
    needed = [term.name for term in design.terms if term.role != "site"]
    if lacking := [name for name in needed if name in cases.reasons]:
        message = (
            f"The complete cases give no estimate for {listed(map(quoted, lacking))} to use as the true value. "
            f"{cases.reasons[lacking[-1]]} Type in the true coefficients, or simplify the model."
        )
        raise Refusal(refusal("truth-not-estimable", message, COEFFICIENTS))
    return {name: cases.estimates[name] if name in needed else 0.0 for name in design.names}


def typed_truth(design: Design, typed: dict[str, float]) -> dict[str, float]:
    """A site's own term may be left out, and is then zero."""
    absent = [term.name for term in design.terms if term.name not in typed and term.role != "site"]
    faults = {
        "There is no value for": absent,
        "The model has no term": [name for name in typed if name not in design.names],
    }
    if any(faults.values()):
        told = "".join(f"{fault} {listed(map(quoted, names))}. " for fault, names in faults.items() if names)
        terms = listed(map(quoted, design.names), most=len(design.names))
        message = f"The true coefficients do not match the model. {told}Its terms are {terms}."
        answers = [Answer("Estimate them from the data", {COEFFICIENTS: None})]
        raise Refusal(refusal("coefficients", message, COEFFICIENTS, answers=answers))
    return {name: typed.get(name, 0.0) for name in design.names}
