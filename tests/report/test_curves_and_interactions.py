"""What the report says of incomplete numbers that bend or interact."""

from functools import cache

import numpy as np
import pytest

from tests.report import runs
from tests.studies import regression

TEXTBOOK = runs.MICE | {"name": "textbook MICE", "compatible": False}


@cache
def two_numbers(term=None):
    return runs.run(
        runs.cohort(gaps=("age", "bmi")),
        analysis=runs.logistic("age", "bmi", interactions=[{"variable": "age", "by": "bmi"}], crude=True),
        methods=[runs.NONE, runs.MICE],
        sensitivity={"variable": "age", "shifts": [-5, 0, 5], "term": term},
    )


@cache
def compared():
    analysis = regression("died", ("bmi", "age"), "cox", time="years", splines={"bmi": 3})
    return runs.run(runs.cohort(gaps=("age", "bmi")), analysis=analysis, methods=[runs.NONE, runs.MICE, TEXTBOOK])


def test_two_numbers_that_interact_are_given_at_named_quartiles():
    quartiles = np.nanpercentile(runs.cohort(gaps=("age", "bmi"))["bmi"], [25, 50, 75])
    table = runs.named(two_numbers(), "contrasts")
    assert [line[0] for line in runs.lines(table)[1:4]] == [
        f"Where bmi is {value:.6g} (its {name})"
        for value, name in zip(quartiles, ("lower quartile", "median", "upper quartile"), strict=True)
    ]
    assert "subgroups" not in table.title + runs.words(two_numbers(), "Methods")


def test_a_coefficient_that_holds_at_zero_says_so():
    results = two_numbers()
    assert runs.lines(runs.named(results, "regression"))[0][0] == "age, where bmi is 0"
    assert runs.lines(runs.named(results, "crude-and-adjusted"))[0][0] == "age"
    asked = two_numbers(term="age")
    assert runs.named(asked, "sensitivity").title.endswith("where bmi is 0")
    assert "need not hold for the effect at typical values" in runs.words(asked, "Summary", "attention")


@pytest.mark.parametrize(
    ("shape", "title"),
    [
        ({"interactions": [{"variable": "age", "by": "bmi"}]}, "(its median)"),
        ({"squares": ["age"]}, "(75th percentile) vs"),
        ({"splines": {"age": 3}}, "(75th percentile) vs"),
    ],
)
def test_a_sensitivity_analysis_follows_an_effect_that_has_no_origin(shape, title):
    def followed(origin):
        data = runs.cohort(gaps=("age", "bmi"))
        data = data | {name: data[name] + origin for name in ("age", "bmi")}
        method, shifts = runs.MICE | {"imputations": 100}, {"variable": "age", "shifts": [-5, 0, 5]}
        results = runs.run(data, analysis=runs.logistic("age", "bmi", **shape), methods=[method], sensitivity=shifts)
        assert title in runs.named(results, "sensitivity").title
        rows = results.tables["sensitivity"].set_index(["term", "shift"]).loc[results.tables["tipping"]["term"].item()]
        assert np.isclose(results.tables["contrasts"]["estimate"], rows["estimate"][0]).any()
        return rows

    near, far = followed(0), followed(1000)
    assert (abs(far["estimate"] - near["estimate"]) < near["se"] / 3).all()  # the imputations' own noise remains
    assert far["se"].to_numpy() == pytest.approx(near["se"].to_numpy(), rel=0.1)


def test_the_summary_reaches_the_ends_of_a_curve():
    summary = runs.words(compared(), "Summary")
    assert all(f"({percentile}th percentile) vs" in summary for percentile in (5, 25, 75, 95))


def test_each_method_is_credited_only_with_what_it_did():
    before, textbook = runs.words(compared(), "Methods").split("With textbook MICE")
    assert "were imputed compatibly" in before and "compatibly" not in textbook
    assert "Nelson–Aalen" in textbook and "Nelson–Aalen" not in before
    assert "Convergence with textbook MICE was checked" in textbook
    assert "uxiliary" not in before
    assert "Textbook MICE" in [heading.spanner for heading in runs.named(compared(), "regression").headings]


def test_r_hat_has_a_column_only_if_it_was_computed():
    for results, computed in ((compared(), True), (two_numbers(), False)):
        assert ("R-hat" in [heading.text for heading in runs.named(results, "imputation-checks").headings]) == computed
