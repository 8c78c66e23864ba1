"""Picking rows out of the result tables."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import pandas as pd

from engine.results import Results
from engine.tables import COLUMNS, ROW_TYPES

Row = TypeVar("Row", bound=Mapping[str, Any])

_NAMES = {row_type: name for name, row_type in ROW_TYPES.items()}


def table_of(results: Results, name: str, **where: object) -> pd.DataFrame:
    """The rows whose columns have these values; none, if the run made no such table."""
    frame = results.tables[name] if name in results.tables else pd.DataFrame(columns=COLUMNS[name])
    for column, value in where.items():
        frame = frame[frame[column] == value]
    return frame


def records(results: Results, row_type: type[Row], **where: object) -> list[Row]:
    """As `table_of`, from the table that has this type of row."""
    return rows_of(table_of(results, _NAMES[row_type], **where))


def rows_of(frame: pd.DataFrame) -> list[Any]:
    names, columns = list(frame), [frame[name].tolist() for name in frame]
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]


def grouped(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    """Rows by one column's value or by a tuple of several, in order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(_key(row, columns), []).append(row)
    return groups


def indexed(rows: Iterable[Row], *columns: str) -> dict[Any, Row]:
    return {_key(row, columns): row for row in rows}


def distinct(rows: Iterable[Row], *columns: str) -> list[Any]:
    return list(indexed(rows, *columns))


def _key(row: Mapping[str, Any], columns: tuple[str, ...]) -> Any:
    # NaN never equals itself, so a blank number is keyed as None.
    values = tuple(None if pd.isna(row[column]) else row[column] for column in columns)
    return values if len(values) > 1 else values[0]
