"""What synthesis and amputation have to say."""

from engine.findings import Message, Weight

RISK_ABOVE_ONE = Message(
    "risk-above-one",
    "The true coefficients give about {share:.1%} of people a risk above 1. It is taken as 1, so every method will "
    "show some bias that is not its own.",
    Weight.WARNING,
)
BORROWED = Message(
    "synthesis-borrowed",
    "In the synthetic copies, {variable} at {sites} has the average distribution and correlations of the sites that "
    "measured it.",
)
REPAIRED = Message(
    "synthesis-repaired",
    "The correlations{where} could not all hold at once, and were adjusted for the synthetic copies.",
)
SHARED_TRUTH = Message(
    "synthesis-random",
    "The synthetic sites share their true coefficients, so random-effects intervals will cover them more often than "
    "95%, whatever the method.",
)
TRENDS_ONLY = Message(
    "synthesis-nominal",
    "The synthetic copies keep the associations of {variables} only as trends across the levels, in the order listed.",
)
OUTCOME_KIND = Message("synthesis-outcome", "In the synthetic copies {variable} is {kind}, as the model assumes.")

DRIVER_MISSING = Message(
    "driver-missing", "Where {variable} is missing, it counted as average in deciding who loses values.", Weight.WARNING
)
DRIVER_UNUSED = Message(
    "driver-unused",
    "{variable} drives who loses values but does not enter the imputation models, so for them the values are missing "
    "not at random. Add it as an auxiliary to change that.",
    Weight.WARNING,
)

# Why nothing can be estimated from amputed data.
NOTHING_REMOVED = "Nothing was removed: {why}."
FEW_ELIGIBLE = "too few rows are eligible for this rate"
NONE_OBSERVED = "no chosen row has a value of {variable}"
NONE_BEYOND = {
    "below_median": "no chosen row has {variable} below the median",
    "above_median": "no chosen row has {variable} above the median",
}
ALL_REMOVED = "Every value of {variable} was removed, which leaves nothing to estimate or impute from."
