"""What preparing the sample has to say."""

from engine.findings import Message, Weight

# Why rows leave. Each completes "rows were left out because …".
VALUE_MISSING = Message("value-missing", "{variable} is missing")
SITE_MISSING = Message("site-missing", "the site is missing")
OUTSIDE_SUBSET = Message("outside-subset", "the subset does not hold ({variable} is {test})")
REPEATED_PERSON = Message("repeated-person", "they are not the {keep} row of their person ({variable})")
UNANSWERED = Message("unanswered", "no item was answered")
OTHER_LEVEL = Message("other-level", "{variable} is neither {reference} nor {focal}")
INCOMPLETE = Message("incomplete", "a variable of the model is missing, and a stress test starts from complete rows")
UNTIMED_EVENT = Message("untimed-event", "the event happened but {variable} is missing")
ZERO_TIME = Message("zero-time", "{variable} is 0")

ONE_SITE = Message(
    "one-site",
    "{variable} names one site only, so nothing can be borrowed from or compared with other sites.",
    Weight.WARNING,
)
SURVEY_DESIGN = Message(
    "survey-design",
    "The data seem to come from a survey ({columns}). Lacuna's estimates are unweighted and treat rows as "
    "independent, so they describe this sample, not the population it was drawn from.",
    Weight.WARNING,
)
EMPTY_AUXILIARY = Message(
    "unusable-auxiliary",
    "{variable} has no observed value, so it is not imputed and predicts nothing. It stays in the data.",
)
IDENTIFYING_AUXILIARY = Message(
    "unusable-auxiliary",
    "{variable} looks like an identifier or free text, so it was not used to predict missing values. "
    "It stays in the data.",
)

_DERIVED = "{variable} was computed as %s, also from imputed values."
BANDS = Message("derived", _DERIVED % "bands of {first}, cut at {cuts}")
LOGARITHM = Message("derived", _DERIVED % "the natural logarithm of {first}{offset}")
RATIO = Message("derived", _DERIVED % "{factor}{first} / {second}{power}")
SUM = Message("derived", _DERIVED % "the sum of {inputs}")

SKIP = Message("skip", "{variable} applies only where {gate} is {test}. Elsewhere it is {value}, and is never imputed.")
SKIP_CONFLICT = Message(
    "skip-conflict",
    "In {rows} of the file {variable} has a value although it applies only where {gate} is {test}. "
    "The skip rule was followed, and {value} used instead.",
    Weight.WARNING,
)
SKIP_GATE = Message(
    "skip-gate", "In {rows} of the file {gate} was blank, and was filled in from {variable} by the skip rule."
)

# Of a regression's outcome, follow-up and terms.
FOLLOW_UP = Message(
    "follow-up", "{time} is the time{unit} from {entry} to {event_time} or to {end}, whichever came first."
)
LATE_EVENTS = Message("late-events", "{events} came after {end}, and so did not count.")
CENSORED_EARLY = Message(
    "censored-early", "In {rows} {variable} is given but there was no event; follow-up ends there."
)
EMPTY_LEVEL = Message("empty-level", "No analysed row has {variable} = {levels}. Its reference level is “{reference}”.")
DERIVED_FLOOR = Message(
    "derived-floor", "Should an imputed {input} be too low to give {variable}, its lowest observed value is used."
)
