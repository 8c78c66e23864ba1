"""Imputation from one joint normal model, with categories coded as numbers and rounded back."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from engine.arrays import Floats, Integers
from engine.findings import Log, note, warning
from engine.imputation.contract import Descriptor, Request, Seconds
from engine.models.joint_normal import MOST_STEPS, JointNormal
from engine.models.patterns import collapse
from engine.sample.completed import Completed, Draws
from engine.sample.sample import Sample
from engine.study.methods import Mvn
from engine.wording import listed

_FEWEST_IN_STRATUM = 10


@dataclass(frozen=True)
class _Coded:
    """An incomplete variable as standardised columns of the joint model."""

    name: str
    levels: Integers  # those observed, if it is categorical
    rounding: str  # "none", "nearest", "adaptive" or "largest"
    values: Floats  # rows × columns
    mean: Floats
    spread: Floats


def forecast(sample: Sample, gaps: Mapping[str, int], method: Mvn) -> Seconds:
    cells = sum(gaps.values())
    step = 0 if len(gaps) == 1 else 3e-5 * len(gaps) + 2e-9 * cells * sample.width
    return Seconds(1e-3 + 2e-8 * sample.size * sample.width + 25 * step, 10 * step + 1e-7 * cells)


def draw(request: Request, method: Mvn) -> Completed:
    sample, count, rng, log, _ = request
    targets = sample.fillable
    strata = collapse([sample.columns[name] for name in sample.strata], sample.size)
    parts = [strata.index == stratum for stratum in range(strata.size)] if strata.size > 1 else []
    able = [rows for rows in parts if all(sample.observed(name)[rows].sum() >= _FEWEST_IN_STRATUM for name in targets)]
    if parts and len(able) == len(parts):
        draws = {name: np.empty((count, sample.missing(name).sum())) for name in targets}
    else:
        draws = _draw_jointly(sample, targets, method, count, rng, log)
    if len(able) < len(parts):
        message = (
            f"Some levels of {listed(sample.variables[name].title for name in sample.strata)} have too few observed "
            "values for a normal model of their own. They were imputed from all rows, which weakens the interaction."
        )
        log.append(warning("stratum-borrowed", message))
    for rows in able:
        here = [name for name in targets if sample.missing(name)[rows].any()]
        for name, cells in _draw_jointly(sample.take(rows), here, method, count, rng, log).items():
            draws[name][:, rows[sample.missing(name)]] = cells
    return Completed(sample, count, draws, imputed=True)


def _draw_jointly(
    sample: Sample, targets: list[str], method: Mvn, count: int, rng: np.random.Generator, log: Log
) -> dict[str, Draws]:
    draws: dict[str, Draws] = {}
    sites = sample.columns[sample.site].astype(int) if sample.site else np.zeros(sample.size, dtype=int)
    sizes = np.bincount(sites)
    coded = []
    for name in targets:
        values = sample.columns[name][sample.observed(name)]
        if np.ptp(values) > 0:
            coded.append(_code(sample, name, method.rounding))
        else:
            draws[name] = np.full((count, sample.missing(name).sum()), values[0])
            message = f"{sample.variables[name].title} has one observed value only, which its gaps were given."
            log.append(note("constant", message))
    if not coded:
        return draws

    measured = {each.name: np.bincount(sites[sample.observed(each.name)], minlength=len(sizes)) > 0 for each in coded}
    # Least missing first leaves the fewest holes; last come those that a site lacks, so that all else predicts them.
    coded.sort(key=lambda each: (-measured[each.name].sum(), -sample.observed(each.name).sum()))
    covariates, sources = _covariates(sample, sites)
    columns = [each.name for each in coded for _ in each.mean]
    bases = [_basis(measured[name], len(sources)) for name in columns]
    model = JointNormal(covariates, np.column_stack([each.values for each in coded]), bases)
    drawn = iter(model.draws(count, rng))
    for each in coded:
        cells = [next(drawn) for _ in each.mean]
        # Cells that do not apply were drawn as well, to stand in as predictors.
        wanted = sample.missing(each.name)[~sample.observed(each.name)]
        draws[each.name] = _decode(each, cells if wanted.all() else [part[:, wanted] for part in cells])

    for index, (name, dropped) in enumerate(zip(columns, model.dropped, strict=True)):
        own = [sample.site or ""] * int(measured[name].sum()) + sources + columns[:index]
        _note_dropped(sample, name, [source for source, gone in zip(own, dropped, strict=True) if gone], log)
    for name, at in measured.items():
        if sample.site and (absent := np.flatnonzero(~at & (sizes > 0))).size:
            message = (
                f"{sample.variables[name].title} was never measured at "
                f"{listed(sample.variables[sample.site].levels[site] for site in absent)}. The normal model borrowed "
                "from the other sites, and assumed the mean of their intercepts."
            )
            log.append(note("site-borrowed", message))
    if not model.settled:
        message = (
            f"The joint normal model had not settled after {MOST_STEPS} steps of EM, so its imputations may depend "
            "on each other. Some variables are rarely observed together; use fewer, or MICE."
        )
        log.append(warning("not-converged", message))
    return draws


def _code(sample: Sample, name: str, rounding: str) -> _Coded:
    variable, observed = sample.variables[name], sample.observed(name)
    column, levels = sample.columns[name], np.zeros(0, dtype=int)
    rule, values = "none", column[:, None]
    if variable.categorical:
        levels = np.flatnonzero(np.bincount(column[observed].astype(int)))
        if variable.kind == "ordinal" and rounding == "nearest" and len(levels) > 2:
            rule = "nearest"
        else:
            rule, values = "adaptive" if len(levels) == 2 else "largest", values == levels[1:]
    mean, spread = values[observed].mean(axis=0), values[observed].std(axis=0)
    return _Coded(name, levels, rule, np.where(observed[:, None], (values - mean) / spread, np.nan), mean, spread)


def _decode(coded: _Coded, cells: list[Floats]) -> Draws:
    for part, mean, spread in zip(cells, coded.mean, coded.spread, strict=True):
        part *= spread
        part += mean
    levels = coded.levels.astype(np.int16)
    match coded.rounding:
        case "nearest":
            return levels[np.searchsorted((levels[:-1] + levels[1:]) / 2, cells[0])]
        case "adaptive":  # Bernaards, Belin and Schafer (2007)
            known = np.sum(~np.isnan(coded.values))
            share = (coded.mean[0] * known + cells[0].sum(axis=1, keepdims=True)) / (known + cells[0].shape[1])
            share = np.clip(share, 1e-6, 1 - 1e-6)
            return np.where(cells[0] > share - ndtri(share) * np.sqrt(share * (1 - share)), levels[1], levels[0])
        case "largest":
            best, winner = 1 - sum(cells), np.full(cells[0].shape, levels[0])
            for level, part in zip(levels[1:], cells, strict=True):
                winner += (part > best) * (level - winner)
                best = np.maximum(best, part)
            return winner
    return cells[0]


def _covariates(sample: Sample, sites: Integers) -> tuple[Floats, list[str]]:
    """An indicator for each site, then the complete predictors, with the variable behind each of their columns."""
    columns, sources = [], []
    for name in sample.predictors:
        if name in sample.strata and np.ptp(sample.columns[name]) == 0:
            continue
        if not sample.missing(name).any():
            column = sample.columns[name]
            if sample.variables[name].categorical:
                parts = [column == level for level in np.flatnonzero(np.bincount(column.astype(int)))[1:]]
            else:
                parts = [(column - column.mean()) / (column.std() or 1)]
            columns += parts
            sources += [name] * len(parts)
    return np.array([*(sites == site for site in range(sites.max() + 1)), *columns], dtype=float).T, sources


def _basis(measured: np.ndarray, others: int) -> Floats:
    """An intercept for each site that measured the variable; any other site takes their mean."""
    sites, own = len(measured), int(measured.sum())
    basis = np.zeros((sites + others, own + others))
    basis[:sites, :own] = np.where(measured[:, None], np.eye(sites)[:, measured], 1 / own)
    basis[sites:, own:] = np.eye(others)
    return basis


def _note_dropped(sample: Sample, name: str, dropped: list[str], log: Log) -> None:
    if titles := [sample.variables[source].title for source in dict.fromkeys(dropped) if source]:
        message = (
            f"The normal model of {sample.variables[name].title} left out all or part of {listed(titles)}: "
            "constant, a copy of other predictors, or more than its observed rows can support."
        )
        log.append(note("predictor-dropped", message))


METHOD = Descriptor(
    title="Multivariate normal",
    short="MVN",
    description="One joint normal model for all variables, with categories rounded back from numbers.",
    caution="Offered for comparison. Do not use it for skewed or categorical variables, or in a Cox analysis: it "
    "biases the estimates.",
    manner="from a multivariate normal model",
    citations=("schafer1997",),
    draw=draw,
    forecast=forecast,
)
