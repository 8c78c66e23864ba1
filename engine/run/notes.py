"""Many tasks' notes and failures as tables that a person can read."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from engine.findings import Finding, Weight
from engine.run.sheet import AnyRow

NOWHERE = {"scenario": "", "rate": np.nan, "method": "", "group": "", "item": ""}
MOST_OF_A_KIND = 6
FURTHER = "The table “further_notes” holds {:,} rarer notes of the kind “{}”."
OTHER_REASONS = "Rarer reasons, which the table “estimates” gives row by row."

Note = dict[str, Any]


class Notes:
    """Equal notes become one row with a count. Memory follows the different notes, not the repetitions."""

    def __init__(self) -> None:
        self._notes: dict[tuple[str, str, str], Note] = {}

    def add(self, position: int, notes: Iterable[tuple[AnyRow, Finding]]) -> None:
        """`position` orders the notes, whichever task ends first. It is negative for what came before the tasks."""
        for line, (place, found) in enumerate(notes):
            key = (found.weight.value, found.code, found.message)
            row: Note = {"weight": key[0], "code": found.code, "message": found.message, "count": found.count}
            row |= {name: place.get(name, blank) for name, blank in NOWHERE.items()}
            row["first"] = (position, line)
            self._notes[key] = _merged([self._notes[key], row]) if key in self._notes else row

    def tables(self, *, shorten: bool) -> dict[str, pd.DataFrame]:
        """Warnings first, and each kind together. With `shorten`, tasks' rarer notes go to a table of their own."""
        kinds: dict[tuple[str, str, bool], list[Note]] = {}
        for note in sorted(self._notes.values(), key=lambda note: (note["weight"] != Weight.WARNING, note["first"])):
            kinds.setdefault((note["weight"], note["code"], note["first"][0] >= 0), []).append(note)
        shown, further = list[Note](), list[Note]()
        for (_, code, from_tasks), notes in kinds.items():
            if shorten and from_tasks and len(notes) > MOST_OF_A_KIND + 1:
                notes.sort(key=lambda note: -note["count"])
                further += (rarer := notes[MOST_OF_A_KIND:])
                notes[MOST_OF_A_KIND:] = [_merged(rarer) | {"message": FURTHER.format(len(rarer), code)}]
            shown += notes
        return {"notes": _table(shown)} | ({"further_notes": _table(further)} if further else {})


def failures(estimates: pd.DataFrame, *, shorten: bool) -> pd.DataFrame:
    """Each method's reasons, the commonest first."""
    place = ["scenario", "rate", "method"]
    rows = []
    for cell, failed in estimates[estimates["reason"] != ""].groupby(place, sort=False, dropna=False):
        counts = list(failed["reason"].value_counts(sort=False).sort_values(ascending=False, kind="stable").items())
        if shorten and len(counts) > MOST_OF_A_KIND + 1:
            counts[MOST_OF_A_KIND:] = [(OTHER_REASONS, sum(count for _, count in counts[MOST_OF_A_KIND:]))]
        rows += [(*cell, reason, count) for reason, count in counts]
    return pd.DataFrame(rows, columns=[*place, "reason", "count"])


def _table(notes: list[Note]) -> pd.DataFrame:
    table = pd.DataFrame(notes, columns=["weight", "code", "message", *NOWHERE, "count"])
    return table.astype(dict.fromkeys(table, str) | {"rate": float, "count": int})


def _merged(notes: list[Note]) -> Note:
    """Their counts add up, and of their places only what they share is kept."""
    merged = notes[0] | {"count": sum(note["count"] for note in notes), "first": min(note["first"] for note in notes)}
    return merged | {name: blank for name, blank in NOWHERE.items() if any(n[name] != merged[name] for n in notes)}
