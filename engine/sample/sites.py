"""What is missing at which site."""

from collections.abc import Iterable
from typing import TypedDict

import numpy as np

from engine.sample.levels import as_categorical
from engine.sample.lookup import Columns


class SiteGaps(TypedDict):
    variable: str
    site: str
    rows: int
    missing: int
    share: float
    wholly: bool


def missing_by_site(cohort: Columns, site: str, names: Iterable[str]) -> list[SiteGaps]:
    column = as_categorical(cohort[site])
    placed = ~np.isnan(column.values)
    sites, levels = column.values[placed].astype(int), column.variable.levels
    sizes, found = np.bincount(sites, minlength=len(levels)).tolist(), []
    for name in names:
        missing = np.bincount(sites[np.isnan(cohort[name].values[placed])], minlength=len(levels)).tolist()
        found += [
            SiteGaps(variable=name, site=level, rows=size, missing=gaps, share=gaps / size, wholly=gaps == size)
            for level, size, gaps in zip(levels, sizes, missing, strict=True)
            if size
        ]
    return found
