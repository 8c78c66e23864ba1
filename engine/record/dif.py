"""What a test for item bias did."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ComparisonRecord:
    """One focal group against its reference."""

    group: str  # its label in the tables
    variable: str
    reference: str
    focal: str
    fitted: bool  # the model could be fitted to the observed answers
    unverified: bool  # purification ran down to the fewest anchors allowed


@dataclass(frozen=True)
class CategoryRecord:
    """How scores became ordered categories."""

    reversed: tuple[str, ...]
    rules: dict[str, tuple[str, ...]]  # the items under each of "values", "equal", "quantiles" and "typed"
    bins: int
    merged: tuple[str, ...]  # items that lost a category in some comparison
    min_share: float
    min_per_group: int


@dataclass(frozen=True)
class DifRecord:
    """It holds no one's value."""

    items: tuple[str, ...]
    comparisons: tuple[ComparisonRecord, ...]
    covariates: tuple[str, ...]
    covariates_dropped: bool  # some were constant or implied in a comparison
    link: str
    effect: str
    categories: CategoryRecord
    anchor_rule: str  # "purified", "others" or "listed"
    listed_anchors: tuple[str, ...]
    one_factor_checked: bool
    dependent_sets: tuple[tuple[str, ...], ...]  # strongly dependent, and kept
    before_removal: bool  # categories and anchors were set first, and values were then removed
    pooled: bool  # the joint tests were pooled over several imputations
    impact: bool  # the groups' difference in ability was estimated
