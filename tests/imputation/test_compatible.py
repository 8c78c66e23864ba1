"""Compatible imputation against known conditional distributions, and against the data before removal."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from engine.analysis.regression.analysis import RegressionAnalysis
from engine.imputation.chained.compatible.support import Support
from engine.imputation.diagnostics import diagnose
from engine.regression.registry import FAMILIES
from engine.sample.completed import Completed
from engine.sample.sample import Derivation, SkipRule
from engine.study.methods import Cqi, Mice, Mvn, Sensitivity
from tests.imputation.data import codes, imputed
from tests.validation import scenarios
from tests.validation.scenarios import Scenario, events, follow_up, gaps, pair


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def estimates(completed):
    analysis = RegressionAnalysis(completed.sample, completed.sample.model.spec, [])
    return {row["term"]: row for row in analysis.pool([analysis.fit(completed, [], full=False)], [])["estimates"]}


def assert_recovered(scenario, count=3, method=None):
    """Within 2% and chance of the estimate before removal. Chance is taken at that estimate's own error."""
    full, amputed = scenario.samples()
    completed = imputed(amputed, method or Mice(), count)
    before, after = estimates(Completed(full)), estimates(completed)
    for term, truth in scenario.truth.items():
        assert abs(after[term]["estimate"] - before[term]["estimate"]) < 0.02 * abs(truth) + 2.5 * before[term]["se"]
    return completed


@pytest.mark.parametrize("scenario", [*scenarios.HARD, *scenarios.FURTHER], ids=lambda each: each.__name__)
def test_hard_scenarios_give_the_result_before_removal(rng, scenario):
    assert_recovered(scenario(rng, 12_000))


@pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))
def test_every_family_keeps_a_curve_and_an_interaction_of_incomplete_variables(rng, family):
    (z, x), rows = pair(rng, 10_000), np.arange(10_000)
    w = events(rng, 0.5 * z)
    linear = 0.2 * x - 0.25 * x**2 + 0.4 * w + 0.4 * x * w + 0.3 * z
    columns = {"x": x, "w": w, "z": z, **follow_up(rng, linear)}
    if family.time != "needed":
        del columns["t"]
        columns["y"] = columns["y"] if family.binary else rng.poisson(2, len(rows)) * 1.0
        model = Scenario(family.name, columns, {}, {}).samples()[0].model
        distribution = family.true_distribution(model.response(columns), linear[None], 1.0)
        columns["y"] = distribution.simulate(linear[None], rows, rng)[0][0]
    removed = {"x": gaps(rng, columns["y"] + z, 0.3), "w": gaps(rng, columns["y"] - z, 0.3)}
    shape = {"squares": ["x"], "interactions": [{"variable": "x", "by": "w"}]}
    assert_recovered(Scenario(family.name, columns, removed, {"x^2": -0.25, "x:w=1": 0.4}, shape, {"w": "binary"}))


@pytest.mark.parametrize("noise", [1.0, 0.03])
def test_a_number_is_drawn_from_its_normal_posterior_however_sharp(rng, noise):
    z, x = pair(rng, 20_000)
    y, lost = x + noise * rng.normal(size=len(x)), np.arange(len(x)) < 4000
    draws = imputed(Scenario("linear", {"x": x, "z": z, "y": y}, {"x": lost}, {}).samples()[1], Mice(), 2).draws["x"]
    variance = 1 / (1 / 0.84 + 1 / noise**2)
    errors = (draws - variance * (0.4 * z / 0.84 + y / noise**2)[lost]) / np.sqrt(variance)
    assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=0.05)


def test_a_category_is_drawn_by_bayes_rule(rng):
    z = rng.normal(size=30_000)
    x = events(rng, z)
    y, lost = events(rng, -1 + 2 * x), np.arange(len(z)) < 6
    sample = Scenario("logistic", {"x": x, "z": z, "y": y}, {"x": lost}, {}, kinds={"x": "binary"}).samples()[1]
    draws = imputed(sample.take(np.arange(4000)), Mice(iterations=2), 400).draws["x"]
    np.testing.assert_allclose(draws.mean(axis=0), expit(z + 2 * y - 1)[lost], atol=0.08)


