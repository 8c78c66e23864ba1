"""A study's conditions as tests on a column's values."""

from collections.abc import Callable
from functools import partial

import numpy as np

from engine.arrays import Floats, Mask
from engine.cohort.numerals import parse_number
from engine.cohort.variable import Column, Variable
from engine.findings import Key, Refusal, refusal
from engine.sample.levels import unknown_level
from engine.study.preparation import Condition
from engine.wording import level_text, listed, quoted


def check_condition(condition: Condition, column: Column, key: Key) -> None:
    variable = column.variable
    ranged = condition.minimum is not None or condition.maximum is not None
    if ranged == bool(condition.levels):
        raise Refusal(refusal("condition", f"Give either levels or a range for {quoted(variable.name)}.", key))
    if ranged and (column.storage == "date" or (variable.categorical and not variable.codes)):
        raise Refusal(refusal("condition", f"{quoted(variable.name)} holds no numbers, so it has no range.", key))
    for level in condition.levels:
        if variable.categorical and variable.level_index(level) is None:
            raise Refusal(unknown_level(variable, level, (*key, "levels")))
        if not variable.categorical and isinstance(level, str) and parse_number(level, ".") is None:
            message = f"{quoted(variable.name)} holds numbers, so give a range in place of {quoted(level)}."
            raise Refusal(refusal("condition", message, (*key, "levels")))


def holds(condition: Condition, variable: Variable) -> Callable[[Floats], Mask]:
    """False where the value is missing."""
    low = -np.inf if condition.minimum is None else condition.minimum
    high = np.inf if condition.maximum is None else condition.maximum
    if not variable.categorical:
        numbers = [parse_number(level, ".") if isinstance(level, str) else level for level in condition.levels]
        return partial(_one_of, numbers) if numbers else partial(_between, low, high)
    if condition.levels:
        return partial(_one_of, [index for index in map(variable.level_index, condition.levels) if index is not None])
    return partial(_one_of, [index for index, code in enumerate(variable.codes) if low <= code <= high])


def condition_text(condition: Condition, variable: Variable) -> str:
    """Completes "the variable is …"."""
    if condition.levels:
        found = ((level, variable.level_index(level)) for level in condition.levels)
        return listed((level_text(level) if index is None else variable.levels[index] for level, index in found), "or")
    bounds = {"at least": condition.minimum, "at most": condition.maximum}
    return listed(f"{word} {level_text(at)}" for word, at in bounds.items() if at is not None)


def _one_of(wanted: object, values: Floats) -> Mask:
    return np.isin(values, np.asarray(wanted, dtype=float))


def _between(low: float, high: float, values: Floats) -> Mask:
    return (values >= low) & (values <= high)
