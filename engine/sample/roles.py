"""Which columns a study uses, and for what."""

from collections.abc import Iterable
from dataclasses import dataclass

from engine.findings import Key
from engine.study.analysis import Role
from engine.study.study import Study

ANALYSED: tuple[Role, ...] = ("outcome", "time", "predictor", "item", "group", "covariate")


@dataclass(frozen=True)
class Use:
    role: Role
    key: Key


def study_uses(study: Study) -> dict[str, Use]:
    """Each column's first use."""
    uses: dict[str, Use] = {}

    def use(names: Iterable[str | None], role: Role, *key: str | int) -> None:
        for name in filter(None, names):
            uses.setdefault(name, Use(role, key))

    for name, role, key in study.analysis.uses():
        use([name], role, "analysis", key)
    use([study.data.site_column], "site", "data", "site")
    use(study.imputation.auxiliary, "auxiliary", "imputation", "auxiliary")

    # Backwards, so that the inputs of inputs are met too.
    fixed = never_imputed(study)
    for index, derived in reversed(list(enumerate(study.derived))):
        if derived.name in uses and derived.name not in fixed:
            use(derived.inputs, "input", "derived", index, "inputs")
    for index, skip in reversed(list(enumerate(study.skips))):
        if skip.variable in uses and skip.variable not in fixed:
            use([skip.only_if.variable], "input", "skips", index, "only_if")

    use([study.table_one_by], "selector", "table_one_by")
    for index, amputation in enumerate(study.amputations):
        use(amputation.where, "selector", "amputations", index, "where")
        use(amputation.weights, "selector", "amputations", index, "weights")
    if study.sensitivity:
        use(study.sensitivity.where, "selector", "sensitivity", "where")
    return uses


def never_imputed(study: Study) -> set[str]:
    return set(filter(None, [*study.analysis.never_imputed, study.data.site_column]))


def splitting_keys(study: Study) -> dict[str, Key]:
    """Columns whose values name groups of rows, and so are levels even where they are numbers."""
    keys: dict[str | None, Key] = {study.table_one_by: ("table_one_by",), study.data.site_column: ("data", "site")}
    for index, amputation in enumerate(study.amputations):
        keys |= dict.fromkeys(amputation.where, ("amputations", index, "where"))
    if study.sensitivity:
        keys |= dict.fromkeys(study.sensitivity.where, ("sensitivity", "where"))
    keys |= {name: ("analysis", key) for name, role, key in study.analysis.uses() if role == "group"}
    return {name: key for name, key in keys.items() if name}
