"""Effects that no single coefficient gives: along a curve, and within the levels of an interaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Row
from engine.regression.terms import Design, Term
from engine.sample.sample import Sample
from engine.study.regression import Regression

PERCENTILES = range(5, 100, 5)


@dataclass(frozen=True)
class Contrast:
    """A change in one predictor, as weights on the model's terms."""

    term: Term
    weights: Floats
    percentile: float = np.nan
    value: float = np.nan  # on a curve, compared with `reference`
    reference: float = np.nan

    def row(self) -> Row:
        return self.term.row() | {"percentile": self.percentile, "value": self.value, "reference": self.reference}


def contrasts(sample: Sample, spec: Regression, design: Design) -> list[Contrast]:
    return list(_Contrasts(sample, spec, design))


@dataclass
class _Contrasts:
    sample: Sample
    spec: Regression
    design: Design

    def __iter__(self) -> Iterator[Contrast]:
        pairs = [(pair.variable, pair.by) for pair in self.spec.interactions]
        for name in self.spec.predictors:
            partners = [first if name == second else second for first, second in pairs if name in (first, second)]
            for partner in partners:
                other = self.sample.variables[partner]
                places = enumerate(other.levels) if other.categorical else [(self.typical[partner], "")]
                for at, level in places:
                    yield from self._changes(name, {partner: at}, partner, level or f"{at:.6g}")
            if not partners and name in self.sample.curves:
                yield from self._changes(name, {}, "", "")

    @cached_property
    def typical(self) -> dict[str, float]:
        """Where a predictor stands unless a contrast moves it: at its reference level, or its median."""
        variables = (self.sample.variables[name] for name in self.spec.predictors)
        return {v.name: v.reference if v.categorical else self._percentiles(v.name, [50])[0] for v in variables}

    def _percentiles(self, name: str, percentiles: Sequence[int]) -> list[float]:
        values = self.sample.columns[name][~self.sample.missing(name)]
        return np.percentile(values if len(values) else [0], percentiles).tolist()

    def _changes(self, name: str, place: Mapping[str, float], by: str, by_level: str) -> Iterator[Contrast]:
        variable, start = self.sample.variables[name], self.typical[name]
        own = next((term.name for term in self.design.terms if term.variable == name), name)

        def weights(value: float) -> Floats:
            return self._terms({**place, name: value}) - self._terms(place)

        if variable.categorical:
            for index, level in enumerate(variable.levels):
                if index != variable.reference:
                    yield Contrast(Term(f"{name}={level}", "level", name, level, by, by_level), weights(index))
        elif name not in self.sample.curves:
            yield Contrast(Term(own, "linear", name, "", by, by_level), weights(start + 1))
        else:
            for percentile, value in zip(PERCENTILES, self._percentiles(name, PERCENTILES), strict=True):
                if value != start:
                    yield Contrast(Term(own, "curve", name, "", by, by_level), weights(value), percentile, value, start)

    def _terms(self, changes: Mapping[str, float]) -> Floats:
        """The value of each of the model's terms, for a typical row with these changes."""
        values = {name: np.array([float(value)]) for name, value in {**self.typical, **changes}.items()}
        curves = {column for columns in self.sample.curves.values() for column in columns}
        for derivation in self.sample.derivations:
            if derivation.name in curves:
                values[derivation.name] = derivation.compute(*(values[name] for name in derivation.inputs))
        row = np.zeros(len(self.design.terms))
        for j, term in enumerate(self.design.terms):
            if term.column in values and (not term.by or values[term.by][0] == term.by_index):
                row[j] = values[term.column][0] if term.index is None else values[term.column][0] == term.index
        return row
