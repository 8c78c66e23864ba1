"""The methods text on imputation, from what really ran."""

from collections.abc import Iterator

from engine.imputation.chained.continuous import HEAP
from engine.imputation.chained.hazard import FEWEST_EVENTS
from engine.imputation.chained.plan import MANY_GAPS
from engine.report.cells import capitalised
from engine.report.citations import cite
from engine.report.frames import distinct, grouped, records
from engine.report.labels import Labels
from engine.report.sections.diagnostics import model_title
from engine.results import Results
from engine.study.dif import Dif
from engine.study.methods import MODELS_FOR, Cqi, HotDeck, Imputing, Mice, Mvn, NoImputation
from engine.study.regression import Regression
from engine.wording import counted, listed

FEW = 4  # variables that share a model are named only up to this many


def imputation_paragraphs(results: Results, labels: Labels) -> Iterator[str]:
    methods = [method for method in results.study.methods if not isinstance(method, NoImputation)]
    plain = len(methods) < len(results.study.methods)
    if isinstance(results.study.analysis, Dif):
        unimputed = "Without imputation, each row contributed the items that it had, which assumes missing at random."
    else:
        unimputed = (
            "The complete-case analysis used the rows with every variable of the model, which assumes that, "
            "given the predictors, being complete does not depend on the outcome."
        )
    if not methods:
        yield f"No value was imputed. {unimputed}"
        return
    if results.study.task in ("cohort", "screening") and not any(r["missing"] for r in records(results, "missing")):
        yield "There was nothing to impute, so every method gives the complete-data result."
        return
    yield " ".join([*_shared(results, labels), unimputed if plain else "No analysis without imputation was run."])
    for method in methods:
        yield " ".join([_opening(method, labels), *_description(results, labels, method)])
    if any(method.imputations > 1 for method in methods):
        yield " ".join(_pooling(results, labels))


def _shared(results: Results, labels: Labels) -> Iterator[str]:
    study, spec = results.study, results.study.analysis
    variables = records(results, "missing")
    apart = ("auxiliary", "outcome", *["time"] * (isinstance(spec, Regression) and spec.model == "cox"))
    analysed = [row["variable"] for row in variables if row["role"] not in apart]
    outcome = f"the outcome, {labels.variable(spec.outcome)}, and " if isinstance(spec, Regression) else ""
    auxiliaries = [row["variable"] for row in variables if row["role"] == "auxiliary"]
    yield "Imputation assumed that values were missing at random."
    yield f"Its models used {outcome}the variables of the analysis ({labels.variables(analysed)})."
    if auxiliaries:
        yield f"From outside the analysis they used {labels.variables(auxiliaries)}."
    if study.data.site_column:
        yield "They also allowed for the site."
    if study.derived:
        yield "Derived variables were computed again from the imputed values, and never predicted their own inputs."
    if study.skips:
        yield "A variable was imputed only in the rows to which it applies."
    if isinstance(spec, Regression):
        if spec.model == "cox":
            yield f"The event and the Nelson–Aalen cumulative hazard stood for follow-up time {cite('white2009')}."
        if spec.squares or spec.splines:
            yield "The squares and splines of the analysis were predictors too."
        if strata := list(dict.fromkeys(labels.variable(pair.by) for pair in spec.interactions)):
            yield f"To preserve interactions, values were imputed separately within the levels of {listed(strata)}."


def _opening(method: Imputing, labels: Labels) -> str:
    times = "once" if method.imputations == 1 else f"{method.imputations:,} times"
    how = {
        "mice": f"by chained equations {cite('vanbuuren2007')}",
        "hot_deck": "by a nearest-neighbour hot deck",
        "mvn": f"from a multivariate normal model {cite('schafer1997')}",
        "cqi": f"by conditional quantile imputation {cite('thiesmeier2024')}",
    }[method.kind]
    text = f"{capitalised(labels.with_method(method.label, marked=False))}, values were imputed {times} {how}."
    if method.imputations == 1:
        text += " A single imputation ignores the uncertainty of imputing, so its intervals are too narrow."
    return text


def _description(results: Results, labels: Labels, method: Imputing) -> Iterator[str]:
    if isinstance(method, HotDeck):
        yield (
            f"Each value came from one of the {counted(method.donors, 'nearest donor')} by Gower’s distance "
            f"{cite('gower1971')}{', from donors resampled with replacement each time' * (method.imputations > 1)}."
        )
    elif isinstance(method, Mvn):
        ordinal = "rounded to the nearest level" if method.rounding == "nearest" else "treated as nominal"
        yield (
            "Skewed variables were not transformed. Nominal variables entered as indicators, of which the largest won; "
            f"ordinal variables were {ordinal}; and binary ones were rounded adaptively {cite('bernaards2007')}."
        )
    elif isinstance(method, Mice | Cqi):
        yield from _chained(results, labels, method)


