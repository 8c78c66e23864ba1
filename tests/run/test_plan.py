from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.run import machine
from engine.run.memory import affordable_workers, memory_of
from engine.run.plan import Plan, stream
from engine.run.progress import Clock
from engine.study.study import Study
from tests.samples import make_sample


def plan_for(rows, **settings):
    gappy = np.where(np.arange(rows) % 5, 1.0, np.nan)
    sample = make_sample({"y": np.ones(rows), "a": gappy, "b": gappy}, outcome="y")
    return Plan(
        Study.model_validate({"analysis": {"kind": "regression", "predictors": ["a", "b"]}} | settings), {"": sample}
    )


@given(
    st.sampled_from([50, 5_000, 100_000]),
    st.sampled_from(["mice", "hot_deck", "mvn", "cqi"]),
    st.integers(1, 300),
    st.integers(1, 40),
    st.booleans(),
)
def test_tasks_hold_every_imputation_of_every_repetition_once(rows, kind, imputations, repetitions, synthetic):
    plan = plan_for(
        rows,
        repetitions=repetitions,
        methods=[{"kind": "none"}, {"kind": kind, "imputations": imputations}],
        amputations=[{"variable": "a", "rates": [0.1, 0.2]}],
        synthesis={} if synthetic else None,
    )
    made = Counter()
    for task in plan.tasks:
        for job in task.jobs:
            assert min(job.batches) >= max(1, max(job.batches) - 1)
            for repetition in task.repetitions:
                made[repetition, job.rate, job.method.label] += job.batches[task.batch or 0]
    expected = {(repetition, None, "none"): 1 for repetition in range(1, 1 + (repetitions if synthetic else 1))}
    for repetition in range(1, repetitions + 1):
        for rate in (0.1, 0.2):
            expected |= {(repetition, rate, "none"): 1, (repetition, rate, kind): imputations}
    assert made == expected


def test_a_single_long_job_is_split_so_that_two_workers_share_it():
    [job] = plan_for(200_000, methods=[{"kind": "mice", "imputations": 20}]).jobs
    assert len(job.batches) >= 4 and len(job.batches) % 2 == 0


def test_streams_follow_the_seed_and_the_whole_name():
    names = [(1, "a", "bc"), (1, "ab", "c"), (2, "a", "bc"), (1, "a", "bc", None), (1, "a", 0.1), (1, "a", "0.1")]
    assert len({stream(*name).random() for name in names}) == len(names)
    assert stream(1, "a").random() == stream(1, "a").random()


def test_short_memory_means_fewer_workers(monkeypatch):
    plan = plan_for(200_000)
    monkeypatch.setattr(machine, "free_memory", lambda: memory_of([plan]).needed(3) + 1)
    assert [affordable_workers([plan], wanted) for wanted in (1, 2, 8)] == [1, 2, 3]


def test_time_left_follows_each_kinds_real_pace():
    clock = Clock()
    clock.expect("quick", 100)
    clock.expect("slow", 100)
    clock.finish("quick", 10, seconds=1)
    clock.finish("slow", 10, seconds=30)
    assert clock.work_left() == pytest.approx(9 + 270, rel=0.01)
