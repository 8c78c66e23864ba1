"""Multiple imputation by chained equations. MICE and CQI differ only in the steps of the cycle."""

from collections.abc import Mapping
from dataclasses import replace

from engine.findings import Refusal, named
from engine.imputation import messages
from engine.imputation.chained.plan import choose_models, predictors_drawn_apart, with_products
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
    if method.compatible and sample.model:
        drawn = [name for name in gaps if name not in models and name not in sample.auxiliaries]
        cycle += sum(2e-4 + 3e-7 * gaps[name] for name in drawn) + bool(drawn) * sample.size * (5e-8 + 5e-9 * width)
        start += 1e-3 * len(drawn) * method.iterations
    else:
        drawn = []
    if len(gaps) == 1 and not drawn:
        return Seconds(start + 3 * cycle, 1e-7 * cells)
    return Seconds(start + 1.5e-4 * len(gaps) * method.iterations, method.iterations * (cycle + 5e-8 * cells))


def draw(request: Request, method: Chained) -> Completed:
    sample, models = request.sample, choose_models(request.sample, method)
    name = request.sensitivity.variable if request.sensitivity else ""
    if models.get(name) == "pmm" and sample.variables[name].categorical:
        raise Refusal(messages.MATCHED_LEVELS(("sensitivity", "variable"), variable=named(name)))
    if method.compatible and not predictors_drawn_apart(sample, method):
        completed = Chains(request._replace(sample=with_products(sample)), method, models).run()
        shifted = tuple(replace(each, sample=sample) for each in completed.shifted)
        return replace(completed, sample=sample, shifted=shifted)
    return within_strata(request, lambda part: Chains(part, method, models).run())
