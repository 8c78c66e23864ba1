import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from statsmodels.stats.multitest import multipletests

from engine.analysis.dif import messages
from engine.analysis.dif.analysis import DifAnalysis
from engine.analysis.dif.anchors import AnchoredModels, benjamini_hochberg
from engine.analysis.dif.descriptor import ANALYSIS
from engine.models.mimic.failure import DifFailure
from engine.run.archive import pack, unpack
from engine.run.sheet import Attempt, Part, Sheet
from engine.run.stored_sheets import restored, stored
from engine.sample.completed import Completed
from tests.validation.dif_data import screen, set_up, simulate


def by_item(rows):
    return {row["item"]: row for row in rows}


def flagged(tables):
    return [row["item"] for row in tables["tests"] if row["p_adjusted"] < 0.05]


def pooled(analysis, *batches, log=None):
    log = [] if log is None else log
    return analysis.pool([analysis.fit(batch, log, full=True) for batch in batches], log)


@pytest.fixture(scope="module")
def planted():
    return simulate(np.random.default_rng(1), 4000, 8, bias={"item1": 0.9, "item2": 0.6})


def test_purification_frees_the_biased_items_in_order_and_clears_the_rest(planted):
    tables = screen(planted)
    released = {row["item"]: row["order"] for row in tables["anchors"] if row["role"] == "released"}
    assert released == {"item1": 1, "item2": 2}
    assert flagged(tables) == ["item1", "item2"]
    assert [row["estimate"] for row in tables["estimates"][:8]] == pytest.approx([0.9] * 4 + [0.6] * 4, abs=0.17)
    assert len(flagged(screen(planted, anchors="others"))) > 4


@pytest.mark.parametrize("seed", range(4))
def test_purification_chooses_as_refitting_every_anchor_would(seed):
    bias = {"item1": 0.5, "item2": 0.45, "item5": -0.4, "item8": 0.3}
    sample, spec = set_up(simulate(np.random.default_rng(seed), 700, 9, bias=bias))
    analysis = DifAnalysis(sample, spec, [])
    responses, released = analysis.battery.observed(sample), []
    while len(anchors := [item for item in range(9) if item not in released]) > 3:
        models = AnchoredModels(analysis.mimic, responses, released, None)
        p = [models.p(item) for item in anchors]
        if multipletests(p, method="fdr_bh")[1].min() >= 0.05:
            break
        released.append(anchors[np.argmin(p)])
    assert released
    assert analysis.anchoring.released == released


def test_an_anchor_search_stops_at_its_limit_with_a_warning():
    log, bias = [], {f"item{number + 1}": shift for number, shift in enumerate([-1.2, -0.6, 0, 0.6, 1.2, 1.8, 2.4])}
    tables = screen(simulate(np.random.default_rng(2), 2000, 7, bias=bias), log=log)
    assert sum(row["role"] == "anchor" for row in tables["anchors"]) == 3
    assert tables["comparisons"][0]["unverified"]
    assert [finding.weight for finding in log if "unverified" in finding.message] == ["warning"]


def test_listed_anchors_free_every_other_item_whether_studied_or_not(planted):
    anchors = [f"item{number}" for number in range(3, 9)]
    alone, both = screen(planted, anchors=anchors, studied=["item2"]), screen(planted, anchors=anchors)
    assert [row["estimate"] for row in alone["estimates"]] == [row["estimate"] for row in both["estimates"][4:]]
    assert [row["item"] for row in both["tests"]] == ["item1", "item2"]


def test_a_uniform_effect_is_one_term(planted):
    tables = screen(planted, effect="uniform", studied=["item1"])
    (row,), (test,) = tables["estimates"], tables["tests"]
    assert (row["term"], test["term"], test["df1"]) == ("uniform", "thresholds", 1)
    assert abs(row["estimate"] - 0.9) < 3 * row["se"]
    assert test["statistic"] == pytest.approx((row["estimate"] / row["se"]) ** 2)


