"""The study without its later steps, whose unfinished choices would stand in the way of a preview."""

from engine.cohort.cohort import Cohort
from engine.sample.prepare import check_sample, prepare
from engine.sample.sharing import shared_samples
from engine.study.methods import Imputation, Mice, NoImputation
from engine.study.rules import check_several
from engine.study.study import Study


def up_to_analysis(study: Study) -> Study:
    later = {"imputation": Imputation(), "sensitivity": None, "amputations": (), "synthesis": None, "repetitions": 1}
    return study.model_copy(update={**later, "methods": (NoImputation(), Mice()), "seed": 1})


def up_to_amputation(study: Study) -> Study:
    scenarios = tuple(each.model_copy(update={"methods": None}) for each in study.amputations)
    return up_to_analysis(study).model_copy(update={"amputations": scenarios, "synthesis": study.synthesis})


def widest_model(study: Study, cohort: Cohort) -> Study:
    """With the one analysis whose rows and imputations a run gives to the first, which the pages show."""
    if len(study.analyses) == 1 or any(check_several(study)):
        return study.only(study.analysis)
    others = (check_sample(study.only(spec), cohort)[0] for spec in study.analyses[1:])
    shared = shared_samples([prepare(study, cohort), *filter(None, others)])
    return study.only(shared[0].study.analysis)
