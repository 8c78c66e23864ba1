"""Telling a table from what stands around it: names are words over its numbers, and notes are unlike its rows."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from statistics import median_high, mode

import numpy as np

from engine.cohort.cells import RawColumn
from engine.cohort.dates import parse_date
from engine.cohort.numerals import MISSING_AMONG_NUMBERS, is_number

Line = tuple[int, list[str]]
"""A row's number in the file, and its cells as tidy text."""

_SAMPLED_CELLS = 30_000
_TOTAL = re.compile(r"(grand |sub)?(totals?|totaal|totalt|sum|summe|summa|gesamt|mean|average|median)\W*", re.I)
_STATISTIC = re.compile(r"(sd|min|max|minimum|maximum|count|n)\W*", re.I)  # Max and Min are also people
_HEADING = re.compile(r"((foot)?notes?|key|legend|codes|coding|abbreviations)\W*", re.I)
_UNIT = re.compile(r"[(\[].*[)\]]|\w+/\w+|%|years?|yrs|months|days|kg|g|cm|m|mmHg|points|score|.+(?<!#NAME)[?}]", re.I)


def filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _is_quantity(cell: str) -> bool:
    return cell.isdigit() or (bool(cell) and (is_number(cell) or parse_date(cell) is not None))


def _is_word(cell: str) -> bool:
    return bool(cell) and cell.lower() not in MISSING_AMONG_NUMBERS and not _is_quantity(cell)


def _over_numbers(cells: list[str], numeric: set[int]) -> list[str]:
    return [cell for place, cell in enumerate(cells) if cell and place in numeric]


def _first(cells: list[str]) -> str:
    return next(filter(None, cells), "")


def _is_comment(cells: list[str]) -> bool:
    """It begins with # or *, or with a heading such as “Source:”."""
    first = _first(cells)
    return (first.startswith(("#", "*")) and len(first) > 2 and first[-1] not in "!?") or ": " in f"{first} "


def _fits(cells: list[str], numeric: set[int]) -> bool:
    """It has few words, or none, where the table has numbers."""
    values = _over_numbers(cells, numeric)
    return 2 * sum(map(_is_word, values)) < max(len(values), 1)


def _is_data(cells: list[str], numeric: set[int], usual: int) -> bool:
    return 2 * filled(cells) > usual and len(cells) >= usual and _fits(cells, numeric)


def _recurs(cells: list[str], others: Sequence[Line]) -> bool:
    """One of its words stands in the same column of another row, as a person's would."""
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


