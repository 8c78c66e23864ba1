"""Complete synthetic copies of a sample, whose outcome follows the analysis model with known coefficients."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.analysis.regression.rows import site_rows
from engine.arrays import Floats
from engine.findings import Finding, Log, Refusal, named, refusal
from engine.record.synthesis import SynthesisRecord
from engine.sample.sample import Sample
from engine.simulation import messages
from engine.simulation.synthesis.copula import fit_copulas
from engine.simulation.synthesis.tables import correlation_rows, share_rows
from engine.simulation.synthesis.truth import COEFFICIENTS, true_model
from engine.study.regression import Regression
from engine.study.simulation import Synthesis
from engine.study.study import Study
from engine.tables import Tables
from engine.wording import listed, quoted

KEY = ("synthesis",)
ROWS_TO_COMPARE = 50_000
MOST_COPIES_TO_COMPARE = 20


class Synthesiser:
    """Predictors and auxiliaries come from each site's copula; whatever is derived from them is computed afresh."""

    def __init__(self, sample: Sample, spec: Regression, synthesis: Synthesis, log: Log) -> None:
        self.model = model = sample.analysis_model(spec)
        self.outcome, self.time = spec.outcome, spec.time
        self.truth, dispersion = true_model(sample, model, synthesis.coefficients)
        self.point = np.linalg.solve(model.design.to_terms, list(self.truth.values()))

        self.rows = np.arange(sample.size)
        self.sample = _with_free_outcome(sample.take(np.concatenate(site_rows(sample, self.rows))))
        self.sites = site_rows(self.sample, self.rows)
        self.site_names = sample.variables[sample.site].levels if sample.site else ("",)
        made = {self.outcome, sample.site, self.time if model.family.time == "needed" else None}
        made |= {derivation.name for derivation in self.sample.derivations}
        self.copied = [name for name in sample.columns if name not in made and sample.observed(name).any()]
        known = [np.where(self.sample.observed(name), self.sample.columns[name], np.nan) for name in self.copied]
        observed = np.reshape(known, (-1, sample.size))
        latent = synthesis.correlations == "latent"
        self.copulas = fit_copulas([observed[:, rows] for rows in self.sites], latent=latent)

        complete = np.isfinite([self.sample.columns[name] for name in model.inputs]).all(axis=0)
        linear = np.where(complete, self._linear(self.sample), np.nan)
        self.distribution = model.family.true_distribution(model.response(self.sample.columns), linear, dispersion)
        estimable = np.isfinite(dispersion) if model.family.has_dispersion else complete.any()
        log += self._check_outcome(bool(estimable))
        borrowed = list(self._borrowed(observed))
        log += [*borrowed, *self._notes()]
        typed = synthesis.coefficients is not None
        self.record = SynthesisRecord(synthesis.correlations, sample.site is not None, typed, bool(borrowed))

    def draw(self, rng: np.random.Generator) -> Sample:
        copy, distribution = self._predictors(rng), self.distribution
        if self.time in self.copied:
            distribution = replace(distribution, response=self.model.response(copy.columns))
        outcome, time = distribution.simulate(self._linear(copy), self.rows, rng)
        if not distribution.binary:
            variable = replace(copy.variables[self.outcome], kind="continuous")
            copy = replace(copy, variables={**copy.variables, self.outcome: variable})
        followed = {} if time is None else {str(self.time): time[0]}
        return copy.with_columns({self.outcome: outcome[0], **followed})

    def describe(self, rng: np.random.Generator) -> Tables:
        names = [name for name in (*self.model.spec.predictors, self.outcome, self.time) if name]
        copies = [self.draw(rng) for _ in range(min(1 + ROWS_TO_COMPARE // self.sample.size, MOST_COPIES_TO_COMPARE))]
        variables = [copies[0].variables[name] for name in names]
        source = "typed" if self.record.typed else "estimated"
        tables: Tables = {
            "truth": [{"term": term, "value": value, "source": source} for term, value in self.truth.items()],
            "synthetic_shares": [],
            "synthetic_correlations": [],
        }
        for site, rows in zip(self.site_names, self.sites, strict=True):
            observed = np.array([self.sample.columns[name][rows] for name in names])
            synthetic = np.hstack([[copy.columns[name][rows] for name in names] for copy in copies])
            tables["synthetic_shares"] += share_rows(site, variables, observed, synthetic)
            tables["synthetic_correlations"] += correlation_rows(site, names, observed, synthetic)
        return tables

    def _predictors(self, rng: np.random.Generator) -> Sample:
        drawn = [copula.draw(len(rows), rng) for copula, rows in zip(self.copulas, self.sites, strict=True)]
        columns = map(np.concatenate, zip(*drawn, strict=True))
        copy = self.sample.with_columns(dict(zip(self.copied, columns, strict=True)))
        for rule in copy.skips:
            asked = rule.applies(copy.columns[rule.gate])
            copy = copy.with_columns({rule.name: np.where(asked, copy.columns[rule.name], rule.otherwise)})
        return copy

    def _linear(self, sample: Sample) -> Floats:
        """1 × rows."""
        return self.point @ self.model.design.build(sample.columns.__getitem__, 1, sample.size)

    def _check_outcome(self, estimable: bool) -> Iterator[Finding]:
        """Refuse what no outcome can be drawn from, judging by one trial copy."""
        linear = self._linear(self._predictors(np.random.default_rng(0)))
        if not np.isfinite(linear).all():
            message = "A predictor has no values to copy, or cannot be computed from the copied ones."
            raise Refusal(refusal("nothing-to-copy", message, KEY))
        if (needed := self.model.family.nuisance) and not estimable:
            message = f"The copies take the {needed} from the complete cases, and there are too few of those."
            raise Refusal(refusal("no-complete-cases", message, KEY))
        if self.distribution.too_large(linear):
            message = (
                "The true coefficients give impossibly large effects. They are logarithms of ratios, for one unit of "
                "each predictor as the file holds it."
            )
            raise Refusal(refusal("coefficients-too-large", message, COEFFICIENTS))
        if share := self.distribution.share_capped(linear):
            yield messages.RISK_ABOVE_ONE(COEFFICIENTS, share=max(share, 0.001))

    def _borrowed(self, observed: Floats) -> Iterator[Finding]:
        for name, column in zip(self.copied, observed, strict=True):
            sites = zip(self.site_names, self.sites, strict=True)
            if lacking := [quoted(site) for site, rows in sites if np.isnan(column[rows]).all()]:
                yield messages.BORROWED(KEY, variable=named(name), sites=listed(lacking))

    def _notes(self) -> Iterator[Finding]:
        if repaired := [site for site, copula in zip(self.site_names, self.copulas, strict=True) if copula.repaired]:
            yield messages.REPAIRED(KEY, where=f" at {listed(map(quoted, repaired))}" if self.sample.site else "")
        if self.model.spec.sites == "random":
            yield messages.SHARED_TRUTH(KEY)
        variables = [self.sample.variables[name] for name in self.copied]
        if unordered := [each.name for each in variables if each.kind == "nominal" and len(each.levels) > 2]:
            yield messages.TRENDS_ONLY(KEY, variables=named(*unordered))
        if self.model.binary and not self.distribution.binary:
            yield messages.OUTCOME_KIND(KEY, variable=named(self.outcome), kind=self.distribution.description)


def synthesiser_for(study: Study, sample: Sample, log: Log) -> Synthesiser:
    assert isinstance(study.analysis, Regression)
    assert study.synthesis is not None
    return Synthesiser(sample, study.analysis, study.synthesis, log)


def _with_free_outcome(sample: Sample) -> Sample:
    """The outcome follows the true model alone, even if the data computed it or skipped it for some."""
    derivations = tuple(each for each in sample.derivations if each.name != sample.outcome)
    imputed = sample.imputed if derivations == sample.derivations else (*sample.imputed, str(sample.outcome))
    skips = tuple(rule for rule in sample.skips if rule.name != sample.outcome)
    return replace(sample, derivations=derivations, imputed=imputed, skips=skips)
