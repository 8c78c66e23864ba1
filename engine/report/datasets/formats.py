"""Writing labelled columns as Stata, SPSS and R files, under names that each accepts."""

import gzip
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unicodedata import combining, normalize

import numpy as np
import pandas as pd

from engine.report.datasets.fields import Field

_DAYS_FROM_1960, _DAYS_FROM_1582 = 3653, 141_428  # to 1970, from Stata's and SPSS's first days
_LARGEST_CODE = 2_147_483_620  # that Stata can label
_LONGEST = {"stata": 32, "spss": 64, "r": 200}
_RESERVED = {
    "stata": r"byte|double|float|if|in|int|long|str\d+|strL|using|with",
    "spss": r"(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
    "r": r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_\w+_)?",
}
_LETTERS = str.maketrans({"μ": "u", "ß": "ss", "ø": "o", "Ø": "O", "æ": "ae", "Æ": "Ae", "ł": "l", "%": "pct"})


def legal_names(names: Sequence[str], layout: str) -> list[str]:
    """The first two names are the layout's own. A name that is legal already is never given to another column."""
    wanted = [*names[:2], *(_legal(name, layout) or f"v{place}" for place, name in enumerate(names[2:], 1))]
    fold = str.lower if layout == "spss" else str
    taken: set[str] = set()
    chosen = list(wanted)
    for place in sorted(range(len(names)), key=lambda place: wanted[place] != names[place]):
        copy = 1
        while fold(chosen[place]) in taken:
            copy += 1
            chosen[place] = f"{wanted[place][: _LONGEST[layout] - len(str(copy)) - 1]}_{copy}"
        taken.add(fold(chosen[place]))
    return chosen


def _legal(name: str, layout: str) -> str:
    plain = "".join(letter for letter in normalize("NFKD", name) if not combining(letter)).translate(_LETTERS)
    plain = re.sub(r"[^A-Za-z0-9_]+" if layout == "stata" else r"[^A-Za-z0-9_.]+", "_", plain)
    plain = plain if plain == name and plain[:1].isalpha() else plain.strip("_.")
    if plain[:1].isdigit() or re.fullmatch(_RESERVED[layout], plain):
        plain = f"v_{plain}"
    return plain[: _LONGEST[layout]].rstrip(".")


def _codes(field: Field) -> Sequence[float]:
    """The file's own codes where there are any; else 0 and 1, or 1, 2, 3, … in the order of the levels."""
    if field.plain_codes or (field.codes and all(code % 1 == 0 and abs(code) < _LARGEST_CODE for code in field.codes)):
        return field.codes
    return [0, 1] if len(field.levels) == 2 else range(1, len(field.levels) + 1)


def _cut(text: str, size: int) -> str:
    """To a number of bytes, between characters."""
    return text.encode()[:size].decode(errors="ignore")


