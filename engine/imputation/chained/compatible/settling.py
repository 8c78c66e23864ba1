"""How long chains must run.

A cycle keeps the share λ of a coefficient's distance from where it belongs, λ being its fraction of missing
information (Schafer 1997). The variance B of its estimates between cycles and chains, and the variance W of one
estimate, give 1 / (1 − λ) = 1 + B / W. Chains that are still drifting or spreading have a B that grows as they go.
"""

from collections.abc import Sequence
from math import ceil, log

import numpy as np
from scipy.linalg import eigvalsh

from engine.arrays import Floats
from engine.sample.sample import Sample

LIFETIMES = 3  # of 1 / (1 − λ) cycles each, after which 5% of the starting error is left
TAIL_CYCLES = 30  # a tail that nobody has is learnt from the outcome alone, more slowly than the estimates show
MOST_CYCLES = 500


def fewest_cycles(sample: Sample, names: Sequence[str]) -> int:
    """How two variables are related is learnt from the rows that have both, which the estimates may not show."""
    known = np.array([~sample.missing(name) for name in names], dtype=np.float32)
    share = np.clip((known @ known.T).min() / sample.size, 1e-3, 0.99)
    return min(ceil(log(0.01) / log(1 - share)), MOST_CYCLES)  # which leaves 1% of the starting error


def settled(estimates: Sequence[Floats], covariance: Floats) -> bool:
    """From each cycle's estimates (chains × terms), by the later half and the slowest combination of terms."""
    later = np.concatenate(estimates[(len(estimates) - 1) // 2 :])
    if later.shape[0] < 2 or not covariance.size:
        return not covariance.size
    ratios = eigvalsh(np.atleast_2d(np.cov(later.T)), covariance)
    return bool(len(estimates) >= LIFETIMES * (1 + ratios[-1]))
