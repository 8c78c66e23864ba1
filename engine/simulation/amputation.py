"""Removing values on purpose."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from engine.arrays import Floats, Mask
from engine.cohort.variable import Variable
from engine.findings import Finding, Key, named, refusal
from engine.sample.prepare import Prepared
from engine.sample.sample import Sample
from engine.simulation import messages
from engine.study.simulation import Amputation
from engine.study.study import Study
from engine.tables.simulation import AmputationRow
from engine.wording import did_you_mean, quoted


@dataclass(frozen=True, eq=False)
class Amputed:
    sample: Sample
    row: AmputationRow
    reason: str = ""  # why nothing can be estimated from it


def ampute(sample: Sample, amputation: Amputation, rate: float, variable: str, rng: np.random.Generator) -> Amputed:
    candidates = np.flatnonzero(eligible(sample, amputation, variable))
    if amputation.mechanism == "weighted" and len(candidates):
        score = _weighted_score(sample, amputation.weights, candidates)
        removed = candidates[rng.random(len(candidates)) < chances(score, rate)]
    else:
        removed = rng.choice(candidates, _count(rate, len(candidates)), replace=False, shuffle=False)
    values = sample.columns[variable].copy()
    values[removed] = np.nan
    row = _row(sample, amputation, variable, rate, len(candidates), len(removed))
    return Amputed(sample.with_columns({variable: values}), row, _reason(sample, amputation, row))


def eligible(sample: Sample, amputation: Amputation, variable: str) -> Mask:
    observed = sample.observed(variable)
    rows = observed & _group(sample, amputation)
    if amputation.mechanism in ("below_median", "above_median") and observed.any():
        upwards = (amputation.mechanism == "above_median") != sample.variables[variable].reversed
        values = sample.columns[variable] * (1 if upwards else -1)
        rows &= values > np.median(values[observed])
    return rows


def chances(score: Floats, rate: float) -> Floats:
    """Logistic in the score, shifted so that their mean is the rate."""
    if rate == 1:
        return np.ones_like(score)
    low, high = logit(rate) - score.max(), logit(rate) - score.min()
    while high - low > 1e-9:
        middle = (low + high) / 2
        low, high = (middle, high) if expit(score + middle).mean() < rate else (low, middle)
    return expit(score + low)


def amputation_preview(study: Study, prepared: Prepared) -> list[AmputationRow]:
    """The `amputations` table as expected. In a simulation the values go from a complete copy, so one is drawn."""
    if study.synthesis:
        from engine.simulation.synthesis.synthesiser import synthesiser_for

        copy = synthesiser_for(study, prepared.whole, []).draw(np.random.default_rng(study.seed))
        prepared = replace(prepared, samples={"": copy})
    rows: list[AmputationRow] = []
    for amputation in study.amputations:
        for group, item, sample, variable in _targets(study, prepared, amputation):
            count = int(eligible(sample, amputation, variable).sum())
            for rate in amputation.rates:
                row = _row(sample, amputation, variable, rate, count, _count(rate, count))
                rows.append({**row, "group": group, "item": item})
    return rows


def check_amputations(study: Study, prepared: Prepared) -> list[Finding]:
    findings = []
    for index, amputation in enumerate(study.amputations):
        key = ("amputations", index)
        for _, item, sample, variable in _targets(study, prepared, amputation):
            if fault := _not_amputable(sample, variable):
                findings.append(refusal("not-amputable", fault, (*key, "variable")))
                continue
            if amputation.mechanism.endswith("_median") and _unordered(sample.variables[variable]):
                message = f"{quoted(variable)} has no median, as its levels have no order. Remove values at random."
                findings.append(refusal("no-median", message, (*key, "mechanism")))
                continue
            # A synthetic copy is complete, so there every row of the group has the variable.
            rows = _group(sample, amputation) if study.synthesis else eligible(sample, amputation, variable)
            if not rows.any() and not item:
                message = (
                    f"Scenario {quoted(amputation.label)} would remove nothing: {_why_none(amputation, variable)}."
                )
                findings.append(refusal("nothing-eligible", message, key))
            elif rows.any() and amputation.mechanism == "weighted":
                findings += _check_weights(study, sample, amputation, rows, (*key, "weights"))
    return list(dict.fromkeys(findings))


def _targets(study: Study, prepared: Prepared, amputation: Amputation) -> Iterator[tuple[str, str, Sample, str]]:
    """Group, item, reference data and the variable that loses values."""
    for group, sample in prepared.samples.items():
        for item in study.analysis.studied_items:
            yield group, item, sample.take(~sample.missing(item)), amputation.variable or item
        if not study.analysis.studied_items:
            yield group, "", sample, amputation.variable or ""


def _not_amputable(sample: Sample, variable: str) -> str:
    name = quoted(variable)
    if variable not in sample.variables:
        return f"{name} is not a variable of the analysis or an auxiliary.{did_you_mean(variable, sample.imputed)}"
    if any(derivation.name == variable for derivation in sample.derivations):
        return f"{name} is computed from other variables. Remove values from one of those instead."
    if variable not in sample.imputed:
        return f"{name} is never imputed (sites, groups and follow-up are not), so it cannot lose values."
    return ""


def _unordered(variable: Variable) -> bool:
    return variable.kind == "nominal" and len(variable.levels) > 2


def _check_weights(study: Study, sample: Sample, amputation: Amputation, rows: Mask, key: Key) -> Iterator[Finding]:
    for name, weight in amputation.weights.items():
        if not weight:
            continue
        variable = sample.variables.get(name)
        if variable is None or _unordered(variable):
            yield refusal("driver-kind", f"{quoted(name)} has no order, so it cannot be given a weight.", key)
        elif len(np.unique(sample.columns[name][rows & ~sample.missing(name)])) < 2:
            message = f"{quoted(name)} is the same in every eligible row, so it cannot drive who loses values."
            yield refusal("constant-driver", message, key)
        else:
            if sample.missing(name)[rows].any() and not study.synthesis:
                yield messages.DRIVER_MISSING(key, variable=named(name))
            # Follow-up enters them through the cumulative hazard.
            if name not in (*sample.predictors, sample.site, sample.time):
                yield messages.DRIVER_UNUSED(key, variable=named(name))


def _group(sample: Sample, amputation: Amputation) -> Mask:
    if sample.group and not amputation.where:
        return sample.columns[sample.group] == 1
    return sample.matching(amputation.where)


def _count(rate: float, candidates: int) -> int:
    return round(round(rate * candidates, 9))


def _weighted_score(sample: Sample, weights: Mapping[str, float], rows: np.ndarray) -> Floats:
    """The weighted sum of variables standardised over the eligible rows."""
    score = np.zeros(len(rows))
    for name, weight in weights.items():
        values = sample.variables[name].scores(sample.columns[name][rows]) if weight else score * np.nan
        known = ~np.isnan(values)
        if known.any() and (spread := values[known].std()) > 0:
            score[known] += weight * (values[known] - values[known].mean()) / spread
    return score


def _row(
    sample: Sample, amputation: Amputation, variable: str, rate: float, candidates: int, removed: int
) -> AmputationRow:
    def share_of(rows: int) -> float:
        return removed / rows if rows else np.nan

    return AmputationRow(
        scenario=amputation.label,
        rate=rate,
        variable=variable,
        mechanism=amputation.mechanism,
        eligible=candidates,
        removed=removed,
        share_of_eligible=share_of(candidates),
        share_of_group=share_of(int(_group(sample, amputation).sum())),
        share_of_all=share_of(sample.size),
    )


def _reason(sample: Sample, amputation: Amputation, row: AmputationRow) -> str:
    title = sample.variables[row["variable"]].title
    if not row["eligible"]:
        return messages.NOTHING_REMOVED.format(why=_why_none(amputation, title))
    if not row["removed"]:
        return messages.NOTHING_REMOVED.format(why=messages.FEW_ELIGIBLE)
    if row["removed"] == sample.observed(row["variable"]).sum():
        return messages.ALL_REMOVED.format(variable=title)
    return ""


def _why_none(amputation: Amputation, variable: str) -> str:
    return messages.NONE_BEYOND.get(amputation.mechanism, messages.NONE_OBSERVED).format(variable=variable)
