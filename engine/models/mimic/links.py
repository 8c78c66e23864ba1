"""The curves that carry ability to the chance of an answer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats


@dataclass(frozen=True)
class Link:
    cdf: Callable[[Floats], Floats]
    density: Callable[[Floats], Floats]
    bend: Callable[[Floats], Floats]  # the slope of the log density
    sd: float
    sharpest: float  # the most information on ability that an answer can hold, per squared loading


def _normal_density(z: Floats) -> Floats:
    return np.exp(-np.minimum(z * z, 1400) / 2) / np.sqrt(2 * np.pi)


def _logistic_density(z: Floats) -> Floats:
    tail = special.expit(-np.abs(z))
    return tail * (1 - tail)


def _logistic_bend(z: Floats) -> Floats:
    return -np.tanh(z / 2)


LINKS = {
    "probit": Link(special.ndtr, _normal_density, np.negative, 1.0, 1.0),
    "logit": Link(special.expit, _logistic_density, _logistic_bend, np.pi / np.sqrt(3), 0.5),
}