def test_both_arms_of_a_square_are_drawn(rng):
    x = rng.normal(size=3000)
    y = x**2 + 0.2 * rng.normal(size=len(x))
    lost = (y > 2) & (rng.random(len(x)) < 0.5)
    sample = Scenario("linear", {"x": x, "y": y}, {"x": lost}, {}, {"squares": ["x"]}).samples()[1]
    draws = imputed(sample, Mice()).draws["x"]
    assert np.mean(draws > 0) == pytest.approx(0.5, abs=0.08)
    assert np.std(draws**2 - y[lost]) < 0.25


def test_an_input_is_drawn_through_a_ratio_and_its_bands(rng):
    height = rng.normal(1.7, 0.09, 12_000)
    weight = height**2 * rng.lognormal(3.25, 0.15, len(height))
    ratio = Derivation("bmi", ("weight", "height"), lambda weight, height: weight / height**2)
    bands = Derivation("band", ("bmi",), lambda bmi: np.where(np.isnan(bmi), np.nan, np.digitize(bmi, [23, 28])))
    band = bands.compute(bmi := ratio.compute(weight, height))
    y = np.array([0, -0.8, 0.4])[band.astype(int)] + rng.normal(size=len(band))
    columns = {"band": band, "y": y, "bmi": bmi, "weight": weight, "height": height}
    roles = {"auxiliaries": ("bmi", "weight", "height"), "derivations": (ratio, bands)}
    removed, truth = {"weight": gaps(rng, y, 0.25), "height": gaps(rng, -y, 0.1)}, {"band=1": -0.8, "band=2": 0.4}
    assert_recovered(Scenario("linear", columns, removed, truth, kinds={"band": "ordinal"}, roles=roles), count=6)


def test_a_gate_and_the_question_that_it_guards(rng):
    z = rng.normal(size=12_000)
    smoker = events(rng, z)
    amount = smoker * np.ceil(rng.gamma(3, 4, len(z)))
    y = 0.08 * amount + 0.5 * z + rng.normal(size=len(z))
    blank = gaps(rng, y, 0.25)
    removed = {"smoker": blank, "amount": blank | (gaps(rng, y, 0.2) & (smoker == 1))}
    roles = {"auxiliaries": ("smoker",), "skips": (SkipRule("amount", "smoker", lambda gate: gate == 1, 0.0),)}
    columns = {"amount": amount, "z": z, "y": y, "smoker": smoker}
    scenario = Scenario("linear", columns, removed, {"amount": 0.08, "z": 0.5}, kinds={"smoker": "binary"}, roles=roles)
    completed = assert_recovered(scenario)
    np.testing.assert_array_equal(completed.values("amount") == 0, completed.values("smoker") == 0)


def test_an_auxiliary_on_the_path_is_allowed_for(rng):
    z, x = pair(rng, 12_000)
    a = 0.7 * x + rng.normal(size=len(x))
    y = 0.2 * x + 0.6 * a + 0.5 * z + rng.normal(size=len(x))
    columns, removed = {"x": x, "z": z, "y": y, "a": a}, {"x": gaps(rng, a + y, 0.45), "a": rng.random(len(x)) < 0.02}
    assert_recovered(Scenario("linear", columns, removed, {"x": 0.62, "z": 0.5}, roles={"auxiliaries": ("a",)}))


@pytest.mark.parametrize("made", ["directly", "as a logarithm", "as a sum", "as a threshold"])
def test_a_missing_outcome_keeps_an_interaction_of_two_numbers(rng, made):
    z, x = pair(rng, 12_000)
    y, lost = 0.5 * x + 0.4 * x * z + rng.normal(size=len(x)), gaps(rng, z)
    part = rng.normal(size=len(x))
    sources, derivation = {
        "directly": ({"y": y}, None),
        "as a logarithm": ({"a": np.exp(y)}, Derivation("y", ("a",), np.log)),
        "as a sum": ({"a": y - part, "b": part}, Derivation("y", ("a", "b"), np.add)),
        "as a threshold": ({"a": y}, Derivation("y", ("a",), lambda a: np.where(np.isnan(a), np.nan, a > 0))),
    }[made]
    columns, roles = {"x": x, "z": z, **sources}, {}
    if derivation:
        columns["y"] = derivation.compute(*sources.values())
        roles = {"auxiliaries": tuple(sources), "derivations": (derivation,)}
    model, shape = "logistic" if made == "as a threshold" else "linear", [{"variable": "x", "by": "z"}]
    removed = {next(iter(sources)): lost, "x": rng.random(len(x)) < 0.1}
    assert_recovered(Scenario(model, columns, removed, {"x": 0.5, "x:z": 0.4}, {"interactions": shape}, roles=roles))


