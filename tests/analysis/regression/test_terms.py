"""Curves and interactions of any predictors, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm

from tests.analysis.regression.data import OUTCOMES, Outcome, cohort, numbers, resampled, setting, with_gaps

PREDICTORS = ("age", "weight", "smoker")
PAIRS = [{"variable": "age", "by": "weight"}, {"variable": "smoker", "by": "age"}]


def weighed(rows=600):
    return cohort(rows) | {"weight": np.random.RandomState(5).normal(7, 1.2, rows).round(2)}


def raw_columns(names, values):
    """Each term, worked out from its name."""
    parts = {"intercept": 1, "smoker=1": values["smoker"]}
    parts |= {name + power: values[name] ** k for name in ("age", "weight") for power, k in (("", 1), ("^2", 2))}
    ones = np.ones(np.shape(values["age"]))
    return np.array([np.prod([parts[part] * ones for part in name.split(":")], axis=0) for name in names]).T


def reference_fit(model, columns, names):
    """Coefficients and their covariance. Columns are made orthogonal for the fit, as raw powers defeat it."""
    x, y = raw_columns(names, columns), columns[OUTCOMES[model]] * 1.0
    q, r = np.linalg.qr(x - x.mean(axis=0) if model == "cox" else x)
    if model == "cox":
        fit = sm.PHReg(columns["years"], q, y, ties="efron").fit()
    elif model == "poisson":
        fit = sm.GLM(y, q, sm.families.Poisson(), exposure=columns["years"]).fit()
    else:
        fit = (sm.OLS if model == "linear" else sm.Logit)(y, q).fit(disp=0)
    back = np.linalg.inv(r)
    return back @ fit.params, back @ fit.cov_params() @ back.T


@pytest.mark.parametrize("model", OUTCOMES)
@pytest.mark.parametrize("squares", [[], ["age"], ["age", "weight"]])
def test_terms_tests_and_contrasts_agree_with_statsmodels(model, squares):
    columns = weighed()
    outcome = Outcome(*setting(columns, model, PREDICTORS, squares=squares, interactions=PAIRS))
    names = outcome.column("term")
    point, covariance = reference_fit(model, columns, names)
    errors = np.sqrt(np.diag(covariance))
    assert outcome.column("estimate") / errors == pytest.approx(point / errors, abs=1e-4)
    assert outcome.column("se") == pytest.approx(errors, rel=5e-4)

    products = [name for name in names if ":weight" in name]
    assert products == ["age:weight", "age^2:weight", "age:weight^2", "age^2:weight^2"][: 2 ** len(squares)]
    for test, terms in {"age:weight": products, **({"age": ["age", "age^2"]} if squares else {})}.items():
        own = [names.index(term) for term in terms]
        wald = point[own] @ np.linalg.solve(covariance[np.ix_(own, own)], point[own])
        assert outcome.row("tests", test)["statistic"] == pytest.approx(wald / len(own), rel=2e-3)

    weight, median = np.percentile(columns["weight"], 75), np.median(columns["age"])
    where = {"percentile": 90} if squares else {}
    found = outcome.row("contrasts", "age", by="weight", by_level=f"{weight:.6g}", **where)
    ages = np.array([median, np.percentile(columns["age"], 90) if squares else median + 1])
    (change,) = np.diff(raw_columns(names, {"age": ages, "weight": weight, "smoker": 0}), axis=0)
    assert (found["estimate"], found["se"]) == pytest.approx(
        (change @ point, np.sqrt(change @ covariance @ change)), rel=1e-3
    )


@pytest.mark.parametrize("sites", [None, "common", "random"])
@pytest.mark.parametrize("origin", [1900, 1e7])
def test_a_curve_does_not_depend_on_its_origin(sites, origin):
    columns = weighed()
    options = {"squares": ["age"], "interactions": PAIRS[:1], "sites": sites}
    plain, moved = (
        Outcome(*setting(columns | {"age": columns["age"] + each}, "linear", ("age", "weight"), **options))
        for each in (0, origin)
    )
    assert not moved.failed()
    for table, name in (("contrasts", "estimate"), ("contrasts", "se"), ("tests", "p")):
        assert moved.column(name, table) == pytest.approx(plain.column(name, table), rel=1e-4)
    for term in ("age^2", "age^2:weight"):
        assert numbers(moved[term]) == pytest.approx(numbers(plain[term]), rel=1e-4, nan_ok=True)


def test_a_far_origin_does_not_hide_that_the_intercept_is_aliased():
    columns = cohort()
    columns |= {"age": columns["age"] + 1e5, "grade": np.maximum(columns["grade"], 1)}
    outcome = Outcome(*setting(columns, "linear", ("age", "grade"), squares=["age"]))
    assert outcome.failed() == {"intercept", "grade=1", "grade=2", "grade=3"}


@pytest.mark.parametrize("model", OUTCOMES)
@pytest.mark.parametrize("gaps", [("age", "weight", "smoker"), ("smoker",)])
def test_incomplete_variables_give_the_mean_of_their_completed_fits(model, gaps):
    columns = weighed()
    for k, name in enumerate(gaps):
        columns = with_gaps(columns, name, slice(k, None, 4 + k))
    pairs = [PAIRS[0], {"variable": "age", "by": "smoker"}]
    sample, spec = setting(columns, model, PREDICTORS, squares=["age"], interactions=pairs)
    completed = resampled(sample, 4)
    outcome = Outcome(completed, spec)
    filled = (columns | {name: completed.values(name)[k] for name in gaps} for k in range(4))
    mean = np.mean([reference_fit(model, each, outcome.column("term"))[0] for each in filled], axis=0)
    assert np.abs((outcome.column("estimate") - mean) / outcome.column("se")).max() < 1e-4


def test_a_spline_of_an_incomplete_variable_has_knots_from_its_observed_values():
    columns = with_gaps(cohort(), "age", slice(0, None, 3))
    sample, spec = setting(columns, "linear", ("age",), splines={"age": 3})
    first, middle, last = knots = np.nanquantile(columns["age"], [0.1, 0.5, 0.9])
    assert sample.model.record().knots["age"] == pytest.approx(knots)
    completed = resampled(sample, 1)
    (age,) = completed.values("age")
    cubes = np.maximum(age - knots[:, None], 0) ** 3
    bend = [1, (first - last) / (last - middle), (middle - first) / (last - middle)] @ cubes / (last - first) ** 2
    fit = sm.OLS(columns["score"], sm.add_constant(np.column_stack([age, bend]))).fit()
    assert Outcome(completed, spec).column("estimate") == pytest.approx(fit.params)


def test_an_interaction_that_cannot_be_estimated_says_why():
    columns = with_gaps(weighed(), "smoker", slice(0, None, 5))
    columns["age"] = np.where(columns["smoker"] == 0, columns["age"], 50)
    sample, spec = setting(columns, "linear", ("age", "smoker"), interactions=[{"variable": "age", "by": "smoker"}])
    assert Outcome(resampled(sample, 3), spec)["age:smoker=1"]["reason"] == "“age” within “smoker” does not vary."

    inverse = weighed() | {"weight": 400 / cohort()["age"]}
    outcome = Outcome(*setting(inverse, "linear", ("age", "weight"), interactions=PAIRS[:1]))
    assert outcome.failed() == {"intercept", "age:weight"}
    assert outcome["age:weight"]["reason"].startswith("“age” with “weight” cannot be told apart")


def test_a_product_never_observed_in_one_level_rests_on_imputation_alone():
    columns = cohort()
    columns = with_gaps(with_gaps(columns, "age", columns["smoker"] == 1), "smoker", slice(0, None, 5))
    sample, spec = setting(columns, "linear", ("age", "smoker"), interactions=[{"variable": "age", "by": "smoker"}])
    assert "imputation alone" in Outcome(resampled(sample, 3), spec)["age:smoker=1"]["reason"]
