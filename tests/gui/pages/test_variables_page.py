from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QTableView

from tests.gui.driving import click, find, settle, words
from tests.gui.forms import cells, choose, click_row, codes, enter, shown


def table(page):
    return find(page, "Variables", QTableView)


def test_variables_found_by_name_or_label_are_given_a_kind_together(visit):
    page = visit("variables", variables={"school": {"label": "Years in Education"}, "smoker": {"label": "Years off"}})
    QTest.keyClicks(find(page, "Search the variables", QLineEdit), "years")
    assert [row[0] for row in cells(table(page))] == ["smoker", "school"]
    table(page).selectAll()
    assert shown(page, "Kind") == ""
    choose(page, "Kind", "Ordered categories")
    assert [row[2] for row in cells(table(page))] == ["Ordered categories"] * 2
    assert page.variables.selected == ("smoker", "school")


def test_a_likely_code_is_pointed_out_and_made_missing_in_one_click(visit):
    page = visit("variables")
    click(page, "⚠ 1 to check")
    assert codes(page) == ["likely-missing-code"]
    click(page, "Treat “999” as missing")
    assert codes(page) == []
    assert "Code 999: 5 rows" in words(page)
    assert len(cells(table(page))) == 19
    click(page, "Forget what I set here")
    assert codes(page) == ["likely-missing-code"]


def test_codes_set_for_several_leave_each_its_own(visit):
    page = visit("variables", variables={"t1": {"missing_codes": [99]}})
    click_row(table(page), "t1")
    click_row(table(page), "t2", Qt.KeyboardModifier.ShiftModifier)
    enter(page, "Codes that mean missing", "-1")
    assert {name: each.missing_codes for name, each in page.state.study.variables.items()} == {
        "t1": (99, -1),
        "t2": (-1,),
    }


def test_items_in_words_are_put_in_order_together(visit, window):
    analysis = {"kind": "dif", "items": ["t1", "w1", "w2"], "groups": {"smoker": 1}}
    page = visit("variables", "screening", analysis=analysis)
    assert set(codes(page)) == {"level-order"}
    assert page.variables.selected == ("w1", "w2")
    click_row(find(page, "Categories in order", QTableView), "sometimes")
    click(page, "Move up")
    assert codes(page) == []
    assert [page.state.columns[name].variable.levels for name in ("w1", "w2")] == [("never", "sometimes", "often")] * 2


def test_an_order_that_is_right_already_can_be_confirmed(visit):
    analysis = {"kind": "regression", "outcome": "age", "predictors": ["race"]}
    page = visit("variables", analysis=analysis, variables={"race": {"kind": "ordinal"}})
    click(page, "This order is right")
    assert codes(page) == []


def test_reference_label_and_recoding(visit):
    page = visit("variables")
    click_row(table(page), "race")
    choose(page, "Reference category", "White")
    enter(page, "Label", "<b>Race</b> & $x$")
    click(page, "Recode or read differently")
    enter(page, "Replace values", "Asian = Other; Black = Other")
    variable = page.state.columns["race"].variable
    assert (variable.levels, variable.reference, variable.label) == (("Other", "White"), 1, "<b>Race</b> & $x$")
    assert cells(find(page, "Categories in order", QTableView)) == [["Other", "300"], ["White", "300"]]


def test_a_label_being_typed_goes_to_its_own_variable(visit):
    page = visit("variables")
    click_row(table(page), "age")
    find(page, "Label", QLineEdit).setFocus()
    QTest.keyClicks(find(page, "Label", QLineEdit), "Age in years")
    click_row(table(page), "waist")
    settle()
    assert {name: each.label for name, each in page.state.study.variables.items()} == {"age": "Age in years"}


def test_settings_for_a_column_that_is_gone_can_be_forgotten(visit):
    page = visit("variables", variables={"gone": {"kind": "nominal"}})
    assert codes(page) == ["unknown-column"]
    click(page, "Forget its settings")
    assert codes(page) == []


def test_a_value_is_replaced_in_one_sites_file_alone(visit, cohort_file, frame, tmp_path):
    frame.replace({"dead": "D"}).to_csv(other := tmp_path / "other.csv", index=False)
    page = visit("variables", data={"file": "", "files": {"North": str(cohort_file), "South": str(other)}})
    click_row(table(page), "status")
    click(page, "Recode or read differently")
    enter(page, "Replace values at South", "D = dead")
    assert page.state.study.variables["status"].at["South"].replace == {"D": "dead"}
    assert page.state.columns["status"].variable.levels == ("alive", "dead")


def test_codes_are_named_and_settings_follow_a_new_name(visit):
    named = {"smoker": {"value_labels": {"1": "smokes"}, "reference": "smokes"}}
    analysis = {
        "kind": "regression",
        "model": "logistic",
        "outcome": "smoker",
        "event": "smokes",
        "predictors": ["age"],
    }
    subset = [{"variable": "smoker", "levels": ["0", "smokes"]}]
    page = visit("variables", variables=named, analysis=analysis, subset=subset)
    click_row(table(page), "smoker")
    enter(page, "Name of code 0", "never")
    enter(page, "Name of code 1", "current")
    assert (page.state.columns["smoker"].variable.levels, shown(page, "Reference category")) == (
        ("never", "current"),
        "current",
    )
    assert [finding.message for finding in page.state.findings if finding.blocks] == []
    assert (page.state.study.analysis.event, page.state.checked.shared[0].whole.size) == ("1", 600)
    enter(page, "Name of code 1", "")
    assert page.state.columns["smoker"].variable.levels == ("never", "1")


INTERACTING = {
    "kind": "regression",
    "outcome": "waist",
    "predictors": ["weight", "smoker"],
    "interactions": [{"variable": "weight", "by": "smoker"}],
}


def test_true_coefficients_follow_a_new_name(visit):
    def typed(level):
        return {"intercept": 1, "weight": 2, f"smoker={level}": 3, f"weight:smoker={level}": 4}

    settings = {"synthesis": {"coefficients": typed("1")}, "amputations": [{"variable": "weight"}]}
    page = visit("variables", "simulation", analysis=INTERACTING, **settings)
    click_row(table(page), "smoker")
    for text, level in ((" ratio  1:2 ", "ratio 1:2"), ("", "1"), ("smokes", "smokes")):
        enter(page, "Name of code 1", text)
        assert page.state.study.synthesis.coefficients == typed(level)
        assert [finding.message for finding in page.state.findings if finding.blocks] == []
    click(page, "Forget what I set here")
    assert page.state.study.synthesis.coefficients == typed("1")


def test_the_watched_term_follows_a_new_name(visit):
    sensitivity = {"variable": "weight", "shifts": [-1, 0, 1], "term": "smoker=1"}
    page = visit("variables", analysis=INTERACTING, sensitivity=sensitivity)
    click_row(table(page), "smoker")
    enter(page, "Name of code 0", "never")
    enter(page, "Name of code 1", "smokes")
    assert page.state.study.sensitivity.term == "smoker=smokes"
    assert [finding.message for finding in page.state.findings if finding.blocks] == []
