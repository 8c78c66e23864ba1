"""Comma-, semicolon-, tab- and space-separated text."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import mode
from typing import TextIO

import pandas as pd
from charset_normalizer import from_bytes

from engine.cohort.cells import Cells, Reading, Stack, Table, cells_of, tidy
from engine.cohort.limits import MOST_LINE_LENGTH, check_cells, damaged, undecodable, unreadable
from engine.cohort.numerals import MISSING, usual_mark
from engine.cohort.readers.formats import encoding_assumed
from engine.cohort.readers.layout import Layout
from engine.cohort.readers.records import Fitter, find_separator, records, split, unwrapped, wrapped
from engine.findings import Answer, Weight
from engine.study.data import Data
from engine.wording import counted, quoted

_BLOCK_BYTES = 1 << 18
_SEARCHED_BYTES = 1 << 29  # so that a file past the limits is refused in seconds
_SNIFFED_LINES = 60
_SAMPLED_CELLS = 30_000
_NO_MARK = "\x01"  # as the parser's decimal mark, it leaves every number with a point or comma as text
_COMMENT = re.compile(r"#[#\s]")
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\n])"?[,;\t]*\s*', re.I | re.A)

# Legacy code pages cannot be told apart by a few accents among numbers, so only the commonest is a candidate.
_LIKELY_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_delimited(path: Path, data: Data) -> Table:
    encoding = data.encoding or _encoding(path)
    try:
        with path.open(encoding=encoding) as file:
            lines = _lines(path, file)
            return _read(path, data, chain([next(lines, "").lstrip("\ufeff")], lines), encoding)
    except UnicodeError as error:
        raise undecodable(path) from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise damaged(path, f"a quotation mark may be unmatched: {error}") from error


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(MOST_LINE_LENGTH):
        if len(line) == MOST_LINE_LENGTH:
            raise unreadable(path, "file-too-large", f"has a line past the limit of {MOST_LINE_LENGTH:,} characters.")
        yield line


def _encoding(path: Path) -> str:
    """The first likely encoding that decodes. Scoring the text as prose would reject a table's µ, °C and ±."""
    block = _telling_block(path)
    best = from_bytes(
        block, steps=1, chunk_size=1, threshold=100, cp_isolation=_LIKELY_ENCODINGS, preemptive_behaviour=False
    ).best()
    if best is None:
        raise undecodable(path)
    return best.encoding


def _telling_block(path: Path) -> bytes:
    """Whole lines from the first stretch that is not plain ASCII, which may lie deep in a large file."""
    with path.open("rb") as file:
        while file.tell() < _SEARCHED_BYTES and (block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES)):
            if not block.isascii():
                return block + file.read(-len(block) % 4) if b"\0" in block else block
    return b""


