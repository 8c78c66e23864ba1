import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.analysis.regression.analysis import RegressionAnalysis
from engine.findings import Wording, named
from engine.report.build import build_report
from engine.report.document import Table
from engine.report.figures.render import laid_out
from engine.report.labels import Labels
from engine.report.sections.summary import imputations_needed
from engine.run.archive import load_results, save_results
from engine.simulation.evaluation import summarise
from engine.study.file import parse_study
from tests.report import runs

COMPLETE = {"gaps": ()}
DERIVED = [
    {"name": "band", "kind": "bands", "inputs": ["bmi"], "cuts": [25]},
    {"name": "log_age", "kind": "log", "inputs": ["age"]},
    {"name": "pace", "kind": "ratio", "inputs": ["years", "age"], "power": 2},
]
NEVER = {"variable": "age", "rates": [1.0]}


def assert_well_formed(report):
    tables = [block for block in report.blocks if isinstance(block, Table)]
    assert [table.title.partition(".")[0] for table in tables] == [f"Table {n}" for n in range(1, len(tables) + 1)]
    for table in tables:
        assert table.rows
        assert {len(row.cells) for row in table.rows} == {len(table.headings)}
    for blocks in (tables, runs.charts(report)):
        assert len({block.name for block in blocks}) == len(blocks)
    assert all(chart.printed_views for chart in runs.charts(report))
    assert not re.search(r"\b(nan|inf)\b", runs.screen_text(report))


@pytest.mark.parametrize("task", runs.TASKS)
def test_saved_results_give_the_same_well_formed_report(task, tmp_path):
    assert_well_formed(runs.report_of(task()))
    save_results(task(), tmp_path / "results.lacuna")
    reopened = build_report(load_results(tmp_path / "results.lacuna"))
    assert runs.screen_text(reopened) == runs.screen_text(runs.report_of(task()))


@pytest.mark.parametrize(
    ("data", "keys", "said"),
    [
        (COMPLETE, {"analysis": runs.logistic()}, "There was nothing to impute"),
        ({}, {"analysis": runs.regression("died", ("smoker", "bmi"), "cox", time="years")}, "HR (95% CI)"),
        ({}, {"analysis": runs.regression("died", ("smoker",), "poisson", time="years")}, "IRR, rate ratio"),
        ({}, {"analysis": runs.regression("died", ("smoker",), "poisson", robust=True)}, "RR, risk ratio"),
        ({}, {"analysis": runs.logistic("age", "bmi", splines={"age": 4})}, "age is a curve, whose joint test"),
        ({}, {"analysis": runs.logistic("band", "log_age", "pace"), "derived": DERIVED}, "bmi cut at 25"),
        (
            {},
            {"analysis": runs.logistic("smoker", "school", interactions=[{"variable": "smoker", "by": "school"}])},
            "smoker, yes vs no, where school is primary",
        ),
        ({}, {"analysis": runs.logistic("bmi"), "data": {"site": "site"}}, "Adjusted for site"),
        ({"rows": 6}, {"analysis": runs.logistic("age", "bmi", "years", "smoker")}, "Not estimable"),
        (COMPLETE, {"analysis": runs.logistic(), "amputations": [NEVER]}, "could not be made"),
        ({}, {"analysis": runs.logistic(), "synthesis": {}}, "Performance: Nothing removed"),
        (
            {},
            {"analysis": runs.logistic(), "synthesis": {}, "amputations": [NEVER], "repetitions": 10},
            "not estimable",
        ),
    ],
)
def test_other_shapes_of_study(data, keys, said):
    report = build_report(runs.run(runs.cohort(**{"rows": 150} | data), methods=[runs.NONE, runs.MICE], **keys))
    assert_well_formed(report)
    assert said in runs.screen_text(report)


