import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.report import cells


def numbers(text):
    return [float(part.strip("(),").replace("−", "-")) for part in text.split()]


@pytest.mark.parametrize(
    ("ratios", "text"),
    [
        ((2, 1.4, 2.857), "2.00 (1.40, 2.86)"),
        ((1.002, 0.9991, 1.0049), "1.002 (0.999, 1.005)"),
        ((1.0001, 0.9994, 1.0008), "1.0001 (0.9994, 1.0008)"),
        ((1.25, 1.002, 1.56), "1.25 (1.002, 1.56)"),
        ((0.03, 0.004, 0.2), "0.03 (0.004, 0.20)"),
        ((40, 3, 1500), "40.0 (3.00, 1500)"),
        ((4.502, 1.001, 20.246), "4.50 (1.001, 20.2)"),
        ((1.0028, 1.00004, 1.0056), "1.003 (1.00004, 1.006)"),
    ],
)
def test_a_ratio_has_the_decimals_that_its_interval_needs(ratios, text):
    cell = cells.interval(*map(math.log, ratios), ratio=True)
    assert cell.text == text
    assert [cell.value, *(part.value for name, part in cell.parts if name)] == pytest.approx(ratios)


@given(st.floats(-3, 3), st.floats(-6, 0), st.booleans())
def test_a_printed_interval_keeps_its_order_and_its_values(centre, log_margin, ratio):
    values = [centre, centre - 10**log_margin, centre + 10**log_margin]
    estimate, lower, upper = numbers(cells.interval(*values, ratio).text)
    true = [math.exp(value) if ratio else value for value in values]
    assert lower < estimate < upper
    assert [estimate, lower, upper] == pytest.approx(true, abs=(true[2] - true[1]) / 5)


def test_what_has_no_estimate_has_no_number():
    assert cells.interval(math.nan, math.nan, math.nan) == cells.Cell("Not estimable")
    assert cells.number(math.nan).value is None
    assert "∞" in cells.interval(800, 1, 1600, ratio=True).text


@pytest.mark.parametrize(
    ("p", "text"),
    [(0, "<0.001"), (0.00099, "<0.001"), (0.0123, "0.012"), (0.0497, "0.0497"), (0.049999, "<0.05"), (0.456, "0.46")],
)
def test_p_values_round_neither_to_zero_nor_across_significance(p, text):
    assert cells.p_value(p).text == text


def test_rounding_makes_nothing_look_like_none_or_all():
    shares = [cells.percent_text(share) for share in (0, 1e-5, 0.25, 1 - 1e-5, 1)]
    assert shares == ["0.0%", "<0.1%", "25.0%", ">99.9%", "100.0%"]
    assert cells.with_error(0.072, 0.0002).text == "0.072 (0.0002)"
    assert cells.fixed(-0.0001) == "0.00"


def test_vast_limits_are_bounded_and_intervals_read_together_share_their_decimals():
    assert cells.interval(0, -15, 15, ratio=True).text == "1.00 (<0.0001, >99999)"
    rows = [{"lower": 0.07, "upper": 0.13}, {"lower": 0.08, "upper": 0.125}, {"lower": math.nan, "upper": math.nan}]
    assert cells.interval(0.1, 0.07, 0.13).text == "0.10 (0.07, 0.13)"
    assert cells.interval(0.1, 0.07, 0.13, width=cells.narrowest(rows)).text == "0.100 (0.070, 0.130)"
