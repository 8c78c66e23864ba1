"""Each imputation method, with covariates of every kind missing at random, in three analyses."""

from functools import partial

import numpy as np

from engine.study.methods import HotDeck, Mice, Mvn, NoImputation
from tests.validation.cohorts import (
    COVARIATES,
    IMPUTATIONS,
    Z_EFFECT,
    by_each_method,
    missing_at_random,
    term_rows,
    truth_of,
    with_outcome,
)
from tests.validation.harness import table

ROWS = 1000
MODELS = ("linear", "logistic", "cox")
METHODS = {
    "Complete cases": NoImputation(),
    "MICE": Mice(imputations=IMPUTATIONS),
    "Textbook MICE": Mice(imputations=IMPUTATIONS, compatible=False),
    "Hot deck": HotDeck(imputations=IMPUTATIONS),
    "MVN": Mvn(imputations=IMPUTATIONS),
}
TOGETHER = ("log-normal", "binary", "ordinal")


def cohort(rng, model, names):
    z = rng.standard_normal(ROWS)
    columns = {name: COVARIATES[name].draw(rng, z) for name in names}
    risk = Z_EFFECT * z + sum(COVARIATES[name].effect(columns[name]) for name in names)
    return with_outcome(rng, model, columns | {"z": z}, {name: COVARIATES[name].kind for name in names}, risk)


def repetition(rng, model, names, methods):
    complete, spec = cohort(rng, model, names)
    amputed = complete
    for name in names:
        amputed = missing_at_random(rng, amputed, name, 0.3)
    return by_each_method(rng, spec, complete, amputed, methods, truth_of(names))


def without_half_of_the_cases(rng, name, methods):
    complete, spec = cohort(rng, "logistic", [name])
    lost = (complete.columns["y"] == 1) & (rng.random(ROWS) < 0.5)
    amputed = complete.with_columns({name: np.where(lost, np.nan, complete.columns[name])})
    return by_each_method(rng, spec, complete, amputed, methods, truth_of([name]))


def one_at_a_time(model, harness):
    rows = []
    for name in COVARIATES:
        rows += term_rows(harness.repeat(repetition, model, (name,), tuple(METHODS.values())), [name])
    return table(["Term", "Before removal", *METHODS], rows)


def half_of_the_cases(harness):
    results = harness.repeat(without_half_of_the_cases, "log-normal", tuple(METHODS.values()))
    return table(["Term", "Before removal", *METHODS], term_rows(results, ["log-normal"]))


def beyond(harness):
    """The default alone, with several incomplete predictors, and with counts."""
    rows = []
    for model, names in (("cox", TOGETHER), ("poisson", ("normal",)), ("poisson", ("binary",))):
        results = harness.repeat(repetition, model, names, (NoImputation(), METHODS["MICE"]))
        rows += [[model.capitalize(), *row] for row in term_rows(results, names)]
    return table(["Analysis", "Term", "Before removal", "Complete cases", "MICE"], rows)


PARTS = {model: partial(one_at_a_time, model) for model in MODELS} | {"cases": half_of_the_cases, "beyond": beyond}
