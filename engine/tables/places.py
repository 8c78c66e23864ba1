"""Where in the study a row belongs. The run fills these columns in, so the code that makes a row leaves them out."""

from typing import TypedDict


class InAnalysis(TypedDict, total=False):
    analysis: str


class InGroup(InAnalysis, total=False):
    group: str


class InMethod(InAnalysis, total=False):
    method: str
    group: str


class InScenario(InAnalysis, total=False):
    scenario: str
    rate: float


class InJob(InScenario, total=False):
    method: str
    group: str
    item: str


class Place(InScenario, total=False):
    method: str
    repetition: int
    group: str
    item: str
