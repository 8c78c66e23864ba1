"""What every family must do. Registering one is enough to get it tested."""

from dataclasses import replace

import numpy as np
import pytest

from engine.cohort.cohort import open_cohort
from engine.regression.estimation import estimate
from engine.regression.registry import FAMILIES, check_family, proposed_family
from engine.regression.response import Response
from engine.report.citations import cite
from engine.sample.prepare import check_sample
from engine.study.regression import Regression
from tests.studies import regression, study_on

CHAINS = np.arange(3)


@pytest.fixture(params=FAMILIES.values(), ids=FAMILIES)
def family(request):
    return request.param


def simulated(family, rows=400):
    """Three design matrices, the true coefficients, and an outcome that the family drew for the first matrix."""
    rng, everyone = np.random.default_rng(3), np.arange(rows)
    x, truth = rng.normal(size=(3, 3, rows)), np.array([0.2, 0.5, -0.3])
    x[:, 0] = rng.random(rows) < 0.5 if family.baseline_hazard else 1
    time = None if family.time == "unused" else rng.uniform(0.5, 2, rows)
    start = Response(rng.integers(0, 2, (1, rows)) * 1.0, time, strata=everyone % 2, binary=family.binary)
    linear = truth @ x[:1]
    y, followed = family.distribution(start, linear, rng).simulate(linear, everyone, rng)
    # Those who outlast the baseline hazard all leave at once, but no two events are tied.
    return x, truth, replace(start, y=y, time=time if followed is None else followed[0])


def fitted(family, x, response, **options):
    return estimate(family.estimator(x, response), np.eye(x.shape[1]), **options)


def rows_of(response, rows):
    time = None if response.time is None else response.time[rows]
    return replace(response, y=response.y[:, rows], time=time, strata=response.strata[rows])


def derivative(function, points):
    steps = 1e-5 * np.eye(points.shape[1])
    return np.stack([function(points + step) - function(points - step) for step in steps], axis=1) / 2e-5


@pytest.mark.parametrize("weighted", [False, True])
def test_the_score_and_the_information_are_derivatives_of_the_likelihood(family, weighted):
    x, truth, response = simulated(family)
    if weighted:
        tied = None if response.time is None else response.time.round(1)
        response = replace(response, time=tied, sampling_weights=np.linspace(0.5, 3, 400))
    estimator, points = family.estimator(x, response), truth * [[1], [0.5], [-1]]
    _, gradient, information = estimator.likelihood(points, CHAINS)
    assert gradient == pytest.approx(derivative(lambda at: estimator.likelihood(at, CHAINS)[0], points), abs=1e-5)
    assert -information == pytest.approx(derivative(lambda at: estimator.likelihood(at, CHAINS)[1], points), abs=1e-5)
    assert estimator.row_scores(points)[1].sum(axis=2) == pytest.approx(gradient)
    assert estimator.likelihood(points[1:], CHAINS[1:])[1] == pytest.approx(gradient[1:])


def test_a_fit_recovers_what_was_simulated(family):
    x, truth, response = simulated(family, rows=20_000)
    fit = fitted(family, x[:1], response)
    assert not fit.failure.any()
    assert np.abs(fit.values - truth).max() < 0.06
    assert (np.abs(fit.values - truth) < 3.5 * np.sqrt(fit.variances)).all()


def test_the_log_density_has_the_slope_of_the_likelihood(family):
    x, truth, response = simulated(family)
    points, rows = np.tile(truth, (3, 1)), np.arange(400)
    distribution = family.distribution(response, truth @ x, np.random.default_rng(0))
    slope = derivative(lambda at: distribution.log_density((at[:, None] @ x)[:, 0], rows).sum(axis=1), points)
    dispersion = distribution.sd**2 if family.has_dispersion else 1
    assert slope * dispersion == pytest.approx(family.estimator(x, response).likelihood(points, CHAINS)[1], abs=1e-5)


