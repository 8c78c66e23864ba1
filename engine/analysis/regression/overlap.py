"""What a regression can learn from values that were observed together.

Imputation fills every gap, even where nobody shows how two variables are related. It then treats them as unrelated,
and the model gives a confident estimate that comes from that assumption alone.
"""

from collections.abc import Iterator
from itertools import combinations
from math import ceil, log

import numpy as np

from engine.analysis.regression.failures import PREDICTORS
from engine.arrays import Integers
from engine.findings import Answer, Finding, question, refusal
from engine.models.rank import independent
from engine.regression.estimation import Failure, aliased
from engine.regression.model import AnalysisModel
from engine.regression.terms import INTERCEPT, DesignMatrix, Term
from engine.sample.sample import Sample
from engine.study.methods import Chained, Method, Mice
from engine.study.regression import Regression
from engine.study.rules import LIMITS
from engine.wording import counted, quoted

# The share of its starting error that a chain may keep, and the share that the advice aims at.
TOLERATED, AIMED_AT = 0.05, 0.01


def check_overlap(sample: Sample, spec: Regression, methods: tuple[Method, ...]) -> list[Finding]:
    """Before imputing: the model's variables must have been observed together, often enough for chains to settle."""
    sources = {name: _sources(sample, name) for name in (str(sample.outcome), *spec.predictors)}
    names = [name for name in dict.fromkeys(sum(sources.values(), ())) if name in sample.imputed]
    known = {name: np.packbits(~gaps) for name in names if (gaps := sample.missing(name)).any() and not gaps.all()}
    sizes = {name: np.bitwise_count(rows).sum() for name, rows in known.items()}
    pairs = []
    for first, second in combinations(known, 2):
        if not any(first in own and second in own for own in sources.values()):
            both = int(np.bitwise_count(known[first] & known[second]).sum())
            # Each is modelled on the other's draws in the rest of its rows, so a cycle keeps this much of the last.
            memory = float(np.sqrt((1 - both / sizes[first]) * (1 - both / sizes[second])))
            pairs.append((memory, both, f"{quoted(first)} and {quoted(second)}"))
    findings = [
        refusal(
            "never-together",
            f"Nobody has values of both {pair}, so the data cannot show how they are related, and no imputation "
            "can make up for that. Leave one of them out of the model.",
            PREDICTORS,
        )
        for _, both, pair in pairs
        if not both
    ]
    findings += _one_outcome(sample, [name for name in known if name not in sources[str(sample.outcome)]])
    return findings if findings or not pairs else list(_slow_chains(methods, *max(pairs)))


def unobserved_terms(sample: Sample, model: AnalysisModel) -> Integers:
    """A failure for each term that rests on imputed values, such as a level in which nobody's outcome is known."""
    with_outcome, found = ~sample.missing(model.spec.outcome), set[str]()
    for name in (*model.spec.predictors, *{term.variable for term in model.terms if term.role == "site"}):
        pairs = [pair for pair in model.spec.interactions if pair.variable == name]
        names = [name, *(pair.by for pair in pairs)]
        gaps = {each: gap for each in names if (gap := sample.missing(each)).any()}
        # Imputing a predictor adds no level of its own, and a derived value is known in part from its inputs.
        if (with_outcome.all() and not (pairs and gaps)) or not gaps.keys() <= set(sample.imputed):
            continue
        main = (term for each in names for term in model.main_effect(each))
        products = (term for pair in pairs for term in model.interaction(pair))
        design = DesignMatrix([Term(INTERCEPT, "intercept"), *main, *products])
        rows = with_outcome & ~np.any(list(gaps.values()), axis=0)
        values = {each: sample.columns[each][rows] for each in names}
        x = design.build(values.__getitem__, 1, int(rows.sum()))
        cross = x @ x.mT
        (lost,) = aliased(cross, independent(cross), design.to_terms)
        found.update(design.names[term] for term in np.flatnonzero(lost))
    failures = np.where(np.isin(model.design.names, list(found)), Failure.UNOBSERVED, Failure.NONE).astype(np.int8)
    outcome = model.spec.outcome
    scarce = {name for name in (outcome, *model.spec.predictors) if any(map(sample.scarce, _sources(sample, name)))}
    for j, term in enumerate(model.design.terms if scarce else ()):
        if term.role == "intercept" or scarce & {term.variable, term.by, outcome}:
            failures[j] = Failure.SCARCE
    return failures


def _sources(sample: Sample, name: str) -> tuple[str, ...]:
    """The measured variables behind one that may be derived."""
    for derivation in sample.derivations:
        if derivation.name == name:
            return sum((_sources(sample, each) for each in derivation.inputs), ())
    return (name,)


def _one_outcome(sample: Sample, names: list[str]) -> Iterator[Finding]:
    """As when something was measured only in those who survived."""
    outcome = sample.columns[str(sample.outcome)]
    known = ~np.isnan(outcome)
    for name in names if known.any() and np.ptp(outcome[known]) else ():
        if len(seen := outcome[known & ~sample.missing(name)]) and not np.ptp(seen):
            message = (
                f"Everyone with a value of {quoted(name)} has the same {quoted(sample.outcome)}, so the data cannot "
                f"show how they are related, and no imputation can make up for that. Leave {quoted(name)} out of the "
                "model."
            )
            yield refusal("never-together", message, PREDICTORS)


def _slow_chains(methods: tuple[Method, ...], memory: float, both: int, pair: str) -> Iterator[Finding]:
    # Where the default would do, fewer iterations are the user's own choice.
    if memory ** Mice().iterations <= TOLERATED:
        return
    enough = min(10 * ceil(log(AIMED_AT) / log(memory) / 10), LIMITS["iterations"])
    cause = f"{pair} were observed together in only {counted(both, 'row')}"
    for index, method in enumerate(methods):
        if not isinstance(method, Chained) or memory**method.iterations <= TOLERATED:
            continue
        if memory**enough > TOLERATED:
            message = f"{cause}, too few for imputation to learn how they are related. Leave one out of the model."
            yield refusal("never-together", message, PREDICTORS)
        elif not method.compatible:  # compatible chains go on by themselves
            key = ("methods", index, "iterations")
            message = (
                f"{cause}, so {quoted(method.label)} needs about {enough} iterations to learn how they are related. "
                f"With {method.iterations}, its estimates would be biased and its intervals too narrow."
            )
            remedy = f'Under [[methods]] with kind = "{method.kind}", set iterations = {enough}.'
            yield question("slow-chains", message, key, remedy, [Answer(f"Use {enough} iterations", {key: enough})])
