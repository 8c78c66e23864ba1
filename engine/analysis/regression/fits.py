"""A batch of imputations, fitted. The first axis of every array is the imputation."""

from dataclasses import dataclass

from engine.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class Effects:
    """Of terms, or of contrasts. One that has a `failure` is NaN."""

    estimate: Floats
    variance: Floats
    failure: Integers


@dataclass(frozen=True)
class JointEffects:
    """What a joint test says is zero: its terms, centred so that a value and its square are far from collinear."""

    estimate: Floats
    covariance: Floats


@dataclass(frozen=True)
class ModelFits:
    """One model. The second axis is the site, and has length one unless there are two stages."""

    rows: Integers
    events: Floats
    df: Floats
    dispersion: Floats
    point: Floats  # coefficients of the design's columns
    measured: Mask  # by term: false where its variable, or the outcome, has no observed value at the site
    terms: Effects
    contrasts: Effects | None = None
    tests: tuple[JointEffects, ...] = ()


@dataclass(frozen=True)
class RegressionFits:
    imputed: bool
    full: bool  # otherwise there are only the adjusted model's terms
    adjusted: ModelFits
    auc: Floats | None = None  # imputations × (area, variance)
    crude: tuple[ModelFits, ...] = ()
    observed_outcomes: ModelFits | None = None
