"""Lacuna's regressions beside R's stored results, and beside statsmodels, on fixed simulated data."""

import json
from pathlib import Path

import numpy as np
import statsmodels.api as sm

from tests.analysis.regression import data as regression_data
from tests.analysis.regression.data import OUTCOMES, Outcome, cohort, imputed_copies, setting
from tests.validation.harness import table

R = Path(regression_data.__file__).with_name("reference.json")
CASES = {
    "plain": ("One model", {}),
    "robust": ("Robust errors, with sites", {"robust": True, "site": "site"}),
    "interaction": ("An interaction", {"interactions": [{"variable": "age", "by": "grade"}]}),
    "common": ("Two stages, common effect", {"sites": "common"}),
    "random": ("Two stages, random effects", {"sites": "random"}),
}


def difference(ours, theirs):
    """The largest over estimates and standard errors, in units of the standard error."""
    gaps = [np.abs(np.subtract(ours.column(name), theirs[name])) / theirs["se"] for name in ("estimate", "se")]
    return np.max(gaps)


def d1_difference(ours, theirs):
    test = ours.row("tests", "grade")
    return max(abs(test[name] / theirs[name] - 1) for name in ("statistic", "df2"))


def by_statsmodels(model, columns):
    x = sm.add_constant(np.array([columns["age"], columns["smoker"], *(columns["grade"] == k for k in (1, 2, 3))]).T)
    y = columns[OUTCOMES[model]] * 1.0
    if model == "linear":
        fit = sm.OLS(y, x).fit()
    elif model == "cox":
        fit = sm.PHReg(columns["years"], x[:, 1:], y, ties="efron").fit()
    elif model == "poisson":
        fit = sm.Poisson(y, x, exposure=columns["years"]).fit(disp=False)
    else:
        fit = sm.Logit(y, x).fit(disp=False)
    return {"estimate": fit.params, "se": fit.bse}


def differences(model, stored):
    for case, (title, options) in CASES.items():
        yield title, "R", difference(Outcome(*setting(cohort(), model, **options)), stored[case])
    pooled = Outcome(*imputed_copies(model))
    yield "Rubin's rules", "R", difference(pooled, stored["pooled"])
    yield "D1 test", "R", d1_difference(pooled, stored["d1"])
    yield "One model", "statsmodels", difference(Outcome(*setting(cohort(), model)), by_statsmodels(model, cohort()))


def regressions(_):
    stored = json.loads(R.read_text(encoding="utf-8"))
    by_model = [differences(model, stored[model]) for model in OUTCOMES]
    rows = [[*cells[0][:2], *(f"{cell[2]:.6f}" for cell in cells)] for cells in zip(*by_model, strict=True)]
    versions = f"Made with {stored['made_with']}, and statsmodels {sm.__version__}."
    return f"{table(['Analysis', 'Beside', *map(str.capitalize, OUTCOMES)], rows)}\n\n{versions}"


PARTS = {"agreement": regressions}
