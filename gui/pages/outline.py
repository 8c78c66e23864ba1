"""A study's settings in a few plain lines for each step."""

from pathlib import Path

from engine.report.labels import MECHANISM_TITLES, METHOD_TITLES, rate_text
from engine.study.dif import Contrast, Dif
from engine.study.methods import Method, NoImputation
from engine.study.regression import Regression
from engine.study.section import Level
from engine.study.simulation import Amputation
from engine.wording import counted, level_text, listed
from gui.project.state import StudyState


def outline(state: StudyState) -> dict[str, list[str]]:
    """A step with nothing to say has no lines."""
    study = state.study
    analysis = study.analysis
    return {
        "data": _data(state),
        "preparation": _preparation(state),
        "analysis": _dif(analysis) if isinstance(analysis, Dif) else _regression(analysis),
        "synthesis": _synthesis(state),
        "amputation": [
            *map(_amputation, study.amputations),
            *([f"Repeated {study.repetitions:,} times."] if study.repetitions > 1 and not study.synthesis else []),
        ],
        "imputation": _imputation(state),
    }


def _data(state: StudyState) -> list[str]:
    data = state.study.data
    names = listed((Path(name).name for name in (data.file, *data.files.values()) if name), most=5)
    size = (
        f": {counted(state.source.rows, 'row')}, {counted(len(state.source.names), 'column')}" if state.source else ""
    )
    lines = [f"{names}{size}." if names else "No file chosen yet."]
    if data.site_column:
        lines.append(f"Site column: {data.site_column}.")
    return lines


def _preparation(state: StudyState) -> list[str]:
    study = state.study
    named = {
        "Rows are chosen by": [condition.variable for condition in study.subset],
        "Derived:": [derived.name for derived in study.derived],
        "Follow-up time is built as": [study.follow_up.name] if study.follow_up else [],
        "Skip rules for": [skip.variable for skip in study.skips],
    }
    return [f"{start} {listed(names)}." for start, names in named.items() if names]


def _regression(spec: Regression) -> list[str]:
    if not spec.outcome:
        return ["No outcome chosen yet."]
    predictors = f" on {listed(spec.predictors)}" if spec.predictors else ""
    lines = [f"{spec.model.capitalize()} regression of {spec.outcome}{predictors}."]
    if spec.time:
        lines.append(f"Follow-up time: {spec.time}.")
    if curved := [*spec.squares, *spec.splines]:
        lines.append(f"Curves for {listed(curved)}.")
    if spec.interactions:
        lines.append(f"Interactions: {listed(f'{each.variable} by {each.by}' for each in spec.interactions)}.")
    if spec.sites:
        effect = "a common effect" if spec.sites == "common" else "random effects"
        lines.append(f"Each site is analysed alone, and the sites are combined with {effect}.")
    return lines


def _dif(spec: Dif) -> list[str]:
    if not spec.items:
        return ["No items chosen yet."]
    lines = [f"Item bias in {listed(spec.studied_items)}."]
    lines += [f"Compared by {name}: {_contrast(contrast)}." for name, contrast in spec.groups.items()]
    return lines


def _contrast(contrast: Level | Contrast) -> str:
    if not isinstance(contrast, Contrast):
        return f"the focal group is {level_text(contrast)}"
    focal = contrast.focal if isinstance(contrast.focal, tuple) else (contrast.focal,)
    return f"{listed(map(level_text, focal))} against {level_text(contrast.reference)}"


def _synthesis(state: StudyState) -> list[str]:
    study = state.study
    if study.synthesis is None:
        return []
    truth = "as typed" if study.synthesis.coefficients else "estimated from the data"
    return [f"{counted(study.repetitions, 'synthetic copy', 'synthetic copies')}, with true coefficients {truth}."]


def _amputation(amputation: Amputation) -> str:
    rates = listed(map(rate_text, amputation.rates))
    where = listed(
        f"{name} is {listed(map(level_text, levels if isinstance(levels, tuple) else (levels,)), 'or')}"
        for name, levels in amputation.where.items()
    )
    target = f"{amputation.variable or 'each item in turn'}{f' where {where}' if where else ''}"
    return f"{MECHANISM_TITLES[amputation.mechanism]}: {rates} of the eligible rows lose {target}."


def _imputation(state: StudyState) -> list[str]:
    study = state.study
    lines = [f"{'; '.join(_method(method, isinstance(study.analysis, Dif)) for method in study.methods)}."]
    if study.imputation.auxiliary:
        lines.append(f"Auxiliary variables: {listed(study.imputation.auxiliary)}.")
    if study.sensitivity:
        lines.append(f"Sensitivity analysis: the imputed values of {study.sensitivity.variable} are shifted.")
    return lines


def _method(method: Method, dif: bool) -> str:
    if isinstance(method, NoImputation):
        return "No imputation" if dif else "Complete cases"
    return f"{METHOD_TITLES[method.kind]} with {counted(method.imputations, 'imputation')}"
