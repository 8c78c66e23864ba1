from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.analysis.dif.categories import categorise
from engine.models.mimic.failure import DifFailure
from tests.validation.dif_data import set_up

UNMERGED = {"min_share": 0, "min_per_group": 0}


def scale_of(scores, group=None, log=None, **options):
    group = np.arange(len(scores)) % 2 if group is None else group
    sample, spec = set_up({"item": scores, "group": group}, **options)
    return categorise(sample, spec, "item", [] if log is None else log)


def answers(scale, *scores):
    return scale.answers(np.array(scores, dtype=float)).tolist()


def test_few_distinct_values_are_kept_however_they_are_spaced():
    assert answers(scale_of([0, 1, 2, 50] * 5, **UNMERGED), 0, 1, 2, 50, np.nan) == [0, 1, 2, 3, -1]


def test_a_score_on_a_cut_goes_up():
    assert answers(scale_of(np.arange(17), **UNMERGED), 0, 1, 2, 14, 16, -5, 99) == [0, 0, 1, 7, 7, 0, 7]


def test_a_decimal_score_on_a_cut_goes_up():
    scores = np.arange(1, 18) / 10
    assert answers(scale_of(scores, **UNMERGED), *scores) == [*np.arange(16) // 2, 7]


def test_a_reversed_item_is_negated_before_it_is_cut():
    scale = scale_of(np.arange(17), reversed=["item"], **UNMERGED)
    assert answers(scale, 16, 15, 14, 0) == [0, 0, 1, 7]
    assert [row["scores"] for row in scale.rows()][::7] == ["15 to 16", "0 to 2"]


@pytest.mark.parametrize(("turned", "expected"), [([], [0, 1, 1, 2]), (["item"], [2, 1, 1, 0])])
def test_typed_cuts_are_on_the_raw_score_and_outlast_the_smallest_share(turned, expected):
    scale = scale_of(np.arange(1000) / 10, cuts={"item": (2, 50)}, reversed=turned)
    assert answers(scale, 1.9, 2, 49.9, 50) == expected


def test_quantiles_keep_a_ceiling_together_and_spread_the_rest():
    scale = scale_of([*range(50), *[50] * 50], cuts={"item": "quantiles"}, bins=4)
    assert scale.counts.sum(axis=0).tolist() == [25, 25, 50]


def test_the_lowest_small_category_merges_up_and_the_top_one_down():
    scale = scale_of(np.repeat(range(5), [4, 40, 4, 48, 4]), min_per_group=0)
    assert [row["scores"] for row in scale.rows()] == ["0 to 1", "2 to 4"]


def test_exactly_the_smallest_share_is_enough():
    assert scale_of(np.repeat(range(3), [7, 50, 43]), min_share=0.07, min_per_group=0).size == 3


def test_a_category_that_one_group_never_picks_is_merged_with_a_note():
    log = []
    scores = [*np.repeat([1, 2, 3, 4, 5], 20), *np.repeat([1, 2, 3, 4], 25)]
    scale = scale_of(scores, np.repeat([0, 1], 100), log)
    assert answers(scale, 3, 4, 5) == [2, 3, 3]
    assert (
        log[0].message == "The 5 categories of “item” were merged into 4: category 5 (5) held nobody with “group” = 1."
    )


def test_a_rare_symptom_stays_an_item():
    scale = scale_of(np.repeat(range(4), [970, 20, 6, 4]))
    assert (scale.counts.sum(axis=0).tolist(), scale.untestable) == ([970, 30], DifFailure.NONE)


def test_two_categories_that_are_still_too_thin_cannot_be_tested():
    assert scale_of(np.repeat([0, 1], [194, 6])).untestable == DifFailure.REFERENCE_THIN


def test_labelled_levels_name_their_categories():
    sample, spec = set_up({"item": np.repeat(range(3), [60, 38, 2]), "group": np.arange(100) % 2}, {"item": "ordinal"})
    labelled = replace(sample.variables["item"], levels=("never", "often", "always"), codes=(1.0, 2.0, 5.0))
    scale = categorise(replace(sample, variables={**sample.variables, "item": labelled}), spec, "item", [])
    assert [row["scores"] for row in scale.rows()] == ["never", "often to always"]
    assert scale.means == pytest.approx([1, 2.15])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.integers(-40, 40), min_size=2, max_size=150), st.booleans(), st.booleans())
def test_categories_are_ordered_counted_and_large_enough(scores, turned, quantiles):
    scale = scale_of(scores, reversed=["item"] * turned, cuts={"item": "quantiles"} if quantiles else {})
    found = np.array(answers(scale, *sorted(scores, reverse=turned)))
    assert (np.diff(found) >= 0).all()
    assert np.bincount(found).tolist() == scale.counts.sum(axis=0).tolist()
    assert scale.size <= 2 or (scale.counts.min() >= 5 and np.bincount(found).min() >= 0.05 * len(scores) - 1e-9)
