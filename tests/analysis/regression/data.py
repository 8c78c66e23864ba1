"""Simulated cohorts, and short ways to analyse them."""

import numpy as np

from engine.analysis.regression.analysis import RegressionAnalysis
from engine.sample.completed import Completed
from engine.study.regression import Regression
from tests.samples import make_sample

KINDS = {"smoker": "binary", "grade": "nominal", "died": "binary", "site": "nominal"}
OUTCOMES = {"linear": "score", "logistic": "died", "poisson": "visits", "cox": "died"}
PREDICTORS = ("age", "smoker", "grade")


def cohort(rows=600, sites=4, seed=1):
    """Columns for every kind of model. RandomState's stream never changes, so R's stored figures stay valid."""
    rng = np.random.RandomState(seed)
    site, age = np.arange(rows) % sites, rng.normal(60, 10, rows).round(1)
    smoker, grade = rng.binomial(1, 0.4, rows), rng.randint(0, 4, rows)
    effect = 0.04 * (age - 60) + (0.2 + 0.9 * (site % 2)) * smoker + 0.25 * grade + 0.2 * (site % 4) - 1
    ends, leaves = rng.exponential(8 * np.exp(-effect)), rng.uniform(2, 20, rows)
    years = np.ceil(np.minimum(ends, leaves) * 2) / 2
    return {
        "site": site,
        "age": age,
        "smoker": smoker,
        "grade": grade,
        "years": years,
        "died": ends <= leaves,
        "visits": rng.poisson(years * np.exp(effect - 1)),
        "score": (100 + 5 * effect + rng.normal(0, 3 + 2 * smoker)).round(2),
    }


def setting(columns, model="logistic", predictors=PREDICTORS, site=None, kinds=None, **options):
    """A sample of the columns that the model needs, and its settings."""
    outcome, time = OUTCOMES[model], "years" if model in ("poisson", "cox") and "years" in columns else None
    spec = Regression(model=model, outcome=outcome, time=time, predictors=predictors, **options)
    site = "site" if spec.sites else site
    kept = {name: columns[name] for name in (*predictors, outcome, time, site) if name}
    return make_sample(kept, KINDS | (kinds or {}), spec=spec, site=site), spec


def with_gaps(columns, name, rows):
    values = np.array(columns[name], dtype=float)
    values[rows] = np.nan
    return columns | {name: values}


def resampled(sample, count, seed=0):
    """Gaps filled with random observed values: poor imputations, which serve to test what is done with them."""
    rng, draws = np.random.RandomState(seed), {}
    for name, column in sample.columns.items():
        if (gaps := np.isnan(column)).any():
            draws[name] = rng.choice(column[~gaps], (count, gaps.sum()))
    return Completed(sample, count, draws, imputed=True)


def imputed_copies(model="linear", **options):
    """Six imputations of a small cohort with gaps in a continuous and a categorical predictor."""
    columns = with_gaps(with_gaps(cohort(240), "age", slice(0, None, 7)), "grade", slice(3, None, 5))
    sample, spec = setting(columns, model, **options)
    return resampled(sample, 6), spec


def numbers(row):
    return {name: value for name, value in row.items() if not isinstance(value, str | bool)}


class Outcome:
    """An analysis's tables and notes. `outcome["age"]` is a row of `estimates`."""

    def __init__(self, data, spec, full=True):
        completed = data if isinstance(data, Completed) else Completed(data)
        self.log = []
        analysis = RegressionAnalysis(completed.sample, spec, self.log)
        self.tables = analysis.pool([analysis.fit(completed, self.log, full=full)], self.log)

    def __getitem__(self, term):
        return self.row("estimates", term)

    def row(self, table, term, **where):
        (row,) = (row for row in self.tables[table] if (where | {"term": term}).items() <= row.items())
        return row

    def column(self, name, table="estimates"):
        return [row[name] for row in self.tables[table] if row["term"] != "AUC"]

    def failed(self):
        return {row["term"] for row in self.tables["estimates"] if row["reason"]} - {"AUC"}

    def notes(self, code):
        return " ".join(finding.message for finding in self.log if finding.code == code)


if __name__ == "__main__":
    import pandas as pd

    # The data for reference.R: imputation 0 is the complete cohort.
    completed, _ = imputed_copies()
    filled = [cohort(240) | {name: completed.values(name)[k] for name in completed.draws} for k in range(6)]
    frames = [pd.DataFrame(columns).astype(float).assign(imputation=k) for k, columns in enumerate([cohort(), *filled])]
    print(pd.concat(frames).to_csv(index=False))
