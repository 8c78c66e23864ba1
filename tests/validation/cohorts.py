"""Simulated cohorts with known coefficients, and their analysis by the product's own stages."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

from engine.analysis.regression.analysis import RegressionAnalysis
from engine.imputation.registry import impute
from engine.sample.assembly import with_model_columns
from engine.sample.completed import Completed
from engine.simulation.amputation import ampute
from engine.study.regression import Regression
from engine.study.simulation import Amputation
from tests.samples import make_sample
from tests.validation.harness import with_error

IMPUTATIONS = 10  # fewer than the default, which only adds a little noise to each estimate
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


def with_outcome(rng, model, columns, kinds, risk, sites=None, **roles):
    """A complete sample, and its regression on every column given."""
    predictors, rows = tuple(name for name in columns if name != roles.get("site")), len(risk)
    if model == "linear":
        columns = {"y": risk + rng.standard_normal(rows), **columns}
    elif model == "logistic":
        columns = {"y": rng.random(rows) < expit(risk - 0.8), **columns}
    elif model == "poisson":
        time = rng.uniform(0.2, 3, rows)
        columns = {"y": rng.poisson(time * np.exp(risk - 0.7)), **columns, "time": time}
    else:
        event, censoring = rng.exponential(size=rows) / np.exp(risk), rng.uniform(0, 1.5, rows)
        columns = {"y": event < censoring, **columns, "time": np.minimum(event, censoring)}
    time = "time" if "time" in columns else None
    spec = Regression(model=model, outcome="y", time=time, predictors=predictors, sites=sites)
    kinds = kinds | ({} if model in ("linear", "poisson") else {"y": "binary"})
    sample = make_sample(columns, kinds, spec=spec, imputed=predictors, **roles)
    return with_model_columns(sample, sample.model), spec


def missing_at_random(rng, sample, name, rate):
    """The log odds of a gap rise by 1 with each SD of the outcome, and with each SD of z."""
    amputation = Amputation(mechanism="weighted", weights={"y": 1, "z": 1})
    return ampute(sample, amputation, rate, name, rng).sample


def analyse(analysis, completed, terms):
    """Terms × (estimate, se, lower, upper)."""
    rows = {row["term"]: row for row in analysis.pool([analysis.fit(completed, [], full=False)], [])["estimates"]}
    return [[rows[term][column] for column in ("estimate", "se", "lower", "upper")] for term in terms]


def by_each_method(rng, spec, complete, amputed, methods, terms):
    """For the data before removal, and then each method: terms × (estimate, se, lower, upper)."""
    copies = [impute(amputed, method, getattr(method, "imputations", 1), rng, []) for method in methods]
    analysis = RegressionAnalysis(complete, spec, [])  # once, as in a run, so that every fit has the same knots
    return [analyse(analysis, completed, terms) for completed in (Completed(complete), *copies)]


def term_rows(results, names, highest_coverage=97):
    """A row for each term, from repetitions of `by_each_method`."""
    for (term, truth), own in zip(truth_of(names).items(), np.transpose(results, (2, 1, 0, 3)), strict=True):
        title = f"z beside {names[0]}" if term == "z" and len(names) == 1 else term.replace("=", ", level ")
        before, *others = own
        first = f"{_bias(before[:, 0] / truth - 1, 5)} / {coverage(before, truth, highest_coverage)}"
        yield [title, first, *(paired(each, before, truth, highest_coverage) for each in others)]


def paired(results, before, truth, highest_coverage=97):
    """Bias beyond that before removal, and coverage, from repetitions × (estimate, se, lower, upper)."""
    failed = np.sum(~np.isfinite(results).all(axis=1))
    cell = f"{excess_bias(results, before, truth)} / {coverage(results, truth, highest_coverage)}"
    return f"{cell}; {failed} failed" if failed else cell


def excess_bias(results, before, truth):
    return _bias((results[:, 0] - before[:, 0]) / truth, 3)


def _bias(errors, limit):
    """A figure outside its limit is in bold."""
    errors = 100 * errors[np.isfinite(errors)]
    text = with_error(errors.mean(), errors.std(ddof=1) / np.sqrt(len(errors)), signed=True)
    return text if abs(errors.mean()) < limit else f"**{text}**"


def coverage(results, truth, highest=97):
    _, _, lower, upper = results[np.isfinite(results).all(axis=1)].T
    covered = (lower <= truth) & (truth <= upper)
    text = f"{100 * covered.mean():.1f}"
    return text if 93 <= float(text) <= highest else f"**{text}**"
