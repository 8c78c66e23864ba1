"""Multiple imputation by chained equations. MICE and CQI differ only in the steps of the cycle."""

from collections.abc import Mapping

from engine.findings import Refusal, named
from engine.imputation import messages
from engine.imputation.chained.plan import choose_models
from engine.imputation.chained.sampler import Chains
from engine.imputation.contract import Request, Seconds
from engine.imputation.strata import within_strata
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.study.methods import Chained, Mice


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
    sample, models = request.sample, choose_models(request.sample, method)
    name = request.sensitivity.variable if request.sensitivity else ""
    if models.get(name) == "pmm" and sample.variables[name].categorical:
        raise Refusal(messages.MATCHED_LEVELS(("sensitivity", "variable"), variable=named(name)))
    return within_strata(request, lambda part: Chains(part, method, models).run())
