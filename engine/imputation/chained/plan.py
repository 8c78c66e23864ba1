"""Which models a chain runs: for which cells, from which predictors."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Mask
from engine.findings import Log, named
from engine.imputation import messages
from engine.imputation.sites import borrowing_rows, note_borrowing
from engine.models.correlations import pairwise_correlations
from engine.regression.terms import Term
from engine.sample.sample import Derivation, Sample
from engine.study.methods import MODELS_FOR, Chained, Cqi, ImputationModel, Mice

ROWS_PER_PARAMETER = 5  # that an ordinal predictor needs for a multinomial model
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
    compatible: bool = False  # the analysis model brings in the outcome, which is then not among the predictors
    draws_outcome: bool = False  # it is compatible, and is the outcome or its one source


class Plan(NamedTuple):
    targets: list[Target]  # of one cycle, in order
    auxiliaries: tuple[str, ...] = ()  # that join the analysis model's terms, if any target is compatible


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
    return sample.model is not None and not {name, *sample.dependants(name)}.isdisjoint(sample.model.spec.predictors)


def compatible_variables(sample: Sample, method: Chained) -> list[str]:
    """Those that the analysis model draws: its predictors and their inputs, and its outcome."""
    model, fillable = sample.model, sample.fillable
    if not method.compatible or model is None or _completable(sample, model.inputs, fillable) != model.inputs:
        return []
    chosen = method.models if isinstance(method, Mice) else {}
    sources = _outcome_sources(sample)
    drawn = [name for name in fillable if name not in chosen and name not in sources and _in_regression(sample, name)]
    # An outcome made of several parts, skipped for some or absent from a site keeps the models that allow for that.
    (source, *others), guarded = sources, {rule.name for rule in sample.skips}
    if source in fillable and source not in {*chosen, *guarded} and not (others or _in_regression(sample, source)):
        absent = borrowing_rows(sample, sample.missing(source), sample.observed(source))
        if not absent.any() and (source == sample.outcome or not sample.variables[source].categorical):
            drawn.append(source)
    return drawn


def predictors_drawn_apart(sample: Sample, method: Chained) -> bool:
    """Whether some values of the regression's predictors are drawn without the analysis model."""
    compatible = compatible_variables(sample, method)
    for name in filter(partial(_in_regression, sample), sample.fillable):
        lent = isinstance(method, Cqi) and borrowing_rows(sample, sample.missing(name), sample.observed(name)).any()
        if lent or name not in compatible:
            return True
    return False


def with_products(sample: Sample) -> Sample:
    """The interactions' columns as predictors, for the variables that keep their chained models."""
    terms = [term for term in sample.model.design.terms if term.by] if sample.model else []
    products = [Derivation(term.name, (term.variable, term.by), partial(_product, term)) for term in terms]
    main = [name for name in sample.predictors if name not in sample.auxiliaries]
    predictors = (*main, *(term.name for term in terms), *sample.auxiliaries)
    return replace(sample.with_derived(products), predictors=predictors)


def _product(term: Term, first: Floats, second: Floats) -> Floats:
    values = {term.variable: first.astype(float), term.by: second.astype(float)}
    return np.where(np.isnan(first + second), np.nan, term.column(values.__getitem__))


def _outcome_sources(sample: Sample) -> list[str]:
    """The measured variables that the outcome follows from: itself, unless it is derived."""
    derived = {derivation.name for derivation in sample.derivations}
    measured = (name for name in sample.columns if name not in derived)
    return [name for name in measured if sample.outcome in {name, *sample.dependants(name)}]


def _telling_the_outcome(sample: Sample) -> set[str]:
    """The outcome, what it is made of and what is made from it. The analysis's own predictors are not counted."""
    assert sample.model is not None
    names = {each for source in _outcome_sources(sample) for each in (source, *sample.dependants(source))}
    # Follow-up that an event ends is part of the outcome. The time in which events are counted is not.
    if sample.time and sample.model.binary:
        names |= {sample.time, *sample.dependants(sample.time)}
    return names - set(sample.model.spec.predictors)


