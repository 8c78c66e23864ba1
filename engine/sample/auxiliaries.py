"""Auxiliary variables that would do harm."""

from collections.abc import Iterator, Mapping

import numpy as np

from engine.arrays import Floats
from engine.cohort.variable import Column
from engine.findings import Answer, Finding, named, question
from engine.sample import messages
from engine.sample.identifiers import is_identifier_or_text
from engine.sample.levels import distinct
from engine.sample.roles import ANALYSED, Use
from engine.sample.sample import Sample
from engine.study.study import Study
from engine.wording import quoted

_KEY = ("imputation", "auxiliary")


def unusable_auxiliary(study: Study, column: Column) -> Finding | None:
    name = column.variable.name
    if np.isnan(column.values).all() and not column.unsettled:
        return messages.EMPTY_AUXILIARY(_KEY, [_leave_out(study, name)], variable=named(name))
    if is_identifier_or_text(column) and name not in study.imputation.confirmed:
        return messages.IDENTIFYING_AUXILIARY(_KEY, [_leave_out(study, name)], variable=named(name))
    return None


def auxiliary_questions(study: Study, sample: Sample, uses: Mapping[str, Use]) -> Iterator[Finding]:
    amputed = {amputation.variable for amputation in study.amputations}
    analysed = [name for name in sample.imputed if uses[name].role in ANALYSED]
    filled = [name for name in analysed if name in amputed or sample.missing(name).any()]
    for name in sample.imputed:
        related = sample.dependants(name) or any(rule.name == name for rule in sample.skips)
        if uses[name].role != "auxiliary" or name in study.imputation.confirmed or related:
            continue
        if harm := harm_of(Column(sample.variables[name], sample.columns[name]), sample, filled):
            confirm = Answer("Use it anyway", {("imputation", "confirmed"): (*study.imputation.confirmed, name)})
            remedy = "Remove it from `auxiliary`, or list it under imputation.confirmed."
            yield question("doubtful-auxiliary", harm, _KEY, remedy, [_leave_out(study, name), confirm])


def harm_of(column: Column, sample: Sample, others: list[str]) -> str:
    """Why this column, on the sample's rows, should not predict missing values; or nothing."""
    name, known = column.variable.name, ~np.isnan(column.values)
    if sample.outcome and (outcome := sample.variables[sample.outcome]).categorical:
        shares = [known[rows].mean() for level in (0, 1) if (rows := sample.columns[outcome.name] == level).any()]
        if len(shares) == 2 and min(shares) < 0.05 * max(shares):
            level = outcome.levels[int(np.argmax(shares))]
            return (
                f"{quoted(name)} is known almost only where {outcome.title} is {level}. "
                "For everyone else it does not exist, and imputing it would invent values."
            )
    for other in others:
        if _banded(column.values, sample.columns[other]) or _banded(sample.columns[other], column.values):
            return (
                f"{quoted(name)} and {quoted(other)} are one measurement, one being bands of the other. Imputed from "
                "each other they stay close to their random starting values. Keep one, or derive the bands."
            )
    return ""


def _banded(measure: Floats, bands: Floats) -> bool:
    """Whether each band covers its own stretch of the measure."""
    # What the first rows rule out, the others cannot mend; and that is nearly every pair.
    if _edges(measure[:200], bands[:200]) is None or (edges := _edges(measure, bands)) is None:
        return False
    both = ~np.isnan(measure) & ~np.isnan(bands)
    measure, sizes = measure[both], np.unique(bands[both], return_counts=True)[1]
    if len(sizes) < 2 or sizes.min() < 5 or len(measure) < 10 * len(sizes) or len(distinct(measure)) <= len(sizes):
        return False
    # Rounding after banding can put one value on both sides of a cut.
    shared = np.isin(measure, edges[1:-1:2][edges[1:-1:2] == edges[2::2]]).mean()
    return bool(shared < 0.1)


def _edges(measure: Floats, bands: Floats) -> Floats | None:
    """Each band's lowest and highest measure, in order; None if the bands are many, or overlap."""
    bands = np.where(np.isnan(measure), np.nan, bands)
    if len(levels := distinct(bands)) > 12:
        return None
    edges = np.ravel(sorted((measure[bands == level].min(), measure[bands == level].max()) for level in levels))
    return edges if np.all(np.diff(edges) >= 0) else None


def _leave_out(study: Study, name: str) -> Answer:
    return Answer("Leave it out", {_KEY: tuple(other for other in study.imputation.auxiliary if other != name)})
