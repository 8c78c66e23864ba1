"""Building follow-up time from entry, the time of the event and the end of the study."""

from datetime import date

import numpy as np

from engine.cohort.variable import Column, Variable
from engine.findings import Refusal, named, refusal
from engine.sample import messages
from engine.sample.lookup import Columns, find
from engine.study.preparation import FollowUp
from engine.wording import level_text, quoted

_DAYS = {"years": 365.25, "months": 365.25 / 12, "days": 1.0}


def follow_up_columns(spec: FollowUp, columns: Columns) -> tuple[Column, Column]:
    """The time, and whether it ended in the event."""
    if not spec.name:
        raise Refusal(refusal("follow-up", "Give the follow-up time a name.", ("follow_up", "name")))
    find(columns, spec.event_time, ("follow_up", "event_time"))
    entry, event_time, end = (_moment(part, getattr(spec, part), columns) for part in ("entry", "event_time", "end"))
    if len({entry.storage, event_time.storage, end.storage}) > 1:
        message = "Entry, event time and end of study must all be dates, or all be numbers in one unit."
        raise Refusal(refusal("follow-up", message, ("follow_up",)))
    dated = entry.storage == "date"
    time = (np.fmin(event_time.values, end.values) - entry.values) / (_DAYS[spec.unit] if dated else 1)
    event = ~np.isnan(event_time.values) & ~(event_time.values > end.values)
    first, last = (
        named(given) if isinstance(given, str) and given in columns else level_text(given)
        for given in (spec.entry, spec.end)
    )
    unit = f" in {spec.unit}" if dated else ""
    built = messages.FOLLOW_UP(
        ("follow_up",), time=named(spec.name), unit=unit, entry=first, event_time=named(spec.event_time), end=last
    )
    findings = (*entry.findings, *event_time.findings, *end.findings, built)
    return (
        Column(Variable(spec.name, "continuous"), time, findings=findings),
        Column(Variable(spec.event_name, "binary", ("no", "yes")), event.astype(float), findings=findings),
    )


def _moment(part: str, given: str | float, columns: Columns) -> Column:
    key = ("follow_up", part)
    if isinstance(given, str) and given in columns:
        column = columns[given]
        variable = column.variable
        if variable.categorical and not variable.codes:
            raise Refusal(refusal("follow-up", f"{quoted(given)} holds neither dates nor numbers.", key))
        return Column(variable, variable.scores(column.values), column.storage, findings=column.findings)
    constant = Variable(part, "continuous")
    if not isinstance(given, str):
        return Column(constant, np.array([given]))
    try:
        return Column(constant, np.array([float((date.fromisoformat(given) - date(1970, 1, 1)).days)]), "date")
    except ValueError:
        instead = f", not {quoted(given)}" if given else ""
        message = f"For the {part} of follow-up, give a column, a number or a date such as 2020-12-31{instead}."
        raise Refusal(refusal("follow-up", message, key)) from None
