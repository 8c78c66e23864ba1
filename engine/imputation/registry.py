"""Every imputation method behind one call."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from engine.findings import Log, Refusal, refusal, warning
from engine.imputation import hot_deck, mvn
from engine.imputation.chained import method as chained
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.methods import Chained, Method, NoImputation, Sensitivity
from engine.wording import quoted

Draw = Callable[[Sample, Any, int, np.random.Generator, Log], Completed]
"""Draws `count` imputations of each variable in `sample.imputed` that has gaps and some observed value."""

METHODS: dict[str, Draw] = {"mice": chained.draw, "hot_deck": hot_deck.draw, "mvn": mvn.draw, "cqi": chained.draw}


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
    for name in sample.imputed:
        if sample.missing(name).any() and not sample.observed(name).any():
            message = f"{quoted(name)} has no observed value to learn from, so it was kept as it is, not imputed."
            log.append(warning("nothing-observed", message))
    if sensitivity is None:
        completed = METHODS[method.kind](sample, method, count, rng, log)
    elif isinstance(method, Chained):
        completed = chained.draw(sample, method, count, rng, log, sensitivity)
    else:
        message = "Only the values of MICE and of conditional quantile imputation can be shifted."
        raise Refusal(refusal("sensitivity-method", message, ("sensitivity", "method")))
    return replace(completed.settled(), shifted=tuple(each.settled() for each in completed.shifted))
