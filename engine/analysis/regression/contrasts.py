"""Effects that no single coefficient gives: along a curve, and at given values of what a predictor interacts with."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from engine.arrays import Floats, Mask
from engine.regression.model import AnalysisModel
from engine.regression.terms import Term
from engine.sample.sample import Sample

PERCENTILES = range(5, 100, 5)
QUARTILES = (25, 50, 75)


@dataclass(frozen=True)
class Contrast:
    """A change in one predictor."""

    term: Term
    weights: Floats  # on the design's columns
    involved: Mask  # the terms that it needs
    replaces_term: bool  # it is at typical values, where the variable's coefficient is at zero
    percentile: float = np.nan
    value: float = np.nan  # on a curve, compared with `reference`
    reference: float = np.nan


class Contrasts:
    def __init__(self, sample: Sample, model: AnalysisModel) -> None:
        self.sample, self.model = sample, model
        self.curved = {basis.variable for basis in model.curves}
        # Where a variable stands unless a contrast moves it.
        variables = (sample.variables[name] for name in model.design.variables)
        self.typical = {v.name: v.reference if v.categorical else self._percentiles(v.name, [50])[0] for v in variables}

    def __iter__(self) -> Iterator[Contrast]:
        pairs = [(pair.variable, pair.by) for pair in self.model.spec.interactions]
        for name in self.model.spec.predictors:
            partners = [first if name == second else second for first, second in pairs if name in (first, second)]
            for partner in partners:
                for at, level in self._places(name, partner):
                    yield from self._changes(name, {partner: at}, partner, level)
            if not partners and name in self.curved:
                yield from self._changes(name, {}, "", "")

    def _places(self, name: str, partner: str) -> list[tuple[float, str]]:
        """Each level of the partner; or its median, and its quartiles too if both are numbers."""
        if (other := self.sample.variables[partner]).categorical:
            return list(enumerate(other.levels))
        values = set(self._percentiles(partner, [50] if self.sample.variables[name].categorical else QUARTILES))
        digits = next(digits for digits in range(6, 18) if len({f"{at:.{digits}g}" for at in values}) == len(values))
        return [(at, f"{at:.{digits}g}") for at in sorted(values)]

    def _percentiles(self, name: str, percentiles: Sequence[int]) -> list[float]:
        values = self.sample.columns[name][~self.sample.missing(name)]
        return np.percentile(values if len(values) else [0], percentiles).tolist()

    def _changes(self, name: str, place: Mapping[str, float], by: str, by_level: str) -> Iterator[Contrast]:
        start = self.typical[name]
        for main in self.model.main_effect(name):
            term = replace(main, by=by, by_level=by_level)
            if term.role == "level":
                yield self._contrast(term, place, term.factors[0].index)
            elif term.role == "linear" and name not in self.curved:
                yield self._contrast(term, place, start + 1)
            elif term.role == "linear":
                for percentile, value in zip(PERCENTILES, self._percentiles(name, PERCENTILES), strict=True):
                    if value != start:
                        contrast = self._contrast(replace(term, role="curve"), place, value)
                        yield replace(contrast, percentile=percentile, value=value, reference=start)

    def _contrast(self, term: Term, place: Mapping[str, float], value: float) -> Contrast:
        """The difference between two typical rows, in the second of which the term's variable has this value."""
        rows = {name: np.full(2, float(at)) for name, at in {**self.typical, **place}.items()}
        rows[term.variable][1] = value
        design = self.model.design
        (x,) = design.build(rows.__getitem__, 1, 2)
        raw = [prod(factor.raw(rows[factor.variable]) for factor in each.factors) for each in design.terms]
        typical = all(at == self.typical[name] for name, at in place.items())
        at_zero = term.role == "curve" or any(not self.sample.variables[name].categorical for name in place)
        return Contrast(term, x[:, 1] - x[:, 0], np.array([np.ptp(column) != 0 for column in raw]), typical and at_zero)
