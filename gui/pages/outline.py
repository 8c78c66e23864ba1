"""A study's settings in a few plain lines for each step."""

from engine.regression.registry import FAMILIES
from engine.report.cells import capitalised
from engine.report.labels import MECHANISM_TITLES, method_title, rate_text
from engine.study.dif import Contrast, Dif
from engine.study.methods import Imputing, Method
from engine.study.regression import Regression
from engine.study.section import Level
from engine.study.simulation import Amputation
from engine.study.study import Study
from engine.wording import counted, level_text, listed
from gui.forms.editor import as_tuple
from gui.project.state import StudyState


def outline(state: StudyState) -> list[tuple[str, str]]:
    """Each step that has something to say, with its text."""
    study = state.study
    lines = {
        "data": _data(state),
        "preparation": _preparation(study),
        "analysis": [line for spec in study.analyses for line in _analysis(spec)],
        "synthesis": _synthesis(study),
        "amputation": [
            *map(_amputation, study.amputations),
            *([f"Repeated {study.repetitions:,} times."] if study.repetitions > 1 and not study.synthesis else []),
        ],
        "imputation": _imputation(study),
    }
    return [(step, "\n".join(own)) for step, own in lines.items() if own]


def _data(state: StudyState) -> list[str]:
    data = state.study.data
    names = listed((path.name for path in data.paths), most=5)
    size = (
        f": {counted(state.source.rows, 'row')}, {counted(len(state.source.names), 'column')}" if state.source else ""
    )
    lines = [f"{names}{size}." if names else "No file chosen yet."]
    if data.site_column:
        lines.append(f"Site column: {data.site_column}.")
    return lines


def _preparation(study: Study) -> list[str]:
    named = {
        "Rows are chosen by": [condition.variable for condition in study.subset],
        "Derived:": [derived.name for derived in study.derived],
        "Follow-up time is built as": [study.follow_up.name] if study.follow_up else [],
        "Skip rules for": [skip.variable for skip in study.skips],
    }
    return [f"{start} {listed(names)}." for start, names in named.items() if names]


def _analysis(spec: Regression | Dif) -> list[str]:
    first, *rest = _dif(spec) if isinstance(spec, Dif) else _regression(spec)
    return [f"{spec.label}: {first}" if spec.label else first, *rest]


def _regression(spec: Regression) -> list[str]:
    if not spec.outcome:
        return ["No outcome chosen yet."]
    predictors = f" on {listed(spec.predictors)}" if spec.predictors else ""
    family = FAMILIES[spec.model].title if spec.model in FAMILIES else spec.model
    lines = [f"{capitalised(family)} regression of {spec.outcome}{predictors}."]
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
    return f"{listed(map(level_text, as_tuple(contrast.focal)))} against {level_text(contrast.reference)}"


def _synthesis(study: Study) -> list[str]:
    if study.synthesis is None:
        return []
    truth = "as typed" if study.synthesis.coefficients else "estimated from the data"
    return [f"{counted(study.repetitions, 'synthetic copy', 'synthetic copies')}, with true coefficients {truth}."]


def _amputation(amputation: Amputation) -> str:
    rates = listed(map(rate_text, amputation.rates))
    where = listed(
        f"{name} is {listed(map(level_text, as_tuple(levels)), 'or')}" for name, levels in amputation.where.items()
    )
    target = f"{amputation.variable or 'each item in turn'}{f' where {where}' if where else ''}"
    return f"{MECHANISM_TITLES[amputation.mechanism]}: {rates} of the eligible rows lose {target}."


def _imputation(study: Study) -> list[str]:
    lines = [f"{'; '.join(_method(method, study) for method in study.methods)}."]
    if study.imputation.auxiliary:
        lines.append(f"Auxiliary variables: {listed(study.imputation.auxiliary)}.")
    if study.sensitivity:
        lines.append(f"Sensitivity analysis: the imputed values of {study.sensitivity.variable} are shifted.")
    return lines


def _method(method: Method, study: Study) -> str:
    title = method_title(study, method.kind)
    return f"{title} with {counted(method.imputations, 'imputation')}" if isinstance(method, Imputing) else title
