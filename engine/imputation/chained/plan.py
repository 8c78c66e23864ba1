"""Which models a chain runs: for which cells, from which predictors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Mask
from engine.findings import Log, named
from engine.imputation import messages
from engine.imputation.sites import borrowing_rows
from engine.sample.sample import Sample
from engine.study.methods import MODELS_FOR, Chained, Cqi, ImputationModel, Mice

if TYPE_CHECKING:
    from engine.imputation.chained.hazard import OwnHazard

ROWS_PER_PARAMETER = 5  # that an ordinal predictor needs for a multinomial model
MANY_GAPS = 0.1  # as a share of the rows to which a variable applies
COPY_CORRELATION = 0.999
COPY_ROWS = 5000  # enough to recognise a copy


@dataclass(frozen=True, eq=False)
class Target:
    """Some of a variable's gaps, and how to fill them."""

    name: str
    model: ImputationModel
    rows: Mask
    fitted: Mask  # the rows that the model learns from
    predictors: tuple[str, ...]  # the most important first; the site is not among them
    across_sites: bool = False  # fitted site by site, for the sites that lack the variable
    in_regression: bool = False  # it is, or feeds, a predictor of the regression, whose outcome helps to impute it
    many_gaps: bool = False
    hazard: "OwnHazard | None" = None

    @property
    def sways_regression(self) -> bool:
        """Whether a small flaw in its model would show in the analysis."""
        return self.in_regression and self.many_gaps


def choose_models(sample: Sample, method: Chained) -> dict[str, ImputationModel]:
    chosen = method.models if isinstance(method, Mice) else {}
    models = {}
    for name in sample.fillable:
        suitable = MODELS_FOR[sample.variables[name].kind]
        models[name] = chosen[name] if chosen.get(name) in suitable else _default_model(sample, name)
    return models


def _default_model(sample: Sample, name: str) -> ImputationModel:
    variable = sample.variables[name]
    # A regression gives each level its own effect, which proportional odds would pull into line.
    if variable.kind == "ordinal" and _in_regression(sample, name):
        width = sum(max(len(sample.variables[other].levels) - 1, 1) for other in sample.predictors if other != name)
        if sample.observed(name).sum() >= ROWS_PER_PARAMETER * (width + 1) * (len(variable.levels) - 1):
            return "multinomial"
    return MODELS_FOR[variable.kind][0]


def _in_regression(sample: Sample, name: str) -> bool:
    """Whether the variable is, or feeds, a predictor of the regression."""
    if sample.outcome in (None, name):
        return False
    return any(
        each in sample.predictors and each not in sample.auxiliaries for each in (name, *sample.dependants(name))
    )


def plan(sample: Sample, method: Chained, models: Mapping[str, ImputationModel], log: Log) -> list[Target]:
    """The targets of one cycle, in order, for the variables in `models`."""
    leading = [name for name in (sample.outcome, sample.group) if name in sample.predictors]
    usable = [name for name in _completable(sample, [*leading, *sample.predictors], models) if name != sample.site]
    copies = _copies(sample, [name for name in models if name in usable], log)
    targets = []
    for name, model in models.items():
        barred = {name, *sample.dependants(name), *copies}
        predictors = tuple(other for other in usable if other not in barred)
        rows, fitted = sample.missing(name), _fitted_rows(sample, name)
        target = Target(
            name,
            model,
            rows,
            fitted,
            predictors,
            in_regression=sample.outcome in predictors and name not in copies and _in_regression(sample, name),
            many_gaps=bool(rows.sum() >= MANY_GAPS * (rows | fitted).sum()),
        )
        for part in _with_copies(sample, target, [copy for copy, original in copies.items() if original == name]):
            targets += _by_site(sample, part, isinstance(method, Cqi), log)
    return [target for target in targets if target.rows.any()]


def _fitted_rows(sample: Sample, name: str) -> Mask:
    """Rows where the variable was observed, and is known to apply."""
    observed = sample.observed(name)
    certain = observed.copy()
    for rule in sample.skips:
        if rule.name == name:
            certain &= ~(sample.missing(rule.gate) & (sample.columns[name] == rule.otherwise))
    return certain if certain.any() else observed


def _completable(sample: Sample, names: list[str], imputed: Mapping[str, object]) -> list[str]:
    """Those of `names` that have no gaps once the `imputed` variables are filled."""
    filled = set(imputed)

    def complete(name: str) -> bool:
        return name in filled or not sample.missing(name).any()

    for derivation in sample.derivations:
        if filled.intersection(derivation.inputs) and all(map(complete, derivation.inputs)):
            filled.add(derivation.name)
    return [name for name in dict.fromkeys(names) if complete(name)]


def _copies(sample: Sample, names: list[str], log: Log) -> dict[str, str]:
    """Incomplete variables that repeat an earlier one, as pounds repeat kilograms: each with its original.

    Left to predict each other, the two would keep their random starting values wherever both are missing.
    """
    names = [name for name in names if sample.variables[name].kind != "nominal"]
    if len(names) < 2:
        return {}
    values = np.array([sample.columns[name][:: sample.size // COPY_ROWS + 1] for name in names])
    known = np.isfinite(values).astype(float)
    values = np.nan_to_num(values)
    values = (values - values.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)) * known
    rows, sums = np.maximum(known @ known.T, 1), values @ known.T
    squares, products = values**2 @ known.T - sums**2 / rows, values @ values.T - sums * sums.T / rows
    varies = squares > 1e-9 * (values**2).sum(axis=1, keepdims=True)
    alike = (rows >= 20) & varies & varies.T & (products**2 > COPY_CORRELATION**2 * squares * squares.T)
    copies: dict[str, str] = {}
    for original, copy in ((names[a], names[b]) for a, b in np.argwhere(np.triu(alike, 1))):
        if original not in copies and copy not in copies and copy not in sample.dependants(original):
            copies[copy] = original
            log.append(messages.REPEATED_PREDICTOR(copy=named(copy), original=named(original)))
    return copies


def _with_copies(sample: Sample, target: Target, copies: list[str]) -> Iterator[Target]:
    for copy in copies:
        known = ~sample.missing(copy)
        predictors = (copy, *target.predictors)
        yield replace(
            target, rows=target.rows & known, fitted=target.fitted & known, predictors=predictors, in_regression=False
        )
        target = replace(target, rows=target.rows & ~known)
    yield target


def _by_site(sample: Sample, target: Target, across_sites: bool, log: Log) -> list[Target]:
    message = messages.BORROWED_COMMON_INTERCEPT if across_sites else messages.BORROWED_MEAN_INTERCEPT
    borrowing = borrowing_rows(sample, target.name, target.rows, target.fitted, message, log)
    if not (across_sites and borrowing.any()):
        return [target]
    model: ImputationModel = "multinomial" if sample.variables[target.name].categorical else "normal"
    return [
        replace(target, rows=target.rows & ~borrowing),
        replace(target, rows=borrowing, model=model, across_sites=True),
    ]
