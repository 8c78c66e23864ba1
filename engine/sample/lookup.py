"""Finding a column that the study names."""

from collections.abc import Mapping

from engine.cohort.variable import Column
from engine.findings import Key, Refusal, refusal
from engine.wording import did_you_mean, quoted

Columns = Mapping[str, Column]

_WANTED = {
    "subset": "the variable that decides which rows are kept",
    "skips": "both variables of the skip rule",
    "derived": "what the new variable is computed from",
    "follow_up": "the column that holds the time of the event",
}


def find(columns: Columns, name: str, key: Key) -> Column:
    if not name:
        raise Refusal(refusal("no-variable", f"Choose {_WANTED.get(str(key[0]), 'a variable')}.", key))
    if name not in columns:
        message = f"The data have no column {quoted(name)}.{did_you_mean(name, columns)}"
        raise Refusal(refusal("unknown-column", message, key))
    return columns[name]


def blocked(column: Column) -> bool:
    return any(finding.blocks for finding in column.findings)