@pytest.mark.parametrize("only_imputed", [False, True])
@pytest.mark.parametrize(
    "keys",
    [
        {"sensitivity": {"variable": "bmi", "shifts": [1]}},
        {"amputations": [{"variable": "age", "rates": [0.2]}]},
        {"synthesis": {}, "amputations": [{"variable": "age", "rates": [0.2]}], "repetitions": 10},
    ],
)
def test_a_report_survives_fits_that_fail_whole(monkeypatch, keys, only_imputed):
    fit = RegressionAnalysis.fit

    def failing(self, completed, log, *, full):
        if completed.imputed or not only_imputed:
            raise ArithmeticError("broken")
        return fit(self, completed, log, full=full)

    monkeypatch.setattr(RegressionAnalysis, "fit", failing)
    analysis = runs.logistic("bmi", "age", sites="common", crude=True)
    results = runs.run(
        runs.cohort(150), data={"site": "site"}, analysis=analysis, methods=[runs.NONE, runs.MICE], **keys
    )
    report = build_report(results)
    assert_well_formed(report)
    assert "failed unexpectedly" in runs.words(results, "Summary", "attention")
    for chart in runs.charts(report):
        laid_out(next(iter(chart.printed_views.values())))


def test_table_one_agrees_with_the_data():
    data, table = (
        pd.DataFrame(runs.cohort(gaps=("bmi", "smoker", "died"))),
        runs.named(runs.everyday(), "characteristics"),
    )
    primary = data[data["school"] == "primary"]
    assert table.headings[2].text == f"primary (n = {len(primary)})"
    assert runs.line(table, "Body mass", "Mean")[2] == f"{primary['bmi'].mean():.1f} ({primary['bmi'].std():.1f})"
    smokers = primary["smoker"].dropna() == "yes"
    assert runs.line(table, "Smoking", "yes")[2] == f"{smokers.sum()} ({smokers.mean():.1%})"
    assert runs.line(table, "Smoking", "Missing")[1] == "80 (20.0%)"


def test_each_method_has_its_own_column_of_estimates():
    results = runs.everyday()
    for name, source, columns in (("regression", "estimates", (1, 3, 5)), ("crude-and-adjusted", "crude", (1, 3, 5))):
        row = next(row for row in runs.named(results, name).rows if row.cells[0].text == "Body mass index")
        wanted = np.exp(results.tables[source].query("term == 'bmi'")["estimate"])
        assert [row.cells[at].value for at in columns] == pytest.approx(wanted.tolist())


def test_rows_used_leaves_out_a_site_that_was_not_fitted():
    results = runs.across_sites()
    assert runs.line(runs.named(results, "regression"), "Rows used")[3] == "597"
    assert runs.line(runs.named(results, "sites"), "Tiny")[2].startswith("Not estimable [")
    assert "2 of 4 sites could be combined with complete cases and with CQI (not Tiny or West)" in runs.words(
        results, "Summary"
    )


def test_too_few_imputations_are_pointed_out():
    results = runs.everyday()
    estimates = results.tables["estimates"].query("method == 'mice' and term not in ('intercept', 'AUC')")
    needed = int(estimates["imputations_needed"].max())
    assert imputations_needed(results) == {"mice": needed}
    assert f"MICE needs about {needed} (it ran 4)" in runs.words(results, "Summary", "attention")


@pytest.mark.parametrize(("shift", "role"), [(np.nan, "finding"), (0.5, "attention")])
def test_a_tipping_point_needs_attention(shift, role):
    results = runs.everyday()
    tipping = results.tables["tipping"].assign(shift=shift, verdict="The verdict.")
    assert "The verdict." in runs.words(
        replace(results, tables={**results.tables, "tipping": tipping}), "Summary", role
    )


def test_many_warnings_of_one_kind_do_not_crowd_out_another():
    results = runs.everyday()
    codes = ["common"] * 20 + ["rare"]
    notes = pd.DataFrame({"code": codes, "message": [f"A {code} warning, {at}." for at, code in enumerate(codes)]})
    notes = notes.assign(weight="warning", rate=np.nan, count=1, scenario="", method="", group="", item="")
    results = replace(results, tables={**results.tables, "notes": notes})
    assert "A rare warning, 20." in runs.words(results, "Summary", "attention")
    assert "15 more warnings" in runs.words(results, "Summary", "attention")
    assert len(runs.named(results, "notes").rows) == 22


