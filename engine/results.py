"""What a run hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from engine.cohort.variable import Variable
from engine.findings import Wording
from engine.record.record import Record
from engine.sample.completed import Completed
from engine.study.study import Study


@dataclass(frozen=True)
class Provenance:
    versions: Mapping[str, str]  # "Lacuna", "Python" and the numerical libraries
    fingerprints: Mapping[str, str]  # each data file's name to its SHA-256
    finished: str  # ISO date and time
    seconds: float
    earlier_settings: str = ""  # the study file as an earlier version read it, before today's keys and defaults


@dataclass(frozen=True, eq=False)
class People:
    """Values of single people. They leave Lacuna only on request, and never in a report or in saved results."""

    imputations: Mapping[tuple[str, str], Completed] = field(default_factory=dict)  # by (group, method)
    abilities: pd.DataFrame | None = None  # group, method, row (in the cohort), ability, se


@dataclass(frozen=True)
class Analysed:
    variables: dict[str, Variable]  # as this analysis saw them
    record: Record


@dataclass(frozen=True, eq=False)
class Results:
    """Enough to write the whole report without the data. docs/tables.md lists the tables."""

    study: Study
    analyses: Mapping[str, Analysed]  # by label, in the order of the study
    tables: Mapping[str, pd.DataFrame]  # a table with no rows is left out, except `notes`
    provenance: Provenance
    people: People = People()
    wordings: Mapping[str, Wording] = field(default_factory=dict)  # of the tables' messages and reasons, by their text

    @property
    def variables(self) -> Mapping[str, Variable]:
        """Those of the first analysis."""
        return next(iter(self.analyses.values())).variables

    @property
    def record(self) -> Record:
        """That of the first analysis."""
        return next(iter(self.analyses.values())).record

    def only(self, label: str) -> "Results":
        """As if the study had held this analysis alone."""
        if len(self.study.analyses) == 1:
            return self
        (spec,) = (spec for spec in self.study.analyses if spec.label == label)
        own = {name: table[table["analysis"] == label] for name, table in self.tables.items()}
        tables = {name: table for name, table in own.items() if len(table) or name == "notes"}
        return replace(self, study=self.study.only(spec), analyses={label: self.analyses[label]}, tables=tables)
