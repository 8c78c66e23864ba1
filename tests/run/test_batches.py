"""The rule decides which imputations a seed gives. Changing a line here changes published numbers."""

import pytest

from engine.run.batches import Shape, batch_sizes

SMALL, BATTERY, SITES = Shape(300, 4, 2, 60), Shape(3_580, 30, 23, 5_358), Shape(8_462, 17, 1, 1_693)
HUGE = Shape(500_000, 31, 29, 1_450_000)


@pytest.mark.parametrize(
    ("shape", "imputations", "shares_work", "runs_once", "expected"),
    [
        (SMALL, 1, False, True, (1,)),
        (SMALL, 5, False, True, (3, 2)),
        (SMALL, 50, False, False, (50,)),
        (BATTERY, 10, False, False, (10,)),
        (BATTERY, 20, False, True, (4, 4, 3, 3, 3, 3)),
        (BATTERY, 100, False, False, (25,) * 4),
        (BATTERY, 200, False, True, (25,) * 8),
        (BATTERY, 200, True, True, (100, 100)),
        (SITES, 100, False, False, (100,)),
        (HUGE, 20, False, True, (1,) * 20),
        (HUGE, 20, True, True, (5,) * 4),
    ],
)
def test_the_rule_is_frozen(shape, imputations, shares_work, runs_once, expected):
    assert batch_sizes(shape, imputations, shares_work=shares_work, runs_once=runs_once) == expected
