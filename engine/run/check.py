"""Everything that can be said about a study before it runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from engine.analysis.contract import analysis_descriptor
from engine.cohort.cohort import Cohort
from engine.findings import Answer, Finding, Key, Log, refusal
from engine.imputation.registry import descriptor
from engine.run import messages
from engine.run.memory import check_memory
from engine.run.plan import Plan, can_shift
from engine.sample.columns import logged
from engine.sample.prepare import Prepared, check_sample
from engine.sample.sample import Sample
from engine.sample.sharing import shared_samples
from engine.study.methods import IMPUTING, MODELS_FOR, Sensitivity
from engine.study.rules import among, check_several, removal
from engine.study.study import AnyAnalysis, Study
from engine.wording import did_you_mean, listed, quoted


class Checked(NamedTuple):
    findings: list[Finding]
    shared: list[Prepared]  # one for each set of imputations, once all can be made, even if a later stage objects


def check_study(study: Study, cohort: Cohort, *, on_cluster: bool = False) -> Checked:
    findings = list(check_several(study))
    if findings:
        return Checked(findings, [])
    alone = []
    for spec in study.analyses:
        prepared, found = check_sample(study.only(spec), cohort)
        findings += _located(found, study, spec)
        if prepared:
            alone.append(prepared)
    shared = shared_samples(alone) if len(alone) == len(study.analyses) else []
    findings += _check_methods(study, [prepared.whole for prepared in shared])
    for index, prepared in enumerate(shared):
        if study.sensitivity and not _has_values_to_shift(study.sensitivity, prepared.whole):
            # Of several analyses, some may not impute the variable that is shifted.
            prepared = replace(prepared, study=prepared.study.model_copy(update={"sensitivity": None}))
        kept = list(prepared.findings)
        for spec in prepared.study.analyses:
            found = _check_stages(prepared.study.only(spec), prepared)
            kept += found
            findings += _located(found, study, spec)
        shared[index] = replace(prepared, findings=tuple(dict.fromkeys(kept)))
    if not any(finding.blocks for finding in findings):
        findings += check_memory([Plan(each.study, each.samples) for each in shared], on_cluster=on_cluster)
    return Checked(list(dict.fromkeys(findings)), shared)


def _check_stages(study: Study, prepared: Prepared) -> list[Finding]:
    """For a study of one analysis."""
    log, check = Log(), analysis_descriptor(study.analysis.kind).check
    for sample in prepared.samples.values():
        log += check(study, sample)
    if study.synthesis is not None:
        from engine.simulation.synthesis.synthesiser import synthesiser_for

        with logged(log):
            synthesiser_for(study, prepared.whole, Log())
    if study.amputations:
        from engine.simulation.amputation import check_amputations

        log += check_amputations(study, prepared)
    elif study.synthesis is None and study.repetitions > 1:
        log.append(messages.REPETITIONS_IGNORED(("repetitions",)))
    return log


def _located(findings: list[Finding], study: Study, spec: AnyAnalysis) -> list[Finding]:
    """Findings on one of several analyses, with keys, answers and words that say which."""
    if len(study.analyses) == 1:
        return findings

    def placed(key: Key) -> Key:
        return ("analysis", study.analyses.index(spec), *key[1:]) if key[:1] == ("analysis",) else key

    located = []
    for finding in findings:
        answers = tuple(
            Answer(answer.label, {placed(key): value for key, value in answer.changes.items()})
            for answer in finding.answers
        )
        finding = replace(finding, answers=answers)
        if finding.key[:1] == ("analysis",) or finding.key == ("sensitivity", "term"):
            wording = messages.introduced(f"In {quoted(spec.label)}: ", finding)
            finding = replace(finding, key=placed(finding.key), message=wording.text(), wording=wording)
        located.append(finding)
    return located


def _check_methods(study: Study, samples: Sequence[Sample]) -> Iterator[Finding]:
    """With no samples, as much as the settings show. A variable need only be imputed in one of them."""
    for index, method in enumerate(study.methods):
        key = ("methods", index)
        if method.imputes and descriptor(method.kind).needs_sites:
            yield from _sites(descriptor(method.kind).title, study.data.site_column, samples, key)
        if samples:
            yield from _models(getattr(method, "models", {}), samples, (*key, "models"))
    if study.sensitivity and study.task == "cohort":
        yield from _sensitivity(study, study.sensitivity, samples)


def _has_values_to_shift(spec: Sensitivity, sample: Sample) -> bool:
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
    if samples and not any(_has_values_to_shift(spec, sample) for sample in samples):
        message = f"{quoted(spec.variable)} has no imputed values to shift{' in those rows' if spec.where else ''}."
        yield refusal("nothing-to-shift", message, ("sensitivity", "variable"))
