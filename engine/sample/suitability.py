"""Settings that name variables, checked against the sample."""

from collections.abc import Iterator, Mapping

from engine.findings import Finding, Key, refusal
from engine.sample.levels import unknown_level
from engine.sample.roles import Use
from engine.sample.sample import Sample
from engine.study.section import Where
from engine.study.study import Study
from engine.wording import quoted


def check_suitability(study: Study, sample: Sample, uses: Mapping[str, Use]) -> Iterator[Finding]:
    for name, use in uses.items():
        if use.role in ("predictor", "covariate") and len(sample.variables[name].levels) == 1:
            message = f"{quoted(name)} is the same for everyone, so it has no effect to estimate. Leave it out."
            yield refusal("constant-predictor", message, use.key)
    for index, amputation in enumerate(study.amputations):
        yield from _where(amputation.where, sample, ("amputations", index, "where"))
    if study.sensitivity:
        yield from _where(study.sensitivity.where, sample, ("sensitivity", "where"))


def _where(where: Where, sample: Sample, key: Key) -> Iterator[Finding]:
    for name, levels in where.items():
        if name not in sample.variables:
            yield refusal("not-categorical", f"{quoted(name)} cannot be used to pick out rows.", key)
            continue
        for level in levels if isinstance(levels, tuple) else (levels,):
            if sample.variables[name].level_index(level) is None:
                yield unknown_level(sample.variables[name], level, (*key, name))
