"""Rubin's rules, with the degrees of freedom of Barnard and Rubin (1999), and the joint test D1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Self, TypeVar, cast

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.tables.common import JointTest, PooledEstimate

Z = float(special.ndtri(0.975))
STABLE_TO = 0.05  # how far a standard error may vary between runs
NO_TEST = JointTest(statistic=np.nan, df1=np.nan, df2=np.nan, p=np.nan)

Fitted = TypeVar("Fitted")


@dataclass(frozen=True)
class Pooled:
    """One value a term. The fields are columns of the table `estimates`."""

    estimate: Floats
    se: Floats
    df: Floats  # infinite for a normal interval
    lower: Floats
    upper: Floats
    p: Floats
    fmi: Floats
    mcse: Floats
    imputations_needed: Floats

    def rows(self) -> list[PooledEstimate]:
        shown = replace(self, df=np.where(np.isinf(self.df), np.nan, self.df))
        names = [field.name for field in fields(self)]
        columns = [getattr(shown, name).tolist() for name in names]
        return [cast(PooledEstimate, dict(zip(names, values, strict=True))) for values in zip(*columns, strict=True)]

    def with_imputation_error(self, fmi: Floats, between: Floats, m: int) -> Self:
        """The number of imputations needed is von Hippel's (2020), at the upper confidence limit of `fmi`."""
        highest = special.expit(special.logit(fmi) + Z * np.sqrt(2 / m))
        needed = np.ceil(1 + (highest / STABLE_TO) ** 2 / 2)
        return replace(self, fmi=fmi, mcse=np.sqrt(between / m), imputations_needed=needed)

    def as_shares(self) -> Self:
        """Back from the logit scale. A test against one half is of no use, so p is left out."""
        share, lower, upper = special.expit([self.estimate, self.lower, self.upper])
        se, mcse = share * (1 - share) * np.array([self.se, self.mcse])
        return replace(self, estimate=share, se=se, lower=lower, upper=upper, p=share * np.nan, mcse=mcse)


def joined(parts: Sequence[Fitted], join: Callable[[Any], Any] = np.concatenate) -> Fitted:
    """Like fits as one, array by array. Whatever is not an array is the same in all."""
    first: Any = parts[0]
    if isinstance(first, np.ndarray):
        first = join(parts)
    elif isinstance(first, tuple):
        first = tuple(joined(each, join) for each in zip(*parts, strict=True))  # type: ignore[call-overload]
    elif is_dataclass(parts[0]):
        first = type(first)(*(joined([vars(part)[name] for part in parts], join) for name in vars(first)))
    return first


def pool(estimates: Floats, variances: Floats, complete_df: float | Floats = np.inf) -> Pooled:
    """Combine imputations × terms. A term that is NaN in any imputation is NaN throughout.

    A single row, be it complete cases or one imputation, keeps its own error and degrees of freedom.
    """
    m = len(estimates)
    failed = ~np.isfinite(estimates + variances).all(axis=0) | ~(variances > 0).all(axis=0)
    estimates, within = np.where(failed, np.nan, estimates), np.where(failed, np.nan, variances).mean(axis=0)
    if m == 1:
        return inference(estimates[0], np.sqrt(within), np.where(failed, np.nan, complete_df))
    # Measured from the first imputation, so that equal estimates give exactly no variance between them.
    between = (estimates - estimates[0]).var(axis=0, ddof=1)
    total = within + (1 + 1 / m) * between
    share = (1 + 1 / m) * between / total
    with np.errstate(divide="ignore"):
        df = 1 / (share**2 / (m - 1) + 1 / (_adjusted(complete_df) * within / total))
    pooled = inference(estimates.mean(axis=0), np.sqrt(total), df)
    return pooled.with_imputation_error(share + 2 * (1 - share) / (df + 3), between, m)


def inference(estimate: Floats, se: Floats, df: Floats) -> Pooled:
    """95% intervals and two-sided tests."""
    margin, none = special.stdtrit(df, 0.975) * se, np.full(len(estimate), np.nan)
    p = 2 * special.stdtr(df, -np.abs(estimate / se))
    return Pooled(estimate, se, df, estimate - margin, estimate + margin, p, none, none, none)


def joint_test(estimates: Floats, covariances: Floats, complete_df: float = np.inf) -> JointTest:
    """D1, that k terms are all zero, from imputations × k and imputations × k × k. One row gives the Wald test.

    Gives `statistic` (an F), `df1`, `df2` (NaN where infinite) and `p`; all are NaN if the test cannot be made.
    """
    m, k = estimates.shape
    within = covariances.mean(axis=0)
    if not (k and np.isfinite(estimates).all() and _positive_definite(within)):
        return NO_TEST.copy()
    mean, increase = estimates.mean(axis=0), 0.0
    if (estimates != estimates[0]).any():
        between = (estimates - mean).T @ (estimates - mean) / (m - 1)
        increase = (1 + 1 / m) * float(np.trace(np.linalg.solve(within, between))) / k
    statistic = float(mean @ np.linalg.solve(within, mean)) / (k * (1 + increase))
    df = _denominator_df(increase, k, m, complete_df) if increase > 1e-12 else complete_df
    p = special.fdtrc(k, df, statistic) if df < 1e10 else special.chdtrc(k, k * statistic)
    return {"statistic": statistic, "df1": k, "df2": df if np.isfinite(df) else np.nan, "p": float(p)}


def _positive_definite(covariance: Floats) -> bool:
    variances = np.diagonal(covariance)
    if not (np.isfinite(covariance).all() and (variances > 0).all()):
        return False
    return bool(np.linalg.eigvalsh(covariance / np.sqrt(np.outer(variances, variances)))[0] > 1e-13)


def _adjusted(complete_df: float | Floats) -> float | Floats:
    return complete_df * (1 - 2 / (complete_df + 3))


def _denominator_df(r: float, k: int, m: int, complete_df: float) -> float:
    """Li, Raghunathan and Rubin (1991); with finite complete-data degrees of freedom, Reiter (2007)."""
    t = k * (m - 1)
    large = 4 + (t - 4) * (1 + (1 - 2 / t) / r) ** 2 if t > 4 else t * (1 + 1 / k) * (1 + 1 / r) ** 2 / 2
    if np.isinf(complete_df):
        return large
    adjusted = float(_adjusted(complete_df))
    if t <= 4 or adjusted <= 4 * (1 + (a := r * t / (t - 2))):
        # Reiter's expansion does not exist here, so the two limits are combined as for a single term.
        return 1 / (1 / large + (1 + r) / adjusted)
    two, four = adjusted - 2 * (1 + a), adjusted - 4 * (1 + a)
    series = two / ((1 + a) ** 2 * four) + 8 * two / ((1 + a) * four**2) + 4 / ((1 + a) * four)
    series += 4 / (four * two) + 16 * two / four**3 + 8 / four**2
    return min(4 + 1 / (1 / four + a**2 * series / (t - 4)), complete_df)
