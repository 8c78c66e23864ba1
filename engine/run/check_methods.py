"""Whether the imputation methods, and a sensitivity analysis, suit the study and its samples."""

from collections.abc import Iterator, Mapping, Sequence

from engine.findings import Answer, Finding, Key, refusal
from engine.imputation.registry import descriptor
from engine.run.plan import can_shift
from engine.sample.sample import Sample
from engine.study.methods import IMPUTING, MODELS_FOR, Sensitivity
from engine.study.rules import among, removal
from engine.study.study import Study
from engine.wording import did_you_mean, listed, quoted


def check_methods(study: Study, samples: Sequence[Sample]) -> Iterator[Finding]:
    """With no samples, as much as the settings show. A variable need only be imputed in one of them."""
    for index, method in enumerate(study.methods):
        key = ("methods", index)
        if method.imputes and descriptor(method.kind).needs_sites:
            yield from _sites(descriptor(method.kind).title, study.data.site_column, samples, key)
        if samples:
            yield from _models(getattr(method, "models", {}), samples, (*key, "models"))
    if study.sensitivity and study.task == "cohort":
        yield from _sensitivity(study, study.sensitivity, samples)


def has_values_to_shift(spec: Sensitivity, sample: Sample) -> bool:
    return spec.variable in sample.imputed and bool((sample.missing(spec.variable) & sample.matching(spec.where)).any())


def _sites(title: str, site: str | None, samples: Sequence[Sample], key: Key) -> Iterator[Finding]:
    if not site:
        message = f"{title} borrows from other sites, so it needs the site column."
        yield refusal("no-site", message, key, "Set data.site.", [removal(*key)])
    elif any(len(sample.variables[site].levels) < 2 for sample in samples):
        message = f"{title} needs two or more sites; {quoted(site)} names one."
        yield refusal("one-site", message, key, answers=[Answer("Leave this method out", {key: None})])


def _models(models: Mapping[str, str], samples: Sequence[Sample], key: Key) -> Iterator[Finding]:
    imputed = {name: sample.variables[name] for sample in samples for name in sample.imputed}
    for name, model in models.items():
        forget = [Answer("Use the default", {(*key, name): None})]
        if name not in imputed:
            message = f"{quoted(name)} is not imputed in this study.{did_you_mean(name, imputed)}"
            yield refusal("model-variable", message, (*key, name), answers=forget)
        elif model not in (suitable := MODELS_FOR[kind := imputed[name].kind]):
            message = f"{quoted(name)} is {kind}, so its model must be {listed(suitable, 'or')}, not {model}."
            yield refusal("model-kind", message, (*key, name), answers=forget)


def _sensitivity(study: Study, spec: Sensitivity, samples: Sequence[Sample]) -> Iterator[Finding]:
    able = [method.label for method in study.methods if can_shift(method)]
    if not able:
        kinds = [descriptor(kind).short for kind in IMPUTING if descriptor(kind).shifts]
        message = f"Shifting imputed values needs {listed(kinds, 'or')} among the methods."
        yield refusal("sensitivity", message, ("sensitivity",), answers=[removal("sensitivity")])
    elif spec.method:
        yield from among([spec.method], able, "methods whose values can be shifted", ("sensitivity", "method"))
    if samples and not any(has_values_to_shift(spec, sample) for sample in samples):
        message = f"{quoted(spec.variable)} has no imputed values to shift{' in those rows' if spec.where else ''}."
        yield refusal("nothing-to-shift", message, ("sensitivity", "variable"))
