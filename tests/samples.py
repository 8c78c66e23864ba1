"""Small samples built straight from arrays, for tests of single stages."""

from dataclasses import replace

import numpy as np

from engine.cohort.variable import Variable
from engine.regression.registry import proposed_family
from engine.sample.sample import Sample
from engine.study.regression import Regression


def make_sample(columns, kinds=None, outcome=None, time=None, spec=None, strata=(), **roles):
    """Categorical columns hold level indices, and their levels are named "0", "1" and so on.

    Its model is `spec` or, given an `outcome`, the usual regression of that on the other columns, in which
    the first predictor interacts with the `strata`.
    """
    columns = {name: np.array(values, dtype=float) for name, values in columns.items()}
    variables = {}
    for name, values in columns.items():
        kind = (kinds or {}).get(name, "nominal" if name == roles.get("site") else "continuous")
        count = 0 if kind == "continuous" else 2 if kind == "binary" else int(np.nanmax(values)) + 1
        variables[name] = Variable(name, kind, tuple(map(str, range(count))), tuple(map(float, range(count))))
        values.flags.writeable = False
    fixed = {roles.get("site"), roles.get("group"), spec.time if spec else time}
    roles.setdefault("imputed", tuple(name for name in columns if name not in fixed))
    roles.setdefault("predictors", tuple(name for name in columns if name != roles.get("site")))
    sample = Sample(variables, columns, np.arange(len(next(iter(columns.values())))), **roles)
    if outcome and not spec:
        binary = variables[outcome].categorical
        family = "poisson" if time and not binary else proposed_family("linear", binary=binary, timed=bool(time))
        apart = {outcome, *fixed, *sample.auxiliaries}
        derived = {each.name for each in sample.derivations if time in each.inputs}
        predictors = tuple(name for name in sample.predictors if name not in apart | derived)
        interactions = [{"variable": predictors[0], "by": by} for by in strata]
        spec = Regression(model=family, outcome=outcome, time=time, predictors=predictors, interactions=interactions)
    return replace(sample, model=sample.analysis_model(spec)) if spec else sample
