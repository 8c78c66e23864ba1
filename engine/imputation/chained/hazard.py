"""Predictors that make an imputation model agree with a model of follow-up time.

Given the event D and the other predictors z, a Cox model multiplies the density of x by
exp(Dβx − H₀(t)·exp(γz)·exp(βx)). The Nelson–Aalen hazard stands in for H₀(t)·exp(γz) only while γz is small, and
otherwise pulls β towards zero. So a variable with many gaps also gets an estimate of that product. The same holds
in a Poisson model, where D is the count and the cumulative hazard is the count expected.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers
from engine.cohort.variable import Variable
from engine.findings import Log
from engine.imputation.chained.design import Coding, Design
from engine.imputation.chained.plan import MANY_GAPS, Target
from engine.models.newton import maximise
from engine.regression.blocks import Block
from engine.regression.cox import Stratum, risk_order
from engine.regression.glm import Poisson
from engine.sample.completed import Completed
from engine.sample.sample import Sample

FEWEST_EVENTS = 20
MOST_ROWS = 20_000  # enough for a risk score
LARGEST_LOG_RISK, LARGEST_HAZARD = 5.0, 10.0  # so that one wild value cannot steer a model


@dataclass(frozen=True, eq=False)
class Term:
    """A variable's part in the log risk, which is zero on average and for a value that is unknown."""

    coding: Coding
    coefficients: Floats
    mean: float = 0.0

    def of(self, values: Floats) -> Floats:
        known = np.isfinite(values)
        return (self.coding.encode(np.where(known, values, 0)) @ self.coefficients - self.mean) * known


@dataclass(frozen=True, eq=False)
class OwnHazard:
    """Each row's cumulative hazard given the predictors other than one, as columns for that one's model."""

    name: str
    coded: Callable[[Floats, Floats], dict[str, Floats]]  # from the events and the hazard
    event: Floats
    baseline: Floats
    log_risk: Floats  # from the observed values
    incomplete: Mapping[str, Term]  # the other predictors that have gaps

    def columns(self, log_risk: Floats, rows: Integers | slice = slice(None)) -> dict[str, Floats]:
        return self.coded(self.event[rows], self.baseline[rows] * _risk(log_risk))

    def refresh(self, design: Design, current: Completed) -> None:
        """Take in the other predictors' latest draws. Leaving those at their average pulls every effect to zero."""
        with np.errstate(all="ignore"):
            draws = current.settled().draws
        gaps = {name: current.sample.missing(name) for name in self.incomplete if name in draws}
        if not gaps:
            return
        rows = np.flatnonzero(np.any(list(gaps.values()), axis=0))
        log_risk = np.tile(self.log_risk[rows], (current.count, 1))
        for name, missing in gaps.items():
            log_risk[:, missing[rows]] += self.incomplete[name].of(draws[name])
        places = design.place[rows]
        block = design.gather(places)
        for name, values in self.columns(log_risk, rows).items():
            design.rewrite(name, places, block, values)


def with_own_hazards(sample: Sample, targets: list[Target]) -> tuple[Sample, list[Target]]:
    """Give each target that sways the regression its own hazard, as further columns of the sample."""
    if sample.outcome is None or not any(target.sways_regression for target in targets):
        return sample, targets
    event = sample.columns[sample.outcome]
    counts = sample.poisson and bool(event.max() > 1)
    if not (counts or sample.time) or not event.sum() >= FEWEST_EVENTS:
        return sample, targets
    time = sample.columns[sample.time] if sample.time else np.ones(sample.size)
    barred = {sample.outcome, sample.time, *(sample.dependants(sample.time) if sample.time else ())}
    names = [name for name in dict.fromkeys([*sample.predictors, sample.site]) if name and name not in barred]
    terms = _log_risk_terms(sample, names, time, event, counts)
    parts = {name: term.of(sample.columns[name]) for name, term in terms.items()}
    whole = sum(parts.values(), np.zeros(sample.size))
    baseline = time * event.sum() / (time @ _risk(whole)) if counts else _breslow(time, event, _risk(whole))

    added: dict[str, Floats] = {}
    changed = []
    for target in targets:
        if target.sways_regression:
            own = [name for name in names if name in (target.name, *sample.dependants(target.name))]
            part = sum((parts[name] for name in own), np.zeros(sample.size))
            name = (
                f"{'expected count' if counts else 'cumulative hazard'} given the predictors other than {target.name}"
            )
            predictors, largest = target.predictors, LARGEST_HAZARD * event.max()
            if counts and target.model in ("pmm", "normal"):
                # The target's likeliest value goes with log((count + c) / (expected + c)), where 1/c is the variance
                # of its part. Beside that the count itself would only mislead, in the tail where no one was observed.
                name, offset = f"log {name}", 1 / np.clip(part[target.fitted].var(), 0.02, 2)
                coded = partial(_as_logarithms, name, f"log count for {target.name}", offset)
                predictors = tuple(each for each in predictors if each not in barred)
            else:
                coded = partial(_as_hazard, name, f"event × log {name}" * (target.model == "pmm"), largest)
            incomplete = {each: terms[each] for each in names if each not in own and sample.missing(each).any()}
            hazard = OwnHazard(name, coded, event, baseline, whole - part, incomplete)
            added |= (columns := hazard.columns(hazard.log_risk))
            # Where rows are few, the last predictors are dropped: never those that stand for the outcome.
            predictors = (*predictors, *columns) if sample.outcome in predictors else (*columns, *predictors)
            target = replace(target, predictors=predictors, hazard=hazard)
        changed.append(target)
    variables = {**sample.variables, **{name: Variable(name, "continuous") for name in added}}
    return replace(sample, variables=variables, columns={**sample.columns, **added}), changed


