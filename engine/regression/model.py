"""A study's regression: its settings, its family and its terms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.cohort.variable import Variable
from engine.record.regression import RegressionRecord
from engine.regression.basis import Basis, bases
from engine.regression.families.base import Family
from engine.regression.registry import FAMILIES
from engine.regression.response import Response
from engine.regression.terms import AUC, INTERCEPT, DesignMatrix, Term
from engine.study.regression import Interaction, Regression


@dataclass(frozen=True, eq=False)
class AnalysisModel:
    """It holds no rows, so it serves every amputed, imputed or synthetic copy of the data that it was made from."""

    spec: Regression
    variables: Mapping[str, Variable]
    bases: Mapping[str, tuple[Basis, ...]]  # of the predictors and the site
    site: str | None = None

    @classmethod
    def of(
        cls, spec: Regression, variables: Mapping[str, Variable], columns: Mapping[str, Floats], site: str | None = None
    ) -> Self:
        names = filter(None, (*spec.predictors, site))
        return cls(spec, variables, {name: bases(variables[name], columns[name], spec) for name in names}, site)

    def variant(self, **changes: object) -> Self:
        """With other settings or fewer predictors, and the same centres and curves."""
        return replace(self, spec=self.spec.model_copy(update=changes))

    @property
    def family(self) -> Family:
        return FAMILIES[self.spec.model]

    @property
    def binary(self) -> bool:
        return self.variables[self.spec.outcome].categorical

    @cached_property
    def terms(self) -> list[Term]:
        """With a term for each reference level, which has no coefficient."""
        terms = [term for name in self.spec.predictors for term in self.main_effect(name)]
        terms += [term for pair in self.spec.interactions for term in self.interaction(pair)]
        if self.family.baseline_hazard:
            return terms
        if self.site and self.spec.sites is None:
            terms += [replace(t, role="site") if t.role == "level" else t for t in self.main_effect(self.site)]
        return [Term(INTERCEPT, "intercept"), *terms]

    @cached_property
    def design(self) -> DesignMatrix:
        return DesignMatrix(self.terms)

    @property
    def curves(self) -> list[Basis]:
        return [basis for name in self.spec.predictors for basis in self.bases[name] if basis.curved]

    @property
    def knots(self) -> dict[str, tuple[float, ...]]:
        return {basis.variable: basis.knots for basis in self.curves if basis.knots}

    @property
    def inputs(self) -> list[str]:
        """The columns that the design matrix and the outcome come from."""
        return [name for name in (*self.design.variables, self.spec.outcome, self.spec.time) if name]

    def response(self, columns: Mapping[str, Floats]) -> Response:
        """The outcome's column may be batch × rows."""
        time = columns[self.spec.time] if self.spec.time else None
        strata = columns[self.site].astype(np.intp) if self.site and self.family.baseline_hazard else None
        return Response(np.atleast_2d(columns[self.spec.outcome]), time, strata=strata, binary=self.binary)

    def main_effect(self, name: str) -> Iterator[Term]:
        variable = self.variables[name]
        for basis in self.bases[name]:
            if basis.kind == "level":
                role = "reference" if basis.index == variable.reference else "level"
                yield Term(basis.name, role, name, variable.levels[basis.index], factors=(basis,))
            elif basis.curved:
                yield Term(basis.name, "curve", name, factors=(basis,))
            else:
                # The model's own rows go by these names.
                yield Term(
                    f"{name} (predictor)" if name in (INTERCEPT, AUC) else name, "linear", name, factors=(basis,)
                )

    def interaction(self, pair: Interaction) -> Iterator[Term]:
        for by in self.main_effect(pair.by):
            for term in self.main_effect(pair.variable):
                if "reference" not in (term.role, by.role):
                    name, factors = f"{term.name}:{by.name}", term.factors + by.factors
                    yield Term(name, "interaction", term.variable, term.level, pair.by, by.level, factors)

    def record(self) -> RegressionRecord:
        return regression_record(self.spec, self.variables, self.site, self.knots)


def regression_record(
    spec: Regression, variables: Mapping[str, Variable], site: str | None, knots: dict[str, tuple[float, ...]]
) -> RegressionRecord:
    outcome, predictors = variables[spec.outcome], [variables[name] for name in spec.predictors]
    return RegressionRecord(
        family=FAMILIES[spec.model].record(binary=outcome.categorical, timed=bool(spec.time)),
        outcome=spec.outcome,
        event=outcome.levels[-1] if outcome.categorical else None,
        time=spec.time,
        predictors=spec.predictors,
        exposure=spec.exposure or spec.predictors[0],
        exposure_named=bool(spec.exposure),
        site=site,
        sites=spec.sites,
        robust=spec.robust,
        firth=spec.firth,
        references={each.name: each.levels[each.reference] for each in predictors if each.categorical},
        squares=spec.squares,
        knots=knots,
        interactions=tuple((pair.variable, pair.by) for pair in spec.interactions),
    )
