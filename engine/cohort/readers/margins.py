"""Telling a table from what stands around it, by one guess: a person's row has numbers where the others have them."""

import re
from itertools import zip_longest
from statistics import median_high

from engine.cohort.dates import parse_date
from engine.cohort.numerals import MISSING_AMONG_NUMBERS, is_number

Line = tuple[int, list[str]]
"""A row's number in the file, and its cells as tidy text."""

_TOTAL = re.compile(r"(grand |sub)?(totals?|totaal|totalt|sum|summe|summa|gesamt|mean|average|median)\W*", re.I)
_REMARK = re.compile(r"[#*].+[^!?]|.*:( .*)?|(\S+ ){4}.*")  # a comment (not #DIV/0!), “Source:”, or a sentence
_UNIT = re.compile(r"[(\[].*[)\]]|\w+/\w+|%|years?|yrs|months|days|kg|g|cm|m|mmHg|points|score|.+(?<!#NAME)[?}]", re.I)
_ZEROED = str.maketrans("123456789", "000000000")


class Margins:
    """Judges rows by those at the head of a file."""

    def __init__(self, head: list[Line]) -> None:
        self._head = head
        rows = [cells for _, cells in head[max(1, len(head) // 3) :] or head]  # past any titles
        self._usual = median_high(map(filled, rows))
        self._fullest = max(filled(cells[1:]) for cells in rows)
        self._numeric = set()  # the columns that hold mostly numbers or dates
        for place, column in enumerate(zip_longest(*rows, fillvalue="")):
            given = [cell for cell in column if _is_given(cell)][:9]
            if given and 2 * sum(map(_is_quantity, given)) >= len(given):
                self._numeric.add(place)

    def headers(self) -> list[Line]:
        """The fullest row of words above the people, with any as full that stands there too or after a blank row."""
        first, *others = [line for line in self._head if 2 * filled(line[1]) + (not line[1][0]) > self._usual]
        found, people, numbers = [first], 0, dict(self._head)
        for number, cells in others:
            if self._is_person(cells) and (len(set(self._words(cells))) < 2 or any(map(_is_quantity, cells))):
                people += not _REMARK.fullmatch(_first(cells))
            elif self._words(cells) and cells != found[0][1]:
                gain = self._fullness(cells) - self._fullness(found[0][1])
                if people < 2 and gain > 0:
                    found = [(number, cells)]
                elif gain >= 0 and (people < 2 or (number - 1 not in numbers and number < others[-1][0])):
                    found.append((number, cells))
        return found

    def looks_like_data(self, names: list[str]) -> bool:
        """Numbers stand over the numbers, and they are not a run of years or item numbers."""
        heads = self._over_numbers(names)
        whole = [int(name) for name in heads if name.isdecimal() and len(name) < 5]
        run = filled(names) > len(whole) == len(heads) > 2 and whole == list(range(whole[0], whole[0] + len(whole)))
        return bool(heads) and not self._words(names) and not run

    def describes_columns(self, cells: list[str]) -> bool:
        """Whether a row under the names holds labels or units."""
        if any(map(_is_quantity, cells)) or self._is_person(cells) or not (words := set(self._words(cells))):
            return False
        identified = 0 not in self._numeric and cells[0][-1:].isdigit()
        return (len(words) > 1 and not identified) or set(cells) <= {"-", ""} or any(map(_UNIT.fullmatch, words))

    def count_notes(self, tail: list[Line]) -> tuple[int, bool]:
        """How many rows there are from the first that is unlike the table, and whether surely none is a person's."""
        above = tail[: max(1, len(tail) // 2)]
        start, lowest = len(tail), True  # whether no full row of data follows
        for place in reversed(range(len(above), len(tail))):
            number, cells = tail[place]
            first, sparse = _first(cells), not self._is_full(cells)
            no_ones = _is_word(first) and (_REMARK.fullmatch(first) or not self._is_person(cells))
            if number - tail[place - 1][0] > 1:  # after a blank row
                unlike = no_ones or (lowest and (sparse or _is_word(first)))
            else:
                unlike = no_ones and lowest and sparse
            if (unlike or _TOTAL.fullmatch(first)) and not _recurs(cells, above):
                start = place
            lowest = lowest and (sparse or start == place)
        rest = [cells for _, cells in tail[start:] if not _TOTAL.fullmatch(_first(cells))]
        marked = len(rest) < len(tail) - start or any(_REMARK.fullmatch(_first(cells)) for cells in rest)
        people = self._usual == 1 or any(self._is_full(cells) or self._is_person(cells) for cells in rest)
        return len(tail) - start, marked and not people

    def _fullness(self, cells: list[str]) -> int:
        """R leaves the first column without a name, and a title gains nothing by being wider than the table."""
        return min(filled(cells[1:]), self._fullest)

    def _over_numbers(self, cells: list[str]) -> list[str]:
        return [cell for place, cell in enumerate(cells) if cell and place in self._numeric]

    def _words(self, cells: list[str]) -> list[str]:
        return list(filter(_is_word, self._over_numbers(cells)))

    def _is_full(self, cells: list[str]) -> bool:
        return 2 * (filled(cells) - len(self._words(cells))) > self._usual

    def _is_person(self, cells: list[str]) -> bool:
        measured = sum(map(_is_quantity, self._over_numbers(cells)))
        return measured >= max(1, len(self._words(cells))) or _recurs(cells, self._head[len(self._head) // 3 :])


def filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _first(cells: list[str]) -> str:
    return next(filter(None, cells), "")


def _is_given(cell: str) -> bool:
    return bool(cell) and cell.lower() not in MISSING_AMONG_NUMBERS


def _is_quantity(cell: str) -> bool:
    return cell.isdigit() or is_number(cell.lstrip("<>≤≥= ")) or parse_date(cell) is not None


def _is_word(cell: str) -> bool:
    return _is_given(cell) and not _is_quantity(cell)


def _recurs(cells: list[str], others: list[Line]) -> bool:
    """One of its words stands in the same column of another row, as a level does, or as P12 does beside P13."""
    words = [(place, cell.translate(_ZEROED)) for place, cell in enumerate(cells) if _is_word(cell)]
    rows = (row for _, row in others if row != cells)
    return any(place < len(row) and row[place].translate(_ZEROED) == word for row in rows for place, word in words)
