import numpy as np
import pytest

from engine.cohort.cohort import open_cohort
from engine.sample.prepare import check_sample
from tests.studies import first_refusal, prepared_from, regression, said, study_on

ROWS = 120


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    return {name: rng.normal(size=ROWS).round(3) for name in ("y", "x", "a", "b", "c")}


def cycle(*values):
    return [values[row % len(values)] for row in range(ROWS)]


def dif(**groups):
    return {"kind": "dif", "items": ["a", "b", "c"], "groups": groups}


@pytest.mark.parametrize(("levels", "event"), [((1, 0), "1"), (("Yes", "No"), "Yes"), ((True, False), "True")])
def test_a_clear_event_needs_no_question(tmp_path, table, levels, event):
    study = study_on(tmp_path, table | {"y": cycle(*levels)}, analysis=regression(model="logistic"))
    sample = prepared_from(study).whole
    assert sample.variables["y"].levels[1].casefold() == event.casefold()
    assert sample.columns["y"][:2].tolist() == [1, 0]


def test_an_unclear_event_is_asked_and_the_answer_is_level_one(tmp_path, table):
    study = study_on(tmp_path, table | {"y": cycle(1, 2)}, analysis=regression(model="logistic"))
    asked = first_refusal(study)
    assert asked.key == ("analysis", "event")
    sample = prepared_from(study.changed(asked.answers[0].changes)).whole
    assert sample.variables["y"].levels == ("2", "1")
    assert sample.columns["y"][:2].tolist() == [1, 0]


def test_few_whole_numbers_are_asked_about_and_every_answer_settles_it(tmp_path, table):
    study = study_on(tmp_path, table | {"x": cycle(2, 3, 6)}, analysis=regression())
    answers = first_refusal(study).answers
    kinds = [prepared_from(study.changed(answer.changes)).variables["x"].kind for answer in answers]
    assert kinds == ["nominal", "ordinal", "continuous"]


def test_words_are_never_put_in_alphabetical_order_unasked(tmp_path, table):
    study = study_on(tmp_path, table | {"a": cycle("low", "medium", "high"), "g": cycle(0, 1)}, analysis=dif(g=1))
    assert first_refusal(study).key == ("variables", "a", "levels")
    item = prepared_from(study.changed({("variables", "a", "levels"): ["low", "medium", "high"]})).variables["a"]
    assert (item.kind, item.levels) == ("ordinal", ("low", "medium", "high"))


def test_a_third_level_needs_a_reference_and_its_rows_leave(tmp_path, table):
    study = study_on(tmp_path, table | {"race": cycle("Black", "White", "Other", None)}, analysis=dif(race="Black"))
    asked = first_refusal(study)
    prepared = prepared_from(study.changed(asked.answers[1].changes))
    sample = prepared.samples["race"]
    assert (sample.size, sample.variables["race"].levels) == (60, ("White", "Black"))
    assert [each.left_out for each in prepared.record.exclusions] == [30, 30]


def test_several_focal_levels_are_each_compared_with_the_reference(tmp_path, table):
    groups = dif(g={"focal": [2, 3], "reference": 1})
    samples = prepared_from(study_on(tmp_path, table | {"g": cycle(1, 2, 3)}, analysis=groups)).samples
    assert {label: s.variables["g"].levels for label, s in samples.items()} == {"g=2": ("1", "2"), "g=3": ("1", "3")}


def test_a_blank_in_another_grouping_variable_is_a_level(tmp_path, table):
    columns = table | {"g": cycle(0, 1), "h": cycle(0, 1, None)}
    samples = prepared_from(study_on(tmp_path, columns, analysis=dif(g=1, h=1))).samples
    assert (samples["g"].size, samples["h"].size) == (120, 80)
    assert samples["g"].variables["h"].levels == ("0", "1", "(blank)")
    assert not {"g", "h"} & set(samples["g"].imputed)


def test_rows_with_no_item_leave_before_imputation(tmp_path, table):
    for item in "abc":
        table[item][:7] = np.nan
    prepared = prepared_from(study_on(tmp_path, table | {"g": cycle(0, 1)}, analysis=dif(g=1)))
    assert prepared.samples["g"].size == ROWS - 7
    assert "7 rows were left out because no item" in said(prepared.findings)


