"""One sample for each comparison of a focal group with its reference."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.cohort.variable import Column, Variable
from engine.findings import Answer, Log, Refusal, named, question, refusal
from engine.record.sample import Exclusion
from engine.sample import messages
from engine.sample.levels import distinct, unknown_level, with_extra_level
from engine.sample.rows import Selection
from engine.sample.sample import Sample
from engine.study.dif import Contrast, Dif
from engine.study.section import Level
from engine.wording import listed, quoted

BLANK = "(blank)"


@dataclass(frozen=True)
class Comparison:
    label: str
    name: str
    reference: str
    focal: str


def comparisons(column: Column, chosen: Level | Contrast) -> Iterator[Comparison]:
    variable = column.variable
    name, key = variable.name, ("analysis", "groups", variable.name)
    occurring = [variable.levels[int(index)] for index in distinct(column.values)]

    def found(level: Level) -> str:
        index = variable.level_index(level)
        if index is None or variable.levels[index] not in occurring:
            raise Refusal(unknown_level(replace(variable, levels=tuple(occurring)), level, key))
        return variable.levels[index]

    wanted = chosen.focal if isinstance(chosen, Contrast) else chosen
    focals = list(dict.fromkeys(map(found, wanted if isinstance(wanted, tuple) else (wanted,))))
    others = [found(chosen.reference)] if isinstance(chosen, Contrast) else [x for x in occurring if x not in focals]
    if not focals or not others or others[0] in focals:
        message = f"{quoted(name)} needs a focal level and a different reference level; it has {listed(occurring)}."
        raise Refusal(refusal("one-group", message, key))
    if len(others) > 1:
        message = (
            f"{quoted(name)} has {len(occurring)} levels. With which should {quoted(focals[0])} be compared? "
            "Rows with any other level are left out."
        )
        remedy = f'Write {name} = {{ focal = "{focals[0]}", reference = "{others[0]}" }}.'
        answers = [Answer(f"With {other}", {key: Contrast(focal=focals[0], reference=other)}) for other in others[:8]]
        raise Refusal(question("reference-level", message, key, remedy, answers))
    for focal in focals:
        yield Comparison(name if len(focals) == 1 else f"{name}={focal}", name, others[0], focal)


def comparison_sample(whole: Sample, comparison: Comparison, spec: Dif, log: Log) -> tuple[Sample, list[Exclusion]]:
    name, key = comparison.name, ("analysis", "groups", comparison.name)
    variable = whole.variables[name]
    pair = [variable.levels.index(level) for level in (comparison.reference, comparison.focal)]
    group = Column(variable, whole.columns[name]).with_levels(pair)
    selection = Selection(np.arange(whole.size), log, comparison.label)
    selection.exclude(whole.missing(name), messages.VALUE_MISSING(key, variable=named(name)))
    reason = messages.OTHER_LEVEL(key, variable=named(name), reference=comparison.reference, focal=comparison.focal)
    selection.exclude(np.isnan(group.values[selection.rows]), reason)

    sample = replace(whole, columns={**whole.columns, name: group.values}, group=name).take(selection.rows)
    variables: dict[str, Variable] = {**sample.variables, name: replace(group.variable, kind="binary", reference=0)}
    columns = dict(sample.columns)
    for other in spec.groups:
        if (blank := sample.missing(other)).any():
            columns[other] = np.where(blank, len(variables[other].levels), columns[other])
            variables[other] = with_extra_level(variables[other], BLANK)
    return replace(sample, variables=variables, columns=columns), selection.exclusions
