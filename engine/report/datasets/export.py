"""Files of individual values, written only on request: imputed data sets and ability scores."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.cohort.cohort import Cohort
from engine.files import replacing
from engine.findings import Refusal, refusal
from engine.report.datasets import formats
from engine.report.datasets.fields import Field, imputed_fields, unused_field
from engine.report.writers.tables_csv import write_csv
from engine.results import Results
from engine.wording import quoted

_BYTES_A_CELL = 24  # the long table, and the copies that its writer makes


class Layout(NamedTuple):
    title: str
    suffix: str
    imputation: str  # the column that numbers the data sets, 0 being the one with gaps
    row: str


LAYOUTS = {
    "stata": Layout("Stata (mi import flong)", ".dta", "imputation", "row"),
    "spss": Layout("SPSS (Imputation_)", ".sav", "Imputation_", "row"),
    "r": Layout("R (mice::as.mids)", ".rds", ".imp", ".id"),
}


def write_imputed(results: Results, cohort: Cohort, method: str, layout: str, path: Path, group: str = "") -> None:
    """The analysed rows with their gaps, then once more for each imputation."""
    _check(results, cohort, path)
    completed = results.people.imputations.get((group, method))
    if completed is None or not completed.imputed:
        raise Refusal(refusal("no-imputations", f"These results hold no data sets imputed by {quoted(method)}."))
    rows, copies = completed.sample.rows, completed.count + 1
    _check_memory(copies * len(rows) * len(cohort))
    chosen = LAYOUTS[layout]
    fields = [
        Field(chosen.imputation, np.arange(copies, dtype=float)[:, None], "Imputation (0 is the original data)"),
        Field(chosen.row, rows[None] + 1.0, "Row of the original data"),
        *imputed_fields(results.study, cohort, completed),
    ]
    names = formats.legal_names([field.name for field in fields], layout)
    long = [field.laid_out(name, (copies, len(rows))) for field, name in zip(fields, names, strict=True)]
    with replacing(path) as scratch:
        formats.WRITERS[layout](long, scratch)


def write_abilities(results: Results, cohort: Cohort, path: Path) -> None:
    """The data, one row a person, with a score and its standard error from each comparison and method."""
    _check(results, cohort, path)
    if (scores := results.people.abilities) is None:
        raise Refusal(refusal("no-abilities", "These results hold no ability scores."))
    columns = {name: unused_field(cohort[name], cohort, np.arange(cohort.rows)).shown()[0] for name in cohort}
    varying = [key for key in ("group", "method") if scores[key].nunique() > 1]
    for _, part in scores.groupby(["group", "method"], sort=False):
        ending = "".join(f"_{part[key].iloc[0]}" for key in varying)
        for name, measure in ((f"ability{ending}", "ability"), (f"ability_se{ending}", "se")):
            while name in columns:
                name += "_new"
            columns[name] = np.full(cohort.rows, np.nan)
            columns[name][part["row"].to_numpy()] = part[measure].to_numpy()
    with replacing(path) as scratch:
        write_csv(pd.DataFrame(columns), scratch)


def _check(results: Results, cohort: Cohort, path: Path) -> None:
    if path.exists() and any(file.exists() and file.samefile(path) for file in results.study.data.paths):
        message = f"{quoted(path.name)} holds the study's data, which Lacuna never changes. Choose another name."
        raise Refusal(refusal("input-file", message))
    if sorted(results.provenance.fingerprints.values()) != sorted(cohort.source.fingerprints.values()):
        raise Refusal(refusal("data-changed", "The data have changed since these results. Run the study again."))


def _check_memory(cells: int) -> None:
    import psutil

    if (needed := cells * _BYTES_A_CELL) > (free := psutil.virtual_memory().available):
        message = (
            f"The imputed data sets need about {needed / 1e9:.1f} GB of memory, and this computer has "
            f"{free / 1e9:.1f} GB free. Use fewer imputations, or a copy of the data with fewer columns."
        )
        raise Refusal(refusal("export-too-large", message))
