"""How a text file is written: its encoding and its separator."""

import csv
import re
from collections import Counter
from pathlib import Path

from charset_normalizer import from_bytes

from engine.cohort.limits import undecodable
from engine.cohort.numerals import is_number
from engine.cohort.readers.formats import open_unpacked

_BLOCK_BYTES, _MOST_BLOCKS = 1 << 18, 2000
_MARKS = "\t;|,"
_QUOTED = re.compile(r'(?<![^,;\t| ])"(?:[^"]++|"")*+"')
# Legacy code pages cannot be told apart by a few accents among numbers, so only the commonest is a candidate.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def split(record: str, separator: str, strict: bool = False) -> list[str]:
    return next(csv.reader([record], delimiter=separator, skipinitialspace=True, strict=strict), [])


def find_encoding(path: Path) -> str:
    """Judged by the first stretch that is not plain ASCII, which may lie deep in a large file."""
    with open_unpacked(path) as file:
        blocks = (file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES) for _ in range(_MOST_BLOCKS))
        sample = next((block for block in blocks if not block.isascii()), b"")
        if b"\0" in sample:  # UTF-16 or UTF-32, whose last character must be whole
            sample += file.read(-len(sample) % 4)
    # No threshold, as scoring the text as prose would reject a table's µ, °C and ±.
    found = from_bytes(
        sample, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    if (best := found.best()) is None:
        raise undecodable(path)
    return best.encoding


def find_separator(lines: list[str]) -> str:
    """The one that cuts most lines into one number of cells. `csv.Sniffer` is misled by titles and decimal commas."""
    lines = [_QUOTED.sub("text", line).strip(" \n") for line in lines if line.strip()]
    if len(lines) > 1 and not _has_mark(lines[0]) and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:]):
        return ";"  # one column with decimal commas
    scores = {separator: _score(lines, separator) for separator in _MARKS}
    best = max(scores, key=lambda separator: scores[separator])
    if scores[best] < 0.5 and _score(lines, " ") > 0.9:
        one_name = " " not in lines[0] and not any(map(is_number, lines[len(lines) // 2].split()))
        return "," if one_name else " "
    return best if scores[best] else ","


def _score(lines: list[str], separator: str) -> float:
    if not (rows := [split(line, separator) for line in lines if separator in line]):
        return 0
    alike = max(Counter(map(len, rows)).values())
    cells = [cell.strip() for row in rows[-5:] for cell in row[:50]]
    rivals = sum(_has_mark(cell) and not is_number(cell) for cell in cells)
    return (alike + len(rows)) / (2 * len(lines)) * (1 - rivals / len(cells) / 2)


def _has_mark(text: str) -> bool:
    return any(mark in text for mark in _MARKS)
