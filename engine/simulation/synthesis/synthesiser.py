"""Complete synthetic copies of a sample, whose outcome follows the analysis model with known coefficients."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from engine.analysis.regression.rows import site_rows, usable
from engine.arrays import Floats, Integers, Tables
from engine.findings import Finding, Log, Refusal, note, refusal, warning
from engine.regression.terms import Design
from engine.sample.completed import Completed
from engine.sample.sample import Sample
from engine.simulation.synthesis.copula import fit_copulas
from engine.simulation.synthesis.survival import Baseline, Censoring
from engine.simulation.synthesis.tables import compare
from engine.simulation.synthesis.truth import COEFFICIENTS, estimated_truth, fit_complete_cases, typed_truth
from engine.study.regression import Regression
from engine.study.simulation import Synthesis
from engine.wording import listed, quoted

KEY = ("synthesis",)
ROWS_TO_COMPARE = 50_000
MOST_COPIES_TO_COMPARE = 20
WIDEST_LOG_RATIO = 100
LARGEST_COUNT = 1e12


class Synthesiser:
    """Predictors and auxiliaries come from each site's copula; whatever is derived from them is computed afresh."""

    def __init__(self, sample: Sample, spec: Regression, synthesis: Synthesis, log: Log) -> None:
        self.spec, self.design, self.outcome = spec, Design(sample, spec), str(sample.outcome)
        self.typed = synthesis.coefficients is not None
        if synthesis.coefficients is not None:
            self.truth = typed_truth(self.design, synthesis.coefficients)
        if not self.typed or spec.model == "linear":
            cases = fit_complete_cases(sample, spec)
            self.residual_sd = cases.residual_sd
            if not self.typed:
                self.truth = estimated_truth(self.design, cases)
        self.point = np.linalg.solve(self.design.to_terms, list(self.truth.values()))

        sites = site_rows(sample, np.arange(sample.size))
        self.sample = _with_free_outcome(sample.take(np.concatenate(sites)))
        self.sites = site_rows(self.sample, np.arange(sample.size))
        self.site_names = sample.variables[sample.site].levels if sample.site else ("",)
        # Events with follow-up are a Poisson process, in which a person can have more than one.
        self.risks = spec.model == "poisson" and sample.variables[self.outcome].categorical and sample.time is None
        made = {self.outcome, sample.site, sample.time if spec.model == "cox" else None}
        made |= {derivation.name for derivation in self.sample.derivations}
        self.copied = [name for name in sample.columns if name not in made and sample.observed(name).any()]
        observed = np.array([self._observed(name) for name in self.copied]).reshape(-1, sample.size)
        self.copulas = fit_copulas(
            [observed[:, rows] for rows in self.sites], latent=synthesis.correlations == "latent"
        )
        log += self._check_outcome()
        if spec.model == "cox":
            self.survival = [self._survival(rows) for rows in self.sites]
        log += self._notes(observed)

    def draw(self, rng: np.random.Generator) -> Sample:
        copy = self._predictors(rng)
        linear = self._linear(copy)
        if self.spec.model == "cox":
            return self._followed(copy, linear, rng)
        outcome: np.ndarray
        if self.spec.model == "linear":
            outcome = linear + self.residual_sd * rng.standard_normal(copy.size)
        elif self.spec.model == "logistic":
            outcome = rng.random(copy.size) < special.expit(linear)
        elif self.risks:
            outcome = rng.random(copy.size) < np.exp(linear)
        else:
            outcome = rng.poisson(np.minimum(self._expected_counts(copy, linear), LARGEST_COUNT))
        if self.spec.model != "logistic" and not self.risks:
            variable = replace(copy.variables[self.outcome], kind="continuous")
            copy = replace(copy, variables={**copy.variables, self.outcome: variable})
        return copy.with_columns({self.outcome: np.asarray(outcome, dtype=float)})

    def describe(self, rng: np.random.Generator) -> Tables:
        source = "typed" if self.typed else "estimated"
        tables = {"truth": [{"term": term, "value": value, "source": source} for term, value in self.truth.items()]}
        shown = [*(term.variable for term in self.design.terms), self.outcome, self.sample.time]
        names = [name for name in dict.fromkeys(shown) if name and name != self.sample.site]
        copies = [self.draw(rng) for _ in range(min(1 + ROWS_TO_COMPARE // self.sample.size, MOST_COPIES_TO_COMPARE))]
        variables = [copies[0].variables[name] for name in names]
        for site, rows in zip(self.site_names, self.sites, strict=True):
            observed = np.array([self.sample.columns[name][rows] for name in names])
            synthetic = np.hstack([[copy.columns[name][rows] for name in names] for copy in copies])
            compare(site, variables, observed, synthetic, tables)
        return tables

    def _observed(self, name: str) -> Floats:
        return np.where(self.sample.observed(name), self.sample.columns[name], np.nan)

    def _predictors(self, rng: np.random.Generator) -> Sample:
        drawn = [copula.draw(len(rows), rng) for copula, rows in zip(self.copulas, self.sites, strict=True)]
        columns = map(np.concatenate, zip(*drawn, strict=True))
        copy = self.sample.with_columns(dict(zip(self.copied, columns, strict=True)))
        for rule in copy.skips:
            asked = rule.applies(copy.columns[rule.gate])
            copy = copy.with_columns({rule.name: np.where(asked, copy.columns[rule.name], rule.otherwise)})
        return copy

    def _linear(self, sample: Sample) -> Floats:
        return self.point @ self.design.matrix(sample.columns.__getitem__, 1, sample.size)[0]

    def _expected_counts(self, copy: Sample, linear: Floats) -> Floats:
        return np.exp(linear) * (copy.columns[copy.time] if copy.time else 1)

    def _survival(self, rows: Integers) -> tuple[Baseline, Censoring]:
        """A site with no complete case takes the baseline hazard of all the sites together."""
        time, event = self.sample.columns[str(self.sample.time)], self.sample.columns[self.outcome]
        complete = usable(Completed(self.sample), self.design)
        cases = self.sample.take(rows[complete[rows]] if complete[rows].any() else complete)
        baseline = Baseline.of(cases.columns[str(cases.time)], cases.columns[self.outcome], self._linear(cases))
        return baseline, Censoring.of(time[rows], event[rows])

    def _followed(self, copy: Sample, linear: Floats, rng: np.random.Generator) -> Sample:
        ends, leaves = np.empty((2, copy.size))
        for rows, (baseline, censoring) in zip(self.sites, self.survival, strict=True):
            ends[rows], leaves[rows] = baseline.draw(linear[rows], rng), censoring.draw(len(rows), rng)
        return copy.with_columns({str(copy.time): np.minimum(ends, leaves), self.outcome: (ends <= leaves) * 1.0})

    def _check_outcome(self) -> Iterator[Finding]:
        """Refuse what no outcome can be drawn from, judging by one trial copy."""
        model, complete = self.spec.model, usable(Completed(self.sample), self.design)
        linear = self._linear(self._predictors(np.random.default_rng(0)))
        if not np.isfinite(linear).all():
            message = "A predictor has no values to copy, or cannot be computed from the copied ones."
            raise Refusal(refusal("nothing-to-copy", message, KEY))
        if (model == "linear" and np.isnan(self.residual_sd)) or (model == "cox" and not complete.any()):
            needed = "spread of the outcome" if model == "linear" else "baseline hazard"
            message = f"The copies take the {needed} from the complete cases, and there are too few of those."
            raise Refusal(refusal("no-complete-cases", message, KEY))
        reach = np.ptp(linear) if model == "cox" else np.abs(linear).max()
        if (model != "linear" and reach > WIDEST_LOG_RATIO) or (
            model == "poisson" and linear.max() > np.log(LARGEST_COUNT)
        ):
            message = (
                "The true coefficients give impossibly large effects. They are logarithms of ratios, for one unit of "
                "each predictor as the file holds it."
            )
            raise Refusal(refusal("coefficients-too-large", message, COEFFICIENTS))
        if self.risks and (share := np.mean(linear > 0)):
            message = (
                f"The true coefficients give about {max(share, 0.001):.1%} of people a risk above 1. It is taken as "
                "1, so every method will show some bias that is not its own."
            )
            yield warning("risk-above-one", message, COEFFICIENTS)

    def _notes(self, observed: Floats) -> Iterator[Finding]:
        for name, column in zip(self.copied, observed, strict=True):
            sites = zip(self.site_names, self.sites, strict=True)
            if lacking := [quoted(site) for site, rows in sites if np.isnan(column[rows]).all()]:
                message = f"In the synthetic copies, {quoted(name)} at {listed(lacking)} has the average distribution"
                yield note("synthesis-borrowed", f"{message} and correlations of the sites that measured it.", KEY)
        if repaired := [site for site, copula in zip(self.site_names, self.copulas, strict=True) if copula.repaired]:
            where = f" at {listed(map(quoted, repaired))}" if self.sample.site else ""
            message = f"The correlations{where} could not all hold at once, and were adjusted for the synthetic copies."
            yield note("synthesis-repaired", message, KEY)
        if self.spec.sites == "random":
            message = "The synthetic sites share their true coefficients, so random-effects intervals will cover them"
            yield note("synthesis-random", f"{message} more often than 95%, whatever the method.", KEY)
        variables = [self.sample.variables[name] for name in self.copied]
        if unordered := [quoted(each.name) for each in variables if each.kind == "nominal" and len(each.levels) > 2]:
            message = f"The synthetic copies keep the associations of {listed(unordered)} only as trends across the"
            yield note("synthesis-nominal", f"{message} levels, in the order listed.", KEY)
        if (
            self.spec.model in ("linear", "poisson")
            and self.sample.variables[self.outcome].categorical
            and not self.risks
        ):
            kind = "normally distributed" if self.spec.model == "linear" else "a count, which can exceed 1"
            message = f"In the synthetic copies {quoted(self.outcome)} is {kind}, as the model assumes."
            yield note("synthesis-outcome", message, KEY)


def _with_free_outcome(sample: Sample) -> Sample:
    """The outcome follows the true model alone, even if the data computed it or skipped it for some."""
    derivations = tuple(each for each in sample.derivations if each.name != sample.outcome)
    imputed = sample.imputed if derivations == sample.derivations else (*sample.imputed, str(sample.outcome))
    skips = tuple(rule for rule in sample.skips if rule.name != sample.outcome)
    return replace(sample, derivations=derivations, imputed=imputed, skips=skips)
