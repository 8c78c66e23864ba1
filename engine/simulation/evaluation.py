"""Judging methods, against the reference estimates or against the truth."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.regression.terms import AUC

LEVEL = 0.05
_METHOD = ["scenario", "rate", "method"]
_PLACE = ["group", "item", "term"]
_MEASURE = ["measure", "value", "mcse", "used"]

Head = dict[str, Any]  # the columns that place a row
Measures = Iterator[tuple[str, float, float, int]]
"""Name, value, Monte Carlo error, and the number of estimates used."""


def summarise(estimates: pd.DataFrame, truth: Mapping[str, float] | None) -> pd.DataFrame:
    estimates = estimates[estimates["term"] != AUC]
    cells = _against_reference(estimates) if truth is None else _against_truth(estimates, truth)
    rows = [head | dict(zip(_MEASURE, each, strict=True)) for head, measures in cells for each in measures]
    return pd.DataFrame(rows, columns=[*_METHOD, *_PLACE, *_MEASURE])


def _against_reference(estimates: pd.DataFrame) -> Iterator[tuple[Head, Measures]]:
    is_reference = estimates["scenario"] == "reference"
    reference = estimates.loc[is_reference, [*_PLACE, "estimate", "p"]]
    paired = estimates[~is_reference].merge(reference, on=_PLACE, how="left", suffixes=("", "_reference"))
    estimate, before, p, p_before = (
        paired[name].to_numpy(float) for name in ("estimate", "estimate_reference", "p", "p_reference")
    )
    significant, was_significant = p < LEVEL, p_before < LEVEL
    flipped = (significant != was_significant) | (significant & was_significant & (estimate * before < 0))
    flipped = np.where(np.isnan(p + p_before), np.nan, flipped)
    error = estimate - before

    by_item = (paired["item"] != "").any()
    for place in ([], ["group"], ["item"], ["group", "item"]) if by_item else ([], ["term"]):
        for head, rows in _cells(paired, place):
            yield head, _errors(error[rows], flipped[rows])


def _errors(error: Floats, flipped: Floats) -> Measures:
    made, judged = error[~np.isnan(error)], flipped[~np.isnan(flipped)]
    yield "median_error", _median(made), np.nan, len(made)
    yield "median_absolute_error", _median(np.abs(made)), np.nan, len(made)
    yield "flipped", _mean(judged), np.nan, len(judged)
    yield "failures", len(error) - len(made), np.nan, len(error)


def _against_truth(estimates: pd.DataFrame, truth: Mapping[str, float]) -> Iterator[tuple[Head, Measures]]:
    estimates = estimates[estimates["term"].isin(list(truth))]
    values = estimates[["estimate", "se", "lower", "upper"]].to_numpy(float)
    for head, rows in _cells(estimates, ["term"]):
        yield head, performance(truth[head["term"]], *values[rows].T)


def performance(truth: float, estimate: Floats, se: Floats, lower: Floats, upper: Floats) -> Measures:
    """The measures of Morris, White and Crowther (2019), each over the repetitions that allow it."""
    made = estimate[~np.isnan(estimate)]
    count, spread, error = len(made), _sd(made), _standard_error(made)
    bias = _mean(made) - truth
    yield "mean_estimate", _mean(made), error, count
    yield "bias", bias, error, count
    yield "relative_bias", 100 * bias / truth if truth else np.nan, 100 * error / abs(truth) if truth else np.nan, count
    yield "empirical_se", spread, spread / np.sqrt(2 * (count - 1)) if count > 1 else np.nan, count
    for name, squares in (("model_se", se[~np.isnan(se)] ** 2), ("rmse", (made - truth) ** 2)):
        root = np.sqrt(_mean(squares))
        yield name, root, _standard_error(squares) / (2 * root) if root else np.nan, len(squares)
    covered = ((lower <= truth) & (truth <= upper))[~np.isnan(lower + upper)].astype(float)
    coverage = _mean(covered)
    yield "coverage", coverage, np.sqrt(coverage * (1 - coverage) / max(len(covered), 1)), len(covered)
    yield "failures", len(estimate) - count, np.nan, len(estimate)


def _cells(estimates: pd.DataFrame, place: list[str]) -> Iterator[tuple[Head, np.ndarray]]:
    """Each method and place, in order of appearance, with the positions of its rows."""
    keys = [*_METHOD, *place]
    cell = estimates.groupby(keys, dropna=False, sort=False, observed=True).ngroup().to_numpy()
    cells = pd.Series(cell).groupby(cell).indices.values()
    heads = estimates[keys].iloc[[rows[0] for rows in cells]].to_dict("records")
    return zip((dict.fromkeys(_PLACE, "") | head for head in heads), cells, strict=True)


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else np.nan


def _median(values: Floats) -> float:
    return float(np.median(values)) if len(values) else np.nan


def _sd(values: Floats) -> float:
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def _standard_error(values: Floats) -> float:
    return _sd(values) / np.sqrt(max(len(values), 1))
