"""Multiple imputation by chained equations."""

from engine.imputation.chained.method import draw, forecast
from engine.imputation.contract import Descriptor

METHOD = Descriptor(
    title="MICE",
    short="MICE",
    description="Chained equations: each incomplete variable is drawn in turn from a model that suits its kind. "
    "The choice for most studies.",
    caution="It assumes that the variables in the model explain why values are missing. "
    "Do not choose the normal model for a skewed variable.",
    manner="by chained equations",
    citations=("vanbuuren2007",),
    draw=draw,
    forecast=forecast,
    shifts=True,
)
