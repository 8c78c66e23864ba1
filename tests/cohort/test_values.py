import json
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.cohort.cells import ColumnBuilder, raw_column
from engine.cohort.cohort import Cohort, open_cohort
from engine.cohort.dates import parse_date
from engine.cohort.describe import describe_file
from engine.cohort.numerals import parse_number
from engine.study.file import parse_study, study_text
from engine.wording import level_text
from tests.data_files import answered, blocking, column_of, column_study, finding_of, opened, settled, shown, written

SEEDED = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("cells", "kind", "levels"),
    [
        (["2", "1", "2"], "binary", ("1", "2")),
        (["1", "2", "3"], "continuous", ()),
        (["yes", "no", "No", "no", "YES", "yes"], "binary", ("no", "yes")),
        (["site 10", "Site 9", "b"], "nominal", ("b", "Site 9", "site 10")),
        (["None", "mild", "severe", "NA"], "nominal", ("mild", "None", "severe")),
        (["Na", "K", "Cl"], "nominal", ("Cl", "K", "Na")),
        (["5 mg", "10 mg", "20 mg"], "nominal", ("5 mg", "10 mg", "20 mg")),
        (["18-29", "30-39", "40+"], "nominal", ("18-29", "30-39", "40+")),
    ],
)
def test_default_kinds_and_levels(tmp_path, cells, kind, levels):
    column = column_of(tmp_path, cells)
    assert (column.variable.kind, column.variable.levels, blocking(column)) == (kind, levels, [])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,250.5", "980", "2,000"], [1250.5, 980, 2000]),
        (["1.250,5", "980", "2.000"], [1250.5, 980, 2000]),
        (["1,250,000", "980", "2,000"], [1250000, 980, 2000]),
        (["1\xa0250,5", "1'000", "−3"], [1250.5, 1000, -3]),
        (["70.5", "71,5", "72"], [70.5, 71.5, 72]),
        (["12%", "7.5 %", "80%"], [12, 7.5, 80]),
        (["007", "1e3", ".5", "missing", "n/a", "NaN"], [7, 1000, 0.5, None, None, None]),
    ],
)
def test_numbers_as_written(tmp_path, cells, numbers):
    column = column_of(tmp_path, cells)
    assert (shown(column), blocking(column)) == (numbers, [])


@pytest.mark.parametrize("mark", ",.")
def test_a_mark_before_three_digits_is_asked_about(tmp_path, mark):
    study = column_study(tmp_path, [f"1{mark}250", "980", f"2{mark}500"], ";")
    assert f"1{mark}250" in finding_of(open_cohort(study)["x"], "decimal-mark").message
    assert shown(settled(study, "decimal-mark", "thousands")) == [1250, 980, 2500]
    assert shown(settled(study, "decimal-mark", "decimal")) == [1.25, 980, 2.5]


def test_three_decimals_after_a_point_are_plain_in_a_comma_separated_file(tmp_path):
    assert shown(column_of(tmp_path, ["1.250", "2.125", "3"], ",")) == [1.25, 2.125, 3]


@pytest.mark.parametrize("stray", ["<5", "n.d.", "#DIV/0!", "inf", "-", "12 kg", "3+"])
def test_a_word_among_numbers_is_asked_about(tmp_path, stray):
    study = column_study(tmp_path, ["7", "12", stray, "30"])
    column = open_cohort(study)["x"]
    assert stray in finding_of(column, "text-among-numbers").message
    assert (column.variable.kind, column.unsettled) == ("continuous", 1)
    assert shown(settled(study, "text-among-numbers", "missing")) == [7, 12, None, 30]
    assert shown(settled(study, "text-among-numbers", "categories")) == ["7", "12", stray, "30"]


def test_detection_limits_can_be_replaced_and_the_choice_is_saved_and_noted(tmp_path):
    study = column_study(tmp_path, ["<5", "<5", "<5", "7,5", ">90", "12"])
    assert shown(settled(study, "text-among-numbers", "itself")) == [5, 5, 5, 7.5, 90, 12]
    study = answered(study, finding_of(open_cohort(study)["x"], "text-among-numbers"), "half")
    column = open_cohort(parse_study(study_text(study, tmp_path), tmp_path))["x"]
    assert shown(column) == [2.5, 2.5, 2.5, 7.5, 90, 12]
    assert any("“<5” was read as “2.5” (3 rows)" in note.message for note in column.findings)


