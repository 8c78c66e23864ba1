"""For imputation/chained/hazard.py alone, and deleted with it."""

from engine.regression.families.cox import Stratum
from engine.regression.risk_sets import risk_order

__all__ = ["Stratum", "risk_order"]
