"""Cohorts on which imputation that ignores the analysis model goes wrong. Each gives its data, gaps and truth."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr

from engine.regression.basis import Basis
from engine.sample.assembly import with_model_columns
from engine.sample.sample import Derivation
from engine.study.regression import Regression
from tests.samples import make_sample


@dataclass
class Scenario:
    model: str
    columns: dict  # the outcome is y, and any follow-up time is t
    removed: dict
    truth: dict  # by term
    settings: dict = field(default_factory=dict)  # of the regression
    kinds: dict = field(default_factory=dict)
    roles: dict = field(default_factory=dict)  # of the sample

    def samples(self):
        """Before and after removal. Both have the same knots."""
        columns, roles = self.columns, dict(self.roles)
        apart = {"y", "t", roles.get("site"), *roles.get("auxiliaries", ())}
        predictors = tuple(name for name in columns if name not in apart)
        time = "t" if "t" in columns else None
        spec = Regression(model=self.model, outcome="y", time=time, predictors=predictors, **self.settings)
        fixed = {"t", roles.get("site"), *(each.name for each in roles.get("derivations", ()))}
        kinds = self.kinds | ({"y": "binary"} if np.isin(columns["y"], (0, 1)).all() else {})
        imputed = tuple(name for name in columns if name not in fixed)
        sample = make_sample(columns, kinds, spec=spec, imputed=imputed, **roles)
        full = with_model_columns(sample, sample.model)
        gaps = {name: np.where(rows, np.nan, columns[name]) for name, rows in self.removed.items()}
        return full, full.with_columns(gaps)


def gaps(rng, driver, share=0.35):
    """The log odds of a gap rise by 1 with each SD of the driver."""
    driver = (driver - driver.mean()) / driver.std()
    return rng.random(len(driver)) < expit(driver + brentq(lambda shift: expit(shift + driver).mean() - share, -40, 40))


def pair(rng, rows, correlation=0.4):
    z = rng.normal(size=rows)
    return z, correlation * z + np.sqrt(1 - correlation**2) * rng.normal(size=rows)


def events(rng, log_odds):
    return (rng.random(len(log_odds)) < expit(log_odds)) * 1.0


def follow_up(rng, log_hazard):
    event, censoring = rng.exponential(np.exp(-log_hazard)), rng.uniform(0, 2, len(log_hazard))
    return {"t": np.minimum(event, censoring), "y": (event <= censoring) * 1.0}


def few_gaps(rng, rows):
    """Cox; 9% of x is missing, by the event and z"""
    z, x = pair(rng, rows)
    outcome = follow_up(rng, x + z)
    removed = {"x": gaps(rng, 1.3 * outcome["y"] + z, 0.09)}
    return Scenario("cox", {"x": x, "z": z, **outcome}, removed, {"x": 1, "z": 1})


def strong_log_normal(rng, rows):
    """Linear; a strong log-normal x is missing by the outcome"""
    z, u = pair(rng, rows)
    y = np.exp(u) + 0.5 * z + rng.normal(size=rows)
    return Scenario("linear", {"x": np.exp(u), "z": z, "y": y}, {"x": gaps(rng, y)}, {"x": 1, "z": 0.5})


def lost_tail(rng, rows):
    """Linear; everyone in the outcome's top quarter lacks x"""
    z, x = pair(rng, rows)
    y = 1.5 * x + 0.5 * z + rng.normal(size=rows)
    return Scenario("linear", {"x": x, "z": z, "y": y}, {"x": y > np.quantile(y, 0.75)}, {"x": 1.5, "z": 0.5})


def squared_year(rng, rows):
    """Linear; the square of a year of birth, beside an incomplete x"""
    z, u = pair(rng, rows)
    x = u + 0.3 * z**2
    y = 0.5 * x + 0.4 * z**2 + rng.normal(size=rows)
    columns = {"x": x, "born": 1950 + 10 * z, "y": y}
    return Scenario("linear", columns, {"x": gaps(rng, y)}, {"x": 0.5, "born^2": 0.004}, {"squares": ("born",)})