def test_replacements_act_at_once(tmp_path):
    assert shown(column_of(tmp_path, ["1", "2", "3", "0"], replace={"1": 2, "2": 1, "3": 0})) == [2, 1, 0, 0]
    assert shown(column_of(tmp_path, ["M", "male", "f"], replace={"M": "male"})) == ["male", "male", "f"]


def test_genotypes_are_three_levels_and_asked_about(tmp_path):
    study = column_study(tmp_path, ["AA", "Aa", "aa", "Aa"])
    column = open_cohort(study)["x"]
    assert column.variable.levels == ("AA", "Aa", "aa") and finding_of(column, "spellings").blocks
    assert settled(study, "spellings", "apart").variable.levels == ("AA", "Aa", "aa")


@pytest.mark.parametrize("cells", [["M", "m", "M", "F"], ["male", "male", "MALE"]])
def test_short_codes_and_a_lone_level_are_merged_only_on_request(tmp_path, cells):
    assert set(shown(settled(column_study(tmp_path, cells), "spellings", "Merge"))) == {cells[0], "F"} & set(cells)


def test_the_commonest_spelling_names_a_level(tmp_path):
    column = column_of(tmp_path, ["MALE"] * 10 + ["male"] * 90 + ["Female"] * 50)
    assert column.variable.levels == ("Female", "male") and shown(column).count("male") == 100
    assert not finding_of(column, "spellings-merged").blocks


def test_bare_words_carry_no_order_until_one_is_listed(tmp_path):
    cells = ["low", "high", "medium", "low"]
    assert not column_of(tmp_path, cells).labelled
    column = column_of(tmp_path, cells, kind="ordinal", levels=["low", "medium", "high"], reference="medium")
    assert column.values.tolist() == [0, 2, 1, 0] and column.variable.reference == 1


@pytest.mark.parametrize(
    ("chosen", "code"),
    [
        ({"levels": ["low", "high"]}, "unlisted-level"),
        ({"kind": "binary"}, "not-binary"),
        ({"reference": "lwo"}, "unknown-level"),
        ({"kind": "continuous"}, "text-among-numbers"),
    ],
)
def test_settings_that_do_not_fit_block(tmp_path, chosen, code):
    assert finding_of(column_of(tmp_path, ["low", "high", "medium"], **chosen), code).blocks


def test_too_many_levels(tmp_path):
    column = column_of(tmp_path, [f"w{place}" for place in range(501)])
    assert "500" in finding_of(column, "too-many-levels").message and len(set(column.values)) == 501


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ([61, 75, 88, 999], [999]),
        ([2, 4, 3, -99], [-99]),
        ([1, 2, 3, 4, 5, 7, 9, -1], [7, 9, -1]),
        ([0, 1, 2, 3, 7, 9], [7, 9]),
        ([61, 75, 88, 99, -9, -8], [-9, -8]),
        ([0, 12, 30, 88, 99], [88, 99]),
        (["yes", "no", "Refused"], ["Refused"]),
    ],
)
def test_an_undeclared_code_stays_a_value_until_one_click(tmp_path, cells, codes):
    study = column_study(tmp_path, cells)
    column = open_cohort(study)["x"]
    assert shown(column) == cells and not blocking(column)
    after = settled(study, "likely-missing-code", "missing")
    assert [value is None for value in shown(after)] == [cell in codes for cell in cells]
    assert after.missing_codes == {str(code): 1 for code in codes}


@pytest.mark.parametrize("cells", [[61, 85, 97, 99], list(range(10)), [-1, 0, 1], [-9, -6, -2.5, 0.5, 4], [7, 8, 9]])
def test_ordinary_extremes_are_not_suspected(tmp_path, cells):
    assert not column_of(tmp_path, cells).findings


def test_missing_codes_of_the_study_reach_numbers_however_written(tmp_path):
    path = written(tmp_path, "a;b\n1,5;Refused\n-9,0;2\n99,9;-9\n3;4\n4;5\n")
    cohort = opened(path, {"a": {"missing_codes": [99.9]}}, missing_codes=[-9, "refused"])
    assert [shown(cohort[name]) for name in "ab"] == [[1.5, None, None, 3, 4], [None, 2, None, 4, 5]]


