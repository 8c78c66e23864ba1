"""A variable's kind and levels, from its entries and its settings."""

import re
from collections import Counter
from dataclasses import replace
from unicodedata import normalize

import numpy as np

from engine.cohort import messages
from engine.cohort.cells import RawColumn
from engine.cohort.context import VariableContext, examples
from engine.cohort.limits import MOST_LEVELS
from engine.cohort.variable import Column, Variable
from engine.study.section import Kind
from engine.wording import counted, did_you_mean, level_text, listed, quoted

_DIGITS = re.compile(r"([0-9]{1,30})")
_WITHIN_WORDS = re.compile(r"(?<=[^\W\d_])[-_ ](?=[^\W\d_])")
_INITIALS = {"m": "male", "f": "female", "y": "yes", "n": "no"}


def natural_key(text: str) -> tuple[list[str], str]:
    """Alphabetical, whatever the capitals, with 9 before 10."""
    return [part.zfill(30) if place % 2 else part for place, part in enumerate(_DIGITS.split(text.casefold()))], text


def make_column(cells: RawColumn, context: VariableContext) -> Column:
    label = cells.codebook.label if context.settings.label is None else context.settings.label
    variable = Variable(context.name, "continuous", label=label)
    if cells.dates:
        return Column(variable, cells.numbers, "date")
    if cells.texts:
        column = _of_words(cells, variable, context)
    elif _numbers_are_codes(cells, context):
        column = _of_codes(cells, variable)
    else:
        return Column(variable, cells.numbers)
    column = _in_listed_order(column, context)
    variable = replace(column.variable, kind=_kind(column.variable, cells, context))
    return replace(column, variable=replace(variable, reference=_reference(variable, context)))


def _numbers_are_codes(cells: RawColumn, context: VariableContext) -> bool:
    if context.categories_wanted or context.settings.kind or context.unsettled:
        return context.categories_wanted
    labels = cells.codebook.value_labels
    early = cells.numbers[:200]
    if not labels and len(set(early[~np.isnan(early)].tolist())) > 2:
        return False
    distinct = cells.distinct_numbers()
    return len(distinct) == 2 or (
        0 < len(distinct) <= len(labels) and all(code in labels for code in distinct.tolist())
    )


def _of_codes(cells: RawColumn, variable: Variable) -> Column:
    codes = cells.distinct_numbers()
    labels = cells.codebook.value_labels
    names = [labels.get(code) or level_text(code) for code in codes.tolist()]
    shared = Counter(names)
    levels = (
        f"{name} ({level_text(code)})" if shared[name] > 1 else name
        for name, code in zip(names, codes.tolist(), strict=True)
    )
    values = np.where(np.isnan(cells.numbers), np.nan, np.searchsorted(codes, cells.numbers))
    labelled = any(code in labels for code in codes.tolist())
    column = Column(replace(variable, levels=tuple(levels), codes=tuple(codes.tolist())), values, labelled=labelled)
    if cells.codebook.ordered and list(labels.values()) != sorted(labels.values()):  # R's default puts 10 before 2
        places = {code: place for place, code in enumerate(labels)}
        return column.with_levels(np.argsort([places.get(code, np.inf) for code in codes.tolist()]).tolist())
    return column


def _of_words(cells: RawColumn, variable: Variable, context: VariableContext) -> Column:
    labels = cells.codebook.value_labels
    cells = cells.with_texts_as({text: labels[text] for text in cells.texts if text in labels})
    if len(cells.texts) > 20 * MOST_LEVELS:  # identifiers or free text, which nobody reads in order
        levels = list(cells.texts)
    else:
        cells = _one_spelling(cells, context)
        places = {label.casefold(): place for place, label in enumerate(labels.values())}
        levels = sorted(cells.texts, key=lambda text: (places.get(text.casefold(), len(labels)), natural_key(text)))
    order = {level: place for place, level in enumerate(levels)}
    values = np.array([*(order[text] for text in cells.texts), np.nan])[cells.index]
    # A factor's levels are alphabetical unless someone has ordered them, so that order says nothing.
    keys = [str(code) for code in labels if labels[code] in order]
    labelled = cells.codebook.ordered or keys not in (sorted(keys), sorted(keys, key=str.casefold))
    return Column(replace(variable, levels=tuple(levels)), values, "text", labelled)


