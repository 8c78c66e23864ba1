"""What the steps that make a variable out of cells share."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from engine.cohort.cells import RawColumn
from engine.findings import Answer, Argument, Finding, Key, Message, named, question, refusal
from engine.study.data import Data, Notation, VariableSettings
from engine.study.section import Level
from engine.wording import listed, quoted

FEW = 12
"""Up to this many distinct values may well be the levels of a category."""


@dataclass
class VariableContext:
    """One variable's settings, and what has come to light about it."""

    name: str
    data: Data
    settings: VariableSettings
    findings: list[Finding] = field(default_factory=list)
    missing_codes: Counter[str] = field(default_factory=Counter)
    unsettled: int = 0
    site: str = ""  # whose file is being read, where each has its own

    @property
    def subject(self) -> str:
        return quoted(self.name) + self._at

    @property
    def _at(self) -> str:
        return f" at {quoted(self.site)}" if self.site else ""

    @property
    def categories_wanted(self) -> bool:
        return self.settings.kind not in (None, "continuous") or (bool(self.settings.levels) and not self.settings.kind)

    def key(self, setting: str = "") -> Key:
        """An answer about how one site's file is written holds for that file alone."""
        own = ("at", self.site) if self.site and setting in Notation.model_fields else ()
        return ("variables", self.name, *own, setting) if setting else ("variables", self.name)

    def answer(self, label: str, setting: str, value: object) -> Answer:
        return Answer(label, {self.key(setting): value})

    def make_missing(self, label: str, codes: Iterable[Level]) -> Answer:
        return self.answer(label, "missing_codes", (*self.settings.missing_codes, *codes))

    def unsettle(self, cells: RawColumn, texts: Collection[str]) -> RawColumn:
        """Empty these cells until a question about them is answered."""
        self.unsettled += sum(count for text, count in cells.text_counts().items() if text in texts)
        return cells.with_texts_as(dict.fromkeys(texts))

    def ask(self, code: str, setting: str, message: str, remedy: str, answers: Iterable[Answer] = ()) -> None:
        self.findings.append(question(code, message, self.key(setting), remedy, answers))

    def refuse(self, code: str, setting: str, message: str, remedy: str = "", answers: Iterable[Answer] = ()) -> None:
        self.findings.append(refusal(code, message, self.key(setting), remedy, answers))

    def say(self, message: Message, *answers: Answer, setting: str = "", **arguments: Argument) -> None:
        self.findings.append(
            message(self.key(setting), answers, 1, variable=named(self.name), at=self._at, **arguments)
        )


def examples(texts: Iterable[str], most: int = 5) -> str:
    return listed((quoted(text if len(text) <= 40 else f"{text[:39]}…") for text in texts), most=most)
