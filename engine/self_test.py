"""Checks that an installed engine reads, computes and writes. Each raises if something is wrong."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.cohort.cohort import open_cohort
from engine.report.build import build_report
from engine.report.datasets.export import LAYOUTS, write_abilities, write_imputed
from engine.report.export import FORMATS, export
from engine.results import Results
from engine.run.archive import load_results, save_results
from engine.run.runner import run_study
from engine.study.methods import IMPUTING
from engine.study.study import Study, Task

Check = tuple[str, Callable[[], None]]

SLOPE, BIAS = 0.5, 0.6  # planted in the simulated data
SUFFIXES = ("csv", "xlsx", "xls", "dta", "sav", "zsav", "sas7bdat", "xpt", "rds", "RData")
_ITEMS = ["item1", "item2", "item3", "item4"]


class Failed(Exception):
    pass


def expect(holds: object, fault: str) -> None:
    if not holds:
        raise Failed(fault)


def engine_checks(samples: Path, studies: dict[Task, Study], folder: Path) -> Iterator[Check]:
    for suffix in SUFFIXES:
        yield f"Read a .{suffix} file", partial(_check_reading, samples / f"simulated.{suffix}", folder)
    for task, study in studies.items():
        yield f"Run and export a {task.replace('_', ' ')} study", partial(_check_study, study, folder / task)


def small_studies(folder: Path) -> dict[Task, Study]:
    """One of each task, on a table simulated into the folder."""
    rng, rows = np.random.default_rng(1), 900
    x, ability, group = rng.normal(size=rows), rng.normal(size=rows), np.arange(rows) % 2
    table = pd.DataFrame({"y": SLOPE * x + rng.normal(size=rows), "x": x, "group": group})
    table["site"] = np.array(["north", "south", "west"])[np.arange(rows) % 3]
    table.loc[rng.random(rows) < 0.2, "x"] = np.nan
    for item in _ITEMS:
        table[item] = np.digitize(ability - BIAS * group * (item == "item1") + rng.normal(size=rows), [-0.7, 0.7])
    table.to_csv(folder / "simulated.csv", index=False)

    methods = [{"kind": "none"}, *({"kind": kind, "imputations": 5} for kind in IMPUTING)]
    cohort = Study.model_validate(
        {
            "data": {"file": str(folder / "simulated.csv"), "site": "site"},
            "analysis": {"kind": "regression", "outcome": "y", "predictors": ["x"]},
            "methods": methods,
        }
    )
    dif = {"kind": "dif", "items": _ITEMS, "studied": ["item1"], "groups": {"group": 1}, "effect": "uniform"}
    screening = cohort.changed({("analysis",): dif, ("methods",): methods[:2]})
    synthesis = {"coefficients": {"intercept": 0, "x": SLOPE}}
    gaps = {"variable": "x", "rates": [0.3]}
    return {
        "cohort": cohort,
        "screening": screening,
        "stress_test": screening.changed({("amputations", 0): {"rates": [0.2]}}),
        "simulation": cohort.changed(
            {("data", "site"): None, ("methods",): methods[:2], ("repetitions",): 10}
            | {("synthesis",): synthesis, ("amputations", 0): gaps}
        ),
    }


def _check_reading(sample: Path, folder: Path) -> None:
    copy = shutil.copyfile(sample, folder / f"sample{sample.suffix}")
    cohort = open_cohort(Study().changed({("data", "file"): str(copy)}))
    for name, expected in pd.read_csv(sample.with_suffix(".csv")).items():
        column = cohort[name]
        if levels := column.variable.levels:
            same = [levels[int(value)] for value in column.values] == expected.tolist()
        else:
            same = np.allclose(column.values, expected, equal_nan=True)
        expect(same, f"the column {name} was misread")


def _check_study(study: Study, folder: Path) -> None:
    cohort = open_cohort(study)
    results = run_study(study, cohort, workers=2, isolated=True, resume=False)
    alone = run_study(study, cohort, workers=1, resume=False)
    expect(results.tables["estimates"].equals(alone.tables["estimates"]), "workers gave other numbers than one process")
    check_numbers(results)

    folder.mkdir()
    files = export(results, build_report(results), folder, FORMATS)
    if study.task == "cohort":
        for name, layout in LAYOUTS.items():
            files.append(folder / f"imputed-{name}{layout.suffix}")
            write_imputed(results, cohort, "mice", name, files[-1])
    if study.task == "screening":
        files.append(folder / "abilities.csv")
        write_abilities(results, cohort, files[-1])
    expect(all(file.stat().st_size for file in files), "an exported file is empty")
    save_results(results, folder / "results.lacuna")
    check_numbers(load_results(folder / "results.lacuna"))


def check_numbers(results: Results) -> None:
    """Against what was planted and, for complete cases, against plain least squares."""
    study, estimates = results.study, results.tables["estimates"]
    term, planted = ("x", SLOPE) if study.analysis.kind == "regression" else ("uniform", BIAS)
    rows = estimates[estimates["term"] == term]
    expect(set(rows["method"]) == {method.label for method in study.methods}, "a method gave no estimate")
    expect((rows["se"] < planted / 3).all(), "a standard error is missing or too large")
    expect(((rows["estimate"] - planted).abs() < 4 * rows["se"]).all(), "an estimate is far from the planted value")
    if study.task == "cohort":
        table = pd.read_csv(study.data.file).dropna()
        design = np.column_stack([table["x"], pd.get_dummies(table["site"])])
        slope = np.linalg.lstsq(design, table["y"])[0][0]
        found = rows.loc[rows["method"] == "none", "estimate"].item()
        expect(np.isclose(found, slope), f"least squares gives a slope of {slope}, not {found}")