def test_a_weight_of_two_is_a_row_given_twice(family):
    x, _, response = simulated(family)
    # Not events, which would be tied with themselves.
    twice = np.flatnonzero(response.y[0] <= np.quantile(response.y, 0.2))[::2]
    rows = np.append(np.arange(400), twice)
    weighted = fitted(family, x, replace(response, sampling_weights=np.bincount(rows) * 1.0))
    assert weighted.values == pytest.approx(fitted(family, x[..., rows], rows_of(response, rows)).values, abs=1e-6)
    assert weighted.values != pytest.approx(fitted(family, x, response).values, abs=1e-3)


def test_single_precision_stays_single_and_wild_values_stay_finite(family):
    x, truth, response = simulated(family)
    single, rng, rows = x.astype(np.float32), np.random.default_rng(0), np.array([7, 3, 200, 201])
    single.flags.writeable = False
    linear, points = (truth @ x).astype(np.float32), np.tile(truth, (3, 1))
    distribution = family.distribution(response, linear, rng)
    candidates = linear[:, rows] + np.array([0, 1, -500, 500], np.float32)[:, None, None]
    densities = distribution.log_density(candidates, rows)
    assert (densities.dtype, densities.shape) == (np.float32, (4, 3, 4))
    assert np.isfinite(densities).all()
    assert densities[0] == pytest.approx(distribution.log_density(linear, np.arange(400))[:, rows])
    drawn, _ = distribution.simulate(linear[:, rows], rows, rng)
    assert (drawn.dtype, drawn.shape) == (np.float32, (3, 4))
    exact, rough = (family.estimator(each, response).likelihood(points, CHAINS) for each in (x, single))
    for wanted, found in zip(exact, rough, strict=True):
        assert found == pytest.approx(wanted, rel=1e-3, abs=1e-2)


def test_predictions_match_the_mean_of_simulated_outcomes_or_their_ratio_of_hazards(family):
    x, truth, response = simulated(family, rows=20_000)
    predicted = family.predict(truth @ x[0])
    if family.baseline_hazard:
        assert np.log(predicted) == pytest.approx(truth @ x[0])
    else:
        exposure = 1 if response.time is None else response.time
        assert np.mean(predicted * exposure) == pytest.approx(response.y.mean(), abs=0.03)


@pytest.mark.parametrize("binary", [False, True])
def test_a_family_can_be_written_about(family, binary):
    record = family.record(binary=binary, timed=family.time != "unused")
    assert all([family.help, family.passes, record.title, record.scale.name, record.scale.short])
    assert ("years" in record.time_sentence.format(time="years", citations="")) == (family.time != "unused")
    assert all(map(cite, (*record.time_citations, *record.robust_citations)))


@pytest.mark.parametrize(
    ("settings", "code", "words"),
    [
        ({"model": "cox"}, "no-time", "A Cox model needs follow-up"),
        ({"model": "logistic", "time": "t"}, "unused-time", "Remove it, or choose a Poisson"),
        ({"model": "poisson", "firth": True}, "firth", "for logistic models"),
        ({"model": "logit"}, "unknown-model", "“logit”. Choose linear, logistic, poisson"),
        ({"model": "logistc"}, "unknown-model", "Did you mean “logistic”"),
    ],
)
def test_settings_that_a_family_cannot_use_are_refused(tmp_path, settings, code, words):
    (finding,) = check_family(Regression(**settings))
    assert (finding.code, finding.blocks) == (code, True)
    assert words in finding.message
    columns = {"y": [0, 1, 0, 1], "x": [1.5, 2, 4, 3], "t": [1.5, 2, 3, 4]}
    study = study_on(tmp_path, columns, analysis=regression(**settings))
    assert check_sample(study, open_cohort(study)) == (None, [finding])


def test_whoever_built_follow_up_is_offered_a_model_of_time():
    assert proposed_family("linear", binary=True, timed=True) == "cox"
    assert proposed_family("logistic", binary=True, timed=True) == "logistic"
    assert proposed_family("unknown", binary=False, timed=True) == "linear"


def test_a_risk_has_the_density_of_a_binary_outcome():
    response, linear = Response(np.array([[1.0, 0]]), binary=True), np.log([[0.7, 0.7]])
    distribution = FAMILIES["poisson"].distribution(response, linear, np.random.default_rng(0))
    assert np.exp(distribution.log_density(linear, np.arange(2)))[0] == pytest.approx([0.7, 0.3])
