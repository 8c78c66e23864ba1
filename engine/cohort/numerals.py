"""Numbers and missing values as people write them."""

import re
from collections.abc import Iterable
from math import isfinite
from string import ascii_lowercase

_USUAL = ("NA", "N/A", "N.A.", "N.A", ".", "#N/A", "#NA", "<NA>", "NaN", "NULL", "#NULL!")
_TRANSLATED = ("#NV", "#N/D", "#N/B", "#I/T", "#SAKNAS!", "#PUUTTUU!", "#Н/Д")  # Excel's #N/A in other languages
MISSING = frozenset({*_USUAL, *map(str.lower, _USUAL), *_TRANSLATED, "N/a", "n/A", "NAN", "\\N"})
"""Missing in any column of a text file or a workbook."""

MISSING_AMONG_NUMBERS = frozenset(
    {*map(str.lower, MISSING), "missing", "nat", *(f".{letter}" for letter in ascii_lowercase)}
)
"""In lower case. Among words, `Na` may be sodium and `missing` a category."""

OTHER_MARK = {".": ",", ",": "."}

_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?[0-9])"
        rf"(?:[0-9]{{0,15}}|[1-9][0-9]{{0,2}}(?:[{other} '’][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:[{other}][0-9]{{2}})+[{other}][0-9]{{3}})"
        rf"(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]{{1,3}})?"
    )
    for mark, other in OTHER_MARK.items()
}
_PLAIN = {mark: str.maketrans({mark: "."} | dict.fromkeys(f"{other} '’")) for mark, other in OTHER_MARK.items()}
_LOOKALIKES = str.maketrans("−–－＋．，０１２３４５６７８９", "---+.,0123456789")
_DECORATED = re.compile(r"[^\w#]*?(?P<number>[0-9](?:[0-9.,]*[0-9])?)\W*")
_UNIT = re.compile(
    r"(?P<before>[-+]?[$€£¥]|) ?(?P<number>[-+−]?[0-9.,' ]*[0-9])"
    r"(?P<after> ?[%$€£¥]| [^\W\d][\w/°.]*| ?°[CF]|[kmµ]?g|[cm]?m|ml|mmHg|)"
)


def parse_number(text: str, decimal: str) -> float | None:
    """Sixteen or more digits make an identifier, which a float would round."""
    text = text if text.isascii() else text.translate(_LOOKALIKES)
    if not _NUMBER[decimal].fullmatch(text):
        return None
    number = float(text.translate(_PLAIN[decimal]))
    return number if isfinite(number) else None


def readings(text: str) -> tuple[float | None, float | None]:
    """The number if the decimal mark is a point, and if it is a comma."""
    point = parse_number(text, ".")
    return point, parse_number(text, ",") if "," in text or "." in text else point


def is_number(text: str) -> bool:
    return parse_number(text, ".") is not None or parse_number(text, ",") is not None


def usual_mark(texts: Iterable[str]) -> str | None:
    """The commoner decimal mark among the texts that can be read in only one way: 3,5 can, 1,250 cannot."""
    both = (readings(text) for text in texts if "," in text or "." in text)
    marks = ["." if comma is None else "," for point, comma in both if (point is None) != (comma is None)]
    return max(OTHER_MARK, key=marks.count) if marks else None


def split_unit(text: str) -> tuple[str, str] | None:
    """`72.5 kg` as its number and its unit."""
    match = _UNIT.fullmatch(text)
    if not match or not is_number(number := match["before"][:-1] + match["number"]):
        return None
    unit = match["before"][-1:] + match["after"].strip()
    return (number, unit) if unit else None


def resembles_number(text: str) -> bool:
    """A number with a unit or with signs around it, such as <5, (2.5) and 12*."""
    return bool(_DECORATED.fullmatch(text) or split_unit(text))


def written_negative(text: str) -> str | None:
    """The digits of (2.5) and 2.5-, which is how accounts write −2.5."""
    match = _DECORATED.fullmatch(text)
    return match["number"] if match and text in (f"({match['number']})", f"{match['number']}-") else None
