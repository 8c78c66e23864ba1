"""The methods text of a test for item bias, from its record alone."""

from engine.record.dif import DifRecord
from engine.report.citations import cite
from engine.report.document import Paragraph
from engine.report.labels import Labels
from engine.results import Results
from engine.wording import counted, listed

EFFECTS = {"uniform": "one shift for all thresholds", "thresholds": "a shift of each threshold"}
RULES = {
    "values": "were used as they are",
    "equal": "were cut into {bins} intervals of equal width",
    "quantiles": "were cut at quantiles into at most {bins} categories",
    "typed": "were cut at values chosen by the analyst",
}


def dif_methods(results: Results, labels: Labels) -> list[Paragraph]:
    if not isinstance(record := results.record.analysis, DifRecord):
        return []
    return [Paragraph(part(record, labels)) for part in (_model, _categories, _anchors, _tests, _one_factor)]


def _model(record: DifRecord, labels: Labels) -> str:
    by = listed(
        f"{labels.variable(each.variable)} ({each.focal} against {each.reference})" for each in record.comparisons
    )
    separately = "separately " if len(record.comparisons) > 1 else ""
    covariates = f" and {listed(map(labels.variable, record.covariates))}" if record.covariates else ""
    if record.covariates_dropped:
        covariates += " (less any that were constant or implied by the others)"
    return (
        f"Differential item functioning (DIF) among {len(record.items)} items was estimated with a multiple-indicator "
        f"multiple-cause (MIMIC) model {cite('muthen1989', 'woods2009')}, {separately}by {by}. One normally "
        f"distributed ability, with residual variance 1, was regressed on the group{covariates}, and each item "
        f"followed an ordinal {record.link} model. DIF was {EFFECTS[record.effect]} in the focal group; a positive "
        "value means that the item is harder for that group at equal ability. Loadings were equal in the two groups, "
        "so DIF in discrimination was not modelled. Estimation was by marginal maximum likelihood on an evenly spaced "
        "grid of abilities, using every answered item, with robust (sandwich) standard errors from the observed "
        "information."
    )


def _categories(record: DifRecord, labels: Labels) -> str:
    made, sentences = record.categories, []
    if made.reversed:
        sentences.append(f"Scores of {listed(map(labels.variable, made.reversed))} were reversed.")
    for rule, items in made.rules.items():
        which = "all items" if len(items) == len(record.items) else listed(map(labels.variable, items))
        sentences.append(f"Scores of {which} {RULES[rule].format(bins=made.bins)}.")
    if made.merged:
        limits = [f"under {100 * made.min_share:g}% of the scores"] if made.min_share else []
        if made.min_per_group:
            limits.append(f"fewer than {made.min_per_group} people in either group")
        typed = " (for chosen cuts, only the latter)" if len(limits) > 1 and "typed" in made.rules else ""
        sentences.append(
            f"Categories with {listed(limits, 'or')}{typed} were merged with a neighbour, which affected "
            f"{counted(len(made.merged), 'item')}."
        )
    if record.before_removal:
        sentences.append("Categories and anchors were set before any value was removed, and kept throughout.")
    return " ".join(sentences)


def _anchors(record: DifRecord, labels: Labels) -> str:
    if record.anchor_rule == "others":
        return (
            "Each item was tested with all other items as anchors, assumed free of DIF. Real DIF in one item can then "
            "appear, with the opposite sign, in the others."
        )
    if record.anchor_rule == "listed":
        chosen = listed(map(labels.variable, record.listed_anchors), most=len(record.listed_anchors))
        return f"The anchors, assumed free of DIF, were chosen by the analyst: {chosen}."
    text = (
        "Anchors were purified on the observed answers. Each anchor was tested against the rest, the one with the "
        "smallest adjusted p-value was released if that was below 0.05, and this was repeated, keeping at least a "
        "third of the items and at least two. Released items kept their own DIF in every later model."
    )
    if stopped := [labels.group(each.group) for each in record.comparisons if each.unverified]:
        text += f" For {listed(stopped)} the search ran down to that limit, so the anchors are unverified."
    if failed := [labels.group(each.group) for each in record.comparisons if not each.fitted]:
        text += f" For {listed(failed)} the observed answers could not be fitted, so no item was released."
    return text


def _tests(record: DifRecord, labels: Labels) -> str:
    pooled = f", pooled over imputations by D1 {cite('li1991')}" if record.pooled else ""
    text = (
        f"Each item’s DIF was tested jointly with a Wald test{pooled}, and p-values were adjusted over the items of a "
        f"comparison {cite('benjamini1995')}. The size of DIF is the difference in expected score at equal ability, "
        f"averaged over the focal group’s abilities {cite('meade2010')}, with each category counted as the mean of "
        "its scores."
    )
    if record.impact:
        text += " Impact is the groups’ difference in mean ability with and without allowing for the DIF found."
    return text


def _one_factor(record: DifRecord, labels: Labels) -> str:
    if not record.one_factor_checked:
        return "Whether one factor is enough could not be checked, since any three items fit one factor."
    search = (
        "To check that one factor is enough, latent correlations within groups were searched for sets of items that "
        "remain correlated at equal ability."
    )
    if sets := [listed(map(labels.variable, members)) for members in record.dependent_sets]:
        return f"{search} These depended strongly on each other and were kept: {'; '.join(sets)}."
    return f"{search} No set was strong enough to distort the factor."
