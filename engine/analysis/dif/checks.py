"""What can be said of a test for item bias before any model is fitted."""

import re
from collections.abc import Iterator

from engine.analysis.dif import messages
from engine.analysis.dif.battery import Battery
from engine.analysis.dif.categories import group_of
from engine.analysis.dif.dependence import structure
from engine.findings import Answer, Finding, Key, named, refusal
from engine.sample.sample import Sample
from engine.study.dif import Dif
from engine.study.preparation import Derived
from engine.tables.dif import CategoryRow
from engine.wording import counted, quoted

FEWEST_ROWS, FEW_ROWS = 20, 100
MOST_ITEMS, MOST_CELLS = 200, 1_200  # memory and time grow with the square and the cube of the categories
MOST_CUTS = 29
ITEMS: Key = ("analysis", "items")
NEW_DERIVED: Key = ("derived", 1_000_000)  # past the end of the list, however long it is


def categories_preview(sample: Sample, spec: Dif) -> list[CategoryRow]:
    return [row for scale in Battery(sample, spec, []).scales for row in scale.rows()]


def check_dif(sample: Sample, spec: Dif) -> list[Finding]:
    """A finding that concerns the items alone is worded alike for every comparison, so that it is shown once."""
    if refused := list(_typed_cuts(spec)):
        return refused
    battery = Battery(sample, spec, [])
    findings = [*_group_sizes(sample), *_items(battery, spec), *_covariates(sample, battery)]
    if any(finding.blocks for finding in findings):
        return findings
    found = structure(battery, sample)
    strong = [[row["item"] for row in rows] for rows in found.dependent if rows[0]["strong"]]
    findings += [_contrary(spec, item) for item in found.contrary]
    return findings + [_dependent(sample, spec, members, found.contrary) for members in strong]


def _typed_cuts(spec: Dif) -> Iterator[Finding]:
    for item, cuts in spec.cuts.items():
        if isinstance(cuts, tuple) and not (0 < len(cuts) <= MOST_CUTS and list(cuts) == sorted(set(cuts))):
            message = f"{quoted(item)} needs from 1 to {MOST_CUTS} cuts, each higher than the one before."
            yield refusal("bad-cuts", message, ("analysis", "cuts", item))


def _group_sizes(sample: Sample) -> Iterator[Finding]:
    group = group_of(sample)
    focal, key = int(sample.columns[group.name].sum()), ("analysis", "groups", group.name)
    for level, rows in zip(group.levels, (sample.size - focal, focal), strict=True):
        if rows < FEWEST_ROWS:
            message = (
                f"The group {quoted(group.name)} = {level} has too few rows: {counted(rows, 'person', 'people')} with "
                f"a score. A test for bias needs at least {FEWEST_ROWS}."
            )
            yield refusal("group-too-small", message, key)
        elif rows < FEW_ROWS:
            yield messages.GROUP_SMALL(key, group=named(group.name), level=level, rows=rows)


def _items(battery: Battery, spec: Dif) -> list[Finding]:
    if len(spec.items) > MOST_ITEMS or battery.cells.size > MOST_CELLS:
        message = (
            f"The {len(spec.items):,} items have {battery.cells.size:,} categories in all, and the limits are "
            f"{MOST_ITEMS} items and {MOST_CELLS:,} categories. Choose fewer of either."
        )
        return [refusal("too-many-items", message, ITEMS)]
    scales = dict(zip(spec.items, battery.scales, strict=True))
    varying = [item for item, scale in scales.items() if scale.counts.any(axis=0).sum() > 1]
    if len(varying) < 3 <= len(scales):
        reasons = {item: battery.reason(scales[item].untestable).text() for item in scales if item not in varying}
        causes = "; ".join(f"for {quoted(item)}, {reason}" for item, reason in reasons.items())
        message = f"The model needs at least three items whose scores vary, but {causes}."
        return [refusal("too-few-items", message, ITEMS)]
    findings = [
        messages.because(messages.ITEM_UNTESTABLE, battery.reason(scale.untestable), ITEMS, item=named(item))
        for item, scale in scales.items()
        if scale.untestable and (item in spec.studied_items or item not in varying)
    ]
    offered = spec.items if isinstance(spec.anchors, str) else spec.anchors
    anchors = [item for item in varying if item in offered and scales[item].counts.any(axis=1).all()]
    if all(anchors in ([], [item]) for item in spec.studied_items):
        message = (
            "No anchor remains: at least one item that both groups answered, other than the one being tested, must "
            "be taken as free of bias. Otherwise bias cannot be told from a real difference in ability."
        )
        findings.append(refusal("no-anchor", message, ("analysis", "anchors")))
    return findings


