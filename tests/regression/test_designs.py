"""Sampling weights, clusters, strata and delayed entry, against figures stored from R's survey and survival."""

import json
from pathlib import Path

import numpy as np
import pytest

from engine.regression.covariance import SurveyDesign
from engine.regression.estimation import estimate
from engine.regression.registry import FAMILIES
from engine.regression.response import Response
from tests.analysis.regression.data import OUTCOMES, cohort

REFERENCE = Path(__file__).with_name("designs.json")
each_model = pytest.mark.parametrize("model", OUTCOMES)


def survey():
    """The last stratum has one cluster. Entries are tied with one another and with events."""
    columns, rng = {name: values * 1.0 for name, values in cohort().items()}, np.random.RandomState(2)
    stratum = rng.randint(0, 6, 600)
    return columns | {
        "age": (columns["age"] - 60) / 10,
        "stratum": stratum,
        "psu": rng.randint(0, 4, 600) * (stratum < 5),
        "household": np.arange(600) // 3,
        "weight": rng.uniform(1, 9, 600).round(1),
        "entry": np.floor(columns["years"] * rng.random_sample(600) * 2) / 2,
    }


DATA = survey()


def model_of(model, rows=slice(None), **parts):
    family, data = FAMILIES[model], {name: values[rows] for name, values in DATA.items()}
    x = np.array([[np.ones(len(data["age"])), data["age"], data["smoker"]]])[:, family.baseline_hazard :]
    time = None if family.time == "unused" else data["years"]
    response = Response(data[OUTCOMES[model]][None], time, **{part: data[name] for part, name in parts.items()})
    return family, x, response


def assert_agrees(model, case, x, response, **options):
    fit = estimate(FAMILIES[model].estimator(x, response), np.eye(x.shape[1]), **options)
    wanted = json.loads(REFERENCE.read_text())[model][case]
    assert fit.values[0] == pytest.approx(wanted["estimate"], rel=1e-5)
    assert np.sqrt(fit.variances[0]) == pytest.approx(wanted["se"], rel=2e-4)


@each_model
def test_a_stratified_survey_with_a_lonely_cluster(model):
    _, x, response = model_of(model, sampling_weights="weight")
    design = SurveyDesign(DATA["psu"], DATA["stratum"])
    assert_agrees(model, "survey", x, response, survey=design)
    assert design.df == 21 - 6


@each_model
def test_clustered_errors(model):
    _, x, response = model_of(model)
    assert_agrees(model, "clustered", x, response, survey=SurveyDesign(DATA["household"]))


@each_model
def test_robust_errors_with_weights_are_those_of_one_row_a_cluster(model):
    family, x, response = model_of(model, sampling_weights="weight")
    robust, clustered = (
        estimate(family.estimator(x, response), np.eye(x.shape[1]), **options).variances
        for options in ({"robust": True}, {"survey": SurveyDesign(np.arange(600))})
    )
    small_sample = 600 / 597 if model == "linear" else 1
    assert robust / small_sample == pytest.approx(clustered * 599 / 600)


@each_model
def test_clusters_outside_a_subpopulation_still_count(model):
    inside = (DATA["grade"] > 0) & (DATA["psu"] < 3)
    order = np.argsort(~inside, kind="stable")
    design = SurveyDesign(DATA["psu"][order], DATA["stratum"][order])
    _, x, response = model_of(model, inside, sampling_weights="weight")
    assert_agrees(model, "subpopulation", x, response, survey=design)


@pytest.mark.parametrize(("case", "robust"), [("delayed", False), ("delayed_weighted", True)])
def test_delayed_entry_within_strata(case, robust):
    _, x, response = model_of("cox", entry="entry", strata="site", **({"sampling_weights": "weight"} if robust else {}))
    assert_agrees("cox", case, x, response, robust=robust)


def test_the_log_density_uses_breslows_hazard_while_at_risk_with_efrons_ties():
    family, x, response = model_of("cox", entry="entry", strata="site", sampling_weights="weight")
    linear = np.array([0.4, 0.6]) @ x
    density = family.distribution(response, linear, np.random.default_rng(0)).log_density(linear, np.arange(600))
    start, end, weight, risk = DATA["entry"], DATA["years"], DATA["weight"], np.exp(linear[0])
    at_risk = (start < end[:, None]) & (end[:, None] <= end) & (DATA["site"] == DATA["site"][:, None])
    died = DATA["died"] > 0
    tied = at_risk & (end[:, None] == end) & died
    # The k-th of d tied events meets a risk set from which k/d of each of them has gone.
    share = at_risk - tied * (np.tril(tied, -1).sum(axis=1) / np.maximum(tied.sum(axis=1), 1))[:, None]
    steps = died * (tied @ weight) / np.maximum(tied.sum(axis=1), 1) / (share @ (weight * risk))
    assert density[0] == pytest.approx(died * linear[0] - steps @ share * risk)
    with pytest.raises(NotImplementedError):
        family.distribution(response, linear, None).simulate(linear, np.arange(600), None)


if __name__ == "__main__":
    import pandas as pd

    print(pd.DataFrame(DATA).to_csv(index=False))
