"""Why an item's bias, or an effect on ability, has no estimate."""

from enum import IntEnum


class DifFailure(IntEnum):
    NONE = 0
    # Seen in the item's answers, before any fit.
    UNANSWERED = 1
    SAME_ANSWER = 2
    ONE_CATEGORY = 3
    REFERENCE_SILENT = 4
    FOCAL_SILENT = 5
    REFERENCE_THIN = 6
    FOCAL_THIN = 7
    # Of the whole fit.
    NO_ANCHOR = 8
    TOO_FEW_ITEMS = 9
    ABILITY_UNBOUNDED = 10
    LOADING_UNBOUNDED = 11
    NOT_CONVERGED = 12
    # Of one term in a fit that succeeded.
    EMPTY_CATEGORY = 13
    NO_OVERLAP = 14
    ALIASED = 15
    NO_STANDARD_ERROR = 16


class NotEstimable(Exception):
    """`item` is the one whose loading is unbounded, and -1 for any other failure."""

    def __init__(self, failure: DifFailure, item: int = -1) -> None:
        super().__init__(failure, item)
        self.failure, self.item = failure, item
