"""Whether imputations can be trusted: their models, their chains, and what they drew beside what was observed."""

import numpy as np
from scipy.special import fdtrc

from engine.arrays import Floats, Row, Tables
from engine.cohort.variable import Variable
from engine.findings import Log, warning
from engine.imputation.chained.hazard import with_own_hazards
from engine.imputation.chained.plan import choose_models, fillable, plan
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.methods import Chained, HotDeck, Method
from engine.wording import listed, quoted

TRACED = 20  # imputations whose traces are kept; every one counts towards R-hat
LARGEST_RHAT = 1.2
LARGEST_DRIFT = 0.05  # in SDs of the variable, over the second half of the iterations
CHANCE = 0.001  # with few chains either can be passed by chance, so it must also be this unlikely
LARGEST_DIFFERENCE = 0.5
FEWEST_JUDGED = 20  # gaps; the mean of fewer differs from that of the observed by chance
BINS = 20


def diagnose(completed: Completed, method: Method, log: Log) -> Tables:
    sample = completed.sample
    names = [name for name in fillable(sample) if name in completed.draws]
    tables: Tables = {name: [] for name in ("traces", "convergence", "distributions", "plausibility")}
    for name in names:
        variable, observed = sample.variables[name], sample.columns[name][sample.observed(name)]
        if name in completed.traces:
            tables["traces"] += _trace_rows(name, completed.traces[name])
            if completed.count > 1:
                tables["convergence"].append({"variable": name} | _convergence(completed.traces[name], observed.std()))
        if (imputed := _applying(completed, name)).size:
            shares, gaps = _distribution(variable, observed, imputed), imputed.size / completed.count
            tables["distributions"] += shares
            tables["plausibility"].append({"variable": name} | _plausibility(variable, observed, imputed, shares, gaps))
    if unsettled := [quoted(row["variable"]) for row in tables["convergence"] if not row["ok"]]:
        message = f"The imputations of {listed(unsettled)} may not have settled. Run again with more iterations."
        log.append(warning("not-converged", message))
    return {"imputation_models": _model_rows(sample, method, names), **tables}


def _model_rows(sample: Sample, method: Method, names: list[str]) -> list[Row]:
    site = [sample.site] if sample.site else []
    if isinstance(method, Chained):
        _, targets = with_own_hazards(sample, plan(sample, method, choose_models(sample, method), Log()))
        parts = {name: [target for target in targets if target.name == name] for name in names}
        models = {
            name: listed(dict.fromkeys("conditional quantiles" if t.across_sites else t.model for t in own))
            for name, own in parts.items()
        }
        predictors = {name: [each for target in own for each in target.predictors] for name, own in parts.items()}
    else:
        models = dict.fromkeys(names, "hot deck" if isinstance(method, HotDeck) else "joint normal")
        barred = {name: {name, *sample.dependants(name)} for name in names}
        predictors = {name: [each for each in sample.predictors if each not in barred[name]] for name in names}
    return [
        {
            "variable": name,
            "model": models[name],
            "imputed": int(sample.missing(name).sum()),
            "predictors": "; ".join(dict.fromkeys([*predictors[name], *site])),
        }
        for name in names
    ]


def _trace_rows(name: str, trace: Floats) -> list[Row]:
    return [
        {"variable": name, "imputation": imputation, "iteration": iteration, "mean": mean, "sd": sd}
        for imputation, chain in enumerate(trace[:TRACED].tolist(), 1)
        for iteration, (mean, sd) in enumerate(chain, 1)
    ]


