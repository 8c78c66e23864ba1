"""Several analyses in one study."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from engine.analysis.regression.analysis import RegressionAnalysis
from engine.cohort.cohort import open_cohort
from engine.report.build import build_report
from engine.run.archive import load_results, save_results
from engine.run.check import check_study
from engine.study.defaults import new_study
from engine.study.file import parse_study, read_study, study_text
from tests.benchmarks.cohorts import cohort_frame
from tests.run.studies import AT_RANDOM, DIED, ITEMS, NARROW, OTHER, WIDE, assert_same_tables, cohort_study, run


def estimate(results, analysis, method, term="x1"):
    table = results.tables["estimates"]
    return table.set_index(["analysis", "method", "term"]).loc[analysis, method, term]


def checked(folder, *analyses, **settings):
    study = read_study(cohort_study(folder, analysis=list(analyses), **settings))
    return study, check_study(study, open_cohort(study))


def test_a_narrower_model_shares_the_widest_ones_imputations_and_complete_cases(tmp_path):
    results = run(cohort_study(tmp_path, analysis=[NARROW, OTHER, WIDE]))
    assert list(results.people.imputations) == [("Model 2", "mice"), ("Other", "mice")]
    for table in results.tables.values():
        assert table.columns[0] == "analysis"
    assert results.tables["estimates"]["analysis"].unique().tolist() == ["Model 1", "Other", "Model 2"]
    assert results.analyses["Model 1"].record.sample.shared_by == ("Model 2", "Model 1")

    frame = pd.read_csv(tmp_path / "cohort.csv")
    complete = frame.dropna(subset=["x1", "x2", "x3"])
    assert estimate(results, "Model 1", "none")["n"] == len(complete) < frame["x1"].count()
    expected = smf.logit("died ~ x1", complete).fit(disp=0).params["x1"]
    assert estimate(results, "Model 1", "none")["estimate"] == pytest.approx(expected, rel=1e-5)
    assert estimate(results, "Other", "none", "intercept")["n"] == len(frame.dropna(subset=["x2", "x3"]))

    imputed = results.people.imputations["Model 2", "mice"].values("x1")
    slopes = [smf.logit("died ~ x1", frame.assign(x1=x1)).fit(disp=0).params["x1"] for x1 in imputed]
    assert estimate(results, "Model 1", "mice")["estimate"] == pytest.approx(np.mean(slopes), rel=1e-5)


def test_the_widest_model_gives_what_it_gives_alone_under_any_name(tmp_path):
    together = run(cohort_study(tmp_path, analysis=[OTHER, NARROW, WIDE]))
    alone = run(cohort_study(tmp_path))
    pd.testing.assert_series_equal(
        estimate(together, "Model 2", "mice"), estimate(alone, "", "mice"), check_exact=True, check_names=False
    )


def test_a_narrower_model_has_no_curve_of_the_wider_one_and_may_lose_a_site(tmp_path):
    frame = cohort_frame(300, variables=3, categorical=0.4, missing=0.1).assign(age=np.arange(300) % 47 + 0.5)
    frame["site"] = np.where(frame["x2"].isna(), "c", np.resize(["a", "b"], 300))
    narrow, wide = NARROW | {"predictors": ["age"]}, WIDE | {"predictors": ["age", "x2"], "squares": ["age"]}
    data = {"file": "cohort.csv", "site": "site"}
    results = run(cohort_study(tmp_path, frame=frame, data=data, analysis=[narrow, wide]))
    expected = smf.logit("died ~ age + site", frame.dropna(subset=["x2"])).fit(disp=0).params["age"]
    assert estimate(results, "Model 1", "none", "age")["estimate"] == pytest.approx(expected, rel=1e-5)
    assert "age^2" not in set(results.only("Model 1").tables["estimates"]["term"])


@pytest.mark.parametrize(
    ("change", "sets"),
    [({}, 1), ({"event": 1, "firth": True}, 1), ({"event": 0}, 2), ({"model": "linear"}, 2), (WIDE, 1)],
)
def test_imputations_are_shared_only_within_one_outcome(tmp_path, change, sets):
    _, found = checked(tmp_path, NARROW | change | {"name": "Model 1"}, WIDE)
    assert len(found.shared) == sets


AGE_BY_X1 = {"interactions": [{"variable": "age", "by": "x1"}]}


@pytest.mark.parametrize(
    ("first", "second", "made_for"),
    [
        ({"squares": ["x1"]}, {}, ["Model 1", "Model 2"]),
        ({"squares": ["x1"]}, {"splines": {"x1": 3}}, ["Model 1", "Model 2"]),
        ({"splines": {"x1": 4}}, {"splines": {"x1": 3}}, ["Model 1", "Model 2"]),
        (AGE_BY_X1, {"squares": ["x1"]}, ["Model 1", "Model 2"]),
        (AGE_BY_X1, {"interactions": [{"variable": "x1", "by": "age"}], "squares": ["x1"]}, ["Model 2"]),
        ({"splines": {"x1": 3}}, {"splines": {"x1": 3}} | AGE_BY_X1, ["Model 2"]),
    ],
)
def test_imputations_are_made_for_a_model_with_every_term_of_those_who_share_them(tmp_path, first, second, made_for):
    frame = cohort_frame(300, variables=3, categorical=0.4, missing=0.1).assign(age=np.arange(300) % 47 + 0.5)
    narrow, wide = NARROW | {"predictors": ["x1", "age"]}, WIDE | {"predictors": ["x1", "age", "x2"]}
    _, found = checked(tmp_path, narrow | first, wide | second, frame=frame)
    assert [prepared.whole.model.spec.name for prepared in found.shared] == made_for

    def terms(model):
        return {frozenset(name.split(":")) for name in model.design.names}

    for prepared in found.shared:
        for spec in prepared.study.analyses:
            assert terms(prepared.whole.analysis_model(spec)) <= terms(prepared.whole.model)


def test_the_results_do_not_depend_on_the_workers(tmp_path, as_if_long):
    path = cohort_study(tmp_path, analysis=[NARROW, WIDE, OTHER])
    alone, shared = run(path), run(path, workers=2, isolated=True)
    assert_same_tables(alone, shared)
    assert alone.analyses == shared.analyses


def test_one_that_fails_leaves_the_others_standing(tmp_path, monkeypatch):
    fit = RegressionAnalysis.fit

    def unlucky(self, *arguments, **options):
        return 1 / 0 if len(self.describe()["terms"]) > 2 else fit(self, *arguments, **options)

    monkeypatch.setattr(RegressionAnalysis, "fit", unlucky)
    tables = run(cohort_study(tmp_path, analysis=[NARROW, WIDE])).tables
    made = tables["estimates"].groupby("analysis")["estimate"].agg(lambda cells: cells.notna().mean())
    assert made.to_dict() == {"Model 1": 1, "Model 2": 0}
    assert set(tables["notes"].query("code == 'unexpected-failure'")["analysis"]) == {"Model 2"}


@pytest.mark.parametrize("failing", ["Model 1", "Model 2", "Other"])
def test_one_that_cannot_be_set_up_leaves_the_others_as_they_were(tmp_path, monkeypatch, failing):
    path = cohort_study(tmp_path, analysis=[NARROW, WIDE, OTHER], sensitivity={"variable": "x1", "shifts": [9]})
    whole, set_up = run(path), RegressionAnalysis.__init__

    def unlucky(self, sample, spec, log):
        if spec.name == failing:
            raise np.linalg.LinAlgError("Singular matrix at 61.27")
        set_up(self, sample, spec, log)

    monkeypatch.setattr(RegressionAnalysis, "__init__", unlucky)
    save_results(run(path), tmp_path / "results.lacuna")
    results = load_results(tmp_path / "results.lacuna")
    for label in set(results.analyses) - {failing}:
        found, expected = (each.only(label).tables["estimates"].reset_index(drop=True) for each in (results, whole))
        pd.testing.assert_frame_equal(found, expected, check_exact=True, check_dtype=False, check_like=True)
    failed, reason = results.only(failing).tables, "Setting up the analysis failed unexpectedly (LinAlgError)."
    assert failed["estimates"]["estimate"].isna().all()
    assert failed["failures"][["method", "reason"]].values.tolist() == [["none", reason], ["mice", reason]]
    [summary] = [section for section in build_report(results).sections if section.title == f"{failing}: Summary"]
    assert any(reason in paragraph.text for paragraph in summary.blocks)


def test_a_sensitivity_analysis_covers_the_analyses_that_impute_its_variable(tmp_path):
    path = cohort_study(tmp_path, analysis=[NARROW, WIDE, OTHER], sensitivity={"variable": "x1", "shifts": [9]})
    results = run(path)
    assert results.tables["tipping"]["analysis"].tolist() == ["Model 1", "Model 2"]
    assert results.analyses["Other"].record.sensitivity is None


@pytest.mark.parametrize(
    ("second", "settings", "key", "said"),
    [
        (NARROW, {}, ("analysis",), "“Model 1” appears more than once"),
        (DIED | {"predictors": ["x1"]}, {}, ("analysis", 1, "name"), "needs a name"),
        ({"kind": "dif", "name": "Bias", "items": ITEMS}, {}, ("analysis",), "study of its own"),
        (WIDE, {"amputations": [AT_RANDOM]}, ("analysis",), "study of its own"),
        (WIDE | {"predictors": ["x1", "x9"]}, {}, ("analysis", 1, "predictors"), "In “Model 2”: The data have no"),
    ],
)
def test_a_refusal_points_at_its_analysis(tmp_path, second, settings, key, said):
    _, found = checked(tmp_path, NARROW, second, **settings)
    [finding] = [finding for finding in found.findings if finding.blocks]
    assert finding.key == key and said in finding.message


def test_an_answer_changes_its_own_analysis(tmp_path):
    study, found = checked(tmp_path, NARROW | {"firth": True}, OTHER | {"firth": True})
    [finding] = [finding for finding in found.findings if finding.blocks]
    assert [spec.firth for spec in study.changed(finding.answers[0].changes).analyses] == [True, False]


def test_another_task_asks_before_it_drops_an_analysis(tmp_path):
    study = new_study("simulation", read_study(cohort_study(tmp_path, analysis=[NARROW, WIDE])))
    assert [spec.name for spec in new_study("cohort", study).analyses] == ["Model 1", "Model 2"]
    [finding] = check_study(study, open_cohort(study)).findings
    assert [spec.name for spec in study.changed(finding.answers[0].changes).analyses] == ["Model 1"]


def test_the_study_is_saved_as_it_was_written(tmp_path):
    study = read_study(cohort_study(tmp_path, analysis=[NARROW, WIDE]))
    edited = study.changed({("analysis", "robust"): True})
    assert [spec.robust for spec in edited.analyses] == [True, False]
    assert parse_study(study_text(edited, tmp_path), tmp_path) == edited
    assert "\n[analysis]\n" in study_text(study.only(study.analysis))


def test_a_narrower_model_is_not_credited_with_the_widest_ones_variables(tmp_path):
    report = build_report(run(cohort_study(tmp_path, analysis=[NARROW, WIDE])))
    [methods] = [section for section in report.sections if section.title == "Model 1: Methods"]
    text = " ".join(block.text for block in methods.blocks)
    for opening in ("In the variables of", "every variable of", "compatibly with"):
        assert f"{opening} the analysis “Model 2”" in text
