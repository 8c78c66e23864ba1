"""What the rest of Lacuna knows of an analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from engine.arrays import Floats
from engine.findings import Finding, Log
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.study import Study
from engine.tables import Tables

if TYPE_CHECKING:
    import pandas as pd

Frames = Mapping[str, "pd.DataFrame"]

Fits = TypeVar("Fits")
"""One batch of imputations, fitted. A frozen dataclass of arrays, plain values, tuples and more such dataclasses."""


class Analysis(Protocol[Fits]):
    """Set up once on the data before amputation, then applied to every amputed, imputed or synthetic copy."""

    def describe(self) -> Tables:
        """What set-up decided: terms, categories, anchors."""
        ...

    def fit(self, completed: Completed, log: Log, *, full: bool) -> Fits:
        """Fit each imputation; one that fails is marked, never raised. Unless `full`, only `estimates` is needed."""
        ...

    def pool(self, batches: Sequence[Fits], log: Log) -> Tables:
        """Combine the batches of one method, given in order. Every term has a row, with a `reason` if it failed."""
        ...


class Workload(NamedTuple):
    """A rough forecast, in seconds but for the last two. It decides nothing about the numbers."""

    setting_up: float
    batch: float  # to fit a batch of any size
    each: float  # for each imputation in it
    scoring: float  # of each imputation
    columns: int  # of the widest matrix in a fit
    estimates: int  # the rows that one fit adds to the results


@dataclass(frozen=True)
class AnalysisDescriptor:
    """Each kind's package holds one, as `descriptor.ANALYSIS`. A study passed here holds that analysis alone.

    Its roles and its units of work are on its settings (`study.analysis.AnalysisSettings`), where `prepare` reads them.
    """

    check: Callable[[Study, Sample], Iterable[Finding]]
    forecast: Callable[[Study, Sample], Workload]
    set_up: Callable[[Sample, Any, Log], Analysis[Any]]  # given its settings
    fits: tuple[type, ...]  # every dataclass in its `Fits`; a resumed run rebuilds no others
    record: Callable[[Study, Any, Frames], Any]  # given the first sample's analysis, and the finished tables
    closing_tables: Callable[[Study, Frames], Frames] | None = None  # what needs the results of every task
    measures: tuple[str, ...] = ()  # terms in `estimates` that are not the model's, and that only full fits give
    pilot: Callable[[Any, str], Any] | None = None  # smaller settings, for timing the work on one item or on all
    for_item: Callable[[Any, str, Sample], Analysis[Any]] | None = None  # needed if it has studied items
    abilities: Callable[[Any, Completed], tuple[Floats, Floats]] | None = None  # each row's score, and its error
    at_one_shift: Callable[[Any, Sequence[Any]], tuple[list[Any], str]] | None = None  # estimates, and which to watch


def analysis_descriptor(kind: str) -> AnalysisDescriptor:
    """An analysis is imported when first needed, which keeps start-up short."""
    return import_module(f"engine.analysis.{kind}.descriptor").ANALYSIS
