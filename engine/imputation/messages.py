"""What imputation has to say."""

from dataclasses import replace

from engine.findings import Argument, Finding, Message, Weight, Wording, named

NOTHING_OBSERVED = Message(
    "nothing-observed",
    "{variable} has no observed value to learn from, so it was kept as it is, not imputed.",
    Weight.WARNING,
)
CONSTANT_FILLED = Message(
    "constant-filled", "Every observed value of {variable} is “{value}”, so its gaps were filled with that."
)
FEW_DONORS = Message(
    "few-donors", "{variable} has only {values}, so its pool of donors shrank from {wanted} to {pool}."
)
STRATUM_TOO_SMALL = Message(
    "stratum-too-small",
    "Too few values of {variables} were observed to impute from these rows alone, so all rows were used. "
    "That can dilute an interaction.",
)
_BORROWED = (
    "{variable} has no observed value at {lacking}, so imputation there borrows from {lenders}. This assumes that it "
    "relates to the other variables as it does at those sites"
)
BORROWED_MEAN_INTERCEPT = Message("borrowed-across-sites", _BORROWED + ", and has their mean intercept.")
BORROWED_COMMON_INTERCEPT = Message("borrowed-across-sites", _BORROWED + ", and has their common intercept.")
BORROWED_DONORS = Message("borrowed-across-sites", _BORROWED + ".")

CANNOT_SHIFT = Message("sensitivity-method", "The values of the method “{method}” cannot be shifted.", Weight.REFUSAL)
MATCHED_LEVELS = Message(
    "sensitivity-model",
    "Matching gives {variable} no log odds to shift. Impute it with its default model.",
    Weight.REFUSAL,
)

_DROPPED = "In imputing {models}, all or part of {predictors} could not serve as a predictor: "
REDUNDANT_PREDICTORS = Message(
    "predictor-dropped",
    _DROPPED + "it is constant, or follows from other predictors, in the rows that the model learns from.",
)
CROWDED_PREDICTORS = Message(
    "predictor-dropped", _DROPPED + "there are too few observed values for so many predictors."
)
UNUSABLE_PREDICTORS = Message(
    "predictor-dropped", _DROPPED + "it is constant, a copy of others, or more than the observed rows can support."
)
REPEATED_PREDICTOR = Message(
    "repeated-predictor",
    "{copy} repeats {original}. Each fills the other's gaps where it was observed; beyond that, {copy} was dropped "
    "from the predictors of the imputation models.",
)
ORDINAL_AS_SCORE = Message(
    "ordinal-as-score",
    "There are few rows for so many levels, so imputation models use {variables} as scores, not level by level.",
)
MODEL_FAILED = Message(
    "model-failed",
    "The {model} model for {variable} did not converge in some steps of the imputation. In those steps values were "
    "drawn from its observed shares instead.",
    Weight.WARNING,
)
PERFECT_PREDICTION = Message(
    "perfect-prediction",
    "For some people the other variables predict {variable} perfectly, or nearly so. Its imputation model was "
    "stabilised by a weak penalty, so that the draws stay sensible.",
)
_TOO_SMALL = "Too few values of {variable} were observed at {sites} to fit a model at the site. They were "
_LENT = " the model that conditional quantile imputation lends to other sites."
SITES_LEFT_OUT = Message("site-too-small-to-lend", _TOO_SMALL + "left out of" + _LENT)
SITES_TOGETHER = Message("site-too-small-to-lend", _TOO_SMALL + "fitted together, as one site, for" + _LENT)

CHAINS_UNSETTLED = Message(
    "not-converged",
    "The imputations of {variables} may not have settled. Run again with more iterations.",
    Weight.WARNING,
)
SCARCE = Message(
    "scarce",
    "{variable} was observed too seldom to learn how it relates to the other variables, so its gaps were filled at "
    "random. The other estimates are therefore not adjusted for it. Leave it out of the model.",
    Weight.WARNING,
)
SHAPE_LOST = Message(
    "shape-lost",
    "The values of {variables} were imputed as if the analysis had no curve or interaction, which weakens any such "
    "term.",
    Weight.WARNING,
)
NEVER_SETTLED = Message(
    "not-converged",
    "The imputations had not settled after {cycles:,} iterations, because the observed values say next to nothing "
    "about some term of the model. Its interval is too narrow. Leave out the variable with the most gaps.",
    Weight.WARNING,
)
OUTCOME_MODEL_STABILISED = Message(
    "perfect-prediction",
    "The data say little about some terms of the analysis model, as when there are few events or a group has none. "
    "For drawing imputations, the model was stabilised by a weak prior.",
)
EM_UNSETTLED = Message(
    "not-converged",
    "The joint normal model had not settled after {steps} steps of EM, so its imputations may depend on each other. "
    "Some variables are rarely observed together; use fewer, or MICE.",
    Weight.WARNING,
)

TOO_FEW_ITERATIONS = "There are too few iterations to tell whether it has settled."
DRIFTING = "The imputed values are still drifting. Use more iterations."
SLOW_MIXING = "The chains mix slowly. Use more iterations, or leave out a predictor that nearly repeats it."
CHAINS_AGREE = "The chains agree and show no trend."
RAN_UNTIL_SETTLED = "The chains ran until the estimates had settled."
NOT_SETTLED = "The estimates had not settled when the chains were stopped."
UNLIKE_SHARES = "“{level}” makes up {imputed:.0%} of the imputed values and {observed:.0%} of the observed."
UNLIKE_MEANS = "Imputed values are {size:.1f} SD {side} than observed."
OUT_OF_RANGE = "{share:.0%} of imputed values lie outside the observed range."
TOO_FEW_IMPUTED = "Too few values were imputed to compare them with the observed ones."
ALIKE = "The imputed values resemble the observed ones."

NO_TIPPING_POINT = "It is not estimable, so it has no tipping point."
_STAYS = "statistically significant, and stays so at every shift from {lowest} to {highest}."
STAYS_SIGNIFICANT, STAYS_INSIGNIFICANT = "The estimate is " + _STAYS, "The estimate is not " + _STAYS
LOSES_SIGNIFICANCE = "The estimate is statistically significant, and stops being so at a shift of about {shift}."
GAINS_SIGNIFICANCE = (
    "The estimate is not statistically significant, and becomes significant at a shift of about {shift}."
)
SOME_SHIFTS_FAILED = " At some shifts it is not estimable."


def within(finding: Finding, stratum: dict[str, str]) -> Finding:
    """The finding, said of the rows in which each variable has that level."""
    assert finding.wording is not None
    arguments: dict[str, Argument] = dict(finding.wording.arguments)
    clauses = []
    for index, (name, level) in enumerate(stratum.items()):
        arguments |= {f"by{index}": named(name), f"level{index}": level}
        clauses.append(f"{{by{index}}} is “{{level{index}}}”")
    wording = Wording(f"Where {' and '.join(clauses)}: {finding.wording.template}", arguments)
    return replace(finding, message=wording.text(), wording=wording)