def test_performance_states_failures_and_the_repetitions_that_each_measure_used():
    results, covered = runs.simulation(), np.arange(1000) < 855
    estimate = np.where(np.arange(1000) < 900, np.random.default_rng(1).normal(1, 0.1, 1000), np.nan)
    estimates = pd.DataFrame({"estimate": estimate, "lower": 0 * estimate, "upper": np.where(covered, 2, 0.5)})
    estimates = estimates.assign(scenario="random", rate=1.0, method="mice", group="", item="", term="smoker=yes")
    summary = summarise(estimates.assign(se=np.where(np.arange(1000) < 899, 0.1, np.nan)), {"smoker=yes": 1})
    results = replace(results, tables={**results.tables, "summary": summary})
    *_, model_se, coverage, used, failed = runs.line(runs.named(results, "performance"), "MICE")
    assert (coverage, used, failed) == ("95.0 (0.7)", "900", "100")
    assert model_se.endswith("n = 899")


def test_what_was_removed_gives_the_eligible_and_all_three_shares():
    assert runs.line(runs.named(runs.stress_test(), "removed"), "Above the median, 60%")[1:] == [
        *("200", "120", "60.0%", "30.0%")
    ]
    *_, of_eligible, of_group, of_all = runs.line(runs.named(runs.item_stress_test(), "removed"), "female")
    assert float(of_eligible[:-1]) > float(of_group[:-1]) > float(of_all[:-1]) > 0


def test_the_printed_settings_are_the_study(tmp_path):
    results = runs.everyday()
    printed = parse_study(runs.words(results, "Repeating this run", "code"), tmp_path)
    assert printed.changed({("data", "file"): ""}) == results.study.changed({("data", "file"): ""})
    assert printed.data.file == str(tmp_path / "data.csv")
    assert runs.line(runs.named(results, "versions"), "SHA-256")[1] == results.provenance.fingerprints["data.csv"]


def test_labels_replace_the_names_that_a_note_was_given_and_nothing_else():
    results = runs.everyday()
    wording = Wording("{terms}; the level “{level}”", {"terms": named("smoker=yes", "bmi", "other"), "level": "bmi"})
    labels = Labels(replace(results, wordings={wording.text(): wording}))
    assert labels.relabelled(wording.text()) == "“Smoking: yes”, “Body mass index” and “other”; the level “bmi”"
    school = replace(results.variables["school"], label="Smoking")
    analysed = replace(results.analyses[""], variables={**results.variables, "school": school})
    labels = Labels(replace(results, analyses={"": analysed}))
    assert labels.variable("school") == "Smoking (school)"


def test_a_predictor_named_auc_keeps_its_own_odds_ratio():
    columns = runs.cohort(gaps=())
    plain, renamed = (
        runs.named(
            runs.run(columns | {name: columns["age"]}, analysis=runs.logistic(name), methods=[runs.NONE]), "regression"
        )
        for name in ("dose", "AUC")
    )
    assert runs.lines(renamed) == [["AUC", *runs.lines(plain)[0][1:]], *runs.lines(plain)[1:]]


def test_an_exposure_that_interacts_is_given_within_each_subgroup():
    columns = runs.cohort(gaps=())
    analysis = runs.logistic("smoker", "school", interactions=[{"variable": "smoker", "by": "school"}])
    results = runs.run(columns, analysis=analysis, methods=[runs.NONE])
    counts = pd.crosstab(*(columns[name][columns["school"] == "university"] for name in ("smoker", "died"))).to_numpy()
    ratio = f"{counts[0, 0] * counts[1, 1] / (counts[0, 1] * counts[1, 0]):.2f}"
    assert runs.line(runs.named(results, "contrasts"), "Where school is university")[1].startswith(ratio)
    assert f"where school is university: the odds ratio is {ratio}" in runs.words(results, "Summary")