@pytest.mark.parametrize("method", [Mice(), Cqi()], ids=["mice", "cqi"])
def test_sites_with_their_own_levels_and_one_that_never_measured(rng, method):
    site, (z, x) = np.arange(12_000) % 4, pair(rng, 12_000)
    outcome = follow_up(rng, 0.6 * x + 0.5 * z + 0.4 * site - 0.5)
    removed = {"x": (site == 3) | gaps(rng, outcome["y"] + z, 0.2)}
    columns, truth = {"x": x, "z": z, "site": site, **outcome}, {"x": 0.6} if method.kind == "mice" else {"z": 0.5}
    assert_recovered(Scenario("cox", columns, removed, truth, roles={"site": "site"}), method=method)


def test_origin_and_units_change_nothing(rng):
    z, x = pair(rng, 500)
    y, lost = 0.4 * x**2 + 0.4 * z**2 + rng.normal(size=500), rng.random(500) < 0.3

    def draws(origin, unit):
        columns = {"x": origin + unit * x, "z": origin + unit * z, "y": origin + unit * y}
        sample = Scenario("linear", columns, {"x": lost}, {}, {"squares": ["x", "z"]}).samples()[1]
        return (imputed(sample, Mice(), 40).draws["x"] - origin) / unit

    plain, moved = draws(0, 1), draws(1950, 10)
    assert np.corrcoef((plain**2).mean(axis=0), (moved**2).mean(axis=0))[0, 1] > 0.95
    assert moved.var() == pytest.approx(plain.var(), rel=0.05)


SHAPES = {
    "weight": lambda rng, u: np.exp(u).round(1) + 0.1,
    "score": lambda rng, u: rng.binomial(30, expit(1.8 + 0.6 * u)),
    "days": lambda rng, u: np.array([0, 0.5, 3.5, 7])[np.digitize(u, [-0.5, 0.3, 1])],
    "cigarettes": lambda rng, u: 5 * np.floor(np.maximum(2 * u, 0)),
}


@settings(max_examples=8)
@given(seed=st.integers(0, 1000), rows=st.sampled_from([150, 1500]), shape=st.sampled_from(list(SHAPES)))
def test_imputed_values_are_possible_ones(seed, rows, shape):
    rng = np.random.default_rng(seed)
    z, u = pair(rng, rows)
    x, y = SHAPES[shape](rng, u), SHAPES[shape](rng, 0.5 * u + 0.8 * rng.normal(size=rows))
    removed = {"x": gaps(rng, z), "y": gaps(rng, -z, 0.2)}
    completed = imputed(Scenario("linear", {"x": x, "z": z, "y": y}, removed, {}).samples()[1], Mice())
    for draws in completed.draws.values():
        unit, highest = {"weight": (0.1, np.inf), "score": (1, 30), "days": (0.5, 7), "cigarettes": (5, np.inf)}[shape]
        assert (shape == "weight") * 0.05 <= draws.min() <= draws.max() <= highest
        np.testing.assert_allclose(draws / unit, np.rint(draws / unit), atol=1e-6)
        assert shape != "days" or set(draws.ravel()) <= {0, 0.5, 3.5, 7}


def test_the_support_keeps_a_heap_and_reaches_beyond_an_end_that_thins_out(rng):
    observed = rng.lognormal(size=2000) * (rng.random(2000) < 0.6)
    support = Support.of(observed)
    assert support.shares @ (support.values == 0).mean(axis=1) == pytest.approx(np.mean(observed == 0), abs=0.002)
    assert support.values.min() == 0 and support.values.max() > 10 * observed.max()
    assert (np.diff(support.values.ravel()) >= 0).all()


def test_a_mistyped_outcome_is_not_explained_by_a_wild_value(rng):
    z, x = pair(rng, 1000)
    y = 0.5 * x + rng.normal(size=1000) + 40 * (np.arange(1000) == 0)
    sample = Scenario("linear", {"x": x, "z": z, "y": y}, {"x": np.arange(1000) < 300}, {}).samples()[1]
    assert np.abs(imputed(sample, Mice(), 20).draws["x"][:, 0]).mean() < 2


