"""A predictor that one of four sites never measured, in a two-stage logistic regression."""

from functools import partial

import numpy as np

from engine.study.methods import Cqi, Mice, Mvn, NoImputation
from tests.validation.cohorts import (
    COVARIATES,
    IMPUTATIONS,
    Z_EFFECT,
    by_each_method,
    term_rows,
    truth_of,
    with_outcome,
)
from tests.validation.harness import table

SIZES = (400, 300, 400, 400)  # the last site lacks the predictor
METHODS = {
    "Complete cases": NoImputation(),
    "MICE": Mice(imputations=IMPUTATIONS),
    "MVN": Mvn(imputations=IMPUTATIONS),
    "CQI": Cqi(imputations=IMPUTATIONS),
}
# SDs between sites: of the predictor's and z's means and the outcome's log odds, and of the effects as a share.
SHIFT, EFFECT_SPREAD = 0.3, 0.25


def four_sites(rng, name, differ):
    """The complete sample, and its regression: a common effect if the sites are alike, and else random effects."""
    site, covariate = np.repeat(np.arange(len(SIZES)), SIZES), COVARIATES[name]
    z_mean, shift, intercept, slope, z_slope = differ * rng.standard_normal((5, len(SIZES)))[:, site]
    z = SHIFT * z_mean + rng.standard_normal(len(site))
    values = covariate.draw(rng, z, SHIFT * shift)
    risk = covariate.effect(values) * (1 + EFFECT_SPREAD * slope) + Z_EFFECT * z * (1 + EFFECT_SPREAD * z_slope)
    columns, kinds = {name: values, "z": z, "site": site}, {name: covariate.kind}
    sites = "random" if differ else "common"
    return with_outcome(rng, "logistic", columns, kinds, risk + SHIFT * intercept, sites, site="site")


def without_last_site(sample, name):
    return sample.with_columns({name: np.where(sample.columns["site"] == len(SIZES) - 1, np.nan, sample.columns[name])})


def repetition(rng, name, differ, methods):
    sample, spec = four_sites(rng, name, differ)
    return by_each_method(rng, spec, sample, without_last_site(sample, name), methods, truth_of([name]))


def whole_site(differ, harness):
    rows = []
    for name in ("normal", "ordinal") if differ else ("normal", "log-normal", "ordinal"):
        results = harness.repeat(repetition, name, differ, tuple(METHODS.values()))
        rows += term_rows(results, [name], highest_coverage=100 if differ else 97)
    return table(["Term", "Before removal", *METHODS], rows)


PARTS = {"sites-alike": partial(whole_site, False), "sites-differ": partial(whole_site, True)}
