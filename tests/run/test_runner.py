from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.multitest import multipletests

from engine.analysis.regression.analysis import RegressionAnalysis
from engine.findings import Message, Refusal, named
from engine.imputation import registry
from engine.record.imputation import ImputationRecord, VariableModel
from engine.run import dispatch, machine
from engine.run.progress import RunFailed
from engine.tables import COLUMNS
from tests.benchmarks.cohorts import cohort_frame
from tests.run.studies import (
    AT_RANDOM,
    HOT_DECK,
    MICE,
    NONE,
    assert_same_tables,
    battery_study,
    cohort_study,
    run,
)

BELOW_MEDIAN = {"mechanism": "below_median", "rates": [0.5]}


def rows(results, table="estimates", **place):
    frame = results.tables[table]
    return frame[(frame[list(place)] == pd.Series(place)).all(axis=1)].reset_index(drop=True)


def test_pooled_estimates_are_rubins_rules_on_the_imputations_handed_back(tmp_path, as_if_long):
    results = run(cohort_study(tmp_path))
    completed = results.people.imputations["", "mice"]
    columns = {name: np.broadcast_to(completed.values(name), (5, 300)) for name in ("died", "x1", "x2", "x3")}
    fits = [
        smf.logit("died ~ x1 + x2 + x3", pd.DataFrame({n: values[index] for n, values in columns.items()})).fit(disp=0)
        for index in range(5)
    ]
    estimates, variances = np.array([(fit.params["x1"], fit.bse["x1"] ** 2) for fit in fits]).T
    pooled = rows(results, method="mice", term="x1").iloc[0]
    assert len(set(estimates)) == pooled["imputations"] == 5
    assert pooled["estimate"] == pytest.approx(estimates.mean(), rel=1e-5)
    assert pooled["se"] == pytest.approx(np.sqrt(variances.mean() + 1.2 * estimates.var(ddof=1)), rel=1e-4)
    assert set(results.tables["estimates"]["scenario"]) == {"observed"}
    assert set(results.tables["traces"]["imputation"]) == {1, 2, 3, 4, 5}
    assert set(results.tables) <= set(COLUMNS)


def test_one_seed_gives_the_same_five_data_sets_on_1_2_and_16_workers(tmp_path, as_if_long):
    path = cohort_study(tmp_path, methods=[MICE])
    alone, *others = (run(path, workers=workers, isolated=workers > 1) for workers in (1, 2, 16))
    for results in others:
        assert_same_tables(alone, results)
        assert results.people.imputations["", "mice"].count == 5
        for name, draws in alone.people.imputations["", "mice"].draws.items():
            assert np.array_equal(draws, results.people.imputations["", "mice"].draws[name])


def test_a_simulation_is_the_same_on_1_and_8_workers(tmp_path, as_if_long):
    path = cohort_study(tmp_path, repetitions=4, synthesis={}, amputations=[AT_RANDOM], methods=[NONE, MICE, HOT_DECK])
    assert_same_tables(run(path), run(path, workers=8, isolated=True))


def test_item_bias_under_amputation_is_the_same_on_1_and_2_workers(tmp_path, as_if_long):
    path = battery_study(tmp_path, amputations=[BELOW_MEDIAN])
    assert_same_tables(run(path), run(path, workers=2, isolated=True))


def test_every_method_sees_the_same_amputed_data_and_each_repetition_its_own(tmp_path, as_if_long, monkeypatch):
    seen, impute = {}, registry.impute

    def watched(sample, method, *others):
        seen.setdefault(method.label, {})[sample.columns["x1"].tobytes(), sample.columns["died"].tobytes()] = True
        return impute(sample, method, *others)

    monkeypatch.setattr(registry, "impute", watched)
    run(cohort_study(tmp_path, repetitions=3, synthesis={}, amputations=[AT_RANDOM], methods=[MICE, HOT_DECK]))
    assert list(seen["mice"]) == list(seen["hot_deck"])
    assert len({outcome for _, outcome in seen["mice"]}) == len(seen["mice"]) == 3


def test_adding_and_reordering_leaves_the_other_numbers_alone(tmp_path):
    few = run(cohort_study(tmp_path, repetitions=2, synthesis={}, amputations=[AT_RANDOM], methods=[MICE]))
    scenarios = [AT_RANDOM | {"mechanism": "above_median"}, AT_RANDOM | {"rates": [0.1, 0.3]}]
    many = run(cohort_study(tmp_path, repetitions=3, synthesis={}, amputations=scenarios, methods=[HOT_DECK, MICE]))
    place = {"scenario": "random", "rate": 0.3, "method": "mice", "repetition": 2}
    assert len(rows(few, **place)) == 4
    pd.testing.assert_frame_equal(rows(few, **place), rows(many, **place), check_exact=True)


