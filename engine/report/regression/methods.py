"""The methods text on a regression, its meta-analysis and its synthetic copies."""

from collections.abc import Iterator

from engine.record.synthesis import SynthesisRecord
from engine.regression.terms import AUC
from engine.report import cells
from engine.report.citations import cite
from engine.report.document import Paragraph
from engine.report.frames import distinct, grouped, records
from engine.report.labels import EVERY
from engine.report.regression.contrasts import contrast_kinds
from engine.report.regression.model import Model
from engine.report.sections.methods import gap
from engine.tables.common import EstimateRow, JointTestRow
from engine.tables.regression import SiteRow
from engine.tables.simulation import TruthRow
from engine.wording import counted, listed


def regression_paragraphs(model: Model) -> Iterator[Paragraph]:
    yield Paragraph(" ".join([*_model(model), *_terms(model), *_beside(model)]))
    if model.record.sites:
        yield Paragraph(" ".join([*_two_stages(model), *_sites_used(model), "No subgroup of sites was analysed."]))
        yield gap("say how the studies were found and chosen, how their data were checked, and their risk of bias.")
    if synthesis := model.results.record.synthesis:
        yield Paragraph(" ".join(_synthesis(model, synthesis)))


def _model(model: Model) -> Iterator[str]:
    record, family, labels = model.record, model.record.family, model.labels
    yield (
        f"The outcome, {model.outcome}, was analysed by {family.title} regression on "
        f"{labels.variables(record.predictors)}, and effects are given as {model.scale.plural}."
    )
    if record.time:
        yield family.time_sentence.format(time=labels.variable(record.time), citations=cite(*family.time_citations))
    if record.site and not record.sites:
        yield f"Each site had its own {'baseline hazard' if family.baseline_hazard else 'intercept'}."
    if record.firth:
        yield f"The likelihood carried Firth’s penalty {cite('firth1993')}."
    errors = "robust (sandwich) standard errors" if record.robust else "model-based standard errors"
    if record.robust and family.robust_citations:
        errors += f" {cite(*family.robust_citations)}"
    yield f"Each site had {errors}." if record.sites == "random" else f"Intervals and tests are Wald’s, with {errors}."


def _terms(model: Model) -> Iterator[str]:
    record, label = model.record, model.labels.variable
    if levels := [f"{label(name)}, {level}" for name, level in record.references.items()]:
        yield f"The reference levels were: {'; '.join(levels)}."
    if record.squares:
        yield f"The model held the square of {listed(map(label, record.squares))}."
    for name, knots in record.knots.items():
        yield f"The restricted cubic spline of {label(name)} has knots at {listed(f'{knot:.4g}' for knot in knots)}."
    if pairs := [f"{label(first)} with {label(second)}" for first, second in record.interactions]:
        yield f"The model held the interaction of {listed(pairs, most=EVERY)}."


def _beside(model: Model) -> Iterator[str]:
    tables = model.results.tables
    if "crude" in tables:
        yield "Crude models held one predictor each, and used the same rows and imputations."
    if "contrasts" in tables:
        combined = ", formed at each site and then combined" if model.record.sites else ""
        yield f"Effects {listed(contrast_kinds(model))} are linear combinations of the coefficients{combined}."
    if "observed_outcomes" in tables:
        yield "Since outcomes were imputed, the model was also fitted to the rows with an observed outcome alone."
    if not model.results.record.synthesis and model.rows(EstimateRow, term=AUC):
        yield (
            f"The area under the ROC curve is that of the model’s linear predictor in the same data, with DeLong’s "
            f"variance {cite('delong1988')} and an interval on the logit scale."
        )


def _two_stages(model: Model) -> Iterator[str]:
    imputed = bool(model.results.record.imputations)
    yield (
        "The analysis had two stages: the model was fitted at each site, and each coefficient was then combined over "
        "the sites that could estimate it."
    )
    if model.record.sites == "common":
        yield "A common effect was assumed, with inverse-variance weights."
        if imputed:
            yield "Sites were combined within each imputation, before pooling over imputations."
    else:
        yield (
            "Effects were random, with τ² estimated by restricted maximum likelihood and Hartung–Knapp intervals "
            f"{cite('hartung2001')}, with a standard error never below the usual one."
        )
        if imputed:
            yield (
                f"Imputations were pooled within each site first {cite('burgess2013')}, and a site that never measured "
                "a variable was left out of that variable’s estimate."
            )
        if any(row["df1"] > 1 for row in records(model.results, JointTestRow)):
            yield (
                "Several terms were tested together by Hotelling’s F, with a moment estimate of their covariance "
                f"between sites {cite('chen2012')}."
            )
    if "heterogeneity" in model.results.tables:
        yield f"Heterogeneity is given as Q, I² {cite('higgins2002')} and τ² (restricted maximum likelihood)."


def _sites_used(model: Model) -> Iterator[str]:
    methods: dict[str, list[str]] = {}
    for method, rows in grouped(model.rows(SiteRow), "method").items():
        used = {row["site"]: int(row["n"]) for row in rows if cells.known(row["weight"])}
        sites, size = counted(len(distinct(rows, "site")), "site"), counted(sum(used.values()), "row")
        fact = f"{len(used)} of {sites} contributed, with {size}."
        methods.setdefault(fact, []).append(model.labels.with_method(method, marked=False))
    yield from (f"{cells.capitalised(listed(ways))}, {fact}" for fact, ways in methods.items())


def _synthesis(model: Model, record: SynthesisRecord) -> Iterator[str]:
    correlations = "latent (polychoric or polyserial)" if record.correlations == "latent" else "Pearson"
    yield (
        "The methods were compared in a simulation. Each repetition drew a complete synthetic copy of "
        f"{'each site' if record.by_site else 'the data'}, of the same size, from a normal copula with the "
        f"observed distributions and {correlations} correlations."
    )
    if record.borrowed:
        yield "A variable that a site lacked took the average of the other sites’ distributions and correlations."
    source = "chosen by the analyst" if record.typed else "estimated from the complete cases"
    yield f"The outcome was drawn from the analysis model, with true coefficients {source}."
    truth = {row["term"]: cells.number(row["value"], 3).text for row in records(model.results, TruthRow)}
    leading = listed(f"{truth[term]} for {model.labels.term(term)}" for term in model.leading_terms)
    yield f"The coefficients were the estimands, with true values {leading}; the performance table gives the rest."
