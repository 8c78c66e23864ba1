"""How settings are typed and shown. A parser raises ValueError with words for the user."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engine.wording import level_text, quoted


@dataclass(frozen=True)
class TextNotation:
    parse: Callable[[str], Any]
    show: Callable[[Any], str]


def _number(text: str) -> float:
    if re.fullmatch(r"[-+−]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"Type {quoted(text)} as {text.replace(',', '')} or {text.replace(',', '.')}.")
    try:
        number = float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{quoted(text)} is not a number." if text else "Type a number.")
    return number


def _whole(text: str) -> int:
    if not re.fullmatch(r"\d{1,3}([, ]\d{3})+|\d{1,18}", text):
        raise ValueError("Type a whole number.")
    return int(re.sub("[, ]", "", text))


def _parts(text: str) -> list[str]:
    """A comma between digits is a decimal mark only where commas are not also what parts the numbers."""
    if ";" in text:
        return [part for part in re.split(r",?[;\s]+", text) if part]
    inner = re.findall(r"\d,\d", text)
    words = text.split()
    parting = "." in text or re.search(r",(?!\d)", text) or any(word.count(",") > 1 for word in words)
    if inner and ((len(words) == 1 and not parting) or (len(words) > 1 and parting)):
        raise ValueError("Type a point for decimals, and a comma and a space between numbers.")
    return [part for part in re.split(r"[,\s]+", text) if part] if parting else words


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(_number, _parts(text)))


def _share(text: str) -> float:
    """A bare 0.3 could be meant as a share or as a per cent."""
    number = _number(text.removesuffix("%").strip())
    if 0 < number < 1 and not text.endswith("%"):
        raise ValueError(f"Type {100 * number:.10g}% or {number:g}%.")
    return round(number / 100, 12)


def _code(text: str) -> str | float:
    """Text that only looks like a number, such as 007, stays as typed."""
    try:
        number = _number(text)
    except ValueError:
        return text
    if level_text(number) != text.replace("−", "-").replace(",", "."):
        return text
    return int(number) if number.is_integer() else number


def _codes(text: str) -> tuple[str | float, ...]:
    if re.fullmatch(r"[-−\d.\s]*", text):
        return tuple(map(_code, text.split()))
    return tuple(_code(part.strip()) for part in text.split(";" if ";" in text else ",") if part.strip())


def _replacements(text: str) -> dict[str, str | float] | None:
    """The last = parts the two, so that <=5 can be replaced."""
    pairs = [part.rpartition("=") for part in text.split(";") if part.strip()]
    if not all(old.strip() for old, _, _ in pairs):
        raise ValueError("Type each as old = new, with ; between them.")
    return {old.strip(): _code(new.strip()) for old, _, new in pairs} or None


def _show(value: object) -> str:
    return "" if value is None else level_text(value)


def _show_all(values: tuple[object, ...] | None) -> str:
    texts = [_show(value) for value in values or ()]
    return "; ".join(texts) + ";" if any("," in text for text in texts) else ", ".join(texts)


def optional(notation: TextNotation) -> TextNotation:
    """Left empty, the setting goes back to its default."""
    return TextNotation(lambda text: notation.parse(text) if text else None, notation.show)


TEXT = optional(TextNotation(str, _show))
WHOLE = TextNotation(_whole, _show)
NUMBER = TextNotation(_number, _show)
NUMBERS = TextNotation(_numbers, _show_all)
CODE = optional(TextNotation(_code, _show))
CODES = TextNotation(_codes, _show_all)
PERCENTS = TextNotation(
    lambda text: tuple(map(_share, _parts(re.sub(r"\s*%,?", "% ", text)))),
    lambda shares: ", ".join(f"{share * 100:.10g}%" for share in shares or ()),
)
PERCENT = TextNotation(_share, lambda share: PERCENTS.show(None if share is None else (share,)))
REPLACEMENTS = TextNotation(
    _replacements, lambda pairs: "; ".join(f"{old} = {_show(new)}" for old, new in (pairs or {}).items())
)
