"""The rows and variables that are analysed, as arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.cohort.variable import Variable
from engine.regression.model import AnalysisModel
from engine.study.regression import Regression
from engine.study.section import Where

FEWEST_OBSERVED = 10  # of a variable, for its imputations to rest on something
SPARE_ROWS = 5  # with fewer rows beyond its coefficients, a model's errors can be tiny by chance
FEWEST_SUMMARISED = 3  # any summary of one or two people would give their values away


@dataclass(frozen=True)
class Derivation:
    """How a column follows from others. Where an input can be missing, `compute` is elementwise and broadcasts."""

    name: str
    inputs: tuple[str, ...]
    compute: Callable[..., Floats]


@dataclass(frozen=True)
class SkipRule:
    """`name` is asked only where `applies(gate)`; everywhere else it is `otherwise`."""

    name: str
    gate: str
    applies: Callable[[Floats], Mask]  # elementwise; false where the gate is missing
    otherwise: float


@dataclass(frozen=True, eq=False)
class Sample:
    """Columns hold numbers or level indices, with NaN for missing. Stages never write into them."""

    variables: Mapping[str, Variable]
    columns: Mapping[str, Floats]
    rows: Integers  # each row's position in the cohort
    imputed: tuple[str, ...] = ()  # their gaps, if they have any, are filled
    predictors: tuple[str, ...] = ()  # of imputation models, beside the site; complete, imputed or derived
    auxiliaries: tuple[str, ...] = ()  # the predictors that are in no analysis; they come after the others
    site: str | None = None  # complete, and every level occurs
    model: AnalysisModel | None = None  # of a regression
    group: str | None = None  # of a DIF analysis; complete, with level 0 the reference and level 1 focal
    derivations: tuple[Derivation, ...] = ()  # inputs come before what they feed
    skips: tuple[SkipRule, ...] = ()  # gates come before what they guard

    @property
    def outcome(self) -> str | None:
        """If it is binary, level 1 is the event."""
        return self.model.spec.outcome if self.model else None

    @property
    def time(self) -> str | None:
        """Complete and not negative; positive if it is an offset."""
        return self.model.spec.time if self.model else None

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def strata(self) -> tuple[str, ...]:
        """The complete categories that predictors interact with. Textbook imputation runs within their levels."""
        names = dict.fromkeys(pair.by for pair in self.model.spec.interactions) if self.model else ()
        return tuple(name for name in names if self.variables[name].categorical and not self.missing(name).any())

    @property
    def fillable(self) -> list[str]:
        """The variables that have gaps, and some observed value to learn from."""
        return [name for name in self.imputed if self.missing(name).any() and self.observed(name).any()]

    @property
    def width(self) -> int:
        """Roughly, the columns of an imputation model."""
        names = (*self.predictors, *filter(None, [self.site]))
        return 1 + sum(max(len(self.variables[name].levels) - 1, 1) for name in names)

    def analysis_model(self, spec: Regression) -> AnalysisModel:
        """The sample's own model, or another of its variables."""
        return AnalysisModel.of(spec, self.variables, self.columns, self.site)

    def missing(self, name: str) -> Mask:
        return np.isnan(self.columns[name])

    def skipped(self, name: str) -> Mask:
        """Rows to which the variable is known not to apply. They hold its rule's `otherwise`."""
        skipped = np.zeros(self.size, dtype=bool)
        for rule in self.skips:
            if rule.name == name:
                skipped |= ~rule.applies(self.columns[rule.gate]) & ~self.missing(rule.gate)
        return skipped

    def observed(self, name: str) -> Mask:
        return ~self.missing(name) & ~self.skipped(name)

    def scarce(self, name: str) -> bool:
        """Whether a variable is mostly missing, and seen with the outcome in too few rows for the regression."""
        assert self.model is not None
        gaps, terms = self.missing(name), sum(term.role != "site" for term in self.model.design.terms)
        seen = np.sum(~gaps & ~self.missing(self.model.spec.outcome))
        return bool(seen < max(FEWEST_OBSERVED, terms + SPARE_ROWS) and self.size < 2 * gaps.sum())

    def matching(self, where: Where) -> Mask:
        match = np.ones(self.size, dtype=bool)
        for name, levels in where.items():
            variable = self.variables[name]
            wanted = [variable.level_index(level) for level in (levels if isinstance(levels, tuple) else (levels,))]
            match &= np.isin(self.columns[name], [index for index in wanted if index is not None])
        return match

    def dependants(self, name: str) -> set[str]:
        """What is computed from a variable or guarded by it, and so must never predict it."""
        found = {name}
        for rule in self.skips:
            if rule.gate in found:
                found.add(rule.name)
        for derivation in self.derivations:
            if found.intersection(derivation.inputs):
                found.add(derivation.name)
        return found - {name}

    def settled(self, name: str, drawn: Callable[[str], Floats]) -> Floats:
        """A variable as its skip rule or derivation makes it, from values of the measured ones. They broadcast."""
        for derivation in self.derivations:
            if derivation.name == name:
                return derivation.compute(*(self.settled(each, drawn) for each in derivation.inputs))
        for rule in self.skips:
            if rule.name == name:
                return np.where(rule.applies(self.settled(rule.gate, drawn)), drawn(name), rule.otherwise)
        return drawn(name)

    def take(self, rows: Mask | Integers) -> Self:
        return replace(
            self, columns={name: column[rows] for name, column in self.columns.items()}, rows=self.rows[rows]
        )

    def with_derived(self, added: Sequence[Derivation], labels: Mapping[str, str] | None = None) -> Self:
        """With further continuous columns, computed from the present ones."""
        variables = {
            each.name: Variable(each.name, "continuous", label=(labels or {}).get(each.name, "")) for each in added
        }
        columns = {each.name: each.compute(*(self.columns[name] for name in each.inputs)) for each in added}
        return replace(
            self,
            variables={**self.variables, **variables},
            columns={**self.columns, **columns},
            derivations=(*self.derivations, *added),
        )

    def with_columns(self, changes: Mapping[str, Floats]) -> Self:
        """Replace columns, and compute again whatever is derived from them."""
        columns, stale = {**self.columns, **changes}, set(changes)
        for derivation in self.derivations:
            if derivation.name not in changes and stale.intersection(derivation.inputs):
                columns[derivation.name] = derivation.compute(*(columns[name] for name in derivation.inputs))
                stale.add(derivation.name)
        return replace(self, columns=columns)
