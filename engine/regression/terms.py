"""The terms of a regression, and the columns that stand for them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Row
from engine.sample.sample import Sample
from engine.study.regression import Interaction, Regression

INTERCEPT, AUC = "intercept", "AUC"
VALUES_FOR_SCALE = 2000


@dataclass(frozen=True)
class Term:
    name: str
    role: str  # intercept, linear, level, reference, curve, interaction or site
    variable: str = ""
    level: str = ""
    by: str = ""
    by_level: str = ""
    column: str = ""  # of the sample: the variable itself, or one of its curve columns
    index: int | None = None  # of `level`
    by_index: int | None = None

    def row(self) -> Row:
        described = ("variable", "level", "role", "by", "by_level")
        return {"term": self.name} | {field: getattr(self, field) for field in described}


def term_names(sample: Sample, spec: Regression) -> list[str]:
    """The coefficients of the model, in order."""
    return [term.name for term in all_terms(sample, spec) if term.role != "reference"]


def all_terms(sample: Sample, spec: Regression) -> Iterator[Term]:
    """With a term for each reference level, which has no coefficient."""
    if spec.model != "cox":
        yield Term(INTERCEPT, "intercept")
    for name in spec.predictors:
        yield from _main_effect(sample, name)
    for pair in spec.interactions:
        yield from _interaction(sample, pair)
    if sample.site and spec.sites is None and spec.model != "cox":
        for term in _main_effect(sample, sample.site):
            yield replace(term, role="site") if term.role == "level" else term


def _main_effect(sample: Sample, name: str) -> Iterator[Term]:
    variable = sample.variables[name]
    if variable.categorical:
        for index, level in enumerate(variable.levels):
            role = "reference" if index == variable.reference else "level"
            yield Term(f"{name}={level}", role, name, level, column=name, index=index)
    else:
        # The model's own rows go by these names.
        yield Term(f"{name} (predictor)" if name in (INTERCEPT, AUC) else name, "linear", name, column=name)
        for column in sample.curves.get(name, ()):
            yield Term(column, "curve", name, column=column)


def _interaction(sample: Sample, pair: Interaction) -> Iterator[Term]:
    for by in _main_effect(sample, pair.by):
        for term in _main_effect(sample, pair.variable):
            if "reference" not in (term.role, by.role):
                name = f"{term.name}:{by.name}"
                yield replace(term, name=name, role="interaction", by=pair.by, by_level=by.level, by_index=by.index)


class Design:
    """Continuous columns are centred and scaled for the fit; `to_terms` takes coefficients back to the user's units."""

    def __init__(self, sample: Sample, spec: Regression) -> None:
        self.terms = [term for term in all_terms(sample, spec) if term.role != "reference"]
        self.names = [term.name for term in self.terms]
        self.columns = tuple(dict.fromkeys(name for term in self.terms for name in (term.column, term.by) if name))
        continuous = (name for name in self.columns if not sample.variables[name].categorical)
        self.standards = {name: _centre_and_scale(sample.columns[name]) for name in continuous}
        self.to_terms = self._to_terms()
        self.tests = self._tests()

    def matrix(self, values: Callable[[str], Floats], count: int, rows: int) -> Floats:
        """count × terms × rows, from each column's values (rows, or count × rows)."""
        x, held = np.empty((count, len(self.terms), rows)), ""
        column: Floats = np.ones(1)  # the intercept's
        for j, term in enumerate(self.terms):
            if term.column != held:
                held, column = term.column, values(term.column)
            if term.column in self.standards:
                centre, scale = self.standards[term.column]
                np.multiply(column - centre, 1 / scale, out=x[:, j])
            else:
                x[:, j] = column if term.index is None else column == term.index
            if term.by:
                x[:, j] *= values(term.by) == term.by_index
        return x

    def _to_terms(self) -> Floats:
        # Centring a column moves its centre into the intercept, or into the main effect of the level it is confined to.
        places = {(term.column, term.index): j for j, term in enumerate(self.terms) if not term.by}
        to_terms = np.eye(len(self.terms))
        for j, term in enumerate(self.terms):
            if term.column in self.standards:
                centre, scale = self.standards[term.column]
                to_terms[j, j] = 1 / scale
                if (place := places.get((term.by, term.by_index))) is not None:
                    to_terms[place, j] = -centre / scale
        return to_terms

    def _tests(self) -> dict[str, list[int]]:
        """The terms that are tested together: of a categorical predictor, a curve, its bend, or an interaction."""
        tests: dict[str, list[int]] = {}
        curved = {term.variable for term in self.terms if term.role == "curve"}
        for j, term in enumerate(self.terms):
            if term.by:
                tests.setdefault(f"{term.variable}:{term.by}", []).append(j)
            elif term.role == "level" or term.variable in curved:
                tests.setdefault(term.variable, []).append(j)
            if term.role == "curve":
                tests.setdefault(f"{term.variable} (non-linear)", []).append(j)
        return tests


def _centre_and_scale(column: Floats) -> tuple[float, float]:
    """The median and the typical distance from it, which a wild value does not move."""
    values = column[np.isfinite(column)]
    if not len(values):
        return 0.0, 1.0
    centre = float(np.median(values[:: 1 + len(values) // VALUES_FOR_SCALE]))
    distances = np.abs(values - centre)
    # Differences that are only rounding error would be blown up into a variable.
    distances = distances[distances > 1e-12 * abs(centre)]
    if not len(distances):
        return centre, abs(centre) or 1.0
    return centre, float(np.median(distances[:: 1 + len(distances) // VALUES_FOR_SCALE]))
