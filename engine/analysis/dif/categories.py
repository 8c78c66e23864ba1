"""Scores into ordered categories. They are set once, before amputation, and kept for every copy of the data."""

from dataclasses import dataclass

import numpy as np

from engine.analysis.dif import messages
from engine.analysis.dif.messages import Shortage
from engine.arrays import Floats, Integers
from engine.cohort.variable import Variable
from engine.findings import Log, named
from engine.models.mimic.failure import DifFailure
from engine.models.mimic.responses import UNANSWERED
from engine.sample.sample import Sample
from engine.study.dif import Dif
from engine.tables.dif import CategoryRow

Causes = dict[tuple[Shortage, ...], list[int]]
THIN = ((Shortage.FEW_REFERENCE, Shortage.NO_REFERENCE), (Shortage.FEW_FOCAL, Shortage.NO_FOCAL))


@dataclass(frozen=True)
class ItemScale:
    """One item's categories, from the least of the ability to the most."""

    variable: Variable
    direction: int  # -1 if a higher score is worse
    cuts: Floats  # on direction × score; a value on a cut goes up
    rule: str  # "values", "equal", "quantiles" or "typed"
    unmerged: int
    counts: Integers  # groups × categories
    ranges: Floats  # categories × (lowest, highest) score observed
    means: Floats  # of the scores in each category
    sd: float
    untestable: DifFailure  # why its DIF cannot be estimated, if so

    @property
    def size(self) -> int:
        return len(self.cuts) + 1

    def answers(self, values: Floats) -> Integers:
        categories = np.searchsorted(self.cuts, self.direction * self.variable.scores(values), side="right")
        return np.where(np.isnan(values), UNANSWERED, categories).astype(np.int16)

    def rows(self) -> list[CategoryRow]:
        return [
            {
                "item": self.variable.name,
                "rule": self.rule,
                "unmerged": self.unmerged,
                "category": index + 1,
                "scores": _scores_text(self.variable, low, high),
                "lowest": low,
                "highest": high,
                "reference": int(self.counts[0, index]),
                "focal": int(self.counts[1, index]),
            }
            for index, (low, high) in enumerate(self.ranges.tolist())
        ]


def group_of(sample: Sample) -> Variable:
    assert sample.group is not None
    return sample.variables[sample.group]


def categorise(sample: Sample, spec: Dif, item: str, log: Log) -> ItemScale:
    variable, answered = sample.variables[item], ~sample.missing(item)
    direction = -1 if item in spec.reversed else 1
    scores = direction * variable.scores(sample.columns[item][answered])
    focal = sample.columns[group_of(sample).name][answered] == 1
    ordered = np.sort(scores)
    rule, cuts = _first_cuts(ordered, spec, item, direction)
    counts = np.array([np.diff(_edges(np.sort(part), cuts)) for part in (scores[~focal], scores[focal])])
    # Cuts that the user typed have a meaning, so they give way only to what the model cannot do without.
    least_share = 0 if rule == "typed" else spec.min_share
    kept, merged, causes = _merge(counts, least_share, spec.min_per_group)
    if causes:
        first = direction * _ranges(ordered, cuts)
        which = {shortages: _named(variable, first, members) for shortages, members in causes.items()}
        facts = messages.comparison(group_of(sample))
        facts.update(item=named(item), before=len(cuts) + 1, after=merged.shape[1])
        facts.update(percent=100 * least_share, fewest=spec.min_per_group)
        log.append(messages.categories_merged(which, ("analysis", "cuts", item), **facts))
    edges = _edges(ordered, cuts[kept])
    filled = np.flatnonzero(np.diff(edges))
    means = np.zeros(merged.shape[1])
    if len(filled):
        observed = np.add.reduceat(ordered, edges[filled]) / np.diff(edges)[filled]
        means = np.interp(np.arange(len(means)), filled, observed)
    return ItemScale(
        variable=variable,
        direction=direction,
        cuts=cuts[kept],
        rule=rule,
        unmerged=len(cuts) + 1,
        counts=merged,
        ranges=np.sort(direction * _ranges(ordered, cuts[kept]) + 0.0),
        means=direction * means,
        sd=float(scores.std()) if len(scores) else 0.0,
        untestable=_untestable(merged, spec.min_per_group),
    )


