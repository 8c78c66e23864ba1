"""One file's cells of a variable, read as numbers, dates or words. What is ambiguous is asked, never guessed."""

import re
from dataclasses import replace

import numpy as np

from engine.cohort import messages
from engine.cohort.cells import RawColumn, RawTable, Value
from engine.cohort.codes import emptied, replaced, without_codes, without_declared
from engine.cohort.context import FEW, VariableContext, examples
from engine.cohort.dates import compact_dates, day_of, written_dates
from engine.cohort.numerals import (
    MISSING,
    MISSING_AMONG_NUMBERS,
    OTHER_MARK,
    is_number,
    readings,
    resembles_number,
    split_unit,
    written_negative,
)
from engine.findings import Answer
from engine.wording import counted, level_text, quoted

_BOUND = re.compile(r"([<>≤≥])=? ?(.+)")


def read_entries(cells: RawColumn, table: RawTable, context: VariableContext) -> RawColumn:
    """Cells that are all numbers, all dates or all words."""
    settings = context.settings
    cells = without_codes(without_declared(cells, context), context)
    cells = replaced(cells, settings.replace, settings.decimal or table.decimal or ".", context)
    if table.typed_by_hand:
        cells = emptied(cells, MISSING)
    if cells.texts and not context.categories_wanted and (dated := written_dates(cells, context)):
        return replace(_without_strays(dated, table, context, "dates"), dates=True)
    if cells.texts:
        cells = _without_unit(cells, context)
        if not _are_numbers(cells, table, context):
            return cells.with_numbers_as_text()
        cells = without_codes(_parsed(cells, table, context), context)
        cells = _without_strays(cells, table, context, "numbers")
    return cells if context.categories_wanted else compact_dates(cells, context)


def _blank_words(cells: RawColumn, table: RawTable) -> set[str]:
    """Words that mean missing where the other values are numbers or dates."""
    return {text for text in cells.texts if text.lower() in MISSING_AMONG_NUMBERS} if table.typed_by_hand else set()


def _are_numbers(cells: RawColumn, table: RawTable, context: VariableContext) -> bool:
    """Whether this is a column of numbers, even if some words have strayed into it."""
    counts = cells.text_counts()
    blank = _blank_words(cells, table)
    words = [text for text in counts if text not in blank and not is_number(text)]
    in_words = sum(counts[word] for word in words)
    in_numbers = int(cells.filled.sum()) - in_words - sum(counts[text] for text in blank)
    if context.settings.kind == "continuous" or (in_numbers and not words):
        return True
    if context.categories_wanted or cells.codebook.factor or cells.codebook.value_labels:
        return False
    if sum(len(word) > 15 and word.isdecimal() for word in words) > 1:  # identifiers; one alone may be a code
        return False
    distinct = len(counts) - len(words) - len(blank) + len(cells.distinct_numbers())
    if in_numbers and (in_numbers >= in_words or distinct > len(words) or all(map(_BOUND.fullmatch, words))):
        return True
    sampled = words[:200]
    alike = sum(map(resembles_number, sampled))
    return distinct + alike > FEW and 2 * alike > len(sampled)


def _without_unit(cells: RawColumn, context: VariableContext) -> RawColumn:
    """Drop a unit that every value carries. A few doses such as 5 mg and 10 mg stay as they are written."""
    if context.categories_wanted or cells.codebook.factor or not np.isnan(cells.numbers).all():
        return cells
    texts = [text for text in cells.texts if text.lower() not in MISSING_AMONG_NUMBERS]
    if not texts or not split_unit(texts[0]):
        return cells
    parts = {text: split_unit(text) or (text, "") for text in texts}
    unit, *others = {unit for _, unit in parts.values()}
    if others or not (len(texts) > FEW or unit in "%$€£¥" or context.settings.kind == "continuous"):
        return cells
    context.say(messages.UNIT_DROPPED, unit=unit)
    return cells.with_texts_as({text: number for text, (number, _) in parts.items()})


