"""Recognising identifiers, free text and survey design columns, and keeping one row a person."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.cohort.cohort import Cohort
from engine.cohort.variable import Column
from engine.findings import Answer, Finding, Refusal, named, question
from engine.sample import messages
from engine.sample.levels import distinct
from engine.sample.lookup import Columns, find
from engine.sample.rows import Selection
from engine.study.data import Data
from engine.wording import counted, quoted

_PERSON = r"(u?subj(ect)?|pat(ient)?|part(icipant)?|pers(on)?|resp(ondent)?|indiv(idual)?|case|record|child|student)"
_IDENTIFIER = re.compile(
    rf"(.* )?(id|ids|identifier|ident|seqn|mrn|lopnr|löpnr|pnr)( .*)?|id(no|nr|num|number|code)"
    r"|idauniq|pidp|hhidpn|mergeid|projid"  # of well-known cohorts
    rf"|({_PERSON}|rand|study|pt|ppt|[prseiu]) ?id|{_PERSON}( ?(no|nr|num|number|code))?(?<!case)(?<!child)(?<!part)"
)
_NOT_A_PERSON = re.compile(
    r"site|cent(er|re)|house|hh|family|fam\b|hosp|clinic|school|class|cluster|doctor|practice|visit|wave|region|area"
    r"|country|village|mother|father|interviewer|batch|strat|psu|pair"
)
_SURVEY_DESIGN = re.compile(
    r"(sdmv)?psu|strat(um|a)|sdmvstra|cluster( id)?|p ?weight|wt(mec|int).*"
    r"|(survey|sampl(e|ing)|design|exam|interview|person|final) ?(weights?|wt|wgt)"
)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _whole(column: Column, values: Floats) -> bool:
    return column.storage != "date" and bool(np.all(values == np.round(values)))


def is_identifier_or_text(column: Column) -> bool:
    """Such a column says who a row is, and nothing that would carry over to another row."""
    values, known = distinct(column.values), int(np.sum(~np.isnan(column.values)))
    if column.variable.categorical:
        return len(values) > 100 or (len(values) > 12 and 3 * len(values) > known)
    if len(values) <= 12 or not _whole(column, values):
        return False
    counts_rows = len(values) == known and values[-1] - values[0] == known - 1
    return counts_rows or bool(_IDENTIFIER.fullmatch(_words(column.variable.name)))


def is_survey_design(name: str) -> bool:
    return bool(_SURVEY_DESIGN.fullmatch(_words(name)))


def keep_one_row_a_person(
    data: Data, cohort: Cohort, columns: Columns, used: Collection[str], selection: Selection
) -> None:
    if data.person is False:
        return
    rows = selection.rows
    sites = columns[data.site_column].values[rows] if data.site_column else np.zeros(len(rows))
    for name in [data.person] if data.person else _candidates(columns, used):
        column = find(columns, name, ("data", "person"))
        if column.unsettled:  # such as 104b among numbers
            column = cohort.as_written(name)
        people = pd.DataFrame({"site": sites, "person": column.values[rows]})
        # Blanks are all different people.
        repeats = (people.duplicated(keep=data.keep or "first") & people["person"].notna()).to_numpy()
        if not repeats.any():
            continue
        if data.keep:
            selection.exclude(repeats, messages.REPEATED_PERSON(("data", "keep"), keep=data.keep, variable=named(name)))
        elif data.person or _names_people(column, [columns[other] for other in used], selection):
            raise Refusal(_repeated_question(name, int(repeats.sum())))


def _candidates(columns: Columns, used: Collection[str]) -> list[str]:
    """Columns named like an identifier and, since that is where one usually stands, the first."""
    return [
        name
        for place, name in enumerate(columns)
        if name not in used
        and (place == 0 or _IDENTIFIER.fullmatch(_words(name)))
        and not _NOT_A_PERSON.search(_words(name))
    ]


def _names_people(column: Column, others: list[Column], selection: Selection) -> bool:
    people = column.values[selection.rows]
    values = distinct(people)
    if not _whole(column, values):
        return False
    if _IDENTIFIER.fullmatch(_words(column.variable.name)):
        return len(values) > 12 or (len(values) > 2 and 10 * len(values) >= len(people))
    # Whatever its name, it names people if it has few rows to a value and they share a trait that others do not.
    order = np.argsort(people, kind="stable")
    same_person = np.diff(people[order]) == 0
    if len(values) < 30 or 15 * len(values) < len(people) or same_person.sum() < 30:
        return False
    changes = [np.abs(np.diff(other.values[selection.rows[order]])) > 0 for other in others]
    return any(not change[same_person].any() and change[~same_person].mean() > 0.2 for change in changes)


def _repeated_question(name: str, repeats: int) -> Finding:
    message = (
        f"{quoted(name)} looks like a person's identifier, and {counted(repeats, 'row repeats', 'rows repeat')} an "
        "earlier one. Lacuna treats rows as independent, so several rows for one person would make its intervals "
        "too narrow."
    )
    answers = [
        *(
            Answer(f"Keep each person's {keep} row", {("data", "person"): name, ("data", "keep"): keep})
            for keep in ("first", "last")
        ),
        Answer("Each row is a different person", {("data", "person"): False}),
    ]
    remedy = f'Under [data] set person = "{name}" with keep = "first" or "last"; or set person = false.'
    return question("repeated-rows", message, ("data", "person"), remedy, answers)
