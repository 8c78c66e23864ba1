"""A variable that some sites never measured."""

import numpy as np

from engine.arrays import Mask
from engine.findings import Log, Message, named
from engine.sample.sample import Sample
from engine.wording import listed, quoted


def borrowing_rows(sample: Sample, gaps: Mask, observed: Mask) -> Mask:
    """Those of the `gaps` whose site has no `observed` row."""
    if sample.site is None:
        return np.zeros(sample.size, dtype=bool)
    site = sample.columns[sample.site].astype(np.intp)
    return gaps & (np.bincount(site, observed) == 0)[site]


def note_borrowing(sample: Sample, name: str, gaps: Mask, observed: Mask, message: Message, log: Log) -> Mask:
    """As `borrowing_rows`, with a note of who borrows from whom."""
    borrowing = borrowing_rows(sample, gaps, observed)
    if sample.site and borrowing.any():
        sites, site = sample.variables[sample.site].levels, sample.columns[sample.site].astype(np.intp)
        lacking, lenders = (
            listed(quoted(sites[index]) for index in np.flatnonzero(np.bincount(site[rows])))
            for rows in (borrowing, observed)
        )
        log.append(message(variable=named(name), lacking=lacking, lenders=lenders))
    return borrowing