def _parsed(cells: RawColumn, table: RawTable, context: VariableContext) -> RawColumn:
    """1,250 is settled by the study, by the column's other values or by the file's; otherwise it is asked."""
    meanings: dict[str, Value | None] = {}
    unclear, shown = {}, set()
    for text in cells.texts:
        point, comma = readings(text)
        if point is not None and comma is not None and point != comma:
            unclear[text] = {".": point, ",": comma}
        elif point is not None or comma is not None:
            meanings[text] = comma if point is None else point
            shown |= set() if point == comma else {"," if point is None else "."}
    if table.reading.format == "text" and table.decimal and np.any(np.modf(cells.numbers)[0] ** 2 > 0):
        shown.add(table.decimal)
    if len(shown) > 1:
        context.say(messages.MIXED_DECIMALS)
    written = {"," if "," in text else "." for text in unclear}
    mark: str | None = context.settings.decimal or context.data.decimal
    if not mark and len(shown) < 2:
        mark = shown.pop() if shown else table.decimal if written == {table.decimal} else None
    if mark:
        meanings |= {text: numbers[mark] for text, numbers in unclear.items()}
    elif unclear:
        _ask_decimal(unclear, context)
        cells = context.unsettle(cells, unclear)
    labels = {meanings.get(str(code), code): label for code, label in cells.codebook.value_labels.items()}
    codebook = replace(cells.codebook, value_labels={code: label for code, label in labels.items() if code is not None})
    return replace(cells.with_texts_as(meanings), codebook=codebook)


def _ask_decimal(unclear: dict[str, dict[str, float]], context: VariableContext) -> None:
    text, numbers = next(iter(unclear.items()))
    said = {mark: level_text(numbers[mark]) for mark in OTHER_MARK}
    roles = {mark: "a decimal mark" if mark in text else "a thousands mark" for mark in OTHER_MARK}
    context.ask(
        "decimal-mark",
        "decimal",
        f"{context.subject} holds {quoted(text)}, which could be {said['.']} or {said[',']}. Which is meant?",
        f'Write decimal = "." for {said["."]}, or "," for {said[","]}.',
        [context.answer(f"{said[mark]}: it has {roles[mark]}", "decimal", mark) for mark in OTHER_MARK],
    )


def _without_strays(cells: RawColumn, table: RawTable, context: VariableContext, among: str) -> RawColumn:
    """Ask what to make of the words that are left among numbers or dates."""
    cells = emptied(cells, _blank_words(cells, table))
    if not (strays := cells.text_counts()):
        return cells
    words = list(strays)
    answers = _number_answers(words, table, context) if among == "numbers" else _date_answers(words, context)
    if len(strays) <= 200:
        answers.append(context.make_missing(f"Treat {examples(strays, 3)} as missing", strays))
    if len(cells.distinct_numbers()) + len(strays) <= 4 * FEW or len(strays) > FEW:
        answers.append(context.answer(f"These are categories, not {among}", "kind", "nominal"))
    context.ask(
        f"text-among-{among}",
        "replace",
        f"{context.subject} should hold {among}, but has {examples(strays)} in {counted(sum(strays.values()), 'row')}. "
        f"What {'does it' if len(strays) == 1 else 'do they'} stand for?",
        'Give each a value in replace, list it in missing_codes, or write kind = "nominal".',
        answers,
    )
    return context.unsettle(cells, strays)


def _date_answers(strays: list[str], context: VariableContext) -> list[Answer]:
    """A spreadsheet's date that has lost its format shows as a count of days, with 25569 for 1 January 1970."""
    days = {text: day_of(int(text) - 25569).isoformat() for text in strays if len(text) == 5 and text.isdecimal()}
    if not days:
        return []
    text, day = next(iter(days.items()))
    label = f"They are a spreadsheet's day numbers ({text} is {day})"
    return [context.answer(label, "replace", {**context.settings.replace, **days})]


def _number_answers(strays: list[str], table: RawTable, context: VariableContext) -> list[Answer]:
    """Values for detection limits such as <5, for negatives such as (2.5), and for numbers typed with a unit."""
    decimal = context.settings.decimal or table.decimal or "."

    def number(text: str) -> float | None:
        point, comma = readings(text)
        return comma if point is None or (decimal == "," and comma is not None) else point

    def answer(label: str, values: dict[str, float]) -> Answer:
        text, value = next(iter(values.items()))
        label = f"{label} ({quoted(text)} becomes {level_text(value)})"
        return context.answer(label, "replace", {**context.settings.replace, **values})

    bounds = (_BOUND.fullmatch(text) for text in strays)
    limits = {match[0]: limit for match in bounds if match and (limit := number(match[2])) is not None}
    halves = {text: limit / 2 if text[0] in "<≤" else limit for text, limit in limits.items()}
    answers = [answer("Use half the lower limit", halves)] if halves != limits else []
    if limits:
        answers.append(answer("Use the limit itself", limits))
    sizes = {text: number(digits) for text in strays[:2000] if (digits := written_negative(text))}
    if negatives := {text: -size for text, size in sizes.items() if size is not None}:
        answers.append(answer("They are negative", negatives))
    units = {text: parts for text in strays[:2000] if (parts := split_unit(text))}
    if len({unit for _, unit in units.values()}) == 1:
        answers.append(answer("Drop the unit", {text: number(parts[0]) or 0.0 for text, parts in units.items()}))
    return answers
