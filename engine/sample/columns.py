"""The cohort's columns together with those that the study builds."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

from engine.cohort.variable import Column
from engine.findings import Answer, Key, Log, Refusal, refusal
from engine.sample.derived import derived_column
from engine.sample.follow_up import follow_up_columns
from engine.sample.levels import unknown_level
from engine.sample.lookup import Columns
from engine.sample.questions import order_questions
from engine.sample.skips import apply_skip
from engine.study.study import Study
from engine.wording import quoted


def study_columns(study: Study, cohort: Columns, log: Log | None = None) -> Columns:
    """Whatever cannot be built is left out, with its refusal in the log."""
    log = [] if log is None else log
    built: dict[str, Column] = {}
    columns = ChainMap(built, cast(Any, cohort))

    def add(column: Column, key: Key) -> None:
        name = column.variable.name
        if not name or name in columns:
            message = f"The name {quoted(name)} is taken. Choose another." if name else "Name the new variable."
            raise Refusal(refusal("name-taken", message, (*key, "name")))
        built[name] = _with_settings(column, study)

    named: set[str] = set()
    for index, skip in enumerate(study.skips):
        with logged(log):
            if skip.variable and skip.variable in named | {skip.only_if.variable}:
                message = (
                    f"{quoted(skip.variable)} can have one skip rule, which must come before the rules that depend "
                    "on it, and cannot depend on itself."
                )
                raise Refusal(refusal("skip", message, ("skips", index, "variable")))
            named |= {skip.variable, skip.only_if.variable}
            built[skip.variable], built[skip.only_if.variable] = apply_skip(skip, columns, ("skips", index))
    for index, derived in enumerate(study.derived):
        with logged(log):
            column = derived_column(derived, columns, ("derived", index))
            unordered = (asked for name in derived.inputs for asked in order_questions(study, columns[name]))
            add(replace(column, findings=(*column.findings, *unordered)), ("derived", index))
    if study.follow_up:
        with logged(log):
            for column in follow_up_columns(study.follow_up, columns):
                add(column, ("follow_up",))
    return columns


@contextmanager
def logged(log: Log) -> Iterator[None]:
    """Carry on past a refusal, so that the user hears of several at once."""
    try:
        yield
    except Refusal as refused:
        log.extend(refused.findings)


def _with_settings(column: Column, study: Study) -> Column:
    variable = column.variable
    if (settings := study.variables.get(variable.name)) is None:
        return column
    # Bands enter a model as categories, whichever kind they are called.
    kinds = {None, variable.kind, *(("ordinal", "nominal") if variable.categorical else ())}
    idle = list(settings.model_dump(exclude_defaults=True, exclude={"label", "reference", "kind"}))
    if settings.kind not in kinds:
        idle.append("kind")
    if idle:
        key = ("variables", variable.name, idle[0])
        message = (
            f"{quoted(variable.name)} is computed, so it takes only a label and a reference. Set this on its inputs."
        )
        answer = Answer("Remove the setting", {key: None})
        column = replace(column, findings=(*column.findings, refusal("computed", message, key, answers=[answer])))
    reference = 0 if settings.reference is None else variable.level_index(settings.reference)
    if reference is None:
        raise Refusal(unknown_level(variable, settings.reference or "", ("variables", variable.name, "reference")))
    return replace(column, variable=replace(variable, label=settings.label or "", reference=reference))
