"""For imputation/chained/hazard.py alone, and deleted with it."""

from engine.regression.families.poisson import PoissonEstimator as Poisson

__all__ = ["Poisson"]
