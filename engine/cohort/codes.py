"""Codes that stand for something else: missing values, and what the user has chosen to replace."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.cohort import messages
from engine.cohort.cells import RawColumn, Value, tidy
from engine.cohort.context import VariableContext, examples
from engine.cohort.numerals import parse_number
from engine.study.section import Level
from engine.wording import counted, level_text, quoted

_HIGH = [7, 8, 9, *(10**digits - 1 - less for digits in range(2, 9) for less in (0, 1, 2, 3))]
_REPEATED = [int(digit * length) for digit in "678" for length in range(2, 8)]
_CODES = frozenset([*_HIGH, *_REPEATED, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99])
_NEGATIVE = frozenset(-code for code in [*_CODES, *range(1, 10)])
_WORDS = re.compile(
    r"na|n\.a|nan|null|missing|unknown|unk|refused|declined|dk|(do not|don['’]?t) know|prefer not to (say|answer)"
    r"|no (answer|response|data)|not (known|recorded|available|stated|reported|answered)|[-–—?.]+|#[a-z/0]+[!?]",
    re.I,
)


def without_declared(cells: RawColumn, context: VariableContext) -> RawColumn:
    """Empty the cells that the file itself declares missing."""
    return emptied(cells, cells.codebook.missing_texts, cells.declared, context)


def without_codes(cells: RawColumn, context: VariableContext) -> RawColumn:
    """Empty the cells that the study declares missing, by code or by label."""
    codes = [*context.data.missing_codes, *context.settings.missing_codes]
    if not codes:
        return cells
    named = _named(cells, [*codes, *(code for code, name in _study_labels(context).items() if name in codes)])
    numbers = [value for value in named if isinstance(value, float)]
    return emptied(cells, {value for value in named if isinstance(value, str)}, _among(cells, numbers), context)


def emptied(
    cells: RawColumn, texts: Collection[str], rows: Mask | None = None, context: VariableContext | None = None
) -> RawColumn:
    """With a context, each code's count is kept there under the code and its label."""
    met: dict[Value, int] = {}
    if rows is not None and rows.any():
        codes, counts = np.unique(cells.numbers[rows], return_counts=True)
        met |= zip(codes.tolist(), counts.tolist(), strict=True)
        cells = replace(cells, numbers=np.where(rows, np.nan, cells.numbers))
    found = {text: count for text, count in cells.text_counts().items() if text in texts} if texts else {}
    met |= found.items()
    if context:
        for code, count in met.items():
            label, text = cells.codebook.value_labels.get(code), level_text(code)
            context.missing_codes[f"{text} ({label})" if label and label != text else text] += count
    return cells.with_texts_as(dict.fromkeys(found))


def replaced(cells: RawColumn, replacements: Mapping[str, Level], decimal: str, context: VariableContext) -> RawColumn:
    """All at once, so that two codes can change places."""
    if not replacements:
        return cells
    new = {old: _value(value) for old, value in replacements.items()}
    meanings = {value: new[str(old)] for value, old in _named(cells, replacements).items()}
    cells = cells.with_numbers_as_text(_among(cells, [value for value in meanings if isinstance(value, float)]))
    changes: dict[str, Value | None] = {}
    for text, count in cells.text_counts().items():
        number = parse_number(text, "." if "," not in text else decimal)
        if (old := text if text in meanings else number) is not None and old in meanings:
            changes[text] = meanings[old]
            said = quoted(level_text(meanings[old])) if meanings[old] != "" else "missing"
            context.say(messages.REPLACED, old=text, new=said, rows=counted(count, "row"))
    return cells.with_texts_as({text: None if meaning == "" else meaning for text, meaning in changes.items()})


def _value(level: Level) -> Value:
    return tidy(level_text(level)) if isinstance(level, str | bool) else float(level)


def _named(cells: RawColumn, levels: Iterable[Level]) -> dict[Value, Level]:
    """The texts and numbers that each level names. Capitals count only where they tell short codes apart."""
    labels = cells.codebook.value_labels
    named: dict[Value, Level] = {}
    for level in levels:
        text = tidy(level_text(level))
        folded = text.casefold()
        if len(text) > 2 or text not in cells.texts:
            named = {other: level for other in cells.texts if other.casefold() == folded} | named
        named |= {code: level for code, label in labels.items() if label.casefold() == folded and code not in named}
        named[text] = level
        if (number := parse_number(text, ".")) is not None:
            named[number] = level
    return named