def _write_package(fields: Sequence[Field], path: Path, stata: bool) -> None:
    import pyreadstat

    columns: dict[str, Any] = {}
    value_labels: dict[str, dict[int | float, str]] = {}
    formats = {}
    for field in fields:
        name, columns[field.name] = field.name, field.values
        if field.measure == "text":
            columns[name] = field.looked_up(field.levels, "")
        elif field.levels:
            codes = _codes(field)
            columns[name] = field.looked_up(codes, np.nan, float)
            if not field.plain_codes:
                labels = (_cut(level, 32_000 if stata else 120) for level in field.levels)
                value_labels[name] = dict(zip(map(int, codes), labels, strict=True))
        elif field.measure == "date" and stata:
            formats[name], unit = ("%tc", 86_400_000) if field.has_times else ("%td", 1)
            columns[name] = np.round((field.values + _DAYS_FROM_1960) * unit)
        elif field.measure == "date":
            formats[name] = "DATETIME20" if field.has_times else "SDATE10"
            columns[name] = np.round((field.values + _DAYS_FROM_1582) * 86_400)
        if not stata and name not in formats and field.measure != "text" and not np.nansum(columns[name] % 1):
            formats[name] = "F8.0"
    options: dict[str, Any] = {
        "column_labels": [(field.label[:80] if stata else _cut(field.label, 255)) or None for field in fields],
        "variable_value_labels": value_labels,
        "variable_format": formats,
    }
    frame = pd.DataFrame(columns, copy=False)
    try:
        if stata:
            # Format 118, which Stata has read since version 14, holds any script.
            pyreadstat.write_dta(frame, path, version=14, **options)
        else:
            nearest = {"date": "scale", "text": "nominal"}
            measures = {field.name: nearest.get(field.measure, field.measure) for field in fields}
            measures[fields[0].name] = "nominal"
            pyreadstat.write_sav(frame, path, row_compress=True, variable_measure=measures, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OSError(str(error)) from error


def _write_r(fields: Sequence[Field], path: Path) -> None:
    """Built object by object, since rdata's conversion of a data frame has no place for labels."""
    from rdata.conversion.to_r import ConverterFromPythonToR, build_r_char, build_r_list, build_r_object
    from rdata.missing import R_FLOAT_NA, R_INT_NA
    from rdata.parser import RObjectType
    from rdata.unparser import unparse_fileobj

    converter = ConverterFromPythonToR()

    def strings(texts: Sequence[str | None]) -> list[Any]:
        return [build_r_char(text, encoding="utf-8") for text in texts]

    def vector(kind: Any, value: Any, attributes: dict[str, Any]) -> Any:
        pairs = []
        for name, part in attributes.items():
            made = build_r_object(RObjectType.STR, value=strings(part)) if isinstance(part, list) else part
            pairs.append((converter.convert_to_r_sym(name), made))
        listing = build_r_list(pairs) if pairs else None
        return build_r_object(kind, value=value, is_object="class" in attributes, attributes=listing)

    def column(field: Field) -> Any:
        attributes: dict[str, Any] = {"label": [field.label]} if field.label else {}
        values = field.values
        if field.measure == "text":
            texts = field.looked_up(strings(field.levels), *strings([None]))
            return vector(RObjectType.STR, texts.tolist(), attributes)
        # Left as numbers, an indicator serves every model, Surv() included.
        if field.levels and (field.levels != ("0", "1") or field.reference):
            # R compares with a factor's first level. An ordinal variable keeps its order all the same.
            first = 0 if field.measure == "ordinal" else field.reference
            order = sorted(range(len(field.levels)), key=lambda place: place != first)
            attributes |= {"levels": [field.levels[place] for place in order], "class": ["factor"]}
            return vector(RObjectType.INT, field.looked_up(np.argsort(order) + 1, R_INT_NA, np.int32), attributes)
        if field.measure == "date" and field.has_times:
            values = np.round(values * 86_400)
            attributes |= {"class": ["POSIXct", "POSIXt"], "tzone": ["UTC"]}
        elif field.measure == "date":
            attributes["class"] = ["Date"]
        return vector(RObjectType.REAL, np.where(np.isnan(values), R_FLOAT_NA, values), attributes)

    content = converter.convert_to_r_data(None)
    columns = [column(field) for field in fields]
    numbered_rows = build_r_object(RObjectType.INT, value=np.array([R_INT_NA, -len(fields[0].values)], np.int32))
    attributes = {"names": [field.name for field in fields], "class": ["data.frame"], "row.names": numbered_rows}
    content = replace(content, object=vector(RObjectType.VEC, columns, attributes))
    with gzip.open(path, "wb", compresslevel=1) as file:
        unparse_fileobj(file, content)


WRITERS: dict[str, Callable[[Sequence[Field], Path], None]] = {
    "stata": partial(_write_package, stata=True),
    "spss": partial(_write_package, stata=False),
    "r": _write_r,
}
