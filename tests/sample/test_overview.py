import numpy as np
import pytest

from engine.cohort.variable import Column, Variable
from engine.regression.registry import proposed_family
from engine.sample.outcome import clear_event
from engine.sample.overview import as_groups, overview, proposed_shifts

NUMBER = Variable("x", "continuous")


def test_an_overview_counts_levels_and_gaps():
    seen = overview(Column(Variable("x", "nominal", ("a", "b", "c")), np.array([0, 0, 1, np.nan])))
    assert (seen.counts, seen.missing_share, seen.extremes) == ((2, 1, 0), 0.25, None)
    assert overview(Column(NUMBER, np.array([3, np.nan, -1]))).extremes == (-1, 3)
    assert overview(Column(NUMBER, np.array([np.nan]))).extremes is None


def test_numbers_name_groups_unless_there_are_too_many():
    assert as_groups(Column(NUMBER, np.array([5.0, 2, 9, 5]))).variable.levels == ("2", "5", "9")
    assert as_groups(Column(NUMBER, np.arange(5000.0))).variable.levels == ()


@pytest.mark.parametrize(
    ("levels", "event"), [(("0", "1"), "1"), (("Yes", "No"), "Yes"), (("1", "2"), None), (("a", "b", "c"), None)]
)
def test_an_event_is_assumed_only_where_it_is_clear(levels, event):
    assert clear_event(Variable("x", "nominal", levels)) == event


def test_the_proposed_model_keeps_a_choice_that_suits_the_outcome():
    models = ("linear", "logistic", "poisson", "cox")
    assert [proposed_family(model, binary=True) for model in models] == ["logistic", "logistic", "poisson", "cox"]
    assert [proposed_family(model, binary=False) for model in models] == ["linear", "linear", "poisson", "linear"]


@pytest.mark.parametrize("sd", [1e-4, 0.07, 1, 13, 45_000])
def test_proposed_shifts_reach_about_one_sd_each_way(sd):
    shifts = proposed_shifts(Column(NUMBER, np.array([-sd, 0, sd, np.nan])))
    assert shifts == tuple(-shift for shift in shifts[::-1])
    assert 0.7 * sd <= shifts[-1] <= 1.42 * sd


def test_a_constant_column_still_gets_shifts():
    assert proposed_shifts(Column(NUMBER, np.full(5, 7.0)))[-1] == 1
