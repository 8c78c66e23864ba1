"""Regression, as the rest of Lacuna knows it."""

from collections.abc import Iterator

from engine.analysis.contract import AnalysisDescriptor, Workload
from engine.analysis.regression.analysis import RegressionAnalysis, RegressionFits
from engine.analysis.regression.fit import Effects, JointEffects, ModelFits
from engine.analysis.regression.overlap import check_overlap
from engine.analysis.regression.sensitivity import at_one_shift, check_sensitivity
from engine.findings import Finding
from engine.regression.registry import FAMILIES
from engine.regression.terms import AUC
from engine.sample.sample import Sample
from engine.study.regression import Regression
from engine.study.study import Study


def _settings(study: Study) -> Regression:
    assert isinstance(study.analysis, Regression)
    return study.analysis


def _check(study: Study, sample: Sample) -> Iterator[Finding]:
    if study.synthesis is None and any(method.imputes for method in study.methods):
        yield from check_overlap(sample, _settings(study), study.methods)
    if study.sensitivity is not None:
        yield from check_sensitivity(sample, _settings(study), study.sensitivity)


def _forecast(study: Study, sample: Sample) -> Workload:
    spec = _settings(study)
    terms = 1 + sum(max(len(sample.variables[name].levels) - 1, 1) for name in spec.predictors)
    passes = FAMILIES[spec.model].passes
    fit = passes * sample.size * (1e-8 + 1e-9 * terms + 5e-11 * terms**2)
    return Workload(1e-3, 1e-3 + fit, 2e-5 + fit, 0, terms, terms)


ANALYSIS = AnalysisDescriptor(
    check=_check,
    forecast=_forecast,
    set_up=RegressionAnalysis,
    fits=(RegressionFits, ModelFits, Effects, JointEffects),
    record=lambda study, analysis, frames: analysis.record,
    measures=(AUC,),
    at_one_shift=at_one_shift,
)
