"""Hot deck: each gap takes the value of one of the rows nearest by Gower distance.

The search is exact, so its time grows with distinct incomplete rows × distinct rows. It is done once; each
imputation then only walks the short lists of candidates that it leaves.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.imputation import messages
from engine.imputation.contract import Descriptor, Request, Seconds
from engine.imputation.gower import Gower
from engine.imputation.matching import donor_pool
from engine.imputation.sites import note_borrowing
from engine.imputation.strata import within_strata
from engine.models.patterns import Patterns, collapse
from engine.record.imputation import ImputationRecord, VariableModel
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.methods import HotDeck

_TIE = 1e-10  # distances that differ by rounding alone
_BLOCK = 2**19  # distances held at a time


@dataclass(frozen=True)
class _Candidates:
    """Each recipient's nearest donors, in order of distance, with one recipient's list after another's."""

    donors: Integers
    first: Integers  # where each recipient's list starts, and where the last ends
    tie: Integers  # each candidate's run of equal distances
    tie_first: Integers  # where each run starts, and where the last ends


def forecast(sample: Sample, gaps: Mapping[str, int], method: HotDeck) -> Seconds:
    cells, table = sum(gaps.values()), sample.size * sample.width
    return Seconds(1e-3 + (2e-8 + 6e-10 * min(cells, sample.size)) * table, 5e-7 * cells)


def draw(request: Request, method: HotDeck) -> Completed:
    return within_strata(request, lambda part: _draw(part, method))


def _draw(request: Request, method: HotDeck) -> Completed:
    sample, count, rng, log, _ = request
    if not (targets := sample.fillable):
        return Completed(sample, count, imputed=True)
    names = list(dict.fromkeys([*sample.predictors, *filter(None, [sample.site])]))
    # Identical rows are equally far from everything, so each is measured once.
    observed = {name: sample.observed(name) for name in targets}
    identity = [sample.columns[name] for name in dict.fromkeys([*names, *targets])]
    patterns = collapse(identity, sample.size)
    takers = {name: sample.missing(name)[patterns.rows] for name in targets}
    givers = {name: observed[name][patterns.rows] for name in targets}
    resampled = method.imputations > 1
    # Resampling leaves so long a list with too few donors less than once in 10¹² times.
    depth = 3 * method.donors + 25 if resampled else method.donors

    draws, pools = {}, set()
    for name, candidates in _search(sample, names, patterns, takers, givers, depth):
        note_borrowing(sample, name, sample.missing(name), observed[name], messages.BORROWED_DONORS, log)
        pools.add(donor_pool(name, int(observed[name].sum()), method.donors, log))
        recipients = (np.cumsum(takers[name]) - 1)[patterns.index[sample.missing(name)]]
        pool = patterns.index[observed[name]]
        values = sample.columns[name][patterns.rows]
        draws[name] = np.empty((count, len(recipients)))
        for filled in draws[name]:
            copies = np.bincount(rng.choice(pool, len(pool)) if resampled else pool, minlength=patterns.size)
            filled[:] = values[_pick(candidates, recipients, copies, method.donors, rng)]
    models = [VariableModel(name, "hot deck", _others(sample, name, names)) for name in targets]
    techniques = ("nearest-donors", "resampled-donors") if resampled else ("nearest-donors",)
    record = ImputationRecord(tuple(models), techniques, donors=tuple(sorted(pools)))
    return Completed(sample, count, draws, imputed=True, record=record)


def _others(sample: Sample, name: str, names: list[str]) -> tuple[str, ...]:
    """A recipient lacks the variable, and so whatever depends on it."""
    return tuple(other for other in names if other != name and other not in sample.dependants(name))


def _search(
    sample: Sample, names: list[str], patterns: Patterns, takers: dict[str, Mask], givers: dict[str, Mask], depth: int
) -> Iterator[tuple[str, _Candidates]]:
    """A recipient lacks the variable being filled, so one row of distances serves all of its gaps."""
    columns = [sample.columns[name][patterns.rows] for name in names]
    gower = Gower([sample.variables[name] for name in names], columns, patterns.size)
    barred = {name: np.where(mask, 0, np.inf) for name, mask in givers.items()}
    found: dict[str, list[tuple[Integers, Integers, Floats]]] = {name: [] for name in takers}
    incomplete = np.flatnonzero(np.any(list(takers.values()), axis=0))
    step = max(8, _BLOCK // patterns.size)
    for rows in np.split(incomplete, range(step, len(incomplete), step)):
        distances = gower.distances(rows)
        for name, lists in found.items():
            if (taking := takers[name][rows]).any():
                to_donors = distances[taking]
                to_donors += barred[name]
                lists.append(_nearest(rows[taking], to_donors, min(depth, int(givers[name].sum()))))
    for name, lists in found.items():
        recipient, donors, distance = map(np.concatenate, zip(*lists, strict=True))
        new_list = np.diff(recipient, prepend=-1, append=-1) != 0
        new_tie = new_list | (np.diff(distance, prepend=0, append=0) > _TIE)
        yield name, _Candidates(donors, np.flatnonzero(new_list), np.cumsum(new_tie) - 1, np.flatnonzero(new_tie))


def _nearest(recipients: Integers, distances: Floats, depth: int) -> tuple[Integers, Integers, Floats]:
    """The `depth` nearest donors of each recipient, and all that tie with the last."""
    reach = np.partition(distances, depth - 1, axis=1)[:, depth - 1, None] + _TIE
    places = np.flatnonzero(distances <= reach)
    row, donors = np.divmod(places, distances.shape[1])
    near = distances.ravel()[places]
    order = np.lexsort((near, row))
    return recipients[row], donors[order], near[order]


def _pick(
    candidates: _Candidates, recipients: Integers, copies: Integers, donors: int, rng: np.random.Generator
) -> Integers:
    """Choose a rank among the nearest donor rows, then any of the rows that tie at that rank."""
    before = np.concatenate([[0], np.cumsum(copies[candidates.donors])])
    start, end = before[candidates.first[recipients]], before[candidates.first[recipients + 1]]
    rank = start + rng.random(len(recipients)) * np.minimum(donors, end - start)
    last = candidates.first[recipients + 1] - 1
    tie = candidates.tie[np.minimum(np.searchsorted(before, rank, side="right") - 1, last)]
    low, high = before[candidates.tie_first[tie]], before[candidates.tie_first[tie + 1]]
    chosen = np.searchsorted(before, low + rng.random(len(recipients)) * (high - low), side="right") - 1
    return candidates.donors[np.minimum(chosen, last)]


METHOD = Descriptor(
    title="Hot deck",
    short="Hot deck",
    description="Each gap takes the value of one of the most similar people who have it.",
    caution="Offered for comparison. It weights every variable alike, so it distorts associations, most of all for a "
    "skewed variable, and its intervals can be too narrow. Do not use it for your main result.",
    manner="by a nearest-neighbour hot deck",
    draw=draw,
    forecast=forecast,
    shares_work=True,
)