DATE_FORMS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d%b%Y", "%d-%b-%y", "%d %B %Y", "%B %d, %Y"]


@pytest.mark.parametrize("form", [*DATE_FORMS, "%d/%m/%y", "%Y%m%d", "%Y-%m-%dT08:30:00Z", "%m/%d/%Y 1:05 PM"])
def test_dates_in_their_usual_spellings(tmp_path, form):
    days = [date(2020, 1, 31), date(2019, 4, 3), date(2021, 12, 25)]
    column = column_of(tmp_path, [*(day.strftime(form) for day in days), "NA"])
    assert (shown(column), blocking(column)) == ([*map(str, days), None], [])


def test_day_or_month_first_is_asked(tmp_path):
    study = column_study(tmp_path, ["03/04/2020", "01/12/2021", "05/05/2019"])
    assert "03/04/2020" in finding_of(open_cohort(study)["x"], "date-order").message
    assert shown(settled(study, "date-order", "3 April")) == ["2020-04-03", "2021-12-01", "2019-05-05"]
    assert shown(settled(study, "date-order", "4 March")) == ["2020-03-04", "2021-01-12", "2019-05-05"]


def test_dates_in_both_orders_or_that_do_not_exist_are_asked_about(tmp_path):
    assert finding_of(column_of(tmp_path, ["13/04/2020", "14/04/2020", "04/15/2020"]), "date-order").blocks
    column = column_of(tmp_path, ["2020-02-01", "2020-02-30", "2020-03-01", "ongoing", "2020-03-02"])
    assert "“2020-02-30” and “ongoing”" in finding_of(column, "text-among-dates").message


def test_dates_that_a_spreadsheet_damaged(tmp_path):
    study = column_study(tmp_path, ["2020-03-04", "2020-01-12", "2020-07-02", "25/06/2020"])
    assert shown(settled(study, "date-order", "Exchange")) == ["2020-04-03", "2020-12-01", "2020-02-07", "2020-06-25"]
    study = column_study(tmp_path, ["2020-03-24", "43831", "2020-07-22"])
    assert shown(settled(study, "text-among-dates", "day numbers"))[1] == "2020-01-01"


def test_two_digit_birth_years_are_never_split_across_centuries(tmp_path):
    study = column_study(tmp_path, ["13/01/12", "14/01/35", "15/01/59"])
    assert shown(settled(study, "century", "1912 to 1959")) == ["1912-01-13", "1935-01-14", "1959-01-15"]


def test_describe_shows_a_question_in_place_of_a_summary(tmp_path):
    path = written(tmp_path, "a,b,c,d\n1,<5,x,2020-01-01\n3,7,y,2020-01-02\n,9,x,\n5,11,x,\n")
    described = json.loads(json.dumps(describe_file(path), allow_nan=False))
    a, b, c, d = described["columns"]
    assert a == {"name": "a", "kind": "continuous", "missing": 1, "minimum": 1, "mean": 3, "maximum": 5}
    assert "<5" in b["questions"][0]["message"] and b["missing"] == 0 and "mean" not in b
    assert (described["rows"], c["levels"], d["latest"]) == (4, ["x", "y"], "2020-01-02")


def test_an_edit_redoes_only_its_own_column(tmp_path):
    study = column_study(tmp_path, [1, 2, 99])
    before = open_cohort(study)
    study = study.changed({("variables", "x", "missing_codes"): [99]})
    after = Cohort(before.source, study.data, study.variables)
    assert after["id"] is before["id"] and shown(before["x"]) == [1, 2, 99] and shown(after["x"]) == ["1", "2", None]


