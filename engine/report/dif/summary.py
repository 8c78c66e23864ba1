"""What the test for item bias found, in sentences."""

from engine.report.cells import capitalised, fixed, interval_texts, known
from engine.report.dif.comparisons import ComparisonResults
from engine.report.frames import distinct
from engine.tables.common import EstimateRow
from engine.wording import counted, listed

MOST_DESCRIBED = 3


def dif_findings(found: list[ComparisonResults], others: list[str]) -> list[str]:
    texts = [" ".join(part) for comparison in found for part in (_findings(comparison, others), _impact(comparison))]
    if any(comparison.impact() for comparison in found):
        texts.append(_ability(found[0]))
    return texts


def _ability(comparison: ComparisonResults) -> str:
    spec, opening = comparison.spec, "“Ability” is whatever the items measure together"
    if not spec.reversed:
        return f"{opening}: on a scale of symptoms, it is their severity."
    if set(spec.reversed) >= set(spec.items):
        return f"{opening}. Every item was reversed, so higher ability means lower scores."
    names = listed(map(comparison.labels.variable, spec.reversed), most=4)
    return f"{opening}. Higher ability means lower scores on {names}, and higher scores on the rest."


def _findings(comparison: ComparisonResults, others: list[str]) -> list[str]:
    labels, biased = comparison.labels, comparison.biased
    tested = [item for item, test in comparison.tests.items() if known(test["p"])]
    if not tested:
        reasons = map(comparison.reason, distinct(comparison.fitted(EstimateRow), "reason"))
        return [f"No item could be tested for bias by {comparison.by}: {listed(reasons, most=3)}."]
    verdict = f"{len(biased) or 'none'} of {counted(len(tested), 'item')} showed bias by {comparison.by}"
    if comparison.scenario == "reference":
        which = f": {listed(map(labels.variable, biased))}" if biased else ""
        return [f"Before removal, {verdict}{which}."]
    if others and comparison.method != "none":
        verdict = f"{labels.with_method(comparison.method, marked=False)}, {verdict}"
    adjusted = ", allowing for the number of tests" if len(tested) > 1 else ""
    sentences = [f"{capitalised(verdict)}{adjusted}.", *_sizes(comparison)]
    if untested := [labels.variable(item) for item in comparison.tests if item not in tested]:
        sentences.append(f"No test could be made of {listed(untested)}.")
    if comparison.about["unverified"]:
        sentences.append("The anchors are unverified, so it is uncertain which items are the biased ones.")
    elif comparison.spec.anchors == "purified" and comparison.biased_anchors:
        kept = listed(map(labels.variable, comparison.biased_anchors))
        sentences.append(f"The evidence is weaker for {kept}, which the search for anchors did not release.")
    for method in others:
        if differing := set(comparison.biased_under(method)) ^ set(biased):
            names = [labels.variable(item) for item in comparison.tests if item in differing]
            sentences.append(f"The verdict on {listed(names)} differs {labels.with_method(method, marked=False)}.")
    return sentences


def _sizes(comparison: ComparisonResults) -> list[str]:
    name, sentences = comparison.labels.variable, []
    mixed = [item for item in comparison.biased if comparison.direction(item) == "mixed"]
    if clear := [item for item in comparison.biased if item not in mixed]:
        sizes = listed(_size(comparison, item, item == clear[0]) for item in clear[:MOST_DESCRIBED])
        sentences.append(f"At equal ability, people with {comparison.focal} scored {sizes}.")
    if smaller := clear[MOST_DESCRIBED:]:
        sentences.append(f"The bias was smaller in {listed(map(name, smaller))}.")
    if mixed:
        sentences.append(f"The bias in {listed(map(name, mixed))} had no clear direction overall.")
    return sentences


def _size(comparison: ComparisonResults, item: str, with_limits: bool) -> str:
    effect = comparison.effects[item]
    sign = 1 if effect["estimate"] > 0 else -1
    limits = sorted([sign * effect["lower"], sign * effect["upper"]])
    points, lower, upper = interval_texts(sign * effect["estimate"], limits[0], limits[1], width=comparison.width)
    interval = f"95% CI {lower} to {upper}; " if with_limits else ""
    return (
        f"{points} points {'higher' if sign > 0 else 'lower'} on {comparison.labels.variable(item)} "
        f"({interval}{fixed(abs(effect['standardised']))} SD)"
    )


def _impact(comparison: ComparisonResults) -> list[str]:
    rows = comparison.impact()
    if not rows or not all(known(row["estimate"]) for row in rows):
        return []
    ignoring, allowing = rows
    adjusted = f", adjusted for {listed(comparison.covariates)}," if comparison.covariates else ""
    size, lower, upper = interval_texts(allowing["estimate"], allowing["lower"], allowing["upper"])
    gap = f"The difference in mean ability by {comparison.by}{adjusted} was {size} SD (95% CI {lower} to {upper})"
    if not any(anchor["allowed_for"] for anchor in comparison.anchors.values()):
        return [f"{gap}."]
    return [f"{gap} allowing for bias, and {fixed(ignoring['estimate'])} SD ignoring it."]