def test_chains_go_on_where_ten_cycles_are_too_few_and_warn_of_nothing(rng):
    z, x = pair(rng, 3000)
    columns = {"x": x, "z": z, "y": x + 0.5 * z + rng.normal(size=3000)}
    easy, hard = (Scenario("linear", columns, {"x": np.arange(3000) >= seen}, {}).samples()[1] for seen in (2500, 150))
    assert imputed(easy, Mice(), 10).record.iterations == (10,)
    completed = imputed(hard, Mice(), 10, log=(log := []))
    diagnose(completed, log)
    assert min(completed.record.iterations) > 20
    assert log == []


def test_two_predictors_that_are_seldom_observed_together(rng):
    w, x = pair(rng, 4000, 0.6)
    columns, rows = {"x": x, "w": w, "y": 0.5 * x + 0.5 * w + rng.normal(size=4000)}, np.arange(4000)
    sample = Scenario("linear", columns, {"x": rows < 1900, "w": rows >= 2100}, {}).samples()[1]
    row = estimates(imputed(sample, Mice(), 6))["x"]
    assert row["lower"] < 0.5 < row["upper"] < 0.65


@pytest.mark.parametrize("method", [Mice(), Mice(compatible=False), Mvn()], ids=["default", "textbook", "mvn"])
def test_three_observed_values_give_a_reason_and_no_number(rng, method):
    x, z, y = rng.normal(size=(3, 200))
    sample = Scenario("linear", {"x": x, "z": z, "y": y + z}, {"x": np.arange(200) > 2}, {}).samples()[1]
    found = estimates(imputed(sample, method, 10, log=(log := [])))
    assert np.isnan(found["x"]["estimate"]) and "too few rows" in found["x"]["reason"]
    if method == Mice():
        assert found["z"]["estimate"] == pytest.approx(1, abs=0.2)
        assert "scarce" in codes(log)


@pytest.mark.parametrize("model", ["logistic", "cox", "poisson"])
@pytest.mark.parametrize("trouble", ["a group with no events", "a perfect predictor", "more terms than events"])
def test_an_unstable_analysis_model_is_stabilised_with_a_note(rng, model, trouble):
    z, x = pair(rng, 200)
    columns = {"x": x, "z": z, "y": events(rng, x)}
    if trouble == "a group with no events":
        columns["group"] = np.arange(200) < 30
        columns["y"] *= ~columns["group"]
    elif trouble == "a perfect predictor":
        columns["y"] = (z > 1.9) * 1.0
    else:
        columns |= {f"v{k}": rng.normal(size=200) for k in range(12)} | {"y": (np.arange(200) % 40 == 0) * 1.0}
    columns |= {"t": rng.exponential(size=200)} if model == "cox" else {}
    kinds = {"group": "binary"}
    sample = Scenario(model, columns, {"x": rng.random(200) < 0.3}, {}, kinds=kinds).samples()[1]
    completed = imputed(sample, Mice(), 10, log=(log := []))
    assert np.abs(completed.draws["x"]).max() < 8
    assert completed.draws["x"].std() == pytest.approx(1, abs=0.3)
    assert "not-converged" not in codes(log)
    if model == "logistic" or trouble != "a perfect predictor":
        assert "perfect-prediction" in codes(log)


def test_textbook_models_are_kept_where_they_are_asked_for_and_a_lost_curve_is_warned_of(rng):
    z, x = pair(rng, 300)
    columns, removed = {"x": x, "z": z, "y": x**2 + rng.normal(size=300)}, {"x": z > 1, "z": x > 1}
    sample = Scenario("linear", columns, removed, {}, {"squares": ["x"]}).samples()[1]
    for method, models in [
        (Mice(), {"x": "compatible", "z": "compatible"}),
        (Mice(models={"x": "normal"}), {"x": "normal", "z": "compatible"}),
        (Mice(compatible=False), {"x": "pmm", "z": "pmm"}),
    ]:
        record = imputed(sample, method, log=(log := [])).record
        assert {each.variable: each.model for each in record.models} == models
        assert ("shape-lost" in codes(log)) == (models["x"] != "compatible")


@pytest.mark.parametrize("name", ["x", "w", "y"])
def test_a_shift_moves_the_last_draws_and_zero_moves_nothing(rng, name):
    z, x = pair(rng, 2000)
    w = events(rng, z)
    columns = {"x": x, "w": w, "y": events(rng, 0.3 * x + 0.3 * w)}
    removed = {each: rng.random(2000) < 0.3 for each in columns}
    sample = Scenario("logistic", columns, removed, {}, kinds={"w": "binary"}).samples()[1]
    completed = imputed(sample, Mice(), sensitivity=Sensitivity(variable=name, shifts=(0, 1)))
    main, (same, raised) = completed.draws[name], (each.draws[name] for each in completed.shifted)
    np.testing.assert_array_equal(same, main)
    assert (raised >= main).all()
    assert (raised - main).mean() == pytest.approx(1 if name == "x" else 0.21, abs=0.04)