def test_effect_size_and_impact_recover_the_truth(planted):
    tables = screen(planted)
    thresholds = (np.linspace(-1.5, 1.5, 6)[1:-1] * 1.2 - 0.4) * np.sqrt(2)
    truth = (
        special.ndtr((-0.5 - thresholds - 0.9) / np.sqrt(2)) - special.ndtr((-0.5 - thresholds) / np.sqrt(2))
    ).sum()
    effect, (ignoring, allowing) = tables["effects"][0], tables["impact"]
    assert effect["lower"] < truth < effect["upper"]
    assert effect["standardised"] == pytest.approx(-effect["estimate"] / planted["item1"].std())
    assert allowing["lower"] < -0.5 < allowing["upper"]
    assert ignoring["upper"] < -0.55
    assert all(row["focal"] < row["reference"] for row in tables["curves"] if row["item"] == "item1")


def test_the_error_of_the_effect_size_matches_its_spread():
    rng, anchors = np.random.default_rng(3), ["item2", "item3", "item4"]
    copies = (simulate(rng, 400, 4, bias={"item1": 0.8}, categories=3) for _ in range(120))
    effects = pd.DataFrame(screen(columns, anchors=anchors)["effects"][0] for columns in copies)
    assert effects["se"].mean() == pytest.approx(effects["estimate"].std(), rel=0.15)


def test_a_reversed_item_gives_the_same_dif_and_its_own_units(planted):
    plain, turned = screen(planted), screen(planted | {"item1": -10 * planted["item1"]}, reversed=["item1"])
    assert turned["estimates"][0]["estimate"] == pytest.approx(plain["estimates"][0]["estimate"])
    assert turned["effects"][0]["estimate"] == pytest.approx(-10 * plain["effects"][0]["estimate"])
    assert turned["effects"][0]["standardised"] == pytest.approx(plain["effects"][0]["standardised"])


def test_items_never_asked_in_a_group_or_always_answered_alike_are_not_estimable(planted):
    changes = {"item3": np.where(planted["group"] == 1, np.nan, planted["item3"]), "item4": np.ones(4000)}
    tables = screen(planted | changes | {"item5": np.full(4000, np.nan)})
    tests = by_item(tables["tests"])
    assert tests["item3"]["reason"] == "nobody with “group” = 1 answered the item"
    assert tests["item4"]["reason"] == "everyone's answer is the same"
    assert tests["item5"]["reason"] == "nobody answered the item"
    assert all(np.isnan(row["estimate"]) == bool(row["reason"]) for row in tables["estimates"] + tables["effects"])
    assert flagged(tables) == ["item1", "item2"]


def test_with_no_anchor_nothing_is_estimable(planted):
    rows = screen(planted, anchors=())["estimates"]
    assert all(np.isnan(row["estimate"]) and "no anchor" in row["reason"] for row in rows)


def test_one_failed_fit_is_reported_in_its_row(planted):
    tests = by_item(screen(planted, anchors=["item8"], studied=["item1", "item8"])["tests"])
    assert "no anchor" in tests["item8"]["reason"]
    assert tests["item1"]["p_adjusted"] == tests["item1"]["p"] < 0.001


def test_covariates_take_their_share_of_the_difference_in_ability():
    rng = np.random.default_rng(4)
    columns = simulate(np.random.default_rng(5), 3000, 6)
    age, sex = 70 + 5 * rng.standard_normal(3000) + 6 * columns["group"], rng.integers(2, size=3000)
    columns = simulate(np.random.default_rng(5), 3000, 6, gap=0, shift=-0.1 * (age - 72) + 0.3 * sex)
    log, extra = [], {"age": age, "sex": sex, "months": 12 * age}
    assert screen(columns)["impact"][1]["upper"] < -0.4
    tables = screen(columns | extra, {"sex": "binary"}, log, covariates=["age", "sex", "months", "group"])
    effects = {row["term"]: row for row in tables["impact"][4:]}
    for term, truth in {"group": 0, "age": -0.1, "sex=1": 0.3}.items():
        assert abs(effects[term]["estimate"] - truth) < 3 * effects[term]["se"]
    assert np.isnan(effects["months"]["estimate"])
    assert any("“months” and “group” could not be used" in finding.message for finding in log)


def test_rows_without_a_covariate_are_left_out_with_a_note_unless_it_is_imputed():
    rng = np.random.default_rng(6)
    age = np.where(np.arange(500) < 40, np.nan, rng.standard_normal(500))
    sample, spec = set_up(simulate(rng, 500, 4) | {"age": age}, covariates=["age"])
    analysis, log, quiet = DifAnalysis(sample, spec, []), [], []
    assert pooled(analysis, Completed(sample), log=log)["estimates"][0]["n"] == 460
    assert "leaves out 40 rows with no value of “age”" in log[0].message
    imputed = Completed(sample, 2, {"age": rng.standard_normal((2, 40))}, imputed=True)
    assert (pooled(analysis, imputed, log=quiet)["estimates"][0]["n"], quiet) == (500, [])


