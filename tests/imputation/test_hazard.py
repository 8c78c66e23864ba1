"""Each row's own hazard, or expected count, as a predictor."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.imputation.chained.hazard import with_own_hazards
from engine.imputation.chained.plan import choose_models, plan
from engine.imputation.diagnostics import diagnose
from engine.study.methods import Cqi, Mice
from tests.imputation.data import KINDS, imputed, lacking, mixed_columns
from tests.studies import prepared_from, regression, study_on
from tests.validation import methods
from tests.validation.cohorts import analyse, missing_at_random, with_outcome


@pytest.mark.parametrize("model", ["cox", "poisson"])
def test_it_is_the_hazard_that_statsmodels_fits_without_the_variables_own_part(model):
    complete, _ = methods.cohort(np.random.default_rng(0), model, ["binary"])
    sample = complete.with_columns({"binary": lacking(complete.columns["binary"], slice(100))})
    extended, (target,) = with_own_hazards(sample, plan(sample, Mice(), choose_models(sample, Mice()), []))
    y, time, z, x = (complete.columns[name] for name in ("y", "time", "z", "binary"))
    if model == "cox":
        fit = sm.PHReg(time, np.c_[z, x - x.mean()], y).fit()
        expected = fit.baseline_cumulative_hazard_function[0](time) * np.exp(fit.params[0] * z)
    else:
        fit = sm.Poisson(y, np.c_[np.ones_like(z), z, x - x.mean()], exposure=time).fit(disp=0)
        expected = time * np.exp(fit.params[0] + fit.params[1] * z)
    assert np.median(np.abs(extended.columns[target.hazard.name] - expected)) < 0.03 * np.median(expected)


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.sampled_from(["cox", "poisson"]), st.sampled_from([Mice, Cqi]), st.booleans())
def test_every_kind_of_predictor_ends_complete_with_sites_and_strata(seed, model, method, stratified):
    rng = np.random.default_rng(seed)
    columns = mixed_columns(rng, 240)
    risk, columns["by"] = columns.pop("y") / 2, np.arange(240) % 2
    sample, _ = with_outcome(rng, model, columns, KINDS | {"by": "binary"}, risk, site="site")
    gaps = {name: lacking(columns[name], rng.random(240) < 0.3) for name in ("continuous", *KINDS)}
    gaps["continuous"][columns["site"] == 2] = np.nan
    sample = replace(sample.with_columns(gaps), strata=("by",) * stratified)
    completed = imputed(sample, method(iterations=2), 2)
    assert all(np.isfinite(completed.values(name)).all() for name in sample.columns)
    assert len(diagnose(completed, [])["imputation_models"]) == 4


def test_counts_without_follow_up_are_known_as_counts(tmp_path):
    rng = np.random.default_rng(1)
    z, x = rng.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], 30_000).T
    columns = {"y": rng.poisson(np.exp((x + z) / 2)), "x": x, "z": z}
    study = study_on(tmp_path, columns, analysis=regression(predictors=["x", "z"], model="poisson"))
    completed = imputed(missing_at_random(rng, prepared_from(study).whole, "x", 0.3), count=3)
    assert np.array(analyse(study.analysis, completed, ["x", "z"]))[:, 0] == pytest.approx([0.5, 0.5], rel=0.05)
