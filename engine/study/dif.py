"""The settings of a test for item bias."""

from typing import Literal

from engine.study.analysis import AnalysisSettings
from engine.study.section import Level, Section


class Contrast(Section):
    focal: Level | tuple[Level, ...]  # several are each compared with the reference
    reference: Level


class Dif(AnalysisSettings):
    ROLES = {"items": "item", "groups": "group", "covariates": "covariate"}
    UNIMPUTED_TITLE = "No imputation"

    kind: Literal["dif"] = "dif"
    items: tuple[str, ...] = ()
    groups: dict[str, Level | Contrast] = {}
    studied: tuple[str, ...] | None = None
    reversed: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    anchors: Literal["purified", "others"] | tuple[str, ...] = "purified"
    link: Literal["probit", "logit"] = "probit"
    effect: Literal["thresholds", "uniform"] = "thresholds"
    bins: int = 8
    min_share: float = 0.05
    min_per_group: int = 5
    cuts: dict[str, Literal["quantiles"] | tuple[float, ...]] = {}  # typed on the raw score
    keep_dependent: tuple[str, ...] = ()  # items knowingly kept although they depend on each other

    @property
    def never_imputed(self) -> tuple[str, ...]:
        return tuple(self.groups)

    @property
    def reversed_items(self) -> tuple[str, ...]:
        return self.reversed

    @property
    def studied_items(self) -> tuple[str, ...]:
        """By default every item that is not a listed anchor."""
        if self.studied is not None:
            return self.studied
        anchors = () if isinstance(self.anchors, str) else self.anchors
        return tuple(item for item in self.items if item not in anchors)