def test_a_number_that_gates_a_question_agrees_with_the_answer(rng):
    age = rng.normal(50, 10, 8000)
    answer = (age >= 50) * rng.gamma(4, 1, len(age))
    columns = {"age": age, "answer": answer, "y": 0.1 * age + 0.5 * answer + rng.normal(size=len(age))}
    roles = {"skips": (SkipRule("answer", "age", lambda gate: gate >= 50, 0.0),)}
    lost = rng.random(len(age)) < 0.3
    completed = assert_recovered(Scenario("linear", columns, {"age": lost}, {"age": 0.1, "answer": 0.5}, roles=roles))
    assert np.mean((completed.draws["age"] >= 50) != (answer[lost] > 0)) < 0.002


def test_follow_up_in_two_waves_keeps_the_hazard_ratio(rng):
    z, x = pair(rng, 12_000)
    wave = np.ceil(6 * rng.exponential(np.exp(-0.7 * x - 0.5 * z)))
    columns = {"x": x, "z": z, "t": np.minimum(wave, 2), "y": (wave <= 2) * 1.0}
    assert_recovered(Scenario("cox", columns, {"x": rng.random(len(x)) < 0.4}, {"x": 0.6}))


@pytest.mark.parametrize("model", ["poisson", "linear"])
@pytest.mark.parametrize("name", ["x", "y"])
def test_risk_ratios_and_differences_do_not_need_their_link_to_hold(rng, model, name):
    z, x = pair(rng, 12_000)
    columns = {"x": x, "z": z, "y": events(rng, -1 + x + z)}
    assert_recovered(Scenario(model, columns, {name: gaps(rng, z, 0.4)}, {"x": 0.1}, {"robust": True}))


def test_overdispersed_counts_are_imputed_as_widely_as_they_vary(rng):
    x = rng.normal(size=4000)
    y = rng.poisson(np.exp(1 + 0.4 * x) * rng.gamma(0.4, 2.5, len(x)))
    sample = Scenario("poisson", {"x": x, "y": y}, {"y": rng.random(len(x)) < 0.5}, {}).samples()[1]
    draws = imputed(sample, Mice(), 10).draws["y"]
    assert (draws.std(), np.mean(draws == 0)) == pytest.approx((y.std(), np.mean(y == 0)), rel=0.15)


def test_a_variable_recorded_in_tiny_steps(rng):
    z, x = pair(rng, 3000)
    columns = {"x": np.rint(50 + 10 * x) * 1e-12, "z": z, "y": x + z + rng.normal(size=len(x))}
    assert_recovered(Scenario("linear", columns, {"x": rng.random(len(x)) < 0.3}, {"x": 1e11, "z": 1}))


def test_a_ceiling_holds_even_where_the_top_of_the_scale_is_lost(rng):
    x = np.minimum(np.rint(rng.normal(25, 3, 4000)), 30)
    y = x + 3 * rng.normal(size=len(x))
    sample = Scenario("linear", {"x": x, "y": y}, {"x": y > np.quantile(y, 0.75)}, {}).samples()[1]
    assert imputed(sample, Mice(), 3).draws["x"].max() == 30


def test_a_constant_predictor_is_not_taken_for_an_unstable_model(rng):
    z, x = pair(rng, 500)
    columns = {"x": x, "same": np.ones(500), "y": x + z}
    imputed(Scenario("linear", columns, {"x": z > 1}, {}).samples()[1], Mice(), log=(log := []))
    assert "perfect-prediction" not in codes(log)


def test_a_site_that_never_measured_the_outcome_has_no_coefficient(rng):
    site, x = np.arange(600) % 3, rng.normal(size=600)
    columns = {"x": x, "site": site, "y": x + site + rng.normal(size=600)}
    sample = Scenario("linear", columns, {"y": site == 2}, {}, roles={"site": "site"}).samples()[1]
    found = estimates(imputed(sample, Mice()))
    assert np.isnan(found["site=2"]["estimate"]) and found["site=1"]["estimate"] == pytest.approx(1, abs=0.3)
