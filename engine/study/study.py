"""The study: everything that a run depends on, and the wizard's only state."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator
from pydantic_core import to_jsonable_python

from engine.findings import Key
from engine.study.data import Data, VariableSettings
from engine.study.dif import Dif
from engine.study.methods import Imputation, Method, Mice, NoImputation, Sensitivity
from engine.study.preparation import Condition, Derived, FollowUp, Skip
from engine.study.regression import Regression
from engine.study.section import Section
from engine.study.simulation import Amputation, Synthesis

FORMAT = 1

Task = Literal["cohort", "screening", "stress_test", "simulation"]

AnyAnalysis = Annotated[Regression | Dif, Field(discriminator="kind")]


class Study(Section):
    model_config = ConfigDict(populate_by_name=True)

    format: int = FORMAT
    title: str = ""
    seed: int = 1
    repetitions: int = 1
    data: Data = Data()
    variables: dict[str, VariableSettings] = {}
    subset: tuple[Condition, ...] = ()
    derived: tuple[Derived, ...] = ()
    follow_up: FollowUp | None = None
    skips: tuple[Skip, ...] = ()
    table_one_by: str | None = None
    analyses: tuple[AnyAnalysis, ...] = Field((Regression(),), alias="analysis")
    imputation: Imputation = Imputation()
    methods: tuple[Method, ...] = (NoImputation(), Mice())
    sensitivity: Sensitivity | None = None
    amputations: tuple[Amputation, ...] = ()
    synthesis: Synthesis | None = None

    @field_validator("analyses", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        return given if given and isinstance(given, list | tuple) else [given]

    @property
    def analysis(self) -> Regression | Dif:
        """The first, and usually the only one."""
        return self.analyses[0]

    def only(self, *analyses: Regression | Dif) -> "Study":
        """The same study with these analyses in place of its own."""
        return self.model_copy(update={"analyses": analyses})

    @property
    def observed(self) -> bool:
        """It analyses the data as they are, with no amputation or synthesis."""
        return not self.amputations and self.synthesis is None

    @property
    def task(self) -> Task:
        if self.synthesis is not None:
            return "simulation"
        if self.amputations:
            return "stress_test"
        return "screening" if isinstance(self.analysis, Dif) else "cohort"

    def changed(self, changes: Mapping[Key, object]) -> "Study":
        """A copy with each key set. None removes a key, and an index past a list's end appends.

        A key into the analyses that has no index, such as ("analysis", "outcome"), means the first.
        """
        content = self.model_dump(mode="json", by_alias=True)
        for key, value in changes.items():
            if key == ("analysis",) and not isinstance(value, list | tuple | None):
                value = [value]
            elif key[0] == "analysis" and key[1:] and not isinstance(key[1], int):
                key = ("analysis", 0, *key[1:])
            _assign(content, key, to_jsonable_python(value))
        return Study.model_validate(content)


def _assign(content: Any, key: Key, value: object) -> None:
    head, *rest = key
    present = head < len(content) if isinstance(head, int) else content.get(head) is not None
    if not present:
        if value is None:
            return
        if isinstance(head, int):
            head = len(content)
            content.append({})
        else:
            content[head] = {}
    if rest:
        _assign(content[head], tuple(rest), value)
    elif value is None:
        del content[head]
    else:
        content[head] = value
