"""Synthetic data beside the observed, site by site."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from engine.arrays import Floats
from engine.cohort.variable import Variable
from engine.models.correlations import pairwise_correlations
from engine.sample.sample import FEWEST_SUMMARISED
from engine.tables.simulation import SyntheticCorrelationRow, SyntheticShareRow


def share_rows(
    site: str, variables: Sequence[Variable], observed: Floats, synthetic: Floats
) -> Iterator[SyntheticShareRow]:
    """From variables × rows of each kind of data."""
    for variable, real, copied in zip(variables, observed, synthetic, strict=True):
        if 0 < np.count_nonzero(~np.isnan(real)) < FEWEST_SUMMARISED:
            copied = copied * np.nan  # it repeats those few values
        for (level, before), (_, after) in zip(_summary(variable, real), _summary(variable, copied), strict=True):
            yield {"site": site, "variable": variable.name, "level": level, "observed": before, "synthetic": after}


def correlation_rows(
    site: str, names: Sequence[str], observed: Floats, synthetic: Floats
) -> Iterator[SyntheticCorrelationRow]:
    """Pearson's, on the codes."""
    real, copied = (pairwise_correlations(columns).tolist() for columns in (observed, synthetic))
    for i, j in combinations(range(len(names)), 2):
        yield {"site": site, "first": names[i], "second": names[j], "observed": real[i][j], "synthetic": copied[i][j]}


def _summary(variable: Variable, column: Floats) -> Iterator[tuple[str, float]]:
    values = column[~np.isnan(column)]
    shown = len(values) >= FEWEST_SUMMARISED
    if variable.categorical:
        for index, level in enumerate(variable.levels):
            yield level, float(np.mean(values == index)) if shown else np.nan
    else:
        yield "mean", float(values.mean()) if shown else np.nan
        yield "sd", float(values.std(ddof=1)) if shown else np.nan
