"""Simulated cohorts with known coefficients, and their analysis by the product's own stages."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtri

from engine.analysis.regression.analysis import RegressionAnalysis
from engine.imputation.registry import impute
from engine.sample.completed import Completed
from engine.sample.follow_up import nelson_aalen
from engine.sample.sample import Derivation
from engine.simulation.amputation import ampute
from engine.simulation.evaluation import performance
from engine.study.regression import Regression
from engine.study.simulation import Amputation
from tests.samples import make_sample
from tests.validation.harness import with_error

CORRELATION = 0.4  # of the complete covariate z with each incomplete one, on the latent scale
Z_EFFECT = 0.5


@dataclass(frozen=True)
class Covariate:
    kind: str
    effects: tuple[float, ...]  # of a unit, or of each level but the first
    shares: tuple[float, ...] = ()
    skewed: bool = False

    def draw(self, rng, z, shift=0.0):
        latent = shift + CORRELATION * z + np.sqrt(1 - CORRELATION**2) * rng.standard_normal(len(z))
        if self.kind == "continuous":
            return np.exp(latent) if self.skewed else latent
        if self.kind == "nominal":
            utilities = np.log(self.shares) + np.outer(z + shift, [0, 0.6, -0.4])
            return (utilities + rng.gumbel(size=utilities.shape)).argmax(axis=1).astype(float)
        return np.searchsorted(ndtri(np.cumsum(self.shares)[:-1]), latent).astype(float)

    def effect(self, values):
        """Centred, so that the outcome's frequency hardly depends on the kind of covariate."""
        if self.kind == "continuous":
            return self.effects[0] * (values - self.skewed * np.exp(0.5))
        effects = np.array([0, *self.effects])
        return effects[values.astype(int)] - effects @ self.shares

    def truth(self, name):
        if self.kind == "continuous":
            return {name: self.effects[0]}
        return {f"{name}={level}": effect for level, effect in enumerate(self.effects, 1)}


# Both continuous effects are about 0.5 for one SD. The ordinal levels' effects are unevenly spaced.
COVARIATES = {
    "normal": Covariate("continuous", (0.5,)),
    "log-normal": Covariate("continuous", (0.25,), skewed=True),
    "binary": Covariate("binary", (0.8,), (0.6, 0.4)),
    "ordinal": Covariate("ordinal", (0.8, 1.0), (0.35, 0.35, 0.3)),
    "nominal": Covariate("nominal", (0.8, -0.8), (0.4, 0.3, 0.3)),
}


def truth_of(names):
    return {term: value for name in names for term, value in COVARIATES[name].truth(name).items()} | {"z": Z_EFFECT}


def with_outcome(rng, model, columns, kinds, risk, **roles):
    """A complete sample, and its regression on every column given."""
    predictors, rows = tuple(name for name in columns if name != roles.get("site")), len(risk)
    if model == "linear":
        columns = {"y": risk + rng.standard_normal(rows), **columns}
    elif model == "logistic":
        columns = {"y": rng.random(rows) < expit(risk - 0.8), **columns}
    elif model == "poisson":
        time = rng.uniform(0.2, 3, rows)
        columns = {"y": rng.poisson(time * np.exp(risk - 0.7)), **columns, "time": time}
        roles |= {"time": "time", "poisson": True}
    else:
        event, censoring = rng.exponential(size=rows) / np.exp(risk), rng.uniform(0, 1.5, rows)
        time, died = np.minimum(event, censoring), (event < censoring).astype(float)
        columns = {"y": died, **columns, "hazard": nelson_aalen(time, died), "time": time}
        hazard = Derivation("hazard", ("time", "y"), nelson_aalen)
        roles |= {"time": "time", "predictors": ("y", *predictors, "hazard"), "derivations": (hazard,)}
    sample = make_sample(
        columns, kinds | ({} if model in ("linear", "poisson") else {"y": "binary"}), outcome="y", **roles
    )
    spec = Regression(model=model, outcome="y", time=sample.time, predictors=predictors)
    return replace(sample, imputed=predictors), spec


def missing_at_random(rng, sample, name, rate):
    """The log odds of a gap rise by 1 with each SD of the outcome, and with each SD of z."""
    amputation = Amputation(mechanism="weighted", weights={"y": 1, "z": 1})
    return ampute(sample, amputation, rate, name, rng).sample


def analyse(spec, completed, terms):
    """Terms × (estimate, se, lower, upper)."""
    analysis = RegressionAnalysis(completed.sample, spec, [])
    rows = {row["term"]: row for row in analysis.pool([analysis.fit(completed, [], full=False)], [])["estimates"]}
    return [[rows[term][column] for column in ("estimate", "se", "lower", "upper")] for term in terms]


def by_each_method(rng, spec, complete, amputed, methods, terms):
    """For the data before removal, and then each method: terms × (estimate, se, lower, upper)."""
    copies = [impute(amputed, method, getattr(method, "imputations", 1), rng, []) for method in methods]
    return [analyse(spec, completed, terms) for completed in (Completed(complete), *copies)]


def term_rows(results, names, highest_coverage=97):
    """A row for each term, from repetitions of `by_each_method`."""
    for (term, truth), own in zip(truth_of(names).items(), np.transpose(results, (2, 1, 0, 3)), strict=True):
        title = f"z beside {names[0]}" if term == "z" and len(names) == 1 else term.replace("=", ", level ")
        yield [title, *(judged(each, truth, highest_coverage) for each in own)]


def judged(results, truth, highest_coverage):
    """Bias and coverage as one cell, from repetitions × (estimate, se, lower, upper). A miss is in bold."""
    usable = np.isfinite(results).all(axis=1)
    measures = {name: np.array([value, mcse]) for name, value, mcse, _ in performance(truth, *results[usable].T)}
    bias, coverage = measures["relative_bias"], 100 * measures["coverage"]
    cells = [
        (with_error(*bias, signed=True), abs(bias[0]) < 5),
        (with_error(*coverage), 93 <= round(coverage[0], 1) <= highest_coverage),
    ]
    failed = f"; {np.sum(~usable)} failed" if not usable.all() else ""
    return " / ".join(text if met else f"**{text}**" for text, met in cells) + failed
