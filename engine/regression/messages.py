"""What the analysis model has to say."""

from engine.findings import Message, Weight

RISK_RATIO_ERRORS = Message(
    "risk-ratio-errors",
    "Risk ratios from a {family} model need robust errors. Without them the intervals are too wide.",
)
OVERDISPERSION = Message(
    "overdispersion",
    "The counts vary more than a {family} model allows (overdispersion), so its intervals are too narrow. "
    "Robust errors correct this.",
    Weight.WARNING,
)
EVENTS_AT_ENTRY = Message(
    "events-at-entry",
    "{rows} with an event had no follow-up time, and cannot enter a {family} model, so rates are understated. "
    "Let follow-up start earlier, or use a {other} model.",
    Weight.WARNING,
)
KNOTS = Message("knots", "The restricted cubic spline of {variable} has knots at {places}.")
