"""The methods text on a regression and its meta-analysis."""

from collections.abc import Iterator

from engine.regression.terms import AUC
from engine.report import cells
from engine.report.citations import cite
from engine.report.frames import distinct, grouped, records
from engine.report.labels import EVERY
from engine.report.sections.model import MODEL_TITLES, Model
from engine.report.sections.sensitivity import shifted_text
from engine.study.methods import NoImputation
from engine.wording import counted, listed


def regression_text(model: Model) -> str:
    return " ".join([*_model(model), *_terms(model), *_beside(model)])


def _model(model: Model) -> Iterator[str]:
    spec, labels = model.spec, model.labels
    yield (
        f"The outcome, {model.outcome}, was analysed by {MODEL_TITLES[spec.model]} regression on "
        f"{labels.variables(spec.predictors)}, and effects are given as "
        f"{model.scale.plural}."
    )
    if spec.time and spec.model == "cox":
        yield f"The time was {labels.variable(spec.time)}, with ties handled by Efron’s method {cite('efron1977')}."
    elif spec.time:
        yield f"The logarithm of {labels.variable(spec.time)} was the offset."
    if model.results.study.data.site_column and not spec.sites:
        yield f"Each site had its own {'baseline hazard' if spec.model == 'cox' else 'intercept'}."
    if spec.firth:
        yield f"The likelihood carried Firth’s penalty {cite('firth1993')}."
    source = f" {cite('zou2004')}" * (model.scale.short == "RR")
    errors = f"robust (sandwich) standard errors{source}" if spec.robust else "model-based standard errors"
    yield f"Each site had {errors}." if spec.sites == "random" else f"Intervals and tests are Wald’s, with {errors}."


def _terms(model: Model) -> Iterator[str]:
    spec, labels = model.spec, model.labels
    variables = [model.results.variables[name] for name in dict.fromkeys(map(model.variable, model.terms()))]
    levels = [f"{labels.variable(v.name)}, {v.levels[v.reference]}" for v in variables if v.categorical]
    if levels:
        yield f"The reference levels were: {'; '.join(levels)}."
    if spec.squares:
        yield f"The model held the square of {listed(map(labels.variable, spec.squares))}."
    yield from (labels.relabelled(row["message"]) for row in records(model.results, "notes", code="knots"))
    if spec.interactions:
        pairs = (f"{labels.variable(pair.variable)} with {labels.variable(pair.by)}" for pair in spec.interactions)
        yield f"The model held the interaction of {listed(pairs, most=EVERY)}."


def _beside(model: Model) -> Iterator[str]:
    results = model.results
    if "crude" in results.tables:
        yield "Crude models held one predictor each, and used the same rows and imputations."
    if "contrasts" in results.tables:
        combined = ", formed at each site and then combined" * bool(model.spec.sites)
        yield f"Effects along curves or within subgroups are linear combinations of the coefficients{combined}."
    if "observed_outcomes" in results.tables:
        yield "Since outcomes were imputed, the model was also fitted to the rows with an observed outcome alone."
    if not results.study.synthesis and records(results, "estimates", scenario=model.scenario, term=AUC):
        yield (
            f"The area under the ROC curve is that of the model’s linear predictor in the same data, with DeLong’s "
            f"variance {cite('delong1988')} and an interval on the logit scale."
        )


def meta_analysis_text(model: Model) -> str:
    imputes = any(not isinstance(method, NoImputation) for method in model.results.study.methods)
    sentences = [
        "The analysis had two stages: the model was fitted at each site, and each coefficient was then combined over "
        "the sites that could estimate it."
    ]
    if model.spec.sites == "common":
        sentences.append("A common effect was assumed, with inverse-variance weights.")
        sentences += ["Sites were combined within each imputation, before pooling over imputations."] * imputes
    else:
        sentences.append(
            "Effects were random, with τ² estimated by restricted maximum likelihood and Hartung–Knapp intervals "
            f"{cite('hartung2001')}, with a standard error never below the usual one."
        )
        sentences += [
            f"Imputations were pooled within each site first {cite('burgess2013')}, and a site that never measured a "
            "variable was left out of that variable’s estimate."
        ] * imputes
        if any(row["df1"] > 1 for row in records(model.results, "tests")):
            sentences.append(
                "Several terms were tested together by Hotelling’s F, with a moment estimate of their covariance "
                f"between sites {cite('chen2012')}."
            )
    if "heterogeneity" in model.results.tables:
        sentences.append(
            f"Heterogeneity is given as Q, I² {cite('higgins2002')} and τ² (restricted maximum likelihood)."
        )
    return " ".join([*sentences, *_sites_used(model), "No subgroup of sites was analysed."])


def _sites_used(model: Model) -> Iterator[str]:
    methods: dict[str, list[str]] = {}
    for method, rows in grouped(records(model.results, "sites", scenario=model.scenario), "method").items():
        used = distinct((row for row in rows if cells.known(row["weight"])), "site")
        sizes = {row["site"]: int(row["n"]) for row in rows}
        size = counted(sum(sizes[site] for site in used), "row")
        fact = f"{len(used)} of {counted(len(sizes), 'site')} contributed, with {size}."
        methods.setdefault(fact, []).append(model.labels.with_method(method, marked=False))
    yield from (f"{cells.capitalised(listed(ways))}, {fact}" for fact, ways in methods.items())


def sensitivity_text(model: Model | None) -> str:
    shifted = records(model.results, "sensitivity") if model else []
    if not model or not shifted or not (settings := model.results.study.sensitivity):
        return "No sensitivity analysis for values missing not at random was run."
    shifts = listed((cells.exact(shift).text for shift in sorted(distinct(shifted, "shift"))), most=EVERY)
    return (
        f"In a sensitivity analysis for values missing not at random, {shifted_text(model, settings)} were shifted by "
        f"{shifts} after the chains of {model.labels.method(shifted[0]['method'], marked=False)} had run, and the "
        "analysis was repeated. The tipping point is the shift nearest zero at which the conclusion changes."
    )