def _one_spelling(cells: RawColumn, context: VariableContext) -> RawColumn:
    """Male and MALE are one level, as are ex-smoker and ex smoker. AA and aa may not be, nor M and Male."""
    counts = cells.text_counts()
    groups: dict[str, list[str]] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        groups.setdefault(_WITHIN_WORDS.sub("", normalize("NFKC", text).casefold().removesuffix(".")), []).append(text)
    for initial, word in _INITIALS.items():
        if initial in groups and word in groups:
            groups[word] = sorted(groups[word] + groups.pop(initial), key=lambda text: -counts[text])
    varied = [spellings for spellings in groups.values() if len(spellings) > 1]
    choice = context.settings.spellings
    if not varied or choice == "keep":
        return cells
    words = (
        {"no"} if groups.keys() & {"yes", "sí", "si"} else {"ja"} if groups.keys() & {"nein", "nej", "nee"} else set()
    )
    codes = {text for text in counts if sum(map(str.isalpha, text)) <= 2 and text.casefold().rstrip(".") not in words}
    short = [group for group in varied if codes.intersection(group)]
    apart = context.answer("Keep them apart", "spellings", "keep")
    if not choice and (short or len(groups) == 1):
        context.ask(
            "spellings",
            "spellings",
            f"{context.subject} holds {examples((short or varied)[0])}, which are spelled almost alike. "
            "Do they mean the same?",
            'Write spellings = "merge" or "keep".',
            [context.answer("Merge them", "spellings", "merge"), apart],
        )
        return cells
    merges = "; ".join(f"{examples(group[1:])} as {quoted(group[0])}" for group in varied[:6])
    if len(varied) > 6:
        merges += f"; and {len(varied) - 6} more"
    context.say(messages.SPELLINGS_MERGED, apart, merges=merges)
    return cells.with_texts_as({text: group[0] for group in varied for text in group[1:]})


def _in_listed_order(column: Column, context: VariableContext) -> Column:
    """Every value must be listed. A listed level that no row has is left out, as no model could estimate it."""
    variable, wanted = column.variable, context.settings.levels
    if not wanted:
        return column
    places = [variable.level_index(level) for level in wanted]
    order = list(dict.fromkeys(place for place in places if place is not None))
    absent = [level_text(level) for level, place in zip(wanted, places, strict=True) if place is None]
    if unlisted := [level for place, level in enumerate(variable.levels) if place not in order]:
        message = f"{context.subject} holds {examples(unlisted)}, which its levels do not list."
        if absent:
            message += f" They do list {examples(absent)}, which no row has."
        answers = [
            context.answer("Add to the end of the levels", "levels", (*wanted, *unlisted)),
            context.make_missing("Treat as missing", unlisted),
        ]
        context.refuse("unlisted-level", "levels", message, "Add it to levels or to missing_codes.", answers)
        return column
    if absent:
        context.say(messages.LEVEL_UNUSED, levels=examples(absent))
    return column.with_levels(order)


def _kind(variable: Variable, cells: RawColumn, context: VariableContext) -> Kind:
    count = len(variable.levels)
    natural: Kind = "binary" if count == 2 else "ordinal" if cells.codebook.ordered else "nominal"
    kind = context.settings.kind or natural
    if count > MOST_LEVELS:
        message = (
            f"{context.subject} has {count:,} different values, and a category may have at most {MOST_LEVELS} levels. "
            "It may be an identifier or free text."
        )
        answers = [context.answer("Treat it as continuous", "kind", "continuous")] if variable.codes else []
        context.refuse("too-many-levels", "kind", message, answers=answers)
    elif kind == "binary" and count > 2:
        message = f"{context.subject} cannot be binary: it has {counted(count, 'level')}, {examples(variable.levels)}."
        answers = [context.answer("Treat it as nominal", "kind", "nominal")]
        context.refuse("not-binary", "kind", message, "List the others in missing_codes.", answers)
    elif kind == "continuous":  # only where some sites' files hold words
        message = f"{context.subject} cannot be continuous: it holds {examples(variable.levels)}."
        context.refuse("not-numbers", "kind", message)
    return natural if kind == "continuous" or (kind == "binary" and count != 2) else kind


def _reference(variable: Variable, context: VariableContext) -> int:
    if (wanted := context.settings.reference) is None:
        return 0
    if (place := variable.level_index(wanted)) is None:
        message = (
            f"{context.subject} has no level {quoted(level_text(wanted))} to be its reference. Its levels are "
            f"{listed(map(quoted, variable.levels))}.{did_you_mean(level_text(wanted), variable.levels[:MOST_LEVELS])}"
        )
        answers = [context.answer("Use the first level", "reference", None)]
        context.refuse("unknown-level", "reference", message, answers=answers)
    return place or 0
