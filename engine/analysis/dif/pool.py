"""What is kept of each imputation's fits, and how it is pooled into result tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis.dif import messages
from engine.analysis.dif.anchors import benjamini_hochberg
from engine.analysis.dif.battery import Battery
from engine.analysis.dif.categories import ItemScale
from engine.analysis.dif.effects import ABILITIES
from engine.analysis.pooling import joint_test, pool
from engine.arrays import Floats, Integers
from engine.findings import Log, Wording, named
from engine.models.mimic.failure import DifFailure
from engine.tables import Tables
from engine.tables.common import Inference, PooledEstimate, WordedReason
from engine.tables.dif import CurveRow, EffectRow, ImpactRow

IMPACT_MODELS = ("ignoring DIF", "allowing for DIF")


@dataclass(frozen=True)
class DifFits:
    """The first axis is the imputation. Terms are as many as the widest item has, and NaN where there is nothing."""

    rows: Integers
    imputed: bool
    estimates: Floats  # studied items × terms
    covariances: Floats  # studied items × terms × terms
    failures: Integers  # studied items × (DifFailure, item at fault)
    sizes: Floats | None = None  # studied items × (difference in score, its variance, its absolute size)
    curves: Floats | None = None  # studied items × groups × abilities
    impact: Floats | None = None  # (ignoring, allowing for DIF) × (estimates, variances) × effects on ability
    impact_failures: Integers | None = None


def pooled_tables(fits: DifFits, battery: Battery, studied: Sequence[int], whole: bool, log: Log) -> Tables:
    """Unless `whole`, an item is on its own: it has no family of tests, and its failures get no note."""
    tables: Tables = {"estimates": [], "tests": [], "effects": [], "curves": []}
    n, imputations = int(fits.rows.min()), len(fits.rows) if fits.imputed else 0
    uniform = battery.spec.effect == "uniform"
    lacking = DifFailure.NO_OVERLAP if uniform else DifFailure.EMPTY_CATEGORY
    lost: dict[str, tuple[Wording, dict[str, None]]] = {}
    for place, index in enumerate(studied):
        scale, item = battery.scales[index], battery.items[index]
        terms = ["uniform"] if uniform else [f"threshold {number}" for number in range(1, max(scale.size, 2))]
        estimates = fits.estimates[:, place, : len(terms)]
        covariances = fits.covariances[:, place, : len(terms), : len(terms)]
        rows, reasons = pool(estimates, np.diagonal(covariances, axis1=1, axis2=2)).rows(), []
        for term, row, column in zip(terms, rows, estimates.T, strict=True):
            wording = _reason(battery, row, column, fits.failures[:, place], lacking)
            reasons.append(reason := WordedReason.of(wording))
            tables["estimates"].append(
                {"item": item, "term": term, **row, "n": n, "imputations": imputations, "reason": reason}
            )
            if reason and whole and not scale.untestable:  # an untestable item has had its warning
                lost.setdefault(reason, (wording, {}))[1][item] = None
        if fits.sizes is not None and fits.curves is not None:
            kept = np.flatnonzero([not reason for reason in reasons])
            test = joint_test(estimates[:, kept], covariances[:, kept][:, :, kept])
            unmade = messages.REASONS[DifFailure.NO_STANDARD_ERROR] if len(kept) else reasons[0]
            why = "" if np.isfinite(test["p"]) else unmade
            tables["tests"].append({"item": item, "term": "thresholds", **test, "p_adjusted": np.nan, "reason": why})
            tables["effects"].append(_effect(fits.sizes[:, place] * (1 if len(kept) else np.nan), scale, why))
            tables["curves"] += _curves(item, fits.curves[:, place]) if len(kept) else []
    if whole:
        adjusted = benjamini_hochberg(np.array([test["p"] for test in tables["tests"]]))
        for tested, p in zip(tables["tests"], adjusted.tolist(), strict=True):
            tested["p_adjusted"] = p
    if fits.impact is not None and fits.impact_failures is not None:
        tables["impact"] = _impact(fits.impact, fits.impact_failures, battery)
    for wording, items in lost.values():
        log.append(messages.because(messages.NOT_ESTIMABLE, wording, ("analysis", "items"), items=named(*items)))
    return tables


def _reason(
    battery: Battery, pooled: PooledEstimate, estimates: Floats, failures: Integers, otherwise: DifFailure
) -> Wording:
    """The commonest cause among the imputations that gave no estimate."""
    if np.isfinite(pooled["estimate"]):
        return battery.reason(DifFailure.NONE)
    causes = [(DifFailure(failure) or otherwise, item) for failure, item in failures[np.isnan(estimates)].tolist()]
    if not causes:
        return battery.reason(DifFailure.NO_STANDARD_ERROR)
    commonest = Counter(causes).most_common(1)[0][0]
    return messages.in_some(battery.reason(*commonest), len(causes), len(estimates))


def _inference(row: PooledEstimate) -> Inference:
    return {"estimate": row["estimate"], "se": row["se"], "lower": row["lower"], "upper": row["upper"], "p": row["p"]}


def _effect(sizes: Floats, scale: ItemScale, reason: str) -> EffectRow:
    """In the item's own units; `standardised` is in its SDs, and positive where it is harder for the focal group."""
    row = _inference(pool(sizes[:, :1], sizes[:, 1:2]).rows()[0])
    standardised = -scale.direction * row["estimate"] / scale.sd if scale.sd else np.nan
    absolute = float(sizes[:, 2].mean())
    return {"item": scale.variable.name, **row, "absolute": absolute, "standardised": standardised, "reason": reason}


def _curves(item: str, curves: Floats) -> list[CurveRow]:
    return [
        {"item": item, "ability": ability, "reference": reference, "focal": focal}
        for ability, (reference, focal) in zip(ABILITIES.tolist(), curves.mean(axis=0).T.tolist(), strict=True)
    ]


def _impact(impact: Floats, failures: Integers, battery: Battery) -> list[ImpactRow]:
    terms = [("group", "group"), *(("covariate", predictor.term) for predictor in battery.predictors)]
    spreads = np.array([1, *(predictor.spread for predictor in battery.predictors)])
    rows: list[ImpactRow] = []
    for index, model in enumerate(IMPACT_MODELS):
        estimates, variances = impact[:, index, 0] / spreads, impact[:, index, 1] / spreads**2
        for (role, term), row, column in zip(terms, pool(estimates, variances).rows(), estimates.T, strict=True):
            reason = WordedReason.of(_reason(battery, row, column, failures[:, index], DifFailure.ALIASED))
            rows.append({"model": model, "role": role, "term": term, **_inference(row), "reason": reason})
    return rows
