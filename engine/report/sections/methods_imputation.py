"""The methods text on imputation, from the record of what ran."""

from collections.abc import Iterator
from math import isnan

from engine.imputation.registry import descriptor
from engine.record.imputation import ImputationRecord
from engine.record.regression import RegressionRecord
from engine.report.cells import capitalised
from engine.report.citations import cite
from engine.report.frames import distinct, records
from engine.report.labels import Labels
from engine.report.sections.diagnostics import model_title
from engine.results import Results
from engine.study.methods import Imputing
from engine.tables.imputation import ConvergenceRow, PlausibilityRow
from engine.wording import counted, listed, quoted

FEW = 4  # variables that all share a model are named only up to this many

# In the order in which they are told.
_TECHNIQUES = {
    "compatible-categorical": "A categorical variable’s own model was logistic, multinomial or proportional odds.",
    "compatible-continuous": "A continuous variable’s own model was its observed distribution, smoothly tilted by a "
    "linear index of the other predictors, and extended beyond the observed range unless that ended at a floor or a "
    "ceiling.",
    "compatible-baseline": "The likelihood used Breslow’s baseline hazard at the drawn coefficients, with Efron’s "
    "handling of ties.",
    "free-errors": "Normal errors fitted poorly, so the imputation estimated their distribution from the data.",
    "free-spread": "Normal errors fitted poorly, so the imputation estimated their distribution from the data, with a "
    "spread that depended on the predictors.",
    "free-outcome": "In place of the distribution that the model assumes, the imputation estimated that of the outcome "
    "given the linear predictor from the data.",
    "compatible-outcome": "Missing outcomes were drawn from the analysis model’s prediction for each row.",
    "chained": "Each chained model had weak normal priors, and drew its parameters before it drew values.",
    "across-sites": "For a variable that a whole site lacked, a multinomial logistic or linear model was fitted at "
    "each site that had it, the coefficients were combined by inverse covariance, and values were drawn by inverting "
    "the predicted distribution.",
    "matching": f"Matching {cite('little1988')} drew from the {{donors}} in a bootstrap sample; it imputes only "
    "observed values, so skewed variables were not transformed.",
    "nearest-donors": f"Each value came from one of the {{donors}} by Gower’s distance {cite('gower1971')}.",
    "resampled-donors": "Donors were resampled with replacement for each imputation.",
    "joint-normal": "Skewed variables were not transformed.",
    "rounding-largest": "Unordered categories entered as indicators, of which the largest won.",
    "rounding-nearest": "Ordinal variables were rounded to the nearest level.",
    "rounding-adaptive": f"Binary variables were rounded adaptively {cite('bernaards2007')}.",
    "mean-intercept": "A site that lacked a variable was given the mean of the other sites’ intercepts.",
    "within-strata": "To preserve interactions, values were imputed separately within the levels of the categorical "
    "variables concerned.",
    "first-version-predictors": "Its models drew on the variables of the analysis, with any outcome, squares and "
    "splines, and on any auxiliary variables and the site.",
    "first-version-matching": "The imputer was that of Lacuna 0.1.0, which did not impute from the analysis model "
    "itself. For a predictor of the analysis, and given enough data, its matching could keep to donors with a like "
    "outcome. Where at least 10% of a predictor was missing, it could add the donor’s residual to the recipient’s "
    "predicted mean, and predict from each row’s own cumulative hazard or expected count. It did not record which of "
    "these it used.",
}


def imputed_for(results: Results) -> str:
    """Analyses that share a sample take their rows and imputations from the widest."""
    shared = results.record.sample.shared_by
    return f"the analysis {quoted(shared[0])}" if len(shared) > 1 else "the analysis"


def imputation_paragraphs(results: Results, labels: Labels) -> Iterator[str]:
    done, analysis = results.record.imputations, results.record.analysis
    methods = [method for method in results.study.methods if isinstance(method, Imputing) and method.label in done]
    if isinstance(analysis, RegressionRecord):
        model = imputed_for(results) if len(results.record.sample.shared_by) > 1 else "the model"
        unimputed = (
            f"The complete-case analysis used the rows with every variable of {model}, which assumes that, "
            "given the predictors, being complete does not depend on the outcome."
        )
    else:
        unimputed = "Without imputation, each row contributed the items that it had, which assumes missing at random."
    if not methods:
        yield f"No value was imputed. {unimputed}"
        return
    if not any(each.models or each.techniques for each in done.values()):
        yield "There was nothing to impute, so every method gives the result without imputation."
        return
    if all(method.imputes for method in results.study.methods):
        unimputed = "No analysis without imputation was run."
    yield " ".join([*_shared(results, labels), unimputed])
    for method in methods:
        own = done[method.label]
        models = [*_compatible(results, own, labels), *_other_models(own, labels), *_techniques(own)]
        yield " ".join([*_opening(method, labels), *models, *_follow_up(results, own), *_chains(own)])
    if any(method.imputations > 1 for method in methods):
        yield " ".join([*_pooling(results), *_checks(results, labels)])


def _shared(results: Results, labels: Labels) -> Iterator[str]:
    sample = results.record.sample
    done = ImputationRecord.joined(results.record.imputations.values())
    used = dict.fromkeys(name for model in done.models for name in (model.variable, *model.predictors))
    roles = {name: role for name, role in sample.roles.items() if name in used}
    yield "Imputation assumed that values were missing at random."
    if analysed := [name for name, role in roles.items() if role not in ("outcome", "auxiliary", "input", "site")]:
        outcome = "".join(f"the outcome, {labels.variable(name)}, and " for name in roles if roles[name] == "outcome")
        yield f"Its models used {outcome}variables of {imputed_for(results)} ({labels.variables(analysed)})."
    if auxiliaries := [name for name, role in roles.items() if role in ("auxiliary", "input")]:
        yield f"From outside the analysis they used {labels.variables(auxiliaries)}."
    if "site" in roles.values():
        yield "They also allowed for the site."
    if sample.derived:
        yield "Derived variables were computed again from the imputed values, and never predicted their own inputs."
    if sample.skips:
        yield "A variable was imputed only in the rows to which it applies."