def header_place(lines: list[Line], numeric: set[int]) -> int:
    """The fullest row of words above the data; failing that, the first row about as full as they are."""
    usual = median_high(filled(cells) for _, cells in lines[len(lines) // 2 :])
    width = mode(len(cells) for _, cells in lines[len(lines) // 3 :])
    # The first column may have no name, as R leaves it.
    full = [place for place, (_, cells) in enumerate(lines) if 2 * filled(cells) + (not cells[0]) > usual]
    ranks: dict[int, tuple[int, ...]] = {}
    data_rows = 0
    for place in full:
        number, cells = lines[place]
        heads = _over_numbers(cells, numeric)
        if not heads or not all(map(_is_word, heads)) or 2 * len(set(heads)) <= len(heads):
            data_rows += place > full[0] and _is_data(cells, numeric, usual) and not _is_comment(cells)
            if data_rows > 1:
                break
        elif not ranks or (place < len(lines) - 1 and not _recurs(cells, lines[place + 1 :])):
            before, upper = lines[place - 1]
            set_off = place > 0 and (number - before > 1 or (filled(upper) == 1 and _first(upper).count(" ") > 1))
            # Of rows equally full, the last that follows a blank row or a line of prose, or else the first.
            fullness = filled(cells) <= width, filled(cells[1:]), filled(cells)
            ranks[place] = *fullness, not _is_comment(cells), number if set_off else 0
    return max(ranks, key=lambda place: ranks[place], default=full[0])


def describes_columns(cells: list[str], below: list[Line], numeric: set[int]) -> bool:
    """Whether the row under the names holds labels or units rather than a person's values."""
    if any(map(_is_quantity, cells)) or _recurs(cells, below):
        return False
    words = set(filter(_is_word, _over_numbers(cells, numeric)))
    if (words and set(cells) <= {"-", ""}) or any(map(_UNIT.fullmatch, words)):
        return True
    identified = 0 not in numeric and cells[0][-1:].isdigit()
    return len(words) > 1 and not identified and not any(word[0] in "<>≤≥" for word in words)


def looks_like_data(names: list[str], numeric: set[int]) -> bool:
    """Numbers stand over the numbers, and they are not a run of years or item numbers."""
    heads = _over_numbers(names, numeric)
    if not heads or any(map(_is_word, heads)):
        return False
    whole = [int(name) for name in heads if name.isdecimal() and len(name) < 5]
    run = len(whole) == len(heads) > 2 and whole == list(range(whole[0], whole[0] + len(whole)))
    return not (run and len(whole) < filled(names))


def count_notes(lines: list[Line], numeric: set[int]) -> tuple[int, bool]:
    """How many of the last rows seem to be notes or totals, and whether it is sure that none is a person's.

    They begin at a total, at a heading, or at a row unlike the table, below the last full row of data.
    """
    above = lines[: max(1, len(lines) // 2)]
    usual = median_high(filled(cells) for _, cells in above)
    narrow = max(filled(cells) for _, cells in above) == 1
    start, sure = len(lines), False
    people = False  # whether any row from here down could be a person's
    for place in range(len(lines) - 1, len(above) - 1, -1):
        number, cells = lines[place]
        first, after_blank = _first(cells), number - lines[place - 1][0] > 1
        known, full, comment = _recurs(cells, above), _is_data(cells, numeric, usual), _is_comment(cells)
        has_numbers = any(map(_is_quantity, cells))
        measured = len(cells) > 1 and not comment and any(map(_is_quantity, _over_numbers(cells, numeric)))
        people |= known or (measured and _fits(cells, numeric))
        foreign = _is_foreign(cells, above)
        if after_blank:
            unlike = comment or foreign or not (measured or (full and (has_numbers or not numeric)))
            doubtful = full and not foreign
        else:
            before_note = start == place + 1 < len(lines) and not first[-1:].isdigit()
            unlike = not full and (comment or (not has_numbers and (foreign or before_note)))
            doubtful = filled(cells) >= max(usual, 3)
        if not known and not narrow and (_TOTAL.fullmatch(first) or (after_blank and _HEADING.fullmatch(first))):
            start, sure, people = place, True, False
        elif not known and unlike:
            start, sure = place, not people and (comment or not (doubtful or narrow))
        elif full and (known or has_numbers) and not _STATISTIC.fullmatch(first):
            break
    return len(lines) - start, sure


def _is_foreign(cells: list[str], above: Sequence[Line]) -> bool:
    """It begins with a word that is out of place among levels, identifiers or short texts."""
    if not _is_word(word := _first(cells)):
        return False
    place = cells.index(word)
    column = [other[place].casefold() for _, other in above if place < len(other) and other[place]]
    if len(column) > 4 * len(set(column)):
        return word.casefold() not in column
    spaces = word.count(" ") - max((cell.count(" ") for cell in column), default=0)
    if all(any(map(str.isdigit, cell)) for cell in column):
        return spaces > 0 or not any(map(str.isdigit, word))
    return spaces > 1


def ends_in_totals(columns: Sequence[RawColumn]) -> bool:
    """Whether the last row holds, with no word to say so, the sum of several values above it."""
    for column in columns:
        above, last = column.numbers[:-1], column.numbers[-1]
        if last > 0 and not np.any(above[:50] >= last) and np.sum(above > 0) > 5:
            with np.errstate(over="ignore"):
                if not np.any(above < 0) and abs(np.nansum(above) - last) <= 1e-6 * last:
                    return True
    return False
