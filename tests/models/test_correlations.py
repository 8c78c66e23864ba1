import numpy as np
import pandas as pd
import pytest

from engine.models.correlations import pairwise_correlations


def test_pairwise_correlations_are_those_of_pandas():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(5, 40)) + rng.normal(size=40) + 1e6
    columns[rng.random(columns.shape) < 0.3] = np.nan
    columns[3], columns[4, 8:] = 0.1, np.nan
    wanted = pd.DataFrame(columns.T).corr(min_periods=10).to_numpy()
    assert pairwise_correlations(columns, fewest=10) == pytest.approx(wanted, nan_ok=True)