@pytest.fixture(scope="module")
def gappy():
    rng = np.random.default_rng(7)
    columns = simulate(rng, 600, 4, bias={"item1": 0.7})
    columns["item1"][:150] = np.nan
    sample, spec = set_up(columns, anchors="others")
    draws = {"item1": rng.integers(5, size=(4, 150)).astype(float)}
    return DifAnalysis(sample, spec, []), Completed(sample, 4, draws, imputed=True)


def test_imputations_are_pooled_by_rubins_rules_and_d1_in_any_batches(gappy):
    analysis, completed = gappy
    tables = pooled(pickle.loads(pickle.dumps(analysis)), completed.part(slice(3)), completed.part(slice(3, 4)))
    copies = [completed.sample.with_columns({"item1": values}) for values in completed.values("item1")]
    each = pd.DataFrame(pooled(analysis, Completed(copy))["estimates"][0] for copy in copies)
    row, test = tables["estimates"][0], tables["tests"][0]
    assert row["estimate"] == pytest.approx(each["estimate"].mean(), abs=1e-4)
    assert row["se"] ** 2 == pytest.approx((each["se"] ** 2).mean() + 1.25 * each["estimate"].var(), rel=0.005)
    assert row["imputations"] == 4
    assert test["p"] == pytest.approx(stats.f.sf(test["statistic"], 4, test["df2"]))


def test_imputed_scores_go_into_the_categories_set_beforehand():
    columns = simulate(np.random.default_rng(8), 600, 4)
    columns["item1"][(columns["item1"] == 4) & (columns["group"] == 1)] = np.nan
    sample, spec = set_up(columns, anchors="others", studied=["item1"])
    analysis, gaps = DifAnalysis(sample, spec, []), sample.missing("item1").sum()
    top, next_down = (
        pooled(analysis, Completed(sample, 1, {"item1": np.full((1, gaps), score)})) for score in (4.0, 3.0)
    )
    assert len(top["estimates"]) == 3
    assert [row["estimate"] for row in top["estimates"]] == [row["estimate"] for row in next_down["estimates"]]


def test_a_threshold_that_fails_in_one_imputation_is_not_estimable():
    columns = simulate(np.random.default_rng(9), 600, 4)
    columns["item1"][(columns["item1"] == 4) & (columns["group"] == 1)] = np.nan
    sample, spec = set_up(columns, anchors="others", studied=["item1"], min_share=0, min_per_group=0)
    draws = {"item1": np.outer([4, 3, 4], np.ones(sample.missing("item1").sum()))}
    tables = pooled(DifAnalysis(sample, spec, []), Completed(sample, 3, draws, imputed=True))
    assert [bool(row["reason"]) for row in tables["estimates"]] == [False, False, False, True]
    assert tables["estimates"][3]["reason"].endswith("empty in one group (in 1 of 3 imputations)")
    assert tables["tests"][0]["df1"] == 3


def test_no_method_invents_a_whole_battery():
    columns = simulate(np.random.default_rng(10), 300, 3)
    for item in ("item1", "item2", "item3"):
        columns[item][:10] = np.nan
    sample, spec = set_up(columns)
    completed = Completed(sample, 2, dict.fromkeys(spec.items, np.ones((2, 10))), imputed=True)
    analysis = DifAnalysis(sample, spec, [])
    assert pooled(analysis, completed)["estimates"][0]["n"] == 290
    assert np.isnan(analysis.abilities(completed)[0]).tolist() == [True] * 10 + [False] * 290


def test_one_item_alone_gives_what_the_whole_screening_gives(gappy):
    analysis, completed = gappy
    whole, alone = pooled(analysis, completed), pooled(analysis.for_item("item2", completed.sample), completed)
    expected = [row["estimate"] for row in whole["estimates"] if row["item"] == "item2"]
    assert [row["estimate"] for row in alone["estimates"]] == pytest.approx(expected, abs=1e-4)
    assert np.isnan(alone["tests"][0]["p_adjusted"])


