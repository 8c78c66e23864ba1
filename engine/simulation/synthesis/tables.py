"""Synthetic data beside the observed, site by site."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from engine.arrays import Floats, Tables
from engine.cohort.variable import Variable
from engine.sample.sample import FEWEST_SUMMARISED
from engine.simulation.synthesis.copula import pearson


def compare(site: str, variables: Sequence[Variable], observed: Floats, synthetic: Floats, tables: Tables) -> None:
    """Add one site's rows, from variables × rows of each kind of data. Correlations are Pearson's, on the codes."""
    shares, correlations = (tables.setdefault(name, []) for name in ("synthetic_shares", "synthetic_correlations"))
    for variable, real, copied in zip(variables, observed, synthetic, strict=True):
        if 0 < np.count_nonzero(~np.isnan(real)) < FEWEST_SUMMARISED:
            copied = copied * np.nan  # it repeats those few values
        for (level, before), (_, after) in zip(_summary(variable, real), _summary(variable, copied), strict=True):
            shares.append(
                {"site": site, "variable": variable.name, "level": level, "observed": before, "synthetic": after}
            )
    real, copied = pearson(observed), pearson(synthetic)
    for i, j in combinations(range(len(variables)), 2):
        pair = {"site": site, "first": variables[i].name, "second": variables[j].name}
        correlations.append(pair | {"observed": float(real[i, j]), "synthetic": float(copied[i, j])})


def _summary(variable: Variable, column: Floats) -> Iterator[tuple[str, float]]:
    values = column[~np.isnan(column)]
    shown = len(values) >= FEWEST_SUMMARISED
    if variable.categorical:
        for index, level in enumerate(variable.levels):
            yield level, float(np.mean(values == index)) if shown else np.nan
    else:
        yield "mean", float(values.mean()) if shown else np.nan
        yield "sd", float(values.std(ddof=1)) if shown else np.nan
