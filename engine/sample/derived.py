"""Variables computed from others: bands, logarithms, ratios and sums."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from engine.arrays import Floats
from engine.cohort.variable import Column, Variable
from engine.findings import Finding, Key, Refusal, named, refusal
from engine.sample import messages
from engine.sample.lookup import Columns, find
from engine.sample.sample import Derivation
from engine.sample.skips import DOES_NOT_APPLY
from engine.study.preparation import Derived
from engine.wording import level_text, listed, quoted

_INPUTS = {"bands": (1, "one variable"), "log": (1, "one variable"), "ratio": (2, "two variables")}


def derived_column(spec: Derived, columns: Columns, key: Key) -> Column:
    """Missing where an input is, and also where the result is undefined; `prepare` refuses the latter."""
    inputs = [find(columns, name, (*key, "inputs")) for name in spec.inputs]
    _check(spec, inputs, key)
    with np.errstate(all="ignore"):
        values = _compute(spec, [column.variable for column in inputs], None, *(column.values for column in inputs))
    variable = Variable(spec.name, "continuous")
    if spec.kind == "bands":
        variable = replace(variable, kind="ordinal" if len(spec.cuts) > 1 else "binary", levels=_bands(spec.cuts))
    inherited = (finding for column in inputs for finding in column.findings)  # an open question leaves gaps here too
    told = _formula(spec, key)
    return Column(variable, np.where(np.isfinite(values), values, np.nan), labelled=True, findings=(*inherited, told))


def derivation(spec: Derived, inputs: Sequence[Column], made: Variable) -> Derivation:
    last = inputs[-1].variable.scores(inputs[-1].values) + (spec.offset if spec.kind == "log" else 0)
    floor = float(np.nanmin(last)) if needs_positive(spec) and np.any(last > 0) else None
    compute = partial(_compute, spec, [column.variable for column in inputs], floor)
    if made.categorical and made.levels != (bands := _bands(spec.cuts)):
        # As an outcome, the bands were put in another order, with the event last.
        places = [made.levels.index(band) if band in made.levels else np.nan for band in bands]
        compute = partial(_relabelled, compute, np.array([*places, np.nan]))
    return Derivation(spec.name, spec.inputs, compute)


def _relabelled(compute: Callable[..., Floats], places: Floats, *values: Floats) -> Floats:
    return places[np.nan_to_num(compute(*values), nan=-1).astype(np.intp)]


def needs_positive(spec: Derived) -> bool:
    return spec.kind == "log" or (spec.kind == "ratio" and not float(spec.power).is_integer())


def _compute(spec: Derived, variables: Sequence[Variable], floor: float | None, *values: Floats) -> Floats:
    scores = [variable.scores(each) for variable, each in zip(variables, values, strict=True)]
    last = scores[-1] + spec.offset if spec.kind == "log" else scores[-1]
    if floor is not None:  # a normal model can draw a value that has no logarithm
        last = np.where(last <= 0, floor, last)
    match spec.kind:
        case "bands":
            return np.where(np.isnan(last), np.nan, np.searchsorted(spec.cuts, last, side="right"))
        case "log":
            return np.log(last)
        case "ratio":
            return spec.factor * scores[0] / last**spec.power
        case "sum":
            return sum(scores[:-1], last)


def _check(spec: Derived, inputs: Sequence[Column], key: Key) -> None:
    count, words = _INPUTS.get(spec.kind, (max(len(inputs), 2), "two or more variables"))
    if len(set(spec.inputs)) != count or len(inputs) != count:
        raise Refusal(refusal("derived", f"{quoted(spec.name)} needs {words} to start from.", (*key, "inputs")))
    if spec.kind == "bands" and (not spec.cuts or any(low >= high for low, high in pairwise(spec.cuts))):
        message = f"{quoted(spec.name)} needs one or more cuts, in rising order."
        raise Refusal(refusal("derived", message, (*key, "cuts")))
    for column in inputs:
        variable = column.variable
        if DOES_NOT_APPLY in variable.levels:
            message = f"Say in its skip rule what {quoted(variable.name)} counts as where it does not apply."
            raise Refusal(refusal("derived", message, (*key, "inputs")))
        if column.storage == "date" or (variable.kind == "nominal" and not variable.codes):
            message = f"{quoted(spec.name)} cannot be computed from {quoted(variable.name)}, which holds no numbers."
            raise Refusal(refusal("derived", message, (*key, "inputs")))


def _bands(cuts: Sequence[float]) -> tuple[str, ...]:
    names = [level_text(cut) for cut in cuts]
    return (f"under {names[0]}", *(f"{low} to under {high}" for low, high in pairwise(names)), f"{names[-1]} or more")


def _formula(spec: Derived, key: Key) -> Finding:
    variable, first = named(spec.name), named(spec.inputs[0])
    match spec.kind:
        case "bands":
            return messages.BANDS(key, variable=variable, first=first, cuts=listed(map(level_text, spec.cuts)))
        case "log":
            offset = f" {spec.offset:+g}" if spec.offset else ""
            return messages.LOGARITHM(key, variable=variable, first=first, offset=offset)
        case "ratio":
            factor = f"{spec.factor:g} × " if spec.factor != 1 else ""
            power = f"^{spec.power:g}" if spec.power != 1 else ""
            second = named(spec.inputs[1])
            return messages.RATIO(key, variable=variable, factor=factor, first=first, second=second, power=power)
        case "sum":
            return messages.SUM(key, variable=variable, inputs=named(*spec.inputs))
