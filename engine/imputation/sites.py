"""A variable that some sites never measured."""

import numpy as np

from engine.arrays import Mask
from engine.findings import Log, Message, named
from engine.sample.sample import Sample
from engine.wording import listed, quoted


def borrowing_rows(sample: Sample, name: str, gaps: Mask, observed: Mask, message: Message, log: Log) -> Mask:
    """Those of the `gaps` whose site has no `observed` row. The message says who borrows from whom."""
    if sample.site is None:
        return np.zeros(sample.size, dtype=bool)
    sites, site = sample.variables[sample.site].levels, sample.columns[sample.site].astype(np.intp)
    measured = np.bincount(site[observed], minlength=len(sites)) > 0
    borrowing = gaps & ~measured[site]
    if borrowing.any():
        lacking = listed(quoted(sites[index]) for index in np.flatnonzero(np.bincount(site[borrowing])))
        lenders = listed(quoted(sites[index]) for index in np.flatnonzero(measured))
        log.append(message(variable=named(name), lacking=lacking, lenders=lenders))
    return borrowing
