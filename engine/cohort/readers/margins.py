"""Telling a table's names and rows from the titles above them and the notes below."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from statistics import median_high

import numpy as np

from engine.cohort.cells import Cells
from engine.cohort.dates import parse_date
from engine.cohort.numerals import MISSING_AMONG_NUMBERS, is_number

Line = tuple[int, list[str]]
"""A row's number in the file, and its cells as tidy text."""

MOST_NOTES = 60

_SAMPLED_CELLS = 30_000
_TOTAL = re.compile(r"(grand |sub)?(totals?|totaal|totalt|sum|summe|summa|gesamt|mean|average|median)\W*", re.I)
_STATISTIC = re.compile(r"(sd|min|max|minimum|maximum|count|n)\W*", re.I)  # Max and Min are also people
_APPENDIX = re.compile(r"((foot)?notes?|key|legend|codes|coding|abbreviations)\W*", re.I)
_UNIT = re.compile(r"[(\[].*[)\]]|\w+/\w+|%|years?|yrs|months|days|kg|g|cm|m|mmHg|points|score", re.I)


def filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _is_quantity(cell: str) -> bool:
    return cell.isdigit() or (bool(cell) and (is_number(cell) or parse_date(cell) is not None))


def _has_quantity(cells: list[str]) -> bool:
    return any(map(_is_quantity, cells))


def _is_word(cell: str) -> bool:
    return bool(cell) and cell.lower() not in MISSING_AMONG_NUMBERS and not _is_quantity(cell)


def _over_numbers(cells: list[str], numeric: set[int]) -> list[str]:
    return [cell for place, cell in enumerate(cells) if cell and place in numeric]


def _fits(cells: list[str], numeric: set[int]) -> bool:
    """Whether the row has few words, or none, where the table has numbers."""
    values = _over_numbers(cells, numeric)
    return 2 * sum(map(_is_word, values)) < max(len(values), 1)


def _recurs(cells: list[str], others: Sequence[Line]) -> bool:
    """Whether any of the row's words stands in the same column of another row, as a person's would."""
    words = [(place, cell) for place, cell in enumerate(cells) if _is_word(cell)]
    return any(row[place : place + 1] == [cell] for _, row in others for place, cell in words)


