"""What cannot be estimated has a reason and no number; everything else keeps its estimate."""

import numpy as np
import pytest
from scipy.optimize import linprog

from engine.sample.completed import Completed
from tests.analysis.regression.data import OUTCOMES, PREDICTORS, Outcome, cohort, numbers, resampled, setting, with_gaps

each_model = pytest.mark.parametrize("model", OUTCOMES)
GRADES = {"grade=1", "grade=2", "grade=3"}


def without_events(columns, rows):
    return columns | {name: np.where(rows, 0, columns[name]) for name in ("died", "visits")}


def only(columns, rows):
    return {name: values[rows] for name, values in columns.items()}


def small_cohort(rng):
    rows = rng.choice([10, 20, 60])
    age, smoker = rng.normal(60, 10, rows).round(rng.choice([-1, 1])), rng.random(rows) < 0.3
    died = np.append([True, False], rng.logistic(size=rows - 2) < rng.choice([0, 0.2]) * (age[2:] - 60) - 1)
    grade = np.append(3, rng.choice(4, rows - 1, p=rng.dirichlet([2] * 4)))
    years, visits = rng.integers(1, 30, rows), died * rng.integers(1, 4, rows)
    return {"age": age, "smoker": smoker, "grade": grade, "died": died, "years": years, "visits": visits}


def unbounded_terms(columns, model):
    """By linear programming: the coefficients that can move for ever without lowering the likelihood."""
    died, years = columns["died"], columns["years"]
    x = np.column_stack([years * 0 + 1, columns["age"], columns["smoker"], columns["grade"][:, None] == [1, 2, 3]])
    if model == "cox":
        rising = np.vstack([x[row] - x[years >= years[row]] for row in np.flatnonzero(died)])[:, 1:]
    else:
        rising = x * (2 * died - 1)[:, None] if model == "logistic" else np.vstack([-x, x[died]])

    def moves(direction):
        return linprog(direction, -rising, np.zeros(len(rising)), bounds=(-1, 1)).fun < -1e-7

    return [moves(axis) or moves(-axis) for axis in np.eye(rising.shape[1])]


@pytest.mark.parametrize("model", ["logistic", "poisson", "cox"])
def test_exactly_the_unbounded_terms_fail(model):
    rng, mixed = np.random.default_rng(5), 0
    for _ in range(25):
        columns = small_cohort(rng)
        outcome, expected = Outcome(*setting(columns, model)), unbounded_terms(columns, model)
        assert [bool(reason) for reason in outcome.column("reason")] == expected
        assert np.isnan(outcome.column("estimate")).tolist() == expected
        mixed += 0 < sum(expected) < len(expected)
    assert mixed >= 5


@pytest.mark.parametrize("model", ["logistic", "poisson", "cox"])
def test_other_terms_keep_the_estimates_of_the_rows_that_are_not_separated(model):
    columns = cohort()
    outcome = Outcome(*setting(without_events(columns, columns["grade"] == 3), model))
    rest = Outcome(*setting(only(columns, columns["grade"] < 3), model))
    assert outcome.failed() == {"grade=3"}
    assert "separation" in outcome["grade=3"]["reason"]
    assert ("Firth" in outcome.notes("not-estimable")) == (model == "logistic")
    assert outcome.row("tests", "grade")["reason"]
    for name in ("estimate", "se"):
        assert outcome.column(name)[:-1] == pytest.approx(rest.column(name), rel=1e-4)


def test_one_separated_row_among_many_is_found():
    columns = cohort(60_000)
    columns["grade"] = np.append(0, np.maximum(columns["grade"][1:], 1))
    assert Outcome(*setting(columns), full=False).failed() == {"intercept", *GRADES}


def test_a_wild_value_or_a_rare_event_is_not_taken_for_separation():
    columns = cohort()
    wild = np.where(np.arange(600) == columns["died"].argmax(), 999_999, columns["age"])
    outcome, plain = Outcome(*setting(columns | {"age": wild})), Outcome(*setting(columns))
    assert outcome["age"]["estimate"] == pytest.approx(plain["age"]["estimate"], rel=0.05)
    rare = cohort(50_000) | {"died": np.arange(50_000) < 2}
    assert not Outcome(*setting(rare, predictors=("age",)), full=False).failed()


