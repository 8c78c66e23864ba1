"""The families of regression, and the rules on a study's settings that depend on them."""

from collections.abc import Callable, Iterator

from engine.findings import Answer, Finding, refusal
from engine.regression.families import cox, linear, logistic, poisson
from engine.regression.families.base import Family
from engine.study.regression import Regression
from engine.wording import did_you_mean, listed, quoted

# Where several would suit, the earlier is proposed.
FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        linear.Linear(),
        logistic.Logistic(),
        poisson.Poisson(),
        cox.Cox(),
    )
}


def titles(suits: Callable[[Family], bool], last: str = "or") -> str:
    return listed((family.title for family in FAMILIES.values() if suits(family)), last)


def proposed_family(chosen: str, *, binary: bool, timed: bool = False) -> str:
    """The usual family for an outcome, unless the one already chosen can suit it."""
    if (family := FAMILIES.get(chosen)) and (family.counts_events if binary else not family.binary):
        return chosen
    needs_time = binary and timed
    return next(name for name, each in FAMILIES.items() if (each.binary, each.time == "needed") == (binary, needs_time))


def check_family(spec: Regression) -> Iterator[Finding]:
    if (family := FAMILIES.get(spec.model)) is None:
        message = f"There is no model {quoted(spec.model)}. Choose {listed(FAMILIES, 'or')}."
        yield refusal("unknown-model", message + did_you_mean(spec.model, FAMILIES), ("analysis", "model"))
        return
    time, firth = ("analysis", "time"), ("analysis", "firth")
    if family.time == "needed" and not spec.time:
        yield refusal("no-time", f"A {family.title} model needs follow-up time.", time)
    if family.time == "unused" and spec.time:
        others = titles(lambda other: other.time != "unused")
        message = f"A {family.title} model does not use follow-up time. Remove it, or choose a {others} model."
        yield refusal("unused-time", message, time, answers=[Answer("Leave it out", {time: None})])
    if spec.firth and not family.allows_firth:
        message = f"Firth's penalty is for {titles(lambda other: other.allows_firth, 'and')} models."
        yield refusal("firth", message, firth, answers=[Answer("Leave it out", {firth: None})])
