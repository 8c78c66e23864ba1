"""Imputation from one joint normal model, with categories coded as numbers and rounded back."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from engine.arrays import Floats, Integers
from engine.findings import named
from engine.imputation import messages
from engine.imputation.constants import constant_value
from engine.imputation.contract import Descriptor, Request, Seconds
from engine.imputation.sites import note_borrowing
from engine.imputation.strata import within_strata
from engine.models.joint_normal import MOST_STEPS, JointNormal
from engine.record.imputation import ImputationRecord, VariableModel
from engine.sample.completed import Completed, Draws
from engine.sample.sample import Sample
from engine.study.methods import Mvn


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
    return within_strata(request, lambda part: _draw_jointly(part, method))


def _draw_jointly(request: Request, method: Mvn) -> Completed:
    sample, count, rng, log, _ = request
    draws: dict[str, Draws] = {}
    sites = sample.columns[sample.site].astype(int) if sample.site else np.zeros(sample.size, dtype=int)
    sizes = np.bincount(sites)
    coded, models = [], []
    for name in sample.fillable:
        if (value := constant_value(sample, name, sample.observed(name), log)) is None:
            coded.append(_code(sample, name, method.rounding))
        else:
            draws[name] = np.full((count, sample.missing(name).sum()), value)
            models.append(VariableModel(name, "constant", ()))
    if not coded:
        return Completed(sample, count, draws, imputed=True, record=ImputationRecord(tuple(models)))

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

    techniques = {"joint-normal", *(f"rounding-{each.rounding}" for each in coded if len(each.levels))}
    for index, (name, dropped) in enumerate(zip(columns, model.dropped, strict=True)):
        own = [sample.site or ""] * int(measured[name].sum()) + sources + columns[:index]
        if gone := dict.fromkeys(source for source, lost in zip(own, dropped, strict=True) if lost and source):
            log.append(messages.UNUSABLE_PREDICTORS(models=named(name), predictors=named(*gone)))
    for name in measured:
        joint = dict.fromkeys([*sources, *measured, *filter(None, [sample.site])])
        models.append(VariableModel(name, "joint normal", tuple(other for other in joint if other != name)))
        gaps, observed = sample.missing(name), sample.observed(name)
        if note_borrowing(sample, name, gaps, observed, messages.BORROWED_MEAN_INTERCEPT, log).any():
            techniques.add("mean-intercept")
    if not model.settled:
        log.append(messages.EM_UNSETTLED(steps=MOST_STEPS))
    record = ImputationRecord(tuple(models), tuple(sorted(techniques)))
    return Completed(sample, count, draws, imputed=True, record=record)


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


METHOD = Descriptor(
    title="Multivariate normal",
    short="MVN",
    description="One joint normal model for all variables, with categories rounded back from numbers.",
    caution="Offered for comparison. Do not use it for skewed or categorical variables, or with time to an event: it "
    "biases the estimates.",
    manner="from a multivariate normal model",
    citations=("schafer1997",),
    draw=draw,
    forecast=forecast,
    shares_work=True,
)
