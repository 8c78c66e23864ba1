"""The columns of an exported data set, in a form that no one program dictates."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers
from engine.cohort.cohort import Cohort
from engine.cohort.variable import Column, Variable
from engine.sample.columns import study_columns
from engine.sample.completed import Completed
from engine.sample.derived import derivation
from engine.sample.identifiers import is_identifier_or_text
from engine.study.study import Study
from engine.wording import level_text

_PADDED = re.compile(r"0\d+")


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    values: Floats  # numbers, days since 1970, or indices into `levels`; data sets × rows until laid out
    label: str = ""
    levels: tuple[str, ...] = ()
    codes: tuple[float, ...] = ()
    reference: int = 0
    measure: str = "scale"  # or "nominal", "ordinal", "date", or "text" where the levels are no categories

    def laid_out(self, name: str, shape: tuple[int, int]) -> Self:
        """As one long column. If the name had to change, the label keeps the old one."""
        label = self.label if name == self.name else f"{self.name}: {self.label}".removesuffix(": ")
        return replace(self, name=name, label=label, values=np.broadcast_to(self.values, shape).ravel())

    def looked_up(self, table: Collection[Any], blank: object, dtype: Any = object) -> NDArray[Any]:
        return np.array([*table, blank], dtype=dtype)[np.nan_to_num(self.values, nan=-1).astype(np.intp)]

    @property
    def plain_codes(self) -> bool:
        """Its levels are bare numbers."""
        return self.levels == tuple(map(level_text, self.codes))

    @property
    def has_times(self) -> bool:
        return bool(np.any(np.modf(self.values)[0] ** 2 > 0))

    def shown(self) -> NDArray[Any]:
        """As a spreadsheet should show it."""
        if self.measure == "date":
            moments = np.round(self.values * 86400).astype("datetime64[s]")
            texts = np.datetime_as_string(moments, "s" if self.has_times else "D")
            return np.where(np.isnan(self.values), "", texts).astype(object)
        return self.looked_up(self.levels, None) if self.levels else self.values


def imputed_fields(study: Study, cohort: Cohort, completed: Completed) -> Iterator[Field]:
    """Every column of the data, then those that the study builds. Derived ones follow their imputed inputs."""
    sample = completed.sample
    columns = study_columns(study, cohort)
    derived = {spec.name: spec for spec in study.derived}
    # Within a comparison, a gap in another grouping variable was given a level of its own.
    as_read = {name for name, role, _ in study.analysis.uses() if role == "group" and name != sample.group}
    made: dict[str, tuple[Variable, Floats]] = {}
    for name in dict.fromkeys([*cohort, *columns, *sample.columns]):
        if name in sample.columns and name not in as_read:
            sets = [sample.columns[name][None], *([completed.values(name)] if name in completed.draws else [])]
            made[name] = sample.variables[name], np.concatenate(sets)
        else:
            made[name] = columns[name].variable, columns[name].values[sample.rows][None]
            if name not in derived:
                yield unused_field(columns[name], cohort, sample.rows)
                continue
            inputs = [Column(*made[each]) for each in derived[name].inputs]
            if any(len(column.values) > 1 for column in inputs):
                original = [replace(column, values=column.values[0]) for column in inputs]
                compute = derivation(derived[name], original, columns[name].variable).compute
                values = compute(*(column.values for column in inputs))
                made[name] = columns[name].variable, values
        yield _field(*made[name], dated=name in columns and columns[name].storage == "date")


def _field(variable: Variable, values: Floats, dated: bool) -> Field:
    measure = (
        "ordinal" if variable.kind == "ordinal" else "nominal" if variable.levels else "date" if dated else "scale"
    )
    return Field(variable.name, values, variable.label, variable.levels, variable.codes, variable.reference, measure)


def unused_field(column: Column, cohort: Cohort, rows: Integers) -> Field:
    """Identifiers, free text and columns with an open question go out as written: person 99 is no missing code."""
    variable = column.variable
    if variable.name in cohort:
        written = cohort.source.cells(variable.name)
        numbers = column.storage == "number" and not variable.categorical
        names_rows = is_identifier_or_text(column)
        padded = numbers and any(map(_PADDED.fullmatch, written.texts))
        if column.unsettled or padded or (column.storage == "text" and names_rows):
            column = cohort.as_written(variable.name)
            return replace(_field(column.variable, column.values[rows][None], dated=False), measure="text")
        if numbers and names_rows:
            column = replace(column, values=np.where(np.isnan(column.values), written.numbers, column.values))
    return _field(variable, column.values[rows][None], column.storage == "date")
