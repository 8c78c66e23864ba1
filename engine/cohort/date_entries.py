"""Columns of dates: which number is the day, and which century is meant."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np

from engine.cohort import messages
from engine.cohort.cells import RawColumn
from engine.cohort.context import VariableContext
from engine.cohort.dates import WrittenDate, day_of, likely_last_year, parse_date
from engine.cohort.numerals import MISSING_AMONG_NUMBERS
from engine.findings import Answer
from engine.wording import quoted

_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}


def written_dates(cells: RawColumn, context: VariableContext) -> RawColumn | None:
    """Days since 1970, with whatever is no date left as text; None if this is not a column of dates."""
    texts = [text for text in cells.texts if text.lower() not in MISSING_AMONG_NUMBERS]
    if cells.codebook.factor and not all(map(parse_date, texts)):
        return None
    if not any(map(parse_date, texts[:: 1 + len(texts) // 200])):
        return None
    dates = {text: written for text in texts if (written := parse_date(text))}
    possible = {order: sum(written.days(order) is not None for written in dates.values()) for order in _ORDERS}
    if 2 * max(possible.values()) < len(texts) + len(cells.distinct_numbers()) and not context.settings.date_order:
        return None
    cells = cells.with_numbers_as_text()
    order = context.settings.date_order or _order(dates, context)
    latest = order and _latest_year(dates, order, context)
    if not order or not latest:
        return context.unsettle(cells, dates)
    days = {text: written.days(order, latest) for text, written in dates.items()}
    return cells.with_texts_as({text: day for text, day in days.items() if day is not None})


def _order(dates: Mapping[str, WrittenDate], context: VariableContext) -> str | None:
    """One order that alone fits every date, or else a question."""
    free = {text: written for text, written in dates.items() if written.order is None}
    days = {order: [written.days(order) for written in free.values()] for order in _ORDERS}
    fits = {order: len(free) - days[order].count(None) for order in _ORDERS}
    orders = [order for order in _ORDERS if fits[order] == max(fits.values())]
    if orders == ["dmy", "ymd"] and not any("-" in text for text in free):
        orders = ["dmy"]  # with points or slashes, a year of two digits is not written first
    rivals = zip(days[orders[0]], days["mdy" if orders[0] == "dmy" else "dmy"], strict=True)
    contrary = any(day is None and other is not None for day, other in rivals)
    if all(days[order] == days[orders[0]] for order in orders) and not contrary:
        return None if _asks_about_swap(dates, orders[0], context) else orders[0]
    offered = [order for order in _ORDERS if order in orders or (order != "ymd" and fits[order])]
    place = next(place for place in range(len(free)) if len({days[order][place] for order in offered}) > 1)
    text = list(free)[place]
    problem = "in more than one order" if contrary else "that can be read in more than one order"
    context.ask(
        "date-order",
        "date_order",
        f"{context.subject} holds dates {problem}, such as {quoted(text)}. Does the day or the month come first?",
        'Write date_order = "dmy", "mdy" or "ymd".',
        [context.answer(_order_label(order, days[order][place]), "date_order", order) for order in offered],
    )
    return None


def _asks_about_swap(dates: Mapping[str, WrittenDate], order: str, context: VariableContext) -> bool:
    """A spreadsheet set to the other order converts 03/04/2020 wrongly, and leaves 13/04/2020 as text."""
    converted = {text: written.parts for text, written in dates.items() if written.order == "ymd"}
    left = [written.parts for written in dates.values() if written.order is None]
    if len(converted) < 3 or not left or any(day > 12 for _, _, day in converted.values()):
        return False
    if any(max(parts[:2]) <= 12 for parts in left):
        return False
    swapped = {text: f"{year}-{day:02}-{month:02}" for text, (year, month, day) in converted.items()}
    changes = {context.key("date_order"): order, context.key("replace"): {**context.settings.replace, **swapped}}
    context.ask(
        "date-order",
        "date_order",
        f"In {context.subject}, only the dates early in a month, such as {quoted(next(iter(converted)))}, are stored "
        "as dates; the rest are text. A spreadsheet may have exchanged their days and months.",
        f'Mend them in the file or, if they are right, write date_order = "{order}".',
        [Answer("Exchange them back", changes), context.answer("They are right", "date_order", order)],
    )
    return True


def _order_label(order: str, days: float | None) -> str:
    return _ORDERS[order] if days is None else f"{_ORDERS[order]} ({day_of(days).day} {day_of(days):%B})"


def _latest_year(dates: Mapping[str, WrittenDate], order: str, context: VariableContext) -> int | None:
    """Two-digit years are taken as one run that ends in the past. A run that could span today is asked about."""
    short = {text: year for text, written in dates.items() if (year := written.year(order)) < 100}
    if context.settings.latest_year or not short:
        return context.settings.latest_year or date.max.year
    today = date.today().year
    last = today - (today - likely_last_year(short.values())) % 100
    first = min(last - (last - year) % 100 for year in short.values())
    if first > today - 100:
        earlier = context.answer(f"They are {first - 100} to {last - 100}", "latest_year", last - 100)
        context.say(messages.CENTURY, earlier, first=first, last=last)
        return last
    context.ask(
        "century",
        "latest_year",
        f"The years in {context.subject} have two digits, as in {quoted(next(iter(short)))}. Which century is meant?",
        f"Write the latest year that they can be, such as latest_year = {last}.",
        [context.answer(f"{first + shift} to {last + shift}", "latest_year", last + shift) for shift in (0, 100)],
    )
    return None


def compact_dates(cells: RawColumn, context: VariableContext) -> RawColumn | None:
    """Numbers such as 20200131, whose differences would not be days."""
    low, high = np.fmin.reduce(cells.numbers), np.fmax.reduce(cells.numbers)
    asked = context.settings.date_order == "ymd"
    if not (low >= 18500101 and high <= 21001231) or (context.settings.kind and not asked):
        return None
    numbers = cells.distinct_numbers()
    days = [WrittenDate((n // 10000, n // 100 % 100, n % 100), "ymd", 0).days("ymd") for n in map(int, numbers)]
    if None in days or np.any(numbers % 1) or not (asked or len(np.unique(numbers // 100)) > 1):
        return None
    context.say(messages.COMPACT_DATES, context.answer("They are plain numbers", "kind", "continuous"))
    return replace(cells, numbers=np.interp(cells.numbers, numbers, np.array(days, dtype=float)))
