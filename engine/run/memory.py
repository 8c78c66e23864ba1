"""How much memory a run needs, and so how many workers it can have."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from engine.findings import Finding, refusal
from engine.run import machine
from engine.run.plan import Plan

PROGRAM_BYTES = 150e6
WORKER_BYTES = 90e6
RESULT_ROW_BYTES = 600  # while the tables are being joined and summarised
MOST_WORKERS_ON_WINDOWS = 61  # it cannot wait on more pipes than that
TABLE_COPIES = 2.5  # of the design matrix, in a worker


class Memory(NamedTuple):
    """Bytes."""

    results: float
    task: float
    data: float

    def needed(self, workers: int) -> float:
        return PROGRAM_BYTES + 4 * self.data + self.results + workers * (WORKER_BYTES + self.data + self.task)


def memory_of(plans: Sequence[Plan]) -> Memory:
    results = task = data = 0.0
    for plan in plans:
        data += sum(8 * costs.cells for costs in plan.costs.values())
        for job in plan.jobs:
            costs = plan.costs[job.group]
            shape = costs.shape(job.amputed)
            results += job.repetitions * RESULT_ROW_BYTES * costs.load.estimates
            if job.observed and job.imputes:
                results += 2 * sum(job.batches) * 8 * shape.gaps
            working = max(job.batches) * 8 * (shape.cells + len(job.shifts) * shape.gaps)
            task = max(task, working + TABLE_COPIES * 8 * costs.sample.size * costs.widest)
    return Memory(results, task, data)


def affordable_workers(plans: Sequence[Plan], wanted: int | None) -> int:
    """As many as are wanted, have work to do and fit in memory; at least one."""
    memory, free = memory_of(plans), machine.free_memory()
    batches = max(sum(len(job.batches) * job.repetitions for job in plan.jobs) for plan in plans)
    workers = min(wanted or machine.cores(), batches)
    if sys.platform == "win32":
        workers = min(workers, MOST_WORKERS_ON_WINDOWS)
    while workers > 1 and memory.needed(workers) > free:
        workers -= 1
    return workers


def check_memory(plans: Sequence[Plan], *, on_cluster: bool = False) -> list[Finding]:
    needed, free = memory_of(plans).needed(0 if on_cluster else 1), machine.free_memory()
    if needed <= free:
        return []
    fewer, key = ("imputations", "methods") if plans[0].study.observed else ("repetitions", "repetitions")
    message = (
        f"This study needs about {needed / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB is free. "
        f"Close other programs, or use fewer {fewer}, variables or rows."
    )
    return [refusal("not-enough-memory", message, (key,))]
