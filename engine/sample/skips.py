"""Skip rules: telling "does not apply" from "missing"."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.cohort.variable import Column, Variable
from engine.findings import Key, Refusal, named, refusal
from engine.sample import messages
from engine.sample.conditions import check_condition, condition_text, holds
from engine.sample.levels import unknown_level, with_extra_level
from engine.sample.lookup import Columns, find
from engine.sample.sample import SkipRule
from engine.study.preparation import Skip
from engine.wording import counted, level_text, quoted

DOES_NOT_APPLY = "does not apply"


def skip_rule(spec: Skip, variable: Variable, gate: Variable) -> SkipRule:
    if variable.categorical:
        otherwise = variable.level_index(DOES_NOT_APPLY if spec.otherwise is None else spec.otherwise)
    else:
        otherwise = None if isinstance(spec.otherwise, str) else spec.otherwise or 0  # type: ignore[assignment]
    return SkipRule(variable.name, gate.name, holds(spec.only_if, gate), np.nan if otherwise is None else otherwise)


def apply_skip(spec: Skip, columns: Columns, key: Key) -> tuple[Column, Column]:
    """The variable, filled in where it does not apply, and its gate, filled in where the variable settles it."""
    column = find(columns, spec.variable, (*key, "variable"))
    gate = find(columns, spec.only_if.variable, (*key, "only_if", "variable"))
    check_condition(spec.only_if, gate, (*key, "only_if"))
    variable = column.variable
    if variable.categorical and spec.otherwise is None and DOES_NOT_APPLY not in variable.levels:
        variable = with_extra_level(variable, DOES_NOT_APPLY)
    rule = skip_rule(spec, variable, gate.variable)
    if np.isnan(rule.otherwise):
        if variable.categorical:
            raise Refusal(unknown_level(variable, spec.otherwise or "", (*key, "otherwise")))
        message = f"{quoted(variable.name)} holds numbers, so it needs a number where it does not apply."
        raise Refusal(refusal("skip", message, (*key, "otherwise")))

    gate = _settled_gate(gate, column, rule, key)
    skipped = ~rule.applies(gate.values) & ~np.isnan(gate.values)
    value = quoted(variable.levels[int(rule.otherwise)]) if variable.categorical else level_text(rule.otherwise)
    words: dict[str, Any] = {
        "variable": named(variable.name),
        "gate": named(gate.variable.name),
        "test": condition_text(spec.only_if, gate.variable),
        "value": value,
    }
    findings = [*column.findings, *gate.findings, messages.SKIP(key, **words)]
    if conflicts := int(np.sum(skipped & ~np.isnan(column.values) & (column.values != rule.otherwise))):
        findings.append(messages.SKIP_CONFLICT(key, rows=counted(conflicts, "row"), **words))
    values = np.where(skipped, rule.otherwise, column.values)
    return replace(column, variable=variable, values=values, findings=tuple(findings)), gate


def _settled_gate(gate: Column, column: Column, rule: SkipRule, key: Key) -> Column:
    """Whoever gives cigarettes a day is a smoker, even if that question was left blank."""
    levels = np.arange(len(gate.variable.levels), dtype=float)
    opens = rule.applies(levels)
    blank, at_otherwise = np.isnan(gate.values), column.values == rule.otherwise
    values = gate.values.copy()
    if opens.sum() == 1:
        values[blank & ~np.isnan(column.values) & ~at_otherwise] = levels[opens][0]
    if (~opens).sum() == 1 and not np.any(at_otherwise & rule.applies(gate.values)):
        values[blank & at_otherwise] = levels[~opens][0]
    if not (settled := int(np.sum(blank & ~np.isnan(values)))):
        return gate
    told = messages.SKIP_GATE(key, rows=counted(settled, "row"), gate=named(rule.gate), variable=named(rule.name))
    return replace(gate, values=values, findings=(*gate.findings, *column.findings, told))