def test_no_events_among_the_exposed_in_three_of_twenty_imputations():
    died = np.array([1] * 10 + [0] * 30 + [0] * 10 + [1])
    sample, spec = setting({"smoker": [0] * 40 + [1] * 10 + [np.nan], "died": died}, predictors=("smoker",))
    outcome = Outcome(Completed(sample, 20, {"smoker": (np.arange(20) >= 3)[:, None] * 1}, imputed=True), spec)
    assert np.isnan([outcome["smoker=1"][name] for name in ("estimate", "se", "lower", "upper", "p")]).all()
    for text in (outcome["smoker=1"]["reason"], outcome.notes("not-estimable")):
        assert "3 of 20 imputations" in text
        assert "“smoker”" in text
    assert outcome.failed() == {"smoker=1"}


@each_model
def test_collinear_predictors_fail_and_the_rest_stand(model):
    columns = cohort()
    outcome = Outcome(*setting(columns | {"months": columns["age"] * 12}, model, (*PREDICTORS, "months")))
    assert outcome.failed() == {"age", "months"}
    assert "collinearity" in outcome["months"]["reason"]
    without = Outcome(*setting(columns, model))
    assert numbers(outcome["smoker=1"]) == pytest.approx(numbers(without["smoker=1"]), rel=1e-4, nan_ok=True)


@each_model
def test_a_property_of_the_site_cannot_be_told_from_the_site(model):
    columns = cohort()
    outcome = Outcome(*setting(columns | {"age": 0.1 + columns["site"] / 3}, model, site="site"))
    assert "age" in outcome.failed()
    assert not outcome.failed() & {"smoker=1", *GRADES}


def test_an_exact_fit_has_no_errors_to_report():
    columns = cohort()
    assert "exactly" in Outcome(*setting(columns | {"score": 2 * columns["age"]}, "linear"))["age"]["reason"]


@each_model
def test_no_complete_case(model):
    outcome = Outcome(*setting(with_gaps(cohort(), "age", slice(None)), model))
    assert set(outcome.column("reason")) == {"There are no values of “age”."}


def test_a_derived_value_that_does_not_exist_fails_its_imputation():
    completed = resampled(setting(with_gaps(cohort(), "age", slice(5)))[0], 4)
    completed.draws["age"][2, 0] = np.inf
    assert Outcome(completed, setting(cohort())[1])["age"]["reason"].startswith("In 1 of 4 imputations, a derived")


@pytest.mark.parametrize("model", ["logistic", "poisson", "cox"])
@pytest.mark.parametrize("sites", ["common", "random"])
def test_one_of_five_sites_has_no_events(model, sites):
    columns = cohort(1000, 5)
    outcome = Outcome(*setting(without_events(columns, columns["site"] == 4), model, sites=sites, firth=True))
    others = Outcome(*setting(only(columns, columns["site"] < 4), model, sites=sites, firth=True))
    assert numbers(outcome["age"]) == pytest.approx(numbers(others["age"]), rel=1e-4, nan_ok=True)
    assert outcome.row("sites", "age", site="4")["reason"] == "There are no events."
    assert outcome.notes("sites-combined") == "The result rests on 4 of 5 sites."
    assert outcome.notes("site-left-out") == "Site “4” is left out of the combined estimates: there are no events."
    assert (outcome.row("heterogeneity", "age")["sites"], outcome.row("heterogeneity", "age")["sites_in_all"]) == (4, 5)


def test_in_one_model_a_site_with_no_events_loses_only_its_own_term():
    columns = cohort()
    outcome = Outcome(*setting(without_events(columns, columns["site"] == 2), site="site"))
    assert outcome.failed() == {"site=2"}
    assert 0.5 < outcome["AUC"]["estimate"] < 1


@each_model
@pytest.mark.parametrize("rows", [1, 4, 9])
def test_a_site_with_a_handful_of_rows_is_left_out(model, rows):
    columns = cohort()
    columns["site"] = np.where(np.arange(600) < rows, 4, columns["site"])
    outcome = Outcome(*setting(columns, model, ("age", "smoker", "grade"), sites="common"))
    assert outcome["age"]["n"] == 600 - rows
    assert outcome.notes("site-left-out").count("“4”") == 1


