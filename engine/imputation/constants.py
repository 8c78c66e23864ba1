"""A variable whose observed values are all the same needs no model."""

from engine.arrays import Mask
from engine.findings import Log, named
from engine.imputation import messages
from engine.sample.sample import Sample
from engine.wording import level_text


def constant_value(sample: Sample, name: str, observed: Mask, log: Log) -> float | None:
    known, variable = sample.columns[name][observed], sample.variables[name]
    if known.min() < known.max():
        return None
    value = float(known[0])
    text = variable.levels[int(value)] if variable.categorical else level_text(value)
    log.append(messages.CONSTANT_FILLED(variable=named(name), value=text))
    return value