def test_studying_more_items_leaves_the_others_alone(tmp_path):
    one, three = (
        rows(run(battery_study(tmp_path, studied=studied, amputations=[BELOW_MEDIAN])), item="q2")
        for studied in (["q2"], ["q3", "q2", "q1"])
    )
    pd.testing.assert_frame_equal(one, three, check_exact=True)


def test_another_seed_gives_other_imputations(tmp_path):
    first, second = (rows(run(cohort_study(tmp_path, seed=seed)), method="mice") for seed in (1, 2))
    assert (first["estimate"] != second["estimate"]).all()


@pytest.mark.parametrize(("settings", "references"), [({}, [1]), ({"synthesis": {}}, [1, 2, 3])])
def test_the_reference_runs_once_unless_data_are_synthesised(tmp_path, settings, references):
    results = run(cohort_study(tmp_path, repetitions=3, amputations=[AT_RANDOM | {"methods": ["mice"]}], **settings))
    assert rows(results, scenario="reference", method="none", term="x1")["repetition"].tolist() == references
    assert rows(results, scenario="random", term="x1")[["method", "repetition"]].values.tolist() == [
        ["mice", repetition] for repetition in (1, 2, 3)
    ]
    assert results.tables["amputations"]["share_of_eligible"].tolist() == [pytest.approx(0.3, abs=0.01)]
    assert (results.record.synthesis is not None) == bool(settings) and results.record.repetitions == 3
    assert not results.people.imputations
    assert set(results.tables) <= set(COLUMNS)


def test_a_note_on_the_data_counts_once_however_many_batches_make_it(tmp_path, as_if_long):
    frame = cohort_frame(300, variables=3, categorical=0.4, sites=3)
    notes = run(cohort_study(tmp_path, frame=frame, data={"file": "cohort.csv", "site": "site"})).tables["notes"]
    assert notes["count"][notes["message"].str.contains("borrow")].tolist() == [1]


def test_repetitions_with_nothing_to_repeat_are_noted(tmp_path):
    results = run(cohort_study(tmp_path, repetitions=50))
    assert set(results.tables["estimates"]["repetition"]) == {1}
    assert "repetitions-ignored" in set(results.tables["notes"]["code"])


def test_an_items_reference_data_are_the_rows_that_have_it(tmp_path):
    results = run(battery_study(tmp_path, amputations=[BELOW_MEDIAN], methods=[NONE]))
    answered = pd.read_csv(tmp_path / "cohort.csv").count()
    for item in ("q1", "q4"):
        assert set(rows(results, scenario="reference", item=item)["n"]) == {answered[item]}


def test_tests_of_amputed_items_are_adjusted_as_one_family(tmp_path):
    tests = rows(run(battery_study(tmp_path, amputations=[BELOW_MEDIAN])), "tests", scenario="reference")
    assert len(tests) == 4
    assert tests["p_adjusted"].tolist() == pytest.approx(multipletests(tests["p"], method="fdr_bh")[1])


def test_screening_scores_everyones_ability_by_each_method(tmp_path):
    results = run(battery_study(tmp_path))
    scores = results.people.abilities
    total = pd.read_csv(tmp_path / "cohort.csv").filter(like="q").mean(axis=1)
    assert scores["method"].unique().tolist() == ["none", "mice"]
    assert np.corrcoef(scores["ability"], total[scores["row"]])[0, 1] > 0.9
    assert set(results.tables) <= set(COLUMNS)


def test_a_sensitivity_analysis_starts_from_the_main_result(tmp_path, as_if_long):
    plain = run(cohort_study(tmp_path))
    results = run(cohort_study(tmp_path, sensitivity={"variable": "x1", "shifts": [40, -40]}))
    shifted = rows(results, "sensitivity", term="x1").set_index("shift")["estimate"]
    assert shifted.index.tolist() == [-40, 0, 40]
    assert shifted[0] == rows(results, method="mice", term="x1")["estimate"][0] != shifted[40]
    assert results.tables["tipping"][["method", "term"]].values.tolist() == [["mice", "x1"]]
    pd.testing.assert_frame_equal(plain.tables["estimates"], results.tables["estimates"], check_exact=True)