def _chained(results: Results, labels: Labels, method: Mice | Cqi) -> Iterator[str]:
    if isinstance(method, Cqi):
        yield (
            "For a variable that a whole site lacked, a multinomial logistic or linear model was fitted at each site "
            "that had it, the coefficients were combined by inverse covariance, and values were drawn by inverting the "
            "predicted distribution. Any other gaps were filled by chained equations."
        )
    models, spec = _models(results, method), results.study.analysis
    if isinstance(method, Mice) and len(models) == 1 and len(_incomplete(results)) > FEW:
        yield f"The model was {model_title(*models)} for every incomplete variable."
    elif models:
        uses = (f"{model_title(model)} for {labels.variables(names)}" for model, names in models.items())
        yield f"The models were {'; '.join(uses)}."
    yield "Every model had weak normal priors, and drew its parameters before it drew values."
    if "pmm" in models:
        yield from _matching(results, method.donors if isinstance(method, Mice) else Mice().donors)
    if isinstance(spec, Regression):
        yield from _own_hazard(spec, results.variables[spec.outcome].categorical)
    if isinstance(method, Mice) and records(results, "notes", code="borrowed-across-sites"):
        yield "A site that lacked a variable was given the mean of the other sites’ intercepts."
    if len(_incomplete(results)) > 1:
        yield f"Each chain ran for {counted(method.iterations, 'iteration')}."
    else:
        yield "With one incomplete variable there was nothing to iterate."


def _matching(results: Results, donors: int) -> Iterator[str]:
    yield (
        f"Matching {cite('little1988')} drew from the {counted(donors, 'nearest donor')} in a bootstrap sample; "
        "it imputes only observed values, so skewed variables were not transformed."
    )
    if isinstance(spec := results.study.analysis, Regression):
        if binary := results.variables[spec.outcome].categorical:
            yield "For the predictors of the analysis, donors had the same outcome as the recipient."
        bands = "cumulative hazard" if binary else "outcome"
        within = f"donors came from the same band of the {bands}, and " * (not binary or bool(spec.time))
        yield (
            f"Where at least {MANY_GAPS:.0%} of a predictor was missing, {within}the value imputed was the observed "
            "one nearest to the recipient’s predicted mean plus the donor’s residual, or the donor’s own if at least "
            f"{HEAP:.0%} of people shared it."
        )


def _own_hazard(spec: Regression, binary: bool) -> Iterator[str]:
    who = f"Given at least {FEWEST_EVENTS} events, the model of any predictor that was at least {MANY_GAPS:.0%} missing"
    if binary and spec.time:
        yield f"{who} also used each row’s cumulative hazard given the other predictors, from a preliminary Cox model."
    elif spec.model == "poisson" and not binary:
        yield (
            f"{who} used each row’s count and the count expected from the other predictors, as logarithms for a "
            "continuous predictor, unless counts were missing too."
        )


def _incomplete(results: Results) -> list[str]:
    """The variables that had gaps to fill, of their own or by removal."""
    study, spec = results.study, results.study.analysis
    if not study.amputations:
        return distinct(records(results, "imputation_models"), "variable")
    # A synthetic copy is complete, and a regression's reference data are its complete cases.
    roles = () if study.synthesis else ("auxiliary", *["item", "covariate"] * isinstance(spec, Dif))
    own = [row["variable"] for row in records(results, "missing") if row["missing"] and row["role"] in roles]
    return list(dict.fromkeys([*distinct(records(results, "amputations"), "variable"), *own]))


def _models(results: Results, method: Mice | Cqi) -> dict[str, list[str]]:
    """Variables by model: as recorded for observed data, and otherwise by the rule that chooses a model."""
    # A variable that a site lacks may have scattered gaps as well, and so two models.
    rows = [
        row | {"model": model}
        for row in records(results, "imputation_models", method=method.label)
        for model in row["model"].split(" and ")
    ]
    if results.study.amputations:
        borrowed = isinstance(method, Cqi) and records(results, "notes", code="borrowed-across-sites")
        amputed = distinct(records(results, "amputations"), "variable") if borrowed else []
        names = [name for name in _incomplete(results) if name not in amputed]
        rows = [{"variable": name, "model": _planned_model(results, method, name)} for name in names]
    return {model: distinct(members, "variable") for model, members in grouped(rows, "model").items()}


def _planned_model(results: Results, method: Mice | Cqi, name: str) -> str:
    if isinstance(method, Mice) and name in method.models:
        return method.models[name]
    kind, spec = results.variables[name].kind, results.study.analysis
    if kind == "ordinal" and isinstance(spec, Regression) and name in spec.predictors:
        return "multinomial logistic regression (proportional odds if rows were too few)"
    return MODELS_FOR[kind][0]


def _pooling(results: Results, labels: Labels) -> Iterator[str]:
    spec = results.study.analysis
    random_effects = isinstance(spec, Regression) and spec.sites == "random"
    if random_effects:
        yield f"Each site’s estimates were pooled by Rubin’s rules {cite('rubin1987')}."
    else:
        sources = cite("rubin1987", "barnard1999")
        yield f"Estimates were pooled by Rubin’s rules, with Barnard–Rubin degrees of freedom {sources}."
    if isinstance(spec, Regression):
        if spec.model != "linear":
            yield "Ratios were pooled as logarithms."
        if results.study.task == "cohort":
            if "tests" in results.tables and not random_effects:
                yield f"Joint tests were pooled by D1 {cite('li1991', *['reiter2007'] * (spec.model == 'linear'))}."
            yield f"The imputations needed follow from the fraction of missing information {cite('vonhippel2020')}."
    checks = {
        "convergence": f"Convergence was checked with trace plots and R-hat {cite('gelman1992')}",
        "plausibility": "Imputed values were compared with the observed ones",
    }
    for table, check in checks.items():
        if rows := records(results, table):
            failed = listed(map(labels.variable, distinct((row for row in rows if not row["ok"]), "variable")))
            yield f"{check}, which {f'raised a doubt for {failed}' if failed else 'showed no sign of trouble'}."
