"""Regression, as the rest of Lacuna knows it."""

from collections.abc import Iterator

from engine.analysis.contract import AnalysisDescriptor, Workload
from engine.analysis.regression.analysis import RegressionAnalysis, RegressionFits
from engine.analysis.regression.fit import Effects, JointEffects, ModelFits
from engine.analysis.regression.overlap import check_overlap
from engine.findings import Answer, Finding, refusal
from engine.regression.registry import FAMILIES
from engine.regression.terms import AUC
from engine.sample.sample import Sample
from engine.study.methods import Sensitivity
from engine.study.regression import Regression
from engine.study.study import Study
from engine.tables import Tables
from engine.tables.regression import TermRow
from engine.wording import listed, quoted


def _settings(study: Study) -> Regression:
    assert isinstance(study.analysis, Regression)
    return study.analysis


def _check(study: Study, sample: Sample) -> Iterator[Finding]:
    if study.synthesis is None and any(method.imputes for method in study.methods):
        yield from check_overlap(sample, _settings(study), study.methods)
    if study.sensitivity is not None:
        yield from check_sensitivity(sample, _settings(study), study.sensitivity)


def check_sensitivity(sample: Sample, spec: Regression, sensitivity: Sensitivity) -> list[Finding]:
    terms, key = sample.analysis_model(spec).design.names, ("sensitivity", "term")
    if not sensitivity.term or sensitivity.term in terms:
        return []
    named = listed(map(quoted, terms), most=len(terms))
    message = f"The model has no term {quoted(sensitivity.term)}. Its terms are {named}."
    return [refusal("sensitivity-term", message, key, answers=[Answer("Follow the exposure", {key: None})])]


def _forecast(study: Study, sample: Sample) -> Workload:
    spec = _settings(study)
    terms = 1 + sum(max(len(sample.variables[name].levels) - 1, 1) for name in spec.predictors)
    passes = FAMILIES[spec.model].passes
    fit = passes * sample.size * (1e-8 + 1e-9 * terms + 5e-11 * terms**2)
    return Workload(1e-3, 1e-3 + fit, 2e-5 + fit, 0, terms, terms)


def _watched_term(study: Study, described: Tables) -> str:
    """The exposure's first term. No single term of a curve has a conclusion to change, so a curve comes last."""
    spec, shifted = _settings(study), study.sensitivity and study.sensitivity.variable
    exposure, curved = spec.exposure or spec.predictors[0], {*spec.squares, *spec.splines}

    def rank(term: TermRow) -> tuple[bool, ...]:
        return term["variable"] in curved, term["variable"] != exposure, term["variable"] != shifted

    terms = [term for term in described["terms"] if term["role"] in ("linear", "level")]
    return min(terms, key=rank)["term"] if terms else exposure


ANALYSIS = AnalysisDescriptor(
    check=_check,
    forecast=_forecast,
    set_up=RegressionAnalysis,
    fits=(RegressionFits, ModelFits, Effects, JointEffects),
    record=lambda study, analysis, frames: analysis.record,
    measures=(AUC,),
    watched_term=_watched_term,
)