@pytest.mark.parametrize(("keep", "rows"), [(0, [0, 3]), (1, [2, 5])])
def test_one_row_a_person_is_kept_once_asked(tmp_path, table, keep, rows):
    study = study_on(tmp_path, table | {"PatientID": np.arange(ROWS) // 3}, analysis=regression())
    asked = first_refusal(study)
    assert "PatientID" in asked.message
    assert prepared_from(study.changed(asked.answers[keep].changes)).whole.rows[:2].tolist() == rows
    assert prepared_from(study.changed(asked.answers[2].changes)).whole.size == ROWS


def test_an_oddly_named_first_column_is_known_by_the_traits_it_repeats(tmp_path, table):
    people = np.arange(ROWS) // 3
    study = study_on(tmp_path, {"volgnummer": people} | table | {"x": table["x"][people]}, analysis=regression())
    assert first_refusal(study).code == "repeated-rows"


@pytest.mark.parametrize("name", ["age", "household_id", "lipid"])
def test_other_repeating_numbers_are_not_people(tmp_path, table, name):
    study = study_on(tmp_path, {name: np.arange(ROWS) // 3} | table, analysis=regression())
    assert prepared_from(study).whole.size == ROWS


def test_sites_may_reuse_identifiers_and_be_numbers(tmp_path, table):
    columns = table | {"id": np.arange(ROWS) // 3, "centre": cycle(10, 20, 30)}
    sample = prepared_from(study_on(tmp_path, columns, analysis=regression(), data={"site": "centre"})).whole
    assert (sample.size, sample.variables["centre"].levels) == (ROWS, ("10", "20", "30"))


def test_a_subset_counts_its_reasons_and_an_emptied_reference_moves(tmp_path, table):
    columns = table | {"x": cycle("north", "south", "west", "west"), "age": cycle(50, 65, 70, None)}
    subset = [{"variable": "age", "minimum": 65}]
    prepared = prepared_from(study_on(tmp_path, columns, analysis=regression(), subset=subset))
    assert [each.remaining for each in prepared.record.exclusions] == [90, 60]
    assert prepared.variables["x"].levels == ("south", "west")
    assert "No analysed row has “x” = north" in said(prepared.findings)


def test_a_variable_missing_at_every_site_is_refused(tmp_path, table):
    columns = table | {"x": np.nan, "site": cycle("A", "B")}
    refused = first_refusal(study_on(tmp_path, columns, analysis=regression(), data={"site": "site"}))
    assert "“x” has no value at any site" in refused.message


def test_a_stress_test_of_a_regression_starts_from_complete_rows(tmp_path, table):
    table["x"][:20] = np.nan
    study = study_on(tmp_path, table, analysis=regression(), amputations=[{"variable": "x"}])
    assert prepared_from(study).whole.size == 100


def test_survey_design_is_pointed_out(tmp_path, table):
    study = study_on(tmp_path, table | {"exam_weight": 1.5, "weight": 70.5}, analysis=regression())
    assert "(“exam_weight”). Lacuna's estimates are unweighted" in said(prepared_from(study).findings)


def test_faults_of_the_data_show_before_an_analysis_is_chosen(tmp_path, table):
    study = study_on(tmp_path, table | {"id": np.arange(ROWS) // 2})
    prepared, findings = check_sample(study, open_cohort(study))
    assert prepared is None
    assert {"no-outcome", "repeated-rows"} <= {finding.code for finding in findings}


def test_a_subset_can_leave_two_of_an_outcomes_three_levels(tmp_path):
    columns = {"y": ["normal", "mci", "dementia"] * 4, "x": np.arange(12) + 0.5}
    subset = [{"variable": "y", "levels": ["normal", "dementia"]}]
    study = study_on(tmp_path, columns, analysis=regression(model="logistic", event="dementia"), subset=subset)
    sample = prepared_from(study).whole
    assert (sample.variables["y"].levels, sample.columns["y"].tolist()) == (("normal", "dementia"), [0, 1] * 4)


def test_an_outcome_that_the_subset_makes_constant_is_refused(tmp_path):
    columns = {"y": [0, 0, 0, 1], "x": [0.5, 1.5, 2.5, 3.5]}
    study = study_on(tmp_path, columns, analysis=regression(model="logistic"), subset=[{"variable": "x", "maximum": 3}])
    assert first_refusal(study).code == "constant-outcome"


def test_a_subset_takes_numbers_typed_as_text(tmp_path):
    columns = {"y": np.arange(6) + 0.5, "x": np.arange(6) / 7, "wave": [1, 2, 3] * 2}
    study = study_on(tmp_path, columns, analysis=regression(), subset=[{"variable": "wave", "levels": ["1", 3]}])
    assert prepared_from(study).whole.rows.tolist() == [0, 2, 3, 5]


def test_a_lettered_identifier_among_numbers_still_names_its_person(tmp_path):
    columns = {"id": [1, 1, 2, 3, "4b", "4b"], "y": np.arange(6) + 0.5, "x": np.arange(6) / 7}
    study = study_on(tmp_path, columns, analysis=regression(), data={"person": "id", "keep": "first"})
    assert prepared_from(study).whole.rows.tolist() == [0, 2, 3, 4]


def test_an_auxiliary_with_an_open_question_is_not_passed_off_as_empty(tmp_path):
    columns = {"y": [0.5, 1.5, 2.5], "x": [0.5, None, 2], "income": ["1,250", "2,300", "4,100"]}
    study = study_on(tmp_path, columns, analysis=regression(), imputation={"auxiliary": ["income"]})
    assert first_refusal(study).code == "decimal-mark"


def test_a_recoding_for_a_site_with_no_file_is_refused(tmp_path):
    variables = {"x": {"at": {"Lund": {"replace": {"1": 0}}}}}
    study = study_on(tmp_path, {"y": [0.5, 1.5, 2.5], "x": [0.5, 1, 2]}, analysis=regression(), variables=variables)
    assert first_refusal(study).key == ("variables", "x", "at", "Lund")


def test_a_reference_level_for_numbers_asks_whether_they_are_codes(tmp_path):
    columns = {"y": np.arange(40) + 0.5, "x": np.arange(40) % 20}
    study = study_on(tmp_path, columns, analysis=regression(), variables={"x": {"reference": 3}})
    assert first_refusal(study).code == "codes-or-numbers"
