"""Measurements made inside a fresh process, which prints them as JSON."""

import json
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time


def estimate(path):
    from engine.cohort.cohort import open_cohort
    from engine.run.estimate import estimate_all
    from engine.sample.prepare import prepare
    from engine.study.file import read_study

    study = read_study(Path(path))
    prepared = prepare(study, open_cohort(study))
    start = perf_counter()
    return asdict(estimate_all([prepared], workers=1)) | {"pilot": perf_counter() - start}


def work(path):
    """A run on one core with the program loaded and the data read, which is how R is timed."""
    from engine.cohort.cohort import open_cohort
    from engine.run.runner import run_study
    from engine.study.file import read_study

    cohort = open_cohort(study := read_study(Path(path)))
    for _ in range(2):
        start = process_time()
        run_study(study, cohort, workers=1, resume=False, abilities=False)
    return {"seconds": process_time() - start}


def export(path, name):
    from engine.run.archive import load_results

    results, start = load_results(Path(path)), perf_counter()
    from engine.report.build import build_report
    from engine.report.export import export

    with TemporaryDirectory() as folder:
        export(results, build_report(results), Path(folder), [name])
        return {"seconds": perf_counter() - start}


def module(name, folder, quick):
    """A part with a file of its own, which defines `measure`."""
    part = import_module(f"tests.benchmarks.{name}")
    return {"description": part.__doc__, "rows": part.measure(Path(folder), quick == "True")}


if __name__ == "__main__":
    probe = {"estimate": estimate, "work": work, "export": export, "module": module}[sys.argv[1]]
    print(json.dumps(probe(*sys.argv[2:])))
