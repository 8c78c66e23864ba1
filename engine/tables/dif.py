"""The tables of a test for item bias."""

from engine.tables.common import Inference, InGroup, Place


class ComparisonRow(InGroup):
    variable: str
    reference: str
    focal: str
    reference_rows: int
    focal_rows: int
    grid_points: float
    unverified: bool
    checked: bool


class CategoryRow(InGroup):
    item: str
    rule: str
    unmerged: int
    category: int
    scores: str
    lowest: float
    highest: float
    reference: int
    focal: int


class AnchorRow(InGroup):
    item: str
    role: str
    order: float
    p_adjusted: float
    allowed_for: bool
    reason: str


class LoadingRow(InGroup):
    item: str
    loading: float
    se: float
    standardised: float


class DependenceRow(InGroup):
    set: int
    item: str
    within: float
    between: float
    residual: float
    tilt: float
    strong: bool


class EffectRow(Place, Inference):
    absolute: float
    standardised: float
    reason: str


class ImpactRow(Place, Inference):
    model: str
    role: str
    term: str
    reason: str


class CurveRow(Place):
    ability: float
    reference: float
    focal: float
