"""What a task hands back: rows and notes under their places in the study, and fits that are still to be pooled."""

import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.findings import Finding, Log, Refusal, Wording
from engine.record.imputation import ImputationRecord
from engine.run import messages
from engine.sample.completed import Draws
from engine.tables.common import WordedReason

AnyRow = Mapping[str, Any]
"""Some of a row, in any table."""

NUMERICAL_FAILURES = (ArithmeticError, np.linalg.LinAlgError)
"""What unlucky data can raise. Anything else is a fault of the program or the machine, and stops the run."""


@dataclass
class Attempt:
    """A step that may fail while the run goes on."""

    log: Log = field(default_factory=list)
    reason: str = ""  # why it failed
    fits: list[Any] = field(default_factory=list)  # as imputed, then under each shift of a sensitivity analysis


@dataclass
class Part:
    """One batch of imputations, and each analysis of it."""

    imputing: Attempt
    fitting: dict[str, Attempt] = field(default_factory=dict)  # by the analysis's label; empty if imputing failed
    record: ImputationRecord = field(default_factory=ImputationRecord)
    draws: Mapping[str, Draws] = field(default_factory=dict)  # kept only for observed data
    traces: Mapping[str, Floats] = field(default_factory=dict)


class Sheet:
    def __init__(self) -> None:
        self.tables: dict[str, list[AnyRow]] = {}
        self.notes: list[tuple[AnyRow, Finding]] = []
        self.imputed: dict[tuple[str, ImputationRecord], None] = {}  # an ordered set, of methods' labels and records
        self.wordings: dict[str, Wording] = {}  # of the reasons in its rows, by their text
        self.tracebacks: set[str] = set()
        self.part: Part | None = None

    def add(self, place: AnyRow, tables: Mapping[str, Any]) -> None:
        for name, rows in tables.items():
            for row in rows:
                placed = {**place, **row}
                if isinstance(reason := row.get("reason"), WordedReason):
                    placed["reason"] = str(reason)
                    self.wordings[str(reason)] = reason.wording
                self.tables.setdefault(name, []).append(placed)

    def note(self, place: AnyRow, findings: Iterable[Finding]) -> None:
        self.notes += [(place, finding) for finding in findings]

    @contextmanager
    def attempting(self, what: str, place: AnyRow | None = None) -> Iterator[Attempt]:
        """Turn a failure of the block into a reason, so that the run can go on. Its log is noted at `place`, if any."""
        attempt = Attempt()
        try:
            yield attempt
        except Refusal as refused:
            attempt.reason = " ".join(finding.message for finding in refused.findings)
            attempt.log += [messages.not_computed(what, finding) for finding in refused.findings]
            self.wordings |= {finding.message: finding.wording for finding in refused.findings if finding.wording}
        except NUMERICAL_FAILURES as error:
            # The error's own text may quote someone's value, so only its kind is kept.
            attempt.reason = messages.FAILURE.format(what=what, error=type(error).__name__)
            attempt.log.append(messages.UNEXPECTED_FAILURE(what=what, error=type(error).__name__))
            self.tracebacks.add("".join([*traceback.format_tb(error.__traceback__), type(error).__name__]))
        if place is not None:
            self.note(place, attempt.log)
