"""What running a study has to say."""

from engine.findings import Finding, Message, Weight, Wording

FAILURE = "{what} failed unexpectedly ({error})."
UNEXPECTED_FAILURE = Message("unexpected-failure", FAILURE + " What depends on it is left empty.", Weight.WARNING)
REPETITIONS_IGNORED = Message(
    "repetitions-ignored",
    "The study is run once: repetitions apply only where values are removed or data are synthesised.",
)


def not_computed(what: str, cause: Finding) -> Finding:
    wording = introduced(f"{what} could not be done. ", cause)
    return Finding("not-computed", wording.text(), weight=Weight.WARNING, wording=wording)


def introduced(opening: str, finding: Finding) -> Wording:
    wording = finding.wording or Wording("{text}", {"text": finding.message})
    return Wording("{opening}" + wording.template, {**wording.arguments, "opening": opening})
