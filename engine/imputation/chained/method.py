"""Multiple imputation by chained equations. MICE and CQI differ only in the steps of the cycle."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Mask
from engine.findings import Log, Refusal, note, refusal
from engine.imputation.chained.plan import choose_models
from engine.imputation.chained.sampler import Chains, Filled, blank
from engine.imputation.contract import Request, Seconds
from engine.models.patterns import collapse
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.methods import Chained, ImputationModel, Mice, Sensitivity
from engine.wording import listed, quoted

FEWEST_IN_STRATUM = 10  # observed values; with fewer, a variable is imputed from all strata together


def forecast(sample: Sample, gaps: Mapping[str, int], method: Chained) -> Seconds:
    models, width = method.models if isinstance(method, Mice) else {}, sample.width

    def visit(name: str) -> float:
        variable, model = sample.variables[name], models.get(name)
        if model in ("pmm", "normal") or not variable.categorical:
            return 1e-5 + sample.size * (1.5e-8 + 5e-10 * width)
        columns = max(len(variable.levels) - 1, 1)
        equations = columns if model == "multinomial" or variable.kind == "nominal" else 1
        return 5e-5 + sample.size * (8e-8 * columns + 6e-11 * (width * equations) ** 2)

    start, cells, cycle = 1e-3 + 2e-8 * sample.size * width, sum(gaps.values()), sum(map(visit, gaps))
    if len(gaps) == 1:
        return Seconds(start + 3 * cycle, 1e-7 * cells)
    return Seconds(start + 1.5e-4 * len(gaps) * method.iterations, method.iterations * (cycle + 5e-8 * cells))


def draw(request: Request, method: Chained) -> Completed:
    sample, count, rng, log, sensitivity = request
    models = choose_models(sample, method)
    if sensitivity and models.get(name := sensitivity.variable) == "pmm" and sample.variables[name].categorical:
        message = f"Matching gives {quoted(name)} no log odds to shift. Impute it with its default model."
        raise Refusal(refusal("sensitivity-model", message, ("sensitivity", "variable")))
    if sample.strata:
        filled = _within_strata(sample, method, models, count, rng, log, sensitivity)
    else:
        filled = Chains(sample, method, models, count, log, sensitivity).run(rng)
    traces = {}
    for name, sums in filled.sums.items():
        mean, square = np.moveaxis(sums[..., :2] / sums[..., 2:], -1, 0)
        traces[name] = np.stack([mean, np.sqrt(np.maximum(square - mean**2, 0))], axis=-1)
    completed = Completed(sample, count, filled.draws, imputed=True, traces=traces)
    if sensitivity is None:
        return completed
    # If the variable has no gaps, every shift gives the main result.
    name, chosen = sensitivity.variable, sample.matching(sensitivity.where)[sample.missing(sensitivity.variable)]
    shifted = [
        {name: np.where(chosen, filled.shifted[shift], filled.draws[name])} if name in filled.draws else {}
        for shift in sensitivity.shifts
    ]
    return replace(completed, shifted=tuple(replace(completed, draws=filled.draws | s, traces={}) for s in shifted))


def _within_strata(
    sample: Sample,
    method: Chained,
    models: Mapping[str, ImputationModel],
    count: int,
    rng: np.random.Generator,
    log: Log,
    sensitivity: Sensitivity | None,
) -> Filled:
    filled, together = blank(sample, list(models), count, sensitivity), None

    def copy(source: Filled, name: str, rows: Mask, *, whole: bool) -> None:
        cells = rows[sample.missing(name)]
        taken = cells if whole else slice(None)
        filled.draws[name][:, cells] = source.draws[name][:, taken]
        if sensitivity is not None and name == sensitivity.variable:
            for shift, shifted in filled.shifted.items():
                shifted[:, cells] = source.shifted[shift][:, taken]

    strata = collapse([sample.columns[name] for name in sample.strata], sample.size)
    for index, row in enumerate(strata.rows):
        rows = strata.index == index
        part, notes = sample.take(rows), Log()
        incomplete = [name for name in models if part.missing(name).any()]
        own = {name: models[name] for name in incomplete if part.observed(name).sum() >= FEWEST_IN_STRATUM}
        drawn = Chains(part, method, own, count, notes, sensitivity).run(rng)
        for name in own:
            copy(drawn, name, rows, whole=False)
        for name, sums in drawn.sums.items():
            filled.sums[name] = filled.sums.get(name, 0) + sums
        if borrowed := [name for name in incomplete if name not in own]:
            together = together or Chains(sample, method, models, count, log, sensitivity).run(rng)
            for name in borrowed:
                copy(together, name, rows, whole=True)
            message = (
                f"Too few values of {listed(map(quoted, borrowed))} were observed to impute from these rows alone, "
                "so all rows were used. That can dilute an interaction."
            )
            notes.append(note("stratum-too-small", message))
        levels = (sample.variables[name].levels[int(sample.columns[name][row])] for name in sample.strata)
        place = listed(f"{quoted(name)} is {quoted(level)}" for name, level in zip(sample.strata, levels, strict=True))
        log += [replace(finding, message=f"Where {place}: {finding.message}") for finding in notes]
    return filled
