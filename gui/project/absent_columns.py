"""One message, with a way out, when the settings were made for another data file."""

from engine.findings import Answer, Finding, Key, refusal
from engine.sample.roles import study_uses
from engine.study.defaults import new_study, with_analysis
from engine.study.study import Study
from engine.wording import listed, quoted
from gui.project.state import StudyState

FEWEST_GATHERED = 3  # fewer are likely misspelt, and their own messages suggest the right name


def gathered(findings: list[Finding], state: StudyState) -> list[Finding]:
    unknown = [finding for finding in findings if finding.code == "unknown-column" and finding.key[:1] != ("data",)]
    if not unknown or not state.columns:
        return findings
    study = state.study
    known = {*state.columns, *(each.name for each in study.derived)}
    used = [name for spec in study.analyses for name in study_uses(study.only(spec))]
    absent = [name for name in dict.fromkeys([*used, *study.variables]) if name and name not in known]
    if len(absent) < FEWEST_GATHERED:
        return findings
    message = (
        f"The settings name {len(absent):,} columns that these data lack: {listed(map(quoted, absent), most=5)}. "
        "Choose others in their place, or start afresh. Edit, Undo brings the settings back."
    )
    answer = Answer("Start afresh with these data", _afresh(state))
    whole = refusal("unknown-column", message, unknown[0].key, answers=[answer])
    return [whole, *(finding for finding in findings if finding not in unknown)]


def _afresh(state: StudyState) -> dict[Key, object]:
    """The task stays, and what was said of the columns that are there."""
    study = state.study
    variables = {name: each for name, each in study.variables.items() if name in state.columns}
    methods = new_study(state.task, Study(data=study.data)).methods  # they depend on there being sites
    kept = {"title": study.title, "data": study.data, "variables": variables, "methods": methods}
    fresh = new_study(state.task).model_copy(update=kept)
    if state.task == "stress_test":
        fresh = with_analysis(fresh, study.analysis.kind)
    return {(key,): value for key, value in fresh.model_dump(mode="json", by_alias=True).items()}
