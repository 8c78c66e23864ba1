"""What the settings of every kind of analysis state."""

from collections.abc import Iterator
from typing import ClassVar, Literal

from engine.study.section import Section

Role = Literal["outcome", "time", "predictor", "item", "group", "covariate", "site", "auxiliary", "input", "selector"]
"""An input feeds a derived variable or gates a skip rule. A selector picks or splits rows, and enters no model."""


class AnalysisSettings(Section):
    ROLES: ClassVar[dict[str, Role]] = {}  # each key that names variables, and the role that it gives them
    UNIMPUTED_TITLE: ClassVar[str] = "Complete cases"

    kind: str
    name: str | None = None

    @property
    def label(self) -> str:
        return self.name or ""

    @property
    def never_imputed(self) -> tuple[str, ...]:
        return ()

    @property
    def reversed_items(self) -> tuple[str, ...]:
        return ()

    @property
    def studied_items(self) -> tuple[str, ...]:
        """The units of work of a stress test: each loses values, and is analysed, on its own."""
        return ()

    def uses(self) -> Iterator[tuple[str, Role, str]]:
        """Each variable, its role, and the key that names it."""
        for key, role in self.ROLES.items():
            named = getattr(self, key)
            for name in [named] if isinstance(named, str | None) else named:
                if name:
                    yield name, role, key
