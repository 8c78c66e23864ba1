"""The terms of a regression, and its design matrix."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from engine.arrays import Floats
from engine.regression.basis import Basis

INTERCEPT, AUC = "intercept", "AUC"


@dataclass(frozen=True)
class Term:
    name: str
    role: str  # intercept, linear, level, reference, curve, interaction or site
    variable: str = ""
    level: str = ""
    by: str = ""
    by_level: str = ""
    factors: tuple[Basis, ...] = ()  # its column is their product

    def column(self, values: Callable[[str], Floats], out: Floats | None = None) -> Floats:
        """Its column of the design matrix, elementwise for values of any shape. The intercept has none."""
        if len(self.factors) == 1:
            return self.factors[0].standardised(values(self.variable), out)
        first, second = (factor.standardised(values(factor.variable)) for factor in self.factors)
        return np.multiply(first, second, out=out)


@dataclass(frozen=True)
class TestedTerms:
    """Terms that are tested together: of a categorical predictor, a curve, its bend, or an interaction."""

    variable: str
    by: str
    part: str
    terms: list[int]

    @property
    def name(self) -> str:
        if self.by:
            return f"{self.variable}:{self.by}"
        return f"{self.variable} ({self.part})" if self.part else self.variable


class DesignMatrix:
    """Continuous columns are centred and scaled for the fit; `to_terms` takes coefficients back to the user's units."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self.terms = [term for term in terms if term.role != "reference"]
        self.names = [term.name for term in self.terms]
        self.variables = tuple(dict.fromkeys(factor.variable for term in self.terms for factor in term.factors))
        self.to_terms = self._to_terms()
        self.tests = self._tests()

    def build(self, values: Callable[[str], Floats], count: int, rows: int, dtype: DTypeLike = float) -> Floats:
        """count × terms × rows, from each variable's values (rows, or count × rows)."""
        x = np.empty((count, len(self.terms), rows), dtype)
        held: dict[str, Floats] = {}
        for j, term in enumerate(self.terms):
            # A variable's terms are neighbours, so its values are fetched once and not kept for long.
            names = (factor.variable for factor in term.factors)
            held = {name: held[name] if name in held else values(name) for name in names}
            if term.factors:
                term.column(held.__getitem__, out=x[:, j])
            else:
                x[:, j] = 1
        return x

    def _to_terms(self) -> Floats:
        """Multiplying a column out gives terms of lower order. The model has them all, but perhaps no intercept."""
        places = {frozenset(term.factors): j for j, term in enumerate(self.terms)}
        to_terms = np.zeros((len(self.terms), len(self.terms)))
        for j, term in enumerate(self.terms):
            for parts in product(*(factor.expansion().items() for factor in term.factors)):
                if (place := places.get(frozenset(basis for basis, _ in parts if basis))) is not None:
                    to_terms[place, j] = prod(weight for _, weight in parts)
        return to_terms

    def hypothesis(self, test: TestedTerms) -> Floats:
        """Terms × columns: combinations of the coefficients that are all zero just when the test's terms are."""
        rows = self.to_terms[test.terms]
        return np.linalg.solve(rows[:, test.terms], rows)

    def _tests(self) -> list[TestedTerms]:
        tests: dict[tuple[str, str, str], list[int]] = {}
        curved = {term.variable for term in self.terms if term.role == "curve"}
        for j, term in enumerate(self.terms):
            if term.by or term.role == "level" or term.variable in curved:
                tests.setdefault((term.variable, term.by, ""), []).append(j)
            if term.role == "curve":
                tests.setdefault((term.variable, "", "non-linear"), []).append(j)
        return [TestedTerms(*subject, terms) for subject, terms in tests.items()]