def numeric_columns(lines: list[Line]) -> set[int]:
    """The columns that hold mostly numbers or dates, judged by a few rows past any titles."""
    rows = [cells for _, cells in lines[max(1, len(lines) // 3) :]]
    rows = rows[:: 1 + len(rows) * max(map(len, rows), default=0) // _SAMPLED_CELLS]
    numeric = set()
    for place, column in enumerate(zip_longest(*rows, fillvalue="")):
        given = [cell for cell in column if cell and cell.lower() not in MISSING_AMONG_NUMBERS][:9]
        if given and 2 * sum(map(_is_quantity, given)) >= len(given):
            numeric.add(place)
    return numeric


def _could_be_names(cells: list[str], numeric: set[int]) -> bool:
    heads = _over_numbers(cells, numeric)
    return bool(heads) and all(map(_is_word, heads)) and 2 * len(set(heads)) > len(heads)


def header_place(lines: list[Line], numeric: set[int]) -> int:
    """The first row about as full as the table, unless a better row of names comes before the data begin."""
    counts = [filled(cells) for _, cells in lines]
    usual = median_high(counts[len(counts) // 2 :])
    place = next(place for place, count in enumerate(counts) if 2 * count > usual)
    if place == 1 and lines[0][1][0] == "" and counts[0] == usual - 1:  # row names have no heading
        place = 0
    data_rows = 0
    for later in range(place + 1, len(lines) - 1):
        chosen, cells = lines[place][1], lines[later][1]
        if not _could_be_names(cells, numeric):
            full = 2 * counts[later] > usual and len(cells) >= usual
            data_rows += full and not _is_marked(cells) and _fits(cells, numeric)
            if data_rows > 1:
                break
        elif (cells != chosen and not _recurs(cells, lines[later + 2 :])) or not _could_be_names(chosen, numeric):
            apart = lines[later][0] - lines[later - 1][0] > 1
            doubtful = apart or _is_marked(chosen) or not _could_be_names(chosen, numeric)
            too_wide = counts[place] > len(cells) == len(lines[later + 1][1]) == len(lines[-1][1])
            fills_gaps = later == place + 1 and any(b and not a for a, b in zip(chosen[1:], cells[1:], strict=False))
            if counts[later] > counts[place] or (counts[later] == counts[place] and doubtful) or fills_gaps or too_wide:
                place = later
    return place


def _is_marked(cells: list[str]) -> bool:
    """As a comment, a footnote, or a heading such as “Source:”."""
    first = _first(cells)[1]
    return (first.startswith(("#", "*")) and len(first) > 2 and first[-1] not in "!?") or ": " in f"{first} "


def describes_columns(cells: list[str], below: list[Line], numeric: set[int]) -> bool:
    """Whether the row under the names holds labels or units rather than a person's values."""
    if _has_quantity(cells) or _recurs(cells, below):
        return False
    words = set(filter(_is_word, _over_numbers(cells, numeric)))
    if (words and set(cells) <= {"-", ""}) or any(
        _UNIT.fullmatch(word) or word.endswith(("?", "}")) for word in words - {"?", "#NAME?"}
    ):
        return True
    identified = any(cell[-1:].isdigit() for place, cell in enumerate(cells[:1]) if place not in numeric)
    return len(words) > 1 and not identified and not any(word[0] in "<>≤≥" for word in words)


def looks_like_data(names: list[str], numeric: set[int]) -> bool:
    """Numbers stand over the numbers, and they are not a run of years or item numbers."""
    heads = _over_numbers(names, numeric)
    if not heads or any(map(_is_word, heads)):
        return False
    whole = [int(name) for name in heads if name.isdecimal() and len(name) < 5]
    run = len(whole) == len(heads) > 2 and whole == list(range(whole[0], whole[0] + len(whole)))
    return not (run and len(whole) < filled(names))


def count_notes(lines: list[Line], numeric: set[int]) -> int:
    """How many of the last rows are notes or totals. A person with little but an identifier is neither."""
    start = len(lines)
    for place in range(len(lines) - 1, max(0, len(lines) - MOST_NOTES - 1), -1):
        if _is_note(lines, place, numeric, followed=start == place + 1 < len(lines)):
            start = place
        elif (
            _recurs(lines[place][1], lines[: min(place, len(lines) // 2)])
            or _has_quantity(lines[place][1])
            or not numeric
        ):
            break
    return len(lines) - min(start, _start_of_appendix(lines, numeric))


def _start_of_appendix(lines: list[Line], numeric: set[int]) -> int:
    """After a blank row, a note followed by no one's data: numbered footnotes, say, or a key to the codes."""
    if not (above := lines[: len(lines) // 2]):
        return len(lines)
    usual = median_high(filled(cells) for _, cells in above)
    start, maybe_people = len(lines), False
    for place in range(len(lines) - 1, max(len(above), len(lines) - MOST_NOTES) - 1, -1):
        cells = lines[place][1]
        if (fits := _fits(cells, numeric)) and 2 * filled(cells) > usual and len(cells) >= usual:
            break
        unseparated = len(cells) == 1 < min(len(other) for _, other in above)
        measured = not unseparated and _has_quantity(_over_numbers(cells, numeric))
        maybe_people |= _recurs(cells, above) or (fits and measured)
        if lines[place][0] - lines[place - 1][0] > 1 and (
            (filled(cells) == 1 and _APPENDIX.fullmatch(_first(cells)[1]))
            or (not maybe_people and (unseparated or _is_note(lines, place, numeric, followed=False)))
        ):
            start = place
    return start


def _first(cells: list[str]) -> tuple[int, str]:
    return next(((place, cell) for place, cell in enumerate(cells) if cell), (0, ""))


def _is_note(lines: list[Line], row: int, numeric: set[int], followed: bool) -> bool:
    cells, above = lines[row][1], lines[: min(row, max(1, len(lines) // 2))]
    place, first = _first(cells)
    if not _is_word(first) or _recurs(cells, above):
        return False
    column = [other[place] for _, other in above if place < len(other) and other[place]]
    usual = median_high(filled(other) for _, other in above)
    among_totals = followed or any(_TOTAL.fullmatch(_first(other)[1]) for _, other in lines[max(0, row - 4) : row])
    if usual > 1 and (_TOTAL.fullmatch(first) or (_STATISTIC.fullmatch(first) and (among_totals or place in numeric))):
        return True
    apart = lines[row][0] - lines[row - 1][0] > 1
    marked = _is_marked(cells)
    if apart and _could_be_names(cells, numeric) and not any(_has_quantity(other) for _, other in lines[row:]):
        return True  # a second table, of words
    wordier = first.count(" ") > 1 + max((cell.count(" ") for cell in column), default=0)
    if usual == 1 or filled(cells) > max(2, usual // 2):
        return (marked or (wordier and not _has_quantity(cells))) and (apart or place in numeric)
    foreign = _is_foreign(first, column)
    if _has_quantity(cells):
        return marked or ((wordier or foreign) and apart)
    return marked or wordier or foreign or apart or (followed and not first[-1].isdigit())


def _is_foreign(word: str, column: list[str]) -> bool:
    """Out of place among the few levels of a category, or among identifiers and numbers, which have digits."""
    if len(column) > 4 * len(set(column)):
        return word.casefold() not in map(str.casefold, column)
    spaced = " " in word and not any(" " in cell for cell in column)
    return (spaced or not any(map(str.isdigit, word))) and all(any(map(str.isdigit, cell)) for cell in column)


def ends_in_totals(columns: Sequence[Cells]) -> bool:
    """Whether the last row holds, with no word to say so, the sum of several values above it."""
    for cells in columns:
        above, last = cells.numbers[:-1], cells.numbers[-1]
        if last > 0 and not np.any(above[:50] >= last) and np.sum(above > 0) > 5:
            with np.errstate(over="ignore"):
                if not np.any(above < 0) and abs(np.nansum(above) - last) <= 1e-6 * last:
                    return True
    return False
