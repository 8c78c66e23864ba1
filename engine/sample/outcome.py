"""A regression's outcome and follow-up: what counts as the event, and which rows can be followed."""

from dataclasses import replace

import numpy as np

from engine.cohort.variable import Column, Variable
from engine.findings import Answer, Refusal, named, question, refusal
from engine.regression.messages import EVENTS_AT_ENTRY
from engine.regression.registry import FAMILIES, titles
from engine.sample import messages
from engine.sample.levels import as_categorical, distinct, unknown_level
from engine.sample.lookup import Columns
from engine.sample.rows import Selection
from engine.study.preparation import FollowUp
from engine.study.regression import Regression
from engine.study.section import Level
from engine.wording import counted, level_text, listed, quoted

_CLEAR_EVENTS: dict[tuple[str, ...], str] = {("0", "1"): "1", ("no", "yes"): "yes", ("false", "true"): "true"}
_OUTCOME, _TIME = ("analysis", "outcome"), ("analysis", "time")


def typed_outcome(column: Column, spec: Regression) -> Column:
    """Checked against the model. A binary outcome comes back with the event as its second level."""
    name, values = column.variable.name, distinct(column.values)
    if len(values) < 2:
        raise Refusal(refusal("constant-outcome", f"The outcome {quoted(name)} does not vary.", _OUTCOME))
    if (family := FAMILIES.get(spec.model)) is None:
        return column  # the settings are refused
    family.check_outcome(column.variable, values)
    if not (family.binary or column.variable.categorical):
        return column
    column = as_categorical(column)
    return _event_last(column.with_levels(distinct(column.values).astype(int).tolist()), spec.event)


def clear_event(variable: Variable) -> str | None:
    """The level that counts as the event unless the study names one."""
    event = _CLEAR_EVENTS.get(tuple(sorted(level.casefold() for level in variable.levels)))
    return next((level for level in variable.levels if level.casefold() == event), None)


def _event_last(column: Column, event: Level | None) -> Column:
    variable, key = column.variable, ("analysis", "event")
    if event is None:
        event = clear_event(variable)
    if event is None:
        message = f"Which level of {quoted(variable.name)} is the event: {listed(map(quoted, variable.levels), 'or')}?"
        answers = [Answer(f"The event is {quoted(level)}", {key: level}) for level in variable.levels]
        raise Refusal(question("event", message, key, "Name it as `event` under [analysis].", answers))
    if (index := variable.level_index(event)) is None:
        raise Refusal(unknown_level(variable, event, key))
    ordered = column.with_levels([1 - index, index])
    return replace(ordered, variable=replace(ordered.variable, kind="binary", reference=0))


def reconciled(outcome: Column, follow_up: FollowUp, columns: Columns, selection: Selection) -> Column:
    """The outcome made to agree with a follow-up time that was built from event times."""
    if not outcome.variable.categorical:
        return outcome
    rows, event_time = selection.rows, follow_up.event_time
    happened, timed = outcome.values == 1, ~np.isnan(columns[event_time].values)
    late = happened & timed & (columns[follow_up.event_name].values == 0)
    if count := int(late[rows].sum()):
        events, end = counted(count, "event"), level_text(follow_up.end)
        selection.log.append(messages.LATE_EVENTS(("follow_up",), events=events, end=end))
    if count := int((timed & (outcome.values == 0))[rows].sum()):
        early = messages.CENSORED_EARLY(("follow_up",), rows=counted(count, "row"), variable=named(event_time))
        selection.log.append(early)
    selection.exclude((happened & ~timed)[rows], messages.UNTIMED_EVENT(_TIME, variable=named(event_time)))
    return replace(outcome, values=np.where(late, 0, outcome.values))


def keep_followed(outcome: Column, time: Column, spec: Regression, selection: Selection) -> Column:
    """Leave out rows with no follow-up, and return the time as plain numbers."""
    variable = time.variable
    if variable.categorical and not variable.codes:
        raise Refusal(refusal("time-kind", f"Follow-up time {quoted(variable.name)} holds no numbers.", _TIME))
    plain = replace(variable, kind="continuous", levels=(), codes=())
    time = replace(time, variable=plain, values=variable.scores(time.values))
    times, events = time.values[selection.rows], outcome.values[selection.rows]
    if 2 * np.sum(np.isnan(times[events == 0])) > np.sum(events == 0):
        message = (
            f"{quoted(variable.name)} is missing for most rows without the event, so it is a time of the event, not "
            "follow-up. Build follow-up time from entry, this event time and the end of the study."
        )
        raise Refusal(refusal("time-of-event", message, _TIME, "See [follow_up]."))
    if count := int(np.sum(times < 0)):
        message = (
            f"Follow-up time {quoted(variable.name)} is negative in {counted(count, 'row')}. Check its entry and end, "
            "declare any missing codes, or keep only the rows where it is at least 0."
        )
        raise Refusal(refusal("negative-time", message, _TIME))
    for column, key in ((time, _TIME), (outcome, _OUTCOME)):
        missing = messages.VALUE_MISSING(key, variable=named(column.variable.name))
        selection.exclude(np.isnan(column.values[selection.rows]), missing)
    if (family := FAMILIES[spec.model]).time == "offset":
        instant = time.values[selection.rows] == 0
        if count := int(np.sum(outcome.values[selection.rows][instant] > 0)):
            other = titles(lambda each: each.time == "needed")
            selection.log.append(EVENTS_AT_ENTRY(_TIME, rows=counted(count, "row"), family=family.title, other=other))
        selection.exclude(instant, messages.ZERO_TIME(_TIME, variable=named(variable.name)))
    return time
