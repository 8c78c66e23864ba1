"""Whether variables suit their use. A question is asked wherever a guess could give a wrong result."""

from collections.abc import Iterator, Mapping

import numpy as np

from engine.cohort.variable import Column
from engine.findings import Answer, Finding, Key, question, refusal
from engine.sample.levels import distinct, unknown_level
from engine.sample.roles import Use
from engine.sample.sample import Sample
from engine.study.data import VariableSettings
from engine.study.section import Where
from engine.study.study import Study
from engine.wording import level_text, listed, quoted

_KINDS = {"nominal": "Categories with no order", "ordinal": "Ordered categories", "continuous": "Amounts or counts"}


def variable_questions(study: Study, column: Column, use: Use) -> Iterator[Finding]:
    variable = column.variable
    name = variable.name
    settings = study.variables.get(name, VariableSettings())
    built = name in [derived.name for derived in study.derived] or (study.follow_up and name == study.follow_up.name)

    if use.role in ("outcome", "predictor", "covariate") and not (variable.categorical or settings.kind or built):
        values = distinct(column.values)
        few = 3 <= len(values) <= 12 and np.all(values == np.round(values))
        if column.storage == "number" and (few or settings.reference is not None):  # only categories have a reference
            message = (
                f"{quoted(name)} holds only the numbers {listed(map(level_text, values.tolist()))}. "
                "Are they codes for categories, or amounts?"
            )
            remedy = f'Under [variables] set {name} = {{ kind = "nominal" }}, "ordinal" or "continuous".'
            answers = [Answer(label, {("variables", name, "kind"): kind}) for kind, label in _KINDS.items()]
            yield question("codes-or-numbers", message, ("variables", name, "kind"), remedy, answers)

    if variable.kind == "ordinal" or use.role == "item":
        yield from order_questions(study, column)

    if column.storage == "date" and use.role in ("outcome", "time", "item"):
        message = f"{quoted(name)} holds dates, so it cannot be the {use.role}. Build follow-up time from it instead."
        yield refusal("date", message, use.key, "See [follow_up].")


def order_questions(study: Study, column: Column) -> Iterator[Finding]:
    """For a column whose order matters. Bare words have none until the study lists them."""
    name, levels = column.variable.name, column.variable.levels
    bare_text = column.storage == "text" and not column.labelled and len(levels) > 1
    if bare_text and not study.variables.get(name, VariableSettings()).levels:
        key = ("variables", name, "levels")
        message = f"{quoted(name)} holds words ({listed(levels)}). Put them in order, from lowest to highest."
        remedy = f"Under [variables] list them in order: {name} = {{ levels = [...] }}."
        orders = [levels, levels[::-1]] if len(levels) == 2 else []
        answers = [Answer(" is below ".join(order), {key: order}) for order in orders]
        yield question("level-order", message, key, remedy, answers)


def check_suitability(study: Study, sample: Sample, uses: Mapping[str, Use]) -> Iterator[Finding]:
    """Settings that name variables, checked against the rows that remain."""
    for name, use in uses.items():
        if use.role in ("predictor", "covariate") and len(sample.variables[name].levels) == 1:
            message = f"{quoted(name)} is the same for everyone, so it has no effect to estimate. Leave it out."
            yield refusal("constant-predictor", message, use.key)
    for index, amputation in enumerate(study.amputations):
        yield from _where(amputation.where, sample, ("amputations", index, "where"))
    if study.sensitivity:
        yield from _where(study.sensitivity.where, sample, ("sensitivity", "where"))


def _where(where: Where, sample: Sample, key: Key) -> Iterator[Finding]:
    for name, levels in where.items():
        if name not in sample.variables:
            yield refusal("not-categorical", f"{quoted(name)} cannot be used to pick out rows.", key)
            continue
        for level in levels if isinstance(levels, tuple) else (levels,):
            if sample.variables[name].level_index(level) is None:
                yield unknown_level(sample.variables[name], level, (*key, name))
