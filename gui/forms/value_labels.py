"""Names for the numbers that stand for a variable's categories, such as 1 for men."""

from collections.abc import Iterator, Mapping
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.cohort.cells import tidy
from engine.findings import Key
from engine.study.dif import Contrast
from engine.study.regression import Regression
from engine.study.study import Study
from engine.wording import level_text
from gui.forms.controls import Typed
from gui.forms.editor import Changes, Editor, as_tuple
from gui.forms.live import Ask, Fields, Repeater, named
from gui.forms.notation import TEXT
from gui.widgets.layout import label

MOST_NAMED = 20  # codes


def value_labels(editor: Editor, name: str) -> Ask:
    """Shown for bare codes. Those that the file names need none."""

    def codes() -> list[str]:
        column, own = editor.state.columns.get(name), editor.value("variables", name, "value_labels") or {}
        found = sorted(column.variable.codes) if column and (own or not column.labelled) else []
        return [*map(level_text, found if len(found) <= MOST_NAMED else []), *own]

    lines = Repeater(codes, partial(_line, editor, name), spacing=4)
    return Ask("Names of the codes", lines, "Optional. The report shows them in place of the numbers.", codes)


def _line(editor: Editor, name: str, code: str) -> QWidget:
    setting = editor.at(
        "variables", name, "value_labels", code, also=lambda new: after_renaming(editor, {(name, code): new or ""})
    )
    line = Typed(setting, TEXT, at_pause=False)
    return Fields(label(code), named(line, f"Name of code {code}"), shares=(1, 5))


def after_renaming(editor: Editor, names: Mapping[tuple[str, str], str]) -> Changes:
    """What keeps the other settings pointing at the same categories. `names` has the new one by variable and code."""
    changes: Changes = {}
    terms = {}
    for (name, code), new in names.items():
        old, new = editor.level_name(name, code), tidy(new) or code
        # Levels can be given by their code, which no renaming changes. Terms cannot.
        for key in _level_keys(editor.state.study, name):
            value = changes.get(key, editor.value(*key))
            if old in as_tuple(value):
                changes[key] = tuple(code if at == old else at for at in value) if isinstance(value, tuple) else code
        terms[f"{name}={old}"] = f"{name}={new}"
    return changes | _renamed_terms(editor.state.study, terms)


def _renamed_terms(study: Study, terms: Mapping[str, str]) -> Changes:
    regressions = [spec for spec in study.analyses if isinstance(spec, Regression)]
    partners = [f":{pair.by}" for spec in regressions for pair in spec.interactions]

    def renamed(term: str) -> str:
        # A level's name may hold a colon too, so an interaction is split only before one of its variables.
        at = next((term.index(each) for each in partners if each in term), len(term))
        return ":".join(terms.get(part, part) for part in (term[:at], term[at + 1 :]) if part)

    changes: Changes = {}
    if study.sensitivity and study.sensitivity.term:
        changes["sensitivity", "term"] = renamed(study.sensitivity.term)
    if study.synthesis and (typed := study.synthesis.coefficients):
        coefficients = {renamed(term): value for term, value in typed.items()}
        if len(coefficients) == len(typed):  # two codes with one name must not cost a coefficient
            changes["synthesis", "coefficients"] = coefficients
    return changes


def _level_keys(study: Study, name: str) -> Iterator[Key]:
    """Every place in a study that can hold levels of this variable."""
    yield from (("variables", name, "levels"), ("variables", name, "reference"), ("sensitivity", "where", name))
    yield from (("amputations", index, "where", name) for index in range(len(study.amputations)))
    yield from (("subset", index, "levels") for index, each in enumerate(study.subset) if each.variable == name)
    for index, skip in enumerate(study.skips):
        if skip.variable == name:
            yield "skips", index, "otherwise"
        if skip.only_if.variable == name:
            yield "skips", index, "only_if", "levels"
    for index, spec in enumerate(study.analyses):
        if isinstance(spec, Regression):
            if spec.outcome == name:
                yield "analysis", index, "event"
        elif isinstance(spec.groups.get(name), Contrast):
            yield from (("analysis", index, "groups", name, side) for side in ("focal", "reference"))
        else:
            yield "analysis", index, "groups", name
