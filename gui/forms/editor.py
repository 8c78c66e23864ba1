"""The study as controls see it: settings to get and put, and options to choose from."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain, count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from engine.cohort.limits import MOST_LEVELS
from engine.cohort.variable import Column, Variable
from engine.findings import Key
from engine.sample.overview import Overview, as_groups, overview
from engine.sample.roles import Role, study_uses
from engine.study.section import Level
from engine.wording import counted, level_text, listed
from gui.project.state import StudyState

KINDS = {"continuous": "Number", "binary": "Two categories", "ordinal": "Ordered categories", "nominal": "Categories"}
Changes = dict[Key, object]
EPOCH = date(1970, 1, 1)


class Option(NamedTuple):
    value: Any
    text: str
    label: str = ""


Options = Callable[[], Sequence[Option]]


@dataclass(frozen=True)
class Setting:
    get: Callable[[], Any]
    put: Callable[[Any], object]

    def or_default(self) -> "Setting":
        """For a list that means all when it is left out: choosing none removes the key."""
        return Setting(self.get, lambda values: self.put(values or None))


def as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else () if value is None else (value,)


def percent(share: float) -> str:
    """Never rounded to none or all, which would say something else."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def option_text(option: Option) -> str:
    telling = option.label.casefold() not in ("", option.text.casefold())
    return f"{option.text}  ·  {option.label}" if telling else option.text


def free_name(name: str, taken: Collection[str]) -> str:
    names = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(each for each in names if each not in taken)


class Editor:
    def __init__(self, state: StudyState) -> None:
        self.state = state
        self._overviews: WeakKeyDictionary[Column, Overview] = WeakKeyDictionary()
        self._groups: WeakKeyDictionary[Column, tuple[Variable, tuple[int, ...]]] = WeakKeyDictionary()
        self._listed: object = None
        self._variables: list[Option] = []

    def value(self, *key: str | int) -> Any:
        """What the study holds at a key, or None. As in `Study.changed`, "analysis" with no index is the first."""
        found: Any = self.state.study
        if key[:1] == ("analysis",) and key[1:] and isinstance(key[1], int):
            key = ("analyses", *key[1:])
        for part in key:
            if isinstance(part, int):
                found = found[part] if isinstance(found, tuple) and part < len(found) else None
            else:
                found = found.get(part) if isinstance(found, dict) else getattr(found, part, None)
        return found

    def at(self, *key: str | int, also: Callable[[Any], Changes] = lambda value: {}) -> Setting:
        """`also` gives the other changes that follow from a new value."""
        return Setting(lambda: self.value(*key), lambda value: self.state.edit({key: value, **also(value)}))

    def keys_at(self, *key: str | int, start: Callable[[str], object]) -> Setting:
        """The names in a table of the study. `start` gives a new one's value."""
        table = self.at(*key)

        def put(names: Iterable[str]) -> None:
            old = table.get()
            table.put({name: old[name] if name in old else start(name) for name in names})

        return Setting(lambda: tuple(table.get() or ()), put)

    def altered(self, key: Key, *fields: str) -> bool:
        """Whether any of these fields of a section differs from its default."""
        section = self.value(*key)
        known = type(section).model_fields
        return any(getattr(section, field) != known[field].default for field in fields if field in known)

    def append(self, key: Key, entry: object) -> None:
        self.state.edit({(*key, len(self.value(*key))): entry})

    def variable(self, name: str | None) -> Variable | None:
        column = self.state.columns.get(name or "")
        return column.variable if column else None

    def title(self, name: str) -> str:
        variable = self.variable(name)
        return f"{name} ({variable.label})" if variable and variable.label else name

    def overview(self, name: str | None) -> Overview | None:
        column = self.state.columns.get(name or "")
        if column and column not in self._overviews:
            self._overviews[column] = overview(column)
        return self._overviews[column] if column else None

    def missing(self, name: str) -> int:
        seen = self.overview(name)
        return seen.missing if seen else 0

    def kind_text(self, name: str) -> str:
        column = self.state.columns[name]
        if len(column.variable.levels) > MOST_LEVELS:
            return "Text or identifier"
        return "Date" if column.storage == "date" else KINDS[column.variable.kind]

    def facts(self, name: str) -> str:
        """A few words beside a variable's name."""
        variable, seen = self.variable(name), self.overview(name)
        if not variable or not seen:
            return "not in the data"
        kind = f"{len(variable.levels):,} categories" if variable.categorical else self.kind_text(name).lower()
        return f"{kind}, {percent(seen.missing_share)} missing" if seen.missing else kind

    def gaps(self, name: str) -> str:
        """The same for a narrow list."""
        seen = self.overview(name)
        return "not in the data" if not seen else f"{percent(seen.missing_share)} missing" if seen.missing else ""

    def variables(self) -> list[Option]:
        if self._listed is not self.state.columns:
            self._listed = self.state.columns
            self._variables = [Option(name, name, each.variable.label) for name, each in self.state.columns.items()]
        return self._variables

    def only(self, keep: Callable[[Variable], object]) -> Options:
        return lambda: [each for each in self.variables() if keep(self.state.columns[each.value].variable)]

    def among(self, names: Callable[[], Iterable[str]]) -> Options:
        return lambda: [Option(name, name, getattr(self.variable(name), "label", "")) for name in names()]

    def _grouped(self, name: str | None) -> tuple[Variable, tuple[int, ...]]:
        column = self.state.columns.get(name or "")
        if column is None:
            return Variable("", "nominal"), ()
        if column not in self._groups:
            grouped = as_groups(column)
            self._groups[column] = grouped.variable, overview(grouped).counts
        return self._groups[column]

    def level_counts(self, name: str | None) -> dict[str, int]:
        variable, counts = self._grouped(name)
        return dict(zip(variable.levels, counts, strict=True))

    def levels(self, name: Callable[[], str | None]) -> Options:
        """The levels that occur, each with its number of rows."""
        return lambda: [
            Option(level, f"{level}  ({counted(rows, 'row')})")
            for level, rows in self.level_counts(name()).items()
            if rows
        ]

    def level_name(self, name: str | None, level: Level) -> str:
        """A study may name a level by its code, or in another case."""
        variable = self.variable(name)
        if not variable or not variable.categorical:
            variable, _ = self._grouped(name)
        index = variable.level_index(level)
        return level_text(level) if index is None else variable.levels[index]

    def used(self, *roles: Role) -> list[str]:
        return [name for name, use in study_uses(self.state.study).items() if use.role in roles]

    def by_name(self, setting: Setting, name: Callable[[], str | None], many: bool = False) -> Setting:
        """A setting that holds levels of a variable, as their names."""

        def get() -> Any:
            names = tuple(self.level_name(name(), level) for level in as_tuple(setting.get()))
            return names if many else next(iter(names), None)

        return Setting(get, setting.put)


def _extreme(value: float, is_date: bool) -> str:
    if is_date:
        with suppress(OverflowError):
            return (EPOCH + timedelta(days=value)).isoformat()
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


def values_text(editor: Editor, name: str, counts: bool = False) -> str:
    variable, seen = editor.variable(name), editor.overview(name)
    if not variable or not seen or seen.missing == seen.rows:
        return "no values"
    if seen.extremes:
        return " to ".join(_extreme(each, editor.state.columns[name].storage == "date") for each in seen.extremes)
    if counts:
        return listed(
            (f"{level} ({count:,})" for level, count in zip(variable.levels, seen.counts, strict=True)), most=8
        )
    return listed(variable.levels, most=6)