def test_complete_and_incomplete_rows_differ_by_a_standardised_difference():
    data = pd.DataFrame(runs.cohort(gaps=("bmi", "smoker", "died")))
    ages = data.groupby(data.isna().any(axis=1))["age"]
    row = next(row for row in runs.named(runs.everyday(), "complete-and-incomplete").rows if row.cells[0].text == "age")
    assert row.cells[-1].value == pytest.approx(ages.mean().diff().iloc[1] / np.sqrt(ages.var().mean()))


def test_many_sites_get_a_row_each():
    columns = runs.cohort() | {"site": np.resize([f"S{at}" for at in range(10)], 400)}
    results = runs.run(columns, data={"site": "site"}, analysis=runs.logistic(), methods=[runs.NONE])
    died, smoker = columns["died"][3::10].mean(), (columns["smoker"][3::10] == "yes").mean()
    assert runs.line(runs.named(results, "characteristics-by-site"), "S3")[1:4] == [
        "40",
        f"{died:.0%}",
        f"{smoker:.0%}",
    ]


@pytest.mark.parametrize("keys", [{}, {"synthesis": {}}])
def test_no_table_gives_away_the_only_person_at_a_site(keys):
    columns = runs.cohort(gaps=())
    columns["site"][0] = "Alone"
    analysis = runs.logistic(sites="common")
    tables = runs.run(columns, data={"site": "site"}, analysis=analysis, methods=[runs.NONE], **keys).tables
    revealing = {"descriptives": ("column", ["count", "share", "mean", "median"])}
    revealing |= {"synthetic_shares": ("site", ["observed", "synthetic"])} if keys else {"sites": ("site", ["events"])}
    for name, (place, values) in revealing.items():
        rows = tables[name][tables[name][place] == "Alone"]
        assert len(rows)
        assert rows[values].isna().all(axis=None), name


def test_the_methods_text_says_where_a_note_arose_and_how_random_effects_were_tested():
    text = runs.words(runs.across_sites(), "Methods")
    assert "Complete cases: Site “West” is left out" in text
    assert "Wald" not in text


def test_a_regressions_errors_are_never_pooled_over_terms():
    results = runs.stress_test()
    wanted = results.tables["summary"].query("term == 'age' and measure == 'median_error'")["value"]
    shown = [row.cells[1].value for row in runs.named(results, "errors").rows if row.role == "level"]
    assert shown == pytest.approx(wanted.tolist())


def test_a_tipping_point_is_not_sought_for_one_term_of_a_curve():
    analysis = runs.logistic("age", "smoker", "bmi", squares=["age"])
    results = runs.run(
        runs.cohort(), analysis=analysis, methods=[runs.MICE], sensitivity={"variable": "bmi", "shifts": [2]}
    )
    assert results.tables["tipping"]["term"].item() == "age (percentile 75 vs 50)"
    assert "In a sensitivity analysis of age, " in runs.words(results, "Summary")


def test_the_copies_of_many_sites_are_compared_on_average():
    columns = runs.cohort() | {"site": np.resize([f"S{at}" for at in range(10)], 400)}
    results = runs.run(columns, data={"site": "site"}, analysis=runs.logistic(), methods=[runs.NONE], synthesis={})
    _, observed, _ = runs.line(runs.named(results, "synthetic-shares"), "age", "Mean")
    assert observed == f"{columns['age'].mean():.2f}"
    assert not any(line[0].startswith("site") for line in runs.lines(runs.named(results, "performance")))


@pytest.mark.parametrize(("repetitions", "biased"), [(10, False), (1000, True)])
def test_a_method_is_called_biased_only_beyond_chance(repetitions, biased):
    results = runs.simulation()
    estimate = np.resize([0.5, 1.0], repetitions)  # 25% too small; in ten repetitions, by three Monte Carlo errors
    estimates = pd.DataFrame({"estimate": estimate, "se": 0.3, "lower": estimate - 0.6, "upper": estimate + 0.6})
    estimates = estimates.assign(scenario="random", rate=1.0, method="mice", group="", item="", term="smoker=yes")
    results = replace(results, tables={**results.tables, "summary": summarise(estimates, {"smoker=yes": 1})})
    assert ("It is biased" in runs.words(results, "Summary")) == biased


