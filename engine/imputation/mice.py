"""Multiple imputation by chained equations."""

from dataclasses import replace

from engine.imputation.chained.method import draw, forecast
from engine.imputation.contract import Descriptor

METHOD = Descriptor(
    title="MICE",
    short="MICE",
    description="Chained equations: each incomplete variable is drawn in turn, and those of a regression so as to "
    "agree with it, curves and interactions included. The choice for most studies.",
    caution="It assumes that the variables in the model explain why values are missing.",
    manner="by chained equations",
    citations=("vanbuuren2007",),
    draw=draw,
    forecast=forecast,
    shifts=True,
)

TEXTBOOK_METHOD = replace(
    METHOD,
    title="Textbook MICE",
    description="Chained equations as most programs run them: each variable is predicted from the others and the "
    "outcome, with no regard to your model.",
    caution="Offered for comparison. It weakens curves and interactions, and biases skewed predictors and "
    "hazard ratios.",
)
"""How `compatible = false` is presented."""
