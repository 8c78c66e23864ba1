"""A task's sheet as JSON values and arrays, and back. Only the records that the caller lists can be rebuilt."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from engine.findings import Answer, Finding, Names, Weight, Wording
from engine.record.imputation import ImputationRecord, VariableModel
from engine.run.sheet import Attempt, Part, Sheet
from engine.study.section import Section

RECORDS = (Part, Attempt, ImputationRecord, VariableModel, Finding, Answer, Wording, Names)
COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "dict": dict}


def stored(sheet: Sheet) -> Any:
    return _stored(vars(sheet))


def restored(content: Any, fits: Iterable[type]) -> Sheet:
    """`fits` are the dataclasses of the analysis. Any other name is a KeyError."""
    records = {kind.__name__: kind for kind in (*RECORDS, *fits)}

    def rebuilt(value: Any) -> Any:
        match value:
            case ["Weight", weight]:
                return Weight(weight)
            case ["number", dtype, number]:
                return np.dtype(dtype).type(number)
            case [name, dict(fields)]:
                return records[name](**{key: rebuilt(part) for key, part in fields.items()})
            case [name, parts]:
                return COLLECTIONS[name](map(rebuilt, parts))
        return value

    sheet = Sheet()
    vars(sheet).update(rebuilt(content))
    return sheet


def _stored(value: Any) -> Any:
    """What JSON has no type for becomes a list that starts with the type's name."""
    match value:
        case Weight():
            return ["Weight", value.value]
        case None | str() | int() | float() | np.ndarray():
            return value
        case np.generic():
            return ["number", value.dtype.name, value.item()]
        case Section():  # in an answer, which takes plain keys as well
            return _stored(value.model_dump(mode="json", by_alias=True))
        case Mapping():
            return ["dict", [_stored(pair) for pair in value.items()]]
        case list() | tuple() | set():
            return [type(value).__name__, [_stored(part) for part in value]]
    return [type(value).__name__, {key: _stored(part) for key, part in vars(value).items()}]