def _read(path: Path, data: Data, lines: Iterator[str], encoding: str) -> Table:
    skipped = max(0, (data.header_row or 0) - 1)
    head = list(islice(lines, skipped + _SNIFFED_LINES))
    if declared := _SEPARATOR_LINE.fullmatch(head[0]):
        head[0] = "\n"
    # Of a run of comments at the top, only the last could be the names.
    while data.header_row is None and len(head) > skipped + 1 and all(map(_COMMENT.match, head[skipped : skipped + 2])):
        head[skipped] = "\n"
        head += islice(lines, 1)
        skipped += 1
    if wrapped(head[skipped:]):
        head, lines = list(map(unwrapped, head)), map(unwrapped, lines)
    separator = _checked(path, data.separator or (declared[1] if declared else find_separator(head[skipped:])))
    rows = records(path, chain(head, lines), separator)
    layout = Layout(path, data, rows, lambda record: [tidy(cell) for cell in split(record, separator)])
    fitter = _fitter(layout, separator, head[-1].startswith('"'))
    late = head[(len(head) + skipped) // 2 :] or head
    expected = path.stat().st_size * len(late) // max(len("".join(late).encode(encoding)), fitter.width * len(late))
    check_cells(path, expected, fitter.width)

    sampled = layout.sample[: max(3, _SAMPLED_CELLS // fitter.width)]
    sample = list(zip_longest(*sampled, fillvalue=""))[: fitter.width]
    shown = usual_mark(chain.from_iterable(column[:20] for column in sample))
    decimal = data.decimal or shown or ("." if separator == "," else None)
    columns = _columns(layout, fitter, sample, decimal if decimal and decimal != separator else _NO_MARK, expected)
    decimal = decimal or usual_mark(chain.from_iterable(cells.texts[:200] for cells in columns))
    if not data.encoding and not encoding.startswith("utf"):
        layout.findings.append(encoding_assumed(path, encoding))
    _report_widths(layout, fitter, columns)
    return layout.table(
        columns, Reading("text", separator=separator, decimal=decimal or ".", encoding=encoding), decimal
    )


def _checked(path: Path, separator: str) -> str:
    separator = "\t" if separator in ("tab", "\\t") else separator
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise unreadable(path, "separator", f"cannot be split at {quoted(separator)}: give one character.", "separator")
    return separator


def _fitter(layout: Layout[str], separator: str, quoted_first: bool) -> Fitter:
    usual = mode(map(len, layout.sample)) if layout.sample else 1
    # Between commas, one cell too many in every row is more likely a decimal comma, unless R's quotes are there.
    if usual == len(layout.names) + 1 and (separator != "," or quoted_first) and _has_row_names(layout.sample):
        layout.say(Weight.NOTE, "row-names", "the first column has no heading, and was taken to name the rows.")
        layout.names = ["", *layout.names]
    while len(layout.names) > max(usual, 1) and not layout.names[-1]:
        layout.names.pop()
    named = len(layout.names) or usual
    return Fitter(layout.path, separator, named, max(named, usual))


def _has_row_names(sample: list[list[str]]) -> bool:
    """R's write.table gives the column of row names no heading, not even an empty one."""
    return len({cells[0] for cells in sample}) == len(sample) > 1 and 2 * sum(
        bool(cells[-1]) for cells in sample
    ) > len(sample)


def _columns(
    layout: Layout[str], fitter: Fitter, sample: Sequence[Sequence[str]], mark: str, expected: int
) -> list[Cells]:
    parse = partial(
        pd.read_csv,
        sep=fitter.separator,
        header=None,
        names=range(fitter.width),
        dtype=_text_columns(sample, mark) or None,
        decimal=mark,
        na_values=["", *MISSING],
        keep_default_na=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )
    names = rf'[ "]*{re.escape(fitter.separator)}[ "]*'.join(map(re.escape, layout.names[:8]))
    header = re.compile(
        rf'[ "\ufeff]*{names}[ "]*($|{re.escape(fitter.separator)})' if len(layout.names) > 1 else "(?!)"
    )
    stacks = [Stack(expected * 11 // 10) for _ in range(fitter.width)]
    for batch in layout.batches(header.match):
        frame = _parsed(batch, fitter, parse)
        if len(frame) != len(batch):
            raise damaged(layout.path, f"a quotation mark is unmatched between rows {batch[0][0]} and {batch[-1][0]}")
        for stack, (_, column) in zip(stacks, frame.items(), strict=True):
            stack.add(cells_of(column.values))
    return [stack.cells() for stack in stacks]


def _text_columns(sample: Sequence[Sequence[str]], mark: str) -> dict[int, str]:
    """What is written in any but the plainest way stays text for now, so that nothing is guessed or lost here."""
    plain = re.compile(rf"[-+]?(0|[1-9]\d{{0,14}}|(?=[{mark}]))([{mark}]\d+)?([eE][-+]?\d+)?")
    return {
        place: "category" if len(column) > 50 and len(set(column)) < 20 else "object"  # quicker where values repeat
        for place, column in enumerate(sample)
        if not all(not cell or cell in MISSING or plain.fullmatch(cell) for cell in column[:20])
    }


def _parsed(batch: list[tuple[int, str]], fitter: Fitter, parse: Callable[[BytesIO], pd.DataFrame]) -> pd.DataFrame:
    def encoded(rows: list[str]) -> bytes:
        return "".join(rows).encode().replace(b"\0", b"")

    text = encoded([record for _, record in batch])
    if fitter.seems_regular(text, batch):
        with suppress(pd.errors.ParserError):  # fitting the rows will name the one at fault
            return parse(BytesIO(text))
    return parse(BytesIO(encoded([fitter.fitted(number, record) for number, record in batch])))


def _report_widths(layout: Layout[str], fitter: Fitter, columns: Sequence[Cells]) -> None:
    if fitter.short:
        message = (
            f"cells are lacking in {counted(len(fitter.short), 'row')}, the first being row {fitter.short[0]}. "
            "They were taken to be the last cells, and are missing."
        )
        layout.say(Weight.WARNING, "short-rows", message)
    # Where the last column is sometimes empty, a stray separator could have pushed its emptiness over the edge.
    if fitter.long and not layout.data.extra_cells and not columns[fitter.named - 1].filled.all():
        message = (
            f"row {fitter.long[0]} has an empty cell beyond the last column "
            f"({counted(len(fitter.long), 'row')} in all). "
            f"If a value there holds {quoted(fitter.separator)}, those after it are in the wrong columns."
        )
        answer = Answer("The values are in the right columns", {("data", "extra_cells"): "ignore"})
        layout.say(Weight.QUESTION, "ragged-row", message, "extra_cells", answer)
