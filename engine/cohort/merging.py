"""Joining a variable's entries from each site's file. Levels that disagree are shown before they are merged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.cohort import messages
from engine.cohort.cells import Codebook, RawColumn, Value, stacked
from engine.cohort.context import FEW, VariableContext, examples
from engine.cohort.levels import natural_key
from engine.findings import Answer
from engine.wording import level_text, listed, quoted

_Levels = dict[Value, str]
"""One file's values, each with the name that it goes by."""

_REMEDY = 'Recode a site\'s values with at.SITE.replace, or write match_files = "labels" or "codes".'


def merged(parts: Mapping[str, RawColumn], context: VariableContext) -> RawColumn:
    if len(parts) == 1:
        return next(iter(parts.values()))
    present = {site: part for site, part in parts.items() if part.filled.any()}
    books = [part.codebook for part in present.values()]
    labels = {code: label for book in reversed(books) for code, label in book.value_labels.items()}
    codebook = Codebook(
        next((part.codebook.label for part in parts.values() if part.codebook.label), ""),
        {code: labels[code] for book in books for code in book.value_labels},
        factor=any(book.factor for book in books),
        ordered=any(book.ordered for book in books),
    )
    columns = list(parts.values())
    dated = [site for site, part in present.items() if part.dates]
    if 0 < len(dated) < len(present):
        message = f"{context.subject} holds dates at {examples(dated)}, but not in the other files."
        context.ask("files-disagree", "match_files", message, "Save it as dates in every file.")
    elif not dated and len(present) > 1 and _by_name(present, context):
        columns = [_as_names(cells, context) for cells in columns]
        order = _common_order([list(_levels(part).values()) for part in present.values()])
        known = any(book.value_labels for book in books) and context.settings.match_files != "codes"
        codebook = replace(codebook, value_labels={name: name for name in order} if known else {})
        codebook = replace(codebook, ordered=codebook.ordered and known)
    elif not dated:
        _compare_scales(present, context)
    return replace(stacked(columns), codebook=codebook, dates=bool(dated))


def _compare_scales(files: Mapping[str, RawColumn], context: VariableContext) -> None:
    """Cholesterol in mg/dL at one site and mmol/L at another would pass for a difference between people."""
    measured = {site: cells.numbers for site, cells in files.items() if len(cells.distinct_numbers()) > FEW}
    if len(measured) < 2:
        return
    quartiles = {site: np.nanquantile(numbers, [0.25, 0.5, 0.75]) for site, numbers in measured.items()}
    low, *_, high = sorted(quartiles, key=lambda site: quartiles[site][1])
    if 0 < 2 * quartiles[low][1] < quartiles[high][1] and quartiles[low][2] < quartiles[high][0]:
        medians = (f"{quartiles[site][1]:.3g} at {quoted(site)}" for site in (low, high))
        context.say(messages.UNITS_DIFFER, medians=listed(medians, "but"))


def _levels(cells: RawColumn) -> _Levels:
    labels = cells.codebook.value_labels
    values: Sequence[Value] = cells.distinct_numbers()[: 4 * FEW + 1].tolist()
    if cells.texts:
        listing = [text for text in labels if text in cells.texts] if len(cells.texts) <= 4 * FEW else []
        values = list(dict.fromkeys([*listing, *sorted(cells.texts[: 4 * FEW + 1], key=natural_key)]))
    return {value: labels.get(value) or level_text(value) for value in values}


def _by_name(files: Mapping[str, RawColumn], context: VariableContext) -> bool:
    """Whether the files must be joined by the names of their levels rather than by their codes."""
    levels = {site: _levels(cells) for site, cells in files.items()}
    sorts = {bool(cells.texts) for cells in files.values()}
    clash = _codes_clash(files, levels)
    choice = context.settings.match_files
    if choice:
        context.say(messages.FILES_MATCHED, by=choice)
    elif clash or len(sorts) > 1:
        _ask(levels, context, clash)
    elif context.settings.kind != "continuous":
        _compare(levels, context, numbers=sorts == {False})
    return len(sorts) > 1 or (clash and choice != "codes")


