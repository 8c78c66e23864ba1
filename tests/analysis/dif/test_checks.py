import numpy as np
import pytest

from engine.analysis.dif.checks import categories_preview, check_dif
from engine.analysis.dif.dependence import correlations_within_groups
from engine.study.preparation import Derived
from engine.study.study import Study
from tests.validation.dif_data import set_up, simulate


def findings(columns, **settings):
    return {finding.code: finding for finding in check_dif(*set_up(columns, **settings))}


def with_shared_task(seed, items, sharing, rows=2500, strength=1.1):
    """Scores of which the first few come from one task."""
    rng = np.random.default_rng(seed)
    ability, task = rng.standard_normal((2, rows))
    columns = {
        f"item{index + 1}": ability + strength * task * (index < sharing) + rng.standard_normal(rows)
        for index in range(items)
    }
    return columns | {"group": rng.integers(2, size=rows)}


def test_latent_correlations_are_recovered_within_groups_from_coarse_incomplete_answers():
    rng = np.random.default_rng(1)
    columns = simulate(rng, 20_000, loadings=[2.5, 2, -0.7], categories=3, gap=-1.5)
    answers = np.array([columns[f"item{number}"] for number in (1, 2, 3)], dtype=np.int16)
    answers[0, :5000] = -1
    standard = np.array([2.5, 2, -0.7]) / np.hypot([2.5, 2, -0.7], 1)
    found = correlations_within_groups(answers, columns["group"])[0]
    assert found == pytest.approx(np.outer(standard, standard) * (1 - np.eye(3)), abs=0.02)


@pytest.mark.parametrize(("items", "sharing"), [(6, 4), (5, 2), (11, 4)])
def test_items_from_one_task_are_named_even_when_they_take_the_factor_over(items, sharing):
    asked = findings(with_shared_task(2, items, sharing, strength=1.3))["dependent-items"]
    assert asked.weight == "question"
    assert [f"“item{number + 1}”" in asked.message for number in range(items)] == [n < sharing for n in range(items)]


@pytest.mark.parametrize(("rows", "items", "categories"), [(120, 6, 2), (300, 10, 5), (300, 30, 3), (30_000, 4, 5)])
def test_one_factor_raises_no_question_whatever_the_bias(rows, items, categories):
    for seed in range(5):
        columns = simulate(
            np.random.default_rng(seed), rows, items, categories=categories, bias={"item1": 1, "item2": 1}
        )
        assert "dependent-items" not in findings(columns)


def test_a_pair_in_a_long_scale_matters_only_if_nearly_the_same():
    assert not findings(with_shared_task(3, 25, 2, strength=0.9))
    assert "dependent-items" in findings(with_shared_task(3, 25, 2, strength=3))


def test_each_answer_settles_the_question():
    columns = with_shared_task(4, 6, 4)
    sample, spec = set_up(columns, studied=["item2", "item6"], cuts={"item3": "quantiles"})
    study = Study(analysis=spec, derived=[Derived(name="logged", kind="log", inputs=["age"])])
    summed, dropped, kept = (study.changed(answer.changes) for answer in check_dif(sample, spec)[0].answers)
    total = summed.derived[1]
    assert (total.kind, total.inputs) == ("sum", spec.items[:4])
    assert (summed.analysis.items, summed.analysis.studied) == ((total.name, "item5", "item6"), (total.name, "item6"))
    assert (dropped.analysis.items, dropped.analysis.cuts) == (("item1", "item5", "item6"), {})
    sample, _ = set_up(columns | {total.name: sum(columns[name] for name in total.inputs)})
    assert check_dif(sample, summed.analysis) == check_dif(sample, dropped.analysis) == []
    assert [finding.weight for finding in check_dif(sample, kept.analysis)] == ["warning"]


def test_items_that_run_in_opposite_directions_are_not_summed():
    columns = with_shared_task(5, 6, 4)
    asked = findings(columns | {"item2": -columns["item2"]}, reversed=["item2"])["dependent-items"]
    assert [answer.label for answer in asked.answers] == ["Keep only item1", "Keep them all"]


def test_without_purification_dependence_is_a_warning():
    assert findings(with_shared_task(6, 6, 4), anchors="others")["dependent-items"].weight == "warning"


@pytest.mark.parametrize("marked", [False, True])
def test_an_item_that_runs_against_the_others_is_pointed_out(marked):
    columns = simulate(np.random.default_rng(7), 400, loadings=[1, 1, 1 if marked else -1, 1])
    sample, spec = set_up(columns, reversed=["item3"] * marked)
    (found,) = check_dif(sample, spec)
    assert found.weight == "warning"
    assert "“item3” runs against" in found.message
    assert check_dif(sample, Study(analysis=spec).changed(found.answers[0].changes).analysis) == []


@pytest.mark.parametrize(
    ("changes", "settings", "code", "words"),
    [
        ({"group": np.arange(400) < 7}, {}, "group-too-small", "“group” = 1 has too few rows: 7 people"),
        ({"item1": np.ones(400), "item2": np.ones(400)}, {}, "too-few-items", "“item2”, everyone's answer is the same"),
        ({}, {"anchors": ()}, "no-anchor", "No anchor remains"),
        ({"item1": np.ones(400)}, {"anchors": ["item1"]}, "no-anchor", "No anchor remains"),
        ({}, {"cuts": {"item1": (3, 1)}}, "bad-cuts", "“item1” needs"),
        ({"age": np.full(400, np.nan)}, {"covariates": ["age"]}, "covariate-empty", "“age”"),
        ({f"item{n}": np.arange(400) % 2 for n in range(1, 202)}, {}, "too-many-items", "201 items"),
    ],
)
def test_refusals_name_their_cause(changes, settings, code, words):
    found = findings(simulate(np.random.default_rng(8), 400, 4) | changes, **settings)[code]
    assert found.weight == "refusal"
    assert words in found.message


def test_an_item_with_one_value_is_named_and_does_not_block():
    (found,) = findings(simulate(np.random.default_rng(9), 400, 5) | {"item2": np.zeros(400)}).values()
    assert not found.blocks
    assert "“item2” cannot be estimated: everyone's answer is the same" in found.message


def test_the_preview_counts_each_group():
    columns = simulate(np.random.default_rng(10), 400, 3)
    rows = [row for row in categories_preview(*set_up(columns)) if row["item"] == "item2"]
    assert sum(row["focal"] for row in rows) == columns["group"].sum()
    assert sum(row["reference"] + row["focal"] for row in rows) == 400
