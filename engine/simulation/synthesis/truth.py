"""The true model behind synthetic copies: typed in, or estimated from the complete cases."""

from dataclasses import dataclass

import numpy as np

from engine.analysis import meta
from engine.analysis.regression.failures import Failures
from engine.analysis.regression.fit import RegressionFitter
from engine.findings import Answer, Refusal, refusal
from engine.regression.model import AnalysisModel
from engine.regression.terms import DesignMatrix
from engine.sample.sample import Sample
from engine.wording import listed, quoted

COEFFICIENTS = ("synthesis", "coefficients")


@dataclass(frozen=True)
class CompleteCases:
    """The common-effect estimates; `reasons` holds the terms that have none."""

    estimates: dict[str, float]
    reasons: dict[str, str]
    dispersion: float


def fit_complete_cases(sample: Sample, model: AnalysisModel) -> CompleteCases:
    fitter = RegressionFitter(sample, model.variant(sites="common"))
    fits = fitter.fit_complete_cases()
    used, names = fits.terms.failure[0] == 0, fitter.design.names
    estimates = meta.common_effect(fits.terms.estimate[0], fits.terms.variance[0]).estimate.tolist()
    reasons = Failures(fitter.design.terms, fitter.sites, fits.terms.failure, used, fits.measured[0]).reasons()
    df, dispersions = fits.df[0, used.any(axis=1)], fits.dispersion[0, used.any(axis=1)]
    dispersion = float(df @ dispersions / df.sum()) if model.family.has_dispersion and len(df) else np.nan
    failed = {name: reason for name, reason in zip(names, reasons, strict=True) if reason}
    return CompleteCases(dict(zip(names, estimates, strict=True)), failed, dispersion)


def estimated_truth(design: DesignMatrix, cases: CompleteCases) -> dict[str, float]:
    """The sites share one intercept, so their own terms are zero."""
    needed = [term.name for term in design.terms if term.role != "site"]
    if lacking := [name for name in needed if name in cases.reasons]:
        message = (
            f"The complete cases give no estimate for {listed(map(quoted, lacking))} to use as the true value. "
            f"{cases.reasons[lacking[-1]]} Type in the true coefficients, or simplify the model."
        )
        raise Refusal(refusal("truth-not-estimable", message, COEFFICIENTS))
    return {name: cases.estimates[name] if name in needed else 0.0 for name in design.names}


def typed_truth(design: DesignMatrix, typed: dict[str, float]) -> dict[str, float]:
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
