"""The engine's dataclasses as plain values and arrays, and back. No class but the engine's own is ever rebuilt."""

from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from importlib import import_module
from typing import Any

import numpy as np


def encoded(value: Any) -> Any:
    """Whatever is not a list, an array or a single value becomes {"type": …, "parts": […]}."""
    kind = type(value)
    name = f"{kind.__module__}:{kind.__name__}"
    parts: Any
    if isinstance(value, Enum):
        parts = [value.value]
    elif isinstance(value, np.generic):
        return value.item()
    elif isinstance(value, str | int | float | np.ndarray | None):
        return value
    elif isinstance(value, list):
        return [encoded(part) for part in value]
    elif is_dataclass(value):
        parts = [getattr(value, field.name) for field in fields(value)]
    elif isinstance(value, dict):
        name, parts = "dict", [list(pair) for pair in value.items()]
    elif kind in (tuple, frozenset):
        name, parts = kind.__name__, value
    elif isinstance(value, tuple):
        parts = value
    else:
        raise TypeError(f"{name} cannot be stored")
    return {"type": name, "parts": [encoded(part) for part in parts]}


def decoded(value: Any) -> Any:
    """Raises KeyError, TypeError or ValueError for what `encoded` did not make."""
    if isinstance(value, list):
        return [decoded(part) for part in value]
    if not isinstance(value, dict):
        return value
    name, parts = value["type"], decoded(value["parts"])
    if container := {"dict": dict, "tuple": tuple, "frozenset": frozenset}.get(name):
        return container(parts)
    kind = _engine_class(name)
    if issubclass(kind, Enum | tuple):
        return kind(*parts)
    return kind(**{field.name: part for field, part in zip(fields(kind), parts, strict=True) if field.init})


def _engine_class(name: str) -> Any:
    module, _, title = name.partition(":")
    if module.startswith("engine."):
        with suppress(ImportError, AttributeError):
            kind = getattr(import_module(module), title)
            if kind.__module__ == module and (is_dataclass(kind) or issubclass(kind, Enum | tuple)):
                return kind
    raise ValueError(f"{name} is not one of the engine's records")
