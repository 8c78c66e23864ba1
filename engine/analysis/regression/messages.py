"""What a regression has to say. `failures.py` puts a clause in the place of {cause}, and terms in that of {which}."""

from engine.findings import Message, Weight
from engine.regression.estimation import Failure

CAUSES = {
    Failure.SEPARATED: "{variable} predicts the outcome perfectly in some rows, as when a group has no events "
    "(separation)",
    Failure.ALIASED: "{variable} cannot be told apart from other terms of the model, or from the site (collinearity)",
    Failure.CONSTANT: "{variable} does not vary",
    Failure.NO_LEVEL: "no row has this level of {variable}",
    Failure.NO_REFERENCE: "no row has the reference level of {variable}",
    Failure.NO_RESIDUALS: "the rows concerned are fitted exactly, which leaves nothing to base a robust error on",
    Failure.UNOBSERVED: "the outcome was never observed together with some of the values of {variable} that are "
    "compared, so imputation alone would decide the result",
    Failure.SCARCE: "the outcome was observed together with {variable} in too few rows for this model, so imputation "
    "alone would decide the result",
    Failure.NO_ROWS: "no row has all the variables of the model",
    Failure.TOO_FEW_ROWS: "there are too few rows for a model with this many terms",
    Failure.NO_EVENTS: "there are no events",
    Failure.ONLY_EVENTS: "everyone has the event",
    Failure.EXACT_FIT: "the outcome does not vary, or follows exactly from the predictors",
    Failure.UNDEFINED_VALUES: "a derived variable could not be computed from the imputed values",
    Failure.NOT_CONVERGED: "the model did not converge",
}
INTERCEPT_CAUSES = {
    Failure.SEPARATED: "it depends on terms that predict the outcome perfectly (separation)",
    Failure.ALIASED: "it depends on terms that cannot be estimated",
    Failure.UNOBSERVED: "it depends on terms that cannot be estimated",
    Failure.SCARCE: "it depends on terms that cannot be estimated",
}
ALL_SEPARATED = "the predictors together predict the outcome perfectly (separation), as is common with few events"
NO_VALUES = "there are no values of {absent}"
NEVER_MEASURED = "the site never measured it"
ONLY_ECHOES = "it was never measured there, and imputed values would only echo the other sites"
NO_SITE = "no site can estimate it: "
IN_SOME = "in some imputations, "
IN_SO_MANY = "in {failed} of {imputations} imputations, "

NOT_ESTIMABLE = Message("not-estimable", "There is no estimate for {which}, because {cause}.{advice}", Weight.WARNING)
FIRTH_HELPS = " Firth’s penalty gives a finite estimate."
SITES_SEPARATED = Message(
    "sites-separated",
    "For {which}, a quarter or more of the sites are left out for separation. Those are the sites with the most "
    "extreme results, so the combined estimate may be biased. {remedy} keeps them.",
    Weight.WARNING,
)
ONE_MODEL, FIRTH_OR_ONE_MODEL = "One model for all sites", "Firth’s penalty, or one model for all sites,"
SITES_COMBINED = Message("sites-combined", "The result rests on {used} of {sites} sites.", Weight.WARNING)
SITE_LEFT_OUT = Message("site-left-out", "{sites} left out of the combined estimates: {cause}.", Weight.WARNING)
SITE_TERM_LEFT_OUT = Message("site-term-left-out", "{sites} left out of the combined estimate for {which}: {cause}.")
ONE_SITE = Message(
    "one-site",
    "For {which}, the result comes from one site alone, and says nothing of how sites differ.",
    Weight.WARNING,
)
FEW_SITES = Message(
    "few-sites",
    "For {which}, the result comes from fewer than {few} sites. That is too few to tell how much sites differ, so the "
    "random-effects (Hartung–Knapp) intervals are wide.",
    Weight.WARNING,
)
SINGLE_IMPUTATION = Message(
    "single-imputation",
    "A single imputation treats imputed values as known, so its intervals are too narrow and its p-values too small.",
    Weight.WARNING,
)
NO_VARIANCE_BETWEEN = Message(
    "no-variance-between",
    "Every imputation gave the same estimates for {tests}, so the joint test is the one for complete data.",
)

# Why a row of a table has no number.
ONLY_IMPUTED = "The site never measured it, so this estimate only echoes the other sites and is not combined."
NOTHING_TO_COMPARE = "Fewer than two sites have an estimate of their own to compare."
TERMS_LACKING = "Not all of its terms could be estimated."
TERMS_OVERLAP = "Its terms overlap."
TOO_FEW_SITES = "Too few sites can estimate all {count} terms."
AUC_AT_LIMIT = "The model gives everyone the same risk, or ranks everyone correctly."
AUC_NOT_FITTED = "The model could not be estimated in full, or there are too few people with or without the event."