def _convergence(trace: Floats, spread: float) -> Row:
    """Gelman and Rubin's R-hat for the chains' means. They all start alike, so a trend that they share counts too."""
    chains, iterations, _ = trace.shape
    if iterations < 4:
        return {"rhat": np.nan, "ok": False, "verdict": "There are too few iterations to tell whether it has settled."}
    means = trace[:, iterations // 2 :, 0] / (spread or 1)
    length = means.shape[1]
    within, between = means.var(axis=1, ddof=1).mean() + 1e-18, length * means.mean(axis=1).var(ddof=1)
    rhat = float(np.sqrt((length - 1 + between / within) / length)) if between > 1e-18 else 1.0
    drift = means[:, -1] - means[:, 0]
    trend = chains * drift.mean() ** 2 / (drift.var(ddof=1) + 1e-18)
    if abs(drift.mean()) > LARGEST_DRIFT and fdtrc(1, chains - 1, trend) < CHANCE:
        return {"rhat": rhat, "ok": False, "verdict": "The imputed values are still drifting. Use more iterations."}
    if rhat > LARGEST_RHAT and fdtrc(chains - 1, chains * (length - 1), between / within) < CHANCE:
        verdict = "The chains mix slowly. Use more iterations, or leave out a predictor that nearly repeats it."
        return {"rhat": rhat, "ok": False, "verdict": verdict}
    return {"rhat": rhat, "ok": True, "verdict": "The chains agree and show no trend."}


def _applying(completed: Completed, name: str) -> Floats:
    """The imputed values, without those that a skip rule decided."""
    cells = completed.draws[name]
    applies = np.ones(cells.shape, dtype=bool)
    for rule in completed.sample.skips:
        if rule.name == name and rule.gate in completed.draws:
            applies &= rule.applies(completed.values(rule.gate, completed.gaps(name)))
    return cells[applies]


def _distribution(variable: Variable, observed: Floats, imputed: Floats) -> list[Row]:
    if variable.categorical:
        places = [{"level": level, "lower": np.nan, "upper": np.nan} for level in variable.levels]
        bins = [values.astype(np.intp) for values in (observed, imputed)]
    else:
        start, width, count = _bins(observed, imputed)
        places = [{"level": "", "lower": start + i * width, "upper": start + (i + 1) * width} for i in range(count)]
        bins = [
            np.clip((values - start) / width + 1e-9, 0, count - 1).astype(np.intp) for values in (observed, imputed)
        ]
    shares = [(np.bincount(each, minlength=len(places)) / len(each)).tolist() for each in bins]
    return [
        {"variable": variable.name, **place, "observed": seen, "imputed": drawn}
        for place, seen, drawn in zip(places, *shares, strict=True)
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


def _plausibility(variable: Variable, observed: Floats, imputed: Floats, shares: list[Row], gaps: float) -> Row:
    doubts = []
    if variable.categorical:
        seen, drawn = (np.array([row[source] for row in shares]) for source in ("observed", "imputed"))
        apart = (drawn - seen) / np.sqrt(np.maximum((seen * (1 - seen) + drawn * (1 - drawn)) / 2, 0.01))
        level = 1 if len(apart) == 2 else int(np.abs(apart).argmax())
        difference = float(apart[level])
        name = quoted(variable.levels[level])
        unlike = f"{name} makes up {drawn[level]:.0%} of the imputed values and {seen[level]:.0%} of the observed."
    else:
        difference = float((imputed.mean() - observed.mean()) / (observed.std() or 1))
        unlike = f"Imputed values are {abs(difference):.1f} SD {'higher' if difference > 0 else 'lower'} than observed."
        outside = np.mean((imputed < observed.min()) | (imputed > observed.max()))
        if outside > 0.02 + 4 / len(observed):
            doubts.append(f"{outside:.0%} of imputed values lie outside the observed range; matching would avoid that.")
    if abs(difference) > LARGEST_DIFFERENCE and gaps >= FEWEST_JUDGED:
        doubts.insert(0, unlike)
    verdict = "The imputed values resemble the observed ones."
    if gaps < FEWEST_JUDGED:
        verdict = "Too few values were imputed to compare them with the observed ones."
    return {"difference": difference, "ok": not doubts, "verdict": " ".join(doubts) or verdict}
