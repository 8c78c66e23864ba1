"""Draws from a normal distribution that is given by its precision matrix."""

import numpy as np
from scipy.linalg import lapack

from engine.arrays import Floats


def mean_and_noise(precision: Floats, pull: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """precision⁻¹ × pull, and `count` draws from N(0, precision⁻¹). There is one matrix for each draw, or one for all.

    NumPy's batched routines cannot use a Cholesky root again, and would factorise each matrix twice.
    """
    mean = np.empty(pull.shape)
    noise = rng.standard_normal((len(precision), count // len(precision), pull.shape[-1]))
    for index, matrix in enumerate(precision):
        root, mean[index], failed = lapack.dposv(matrix.T, pull[index], lower=True)
        if failed:
            raise np.linalg.LinAlgError("The precision matrix is not positive definite.")
        noise[index] = lapack.dtrtrs(root, noise[index].T, lower=True, trans=1)[0].T
    return mean, noise.reshape(count, -1)


def normal_noise(precision: Floats, count: int, rng: np.random.Generator) -> Floats:
    return mean_and_noise(precision, np.zeros(precision.shape[:2]), count, rng)[1]