BATTERY = {"kind": "dif", "items": ["item0", "item1", "item2", "item3"], "groups": {"female": 1}}


def test_the_summary_says_when_a_scenario_rests_on_some_items_alone():
    columns = runs.battery()
    columns |= {name: (columns[name] == 2).astype(int) for name in ("item0", "item1", "item2")}
    amputations = [{"mechanism": mechanism, "rates": [0.3]} for mechanism in ("random", "below_median")]
    results = runs.run(columns, analysis=BATTERY, methods=[runs.NONE], amputations=amputations)
    random, low = runs.words(results, "Summary", "finding").split("Below the median")
    assert "rests on" not in random
    assert "This rests on 1 of 4 items (item3)" in low


@pytest.mark.parametrize(
    ("reverse", "meaning"),
    [(0, "it is their severity"), (1, "lower scores on item0, and higher"), (4, "higher ability means lower scores")],
)
def test_the_summary_says_which_way_ability_runs(reverse, meaning):
    columns, items = runs.battery(), BATTERY["items"][:reverse]
    columns |= {name: 2 - columns[name] for name in items}
    text = runs.words(runs.run(columns, analysis=BATTERY | {"reversed": items}, methods=[runs.NONE]), "Summary")
    assert meaning in text
    assert ("severity" in text) == (not reverse)


def test_the_summary_counts_the_rows_left_out():
    columns = runs.battery()
    columns |= {name: np.where(np.arange(300) < 30, np.nan, columns[name]) for name in BATTERY["items"]}
    text = runs.words(runs.run(columns, analysis=BATTERY, methods=[runs.NONE]), "Summary")
    assert text.startswith("30 of the 300 rows in the data were left out")
    assert "left out" not in runs.words(runs.everyday(), "Summary")


def test_each_of_several_analyses_has_its_own_sections_under_its_name():
    analyses = [runs.logistic("smoker", name="Model 1"), runs.logistic("smoker", "bmi", name="Model 2")]
    analyses.append(runs.regression("score", ("age",), name="Score"))
    results = runs.run(runs.cohort(), analysis=analyses, methods=[runs.NONE, runs.MICE])
    report = runs.report_of(results)
    titles = [section.title for section in report.sections]
    assert [title for title in titles if "Regression" in title] == [f"{a['name']}: Regression" for a in analyses]
    assert titles[-2:] == ["References", "Repeating this run"]
    assert len({chart.name for chart in runs.charts(report)}) == len(runs.charts(report))
    estimates = results.tables["estimates"].set_index(["analysis", "method", "term"])["estimate"]
    for number, name in enumerate(("Model 1", "Model 2"), 1):
        odds = np.exp(estimates[name, "none", "smoker=yes"])
        assert runs.line(runs.named(results, f"regression-of-{number}"), "yes")[1].startswith(f"{odds:.2f} (")
    assert "“Model 2” and “Model 1” used the same rows" in runs.words(results, "Model 1: Methods")
    assert "linear regression on age" in runs.words(results, "Score: Methods")
    assert "same rows" not in runs.words(results, "Score: Methods")


def test_the_methods_text_follows_the_record_and_not_the_settings():
    results = runs.curved()
    changes = {("analysis", "model"): "linear", ("analysis", "robust"): True, ("analysis", "splines"): None}
    text = runs.words(replace(results, study=results.study.changed(changes)), "Methods")
    assert text == runs.words(results, "Methods")
    assert "Cox regression" in text and "spline of Age has knots" in text


def test_a_reason_names_its_variable_by_its_label():
    columns = runs.cohort(gaps=())
    columns["died"][columns["smoker"] == "yes"] = 0
    results = runs.run(
        columns, analysis=runs.logistic(), methods=[runs.NONE], variables={"smoker": {"label": "Smoking"}}
    )
    assert "“Smoking” predicts the outcome perfectly" in " ".join(runs.named(results, "regression").footnotes)
