"""What a task hands back: arrays, plain values and dataclasses, which can be stored without pickles."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.findings import Finding, Log, Wording
from engine.record.imputation import ImputationRecord
from engine.sample.completed import Draws
from engine.tables.common import WordedReason

AnyRow = Mapping[str, Any]
"""Some of a row, in any table."""

Columns = dict[str, Any]
"""A table by column: a list of text, or an array of numbers."""


@dataclass
class Attempt:
    """A step that may fail while the run goes on."""

    log: Log = field(default_factory=list)
    reason: str = ""  # why it failed
    fits: list[Any] = field(default_factory=list)  # as imputed, then under each shift of a sensitivity analysis


@dataclass
class Part:
    """One batch of imputations, and each analysis of it."""

    imputing: Attempt = field(default_factory=Attempt)
    fitting: dict[str, Attempt] = field(default_factory=dict)  # by the analysis's label; empty if imputing failed
    record: ImputationRecord = field(default_factory=ImputationRecord)
    draws: Mapping[str, Draws] = field(default_factory=dict)  # kept only for observed data
    traces: Mapping[str, Floats] = field(default_factory=dict)


@dataclass
class Outcome:
    tables: dict[str, Columns]
    notes: list[tuple[AnyRow, Finding]]
    imputed: list[tuple[str, ImputationRecord]]  # with the method's label
    wordings: dict[str, Wording]
    tracebacks: list[str]
    part: Part | None = None


class Sheet:
    """Gathers rows and notes, each under its place in the study."""

    def __init__(self) -> None:
        self.tables: dict[str, list[AnyRow]] = defaultdict(list)
        self.notes: list[tuple[AnyRow, Finding]] = []
        self.imputed: list[tuple[str, ImputationRecord]] = []
        self.wordings: dict[str, Wording] = {}  # of the reasons in its rows, by their text
        self.tracebacks: list[str] = []

    def add(self, place: AnyRow, tables: Mapping[str, Any]) -> None:
        for name, rows in tables.items():
            self.tables[name] += [{**place, **row} for row in rows]
            reasons = (row.get("reason") for row in rows)
            self.wordings |= {str(reason): reason.wording for reason in reasons if isinstance(reason, WordedReason)}

    def note(self, place: AnyRow, findings: Iterable[Finding]) -> None:
        self.notes += [(place, finding) for finding in findings]

    def outcome(self, part: Part | None = None) -> Outcome:
        tables = {name: by_column(rows) for name, rows in self.tables.items() if rows}
        notes = [(place, unanswered(finding)) for place, finding in self.notes]
        return Outcome(tables, notes, list(dict.fromkeys(self.imputed)), self.wordings, self.tracebacks, part)


def unanswered(finding: Finding) -> Finding:
    """Answers are for the wizard before a run, and may hold parts of a study, which are not stored."""
    return replace(finding, answers=()) if finding.answers else finding


def by_column(rows: list[AnyRow]) -> Columns:
    columns: Columns = {}
    for name in dict.fromkeys(name for keys in dict.fromkeys(map(tuple, rows)) for name in keys):
        cells = [row.get(name) for row in rows]
        kinds = set(map(type, cells))
        if any(issubclass(kind, str) for kind in kinds):
            columns[name] = [str(cell) if cell is not None and cell == cell else "" for cell in cells]
        else:
            columns[name] = np.array(cells, dtype=float if type(None) in kinds else None)
    return columns
