"""One sample for each comparison of a focal group with its reference."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.cohort.variable import Column
from engine.findings import Answer, Key, Refusal, named, question, refusal
from engine.sample import messages
from engine.sample.levels import distinct, unknown_level, with_extra_level
from engine.sample.rows import Selection
from engine.sample.sample import Sample
from engine.study.dif import Contrast, Dif
from engine.study.section import Level
from engine.wording import listed, quoted

BLANK = "(blank)"


def comparison_samples(whole: Sample, column: Column, spec: Dif, selection: Selection) -> Iterator[tuple[str, Sample]]:
    """Those of one grouping variable, each with its label. `selection` is told of the rows that they leave out."""
    name, key = column.variable.name, ("analysis", "groups", column.variable.name)
    reference, focals = _compared_levels(column, spec.groups[name], key)
    variable = whole.variables[name]
    for focal in focals:
        label = name if len(focals) == 1 else f"{name}={focal}"
        pair = [variable.levels.index(level) for level in (reference, focal)]
        group = Column(variable, whole.columns[name]).with_levels(pair)
        own = replace(selection, rows=np.arange(whole.size), group=label)
        own.exclude(whole.missing(name), messages.VALUE_MISSING(key, variable=named(name)))
        other_level = messages.OTHER_LEVEL(key, variable=named(name), reference=reference, focal=focal)
        own.exclude(np.isnan(group.values[own.rows]), other_level)

        sample = replace(whole, columns={**whole.columns, name: group.values}, group=name).take(own.rows)
        variables = {**sample.variables, name: replace(group.variable, kind="binary", reference=0)}
        columns = dict(sample.columns)
        for other in spec.groups:
            if (blank := sample.missing(other)).any():
                columns[other] = np.where(blank, len(variables[other].levels), columns[other])
                variables[other] = with_extra_level(variables[other], BLANK)
        yield label, replace(sample, variables=variables, columns=columns)


def _compared_levels(column: Column, chosen: Level | Contrast, key: Key) -> tuple[str, list[str]]:
    """The reference, and the focal levels."""
    variable, name = column.variable, column.variable.name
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
    return others[0], focals
