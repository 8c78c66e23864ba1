"""Against R's stored figures, and against statsmodels."""

import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special

from tests.analysis.regression.data import OUTCOMES, Outcome, cohort, imputed_copies, setting

R = json.loads(Path(__file__).with_name("reference.json").read_text())
each_model = pytest.mark.parametrize("model", OUTCOMES)


def assert_agrees(outcome, figures):
    for name, expected in figures.items():
        table = "heterogeneity" if name in ("q", "tau2", "i2") else "estimates"
        found = np.multiply(outcome.column(name, table), 100 if name == "i2" else 1)
        assert found == pytest.approx(expected, rel=2e-4, abs=1e-7), name


@each_model
@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("plain", {}),
        ("robust", {"robust": True, "site": "site"}),
        ("interaction", {"interactions": [{"variable": "age", "by": "grade"}]}),
        ("common", {"sites": "common"}),
        ("random", {"sites": "random"}),
    ],
)
def test_complete_data_agree_with_r(model, case, options):
    assert_agrees(Outcome(*setting(cohort(), model, **options)), R[model][case])


@each_model
def test_pooling_and_d1_agree_with_mice(model):
    outcome = Outcome(*imputed_copies(model))
    assert_agrees(outcome, R[model]["pooled"])
    test = outcome.row("tests", "grade")
    assert test["df1"] == 3
    assert {name: test[name] for name in R[model]["d1"]} == pytest.approx(R[model]["d1"], rel=1e-3)


@pytest.mark.parametrize("sites", ["common", "random"])
def test_sites_and_imputations_are_combined_in_the_stated_order(sites):
    assert_agrees(Outcome(*imputed_copies("poisson", sites=sites)), R["imputed_sites"][sites])


def matrix(columns):
    return sm.add_constant(np.column_stack([columns["smoker"], *(columns["grade"] == k for k in (1, 2, 3))]) * 1.0)


@pytest.mark.parametrize(("model", "family"), [("logistic", sm.families.Binomial), ("poisson", sm.families.Poisson)])
def test_robust_errors_survive_collapsing_into_patterns(model, family):
    columns = cohort()
    columns["visits"] = columns["died"]
    del columns["years"]
    expected = sm.GLM(columns["died"] * 1.0, matrix(columns), family()).fit(cov_type="HC0")
    outcome = Outcome(*setting(columns, model, ("smoker", "grade"), kinds={"visits": "binary"}, robust=True))
    assert_agrees(outcome, {"estimate": expected.params, "se": expected.bse})


def test_cox_without_ties_agrees_with_statsmodels():
    columns = cohort(300)
    columns["years"] = columns["years"] + np.random.default_rng(0).random(300)
    expected = sm.PHReg(columns["years"], matrix(columns)[:, 1:], columns["died"], ties="efron").fit()
    outcome = Outcome(*setting(columns, "cox", ("smoker", "grade")))
    assert_agrees(outcome, {"estimate": expected.params, "se": expected.bse})


def test_a_linear_test_of_complete_data_is_the_usual_f():
    columns = cohort(40)
    expected = sm.OLS(columns["score"], matrix(columns)).fit()
    outcome = Outcome(*setting(columns, "linear", ("smoker", "grade")))
    assert outcome.column("p") == pytest.approx(expected.pvalues)
    assert outcome.row("tests", "grade")["p"] == pytest.approx(float(expected.f_test(np.eye(5)[2:]).pvalue))


def test_firth_adds_a_half_to_each_cell_of_a_table():
    columns = {"smoker": [0] * 20 + [1] * 10, "died": [1] * 6 + [0] * 24}
    outcome = Outcome(*setting(columns, predictors=("smoker",), firth=True))
    assert outcome["smoker=1"]["estimate"] == pytest.approx(np.log(0.5 / 10.5 / (6.5 / 14.5)), abs=1e-5)


def test_firth_maximises_the_penalised_likelihood_under_complete_separation():
    age = np.linspace(-2, 3, 25)
    x, died = sm.add_constant(age), age > 0.5

    def information(b):
        return x.T * special.expit(x @ b) * special.expit(-x @ b) @ x

    def loss(b):
        return -special.log_expit((2 * died - 1) * (x @ b)).sum() - np.linalg.slogdet(information(b))[1] / 2

    best = optimize.minimize(loss, [0, 1], method="Nelder-Mead", options={"xatol": 1e-8, "fatol": 1e-13}).x
    outcome = Outcome(*setting({"age": age, "died": died}, predictors=("age",), firth=True))
    assert_agrees(outcome, {"estimate": best, "se": np.sqrt(np.diag(np.linalg.inv(information(best))))})
