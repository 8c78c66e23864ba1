"""What a test for item bias has to say. `{group}`, `{reference}` and `{focal}` are those of the comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum

from engine.cohort.variable import Variable
from engine.findings import Argument, Finding, Key, Message, Weight, Wording, named
from engine.models.mimic.failure import DifFailure
from engine.wording import listed

_FOR = "For {group} ({focal} against {reference}), "
_UNFITTED = _FOR + "the observed answers could not be fitted: {reason}."

UNFITTED = Message("model-failed", _UNFITTED, Weight.WARNING)
UNPURIFIED = Message("model-failed", _UNFITTED + " The anchors were not purified.", Weight.WARNING)
ANCHORS_UNVERIFIED = Message(
    "anchors-unverified",
    _FOR + "the anchors are unverified: the search stopped at its limit of {limit} ({anchors}). If they share a bias, "
    "it appears in the other items with the opposite sign.",
    Weight.WARNING,
)
NOT_ESTIMABLE = Message("not-estimable", _FOR + "estimates are lacking for {items}, because {reason}.", Weight.WARNING)
COVARIATE_DROPPED = Message(
    "covariate-dropped",
    _FOR + "{terms} could not be used to predict ability, being constant or implied by the group and the other "
    "covariates.",
)
SET_UP_LEAVES_OUT = Message(
    "covariate-missing",
    _FOR + "the choice of anchors and the table of loadings leave out {rows} with no value of {covariates}.",
)
FIT_LEAVES_OUT = Message(
    "covariate-missing", _FOR + "the model without imputation leaves out {rows} with no value of {covariates}."
)
GROUP_SMALL = Message(
    "group-small",
    "The group {group} = {level} has only {rows} people with a score, so even a large bias may go undetected.",
    Weight.WARNING,
)
ITEM_UNTESTABLE = Message("item-untestable", "The bias of {item} cannot be estimated: {reason}.", Weight.WARNING)

_CONTRARY = ". The sign of its bias then reads the other way, and “below the median” means its better scores."
ITEM_CONTRARY = Message("item-contrary", "{item} runs against the other items" + _CONTRARY, Weight.WARNING)
REVERSED_CONTRARY = Message(
    "item-contrary", "{item} runs against the other items as it is now reversed" + _CONTRARY, Weight.WARNING
)

_DEPENDENT = (
    "{items} depend strongly on each other, as scores from one task do, so one factor is not enough. They pull "
    "ability towards what they share, and the other items can then look biased."
)
DEPENDENT = Message("dependent-items", _DEPENDENT, Weight.WARNING)
DEPENDENT_KEPT = Message("dependent-items", _DEPENDENT + " They were knowingly kept.", Weight.WARNING)
DEPENDENT_ASKED = Message(
    "dependent-items",
    _DEPENDENT + " Use their sum, keep only one, or keep them all?",
    Weight.QUESTION,
    'Replace them in analysis.items by a [[derived]] variable with kind = "sum", or keep only one of them, or list '
    "them in analysis.keep_dependent.",
)

REASONS = {
    DifFailure.NONE: "",
    DifFailure.UNANSWERED: "nobody answered the item",
    DifFailure.SAME_ANSWER: "everyone's answer is the same",
    DifFailure.ONE_CATEGORY: "all scores fall in one category",
    DifFailure.REFERENCE_SILENT: "nobody with {group} = {reference} answered the item",
    DifFailure.FOCAL_SILENT: "nobody with {group} = {focal} answered the item",
    DifFailure.REFERENCE_THIN: "one of its two categories holds fewer than {fewest} with {group} = {reference}",
    DifFailure.FOCAL_THIN: "one of its two categories holds fewer than {fewest} with {group} = {focal}",
    DifFailure.NO_ANCHOR: "no anchor item remains that both groups answered",
    DifFailure.TOO_FEW_ITEMS: "fewer than three items vary",
    DifFailure.ABILITY_UNBOUNDED: "the differences in ability grow without limit",
    DifFailure.LOADING_UNBOUNDED: "the model fails at {culprit}: its loading grows without limit",
    DifFailure.NOT_CONVERGED: "the model did not converge, as happens when the items have little in common",
    DifFailure.EMPTY_CATEGORY: "a category next to the threshold is empty in one group",
    DifFailure.NO_OVERLAP: "the answers of the two groups do not overlap",
    DifFailure.ALIASED: "it is implied by the other terms",
    DifFailure.NO_STANDARD_ERROR: "the data are too few to give a standard error",
}


class Shortage(Enum):
    """What a category held, for which it was merged."""

    RARE = "under {percent:g}% of the scores"
    FEW_REFERENCE = "fewer than {fewest} people with {group} = {reference}"
    FEW_FOCAL = "fewer than {fewest} people with {group} = {focal}"
    NO_REFERENCE = "nobody with {group} = {reference}"
    NO_FOCAL = "nobody with {group} = {focal}"


def comparison(group: Variable) -> dict[str, Argument]:
    return {"group": named(group.name), "reference": group.levels[0], "focal": group.levels[1]}


def in_some(reason: Wording, failed: int, imputations: int) -> Wording:
    if failed == imputations:
        return reason
    return Wording(f"{reason.template} (in {failed} of {imputations} imputations)", reason.arguments)


def because(message: Message, reason: Wording, key: Key, **arguments: Argument) -> Finding:
    """The reason becomes part of the template, so that a report can label its variables too."""
    whole = replace(message, template=message.template.replace("{reason}", reason.template))
    return whole(key, (), 1, **reason.arguments, **arguments)


def categories_merged(causes: Mapping[tuple[Shortage, ...], Sequence[str]], key: Key, **arguments: Argument) -> Finding:
    """`causes` names the categories that each combination of shortages applied to."""
    clauses = []
    for number, (shortages, categories) in enumerate(causes.items()):
        arguments[f"categories{number}"] = listed(categories, most=6)
        clauses.append(f"{{categories{number}}} held {listed(shortage.value for shortage in shortages)}")
    template = "The {before} categories of {item} were merged into {after}: " + "; ".join(clauses) + "."
    return Message("categories-merged", template)(key, (), 1, **arguments)