def test_ability_scores_allow_for_the_bias_found(planted):
    def gap(**settings):
        sample, spec = set_up(planted, **settings)
        error = DifAnalysis(sample, spec, []).abilities(Completed(sample))[0] - planted["ability"]
        return error[planted["group"] == 1].mean() - error[planted["group"] == 0].mean()

    assert abs(gap()) < 0.04
    assert gap(anchors=[f"item{number + 1}" for number in range(8)], studied=["item1"]) < -0.12


def test_benjamini_hochberg_matches_statsmodels_and_skips_what_is_missing():
    p = np.random.default_rng(11).random(12) ** 3
    adjusted = benjamini_hochberg(np.insert(p, 4, np.nan))
    assert np.isnan(adjusted[4])
    assert np.delete(adjusted, 4) == pytest.approx(multipletests(p, method="fdr_bh")[1])


@pytest.mark.parametrize("seed", range(12))
def test_awkward_data_give_a_number_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    loadings = rng.choice([0, 0.3, 1, 4, -1], rng.integers(3, 6))
    columns = simulate(rng, int(rng.choice([45, 120])), loadings=loadings, categories=int(rng.choice([2, 6])), gap=-1.5)
    columns["item1"][rng.random(len(columns["group"])) < 0.5] = np.nan
    options = {"effect": ("uniform", "thresholds")[seed % 2], "min_per_group": (0, 0, 5)[seed % 3]}
    for row in screen(columns, **options)["estimates"]:
        assert bool(row["reason"]) != bool(np.isfinite(row["estimate"]) and row["se"] > 0)


def test_an_item_taken_from_a_whole_group_is_not_estimable_from_imputed_answers(planted):
    sample, spec = set_up(planted)
    focal, answers = planted["group"] == 1, sample.columns["item3"]
    amputed = sample.with_columns({"item3": np.where(focal, np.nan, answers)})
    completed = Completed(amputed, 2, {"item3": np.tile(answers[focal], (2, 1))}, imputed=True)
    rows = pooled(DifAnalysis(sample, spec, []).for_item("item3", sample), completed)["estimates"]
    assert all(np.isnan(row["estimate"]) and "nobody with “group” = 1" in row["reason"] for row in rows)


def test_an_estimate_that_fails_in_the_fit_is_named_in_the_notes():
    sample, spec = set_up(simulate(np.random.default_rng(1), 600, 5))
    analysis, log = DifAnalysis(sample, spec, []), []
    scores = sample.columns["item2"]
    emptied = np.where((sample.columns[sample.group] == 1) & (scores == np.nanmax(scores)), np.nan, scores)
    pooled(analysis, Completed(sample.with_columns({"item2": emptied})), log=log)
    (found,) = log
    assert found.code == "not-estimable" and "“item2”, because a category" in found.message


def test_stored_fits_pool_as_fresh_ones_do(gappy, tmp_path):
    analysis, completed = gappy
    fits = analysis.fit(completed, [], full=True)
    sheet = Sheet()
    sheet.part = Part(Attempt(fits=[fits]))
    pack(stored(sheet), tmp_path / "task", zipfile.ZIP_STORED)
    again = restored(unpack(tmp_path / "task"), ANALYSIS.fits).part.imputing.fits
    np.testing.assert_equal(analysis.pool(again, []), analysis.pool([fits], []))


def test_every_failure_has_words_of_its_own():
    assert len({messages.REASONS[failure] for failure in DifFailure}) == len(DifFailure)


def test_notes_and_reasons_can_show_labels(planted):
    focal = planted["group"] == 1
    changes = {"item3": np.where(focal, np.nan, planted["item3"]), "item4": np.minimum(planted["item4"], 4 - focal)}
    (sample, spec), log = set_up(planted | changes), []
    analysis = DifAnalysis(sample, spec, log)
    assert [finding.wording.text(str.upper) for finding in log if finding.key[-1] == "item4"] == [
        "The 5 categories of “ITEM4” were merged into 4: category 5 (4) held nobody with “GROUP” = 1."
    ]
    reason = by_item(pooled(analysis, Completed(sample))["tests"])["item3"]["reason"]
    assert reason.wording.text(str.upper) == "nobody with “GROUP” = 1 answered the item"