def test_failed_repetitions_are_counted_by_reason_and_never_redrawn(tmp_path, monkeypatch):
    calls, impute = [], registry.impute

    def unlucky(*arguments):
        calls.append(None)
        if len(calls) % 5 == 0:
            raise np.linalg.LinAlgError("Singular matrix at 61.27")
        return impute(*arguments)

    monkeypatch.setattr(registry, "impute", unlucky)
    results = run(cohort_study(tmp_path, repetitions=10, synthesis={}, amputations=[AT_RANDOM]))
    estimates = rows(results, method="mice", term="x1")
    assert len(calls) == 10
    assert estimates["repetition"].tolist() == list(range(1, 11))
    assert estimates["repetition"][estimates["estimate"].isna()].tolist() == [5, 10]
    [failure] = results.tables["failures"].itertuples()
    assert (failure.scenario, failure.method, failure.count) == ("random", "mice", 2 * 4)
    assert "LinAlgError" in failure.reason and "61.27" not in failure.reason
    assert rows(results, "summary", method="mice", term="x1", measure="coverage")["used"].tolist() == [8]
    assert rows(results, "notes", code="unexpected-failure")["count"].tolist() == [2]


def test_one_failed_batch_fails_its_method_rather_than_pooling_the_rest(tmp_path, as_if_long, monkeypatch):
    calls, fit = [], RegressionAnalysis.fit

    def unlucky(self, *arguments, **options):
        calls.append(None)
        return 1 / 0 if len(calls) == 3 else fit(self, *arguments, **options)

    monkeypatch.setattr(RegressionAnalysis, "fit", unlucky)
    results = run(cohort_study(tmp_path))
    assert rows(results, method="none")["estimate"].notna().all()
    assert rows(results, method="mice")["term"].tolist() == ["intercept", "x1", "x2", "x3=yes"]
    assert rows(results, method="mice")["estimate"].isna().all()
    assert not results.people.imputations


@pytest.mark.parametrize("fault", [KeyError, IndexError, ValueError, RuntimeError])
def test_a_fault_of_the_program_is_not_taken_for_unlucky_data(tmp_path, monkeypatch, fault):
    def faulty(*_):
        raise fault

    monkeypatch.setattr(registry, "impute", faulty)
    with pytest.raises(fault):
        run(cohort_study(tmp_path))


def test_the_record_joins_what_every_repetition_did_and_notes_keep_their_wording(tmp_path, monkeypatch):
    calls, impute = [], registry.impute

    def recording(sample, method, count, rng, log, sensitivity):
        calls.append(VariableModel("x1", f"model {len(calls)}", ()))
        log.append(Message("dropped", "{name} was dropped.")(name=named("x2")))
        return replace(impute(sample, method, count, rng, log), record=ImputationRecord((calls[-1],)))

    monkeypatch.setattr(registry, "impute", recording)
    results = run(cohort_study(tmp_path, repetitions=3, amputations=[AT_RANDOM]))
    assert len(calls) == 3 and results.record.imputations == {"mice": ImputationRecord(tuple(calls))}
    assert results.wordings["“x2” was dropped."].text(str.upper) == "“X2” was dropped."
    [exclusion] = results.record.sample.exclusions
    complete = pd.read_csv(tmp_path / "cohort.csv").dropna(subset=["x1", "x2", "x3"])
    assert (exclusion.code, exclusion.remaining) == ("incomplete", len(complete))


def test_a_scenario_that_removes_nothing_is_not_estimable(tmp_path):
    results = run(cohort_study(tmp_path, amputations=[AT_RANDOM | {"rates": [0.001]}]))
    amputed = rows(results, scenario="random")
    assert len(amputed) == 2 * 4 and amputed["estimate"].isna().all()
    assert amputed["reason"].str.contains("Nothing was removed").all()
    assert rows(results, "summary", measure="median_error")["value"].isna().all()


def test_true_coefficients_that_do_not_match_are_refused_with_the_terms(tmp_path):
    with pytest.raises(Refusal, match="x3=yes"):
        run(cohort_study(tmp_path, synthesis={"coefficients": {"x1": 0.1}}))


def test_a_small_run_starts_no_pool(tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "Workers", None)
    assert len(run(cohort_study(tmp_path), workers=8).tables["estimates"])


def test_progress_only_rises_and_ends_at_one(tmp_path, as_if_long, monkeypatch):
    monkeypatch.setattr("engine.run.progress.SECONDS_BETWEEN_REPORTS", 0)
    reports = []
    run(cohort_study(tmp_path), progress=reports.append)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions) and fractions[0] == 0 and fractions[-1] == 1
    assert len(set(fractions)) > 4
    assert any("imputation 3 of 5" in report.doing for report in reports)


def test_a_study_that_cannot_fit_in_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "free_memory", lambda: 2**29)
    with pytest.raises(Refusal, match="fewer repetitions"):
        run(cohort_study(tmp_path, repetitions=100_000, amputations=[AT_RANDOM | {"rates": [0.1, 0.2, 0.3]}]))


def test_running_out_of_memory_gives_a_plain_message(tmp_path, monkeypatch):
    def greedy(*_):
        raise MemoryError

    monkeypatch.setattr(registry, "impute", greedy)
    with pytest.raises(RunFailed, match="out of memory"):
        run(cohort_study(tmp_path))
