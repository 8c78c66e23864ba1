"""What is kept of each imputation's fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import Floats, Integers, Mask


@dataclass(frozen=True)
class DifFits:
    """The first axis is the imputation. Terms are as many as the widest item has, and NaN where there is nothing."""

    rows: Integers
    imputed: Mask
    estimates: Floats  # studied items × terms
    covariances: Floats  # studied items × terms × terms
    failures: Integers  # studied items × (DifFailure, item at fault)
    sizes: Floats | None = None  # studied items × (difference in score, its variance, its absolute size)
    curves: Floats | None = None  # studied items × groups × abilities
    impact: Floats | None = None  # (ignoring, allowing for DIF) × (estimates, variances) × effects on ability
    impact_failures: Integers | None = None

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        held = [name for name, array in vars(batches[0]).items() if array is not None]
        return cls(**{name: np.concatenate([getattr(batch, name) for batch in batches]) for name in held})
