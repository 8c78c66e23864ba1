"""What the report says of incomplete numbers that bend or interact."""

from functools import cache

import numpy as np

from tests.report import runs
from tests.studies import regression

TEXTBOOK = runs.MICE | {"name": "textbook MICE", "compatible": False}


@cache
def two_numbers():
    return runs.run(
        runs.cohort(gaps=("age", "bmi")),
        analysis=runs.logistic("age", "bmi", interactions=[{"variable": "age", "by": "bmi"}], crude=True),
        methods=[runs.NONE, runs.MICE],
        sensitivity={"variable": "age", "shifts": [-5, 0, 5]},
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
    assert runs.named(results, "sensitivity").title.endswith("where bmi is 0")
    assert "need not hold for the effect at typical values" in runs.words(results, "Summary", "attention")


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
