import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from engine.cohort.cohort import open_cohort
from engine.run.runner import run_study
from tests.analysis.regression.data import Outcome, cohort, imputed_copies, setting
from tests.studies import regression, study_on


def contrasts_of(folder, columns, analysis, **keys):
    study = study_on(folder, columns, analysis=analysis, methods=[{"kind": "none"}], **keys)
    return run_study(study, open_cohort(study), workers=1).tables["contrasts"]


def test_a_curve_within_each_level_agrees_with_statsmodels(tmp_path):
    columns = cohort()
    pair = {"variable": "age", "by": "smoker"}
    found = contrasts_of(
        tmp_path, columns, regression("score", ("age", "smoker"), squares=["age"], interactions=[pair])
    )
    fit, median = smf.ols("score ~ (age + I(age**2)) * smoker", pd.DataFrame(columns)).fit(), np.median(columns["age"])
    high = np.percentile(columns["age"], 95)
    change = [high - median, high**2 - median**2]
    for row, weights in (
        (found.query("percentile == 95 and by_level == '0'"), [0, *change, 0, 0, 0]),
        (found.query("percentile == 95 and by_level == '1'"), [0, *change, 0, *change]),
        (found.query("term == 'smoker=1'"), [0, 0, 0, 1, median, median**2]),
    ):
        wanted = fit.t_test(weights)
        assert row[["estimate", "lower", "upper"]].to_numpy()[0] == pytest.approx(
            [*wanted.effect, *wanted.conf_int()[0]]
        )


@pytest.mark.parametrize("sites", ["common", "random"])
def test_a_curve_over_sites_does_not_depend_on_the_origin(tmp_path, sites):
    columns = cohort()
    columns["age"] += 8 * columns["site"]
    analysis = regression("score", ("age",), squares=["age"], sites=sites)
    plain, moved = (
        contrasts_of(tmp_path, columns | {"age": columns["age"] + origin}, analysis, data={"site": "site"})
        for origin in (0, 1900)
    )
    assert moved[["estimate", "se"]].to_numpy() == pytest.approx(plain[["estimate", "se"]].to_numpy(), rel=1e-4)


@pytest.mark.parametrize("model", ["linear", "cox"])
def test_the_effect_within_the_reference_level_is_the_pooled_main_effect(model):
    outcome = Outcome(*imputed_copies(model, interactions=[{"variable": "grade", "by": "smoker"}]))
    within = outcome.row("contrasts", "grade=2", by_level="0")
    assert [within[name] for name in ("estimate", "se", "fmi")] == pytest.approx(
        [outcome["grade=2"][name] for name in ("estimate", "se", "fmi")]
    )


def test_a_level_without_events_fails_alone():
    columns = cohort()
    columns["died"] &= ~((columns["grade"] == 3) & (columns["smoker"] == 1))
    outcome = Outcome(*setting(columns, interactions=[{"variable": "smoker", "by": "grade"}]))
    rows = [outcome.row("contrasts", "smoker=1", by_level=level) for level in "0123"]
    assert [np.isnan(row["estimate"]) for row in rows] == [False, False, False, True]
    assert "separation" in rows[3]["reason"]
