import numpy as np
import pytest
from scipy import special, stats

from engine.models.mimic.failure import NotEstimable
from engine.models.mimic.model import Mimic
from engine.models.mimic.responses import ItemCells, Responses
from tests.validation.dif_data import beside_mirt, simulate


def arrays(columns, *covariates):
    answers = np.array([np.nan_to_num(values, nan=-1) for name, values in columns.items() if name.startswith("item")])
    return answers.astype(np.int16), np.array([columns["group"], *covariates])


def responses_of(columns, *covariates):
    answers, design = arrays(columns, *covariates)
    return Responses(ItemCells(answers.max(axis=1) + 1), answers, design)


def row_likelihoods(point, cells, answers, design, link):
    """Straight from the definition, by Gauss-Hermite quadrature on the residual."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    rows, coefficients = cells.split(point)
    ability, group = (coefficients @ design)[:, None] + nodes, design[0].astype(int)
    cdf, chance = {"probit": special.ndtr, "logit": special.expit}[link], 1.0
    for item, answer in enumerate(answers):
        own = rows[:, cells.of(item)]
        bounds = np.column_stack([[-np.inf] * 2, own[:, :-1], [np.inf] * 2])
        above = [cdf(own[0, -1] * ability - bounds[group, answer + step, None]) for step in (0, 1)]
        chance = chance * np.where(answer[:, None] < 0, 1, above[0] - above[1])
    return np.log(chance @ weights / weights.sum())


@pytest.mark.parametrize(("link", "uniform"), [("probit", False), ("logit", True)])
def test_maximum_and_robust_errors_match_numerical_derivatives(link, uniform):
    rng = np.random.default_rng(1)
    age = rng.standard_normal(250).round(1)
    columns = simulate(rng, 250, 4, bias={"item1": 0.5}, categories=3, link=link, shift=0.5 * age)
    columns["item2"][rng.random(250) < 0.2] = np.nan
    responses = responses_of(columns, age)
    fit = Mimic(link, uniform).fit(responses, [0])
    free, steps = fit.constraints.nearest(fit.point), 1e-4 * np.eye(fit.constraints.matrix.shape[1])

    def scores(at):
        def rows(free):
            return row_likelihoods(fit.constraints.point(free), responses.cells, *arrays(columns, age), link)

        return np.array([(rows(at + step) - rows(at - step)) / 2e-4 for step in steps])

    information = np.array([(scores(free - step) - scores(free + step)).sum(axis=1) / 2e-4 for step in steps])
    influence = np.linalg.solve(information, scores(free))
    rows = fit.constraints.differences(0) @ fit.constraints.matrix @ influence
    assert np.abs(influence.sum(axis=1)).max() < 2e-4
    assert fit.dif(0)[1] == pytest.approx(rows @ rows.T, rel=0.004)


def test_agrees_with_mirt():
    for name, (ours, theirs) in beside_mirt().items():
        assert ours == pytest.approx(theirs, abs=2e-4), name


@pytest.mark.parametrize("link", ["probit", "logit"])
@pytest.mark.parametrize(("items", "categories", "loading"), [(3, 2, 1.5), (5, 8, 3.0), (40, 5, 2.2)])
def test_a_finer_grid_moves_no_estimate(link, items, categories, loading):
    loadings = np.full(items, loading * (1.7 if link == "logit" else 1))
    responses = responses_of(
        simulate(np.random.default_rng(2), 800, categories=categories, link=link, loadings=loadings)
    )
    usual = Mimic(link).fit(responses, [0])
    finer = Mimic(link, fineness=3).fit(responses, [0], usual)
    assert len(finer.grid) > 2.5 * len(usual.grid)
    assert np.abs(finer.point - usual.point).max() < 0.001


def test_the_start_does_not_matter():
    rng = np.random.default_rng(3)
    responses = responses_of(simulate(rng, 500, 6, bias={"item2": 0.6}))
    elsewhere = Mimic().fit(responses_of(simulate(rng, 300, 6, gap=1.0)), [4])
    cold, warm = Mimic().fit(responses, [1]), Mimic().fit(responses, [1], elsewhere)
    assert warm.dif(1)[0] == pytest.approx(cold.dif(1)[0], abs=1e-4)
    assert warm.dif(1)[1] == pytest.approx(cold.dif(1)[1], rel=0.005)


def test_loadings_sum_to_a_positive_number_even_from_a_mirrored_start():
    columns = simulate(np.random.default_rng(4), 500, 5)
    upright = Mimic().fit(responses_of(columns), [0])
    for name in ("item1", "item2", "item3", "item4"):
        columns[name] = 4 - columns[name]
    responses = responses_of(columns)
    upright.point[responses.cells.top] *= [-1, -1, -1, -1, 1]
    fit = Mimic().fit(responses, [0], upright)
    assert np.sign(fit.point[responses.cells.top]).tolist() == [1, 1, 1, 1, -1]
    assert fit.point[-1] > 0.3
    assert fit.covariance(np.eye(len(fit.point))) == pytest.approx(
        Mimic().fit(responses, [0]).covariance(np.eye(len(fit.point))), abs=2e-4
    )


@pytest.mark.parametrize(("emptied", "into", "lost"), [(4, 3, [3]), (0, 1, [0]), (2, 1, [1, 2])])
def test_an_empty_category_costs_only_the_thresholds_that_border_it(emptied, into, lost):
    columns = simulate(np.random.default_rng(5), 1500, 6)
    whole = Mimic().fit(responses_of(columns), [0])
    columns["item1"][(columns["item1"] == emptied) & (columns["group"] == 1)] = into
    fit = Mimic().fit(responses_of(columns), [0], whole)
    estimates, covariance = fit.dif(0)
    assert np.flatnonzero(np.isnan(estimates)).tolist() == lost
    assert np.nanmax(np.abs(estimates - whole.dif(0)[0])) < 0.05
    assert np.nanmax(covariance) < 0.03


def test_a_fit_with_an_empty_category_can_start_one_without():
    columns = simulate(np.random.default_rng(6), 600, 5)
    responses = responses_of(columns)
    columns["item1"][(columns["item1"] == 4) & (columns["group"] == 1)] = 3
    fit = Mimic().fit(responses, [0], Mimic().fit(responses_of(columns), [0]))
    assert fit.dif(0)[0] == pytest.approx(Mimic().fit(responses, [0]).dif(0)[0], abs=1e-4)


def test_a_uniform_shift_between_groups_that_do_not_overlap_is_not_estimable():
    columns = simulate(np.random.default_rng(7), 600, 5)
    columns["item1"][columns["group"] == 1] = 0
    assert np.isnan(Mimic(uniform=True).fit(responses_of(columns), [0]).dif(0)[0]).all()


def test_direct_effects_on_every_item_leave_no_anchor():
    with pytest.raises(NotEstimable, match="NO_ANCHOR"):
        Mimic().fit(responses_of(simulate(np.random.default_rng(8), 300, 4)), range(4))


def test_a_copied_item_fails_with_its_reason():
    columns = simulate(np.random.default_rng(9), 300, 4)
    columns["item4"] = columns["item3"]
    with pytest.raises(NotEstimable, match="LOADING_UNBOUNDED") as failure:
        Mimic().fit(responses_of(columns), [0])
    assert failure.value.item in (2, 3)


def test_repeating_every_row_halves_the_variance():
    columns = simulate(np.random.default_rng(10), 1300, 8)
    once = Mimic().fit(responses_of(columns), [0]).dif(0)
    twice = Mimic().fit(responses_of({name: np.tile(values, 2) for name, values in columns.items()}), [0]).dif(0)
    assert twice[0] == pytest.approx(once[0], abs=1e-4)
    assert 2 * twice[1] == pytest.approx(once[1], rel=0.005)


def test_abilities_are_calibrated():
    columns = simulate(np.random.default_rng(11), 3000, 8, bias={"item1": 0.8})
    responses = responses_of(columns)
    mean, variance = Mimic().abilities(responses, Mimic().fit(responses, [0]))
    assert stats.kstest((columns["ability"] - mean) / np.sqrt(variance), "norm").statistic < 0.04


@pytest.mark.parametrize("seed", range(2))
def test_the_grid_resolves_one_item_that_is_far_sharper_than_the_rest(seed):
    loadings = np.array([6.0, 1, 1, 1, 1, 1])
    responses = responses_of(simulate(np.random.default_rng(seed), 800, categories=5, link="logit", loadings=loadings))
    usual = Mimic("logit").fit(responses, [1])
    assert np.abs(Mimic("logit", fineness=3).fit(responses, [1], usual).point - usual.point).max() < 0.0005