def _follow_up(results: Results, done: ImputationRecord) -> Iterator[str]:
    analysis = results.record.analysis
    stood_in = any(model.model != "compatible" and model.predictors for model in done.models)
    if isinstance(analysis, RegressionRecord) and analysis.family.baseline_hazard and stood_in:
        where = "In the models other than the compatible ones, the" if "compatible" in done.techniques else "The"
        yield f"{where} event and the Nelson–Aalen cumulative hazard stood for follow-up time {cite('white2009')}."


def _opening(method: Imputing, labels: Labels) -> Iterator[str]:
    times, about = "once" if method.imputations == 1 else f"{method.imputations:,} times", descriptor(method.kind)
    manner = f"{about.manner} {cite(*about.citations)}" if about.citations else about.manner
    yield f"{capitalised(labels.with_method(method.label, marked=False))}, values were imputed {times} {manner}."
    if method.imputations == 1:
        yield "A single imputation ignores the uncertainty of imputing, so its intervals are too narrow."


def _compatible(results: Results, done: ImputationRecord, labels: Labels) -> Iterator[str]:
    if not (drawn := [each for each in done.models if each.model == "compatible"]):
        return
    names = dict.fromkeys(each.variable for each in drawn)
    yield (
        f"{labels.variables(names)} {'were' if len(names) > 1 else 'was'} imputed compatibly with "
        f"{imputed_for(results)} {cite('bartlett2015')}: each value was drawn from the product of the analysis "
        "model’s likelihood, with all of its terms, and the variable’s own model given the other predictors."
    )
    if any(results.record.sample.roles.get(name) == "auxiliary" for each in drawn for name in each.predictors):
        yield "Auxiliary variables entered both models, unless they followed from the outcome or from a predictor."
    yield "The parameters of both had weak priors, and were drawn afresh in every iteration."


def _other_models(done: ImputationRecord, labels: Labels) -> Iterator[str]:
    others = [each for each in done.models if each.model != "compatible"]
    uses: dict[str, dict[str, None]] = {}
    for each in others:
        uses.setdefault(model_title(each.model), {})[each.variable] = None
    beside = len(others) < len(done.models)
    if len(uses) > 1 or (uses and (beside or {"chained", "compatible-outcome"} & {*done.techniques})):
        told = [f"{title} for {labels.variables(names)}" for title, names in uses.items()]
        if len(uses) == 1 and not beside and len({each.variable for each in others}) > FEW:
            told = [f"{title} for every incomplete variable" for title in uses]
        opening = "Otherwise the" if beside else "The"
        yield f"{opening} {'models were' if len(uses) > 1 else 'model was'} {'; '.join(told)}."


def _techniques(done: ImputationRecord) -> Iterator[str]:
    donors = counted(max(done.donors, default=0), "nearest donor")
    yield from (text.format(donors=donors) for code, text in _TECHNIQUES.items() if code in done.techniques)


def _chains(done: ImputationRecord) -> Iterator[str]:
    settled = "until-settled" in done.techniques and "unsettled" not in done.techniques
    until = ", by which time the analysis model’s estimates had settled" if settled else ""
    if len(done.iterations) > 1:
        yield f"Chains ran for {done.iterations[0]:,} to {done.iterations[-1]:,} iterations{until}."
    elif done.iterations:
        yield f"Each chain ran for {counted(done.iterations[0], 'iteration')}{until}."
    elif "chained" in done.techniques:
        yield "With one incomplete variable there was nothing to iterate."


def _pooling(results: Results) -> Iterator[str]:
    analysis = results.record.analysis
    regression = analysis if isinstance(analysis, RegressionRecord) else None
    if regression and regression.sites == "random":
        yield f"Each site’s estimates were pooled by Rubin’s rules {cite('rubin1987')}."
    else:
        sources = cite("rubin1987", "barnard1999")
        yield f"Estimates were pooled by Rubin’s rules, with Barnard–Rubin degrees of freedom {sources}."
    if regression and regression.family.scale.ratio:
        yield "Ratios were pooled as logarithms."
    if regression and "imputation_models" in results.tables:
        if "tests" in results.tables and regression.sites != "random":
            sources = cite("li1991", "reiter2007") if regression.family.residual_df else cite("li1991")
            yield f"Joint tests were pooled by D1 {sources}."
        yield f"The imputations needed follow from the fraction of missing information {cite('vonhippel2020')}."


def _checks(results: Results, labels: Labels) -> Iterator[str]:
    compared = [row for row in records(results, ConvergenceRow) if not isnan(row["rhat"])]
    subject = "Convergence"
    if len(methods := distinct(compared, "method")) < len(distinct(records(results, ConvergenceRow), "method")):
        subject += f" {listed(labels.with_method(method, marked=False) for method in methods)}"
    checks: dict[str, list[ConvergenceRow] | list[PlausibilityRow]] = {
        f"{subject} was checked with trace plots and R-hat {cite('gelman1992')}": compared,
        "Imputed values were compared with the observed ones": records(results, PlausibilityRow),
    }
    for check, rows in checks.items():
        if failed := dict.fromkeys(row["variable"] for row in rows if not row["ok"]):
            yield f"{check}, which raised a doubt for {labels.variables(failed)}."
        elif rows:
            yield f"{check}, which showed no sign of trouble."
