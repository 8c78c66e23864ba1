"""How a method's imputations are divided into batches.

Each batch has a random stream of its own, so this rule decides which imputations a seed gives. It is frozen: it
follows the shape of the data alone, and never a timing, the machine or the number of workers.
"""

from math import ceil
from typing import NamedTuple

from engine.sample.sample import Sample

MOST_WORK = 64_000_000  # in one batch, counted as rows × columns for each model fitted
MOST_CELLS, MOST_COPIES = 25_000_000, 8  # a batch may hold the larger: so many numbers, or copies of the data
WORTH_SHARING, SHARES = 10_000_000, 8  # a job that runs once is cut at this much work, into up to so many batches
AMPUTED_SHARE = 0.2  # whatever the rate


class Shape(NamedTuple):
    rows: int
    width: int  # the columns of an imputation model
    incomplete: int  # variables
    gaps: int  # cells

    @property
    def cells(self) -> int:
        """The numbers that each imputation adds to a batch while it is being made and fitted."""
        return 3 * self.gaps + self.rows * (4 + self.incomplete)


def gaps_of(sample: Sample, amputed: str, *, synthetic: bool) -> dict[str, int]:
    """Each incomplete variable's number of gaps, once `amputed` has lost values. Synthetic data start complete."""
    gaps = {} if synthetic else {name: int(sample.missing(name).sum()) for name in sample.imputed}
    if amputed:
        gaps[amputed] = ceil(AMPUTED_SHARE * sample.size)
    return {name: count for name, count in gaps.items() if count}


def batch_sizes(shape: Shape, imputations: int, *, shares_work: bool, runs_once: bool) -> tuple[int, ...]:
    """Repetitions keep many workers busy by themselves; a job that runs once has only its batches to share out."""
    table = shape.rows * shape.width
    work = imputations * table * (shape.incomplete + 1)
    count = ceil(imputations / max(1, max(MOST_CELLS, MOST_COPIES * table) // shape.cells))
    if runs_once:
        count = max(count, 2)
    if not shares_work:
        count = max(count, work // MOST_WORK, min(work // WORTH_SHARING, SHARES) if runs_once else 1)
    if count > 1:
        count += count % 2  # an even number keeps two workers busy to the end
    count = min(count, imputations)
    size, larger = divmod(imputations, count)
    return (size + 1,) * larger + (size,) * (count - larger)