@each_model
@pytest.mark.parametrize(("absent", "lost"), [(2, {"grade=2"}), (0, GRADES)])
def test_a_level_absent_from_a_site(model, absent, lost):
    columns = cohort()
    outcome = Outcome(
        *setting(only(columns, (columns["site"] != 1) | (columns["grade"] != absent)), model, sites="common")
    )
    failed = {row["term"] for row in outcome.tables["sites"] if row["reason"]}
    assert failed - {"intercept"} == lost
    assert ("the reference level" if absent == 0 else "this level") in outcome.notes("site-term-left-out")
    assert not outcome.failed()
    assert outcome.row("tests", "grade")["df1"] == 3
    assert np.nansum([row["weight"] for row in outcome.tables["sites"] if row["term"] == "grade=2"]) == pytest.approx(1)


def test_a_site_that_never_measured_a_variable():
    columns = cohort()
    sample, spec = setting(with_gaps(columns, "smoker", columns["site"] == 3), sites="random")
    random = Outcome(resampled(sample, 5), spec)
    measuring = Outcome(*setting(only(columns, columns["site"] < 3), sites="random"))
    assert random["smoker=1"]["se"] == pytest.approx(measuring["smoker=1"]["se"], rel=1e-3)
    assert (random["smoker=1"]["df"], random["age"]["df"]) == (2, 3)
    assert "never measured" in random.notes("site-term-left-out")
    common = Outcome(resampled(sample, 5), spec.model_copy(update={"sites": "common"}))
    assert common.row("sites", "smoker=1", site="3")["weight"] > 0
    assert "no values of “smoker”" in Outcome(sample, spec).notes("site-left-out")


@pytest.mark.parametrize("sites", ["common", "random"])
def test_one_site_alone_has_no_heterogeneity(sites):
    outcome = Outcome(*setting(cohort(sites=1), "linear", sites=sites))
    assert outcome["age"] == pytest.approx(Outcome(*setting(cohort(sites=1), "linear"))["age"], nan_ok=True)
    row = outcome.row("heterogeneity", "age")
    assert np.isnan([row["q"], row["i2"], row["tau2"]]).all()
    assert row["reason"]
    assert outcome.notes("one-site")


def test_causes_read_the_same_in_any_order_of_sites():
    columns = cohort(sites=2)
    reasons = {
        Outcome(*setting(columns | {"died": columns["site"] == site}, sites="common"))["age"]["reason"]
        for site in (0, 1)
    }
    assert reasons == {"No site can estimate it: everyone has the event; or there are no events."}


def test_few_sites_are_warned_of_and_the_interval_is_named():
    outcome = Outcome(*setting(cohort(sites=2), sites="random"))
    assert "too few" in outcome.notes("few-sites")
    assert outcome.row("heterogeneity", "age")["interval"] == "Hartung–Knapp"


@each_model
@pytest.mark.parametrize("sites", [None, "common", "random"])
def test_any_small_imputed_study_gives_a_number_or_a_reason(model, sites):
    rng = np.random.default_rng(2)
    for seed in range(8):
        columns = cohort(int(rng.choice([12, 40, 90])), 3, seed)
        for name in PREDICTORS:
            columns = with_gaps(columns, name, 1 + np.flatnonzero(rng.random(len(columns["age"]) - 1) < 0.15))
        sample, spec = setting(columns, model, site="site", sites=sites, robust=seed % 2, firth=seed % 3 == 0)
        for name, rows in Outcome(resampled(sample, 4), spec).tables.items():
            for row in rows:
                number = row["estimate"] + row["se"] if "se" in row else row["p"]
                assert np.isnan(number) == bool(row["reason"]), (name, row)
                assert not row.get("se", 0) > 200


def test_losing_many_sites_to_separation_is_a_warning():
    columns = cohort()
    assert not Outcome(*setting(columns, sites="common")).notes("sites-separated")
    columns["died"] &= ~((columns["smoker"] == 1) & (columns["site"] < 2))
    said = Outcome(*setting(columns, sites="common")).notes("sites-separated")
    assert said.startswith("For “smoker=1”, a quarter or more")
    assert "Firth" in said
    assert not Outcome(*setting(columns, sites="common", firth=True)).notes("sites-separated")
