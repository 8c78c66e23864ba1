"""What imputation has to say."""

from engine.findings import Message, Weight

NOTHING_OBSERVED = Message(
    "nothing-observed",
    "{variable} has no observed value to learn from, so it was kept as it is, not imputed.",
    Weight.WARNING,
)
CANNOT_SHIFT = Message("sensitivity-method", "The values of the method “{method}” cannot be shifted.", Weight.REFUSAL)
