import csv
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.report import cells
from engine.report.document import Heading, Table
from engine.report.safe_text import file_name, not_a_formula
from engine.report.writers.clipboard import table_html, table_text
from engine.report.writers.tables_csv import write_csv, write_tables
from tests.report import runs


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1+1", "\t=1+1", "-1+cmd|' /C calc'!A0"])
def test_a_formula_is_marked_as_text(text):
    assert not_a_formula(text) == f"'{text}"


@pytest.mark.parametrize("text", ["gait=2", "-1", "+2.5", "-1e-05", "Skåne", "<b>", "threshold 1", ""])
def test_other_text_stays_exact(text):
    assert not_a_formula(text) == text


@given(st.text())
def test_text_never_steers_a_path(text):
    assert set(file_name(text)) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-")


def test_numbers_come_back_exactly_and_blanks_are_empty(tmp_path):
    values = np.random.default_rng(1).normal(size=5000) * 10.0 ** np.linspace(-20, 20, 5000)
    values[:3] = np.nan, np.inf, 3580
    write_csv(pd.DataFrame({"value": values, "term": "gait=2"}), tmp_path / "table.csv")
    rows = read(tmp_path / "table.csv")
    assert [row["value"] for row in rows[:3]] == ["", "", "3580"]
    assert [float(row["value"]) for row in rows[3:]] == values[3:].tolist()
    assert (tmp_path / "table.csv").read_bytes().startswith(b"value,term")


def test_users_text_survives_a_csv_file_and_runs_nowhere(tmp_path):
    write_tables(runs.awkward(), tmp_path)
    assert {row["site"] for row in read(tmp_path / "sites.csv")} == {*runs.AWKWARD, "'=1+1"} - {"=1+1"}
    assert (tmp_path / "sites.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    texts = {text for path in tmp_path.iterdir() for row in read(path) for text in row.values()}
    assert not [text for text in texts if text.startswith(("=", "@", "+", "-n"))]


def test_the_promised_tables_and_columns_are_there_even_when_empty(tmp_path):
    results = runs.stress_test()
    write_tables(replace(results, tables={"summary": results.tables["summary"], "../up": pd.DataFrame()}), tmp_path)
    headers = {path.name: path.read_text().partition("\n")[0] for path in tmp_path.iterdir()}
    estimates = "scenario,rate,method,repetition,group,item,term,estimate,se,df,lower,upper,p,fmi,n,"
    assert headers["estimates.csv"].startswith(estimates)
    assert headers["tests.csv"].startswith("scenario,rate,method,group,item,term,statistic,df1,df2,p,p_adjusted,")
    assert headers["summary.csv"].startswith("scenario,rate,method,group,item,term,measure,value,mcse")
    assert {"notes.csv", "up.csv"} <= set(headers)


def test_tables_and_the_report_are_built_without_the_drawing_libraries():
    code = (
        "import sys, engine.report.export, engine.report.build; print({'matplotlib', 'reportlab'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


TABLE = Table(
    "table",
    "Title",
    (Heading("=name", "left"), Heading("n", spanner="MICE"), Heading("β (95% CI)", spanner="MICE")),
    (
        cells.row(["<b>a\tb</b>", cells.count(3580), cells.interval(-0.25, -0.4, -0.1)]),
        cells.row(['"=1+1"', cells.number(-1.5), "x\n=2+2"], "level"),
    ),
    ("=3+3",),
)


def test_copied_text_has_headers_plain_numbers_and_no_formula():
    assert list(csv.reader(table_text(TABLE).splitlines(), delimiter="\t")) == [
        ["'=name", "MICE: n", "MICE: β (95% CI)"],
        ["<b>a b</b>", "3580", "−0.25 (−0.40, −0.10)"],
        ['"=1+1"', "-1.50", "x =2+2"],
        ["'=3+3"],
    ]


def test_copied_html_holds_no_markup_of_the_users():
    parser, tags, texts = HTMLParser(), set(), []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(table_html(TABLE))
    assert "b" not in tags
    assert {"MICE", "<b>a b</b>", "3580", "'=3+3"} <= set(texts)
