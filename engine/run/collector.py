"""Outcomes, in whatever order they arrive, as result tables in the order of the study."""

import logging
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from engine.regression.terms import AUC
from engine.run import observed
from engine.run.notes import Notes, failures
from engine.run.outcome import Columns, Outcome, Part, Sheet
from engine.run.pipeline import Pipeline
from engine.run.plan import Job, Task
from engine.sample.completed import Completed
from engine.study.dif import Dif

BEFORE_TASKS = -1
ESTIMATED = ("estimate", "se", "df", "lower", "upper", "p", "fmi", "n", "imputations", "mcse", "imputations_needed")
AMPUTED = ("eligible", "removed", "share_of_eligible", "share_of_group", "share_of_all")

logger = logging.getLogger(__name__)


class Collector:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.imputations: dict[tuple[str, str], Completed] = {}
        self._pieces: dict[str, list[tuple[int, Columns]]] = defaultdict(list)
        self._parts: dict[tuple[Job, int], dict[int, Part]] = defaultdict(dict)
        self._notes = Notes()
        self._tracebacks: set[str] = set()

    def add(self, position: int, outcome: Outcome) -> None:
        for name, columns in outcome.tables.items():
            if name == "notes":
                self._notes.add(position, columns)
            else:
                self._pieces[name].append((position, {key: _compact(cells) for key, cells in columns.items()}))
        for text in set(outcome.tracebacks) - self._tracebacks:
            logger.info("A computation failed, and the run went on:\n%s", text)
            self._tracebacks.add(text)

    def add_task(self, position: int, task: Task, outcome: Outcome) -> None:
        self.add(position, outcome)
        if task.batch is None or outcome.part is None:
            return
        job, repetition = key = task.jobs[0], task.repetitions[0]
        self._parts[key][task.batch] = outcome.part
        if len(self._parts[key]) == len(job.batches):
            parts = [part for _, part in sorted(self._parts.pop(key).items())]
            self.add(position - task.batch + len(parts) - 1, self._finish(job, repetition, parts))

    def tables(self) -> dict[str, pd.DataFrame]:
        study, frames = self.pipeline.study, {}
        for name in sorted(self._pieces):
            frames[name] = _frame([columns for _, columns in sorted(self._pieces.pop(name), key=lambda pair: pair[0])])
        estimates = frames["estimates"] = _with_failed_terms(frames["estimates"])
        compares = bool(study.amputations or study.synthesis)
        frames["failures"] = failures(estimates, shorten=compares)
        if "amputations" in frames:
            frames["amputations"] = _over_repetitions(frames["amputations"])
        if "tests" in frames and study.amputations and isinstance(study.analysis, Dif):
            frames["tests"] = _adjusted_over_items(frames["tests"])
        if compares:
            from engine.simulation.evaluation import summarise

            synthesiser = next(iter(self.pipeline.setups.values())).synthesiser
            frames["summary"] = summarise(estimates, synthesiser.truth if synthesiser else None)
        return {name: frame for name, frame in frames.items() if len(frame)} | self._notes.tables(shorten=compares)

    def _finish(self, job: Job, repetition: int, parts: list[Part]) -> Outcome:
        sheet = Sheet()
        self.pipeline.pool(job, repetition, parts, sheet)
        if job.observed and not any(part.reason for part in parts):
            if job.shifts:
                observed.add_sensitivity(self.pipeline, job, parts, sheet)
            completed = self.imputations[job.group, job.method.label] = observed.imputations(self.pipeline, job, parts)
            parts.clear()
            if job.imputes:
                observed.add_diagnostics(job, completed, sheet)
        return sheet.outcome()


def _compact(cells: Sequence[str] | np.ndarray) -> np.ndarray:
    """Text as pointers to one copy of each string."""
    return cells if isinstance(cells, np.ndarray) else np.array(list(map(sys.intern, cells)), dtype=object)


def _frame(pieces: Sequence[Mapping[str, np.ndarray]]) -> pd.DataFrame:
    """One table from its pieces. Where a piece lacks a column, text is empty and numbers are NaN."""
    sizes = [len(next(iter(piece.values()))) for piece in pieces]
    columns = {}
    for name in dict.fromkeys(name for piece in pieces for name in piece):
        text = any(name in piece and piece[name].dtype == object for piece in pieces)
        blank = np.array("", dtype=object) if text else np.array(np.nan)
        columns[name] = np.concatenate(
            [
                piece[name] if name in piece and (piece[name].dtype == object) == text else blank.repeat(size)
                for piece, size in zip(pieces, sizes, strict=True)
            ]
        )
    return pd.DataFrame(columns, copy=False)


def _with_failed_terms(estimates: pd.DataFrame) -> pd.DataFrame:
    """A job that failed as a whole left one row, with no term. Give it each term that like jobs estimated."""
    leading = ["scenario", "rate", "method", "repetition", "group", "item", "term", *ESTIMATED]
    estimates = estimates.reindex(columns=[*leading, *estimates.columns.drop(leading, errors="ignore")])
    whole = estimates["term"] == ""
    if not whole.any():
        return estimates
    terms = estimates.loc[~whole & (estimates["term"] != AUC), ["group", "item", "term"]].drop_duplicates()
    shared = ["group", "item"] if (estimates.loc[whole, "item"] != "").any() else ["group"]
    failed = estimates[whole].drop(columns=terms.columns.drop(shared)).reset_index().merge(terms, "left", shared)
    failed = failed.set_index("index").fillna({"item": "", "term": ""})
    return pd.concat([estimates[~whole], failed]).sort_index(kind="stable").reset_index(drop=True)


def _over_repetitions(amputations: pd.DataFrame) -> pd.DataFrame:
    place = [name for name in amputations if name not in AMPUTED]
    return amputations.groupby(place, sort=False, dropna=False).mean().reset_index()


def _adjusted_over_items(tests: pd.DataFrame) -> pd.DataFrame:
    """Under amputation each item is tested by a task of its own, so the family meets only here."""
    from engine.analysis.dif.anchors import benjamini_hochberg

    families = tests.groupby(["scenario", "rate", "method", "group"], sort=False, dropna=False)["p"]
    return tests.assign(p_adjusted=families.transform(lambda p: benjamini_hochberg(p.to_numpy())))
