import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.miscmodels.ordinal_model import OrderedModel

from engine.models.categorical import WarmStartFit
from engine.models.multinomial import Multinomial
from engine.models.normal_draws import mean_and_noise
from engine.models.ordinal import ProportionalOdds

PRECISIONS = (np.float32, np.float64)


def graded(rows=3000, levels=4):
    rng = np.random.default_rng(4)
    x = np.column_stack([np.ones(rows), rng.normal(size=(rows, 2)), rng.random(rows) < 0.3])
    latent = x @ [0, 1.5, -0.5, 0.8] + rng.logistic(size=rows)
    return x, np.searchsorted(np.linspace(-1, 2, levels - 1), latent).astype(np.int16)


def fitted(kind, x, levels, dtype, prior=1e-6):
    model = kind(levels.max() + 1, np.arange(x.shape[1]))
    fitter = WarmStartFit(model, levels[None], np.ones(len(x), np.float32), prior * np.eye(x.shape[1]))
    maximum = fitter.fit(x[None].astype(dtype))
    assert maximum.converged.all()
    return model, maximum.point, np.sqrt(np.diag(np.linalg.inv(maximum.information[0])))


@pytest.mark.parametrize("dtype", PRECISIONS)
@pytest.mark.parametrize("count", [2, 4])
def test_multinomial_fits_agree_with_statsmodels(count, dtype):
    x, levels = graded(levels=count)
    theirs = sm.MNLogit(levels, x).fit(disp=0)
    model, point, errors = fitted(Multinomial, x, levels, dtype)
    assert np.abs((point[0] - theirs.params.T.ravel()) / errors).max() < 0.05
    assert errors == pytest.approx(theirs.bse.T.ravel(), rel=0.04)
    below = model.cumulative(x[None], point)[0].T
    assert below == pytest.approx(theirs.predict(x).cumsum(axis=1)[:, :-1], abs=0.002)


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_proportional_odds_agree_with_statsmodels(dtype):
    x, levels = graded()
    theirs = OrderedModel(levels, x[:, 1:], distr="logit").fit(method="bfgs", disp=0)
    model, point, errors = fitted(ProportionalOdds, x, levels, dtype)
    assert np.abs((point[0, 3:] - theirs.params[:3]) / errors[3:]).max() < 0.05
    assert errors[3:] == pytest.approx(theirs.bse[:3], rel=0.04)
    below = model.cumulative(x[None], point)[0].T
    assert below == pytest.approx(theirs.predict(x[:, 1:]).cumsum(axis=1)[:, :-1], abs=0.002)


@pytest.mark.parametrize("kind", [Multinomial, ProportionalOdds])
def test_single_precision_bears_an_outlier_and_predictors_that_nearly_agree(kind):
    x, levels = graded(rows=60_000)
    x[0, 1], levels[0] = 200, 3
    x = np.column_stack([x, x[:, 1] + 2e-4 * np.random.default_rng(1).normal(size=len(x))])
    chances = [
        model.cumulative(x[None], at) for model, at, _ in (fitted(kind, x, levels, each, 0.1) for each in PRECISIONS)
    ]
    assert np.abs(chances[0] - chances[1]).max() < 0.002


def test_normal_draws_have_the_mean_and_covariance_of_their_precision():
    precision, pull = np.array([[[2.0, 1.0], [1.0, 3.0]]]), np.array([[3.0, 4.0]])
    for batch in (1, 20_000):
        mean, noise = mean_and_noise(
            precision.repeat(batch, 0), pull.repeat(batch, 0), 20_000, np.random.default_rng(1)
        )
        assert mean == pytest.approx(np.ones((batch, 2)))
        assert np.cov(noise.T) == pytest.approx(np.array([[3, -1], [-1, 2]]) / 5, abs=0.02)
