"""Imputing within the levels of the variables that a predictor interacts with, which keeps the interaction."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.findings import Log, named
from engine.imputation import messages
from engine.imputation.contract import Request
from engine.models.patterns import collapse
from engine.record.imputation import ImputationRecord
from engine.sample.completed import Completed

FEWEST_IN_STRATUM = 10  # observed values; with fewer, a variable is imputed from all strata together


def within_strata(request: Request, draw: Callable[[Request], Completed]) -> Completed:
    sample, count = request.sample, request.imputations
    if not sample.strata:
        return draw(request)
    shifts = request.sensitivity.shifts if request.sensitivity else ()
    copies = [{name: np.zeros((count, sample.missing(name).sum())) for name in sample.fillable} for _ in (0, *shifts)]
    parts, together = [], None
    strata = collapse([sample.columns[name] for name in sample.strata], sample.size)
    for index, row in enumerate(strata.rows):
        rows = strata.index == index
        part, notes = sample.take(rows), Log()
        incomplete = [name for name in sample.fillable if part.missing(name).any()]
        own = tuple(name for name in incomplete if part.observed(name).sum() >= FEWEST_IN_STRATUM)
        parts.append(draw(request._replace(sample=replace(part, imputed=own), log=notes)))
        if borrowed := [name for name in incomplete if name not in own]:
            together = together or draw(request)
            notes.append(messages.STRATUM_TOO_SMALL(variables=named(*borrowed)))
        for name in incomplete:
            cells = rows[sample.missing(name)]
            source, taken = (together, cells) if together and name in borrowed else (parts[-1], slice(None))
            for draws, drawn in zip(copies, (source, *source.shifted), strict=True):
                draws[name][:, cells] = drawn.draws[name][:, taken]
        stratum = {name: sample.variables[name].levels[int(sample.columns[name][row])] for name in sample.strata}
        request.log.extend(messages.within(finding, stratum) for finding in notes)

    records = [each.record for each in (*parts, together) if each]
    record = ImputationRecord.joined([*records, ImputationRecord(techniques=("within-strata",))])
    completed, *shifted = (Completed(sample, count, draws, imputed=True) for draws in copies)
    return replace(completed, traces=_traces(parts), shifted=tuple(shifted), record=record)


def _traces(parts: list[Completed]) -> dict[str, Floats]:
    """The mean and SD of all the strata's imputed values, over the iterations that every stratum has."""
    traces = {}
    for name in dict.fromkeys(name for part in parts for name in part.traces):
        traced = [part for part in parts if name in part.traces]
        length = min(part.traces[name].shape[1] for part in traced)
        means, sds = np.stack([part.traces[name][:, :length].T for part in traced], axis=1)
        cells = [part.draws[name].shape[1] for part in traced]
        mean = np.average(means, axis=0, weights=cells)
        variance = np.average(sds**2 + (means - mean) ** 2, axis=0, weights=cells)
        traces[name] = np.stack([mean, np.sqrt(variance)]).T
    return traces
