"""The test for item bias, as the rest of Lacuna knows it."""

from engine.analysis.contract import AnalysisDescriptor, Frames, Workload
from engine.analysis.dif.analysis import DifAnalysis
from engine.analysis.dif.anchors import benjamini_hochberg
from engine.analysis.dif.checks import check_dif
from engine.analysis.dif.pool import DifFits
from engine.analysis.dif.record import dif_record
from engine.sample.sample import Sample
from engine.study.dif import Dif
from engine.study.study import Study

PILOT_ITEMS = 8
GRID_POINTS = 40


def _settings(study: Study) -> Dif:
    assert isinstance(study.analysis, Dif)
    return study.analysis


def _forecast(study: Study, sample: Sample) -> Workload:
    spec = _settings(study)
    items = len(spec.items)
    fit = 2e-3 + 2.5e-7 * sample.size * items * max(1, items / 25)
    models = 1 if study.amputations else 2 + len(spec.studied_items)
    return Workload(fit * (5 + items), 1e-3, fit * models, fit, GRID_POINTS + items * spec.bins, spec.bins)


def _pilot(spec: Dif, item: str) -> Dif:
    studied = (item,) if item else spec.studied_items[:PILOT_ITEMS]
    anchors = "others" if spec.anchors == "purified" else spec.anchors
    return spec.model_copy(update={"studied": studied, "anchors": anchors})


def _adjusted_over_items(study: Study, frames: Frames) -> Frames:
    """Under amputation each item is tested by a task of its own, so the family of tests meets only here."""
    if not study.amputations or "tests" not in frames:
        return {}
    families = frames["tests"].groupby(["scenario", "rate", "method", "group"], sort=False, dropna=False)["p"]
    return {"tests": frames["tests"].assign(p_adjusted=families.transform(lambda p: benjamini_hochberg(p.to_numpy())))}


ANALYSIS = AnalysisDescriptor(
    check=lambda study, sample: check_dif(sample, _settings(study)),
    forecast=_forecast,
    set_up=DifAnalysis,
    fits=(DifFits,),
    record=lambda study, _, frames: dif_record(_settings(study), frames),
    closing_tables=_adjusted_over_items,
    pilot=_pilot,
    for_item=DifAnalysis.for_item,
    abilities=DifAnalysis.abilities,
)