def _as_hazard(name: str, log_name: str, largest: float, event: Floats, hazard: Floats) -> dict[str, Floats]:
    hazard = np.minimum(hazard, largest)
    return {name: hazard} | ({log_name: np.log(np.where(event > 0, hazard, 1))} if log_name else {})


def _as_logarithms(name: str, count_name: str, offset: float, count: Floats, expected: Floats) -> dict[str, Floats]:
    return {count_name: np.broadcast_to(np.log(count + offset), expected.shape), name: np.log(expected + offset)}


def _risk(log_risk: Floats) -> Floats:
    return np.exp(np.clip(log_risk, -LARGEST_LOG_RISK, LARGEST_LOG_RISK))


def _breslow(time: Floats, event: Floats, risk: Floats) -> Floats:
    _, moment = np.unique(time, return_inverse=True)
    at_risk = np.bincount(moment, risk)[::-1].cumsum()[::-1]
    return np.cumsum(np.bincount(moment, event) / at_risk)[moment]


def _log_risk_terms(sample: Sample, names: Sequence[str], time: Floats, event: Floats, counts: bool) -> dict[str, Term]:
    """Each variable's part in a lightly penalised Cox model, or Poisson model of counts."""
    codings = Design(sample, names, np.zeros(sample.size, dtype=bool), Log()).codings
    rows = np.arange(sample.size) if counts else risk_order(time, event)
    # Thinning starts at an event, so that the last row kept is one.
    rows = rows[::-1][:: len(rows) // MOST_ROWS + 1][::-1]

    def centred(name: str) -> Floats:
        values = sample.columns[name][rows]
        known = np.isfinite(values)
        columns = np.where(known[:, None], codings[name].encode(values), 0.0)
        return (columns - columns.sum(axis=0) / max(known.sum(), 1)) * known[:, None]

    x = np.ascontiguousarray(np.hstack([np.ones((len(rows), 1)), *map(centred, names)]).T)
    cross = x @ x.T + np.eye(len(x))
    for name in names:
        # Left at the mean, a variable would hand its effect to those that go with it.
        gaps, own = np.flatnonzero(sample.missing(name)[rows]), codings[name].columns
        if len(gaps) > MANY_GAPS * len(rows):
            others = np.delete(np.arange(len(x)), own)
            lacking = x[np.ix_(others, gaps)]
            known = cross[np.ix_(others, others)] - lacking @ lacking.T
            x[own, gaps] = np.linalg.solve(known, cross[others, own]).T @ lacking
            cross[own] = x[own] @ x.T + np.eye(len(x))[own]
            cross[:, own] = cross[own].T
    block = Block(x[None], event[rows][None], np.ones((1, len(rows))), time[rows])
    # With follow-up counted in expected events, the intercept is near zero, where the penalty holds it.
    model = Poisson([replace(block, time=time[rows] * event.sum() / time.sum())], 1) if counts else Stratum(block)

    def penalised(point: Floats, members: Integers) -> tuple[Floats, Floats, Floats]:
        value, gradient, information = model.likelihood(point, members)
        return value - (point**2).sum(axis=1) / 2, gradient - point, information + np.eye(len(x))

    coefficients = maximise(penalised, np.zeros((1, len(x))), tolerance=0.1).point[0]
    terms = {}
    for name in names:
        term, values = Term(codings[name], coefficients[codings[name].columns]), sample.columns[name]
        terms[name] = replace(term, mean=term.of(values).sum() / max(np.isfinite(values).sum(), 1))
    return terms
