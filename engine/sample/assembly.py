"""The chosen rows and columns as a Sample: the imputation model follows from the analysis here."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Integers
from engine.cohort.variable import Column
from engine.findings import Log, Refusal, named, refusal
from engine.regression.messages import KNOTS
from engine.regression.model import AnalysisModel
from engine.sample import messages
from engine.sample.derived import derivation, needs_positive
from engine.sample.levels import distinct
from engine.sample.roles import Use, never_imputed
from engine.sample.sample import Derivation, Sample
from engine.sample.skips import skip_rule
from engine.study.dif import Dif
from engine.study.regression import Regression
from engine.study.study import Study
from engine.wording import counted, listed, quoted


def assemble(study: Study, used: Mapping[str, Column], uses: Mapping[str, Use], rows: Integers, log: Log) -> Sample:
    fixed = never_imputed(study)
    modelled = [name for name in used if uses[name].role != "selector" and name != study.data.site_column]
    derived = {spec.name: spec for spec in study.derived if spec.name in modelled and spec.name not in fixed}
    skips = [spec for spec in study.skips if spec.variable in modelled and spec.variable not in fixed]
    open_ended = {*derived, *(spec.variable for spec in skips)}  # imputation can bring out a level not yet seen
    columns = {
        name: _without_empty_levels(column, uses[name], name not in open_ended, log) for name, column in used.items()
    }
    if isinstance(spec := study.analysis, Dif):
        columns |= {item: _as_item(columns[item], item in spec.reversed) for item in spec.items}

    known = [name for name in modelled if not np.isnan(columns[name].values).all()]
    sample = Sample(
        variables={name: column.variable for name, column in columns.items()},
        columns={name: column.values for name, column in columns.items()},
        rows=rows,
        imputed=tuple(name for name in modelled if name not in fixed and name not in derived),
        predictors=tuple(known),
        auxiliaries=tuple(name for name in known if uses[name].role in ("auxiliary", "input")),
        site=study.data.site_column,
        derivations=tuple(_derivation(study, name, columns, log) for name in derived),
        skips=tuple(
            skip_rule(skip, columns[skip.variable].variable, columns[skip.only_if.variable].variable) for skip in skips
        ),
    )
    return _for_regression(sample, spec, log) if isinstance(spec, Regression) else sample


def _without_empty_levels(column: Column, use: Use, drop: bool, log: Log) -> Column:
    """An empty level has no term and is never imputed; an empty reference would leave nothing to compare with."""
    variable = column.variable
    if not variable.categorical or use.role in ("outcome", "selector"):
        return column
    occurring = distinct(column.values).astype(int).tolist()
    if len(occurring) in (0, len(variable.levels)):
        return column
    if drop and (len(occurring) > 1 or use.role == "site"):
        kept = column.with_levels(occurring)
    else:
        reference = variable.reference if variable.reference in occurring else occurring[0]
        kept = replace(column, variable=replace(variable, reference=reference))
    if use.role in ("predictor", "covariate"):
        empty = listed((level for index, level in enumerate(variable.levels) if index not in occurring), "or")
        level = kept.variable.levels[kept.variable.reference]
        log.append(messages.EMPTY_LEVEL(use.key, variable=named(variable.name), levels=empty, reference=level))
    return kept


def _as_item(column: Column, reversed_: bool) -> Column:
    """An item's levels are in order, so a labelled code, nominal by default, is ordinal here."""
    variable = column.variable
    kind = "ordinal" if variable.kind == "nominal" else variable.kind
    return replace(column, variable=replace(variable, kind=kind, reversed=reversed_))


def _derivation(study: Study, name: str, columns: Mapping[str, Column], log: Log) -> Derivation:
    index, spec = next((index, spec) for index, spec in enumerate(study.derived) if spec.name == name)
    key = ("derived", index)
    if unusable := [each for each in spec.inputs if each not in columns or np.isnan(columns[each].values).all()]:
        raise Refusal(refusal("derived", f"{quoted(name)} cannot be computed from {listed(unusable)}.", key))
    inputs = [columns[each] for each in spec.inputs]
    last = inputs[-1]
    scores = last.variable.scores(last.values) + (spec.offset if spec.kind == "log" else 0)
    undefined = scores <= 0 if needs_positive(spec) else (scores == 0) & (spec.kind == "ratio")
    if count := int(undefined.sum()):
        remedy = "Add an offset" if spec.kind == "log" else "Declare such values missing"
        message = (
            f"{quoted(name)} is undefined in {counted(count, 'row')}, where {quoted(last.variable.name)} is "
            f"{'too low' if needs_positive(spec) else '0'}. {remedy}, or leave those rows out."
        )
        raise Refusal(refusal("undefined", message, key))
    if needs_positive(spec) and np.isnan(last.values).any():
        log.append(messages.DERIVED_FLOOR(key, input=named(last.variable.name), variable=named(name)))
    return derivation(spec, inputs, columns[name].variable)


def _for_regression(sample: Sample, spec: Regression, log: Log) -> Sample:
    for name in (*spec.squares, *spec.splines):
        key = ("analysis", "squares" if name in spec.squares else "splines")
        if sample.variables[name].categorical:
            message = f"A square or spline needs a continuous variable, and {quoted(name)} has categories."
            raise Refusal(refusal("curve", message, key))
    model = sample.analysis_model(spec)
    for name, knots in model.knots.items():
        places = listed(f"{knot:.4g}" for knot in knots)
        log.append(KNOTS(("analysis", "splines", name), variable=named(name), places=places))
    return with_model_columns(replace(sample, model=model), model)


def with_model_columns(sample: Sample, model: AnalysisModel) -> Sample:
    """The curves, and what stands in for follow-up time, as predictors of imputation models."""
    spec, stand_in = model.spec, model.family.stand_in
    added = [Derivation(basis.name, (basis.variable,), basis.raw) for basis in model.curves]
    labels = {basis.name: f"{sample.variables[basis.variable].title}, {basis.part}" for basis in model.curves}
    predictors = [name for name in sample.predictors if name not in sample.auxiliaries]
    if stand_in and spec.time:
        added.append(Derivation(stand_in.name, (spec.time, spec.outcome), stand_in.compute))
        predictors.remove(spec.time)
    for name in (*(each.name for each in added), *(term.name for term in model.design.terms if term.by)):
        if name in sample.columns:
            message = f"The data already have a column {quoted(name)}, a name that this model needs for its own term."
            raise Refusal(refusal("name-taken", message, ("analysis", "predictors")))
    return replace(
        sample.with_derived(added, labels),
        predictors=(*predictors, *(each.name for each in added), *sample.auxiliaries),
    )