def spline(rng, rows):
    """Cox; a U-shaped spline of a skewed BMI, missing by the event and z"""
    z, u = pair(rng, rows)
    bmi = 15 + 10 * np.exp(0.35 * u)
    bend = Basis("", "bmi", "spline", 0, tuple(np.quantile(bmi, [0.1, 0.5, 0.9])))
    outcome = follow_up(rng, -0.2 * (bmi - 24) + 0.35 * bend.raw(bmi) + 0.5 * z)
    removed, truth = {"bmi": gaps(rng, outcome["y"] + z)}, {"bmi": -0.2, "bmi spline 1": 0.35, "z": 0.5}
    return Scenario("cox", {"bmi": bmi, "z": z, **outcome}, removed, truth, {"splines": {"bmi": 3}})


def two_numbers(rng, rows):
    """Linear; x and w interact, and each lacks 30%"""
    (z, x), w = pair(rng, rows), rng.normal(size=rows)
    y = 0.5 * x + 0.5 * w + 0.4 * x * w + 0.5 * z + rng.normal(size=rows)
    removed = {"x": gaps(rng, y + z, 0.3), "w": gaps(rng, y - z, 0.3)}
    settings = {"interactions": [{"variable": "x", "by": "w"}]}
    return Scenario("linear", {"x": x, "w": w, "z": z, "y": y}, removed, {"x": 0.5, "x:w": 0.4}, settings)


def many_zeros(rng, rows):
    """Linear; half of x is zero, and the rest are skewed counts"""
    z, u = pair(rng, rows)
    x = np.where(u > 0, np.ceil(5 * np.exp(0.7 * rng.normal(size=rows) + 0.3 * u)), 0)
    y = 0.1 * x + 0.5 * z + rng.normal(size=rows)
    return Scenario("linear", {"x": x, "z": z, "y": y}, {"x": gaps(rng, y + z)}, {"x": 0.1, "z": 0.5})


def skewed_errors(rng, rows):
    """Linear, with log-normal errors"""
    z, x = pair(rng, rows)
    y = 0.5 * x + 0.5 * z + np.exp(0.8 * rng.normal(size=rows)) / 1.3
    return Scenario("linear", {"x": x, "z": z, "y": y}, {"x": gaps(rng, y + z)}, {"x": 0.5, "z": 0.5})


def unequal_variances(rng, rows):
    """Linear with robust errors, whose SD grows with x"""
    z, x = pair(rng, rows)
    y = 0.5 * x + 0.5 * z + np.exp(0.4 * x) * rng.normal(size=rows)
    return Scenario("linear", {"x": x, "z": z, "y": y}, {"x": gaps(rng, y + z)}, {"x": 0.5, "z": 0.5}, {"robust": True})


def overdispersed(rng, rows):
    """Poisson with robust errors, of overdispersed counts"""
    z, x = pair(rng, rows)
    y = rng.poisson(np.exp(1.5 + 0.4 * x + 0.4 * z) * rng.gamma(2, 0.5, rows))
    removed = {"x": gaps(rng, np.log1p(y) + z)}
    return Scenario("poisson", {"x": x, "z": z, "y": y}, removed, {"x": 0.4, "z": 0.4}, {"robust": True})


HARD = (few_gaps, strong_log_normal, lost_tail, squared_year, spline)
FURTHER = (two_numbers, many_zeros, skewed_errors, unequal_variances, overdispersed)


# These five were written after the method was fixed, and it was not changed for them.


