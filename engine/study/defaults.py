"""The settings that the wizard proposes for each task."""

from typing import Any, Literal

from engine.study.dif import Dif
from engine.study.methods import Cqi, HotDeck, Mice, Mvn, NoImputation
from engine.study.regression import Regression
from engine.study.simulation import Amputation, Synthesis
from engine.study.study import Study, Task

# A stress test imputes once for every item, scenario and rate, and reads medians, so it needs fewer imputations.
_STRESS_METHODS = (NoImputation(), HotDeck(imputations=10), Mice(imputations=10, iterations=5))
_STRESS_SCENARIOS = (Amputation(mechanism="random"), Amputation(mechanism="below_median"))
# A regression has a few terms to take a median over, where a battery has many thresholds.
_STRESS_REPETITIONS = {"dif": 1, "regression": 20}


def new_study(task: Task, previous: Study | None = None) -> Study:
    """What the user has said of the data, the analysis and the auxiliaries is kept wherever it fits the task."""
    if previous is not None and previous.task == task:
        return previous
    study = previous or Study()
    kept = study.analysis
    regression = kept if isinstance(kept, Regression) else Regression()
    further = study.analyses[1:]  # the user is asked before these go
    changes: dict[str, Any] = {"repetitions": 1, "amputations": (), "synthesis": None, "sensitivity": None}
    match task:
        case "cohort":
            changes["analyses"] = (regression.model_copy(update={"crude": True}), *further)
            changes["methods"] = Study().methods
        case "screening":
            changes["analyses"] = (kept if isinstance(kept, Dif) else Dif(), *further)
            changes["methods"] = (NoImputation(),)
        case "stress_test":
            analysis = kept if isinstance(kept, Dif) or kept.outcome else Dif()
            changes |= {"analyses": (analysis, *further), "methods": _STRESS_METHODS, "amputations": _STRESS_SCENARIOS}
            changes["repetitions"] = _STRESS_REPETITIONS[analysis.kind]
        case "simulation":
            across_sites = (Cqi(imputations=20),) if study.data.site_column else ()
            changes |= {
                "analyses": (regression, *further),
                "methods": (NoImputation(), Mice(imputations=20), Mvn(imputations=20), *across_sites),
                "amputations": (Amputation(rates=(0.3,)),),
                "synthesis": Synthesis(),
                "repetitions": 1000,
            }
    return study.model_copy(update=changes)


def with_analysis(study: Study, kind: Literal["regression", "dif"]) -> Study:
    """A stress test of the other kind of analysis; its scenarios keep their mechanisms and rates."""
    if study.analysis.kind == kind:
        return study
    return study.model_copy(
        update={
            "analyses": (Dif() if kind == "dif" else Regression(), *study.analyses[1:]),
            "amputations": tuple(each.model_copy(update={"variable": None, "where": {}}) for each in study.amputations),
            "repetitions": _STRESS_REPETITIONS[kind],
        }
    )
