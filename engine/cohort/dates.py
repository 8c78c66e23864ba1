"""Dates in their usual spellings."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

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


def likely_last_year(short_years: Iterable[int]) -> int:
    """The two-digit year that ends their run: the one before the widest gap, 99 being next to 00."""
    years = sorted(set(short_years))
    gaps = [(following - year) % 100 for year, following in zip(years, [*years[1:], years[0]], strict=True)]
    return years[gaps.index(max(gaps))]


def day_of(days: float) -> date:
    return _EPOCH + timedelta(days=days // 1)
