import pytest

from engine.cohort.cohort import open_cohort
from engine.run import estimate
from engine.run.check import check_study
from engine.run.pipeline import Pipeline
from engine.study.file import read_study
from tests.benchmarks.cohorts import cohort_frame
from tests.run.studies import AT_RANDOM, NARROW, OTHER, WIDE, battery_study, cohort_study


def estimated(path):
    study = read_study(path)
    return estimate.estimate_all(check_study(study, open_cohort(study)).shared, workers=1)


@pytest.mark.parametrize(
    ("make", "settings", "fits", "imputations"),
    [
        (cohort_study, {}, 6, 5),
        (cohort_study, {"sensitivity": {"variable": "x1", "shifts": [1, 2]}}, 16, 5),
        (cohort_study, {"repetitions": 10, "amputations": [AT_RANDOM | {"methods": ["mice"]}]}, 51, 50),
        (cohort_study, {"repetitions": 10, "synthesis": {}}, 10, 0),
        (cohort_study, {"analysis": [NARROW, WIDE, OTHER]}, 18, 10),
        (battery_study, {"amputations": [{"rates": [0.1, 0.2]}]}, 4 * 13, 4 * 10),
    ],
)
def test_the_work_is_counted(tmp_path, make, settings, fits, imputations):
    found = estimated(make(tmp_path, **settings))
    assert (found.fits, found.imputations, found.workers) == (fits, imputations, 1)
    assert found.seconds > 0


def test_a_slow_computer_is_found_out_on_a_slice_of_the_rows(tmp_path, monkeypatch):
    path = cohort_study(tmp_path, frame=cohort_frame(20_000, variables=3, categorical=0.4))
    now, sizes, perform = [0.0], [], Pipeline.perform

    def slowly(pipeline, task):
        now[0] += slowness * task.seconds
        sizes.append(pipeline.samples[""].size)
        return perform(pipeline, task)

    monkeypatch.setattr(estimate, "perf_counter", lambda: now[0])
    monkeypatch.setattr(Pipeline, "perform", slowly)
    seconds = []
    for slowness in (1_000, 3_000):  # noqa: B007
        seconds.append(estimated(path).seconds)
    assert seconds[1] == pytest.approx(3 * seconds[0], rel=0.01)
    assert max(sizes) == estimate.GROWTH * estimate.FIRST_ROWS


def test_what_does_not_grow_with_the_pilot_is_not_scaled_up():
    assert estimate.extrapolated([(0.3, 0.01), (0.5, 0.11)], 1.11) == pytest.approx(2.5)
    assert estimate.extrapolated([(0.1, 0.005), (0.3, 0.01), (0.31, 0.02)], 1.02) == pytest.approx(1.31)
    assert estimate.extrapolated([], 4) == 4
