"""Whether imputations can be trusted: their models, their chains, and what they drew beside what was observed."""

from math import isnan

import numpy as np
from scipy.special import fdtrc

from engine.arrays import Floats
from engine.cohort.variable import Variable
from engine.findings import Log, named
from engine.imputation import messages
from engine.sample.completed import Completed
from engine.tables import Tables
from engine.tables.imputation import ConvergenceRow, DistributionRow, ImputationModelRow, PlausibilityRow, TraceRow
from engine.wording import listed

TRACED = 20  # imputations whose traces are kept; every one counts towards R-hat
LARGEST_RHAT = 1.2
LARGEST_DRIFT = 0.05  # in SDs of the variable, over the second half of the iterations
CHANCE = 0.001  # with few chains either can be passed by chance, so it must also be this unlikely
LARGEST_DIFFERENCE = 0.5
FEWEST_JUDGED = 20  # gaps; the mean of fewer differs from that of the observed by chance
BINS = 20


def diagnose(completed: Completed, log: Log) -> Tables:
    sample = completed.sample
    tables: Tables = {"imputation_models": _model_rows(completed)}
    tables |= {"traces": [], "convergence": [], "distributions": [], "plausibility": []}
    for name in sample.fillable:
        variable, observed = sample.variables[name], sample.columns[name][sample.observed(name)]
        if name in completed.traces:
            tables["traces"] += _trace_rows(name, completed.traces[name])
            if "until-settled" in (done := completed.record.techniques):
                verdict = messages.NOT_SETTLED if "unsettled" in done else messages.RAN_UNTIL_SETTLED
                tables["convergence"].append(
                    {"variable": name, "rhat": np.nan, "ok": "unsettled" not in done, "verdict": verdict}
                )
            elif completed.count > 1:
                tables["convergence"].append(_convergence(name, completed.traces[name], observed.std()))
        if (imputed := _applying(completed, name)).size:
            shares, gaps = _distribution(variable, observed, imputed), imputed.size / completed.count
            tables["distributions"] += shares
            tables["plausibility"].append(_plausibility(variable, observed, imputed, shares, gaps))
    unsettled = [row["variable"] for row in tables["convergence"] if not row["ok"]]
    if unsettled and "unsettled" not in completed.record.techniques:  # such chains have said so themselves
        log.append(messages.CHAINS_UNSETTLED(variables=named(*unsettled)))
    return tables


def _model_rows(completed: Completed) -> list[ImputationModelRow]:
    rows: list[ImputationModelRow] = []
    for name in completed.sample.fillable:
        own = [each for each in completed.record.models if each.variable == name]
        rows.append(
            {
                "variable": name,
                "model": listed(dict.fromkeys(each.model for each in own)),
                "imputed": completed.draws[name].shape[1],
                "predictors": "; ".join(dict.fromkeys(other for each in own for other in each.predictors)),
            }
        )
    return rows


def _trace_rows(name: str, trace: Floats) -> list[TraceRow]:
    return [
        {"variable": name, "imputation": imputation, "iteration": iteration, "mean": mean, "sd": sd}
        for imputation, chain in enumerate(trace[:TRACED].tolist(), 1)
        for iteration, (mean, sd) in enumerate(chain, 1)
        if not isnan(mean)  # the chain has stopped
    ]


