"""What a regression puts in the report."""

from collections.abc import Iterable

from engine.record.regression import RegressionRecord
from engine.report.document import AnalysisParts, Block
from engine.report.labels import Labels
from engine.report.regression import summary
from engine.report.regression.estimates import estimate_blocks
from engine.report.regression.meta import meta_blocks
from engine.report.regression.methods import regression_paragraphs
from engine.report.regression.model import Model
from engine.report.regression.sensitivity import sensitivity_blocks, tipping_sentences
from engine.report.regression.simulation import simulation_blocks
from engine.report.regression.stress import stress_blocks, stress_findings
from engine.report.regression.synthetic import synthetic_blocks
from engine.report.sections.stress import StressTest
from engine.results import Results


def regression_parts(results: Results, labels: Labels, record: RegressionRecord) -> AnalysisParts:
    model = Model(results, labels, record)
    sections: dict[str, Iterable[Block]] = {}
    findings, doubts = list[str](), list[str]()
    if results.record.synthesis:
        findings += summary.simulation_findings(model)
        sections["Performance of the methods"] = simulation_blocks(model)
        sections["The synthetic data beside the observed"] = synthetic_blocks(results, labels)
    elif results.record.amputations:
        stress = StressTest(results, labels, model.own_scale)
        findings += stress_findings(model, stress)
        sections["Regression before any value was removed"] = estimate_blocks(model)
        sections |= stress.section(stress_blocks(model, stress))
        sections["Meta-analysis over sites"] = meta_blocks(model)
    else:
        findings += summary.regression_findings(model)
        doubts += summary.imputed_key_variables(model)
        for sentence, tips in tipping_sentences(model):
            (doubts if tips else findings).append(sentence)
        sections = {"Regression": estimate_blocks(model), "Meta-analysis over sites": meta_blocks(model)}
        sections["Sensitivity to values missing not at random"] = sensitivity_blocks(model)
    return AnalysisParts(findings, doubts, sections, list(regression_paragraphs(model)))