def _first_cuts(ordered: Floats, spec: Dif, item: str, direction: int) -> tuple[str, Floats]:
    asked, values = spec.cuts.get(item), ordered[np.diff(ordered, prepend=-np.inf) > 0]
    # Decimals are not exact in binary, so a score this near a cut is on it.
    margin = 1e-9 * (values[-1] - values[0]) if len(values) else 0.0
    if isinstance(asked, tuple):
        return "typed", np.unique(direction * (np.array(asked, dtype=float) - margin))
    between = (values[:-1] + values[1:]) / 2
    if len(values) <= spec.bins:
        return "values", between
    steps = np.arange(1, spec.bins) / spec.bins
    if asked is None:
        return "equal", values[0] + (values[-1] - values[0]) * steps - margin
    # Tied scores stay together, so each cut is the gap between scores that comes nearest to its quantile.
    below = np.searchsorted(ordered, between) / len(ordered)
    return "quantiles", between[np.unique([np.abs(below - step).argmin() for step in steps])]


def _edges(ordered: Floats, cuts: Floats) -> Integers:
    return np.concatenate([[0], np.searchsorted(ordered, cuts), [len(ordered)]])


def _ranges(ordered: Floats, cuts: Floats) -> Floats:
    edges = _edges(ordered, cuts)
    filled, ranges = np.diff(edges) > 0, np.full((len(cuts) + 1, 2), np.nan)
    ranges[filled] = np.column_stack([ordered[edges[:-1][filled]], ordered[edges[1:][filled] - 1]])
    return ranges


def _merge(counts: Integers, least_share: float, least_rows: int) -> tuple[list[int], Integers, Causes]:
    """The cuts that are kept, the merged counts, and for each cause the original categories that it applied to."""
    kept, total = list(range(counts.shape[1] - 1)), counts.sum()
    asked = counts.sum(axis=1, keepdims=True) > 0  # no merging helps a group that never had the item
    causes: Causes = {}
    while True:
        firsts = [0, *(cut + 1 for cut in kept)]
        merged = np.add.reduceat(counts, firsts, axis=1)
        rare, thin = merged.sum(axis=0) < least_share * total - 1e-9, (merged < least_rows) & asked
        small = np.flatnonzero(rare | thin.any(axis=0))
        if len(kept) < 2 or not len(small):
            return kept, merged, causes
        category = int(small[0])
        reasons = [Shortage.RARE] if rare[category] else []
        for (few, nobody), rows, short in zip(THIN, merged[:, category], thin[:, category], strict=True):
            if short and not (rare[category] and (rows or not merged[:, category].any())):
                reasons.append(few if rows else nobody)
        members = range(firsts[category], [*firsts, counts.shape[1]][category + 1])
        known = causes.setdefault(tuple(reasons), [])
        known.extend(member for member in members if member not in known)
        del kept[min(category, len(kept) - 1)]


def _named(variable: Variable, ranges: Floats, categories: list[int]) -> list[str]:
    return [f"category {index + 1} ({_scores_text(variable, *np.sort(ranges[index] + 0.0))})" for index in categories]


def _scores_text(variable: Variable, low: float, high: float) -> str:
    if np.isnan(low):
        return "no scores"
    levels = dict(zip(variable.scores(np.arange(len(variable.levels), dtype=float)), variable.levels, strict=True))
    return " to ".join(dict.fromkeys(levels.get(score, f"{score:.6g}") for score in (low, high)))


def silent_group(rows: Integers) -> DifFailure:
    """From each group's number of answers."""
    if not rows[0]:
        return DifFailure.REFERENCE_SILENT
    return DifFailure.NONE if rows[1] else DifFailure.FOCAL_SILENT


def _untestable(counts: Integers, least_rows: int) -> DifFailure:
    if not counts.any():
        return DifFailure.UNANSWERED
    if counts.any(axis=0).sum() < 2:
        return DifFailure.SAME_ANSWER if counts.shape[1] == 1 else DifFailure.ONE_CATEGORY
    if silent := silent_group(counts.sum(axis=1)):
        return silent
    if counts[0].min() < least_rows:
        return DifFailure.REFERENCE_THIN
    return DifFailure.FOCAL_THIN if counts[1].min() < least_rows else DifFailure.NONE
