"""Whatever the engine has to say: a refusal, a question or a note."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from engine.wording import listed, quoted

Key = tuple[str | int, ...]
"""A place in the study, such as ("amputations", 0, "rates")."""


class Weight(StrEnum):
    REFUSAL = "refusal"
    QUESTION = "question"
    WARNING = "warning"  # a note that the summary repeats
    NOTE = "note"


@dataclass(frozen=True)
class Answer:
    """One way to settle a finding: a button's text, and what it changes in the study."""

    label: str
    changes: Mapping[Key, object]


@dataclass(frozen=True)
class Names:
    """Variables or terms in a message. They are quoted by name, and a report puts their labels in that place."""

    names: tuple[str, ...]
    last: str = "and"


def named(*names: str, last: str = "and") -> Names:
    return Names(names, last)


Argument = str | int | float | Names


@dataclass(frozen=True)
class Wording:
    """A template for `str.format`, and what goes into it. Users' text is only ever an argument."""

    template: str
    arguments: Mapping[str, Argument]

    def text(self, label: Callable[[str], str] = str) -> str:
        def shown(value: Argument) -> object:
            if not isinstance(value, Names):
                return value
            return listed((quoted(label(name)) for name in value.names), value.last)

        return self.template.format_map({key: shown(value) for key, value in self.arguments.items()})


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    key: Key = ()
    weight: Weight = Weight.NOTE
    answers: tuple[Answer, ...] = field(default=(), compare=False)
    remedy: str = ""  # what to type in a study file; the wizard shows its controls instead
    count: int = field(default=1, compare=False)
    wording: Wording | None = field(default=None, compare=False)  # what `message` was made from

    @property
    def blocks(self) -> bool:
        return self.weight in (Weight.REFUSAL, Weight.QUESTION)

    def __str__(self) -> str:
        place = f"{key_text(self.key)}: " if self.key else ""
        return f"{place}{self.message} {self.remedy}".rstrip()


@dataclass(frozen=True)
class Message:
    """A kind of finding, declared in its package's `messages.py`. Calling it with arguments gives the finding."""

    code: str
    template: str
    weight: Weight = Weight.NOTE
    remedy: str = ""

    def __call__(self, key: Key = (), answers: Iterable[Answer] = (), count: int = 1, **arguments: Argument) -> Finding:
        wording = Wording(self.template, arguments)
        return Finding(self.code, wording.text(), key, self.weight, tuple(answers), self.remedy, count, wording)


Log = list[Finding]
"""Stages append to it. Equal findings are counted, so a repeated message holds no number that varies."""


class Refusal(Exception):
    """The study or its data cannot be used as they are."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


def refusal(code: str, message: str, key: Key = (), remedy: str = "", answers: Iterable[Answer] = ()) -> Finding:
    return Finding(code, message, key, Weight.REFUSAL, tuple(answers), remedy)


def question(code: str, message: str, key: Key, remedy: str, answers: Iterable[Answer] = ()) -> Finding:
    return Finding(code, message, key, Weight.QUESTION, tuple(answers), remedy)


def refuse_if_blocked(findings: Iterable[Finding]) -> None:
    if blocking := [finding for finding in dict.fromkeys(findings) if finding.blocks]:
        raise Refusal(*blocking)


def key_text(key: Key) -> str:
    """A key as a reader of the study file counts it: amputations[1].rates."""
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).removeprefix(".")
