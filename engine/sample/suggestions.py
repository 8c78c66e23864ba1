"""Suggesting auxiliary variables: those that predict a missing value, or its being missing."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.cohort.cohort import Cohort
from engine.cohort.variable import Column, Variable
from engine.models.correlations import pairwise_correlations
from engine.sample.auxiliaries import harm_of
from engine.sample.identifiers import is_identifier_or_text, is_survey_design
from engine.sample.levels import distinct
from engine.sample.lookup import blocked
from engine.sample.prepare import check_sample
from engine.sample.roles import ANALYSED, study_uses
from engine.sample.sample import Sample
from engine.study.methods import Imputation, NoImputation
from engine.study.study import Study

MOST_SUGGESTIONS = 15
_MOST_LEVELS = 12
_ROWS = 20_000  # enough to rank correlations
_FOR_VALUE, _FOR_GAP = 0.3, 0.15  # weaker correlations add more noise than they remove
_USABLE = 0.3  # an auxiliary that is missing wherever the variable is cannot help


@dataclass(frozen=True)
class Suggestion:
    name: str
    reason: str
    strength: float


def suggest_auxiliaries(study: Study, cohort: Cohort) -> list[Suggestion]:
    """Strongest first, whether or not they are already chosen. Nothing while the analysis is unfinished."""
    amputed = {amputation.variable for amputation in study.amputations}
    if None in amputed:
        amputed |= set(study.analysis.studied_items)
    bare = study.model_copy(
        update={"imputation": Imputation(), "methods": (NoImputation(),), "amputations": (), "sensitivity": None}
    )
    if (prepared := check_sample(bare, cohort)[0]) is None:
        return []
    sample = prepared.whole.take(np.arange(0, prepared.whole.size, -(-prepared.whole.size // _ROWS)))
    uses = {name: use for name, use in study_uses(bare).items() if use.role != "selector"}
    analysed = [name for name, use in uses.items() if use.role in ANALYSED]
    targets = [name for name in sample.imputed if name in amputed or sample.missing(name).any()]
    taken = {*uses, study.data.person, study.follow_up and study.follow_up.event_time}

    suggestions = []
    for name in cohort if targets else ():
        if name in taken or is_survey_design(name) or not _usable(column := cohort[name]):
            continue
        column = replace(column, values=column.values[sample.rows])
        found = [each for target in targets for each in _links(column, sample, target, target in amputed)]
        if found and not harm_of(column, sample, analysed):
            suggestions.append(max(found, key=lambda each: each.strength))
    return sorted(suggestions, key=lambda each: -each.strength)[:MOST_SUGGESTIONS]


def _usable(column: Column) -> bool:
    unfit = column.storage == "date" or len(column.variable.levels) > _MOST_LEVELS
    return not (unfit or blocked(column) or is_identifier_or_text(column))


def _links(column: Column, sample: Sample, target: str, amputed: bool) -> list[Suggestion]:
    name, variable = column.variable.name, sample.variables[target]
    known, gaps = ~np.isnan(column.values), sample.missing(target)
    if known[slice(None) if amputed else gaps].mean() < _USABLE:
        return []
    own = _scores(column.variable, column.values)
    value = _correlation(own, _scores(variable, sample.columns[target]), known & sample.observed(target))
    gap = _correlation(own, gaps[None], known)
    return [
        Suggestion(name, f"{words} (correlation {strength:.2f})", strength)
        for strength, least, words in (
            (value, _FOR_VALUE, f"Predicts {variable.title}"),
            (gap, _FOR_GAP, f"Predicts who lacks {variable.title}"),
        )
        if strength >= least
    ]


def _scores(variable: Variable, values: Floats) -> Floats | Mask:
    return values == distinct(values)[:, None] if variable.kind == "nominal" else values[None]


def _correlation(first: Floats | Mask, second: Floats | Mask, rows: Mask) -> float:
    """The largest between their variables, in size; 0 where chance could explain it."""
    correlations = pairwise_correlations(np.vstack([first, second]).compress(rows, axis=1), fewest=10)
    largest = float(np.nanmax(np.abs(correlations[: len(first), len(first) :]), initial=0))
    return largest if largest * np.sqrt(rows.sum()) > 3 else 0