@SEEDED
@given(st.integers(-(10**13), 10**13), st.sampled_from([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")]))
def test_any_grouped_number_is_parsed(cents, marks):
    text = f"{cents / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
    assert parse_number(text, marks[1]) == cents / 100


@SEEDED
@given(st.dates(date(1000, 1, 1)), st.sampled_from([form for form in DATE_FORMS if "%y" not in form]))
def test_any_date_is_parsed(day, form):
    order = "mdy" if form.startswith("%m") else "dmy"
    assert parse_date(day.strftime(form)).days(order) == (day - date(1970, 1, 1)).days


CELLS = [
    "1",
    "2",
    "1,250",
    "3.5",
    "0,5",
    "<5",
    "x",
    "X",
    "",
    "-9",
    "999",
    "03/04/20",
    "13/04/2020",
    "04/13/2020",
    "30/02/2020",
    "2020-01-01",
    "43831",
    "5 kg",
    "20200101",
]


@settings(SEEDED, max_examples=150)
@given(st.lists(st.sampled_from(CELLS), min_size=1, max_size=6), st.integers(0, 3))
def test_answering_always_comes_to_an_end(tmp_path_factory, cells, choice):
    study = column_study(tmp_path_factory.mktemp("answers"), cells).changed({("data", "header_row"): 1})
    source = open_cohort(study).source
    for _ in range(6):
        if not (asked := blocking(Cohort(source, study.data, study.variables)["x"])):
            return
        study = study.changed(asked[0].answers[choice % len(asked[0].answers)].changes)
    pytest.fail(f"still asked: {asked}")


@pytest.mark.parametrize("form", ["({})", "{}-"])
def test_negatives_as_in_accounts_are_asked_about_even_where_they_are_most(tmp_path, form):
    study = column_study(tmp_path, ["0.5", *(form.format(f"{size}.5") for size in range(20))])
    assert shown(settled(study, "text-among-numbers", "negative")) == [0.5, *(-size - 0.5 for size in range(20))]


@pytest.mark.parametrize("odd", ["n.d.", "150 lb", "70"])
def test_numbers_with_units_never_become_categories_unasked(tmp_path, odd):
    column = column_of(tmp_path, [odd, *(f"{weight} kg" for weight in range(60, 80))])
    assert finding_of(column, "text-among-numbers").blocks


def test_an_initial_beside_its_word_is_asked_about(tmp_path):
    study = column_study(tmp_path, ["Male", "Male", "M", "Female", "Female", "f"])
    assert shown(settled(study, "spellings", "Merge")) == ["Male"] * 3 + ["Female"] * 3


def test_a_hyphen_within_words_makes_no_new_level(tmp_path):
    column = column_of(tmp_path, ["ex-smoker", "ex-smoker", "Ex smoker", "never", "1-2", "12 a"])
    assert set(column.variable.levels) == {"ex-smoker", "never", "1-2", "12 a"}


@pytest.mark.parametrize("typed", [2, 2.0, "2", "02", "2.0", " 2"])
def test_a_code_is_found_however_it_is_typed(tmp_path, typed):
    assert column_of(tmp_path, ["01", "02", "03"], kind="nominal", reference=typed).variable.reference == 1


def test_one_very_long_number_makes_no_categories_of_the_rest(tmp_path):
    assert finding_of(column_of(tmp_path, ["1.5", "9" * 16, "2.5", "3"]), "text-among-numbers").blocks


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from([1.5, 2.0, "a", "b", None]), min_size=1), min_size=2))
def test_pieces_stack_to_the_whole(pieces):
    stack = ColumnBuilder(expected_rows=3)
    for piece in pieces:
        stack.add(raw_column(np.array(piece, dtype=object)))
    whole = stack.column()
    expected = ["" if cell is None else level_text(cell) for piece in pieces for cell in piece]
    assert [whole.text(row) for row in range(len(whole))] == expected


def test_the_study_can_name_codes(tmp_path):
    labels = {"1": "slow", "2": "medium", "3": "fast", "9": "not tried"}
    column = column_of(tmp_path, ["3", "01", "2", "9"], value_labels=labels, missing_codes=["not tried"])
    assert shown(column) == ["fast", "slow", "medium", None] and column.labelled
    assert (column.variable.levels, column.variable.level_index(3)) == (("slow", "medium", "fast"), 2)
    assert column_of(tmp_path, ["3", "1", "2"], value_labels={"1": "slow"}).variable.kind == "continuous"
    assert finding_of(column_of(tmp_path, ["M", "F"], value_labels={"M": "male"}), "value-labels").blocks
