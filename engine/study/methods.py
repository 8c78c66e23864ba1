"""The settings of imputation."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Discriminator, Tag

from engine.study.section import Kind, Section, Where

ImputationModel = Literal["pmm", "normal", "logistic", "ordinal", "multinomial"]

MODELS_FOR: dict[Kind, tuple[ImputationModel, ...]] = {
    "continuous": ("pmm", "normal"),
    "binary": ("logistic", "pmm", "multinomial", "ordinal"),
    "ordinal": ("ordinal", "multinomial", "pmm"),
    "nominal": ("multinomial",),
}
"""The models that suit each kind of variable, the usual one first."""


class _Method(Section):
    kind: str
    name: str | None = None

    @property
    def label(self) -> str:
        return self.name or self.kind

    @property
    def imputes(self) -> bool:
        return isinstance(self, Imputing)


class NoImputation(_Method):
    kind: Literal["none"] = "none"


class Imputing(_Method):
    """The settings of a method that has none of its own."""

    imputations: int = 50


class Chained(Imputing):
    iterations: int = 10  # the fewest, if it is compatible
    compatible: bool = True  # a regression's variables are drawn so as to agree with it


class Mice(Chained):
    kind: Literal["mice"] = "mice"
    donors: int = 5
    models: dict[str, ImputationModel] = {}


class HotDeck(Imputing):
    kind: Literal["hot_deck"] = "hot_deck"
    donors: int = 5


class Mvn(Imputing):
    kind: Literal["mvn"] = "mvn"
    rounding: Literal["nearest", "indicator"] = "nearest"


class Cqi(Chained):
    kind: Literal["cqi"] = "cqi"


IMPUTING: dict[str, type[Imputing]] = {
    "mice": Mice,
    "hot_deck": HotDeck,
    "mvn": Mvn,
    "cqi": Cqi,
}
"""The registry of methods: each kind's settings. The method itself is the module of that name in engine.imputation."""


def _kind(method: Any) -> Any:
    return method.get("kind") if isinstance(method, dict) else getattr(method, "kind", None)


if TYPE_CHECKING:
    Method = NoImputation | Imputing
else:
    _tagged = [Annotated[settings, Tag(kind)] for kind, settings in ({"none": NoImputation} | IMPUTING).items()]
    Method = Annotated[reduce(or_, _tagged), Discriminator(_kind)]


class Imputation(Section):
    auxiliary: tuple[str, ...] = ()
    confirmed: tuple[str, ...] = ()  # auxiliaries that were questioned, and kept


class Sensitivity(Section):
    """Missing not at random: shift one variable's imputed values (categories: their log odds) and analyse again."""

    variable: str = ""
    shifts: tuple[float, ...] = ()
    term: str | None = None  # whose tipping point is stated; by default the exposure's first term
    where: Where = {}
    method: str | None = None  # a chained method's name; by default the first
