import numpy as np
import pytest

from engine.imputation.diagnostics import diagnose
from engine.sample.completed import Completed
from engine.study.methods import Mice
from tests.imputation.data import codes, imputed, lacking, mixed
from tests.samples import make_sample

OBSERVED = np.random.default_rng(0).normal(size=200)


def checked(draws, means=None, observed=OBSERVED, kind="continuous", log=None):
    sample = make_sample({"x": [*observed, *[np.nan] * draws.shape[1]]}, {"x": kind})
    traces = {} if means is None else {"x": np.stack([means, np.ones_like(means)], axis=-1)}
    return diagnose(Completed(sample, len(draws), {"x": draws}, True, traces), [] if log is None else log)


def convergence(means, log=None):
    return checked(np.zeros((len(means), 30)), np.array(means, dtype=float), log=log)["convergence"][0]


def test_rhat_by_hand_from_the_second_half():
    # Within-chain variance 1 and between-chain variance 6, over three iterations: √(2/3 + 6/3).
    assert convergence([[9, 9, 9, 1, 2, 3], [0, 0, 0, 5, 3, 4]])["rhat"] == pytest.approx(np.sqrt(8 / 3))


def test_stuck_drifting_and_short_chains_are_told_from_settled_ones():
    rng = np.random.default_rng(1)
    noise = 0.05 * rng.normal(size=(20, 10))
    assert convergence(noise)["ok"]
    assert "mix slowly" in convergence(noise + rng.normal(size=(20, 1)), log := [])["verdict"]
    assert codes(log) == ["not-converged"]
    assert "drifting" in convergence(noise + 0.05 * np.arange(10))["verdict"]
    assert "too few iterations" in convergence(noise[:, :3])["verdict"]


def test_a_trace_ends_at_the_mean_and_sd_of_the_imputations():
    completed = imputed(mixed(), Mice())
    for name, cells in completed.draws.items():
        np.testing.assert_allclose(completed.traces[name][:, -1].T, [cells.mean(axis=1), cells.std(axis=1)], atol=1e-6)
    assert all(row["ok"] for row in diagnose(completed, [])["convergence"])


def test_real_chains_that_hardly_move_are_caught():
    rng = np.random.default_rng(2)
    z = rng.normal(size=400)
    a = z + rng.normal(size=400)
    sample = make_sample({"a": lacking(a, z > 0), "b": lacking(a + 0.1 * rng.normal(size=400), z > 0), "z": z})
    assert not any(row["ok"] for row in diagnose(imputed(sample, Mice(), 20), [])["convergence"])


def test_distributions_agree_with_numpys_histogram():
    draws = np.random.default_rng(3).normal(size=(4, 50))
    rows = checked(draws)["distributions"]
    edges = [-np.inf, *(row["upper"] for row in rows[:-1]), np.inf]
    for source, values in (("observed", OBSERVED), ("imputed", draws)):
        assert [row[source] for row in rows] == pytest.approx(np.histogram(values, edges)[0] / values.size)


def test_a_shift_is_measured_in_observed_sds_and_doubted_only_with_enough_gaps():
    value = OBSERVED.mean() + 0.8 * OBSERVED.std()
    many, few = (checked(np.full((50, gaps), value))["plausibility"][0] for gaps in (30, 3))
    assert many["difference"] == pytest.approx(0.8)
    assert (many["ok"], many["verdict"]) == (False, "Imputed values are 0.8 SD higher than observed.")
    assert few["ok"]
    assert "Too few" in few["verdict"]


def test_a_level_is_compared_by_its_standardised_difference():
    (row,) = checked(np.arange(40)[None] % 2, observed=[0] * 90 + [1] * 10, kind="binary")["plausibility"]
    assert row["difference"] == pytest.approx(0.4 / np.sqrt((0.09 + 0.25) / 2))
    assert "50% of the imputed values and 10% of the observed" in row["verdict"]


def test_values_outside_the_observed_range_are_pointed_out():
    (row,) = checked(np.tile([-9.0, 0, 0, 9], (2, 10)))["plausibility"]
    assert "50% of imputed values lie outside" in row["verdict"]
