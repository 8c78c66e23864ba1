"""Small real runs, each made once, and ways to read a report back."""

import html
import tempfile
from functools import cache
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pypdf

from engine.cohort.cohort import open_cohort
from engine.report.build import build_report
from engine.report.document import Chart, Paragraph, Table
from engine.run.runner import run_study
from tests.studies import regression, study_on

AWKWARD = ("<b>bold</b>", "$x$", "=1+1", "Skåne", "Ελλάδα", "Москва", "A & B", "<r>x</r>")
NONE, MICE = {"kind": "none"}, {"kind": "mice", "imputations": 4, "iterations": 4}


def run(columns, **keys):
    with tempfile.TemporaryDirectory() as folder:
        study = study_on(Path(folder), columns, **keys)
        return run_study(study, open_cohort(study), workers=1)


def cohort(rows=400, gaps=("bmi",), seed=1):
    rng = np.random.default_rng(seed)
    columns = {
        "age": rng.normal(60, 10, rows),
        "bmi": rng.normal(26, 4, rows),
        "smoker": rng.choice(["no", "yes"], rows).astype(object),
        "school": rng.choice(["primary", "secondary", "university"], rows).astype(object),
        "site": rng.choice(["North", "South", "West"], rows).astype(object),
        "years": rng.uniform(1, 10, rows),
    }
    risk = 0.04 * (columns["age"] - 60) + 0.8 * (columns["smoker"] == "yes") - 0.8
    columns["died"] = (rng.logistic(size=rows) < risk).astype(float)
    columns["score"] = risk + rng.normal(size=rows)
    for name in gaps:
        columns[name][rng.choice(rows, rows // 5, replace=False)] = np.nan
    return columns


def logistic(*predictors, **keys):
    return regression("died", predictors or ("smoker", "age", "bmi"), "logistic", **keys)


def battery(rows=300):
    rng = np.random.default_rng(2)
    ability = rng.normal(size=rows)
    items = {f"item{at}": np.digitize(ability + rng.normal(size=rows), [-0.5, 0.5]) for at in range(4)}
    return items | {"female": rng.integers(0, 2, rows), "urban": rng.integers(0, 2, rows)}


@cache
def everyday():
    return run(
        cohort(gaps=("bmi", "smoker", "died")),
        analysis=logistic("smoker", "age", "bmi", "school", crude=True),
        methods=[NONE, MICE, {"kind": "hot_deck", "imputations": 1}],
        variables={"smoker": {"label": "Smoking"}, "died": {"label": "Death"}, "bmi": {"label": "Body mass index"}},
        table_one_by="school",
        sensitivity={"variable": "smoker", "shifts": [-1, 0, 1]},
    )


@cache
def across_sites():
    """West never measured bmi, and Tiny is too small to fit."""
    columns = cohort(600, gaps=())
    columns["site"][:3] = "Tiny"
    columns["bmi"][columns["site"] == "West"] = np.nan
    analysis = logistic("bmi", "age", "smoker", sites="random")
    return run(columns, data={"site": "site"}, analysis=analysis, methods=[NONE, {"kind": "cqi", "imputations": 4}])


@cache
def stress_test():
    amputation = {"mechanism": "above_median", "variable": "age", "rates": [0.2, 0.6]}
    analysis = regression("score", ("smoker", "age"))
    return run(cohort(gaps=()), analysis=analysis, methods=[NONE, MICE], amputations=[amputation], repetitions=3)


@cache
def item_stress_test():
    items = ["item0", "item1", "item2", "item3"]
    groups = {"female": 1, "urban": 1}
    return run(
        battery(),
        analysis={"kind": "dif", "items": items, "studied": items[:2], "groups": groups, "anchors": "others"},
        methods=[NONE, {"kind": "hot_deck", "imputations": 1}],
        amputations=[{"mechanism": "below_median", "rates": [0.5]}],
    )


@cache
def simulation():
    return run(
        cohort(300),
        data={"site": "site"},
        analysis=logistic(sites="common"),
        methods=[NONE, MICE],
        amputations=[{"variable": "smoker", "where": {"site": "West"}, "rates": [1.0]}],
        synthesis={},
        repetitions=12,
    )


@cache
def curved():
    interactions = [{"variable": "age", "by": "smoker"}]
    analysis = regression("died", ("age", "smoker"), "cox", time="years", splines={"age": 3}, interactions=interactions)
    return run(cohort(gaps=()), analysis=analysis, methods=[NONE], variables={"age": {"label": "Age"}})


@cache
def screening():
    """Two of its items are nearly the same."""
    columns = battery(600)
    columns["item4"] = np.where(np.arange(600) % 10, columns["item3"], columns["item0"])
    items = [f"item{at}" for at in range(5)]
    return run(
        columns, analysis={"kind": "dif", "items": items, "groups": {"female": 1}, "anchors": "others"}, methods=[NONE]
    )


@cache
def awkward():
    """Text that could pass for markup, mathematics or a formula, as title, label, level, site and method."""
    columns = cohort(900)
    columns["site"] = np.resize(AWKWARD, 900)
    columns["smoker"] = np.where(columns["smoker"] == "yes", "@yes", "-no")
    return run(
        columns,
        title=" ".join(AWKWARD),
        data={"site": "site"},
        analysis=logistic("smoker", "bmi", sites="common"),
        methods=[MICE | {"name": "=cmd|$y$"}],
        variables={"bmi": {"label": "_hidden <i>$z$"}, "smoker": {"label": "../../escape\x07"}},
    )


TASKS = (everyday, across_sites, stress_test, item_stress_test, simulation)
report_of = cache(build_report)


def named(results, name, kind=Table):
    (block,) = [block for block in report_of(results).blocks if isinstance(block, kind) and block.name == name]
    return block


def charts(report):
    return [block for block in report.blocks if isinstance(block, Chart)]


def lines(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def line(table, *titles):
    """The row with the last of these titles, looking below the row of each one before it."""
    rows = iter(lines(table))
    return [next(row for row in rows if row[0].startswith(title)) for title in titles][-1]


def words(results, section, role=None):
    (found,) = [each for each in report_of(results).sections if each.title == section]
    return " ".join(b.text for b in found.blocks if isinstance(b, Paragraph) and role in (None, b.role))


def screen_text(report):
    texts = [report.title]
    for block in report.blocks:
        if isinstance(block, Table):
            texts += [block.title, *(f"{heading.spanner} {heading.text}" for heading in block.headings)]
            texts += [*(text for row in lines(block) for text in row), *block.footnotes]
        else:
            texts += [block.text] if isinstance(block, Paragraph) else [block.title, block.caption, *block.views]
    return "\n".join(texts)


def file_text(path):
    """What a reader of the file sees, with every run of white space as one space."""
    if path.suffix == ".pdf":
        texts = [page.extract_text() for page in pypdf.PdfReader(path).pages]
    elif path.suffix == ".docx":
        texts = [paragraph.text for paragraph in docx.Document(path).element.xpath("//w:p")]
    elif path.suffix == ".xlsx":
        sheets = openpyxl.load_workbook(path).worksheets
        texts = [str(cell) for sheet in sheets for row in sheet.values for cell in row if cell is not None]
    else:
        texts = [html.unescape(path.read_text(encoding="utf-8"))]
    return " ".join(" ".join(texts).split())