def ratio_of_two(rng, rows):
    """Logistic; a log ratio of two correlated markers, each 25% missing, with a square"""
    z, u = pair(rng, rows)
    first, second = np.exp(0.5 * u), np.exp(0.25 * u + 0.4 * rng.normal(size=rows))
    ratio = Derivation("ratio", ("first", "second"), lambda first, second: np.log(first / second))
    x = ratio.compute(first, second)
    y = events(rng, -0.8 + 1.2 * x + 0.6 * x**2 + 0.5 * z)
    columns = {"ratio": x, "z": z, "y": y, "first": first, "second": second}
    removed = {"first": gaps(rng, 2 * y + z, 0.25), "second": gaps(rng, 2 * y - z, 0.25)}
    roles = {"auxiliaries": ("first", "second"), "derivations": (ratio,)}
    return Scenario("logistic", columns, removed, {"ratio": 1.2, "z": 0.5}, {"squares": ("ratio",)}, roles=roles)


def ceiling_and_smoking(rng, rows):
    """Cox; a 30-point score with a ceiling interacts with a binary variable, and both are incomplete"""
    z, u = pair(rng, rows)
    score, smoker = rng.binomial(30, expit(2.4 - 0.8 * u)) - 27.0, events(rng, 0.5 * z)
    outcome = follow_up(rng, -0.12 * score + 0.5 * smoker - 0.12 * score * smoker + 0.4 * z)
    removed = {"score": gaps(rng, 2 * outcome["y"] + z, 0.3), "smoker": gaps(rng, -z, 0.2)}
    columns, settings = {"score": score, "smoker": smoker, "z": z, **outcome}, [{"variable": "score", "by": "smoker"}]
    truth = {"score": -0.12, "smoker=1": 0.5, "score:smoker=1": -0.12}
    return Scenario("cox", columns, removed, truth, {"interactions": settings}, {"smoker": "binary"})


def high_counts(rng, rows):
    """Poisson, with counts around 30; a gamma-distributed x is missing by the count"""
    z = rng.normal(size=rows)
    x = rng.gamma(3, np.exp(0.2 * z) / 3)
    y = rng.poisson(np.exp(3 + 0.35 * x + 0.2 * z))
    return Scenario("poisson", {"x": x, "z": z, "y": y}, {"x": gaps(rng, y * 1.0, 0.4)}, {"x": 0.35, "z": 0.2})


def many_covariates(rng, rows):
    """Linear; a uniform x, a heavy-tailed w and the outcome each lack 20 to 30%, beside twelve covariates"""
    others = rng.normal(size=(12, rows))
    z = others[:4].sum(axis=0) / 2
    x, w = np.sqrt(12) * ndtr(0.5 * z + 0.87 * rng.normal(size=rows)), 0.4 * z + rng.standard_t(4, rows)
    y = 0.5 * x + 0.4 * w + 0.4 * others[0] + 0.15 * others[1:].sum(axis=0) + rng.normal(size=rows)
    lost = gaps(rng, others[0], 0.2)
    removed = {"y": lost, "x": ~lost & gaps(rng, y, 0.35), "w": gaps(rng, others[1], 0.2)}
    columns = {"x": x, "w": w, **{f"c{k}": column for k, column in enumerate(others)}, "y": y}
    return Scenario("linear", columns, removed, {"x": 0.5, "w": 0.4, "c0": 0.4})


def rare_exposure(rng, rows):
    """Logistic; an exposure of 15%, half missing, with a skewed proxy as an auxiliary"""
    z = rng.normal(size=rows)
    exposed = events(rng, -1.9 + 0.6 * z)
    proxy, y = np.exp(1.5 * exposed + 0.8 * rng.normal(size=rows)), events(rng, -0.7 + exposed + 0.5 * z)
    columns, removed = {"exposed": exposed, "z": z, "y": y, "proxy": proxy}, gaps(rng, np.log(proxy) - 2 * y, 0.5)
    truth, kinds = {"exposed=1": 1, "z": 0.5}, {"exposed": "binary"}
    return Scenario("logistic", columns, {"exposed": removed}, truth, kinds=kinds, roles={"auxiliaries": ("proxy",)})


UNSEEN = (ratio_of_two, ceiling_and_smoking, high_counts, many_covariates, rare_exposure)
