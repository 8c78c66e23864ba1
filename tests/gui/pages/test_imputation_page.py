from engine.imputation.registry import descriptor
from engine.study.methods import HotDeck, Mice, NoImputation
from gui.pages.review import outline
from tests.gui.driving import click, words
from tests.gui.forms import choose, codes, enter, shown

MODEL = {"kind": "regression", "model": "logistic", "outcome": "died", "predictors": ["age", "weight"]}
BATTERY = {"kind": "dif", "items": ["t1", "t2", "t3"], "groups": {"smoker": 1}}


def test_methods_come_with_advice_and_complete_cases_stay(visit):
    page = visit("imputation", analysis=MODEL)
    enter(page, "Imputations", "20")
    choose(page, "Method", descriptor("hot_deck").title)
    assert descriptor("hot_deck").caution in words(page)
    assert page.state.study.methods == (NoImputation(), HotDeck(imputations=20))
    choose(page, "Method", descriptor("cqi").title)
    assert codes(page) == ["no-site"]
    click(page, "Remove this method")
    assert (page.state.study.methods, codes(page)) == ((NoImputation(),), [])


def test_textbook_mice_is_the_first_method_offered_for_comparison(visit):
    page = visit("imputation", analysis=MODEL)
    click(page, "Add a method to compare")
    assert page.state.study.methods[1:] == (Mice(), Mice(name="textbook MICE", compatible=False))
    assert "weakens curves and interactions" in words(page)
    assert "; MICE with 50 imputations; Textbook MICE with 50 imputations." in dict(outline(page.state))["imputation"]


def test_a_method_can_be_made_textbook_and_compatible_again(visit):
    page = visit("imputation", analysis=MODEL)
    choose(page, "Method", "Textbook MICE")
    assert page.state.study.methods[1] == Mice(name="textbook MICE", compatible=False)
    choose(page, "Method “textbook MICE”", "MICE")
    assert page.state.study.methods[1] == Mice()


def test_a_study_without_complete_cases_is_offered_them(visit):
    page = visit("imputation", analysis=MODEL, methods=[{"kind": "mice"}])
    click(page, "Also analyse without imputation")
    assert page.state.study.methods == (NoImputation(), Mice())


def test_scenarios_follow_a_method_that_is_renamed_or_removed(visit):
    methods = [{"kind": "none"}, {"kind": "mice"}, {"kind": "mvn"}]
    scenarios = [{"variable": "age", "methods": ["mice", "mvn"]}]
    page = visit("imputation", "stress_test", analysis=MODEL, methods=methods, amputations=scenarios)
    click(page, "Expert settings")
    enter(page, "Name", "fcs")
    choose(page, "Model for weight", "Normal regression")
    assert page.state.study.methods[1] == Mice(name="fcs", models={"weight": "normal"})
    assert page.state.study.amputations[0].methods == ("fcs", "mvn")
    click(page, "Remove this method")
    assert page.state.study.amputations[0].methods == ("mvn",)


def test_a_name_typed_through_another_methods_name_does_not_take_its_place(visit):
    methods = [{"kind": "mice", "name": "a"}, {"kind": "mice", "name": "b"}]
    scenarios = [{"variable": "age", "methods": ["b"]}]
    page = visit("imputation", "stress_test", analysis=MODEL, methods=methods, amputations=scenarios)
    click(page, "Expert settings")
    enter(page, "Name", "b")
    assert codes(page) == ["twice"]
    enter(page, "Name", "b2")
    assert page.state.study.amputations[0].methods == ("b",)


def test_screening_imputes_only_if_asked(visit):
    page = visit("imputation", "screening", analysis=BATTERY)
    assert "Predictors for imputation" not in words(page)
    click(page, "Impute the missing answers")
    assert page.state.study.methods == (NoImputation(), Mice())
    click(page, "Impute the missing answers")
    assert page.state.study.methods == (NoImputation(),)


def test_a_suggested_auxiliary_is_added_in_one_click_and_a_harmful_one_questioned(visit):
    page = visit("imputation", analysis=MODEL)
    assert "Predicts weight" in words(page)
    click(page, "Add waist")
    assert shown(page, "Predictors for imputation") == "waist"
    choose(page, "Predictors for imputation", "death_year")
    assert codes(page) == ["doubtful-auxiliary"]
    click(page, "Use it anyway")
    choose(page, "Predictors for imputation", "death_year")
    assert page.state.study.imputation.model_dump() == {"auxiliary": ("waist",), "confirmed": ()}


def test_the_sensitivity_analysis_starts_with_a_variable_and_a_range(visit):
    page = visit("imputation", analysis=MODEL)
    click(page, "Check how much the result depends on that assumption")
    assert (shown(page, "Shift the imputed values of"), codes(page)) == ("weight", [])
    assert shown(page, "Shifts") == "-10, -7.5, -5, -2.5, 0, 2.5, 5, 7.5, 10"
    choose(page, "Watch", "weight")
    choose(page, "Among", "smoker")
    choose(page, "smoker is", "1")
    sensitivity = page.state.study.sensitivity
    assert (sensitivity.term, sensitivity.where) == ("weight", {"smoker": ("1",)})
    click(page, "Check how much the result depends on that assumption")
    assert page.state.study.sensitivity is None


def test_no_empty_list_is_shown_before_the_model_is_chosen(visit):
    assert "in any case" not in words(visit("imputation"))
    assert "in any case: died, age and weight." in words(visit("imputation", analysis=MODEL))


def test_suggestions_serve_the_model_whose_imputations_are_shared(visit):
    first = {"kind": "regression", "name": "First", "outcome": "height", "predictors": ["age"]}
    page = visit("imputation", analysis=[first, first | {"name": "Wider", "predictors": ["age", "cigarettes"]}])
    assert "Predicts who lacks cigarettes" in words(page)
