"""What the rest of Lacuna knows of an imputation method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.findings import Log
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.methods import Sensitivity


class Request(NamedTuple):
    """One batch of imputations."""

    sample: Sample
    imputations: int
    rng: np.random.Generator
    log: Log
    sensitivity: Sensitivity | None = None  # only for a method that `shifts`


class Seconds(NamedTuple):
    """A rough forecast. It decides nothing about the numbers."""

    fixed: float  # for a batch of any size
    each: float  # for each imputation in it


@dataclass(frozen=True)
class Descriptor:
    """A method's module holds one, as `METHOD`. Its functions take the method's settings last."""

    title: str
    short: str  # in tables and figures
    description: str
    caution: str  # when not to use it; docs/validation.md holds the evidence
    manner: str  # ends the sentence "Values were imputed 50 times …"
    draw: Callable[[Request, Any], Completed]  # fills each variable of `sample.fillable`, and records how
    forecast: Callable[[Sample, Mapping[str, int], Any], Seconds]  # given each variable's number of gaps
    citations: tuple[str, ...] = ()
    needs_sites: bool = False
    shifts: bool = False  # its values can be shifted in a sensitivity analysis
    shares_work: bool = False  # most of a batch's work is the same for any number of imputations, so batches are few