def _among(cells: RawColumn, numbers: list[float]) -> Mask:
    """Allowing for the last digit, on which parsers differ."""
    rows = np.zeros(len(cells), dtype=bool)
    for number in numbers:
        rows |= np.abs(cells.numbers - number) <= 4e-16 * abs(number)
    return rows


def with_value_labels(cells: RawColumn, context: VariableContext) -> RawColumn:
    """Lay the study's names for the codes over the file's."""
    if not (given := context.settings.value_labels):
        return cells
    labels = _study_labels(context)
    if cells.texts or len(labels) < sum(map(bool, map(tidy, given.values()))):
        message = f"Only numbers can be given labels, and each once. In {context.subject}, replace words instead."
        answers = [context.answer("Remove the labels", "value_labels", None)]
        context.refuse("value-labels", "value_labels", message, answers=answers)
        return cells
    return replace(cells, codebook=replace(cells.codebook, value_labels={**cells.codebook.value_labels, **labels}))


def _study_labels(context: VariableContext) -> dict[Value, str]:
    pairs = ((parse_number(code.strip(), "."), tidy(name)) for code, name in context.settings.value_labels.items())
    return {code: name for code, name in pairs if code is not None and name}


def point_out_codes(cells: RawColumn, context: VariableContext) -> None:
    """Values that look like missing codes although nobody declared them stay values until the user says so."""
    labels = cells.codebook.value_labels
    if cells.texts:
        counts = cells.text_counts() if len(cells.texts) <= 1000 else {}
        found: dict[Value, int] = {
            text: count for text, count in counts.items() if _WORDS.fullmatch(labels.get(text) or text)
        }
    else:
        codes = _outlying_codes(cells)
        codes += [code for code, label in labels.items() if isinstance(code, float) and _WORDS.fullmatch(label)]
        found = {code: count for code in sorted(codes) if (count := int(np.sum(cells.numbers == code)))}
    if not found:
        return
    shown = examples(
        level_text(code) + (f" ({labels[code]})" if labels.get(code, code) != code else "") for code in found
    )
    saved = [int(code) if isinstance(code, float) and code.is_integer() else code for code in found]
    answer = context.make_missing(f"Treat {shown} as missing", saved)
    rows = counted(sum(found.values()), "row")
    context.say(messages.LIKELY_MISSING_CODE, answer, setting="missing_codes", codes=shown, rows=rows)


def _outlying_codes(cells: RawColumn) -> list[float]:
    """Customary codes at either end, set well apart from all the other values."""
    low, high = np.fmin.reduce(cells.numbers), np.fmax.reduce(cells.numbers)
    if low not in _NEGATIVE and high not in _CODES:
        return []
    values, counts = np.unique(cells.numbers[~np.isnan(cells.numbers)], return_counts=True)
    ordinary = np.flatnonzero(~np.isin(values, [*_CODES, *_NEGATIVE]))
    if not len(ordinary):
        return []
    first, last = ordinary[0], ordinary[-1]
    # Take in the codes that run on from the ordinary values, as 88 may among ages.
    while first > 0 and not _apart(values[first : last + 1], values[first - 1], counts[first - 1]):
        first -= 1
    while last < len(values) - 1 and not _apart(values[first : last + 1], values[last + 1], counts[last + 1]):
        last += 1
    return [*values[:first][values[:first] < 0].tolist(), *values[last + 1 :][values[last + 1 :] > 0].tolist()]


def _apart(others: Floats, code: float, count: int) -> bool:
    """Far beyond the others, or less far but repeated, or below zero where nothing else is."""
    gap, extent = max(others[0] - code, code - others[-1]), others[-1] - others[0]
    if code < 0 <= others[0]:
        return gap > 1 or (others[-1] > 1 and not np.any(others % 1) and extent > 2)
    if gap < 2 or gap < 2 * extent / max(1, len(others) - 1) or 0 < code < others[0]:
        return False
    return gap >= extent / 2 or (abs(code) > 50 and count > 2 and gap >= extent / 10)
