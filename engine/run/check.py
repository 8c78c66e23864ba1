"""Everything that can be said about a study before it runs."""

from typing import TYPE_CHECKING, NamedTuple

from engine.findings import Finding, Log, Refusal, note
from engine.run.memory import check_memory
from engine.run.plan import Plan
from engine.sample.prepare import Prepared, check_sample
from engine.study.dif import Dif
from engine.study.study import Study

if TYPE_CHECKING:
    from engine.cohort.cohort import Cohort


class Checked(NamedTuple):
    findings: list[Finding]
    prepared: Prepared | None  # present once the sample can be made, even if a later stage objects


def check_study(study: Study, cohort: "Cohort", *, on_cluster: bool = False) -> Checked:
    prepared, findings = check_sample(study, cohort)
    findings = list(findings)
    if prepared is not None:
        findings += _check_analysis(study, prepared)
        if study.amputations:
            from engine.simulation.amputation import check_amputations

            findings += check_amputations(study, prepared)
        elif study.synthesis is None and study.repetitions > 1:
            message = "The study is run once: repetitions apply only where values are removed or data are synthesised."
            findings.append(note("repetitions-ignored", message, ("repetitions",)))
        if not any(finding.blocks for finding in findings):
            findings += check_memory(Plan(study, prepared.samples), on_cluster=on_cluster)
    return Checked(list(dict.fromkeys(findings)), prepared)


def _check_analysis(study: Study, prepared: Prepared) -> list[Finding]:
    spec = study.analysis
    if isinstance(spec, Dif):
        from engine.analysis.dif.checks import check_dif

        return [finding for sample in prepared.samples.values() for finding in check_dif(sample, spec)]
    if study.synthesis is not None:
        from engine.simulation.synthesis.synthesiser import Synthesiser

        try:
            Synthesiser(prepared.samples[""], spec, study.synthesis, Log())
        except Refusal as refused:
            return list(refused.findings)
    findings = []
    if study.synthesis is None and any(method.kind != "none" for method in study.methods):
        from engine.analysis.regression.overlap import check_overlap

        findings += check_overlap(prepared.samples[""], spec, study.methods)
    if study.sensitivity is not None:
        from engine.analysis.regression.advice import check_sensitivity

        findings += check_sensitivity(prepared.samples[""], spec, study.sensitivity)
    return findings
