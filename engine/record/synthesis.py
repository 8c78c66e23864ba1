"""How synthetic copies were made."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SynthesisRecord:
    correlations: str  # of the copula: "latent" or "observed"
    by_site: bool
    typed: bool  # the true coefficients were typed in, not estimated from the complete cases
    borrowed: bool  # a site lacked a variable, and took the average of the others
