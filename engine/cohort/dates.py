"""Dates in their usual spellings and, for a column of them, which number is the day and which century is meant."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from engine.cohort import messages
from engine.cohort.cells import RawColumn
from engine.cohort.context import VariableContext
from engine.cohort.numerals import MISSING_AMONG_NUMBERS
from engine.findings import Answer
from engine.wording import quoted

_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
_EPOCH = date(1970, 1, 1)
_MONTH_NAMES = (
    "january januar janvier janv januari enero ene gennaio gen janeiro jän",
    "february februar février févr februari febrero febbraio fevereiro fev",
    "march märz mär mrz mars maart mrt marzo março marts",
    "april avril avr abril abr aprile",
    "may mai mei mayo maggio mag maio maj",
    "june juni juin junio giugno giu junho",
    "july juli juillet juil julio luglio lug julho",
    "august août augustus augusti agosto ago",
    "september sept septembre septiembre settembre set setembro",
    "october oktober okt octobre octubre ottobre ott outubro out",
    "november novembre noviembre novembro",
    "december dezember dez décembre déc diciembre dic dicembre dezembro",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in (names[:3], *names.split())}
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?:(?P<a>\d{1,4})(?P<mark>[-/.]) ?(?P<b>\d\d?)(?P=mark) ?(?P<c>\d{4}|\d\d?)\.?"
    r"|(?P<d>\d{4}|\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[^\W\d]{3,10})\.?,?[-/ ]?(?P<e>\d{4}|\d\d)"
    r"|(?P<first>[^\W\d]{3,10})\.?[-/ ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[-/ ](?P<year>\d{4}|\d\d))"
    r"(?:(?:[t :]|, )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
)


class WrittenDate(NamedTuple):
    """A date's three numbers as they stand, and their order where the spelling fixes it."""

    parts: tuple[int, int, int]
    order: str | None
    time: float  # of day, in days, by the clock where it was written

    def year(self, order: str) -> int:
        return self.parts[(self.order or order).index("y")]

    def days(self, order: str, latest_year: int = 2099) -> float | None:
        """Since 1970, or None if there is no such day."""
        year, month, day = (self.parts[(self.order or order).index(part)] for part in "ymd")
        if year < 100:
            year = latest_year - (latest_year - year) % 100
        try:
            return (date(year, month, day) - _EPOCH).days + self.time
        except ValueError:
            return None


def parse_date(text: str) -> WrittenDate | None:
    if not (match := _DATE.fullmatch(text.lower())):
        return None
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "pm")
    time = (hour * 3600 + int(match["minute"] or 0) * 60 + int(match["second"] or 0)) / 86400
    if match["a"]:
        parts = int(match["a"]), int(match["b"]), int(match["c"])
        if len(match["a"]) == 4:
            return WrittenDate(parts, "ymd", time) if len(match["c"]) < 4 else None
        return WrittenDate(parts, None, time) if len(match["a"]) < 3 and len(match["c"]) > 1 else None
    if not (month := _MONTHS.get(match["month"] or match["first"])):
        return None
    if match["first"]:
        return WrittenDate((month, int(match["day"]), int(match["year"])), "mdy", time)
    return WrittenDate((int(match["d"]), month, int(match["e"])), "ymd" if len(match["d"]) == 4 else "dmy", time)


def day_of(days: float) -> date:
    return _EPOCH + timedelta(days=days // 1)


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
    years = sorted(set(short.values()))
    gaps = np.diff(years, append=years[0] + 100)  # the run ends before the widest, 99 being next to 00
    last = today - (today - years[gaps.argmax()]) % 100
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


def compact_dates(cells: RawColumn, context: VariableContext) -> RawColumn:
    """Numbers such as 20200131, whose differences would not be days."""
    low, high = np.fmin.reduce(cells.numbers), np.fmax.reduce(cells.numbers)
    asked = context.settings.date_order == "ymd"
    if not (low >= 18500101 and high <= 21001231) or (context.settings.kind and not asked):
        return cells
    numbers = cells.distinct_numbers()
    days = [WrittenDate((n // 10000, n // 100 % 100, n % 100), "ymd", 0).days("ymd") for n in map(int, numbers)]
    if None in days or np.any(numbers % 1) or not (asked or len(np.unique(numbers // 100)) > 1):
        return cells
    context.say(messages.COMPACT_DATES, context.answer("They are plain numbers", "kind", "continuous"))
    return replace(cells, numbers=np.interp(cells.numbers, numbers, np.array(days, dtype=float)), dates=True)