def _codes_clash(files: Mapping[str, RawColumn], levels: Mapping[str, _Levels]) -> bool:
    """One label has two codes, or one code two labels. Labels count even where a file has no row with them."""
    used = {code for found in levels.values() for code in found}
    pairs = [
        {(code, label.casefold()) for code, label in cells.codebook.value_labels.items() if code in used}
        for cells in files.values()
    ]
    return any(
        (code == other_code) != (label == other_label)
        for place, first in enumerate(pairs)
        for second in pairs[:place]
        for code, label in first - second
        for other_code, other_label in second - first
    )


def _compare(levels: Mapping[str, _Levels], context: VariableContext, numbers: bool) -> None:
    """Ask unless one file has every level; 0/1 beside 1/2 must not become three levels unseen."""
    found = {site: {level_text(value).casefold() for value in values} for site, values in levels.items()}
    every = set().union(*found.values())
    whole = all(isinstance(value, str) or value.is_integer() for values in levels.values() for value in values)
    if len(every) > (FEW if numbers else 4 * FEW) or not whole:
        return
    if every not in found.values():
        _ask(levels, context, clash=False)
    elif lacking := [site for site, values in found.items() if values != every]:
        context.say(messages.LEVELS_ABSENT, sites=examples(lacking), codings=_shown(levels))


def _shown(levels: Mapping[str, _Levels]) -> str:
    """Each coding once, with the sites that use it."""
    sites: dict[str, list[str]] = {}
    for site, values in levels.items():
        words = (name if name == level_text(code) else f"{level_text(code)} = {name}" for code, name in values.items())
        sites.setdefault(listed(words, most=8), []).append(site)
    return "; ".join(f"{coding} at {examples(where, 4)}" for coding, where in list(sites.items())[:6])


def _ask(levels: Mapping[str, _Levels], context: VariableContext, clash: bool) -> None:
    if clash:
        answers = [
            context.answer("Join them by label", "match_files", "labels"),
            context.answer("The codes mean the same: join them by code", "match_files", "codes"),
        ]
    else:
        answers = [*_pairings(levels, context), context.answer("Join them as they are", "match_files", "labels")]
    message = f"{context.subject} differs between the files: {_shown(levels)}. How should they be joined?"
    context.ask("files-disagree", "match_files", message, _REMEDY, answers)


def _pairings(levels: Mapping[str, _Levels], context: VariableContext) -> list[Answer]:
    """Offer to recode the next file that differs as the first is coded, where both have as many levels."""
    model = next(iter(levels.values()))
    names = {name.casefold() for name in model.values()}
    differing = [site for site, values in levels.items() if {name.casefold() for name in values.values()} != names]
    if not differing or len(own := levels[differing[0]]) != len(model) or len(model) > FEW:
        return []
    sites = [site for site in differing if levels[site] == own]
    if any(context.settings.for_site(site).replace != context.settings.replace for site in sites):
        return []
    answers = []
    for targets in [list(model), list(model)[::-1]] if len(model) == 2 else [list(model)]:
        pairs = dict(zip(own, targets, strict=True))
        said = listed(f"{own[old]} is {model[new]}" for old, new in pairs.items())
        recoding = {level_text(old): new for old, new in pairs.items()}
        changes = {(*context.key("at"), site, "replace"): recoding for site in sites}
        answers.append(Answer(f"At {examples(sites, 3)}, {said}", changes))
    return answers


def _as_names(cells: RawColumn, context: VariableContext) -> RawColumn:
    labels = {} if context.settings.match_files == "codes" else cells.codebook.value_labels
    named = {level_text(code): label for code, label in labels.items()}
    return cells.with_numbers_as_text().with_texts_as(named)


def _common_order(orders: Sequence[list[str]]) -> list[str]:
    """The longest file's order, with each other level placed after the one that it follows in its own file."""
    common: list[str] = []
    for order in sorted(orders, key=len, reverse=True):
        place = 0 if set(order) & set(common) else len(common)
        for name in order:
            if name not in common:
                common.insert(place, name)
            place = common.index(name) + 1
    return common