def _covariates(sample: Sample, battery: Battery) -> Iterator[Finding]:
    focal = sample.columns[battery.group] == 1
    for name in battery.covariates:
        for level, rows in zip(group_of(sample).levels, (~focal, focal), strict=True):
            if rows.any() and sample.missing(name)[rows].all():
                group = f"{quoted(battery.group)} = {level}"
                message = f"Nobody with {group} has a value of {quoted(name)}, so it cannot be a covariate."
                yield refusal("covariate-empty", message, ("analysis", "covariates"))


def _contrary(spec: Dif, item: str) -> Finding:
    key = ("analysis", "reversed")
    if item in spec.reversed:
        answer = Answer(f"Do not reverse {item}", {key: [name for name in spec.reversed if name != item]})
        return messages.REVERSED_CONTRARY(key, [answer], item=named(item))
    return messages.ITEM_CONTRARY(key, [Answer(f"Reverse {item}", {key: [*spec.reversed, item]})], item=named(item))


def _dependent(sample: Sample, spec: Dif, members: list[str], contrary: list[str]) -> Finding:
    if set(members) <= set(spec.keep_dependent):
        return messages.DEPENDENT_KEPT(ITEMS, items=named(*members))
    if spec.anchors != "purified":
        return messages.DEPENDENT(ITEMS, items=named(*members))
    kept = list(dict.fromkeys([*spec.keep_dependent, *members]))
    answers = [
        Answer(f"Keep only {members[0]}", _replacing(spec, members, members[0])),
        Answer("Keep them all", {("analysis", "keep_dependent"): kept}),
    ]
    if len({item in spec.reversed for item in members}) == 1 and not set(members) & set(contrary):
        total = Derived(name=_sum_name(sample, members), kind="sum", inputs=tuple(members))
        changes = {NEW_DERIVED: total.model_dump(), **_replacing(spec, members, total.name)}
        answers.insert(0, Answer("Use their sum", changes))
    return messages.DEPENDENT_ASKED(ITEMS, answers, items=named(*members))


def _replacing(spec: Dif, members: list[str], successor: str) -> dict[Key, object]:
    def replaced(names: tuple[str, ...]) -> list[str]:
        return list(dict.fromkeys(successor if name in members else name for name in names))

    gone = set(members) - {successor}
    turned = [name for name in spec.reversed if name not in members]
    if members[0] in spec.reversed:
        turned.append(successor)
    return {
        ITEMS: replaced(spec.items),
        ("analysis", "studied"): None if spec.studied is None else replaced(spec.studied),
        ("analysis", "reversed"): turned,
        ("analysis", "cuts"): {name: cuts for name, cuts in spec.cuts.items() if name not in gone},
        ("analysis", "keep_dependent"): [name for name in spec.keep_dependent if name not in members],
    }


def _sum_name(sample: Sample, members: list[str]) -> str:
    stems = {re.split(r"[\W\d_]", member)[0] for member in members} - {""}
    name = f"{stems.pop() if len(stems) == 1 else members[0]}_sum_of_{len(members)}"
    while name in sample.variables:
        name += "_"
    return name
