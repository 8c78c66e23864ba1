"""Who and what was analysed."""

from dataclasses import dataclass, field

from engine.findings import Wording
from engine.study.analysis import Role
from engine.study.preparation import Derived, FollowUp, Skip


@dataclass(frozen=True)
class Exclusion:
    code: str
    reason: Wording  # completes "rows were left out because …"
    left_out: int
    remaining: int
    group: str = ""  # the one comparison that the rows left, if not the whole sample


@dataclass(frozen=True)
class SampleRecord:
    """Settings that the study holds but the analysis never met are not listed."""

    rows_read: int = 0
    exclusions: tuple[Exclusion, ...] = ()  # in the order in which they were applied
    roles: dict[str, Role] = field(default_factory=dict)
    sites: tuple[str, ...] = ()
    derived: tuple[Derived, ...] = ()
    follow_up: FollowUp | None = None
    skips: tuple[Skip, ...] = ()
    shared_by: tuple[str, ...] = ()  # the analyses that share these rows and their imputations, the widest first
