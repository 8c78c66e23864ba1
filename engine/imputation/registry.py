"""Every imputation method behind one call."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from engine.findings import Log, Refusal, named
from engine.imputation import messages
from engine.imputation.contract import Descriptor, Request
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.methods import Method, NoImputation, Sensitivity


def descriptor(kind: str) -> Descriptor:
    """Of a kind in `study.methods.IMPUTING`. A method is imported when first needed, which keeps start-up short."""
    return import_module(f"engine.imputation.{kind}").METHOD


def impute(
    sample: Sample,
    method: Method,
    count: int,
    rng: np.random.Generator,
    log: Log,
    sensitivity: Sensitivity | None = None,
) -> Completed:
    """One batch of imputations, with skip rules obeyed and derived variables computed."""
    if isinstance(method, NoImputation):
        return Completed(sample)
    if sensitivity and not descriptor(method.kind).shifts:
        raise Refusal(messages.CANNOT_SHIFT(("sensitivity", "method"), method=descriptor(method.kind).title))
    for name in sample.imputed:
        if sample.missing(name).any() and not sample.observed(name).any():
            log.append(messages.NOTHING_OBSERVED(variable=named(name)))
    completed = descriptor(method.kind).draw(Request(sample, count, rng, log, sensitivity), method)
    if lost := _shapes_lost(completed):
        log.append(messages.SHAPE_LOST(variables=named(*lost)))
    return replace(completed.settled(), shifted=tuple(each.settled() for each in completed.shifted))


def _shapes_lost(completed: Completed) -> list[str]:
    """Variables behind a curve or a product, whose models were linear in the outcome."""
    sample = completed.sample
    if sample.model is None:
        return []
    shaped = {basis.variable for basis in sample.model.curves}
    strata = sample.strata if "within-strata" in completed.record.techniques else ()
    shaped |= {
        name for pair in sample.model.spec.interactions if pair.by not in strata for name in (pair.variable, pair.by)
    }
    apart = dict.fromkeys(
        each.variable for each in completed.record.models if each.model not in ("compatible", "constant")
    )
    return [name for name in apart if shaped & {name, *sample.dependants(name)}]
