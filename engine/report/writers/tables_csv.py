"""The result tables as CSV files, unrounded."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from engine.files import replacing
from engine.report.safe_text import file_name, not_a_formula
from engine.results import Results
from engine.tables import COLUMNS

# Scripts may count on these columns' positions, so newer columns follow them.
_LEADING_COLUMNS = {
    "estimates": "scenario rate method repetition group item term estimate se df lower upper p fmi n",
    "tests": "scenario rate method group item term statistic df1 df2 p p_adjusted",
    "notes": "weight code message scenario rate method group item count",
    "summary": "scenario rate method group item term measure value mcse",
    "sites": "scenario rate method site term estimate se lower upper n",
}
_ALWAYS_WRITTEN = ("estimates", "tests", "notes")
_ROWS_AT_ONCE = 2000  # bounds memory, and lets other threads run


def data_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Every table by a name that is safe for a file, with all its declared columns."""
    tables = {}
    for name in dict.fromkeys([*_ALWAYS_WRITTEN, *results.tables]):
        frame = results.tables.get(name, pd.DataFrame())
        columns = dict.fromkeys([*_LEADING_COLUMNS.get(name, "").split(), *frame.columns, *COLUMNS.get(name, ())])
        tables[file_name(name)] = frame.reindex(columns=list(columns))
    return tables


def table_files(results: Results, folder: Path) -> dict[Path, pd.DataFrame]:
    return {folder / f"{name}.csv": frame for name, frame in data_tables(results).items()}


def write_tables(results: Results, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    files = table_files(results, folder)
    for path, frame in files.items():
        with replacing(path) as scratch:
            write_csv(frame, scratch)
    return list(files)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    columns = [_distinct_cells(frame[name]) for name in frame.columns]
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is better without.
    plain = all(text.isascii() for texts, _ in columns for text in texts)
    with path.open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(not_a_formula(str(name)) for name in frame.columns)
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            writer.writerows(zip(*(texts[codes[part]].tolist() for texts, codes in columns), strict=True))


def _distinct_cells(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct value's text, and each row's index into them. Index −1, for a blank, finds the empty text."""
    codes, values = pd.factorize(column)
    return np.array([*map(_cell_text, values.tolist()), ""], dtype=object), codes


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        text = repr(value + 0.0).removesuffix(".0")
        return "" if text.endswith("inf") else text
    return str(value).lower() if isinstance(value, bool) else not_a_formula(str(value))
