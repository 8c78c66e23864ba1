"""One analysis's rows and notes as result tables, in the order of the study."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from engine.analysis.contract import analysis_descriptor
from engine.run.notes import Notes, failures
from engine.run.outcome import Columns, Outcome
from engine.study.study import Study

BEFORE_TASKS = -1
ESTIMATED = ("estimate", "se", "df", "lower", "upper", "p", "fmi", "n", "imputations", "mcse", "imputations_needed")
AMPUTED = ("eligible", "removed", "share_of_eligible", "share_of_group", "share_of_all")


class Gathering:
    def __init__(self) -> None:
        self._pieces: dict[str, list[tuple[int, Columns]]] = defaultdict(list)
        self._notes = Notes()

    def add(self, position: int, outcome: Outcome) -> None:
        self._notes.add(position, outcome.notes)
        for name, columns in outcome.tables.items():
            self._pieces[name].append((position, {key: _compact(cells) for key, cells in columns.items()}))

    def tables(self, study: Study, truth: Mapping[str, float] | None) -> dict[str, pd.DataFrame]:
        """`study` holds this analysis alone."""
        descriptor, frames = analysis_descriptor(study.analysis.kind), {}
        for name in sorted(self._pieces):
            frames[name] = _frame([columns for _, columns in sorted(self._pieces.pop(name), key=lambda pair: pair[0])])
        estimates = frames["estimates"] = _with_failed_terms(frames["estimates"], descriptor.measures)
        compares = bool(study.amputations or study.synthesis)
        frames["failures"] = failures(estimates, shorten=compares)
        if "amputations" in frames:
            frames["amputations"] = _over_repetitions(frames["amputations"])
        if descriptor.closing_tables:
            frames |= descriptor.closing_tables(study, frames)
        if compares:
            from engine.simulation.evaluation import summarise

            frames["summary"] = summarise(estimates, truth)
        return {name: frame for name, frame in frames.items() if len(frame)} | self._notes.tables(shorten=compares)


def stacked(analyses: Mapping[str, Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Each analysis's tables, by its label, as one set with an `analysis` column."""
    pieces = defaultdict(list)
    for label, tables in analyses.items():
        for name, table in tables.items():
            table.insert(0, "analysis", pd.Series(label, table.index, dtype=str))
            pieces[name].append(table)
    return {name: _concatenated(tables) for name, tables in pieces.items()}


def _concatenated(tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return tables[0]
    table = pd.concat([each for each in tables if len(each)] or tables[:1], ignore_index=True)
    return table.fillna({name: "" for name in table if not pd.api.types.is_numeric_dtype(table[name])})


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


def _with_failed_terms(estimates: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """A job that failed as a whole left one row, with no term. Give it each term that like jobs estimated."""
    leading = ["scenario", "rate", "method", "repetition", "group", "item", "term", *ESTIMATED]
    estimates = estimates.reindex(columns=[*leading, *estimates.columns.drop(leading, errors="ignore")])
    whole = estimates["term"] == ""
    if not whole.any():
        return estimates
    terms = estimates.loc[~whole & ~estimates["term"].isin(measures), ["group", "item", "term"]].drop_duplicates()
    shared = ["group", "item"] if (estimates.loc[whole, "item"] != "").any() else ["group"]
    failed = estimates[whole].drop(columns=terms.columns.drop(shared)).reset_index().merge(terms, "left", shared)
    failed = failed.set_index("index").fillna({"item": "", "term": ""})
    return pd.concat([estimates[~whole], failed]).sort_index(kind="stable").reset_index(drop=True)


def _over_repetitions(amputations: pd.DataFrame) -> pd.DataFrame:
    place = [name for name in amputations if name not in AMPUTED]
    return amputations.groupby(place, sort=False, dropna=False).mean().reset_index()
