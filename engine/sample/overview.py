"""A first look at a column, and the settings that it suggests."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.cohort.cohort import Cohort
from engine.cohort.variable import Column
from engine.findings import Refusal
from engine.sample.columns import study_columns
from engine.sample.levels import as_categorical, distinct
from engine.sample.lookup import Columns
from engine.sample.prepare import MOST_GROUPS, keep_subset
from engine.sample.rows import Selection
from engine.sample.sample import Sample
from engine.study.study import Study

LOG_ODDS_REACH = 2.0  # odds from about a seventh to seven times those under missing at random


@dataclass(frozen=True)
class Overview:
    rows: int
    missing: int
    counts: tuple[int, ...]  # of each level
    extremes: tuple[float, float] | None  # of a continuous column that holds a value

    @property
    def missing_share(self) -> float:
        return self.missing / max(self.rows, 1)


def overview(column: Column) -> Overview:
    variable, values = column.variable, column.values
    seen = values[~np.isnan(values)]
    counts = np.bincount(seen.astype(int), minlength=len(variable.levels)).tolist() if variable.categorical else []
    extremes = (float(seen.min()), float(seen.max())) if len(seen) and not variable.categorical else None
    return Overview(len(values), len(values) - len(seen), tuple(counts), extremes)


def as_groups(column: Column) -> Column:
    """Numbers that name groups of rows are levels, unless there are too many of them."""
    if column.variable.categorical or len(distinct(column.values)) > MOST_GROUPS:
        return column
    return as_categorical(column)


def complete_rows(sample: Sample, names: Iterable[str]) -> int:
    return sample.size - int(np.any([sample.missing(name) for name in names], axis=0).sum())


def missing_by_site(cohort: Columns, site: str) -> tuple[dict[str, int], dict[str, list[float]]]:
    """The rows of each site that has any, and for every other column the share that is missing at those sites."""
    column = as_categorical(cohort[site])
    placed = ~np.isnan(column.values)
    present, sites, sizes = np.unique(column.values[placed].astype(int), return_inverse=True, return_counts=True)
    gaps = {name: np.bincount(sites, np.isnan(cohort[name].values[placed])) for name in cohort if name != site}
    rows = {column.variable.levels[index]: int(size) for index, size in zip(present, sizes, strict=True)}
    return rows, {name: (missing / sizes).tolist() for name, missing in gaps.items()}


def rows_in_subset(study: Study, cohort: Cohort) -> int:
    selection = Selection(np.arange(cohort.rows), [])
    try:
        keep_subset(study, study_columns(study, cohort), selection)
        return len(selection.rows)
    except Refusal as refused:
        if any(finding.code != "no-rows" for finding in refused.findings):
            raise
        return 0


def proposed_shifts(column: Column) -> tuple[float, ...]:
    """Nine round shifts that reach about one SD each way or, for categories, `LOG_ODDS_REACH`."""
    seen = column.values[~np.isnan(column.values)]
    reach = LOG_ODDS_REACH if column.variable.categorical or len(seen) < 2 else float(seen.std(ddof=1)) or 1.0
    steps = 10 ** np.floor(np.log10(reach / 4)) * np.array([1, 2, 2.5, 5, 10])
    step = steps[np.argmin(np.abs(np.log(steps * 4 / reach)))]
    return tuple(float(f"{step * count:.6g}") for count in range(-4, 5))
