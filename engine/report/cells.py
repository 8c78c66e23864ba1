"""Numbers as a journal prints them. Each cell keeps its unrounded value."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Literal

from engine.report.document import Cell, Heading, Table, TableRow
from engine.tables.common import Interval

EMPTY = Cell("")
ABSENT = Cell("–")
NOT_ESTIMABLE = Cell("Not estimable")

_MOST_DECIMALS = 8
_SMALLEST_RATIO, _LARGEST_RATIO = 0.0001, 100_000


def known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def largest(values: Iterable[float]) -> float:
    return max(filter(known, values), default=0)


def fixed(value: float, decimals: int = 2) -> str:
    """With a real minus sign, which zero never gets."""
    text = f"{value:.1e}" if abs(value) >= 1e12 else f"{value:z,.{decimals}f}"
    return text.replace("-", "−")


def decimals_for(size: float, least: int = 2, digits: int = 2) -> int:
    """Decimals that show `digits` significant digits of `size`, and at least `least` until it passes 100."""
    if not known(size) or size == 0:
        return least
    needed = digits - 1 - math.floor(math.log10(abs(size)))
    return min(max(needed, least if abs(size) < 100 else 0), _MOST_DECIMALS)


def number(value: float, decimals: int | None = None) -> Cell:
    """By default two decimals, or as many as show two significant digits."""
    if not known(value):
        return ABSENT
    return Cell(fixed(value, decimals_for(value) if decimals is None else decimals), float(value))


def count(value: float) -> Cell:
    return number(value, 0)


def count_range(values: Iterable[float]) -> Cell:
    """One count, or the least and the most."""
    ordered = sorted({value for value in values if known(value)})
    if len(ordered) > 1:
        return Cell(f"{fixed(ordered[0], 0)} to {fixed(ordered[-1], 0)}", float(ordered[0]))
    return count(ordered[0]) if ordered else ABSENT


def exact(value: float) -> Cell:
    """A setting, with the digits that it was typed with."""
    return Cell(f"{value:z.10g}".replace("-", "−"), float(value))


def percent_text(share: float, decimals: int = 1) -> str:
    """A share that is not 0 or 1 never prints as 0% or 100%."""
    step = 10.0**-decimals
    if 0 < 100 * share < step / 2:
        return f"<{step:.{decimals}f}%"
    if 0 < 100 - 100 * share <= step / 2:
        return f">{100 - step:.{decimals}f}%"
    return f"{fixed(100 * share, decimals)}%"


def percent(share: float, decimals: int = 1) -> Cell:
    return Cell(percent_text(share, decimals), float(share)) if known(share) else ABSENT


def count_and_share(part: float, whole: float) -> Cell:
    """120 (30.0%)"""
    if not known(part) or not whole > 0:
        return ABSENT
    return Cell(f"{fixed(part, 0)} ({percent_text(part / whole)})", float(part))


def p_value(p: float) -> Cell:
    if not known(p):
        return ABSENT
    if p < 0.001:
        return Cell("<0.001", float(p))
    if p > 0.99:
        return Cell(">0.99", float(p))
    # Rounding must not carry a significant result up to 0.050.
    return Cell(f"{p:.{2 if p >= 0.1 else 4 if 0.0495 <= p < 0.05 else 3}f}".replace("0.0500", "<0.05"), float(p))


def p_text(p: float) -> str:
    """For a sentence: p < 0.001, or p = 0.03."""
    text = p_value(p).text
    return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


def as_ratio(logarithm: float) -> float:
    return math.inf if logarithm > 700 else math.exp(logarithm)


def narrowest(rows: Iterable[Interval], ratio: bool = False) -> float:
    """The width that gives intervals which are read together the same decimals."""
    widths = (as_ratio(r["upper"]) - as_ratio(r["lower"]) if ratio else r["upper"] - r["lower"] for r in rows)
    return min(filter(known, widths), default=math.nan)


def interval_decimals(width: float, ratio: bool = False) -> int:
    if width < 0.05:
        return decimals_for(width / 3, least=3, digits=1) if ratio else decimals_for(width, least=3)
    return 2 if ratio or width < 10 else 1 if width < 100 else 0


def interval_texts(
    estimate: float, lower: float, upper: float, ratio: bool = False, width: float = math.nan
) -> tuple[str, str, str]:
    """An estimate and its limits, in decimals that suit `width` or else their own. A `ratio` is given as logarithms."""
    values = [as_ratio(value) if ratio else value for value in (estimate, lower, upper)]
    own = values[2] - values[1]
    width = min(width, 3 * own) if known(width) else own
    decimals, texts = interval_decimals(width, ratio), []
    for value in values:
        places = decimals
        # A limit that excludes "no effect" must not round onto it.
        while lower * upper > 0 and round(value, places) == ratio and places < decimals + 4:
            places += 1
        # Beside the comma between two limits, one between thousands would mislead.
        texts.append((_ratio_text(value, places, own) if ratio else fixed(value, places)).replace(",", ""))
    if ratio and _SMALLEST_RATIO <= values[0] < _LARGEST_RATIO:
        texts[1] = texts[1] if values[1] >= _SMALLEST_RATIO else f"<{_SMALLEST_RATIO}"
        texts[2] = texts[2] if values[2] < _LARGEST_RATIO else f">{_LARGEST_RATIO - 1}"
    return texts[0], texts[1], texts[2]


def _ratio_text(value: float, decimals: int, width: float) -> str:
    if not _SMALLEST_RATIO <= value < _LARGEST_RATIO:
        return f"{value:.1e}".replace("-", "−").replace("inf", "∞")
    if value >= 10 and width >= 1:
        return fixed(value, 1 if value < 100 else 0)
    return fixed(value, max(decimals, decimals_for(value, digits=1)))


def interval(estimate: float, lower: float, upper: float, ratio: bool = False, width: float = math.nan) -> Cell:
    """1.52 (1.10, 2.08)"""
    if not known(estimate):
        return NOT_ESTIMABLE
    values = [as_ratio(value) if ratio else float(value) for value in (estimate, lower, upper)]
    if not (known(lower) and known(upper)):
        return number(values[0])
    texts = interval_texts(estimate, lower, upper, ratio, width)
    parts = zip(("", "Lower", "Upper"), map(Cell, texts, values), strict=True)
    return Cell("{} ({}, {})".format(*texts), values[0], tuple(parts))


def degrees_of_freedom(df: float) -> Cell:
    if not known(df):
        return Cell("∞")
    return Cell(">10,000", df) if df > 10_000 else number(df, 0 if df >= 100 or df == round(df) else 1)


def with_error(value: float, error: float, decimals: int = 3, mark: str = "") -> Cell:
    """0.512 (0.031)"""
    if not (known(value) and known(error)):
        return number(value, decimals)
    # A small error gets more decimals, so as not to read as none.
    places = min(max(decimals, decimals_for(error, least=0, digits=1)), decimals + 2)
    own, spread = Cell(fixed(value, decimals) + mark, float(value)), number(error, places)
    return Cell(f"{own.text} ({spread.text})", own.value, (("", own), ("SE", spread)))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return capitalised(text) + ("." if text and not text.endswith(".") else "")


def row(cells: Iterable[Cell | str], role: Literal["plain", "group", "level"] = "plain", under: str = "") -> TableRow:
    made = tuple(cell if isinstance(cell, Cell) else Cell(cell) for cell in cells)
    return TableRow(made, "level" if under else role, under)


def spanning(spanners: Iterable[str], texts: Sequence[str]) -> list[Heading]:
    """The same headings under each spanner."""
    return [Heading(text, spanner=spanner) for spanner in spanners for text in texts]


def table(name: str, title: str, headings: Iterable[Heading | str], rows: Iterable[TableRow], *footnotes: str) -> Table:
    """Text becomes headings, the first on the left. Short rows are filled out, and empty footnotes left out."""
    made = [Heading(h, "right" if at else "left") if isinstance(h, str) else h for at, h in enumerate(headings)]
    groups: dict[str, list[TableRow]] = {}
    for each in rows:
        groups.setdefault(each.under, [row([each.under], "group")] if each.under else []).append(each)
    filled = [row([*r.cells, *[EMPTY] * (len(made) - len(r.cells))], r.role) for r in chain(*groups.values())]
    return Table(name, title, tuple(made), tuple(filled), tuple(filter(None, footnotes)))


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
