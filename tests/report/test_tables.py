"""The declarations of the result tables, against the documentation and against real runs."""

import re
from pathlib import Path
from typing import get_type_hints

import pytest
from pandas.api import types

from engine.run.archive import load_results
from engine.tables import COLUMNS, ROW_TYPES
from engine.tables.common import Place
from tests.report import runs

ROOT = Path(__file__).parents[2]
RELEASED = sorted(ROOT.glob("tests/released/format-*/*.lacuna"))
RUNS = (*runs.TASKS, runs.curved, runs.screening)


def documented():
    """Each table's line of the page, as the names that it sets in code."""
    lines = re.findall(r"^\| `(\w+)` \|(.*)\|$", (ROOT / "docs/tables.md").read_text(encoding="utf-8"), re.MULTILINE)
    found = {}
    for name, text in lines:
        like = re.match(r" As `(\w+)`", text)
        found[name] = set(re.findall(r"`(\w+)`", text)) | (found[like[1]] if like else set())
    return found


def test_the_page_on_tables_explains_every_table_and_column_and_no_other_table():
    found, shared = documented(), {*Place.__annotations__, "term", "reason"}
    assert set(found) == {*COLUMNS, *shared}
    for name, columns in COLUMNS.items():
        assert set(columns) - shared - found[name] == set(), name


def assert_as_declared(tables):
    suits = {str: types.is_string_dtype, bool: types.is_bool_dtype}
    for name, table in tables.items():
        declared = get_type_hints(ROW_TYPES[name])
        assert {"analysis", *ROW_TYPES[name].__required_keys__} <= set(table) <= set(declared), name
        for column in table if len(table) else ():
            assert suits.get(declared[column], types.is_any_real_numeric_dtype)(table[column]), (name, column)


@pytest.mark.parametrize("task", RUNS)
def test_a_run_gives_the_declared_columns(task):
    assert_as_declared(task().tables)


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_released_results_open_with_the_declared_columns(path):
    assert_as_declared(load_results(path).tables)


def test_those_runs_leave_out_only_the_tables_of_rare_trouble():
    assert set(COLUMNS) - {name for task in RUNS for name in task().tables} <= {"further_notes", "failures"}