def plan(sample: Sample, method: Chained, models: Mapping[str, ImputationModel], log: Log) -> Plan:
    leading = [name for name in (sample.outcome, sample.group) if name in sample.predictors]
    usable = [name for name in _completable(sample, [*leading, *sample.predictors], models) if name != sample.site]
    compatible = compatible_variables(sample, method)
    complete = [name for name in sample.auxiliaries if compatible and name in usable and name not in models]
    copies = _copies(sample, [name for name in models if name in usable], complete, log)
    telling = _telling_the_outcome(sample) if compatible else set()
    targets = []
    for name, model in models.items():
        barred = {name, *sample.dependants(name), *copies}
        predictors = tuple(other for other in usable if other not in barred)
        target = Target(name, model, sample.missing(name), _fitted_rows(sample, name), predictors)
        if name in compatible and sample.scarce(name):
            # A model of so few values would only give a chance pattern to all the rest.
            log.append(messages.SCARCE(variable=named(name)))
            targets.append(replace(target, predictors=()))
            continue
        *copied, rest = _with_copies(sample, target, [copy for copy, original in copies.items() if original == name])
        for part in copied:
            targets += _by_site(sample, part, isinstance(method, Cqi), log)
        own, *lent = _by_site(sample, rest, isinstance(method, Cqi), log)
        if name in compatible and not (name in telling and copied):
            covariates = tuple(each for each in predictors if each not in telling)
            own = replace(own, predictors=covariates, compatible=True, draws_outcome=name in telling)
        targets += [own, *lent]
    # The analysis model's steps follow its fit, and the outcome follows the predictors that it is drawn from.
    targets.sort(key=lambda target: (not target.compatible, target.draws_outcome))
    added = (name for name in sample.auxiliaries if name in usable and name not in {*telling, *copies})
    auxiliaries = tuple(name for name in added if not _fixed_by_a_term(sample, name))
    return Plan([target for target in targets if target.rows.any()], auxiliaries)


def _fixed_by_a_term(sample: Sample, name: str) -> bool:
    """As a variable is by its logarithm. It can then say no more about the outcome."""
    return any(
        each.inputs == (name,) and not sample.variables[each.name].categorical and _in_regression(sample, each.name)
        for each in sample.derivations
    )


def _fitted_rows(sample: Sample, name: str) -> Mask:
    """Rows where the variable was observed, and is known to apply."""
    observed = sample.observed(name)
    certain = observed.copy()
    for rule in sample.skips:
        if rule.name == name:
            certain &= ~(sample.missing(rule.gate) & (sample.columns[name] == rule.otherwise))
    return certain if certain.any() else observed


def _completable(sample: Sample, names: list[str], imputed: Iterable[str]) -> list[str]:
    """Those of `names` that have no gaps once the `imputed` variables are filled."""
    filled = set(imputed)

    def complete(name: str) -> bool:
        return name in filled or not sample.missing(name).any()

    for derivation in sample.derivations:
        if filled.intersection(derivation.inputs) and all(map(complete, derivation.inputs)):
            filled.add(derivation.name)
    return [name for name in dict.fromkeys(names) if complete(name)]


def _copies(sample: Sample, incomplete: list[str], complete: list[str], log: Log) -> dict[str, str]:
    """Variables that repeat an earlier, incomplete one, as pounds repeat kilograms: each with its original.

    Left to predict each other, the two would keep their random starting values wherever both are missing.
    """
    names = [name for name in (*incomplete, *complete) if sample.variables[name].kind != "nominal"]
    if len(names) < 2:
        return {}
    values = np.array([sample.columns[name][:: sample.size // COPY_ROWS + 1] for name in names])
    alike = np.abs(pairwise_correlations(values, fewest=20)) > COPY_CORRELATION
    copies: dict[str, str] = {}
    for original, copy in ((names[a], names[b]) for a, b in np.argwhere(np.triu(alike, 1))):
        if (
            original in incomplete
            and original not in copies
            and copy not in copies
            and copy not in sample.dependants(original)
        ):
            copies[copy] = original
            log.append(messages.REPEATED_PREDICTOR(copy=named(copy), original=named(original)))
    return copies


def _with_copies(sample: Sample, target: Target, copies: list[str]) -> Iterator[Target]:
    for copy in copies:
        known = ~sample.missing(copy)
        predictors = (copy, *target.predictors)
        yield replace(target, rows=target.rows & known, fitted=target.fitted & known, predictors=predictors)
        target = replace(target, rows=target.rows & ~known)
    yield target


def _by_site(sample: Sample, target: Target, across_sites: bool, log: Log) -> list[Target]:
    message = messages.BORROWED_COMMON_INTERCEPT if across_sites else messages.BORROWED_MEAN_INTERCEPT
    borrowing = note_borrowing(sample, target.name, target.rows, target.fitted, message, log)
    if not (across_sites and borrowing.any()):
        return [target]
    model: ImputationModel = "multinomial" if sample.variables[target.name].categorical else "normal"
    return [
        replace(target, rows=target.rows & ~borrowing),
        replace(target, rows=borrowing, model=model, across_sites=True),
    ]
