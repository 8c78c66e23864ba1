"""Values that look like missing codes although nobody declared them. They stay values until the user says so."""

import re

import numpy as np

from engine.arrays import Floats
from engine.cohort import messages
from engine.cohort.cells import RawColumn, Value
from engine.cohort.context import VariableContext, examples
from engine.wording import counted, level_text

_HIGH = [7, 8, 9, *(10**digits - 1 - less for digits in range(2, 9) for less in (0, 1, 2, 3))]
_REPEATED = [int(digit * length) for digit in "678" for length in range(2, 8)]
_CODES = frozenset([*_HIGH, *_REPEATED, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99])
_NEGATIVE = frozenset(-code for code in [*_CODES, *range(1, 10)])
_WORDS = re.compile(
    r"na|n\.a|nan|null|missing|unknown|unk|refused|declined|dk|(do not|don['’]?t) know|prefer not to (say|answer)"
    r"|no (answer|response|data)|not (known|recorded|available|stated|reported|answered)|[-–—?.]+|#[a-z/0]+[!?]",
    re.I,
)


def point_out_codes(cells: RawColumn, context: VariableContext) -> None:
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
