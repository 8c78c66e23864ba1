"""A source's columns as variables, each worked out when it is first needed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from engine.cohort.cells import RawColumn
from engine.cohort.codes import point_out_codes, with_value_labels
from engine.cohort.context import VariableContext
from engine.cohort.entries import read_entries
from engine.cohort.levels import make_column
from engine.cohort.merging import merged
from engine.cohort.source import Source, read_source
from engine.cohort.variable import Column, Variable
from engine.findings import Answer
from engine.study.data import Data, VariableSettings
from engine.study.study import Study
from engine.wording import listed, quoted

_DEFAULTS = VariableSettings()


class Cohort(Mapping[str, Column]):
    def __init__(self, source: Source, data: Data, variables: Mapping[str, VariableSettings]) -> None:
        self.source = source
        self.rows = source.rows
        self.findings = tuple(dict.fromkeys(source.findings))
        self._data, self._variables = data, variables
        self._columns: dict[str, Column] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self.source.names)

    def __len__(self) -> int:
        return len(self.source.names)

    def __contains__(self, name: object) -> bool:
        return any(name in file.columns for file in self.source.files)

    # Mapping would compare every column.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            if name not in self:
                raise KeyError(name)
            settings = self._variables.get(name, _DEFAULTS)
            choices = f"{settings.__dict__} {self._data.missing_codes} {self._data.repeated_names}"
            known = self.source.interpreted.get(name)
            if known is None or known[0] != choices:
                known = self.source.interpreted[name] = choices, self._interpret(name, settings)
            self._columns[name] = known[1]
        return self._columns[name]

    def as_written(self, name: str) -> Column:
        """Each distinct cell as a level of its own, with no code made missing and no spelling merged."""
        cells = self.source.cells(name).with_numbers_as_text()
        values = np.full(self.rows, np.nan) if cells.index is None else np.where(cells.index < 0, np.nan, cells.index)
        return Column(Variable(name, "nominal", tuple(cells.texts), label=self[name].variable.label), values, "text")

    def _interpret(self, name: str, settings: VariableSettings) -> Column:
        context = VariableContext(name, self._data, settings)
        if name in self.source.repeated and not self._data.repeated_names:
            self._ask_about_name(context)
        entries = self.source.cells(name) if name == self.source.site_column else self._entries(context)
        column = make_column(entries, context)
        column.values.flags.writeable = False
        return replace(
            column,
            missing_codes=dict(context.missing_codes),
            findings=tuple(dict.fromkeys(context.findings)),
            unsettled=context.unsettled,
        )

    def _entries(self, context: VariableContext) -> RawColumn:
        parts = {}
        for file in self.source.files:
            own = replace(context, site=file.site, settings=context.settings.for_site(file.site), unsettled=0)
            parts[file.site] = read_entries(file.cells(context.name), file.table, own)
            context.unsettled += own.unsettled
        entries = merged(parts, context)
        if not entries.dates:
            entries = with_value_labels(entries, context)
            point_out_codes(entries, context)
        return entries

    def _ask_about_name(self, context: VariableContext) -> None:
        shared = self.source.repeated[context.name]
        twins = listed(quoted(name) for name, given in self.source.repeated.items() if given == shared)
        message = (
            f"More than one column is named {quoted(shared)}. From left to right they are shown as {twins}: "
            "check that you have the one you mean."
        )
        answer = Answer("Use these names", {("data", "repeated_names"): "numbered"})
        remedy = 'Rename them in the file, or write data.repeated_names = "numbered".'
        context.ask("repeated-name", "", message, remedy, [answer])


def open_cohort(study: Study) -> Cohort:
    return Cohort(read_source(study.data), study.data, study.variables)
