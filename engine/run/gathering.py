"""One analysis's rows and notes as result tables, in the order of the study."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from engine.analysis.contract import analysis_descriptor
from engine.run.notes import Notes, failures
from engine.run.sheet import Sheet
from engine.study.study import Study

ESTIMATED = ("estimate", "se", "df", "lower", "upper", "p", "fmi", "n", "imputations", "mcse", "imputations_needed")
AMPUTED = ("eligible", "removed", "share_of_eligible", "share_of_group", "share_of_all")


class Gathering:
    def __init__(self) -> None:
        self._pieces: dict[str, list[tuple[int, pd.DataFrame]]] = defaultdict(list)
        self._notes = Notes()

    def add(self, position: int, sheet: Sheet) -> None:
        self._notes.add(position, sheet.notes)
        for name, rows in sheet.tables.items():
            self._pieces[name].append((position, pd.DataFrame(rows)))

    def tables(self, study: Study, truth: Mapping[str, float] | None) -> dict[str, pd.DataFrame]:
        """`study` holds this analysis alone."""
        descriptor, frames = analysis_descriptor(study.analysis.kind), {}
        for name in sorted(self._pieces):
            frames[name] = _joined(piece for _, piece in sorted(self._pieces.pop(name), key=lambda pair: pair[0]))
        estimates = frames["estimates"] = _with_failed_terms(frames["estimates"], descriptor.measures)
        compares = not study.observed
        frames["failures"] = failures(estimates, shorten=compares)
        if "amputations" in frames:  # as means over the repetitions
            place = [name for name in frames["amputations"] if name not in AMPUTED]
            frames["amputations"] = frames["amputations"].groupby(place, sort=False, dropna=False).mean().reset_index()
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
    return {name: _joined(tables) if len(tables) > 1 else tables[0] for name, tables in pieces.items()}


def _joined(pieces: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One table from its pieces. Where a cell is lacking, text is empty and numbers are NaN."""
    table = pd.concat(pieces, ignore_index=True)
    for name, cells in table.select_dtypes(exclude=["number", "bool"]).items():
        text = cells.empty or any(isinstance(cell, str) for cell in cells)
        table[name] = cells.fillna("").astype(str) if text else cells.astype(float)
    return table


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
