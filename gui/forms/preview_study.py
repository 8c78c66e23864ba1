"""The study without its later steps, whose unfinished choices would stand in the way of a preview."""

from engine.study.methods import Imputation, Mice, NoImputation
from engine.study.study import Study


def analysis_alone(study: Study) -> Study:
    """Of several analyses the first, which is the one that the pages show."""
    later = {"imputation": Imputation(), "sensitivity": None, "amputations": (), "synthesis": None, "repetitions": 1}
    return study.only(study.analysis).model_copy(update={**later, "methods": (NoImputation(), Mice()), "seed": 1})


def up_to_amputation(study: Study) -> Study:
    scenarios = tuple(each.model_copy(update={"methods": None}) for each in study.amputations)
    return analysis_alone(study).model_copy(update={"amputations": scenarios, "synthesis": study.synthesis})
