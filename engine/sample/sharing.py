"""Which of several analyses share their rows and their imputations."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from engine.sample.prepare import Prepared
from engine.study.regression import Regression


def shared_samples(alone: Sequence[Prepared]) -> list[Prepared]:
    """Given each analysis prepared on its own. One whose terms lie inside others' joins the widest of those."""
    if len(alone) == 1:
        return list(alone)
    outcomes, terms = zip(*map(_model, alone), strict=True)
    members: dict[int, list[Prepared]] = {}
    for prepared, outcome, own in zip(alone, outcomes, terms, strict=True):
        wider = [other for other in range(len(alone)) if outcomes[other] == outcome and terms[other] >= own]
        members.setdefault(max(wider, key=lambda other: len(terms[other])), []).append(prepared)
    return [_shared(alone[widest], sharing) for widest, sharing in members.items()]


def _model(prepared: Prepared) -> tuple[Hashable, set[Hashable]]:
    """Its outcome and its terms. The outcome's levels say which is the event, however the study names it."""
    spec = prepared.study.analysis
    assert isinstance(spec, Regression)
    terms: set[Hashable] = {*spec.predictors, *spec.splines.items()}
    terms.update((name, "square") for name in spec.squares)
    terms.update(frozenset((pair.variable, pair.by)) for pair in spec.interactions)
    return (spec.model, spec.outcome, spec.time, prepared.variables[spec.outcome].levels), terms


def _shared(widest: Prepared, members: list[Prepared]) -> Prepared:
    study = widest.study.only(widest.study.analysis, *(each.study.analysis for each in members if each is not widest))
    labels = tuple(spec.label for spec in study.analyses) if len(members) > 1 else ()
    return replace(widest, study=study, record=replace(widest.record, shared_by=labels))
