"""Everything that can be said about a study before it runs."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from engine.analysis.contract import analysis_descriptor
from engine.findings import Answer, Finding, Key, Log
from engine.run import messages
from engine.run.check_methods import check_methods, has_values_to_shift
from engine.run.memory import check_memory
from engine.run.plan import Plan
from engine.sample.columns import logged
from engine.sample.prepare import Prepared, check_sample
from engine.sample.sharing import shared_samples
from engine.study.rules import check_several
from engine.study.study import AnyAnalysis, Study
from engine.wording import quoted

if TYPE_CHECKING:
    from engine.cohort.cohort import Cohort


class Checked(NamedTuple):
    findings: list[Finding]
    shared: list[Prepared]  # one for each set of imputations, once all can be made, even if a later stage objects

    @property
    def prepared(self) -> Prepared | None:
        """The samples of the first analysis."""
        return self.shared[0] if self.shared else None


def check_study(study: Study, cohort: "Cohort", *, on_cluster: bool = False) -> Checked:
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
    findings += check_methods(study, [prepared.whole for prepared in shared])
    for index, prepared in enumerate(shared):
        prepared = _with_sensitivity_if_any(prepared)
        kept = list(prepared.findings)
        for spec in prepared.study.analyses:
            found = _check_stages(prepared.study.only(spec), prepared)
            kept += found
            findings += _located(found, study, spec)
        shared[index] = replace(prepared, findings=tuple(dict.fromkeys(kept)))
    if not any(finding.blocks for finding in findings):
        findings += check_memory([Plan(each.study, each.samples) for each in shared], on_cluster=on_cluster)
    return Checked(list(dict.fromkeys(findings)), shared)


def _with_sensitivity_if_any(prepared: Prepared) -> Prepared:
    """Of several analyses, some may not impute the variable that is shifted."""
    study = prepared.study
    if study.sensitivity is None or has_values_to_shift(study.sensitivity, prepared.whole):
        return prepared
    return replace(prepared, study=study.model_copy(update={"sensitivity": None}))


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
