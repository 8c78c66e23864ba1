"""What a regression puts in the report."""

from engine.record.regression import RegressionRecord
from engine.report.document import AnalysisParts, Section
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
    methods = list(regression_paragraphs(model))
    if results.record.synthesis:
        sections = [
            Section("Performance of the methods", tuple(simulation_blocks(model))),
            Section("The synthetic data beside the observed", tuple(synthetic_blocks(results, labels))),
        ]
        return AnalysisParts(list(summary.simulation_findings(model)), [], sections, methods)
    estimates, meta = tuple(estimate_blocks(model)), Section("Meta-analysis over sites", tuple(meta_blocks(model)))
    if results.record.amputations:
        stress, before = StressTest(results, labels, model.own_scale), "Regression before any value was removed"
        sections = [Section(before, estimates), stress.section(stress_blocks(model, stress)), meta]
        return AnalysisParts(list(stress_findings(model, stress)), [], sections, methods)
    findings, doubts = list(summary.regression_findings(model)), list(summary.imputed_key_variables(model))
    for sentence, tips in tipping_sentences(model):
        (doubts if tips else findings).append(sentence)
    sensitivity = Section("Sensitivity to values missing not at random", tuple(sensitivity_blocks(model)))
    return AnalysisParts(findings, doubts, [Section("Regression", estimates), meta, sensitivity], methods)
