"""Conditional quantile imputation: chained equations whose models for a site's absent variables are lent by others."""

from engine.imputation.chained.method import draw, forecast
from engine.imputation.contract import Descriptor

METHOD = Descriptor(
    title="Conditional quantile imputation",
    short="CQI",
    description="For a variable that whole sites never measured: a model is fitted at each site that has it, and the "
    "combined model fills the others. Scattered gaps are filled as in MICE.",
    caution="It assumes that the sites without the variable resemble those with it. Do not use it when the sites that "
    "have the variable are all small, or for a skewed continuous variable; MICE handles both.",
    manner="by conditional quantile imputation",
    citations=("thiesmeier2024",),
    draw=draw,
    forecast=forecast,
    needs_sites=True,
    shifts=True,
)
