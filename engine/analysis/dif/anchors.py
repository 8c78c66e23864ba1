"""Which items are taken to be free of bias, and the fits that test each item against them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.analysis.pooling import joint_test
from engine.arrays import Floats
from engine.models.mimic.failure import NotEstimable
from engine.models.mimic.model import Mimic, MimicFit
from engine.models.mimic.responses import Responses

LEVEL = 0.05
CONTENDERS = 3
HOPELESS = 0.2  # an approximate p above this is not refined: the exact one would not come under LEVEL


class AnchoredModels:
    """One copy of the data under the model in which `released` items differ, and under those that free one more."""

    def __init__(
        self, mimic: Mimic, responses: Responses, released: Iterable[int], start: MimicFit | None, fitted: bool = False
    ) -> None:
        """If `fitted`, `start` is already the fit of these responses with those items released."""
        self.mimic, self.responses, self.released = mimic, responses, frozenset(released)
        self.latest = start  # the best start for similar data
        try:
            self.latest = start if fitted else mimic.fit(responses, self.released, start)
            self._failure = None
        except NotEstimable as failure:
            self._failure = failure

    @property
    def base(self) -> MimicFit:
        if self._failure:
            raise self._failure
        assert self.latest is not None
        return self.latest

    def with_biased(self, biased: frozenset[int]) -> MimicFit:
        if biased == self.released:
            return self.base
        near = self.mimic.one_step(self.responses, self.base, biased) if biased > self.released else None
        return self.mimic.fit(self.responses, biased, near or self.base)

    def freeing(self, item: int) -> MimicFit:
        return self.with_biased(self.released | {item})

    def p(self, item: int) -> float:
        try:
            return _joint_p(self.freeing(item), item)
        except NotEstimable:
            return np.nan

    def approximate_p(self, item: int) -> float:
        near = self.mimic.one_step(self.responses, self.base, self.released | {item})
        return np.nan if near is None else _joint_p(near, item)


@dataclass
class Anchoring:
    released: list[int] = field(default_factory=list)  # they differ in every model; purified, in order of release
    evidence: dict[int, float] = field(default_factory=dict)  # the adjusted p of each item found to be biased
    at_floor: bool = False
    fit: MimicFit | None = None  # with `released` free

    @property
    def biased(self) -> frozenset[int]:
        return frozenset([*self.released, *self.evidence])


def fewest_anchors(items: int) -> int:
    return max(2, -(-items // 3))


def purify(mimic: Mimic, responses: Responses, candidates: Sequence[int], fit: MimicFit) -> Anchoring:
    """Release the most clearly biased anchor, one at a time. None returns, so the search cannot cycle."""
    found, anchors = Anchoring(fit=fit), list(candidates)
    while len(anchors) > fewest_anchors(len(candidates)):
        models = AnchoredModels(mimic, responses, found.released, fit, fitted=True)
        p = _tested(models, anchors, leader_only=True)
        adjusted = benjamini_hochberg(p)
        if not (adjusted < LEVEL).any():
            return found
        leader = int(np.nanargmin(p))
        item = anchors.pop(leader)
        found.fit = fit = models.freeing(item)
        found.evidence[item] = float(adjusted[leader])
        found.released.append(item)
    found.at_floor = bool(found.released)
    return found


def flag(mimic: Mimic, responses: Responses, studied: Sequence[int], most: int, fit: MimicFit) -> Anchoring:
    """Test each item against all others. Ability scores and the impact allow for the `most` clearest findings."""
    p = _tested(AnchoredModels(mimic, responses, (), fit, fitted=True), studied, leader_only=False)
    adjusted = benjamini_hochberg(p)
    clearest = [index for index in np.argsort(p, kind="stable") if adjusted[index] < LEVEL][:most]
    return Anchoring(evidence={studied[index]: float(adjusted[index]) for index in clearest}, fit=fit)


def benjamini_hochberg(p: Floats) -> Floats:
    """Adjusted over the tests that could be made; NaN stays NaN.

    scipy.stats has it too, but takes longer to import than most screenings take to run.
    """
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum.accumulate((p[order] * len(order) / np.arange(1, len(order) + 1))[::-1])[::-1]
    return adjusted


def _tested(models: AnchoredModels, items: Sequence[int], *, leader_only: bool) -> Floats:
    """Each item's joint p. One Newton step from the base model ranks them, and only those that matter are refitted."""
    p = np.array([models.approximate_p(item) for item in items])
    unranked = np.isnan(p)
    p[unranked] = [models.p(items[index]) for index in np.flatnonzero(unranked).tolist()]
    waiting = [index for index in np.argsort(p, kind="stable") if not unranked[index] and p[index] < HOPELESS]
    for done, index in enumerate(waiting, 1):
        p[index] = models.p(items[index])
        settled = done >= CONTENDERS and np.nanargmin(np.append(p, 1)) not in waiting[done:]
        if leader_only and settled and (p * len(p) < LEVEL).any():
            break
    return p


def _joint_p(fit: MimicFit, item: int) -> float:
    estimates, covariance = fit.dif(item)
    kept = np.isfinite(estimates)
    return float(joint_test(estimates[None, kept], covariance[np.ix_(kept, kept)][None])["p"])
