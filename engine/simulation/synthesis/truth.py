"""The true model behind synthetic copies: typed in, or estimated from the complete cases."""

import numpy as np

from engine.analysis.regression.fit import RegressionFitter
from engine.analysis.regression.pool import PooledRegression
from engine.findings import Answer, Refusal, refusal
from engine.regression.model import AnalysisModel
from engine.regression.terms import DesignMatrix
from engine.sample.sample import Sample
from engine.wording import listed, quoted

COEFFICIENTS = ("synthesis", "coefficients")


def true_model(sample: Sample, model: AnalysisModel, typed: dict[str, float] | None) -> tuple[dict[str, float], float]:
    """Each term's coefficient, and the dispersion, which is never typed. It is NaN if no site can estimate it."""
    truth = None if typed is None else _typed_truth(model.design, typed)
    if truth is not None and not model.family.has_dispersion:
        return truth, np.nan
    fitter = RegressionFitter(sample, model.variant(sites="common"))
    cases = PooledRegression(fitter, fitter.fit_complete_cases(), imputed=False)
    sites = cases.used.any(axis=1) & model.family.has_dispersion
    df, dispersions = cases.df[sites], cases.fits.dispersion[0, sites]
    dispersion = float(df @ dispersions / df.sum()) if sites.any() else np.nan
    return truth or _estimated_truth(model.design, cases), dispersion


def _estimated_truth(design: DesignMatrix, cases: PooledRegression) -> dict[str, float]:
    """The common effects. The sites share one intercept, so their own terms are zero."""
    rows = {row["term"]: row for row in cases.estimate_rows()}
    needed = [term.name for term in design.terms if term.role != "site"]
    if lacking := [name for name in needed if rows[name]["reason"]]:
        message = (
            f"The complete cases give no estimate for {listed(map(quoted, lacking))} to use as the true value. "
            f"{rows[lacking[-1]]['reason']} Type in the true coefficients, or simplify the model."
        )
        raise Refusal(refusal("truth-not-estimable", message, COEFFICIENTS))
    return {name: rows[name]["estimate"] if name in needed else 0.0 for name in design.names}


def _typed_truth(design: DesignMatrix, typed: dict[str, float]) -> dict[str, float]:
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
