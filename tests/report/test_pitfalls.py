"""What a report must never get wrong or leave unsaid."""

import numpy as np
import pytest

from engine.report.document import Paragraph, Report, ReportSection
from engine.report.export import export
from tests.report import runs


@pytest.mark.parametrize("task", runs.TASKS)
def test_estimates_are_said_to_be_unweighted_and_rows_independent(task):
    for section in ("Summary", "Methods"):
        assert "unweighted and treat rows as independent" in runs.words(task(), section)


def test_a_dropped_predictor_a_fallback_and_an_inestimable_term_appear_everywhere(tmp_path):
    columns = runs.cohort()
    columns["months"] = 12 * columns["age"]
    columns["rare"] = np.where(np.arange(400) < 3, [1.5, 2.5, 3.5, 0] * 100, np.nan)
    columns["died"][columns["school"] == "university"] = 0
    results = runs.run(
        columns,
        analysis=runs.logistic("school", "age", "bmi"),
        imputation={"auxiliary": ["months", "rare"], "confirmed": ["months", "rare"]},
        methods=[runs.MICE],
    )
    notes, report = results.tables["notes"], runs.report_of(results)
    export(results, report, tmp_path, ["pdf", "docx", "xlsx", "csv"])
    views = [runs.file_text(tmp_path / f"report.{suffix}") for suffix in ("pdf", "docx", "xlsx")]
    views += [runs.screen_text(report), runs.words(results, "Methods")]
    for code in ("predictor-dropped", "few-donors", "not-estimable"):
        message = notes["message"][notes["code"] == code].iloc[0]
        assert message in (tmp_path / "notes.csv").read_text("utf-8-sig")
        for text in views:
            assert message.replace("school=", "school: ") in text
    table = runs.named(results, "regression")
    assert runs.line(table, "university")[1:] == ["Not estimable", "–"]
    assert "separation" in table.footnotes[-1]
    assert "school: university" in runs.words(results, "Summary", "attention")


def test_an_odds_ratio_names_its_scale_reference_outcome_and_rows():
    counts = {("yes", "dead"): 156, ("yes", "alive"): 156, ("no", "dead"): 104, ("no", "alive"): 208}
    smoking, status = zip(*(pair for pair, count in counts.items() for _ in range(count)), strict=True)
    analysis = runs.regression("status", ("smoking",), "logistic", event="dead")
    results = runs.run({"smoking": smoking, "status": status}, analysis=analysis, methods=[runs.NONE])
    table = runs.named(results, "regression")
    assert results.tables["estimates"]["p"][1] == pytest.approx(0.00002, abs=0.00001)
    assert [heading.text for heading in table.headings] == ["Predictor", "OR (95% CI)", "p"]
    assert runs.line(table, "no") == ["no", "Reference", ""]
    assert runs.line(table, "yes") == ["yes", "2.00 (1.45, 2.76)", "<0.001"]  # Woolf's interval
    assert runs.line(table, "Rows used")[1] == "624"
    assert "OR, odds ratio" in table.footnotes[0]
    assert "status (dead vs alive)" in table.footnotes[0]


def test_imputed_outcomes_and_exposures_are_counted_with_the_observed_result_beside():
    results = runs.everyday()
    attention = runs.words(results, "Summary", "attention")
    assert "The outcome, Death, was imputed in 80 (20.0%) of 400 rows" in attention
    assert "The exposure, Smoking, was imputed in 80 (20.0%) of 400 rows" in attention
    row = results.tables["observed_outcomes"].query("method == 'mice' and term == 'smoker=yes'").iloc[0]
    assert f"{np.exp(row['estimate']):.2f}" in attention.partition("Among observed outcomes only")[2]
    assert runs.line(runs.named(results, "observed-outcomes"), "Rows used")[1:3] == ["400", "320"]


@pytest.mark.parametrize("task", [runs.everyday, runs.item_stress_test])
def test_a_single_imputation_is_called_too_narrow_wherever_it_is_marked(task):
    report, marked = runs.report_of(task()), 0
    assert "too narrow" in runs.words(task(), "Summary", "attention")
    for block in report.blocks:
        alone = runs.screen_text(Report("", "", (ReportSection("", (block,)),)))
        if not isinstance(block, Paragraph) and "Hot deck †" in alone:
            assert "too narrow" in alone
            marked += 1
    assert marked >= 3
    assert "Hot deck †" in [heading.spanner for b in report.blocks for heading in getattr(b, "headings", ())]


@pytest.mark.parametrize(
    ("task", "statements"),
    [
        (
            runs.everyday,
            "Smoking, 80 (20.0%)|rows were complete|missing at random|imputed 4 times| iterations, by which|"
            "the outcome, Death|imputed compatibly|Body mass index|logistic, multinomial|observed distribution|"
            "Rubin’s rules|complete-case analysis|Bartlett|compared with the observed|shifted by −1, 0 and 1|"
            "Lacuna |seed 1|known reasons for missing values|is plausible",
        ),
        (
            runs.across_sites,
            "4 sites|bmi was never measured at West|two stages|restricted maximum likelihood|Hartung–Knapp|I²|"
            "within each site first|2 of 4 sites contributed|conditional quantile|No sensitivity analysis|risk of bias",
        ),
        (
            runs.simulation,
            "synthetic copy of each site|estimated from the complete cases|estimands|where site is West|100% of the|"
            "12 repetitions|6.3 percentage points|coverage|failed|smoker was imputed compatibly|state the aim",
        ),
        (runs.stress_test, "above the median|20% and 60%|run 3 times|flipped|age was imputed compatibly|had settled"),
    ],
)
def test_the_methods_text_covers_the_reporting_checklists(task, statements):
    text = runs.words(task(), "Methods")
    assert [statement for statement in statements.split("|") if statement not in text] == []
    assert runs.words(task(), "Methods", "gap").startswith("[For the authors")


def test_the_methods_text_names_and_cites_only_what_ran():
    plain = runs.run(runs.cohort(), analysis=runs.regression("score", ("age", "bmi")), methods=[runs.NONE])
    assert "No value was imputed" in runs.words(plain, "Methods")
    assert "Rubin" not in runs.screen_text(runs.report_of(plain))
    assert "matching" not in runs.words(runs.simulation(), "Methods")
    assert "Hartung J, Knapp G" in runs.words(runs.across_sites(), "References")
    assert "Hartung" not in runs.words(runs.simulation(), "References")


def test_the_summary_says_four_of_five_sites_when_one_has_no_events():
    columns = runs.cohort(gaps=()) | {"site": np.resize(list("ABCDE"), 400)}
    columns["died"][columns["site"] == "C"] = 0
    results = runs.run(columns, data={"site": "site"}, analysis=runs.logistic(sites="random"), methods=[runs.NONE])
    assert "4 of 5 sites could be combined with complete cases (not C)" in runs.words(results, "Summary")
    table = runs.named(results, "sites")
    assert runs.line(table, "C")[2] == "Not estimable [1]"
    assert "[1] There are no events." in table.footnotes