def _convergence(name: str, trace: Floats, spread: float) -> ConvergenceRow:
    """Gelman and Rubin's R-hat for the chains' means. They all start alike, so a trend that they share counts too."""
    chains, iterations, _ = trace.shape
    if iterations < 4:
        return {"variable": name, "rhat": np.nan, "ok": False, "verdict": messages.TOO_FEW_ITERATIONS}
    means = trace[:, iterations // 2 :, 0] / (spread or 1)
    length = means.shape[1]
    within, between = means.var(axis=1, ddof=1).mean() + 1e-18, length * means.mean(axis=1).var(ddof=1)
    rhat = float(np.sqrt((length - 1 + between / within) / length)) if between > 1e-18 else 1.0
    drift = means[:, -1] - means[:, 0]
    trend = chains * drift.mean() ** 2 / (drift.var(ddof=1) + 1e-18)
    doubt = ""
    if abs(drift.mean()) > LARGEST_DRIFT and fdtrc(1, chains - 1, trend) < CHANCE:
        doubt = messages.DRIFTING
    elif rhat > LARGEST_RHAT and fdtrc(chains - 1, chains * (length - 1), between / within) < CHANCE:
        doubt = messages.SLOW_MIXING
    return {"variable": name, "rhat": rhat, "ok": not doubt, "verdict": doubt or messages.CHAINS_AGREE}


def _applying(completed: Completed, name: str) -> Floats:
    """The imputed values, without those that a skip rule decided."""
    cells = completed.draws[name]
    applies = np.ones(cells.shape, dtype=bool)
    for rule in completed.sample.skips:
        if rule.name == name and rule.gate in completed.draws:
            applies &= rule.applies(completed.values(rule.gate, completed.gaps(name)))
    return cells[applies]


def _distribution(variable: Variable, observed: Floats, imputed: Floats) -> list[DistributionRow]:
    if variable.categorical:
        places = [(level, np.nan, np.nan) for level in variable.levels]
        bins = [values.astype(np.intp) for values in (observed, imputed)]
    else:
        start, width, count = _bins(observed, imputed)
        places = [("", start + i * width, start + (i + 1) * width) for i in range(count)]
        bins = [
            np.clip((values - start) / width + 1e-9, 0, count - 1).astype(np.intp) for values in (observed, imputed)
        ]
    shares = [(np.bincount(each, minlength=len(places)) / len(each)).tolist() for each in bins]
    return [
        {"variable": variable.name, "level": level, "lower": lower, "upper": upper, "observed": seen, "imputed": drawn}
        for (level, lower, upper), seen, drawn in zip(places, *shares, strict=True)
    ]


def _bins(observed: Floats, imputed: Floats) -> tuple[float, float, int]:
    """Round edges that cover all but the outermost values, which join the end bins."""
    ends = [np.quantile(values[:: len(values) // 20_000 + 1], [0.005, 0.995]) for values in (observed, imputed)]
    low, high = float(np.min(ends)), float(np.max(ends))
    rough = (high - low) / BINS or 1.0
    power = 10 ** np.floor(np.log10(rough))
    width = float(power * next(step for step in (1, 2, 5, 10) if power * step >= rough * (1 - 1e-9)))
    if (observed % 1 == 0).all():
        width = max(width, 1.0)
    start = float(np.floor(low / width) * width)
    return start, width, int((high - start) // width) + 1


def _plausibility(
    variable: Variable, observed: Floats, imputed: Floats, shares: list[DistributionRow], gaps: float
) -> PlausibilityRow:
    doubts = []
    if variable.categorical:
        seen, drawn = np.array([(row["observed"], row["imputed"]) for row in shares]).T
        apart = (drawn - seen) / np.sqrt(np.maximum((seen * (1 - seen) + drawn * (1 - drawn)) / 2, 0.01))
        level = 1 if len(apart) == 2 else int(np.abs(apart).argmax())
        difference = float(apart[level])
        unlike = messages.UNLIKE_SHARES.format(level=variable.levels[level], imputed=drawn[level], observed=seen[level])
    else:
        difference = float((imputed.mean() - observed.mean()) / (observed.std() or 1))
        unlike = messages.UNLIKE_MEANS.format(size=abs(difference), side="higher" if difference > 0 else "lower")
        outside = np.mean((imputed < observed.min()) | (imputed > observed.max()))
        if outside > 0.02 + 4 / len(observed):
            doubts.append(messages.OUT_OF_RANGE.format(share=outside))
    if abs(difference) > LARGEST_DIFFERENCE and gaps >= FEWEST_JUDGED:
        doubts.insert(0, unlike)
    verdict = " ".join(doubts) or (messages.TOO_FEW_IMPUTED if gaps < FEWEST_JUDGED else messages.ALIKE)
    return {"variable": variable.name, "difference": difference, "ok": not doubts, "verdict": verdict}
