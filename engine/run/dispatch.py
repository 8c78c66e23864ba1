"""Where tasks run: in this process while the work is short, otherwise on workers or a cluster."""

import pickle
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from engine.run.cluster import Cluster
from engine.run.progress import Clock
from engine.run.workers import Finished, Function, Workers, timed

WORTH_A_POOL = 2.5  # seconds of work
UNINTERRUPTED = 0.8  # seconds of work that may be done where Cancel cannot reach it


class Work(NamedTuple):
    task: Any
    kind: Hashable  # tasks of a kind are alike in how far their guesses are out
    guess: float
    doing: str


class Dispatcher:
    def __init__(self, clock: Clock, workers: int, scheduler: str | None = None, *, isolated: bool = False) -> None:
        self._clock, self._workers = clock, workers
        self._executor: Workers | Cluster | None = None
        if scheduler:
            clock.announce("Connecting to the cluster")
            self._executor = Cluster(scheduler, clock)
        elif isolated:
            self._executor = Workers(workers, clock)

    def close(self) -> None:
        if self._executor is not None:
            self._executor.close()

    def perform(self, function: Function, shared: object, work: Mapping[Any, Work]) -> Iterator[tuple[Any, Any]]:
        """Yield each task's key and result, in any order."""
        if not work:
            return
        for key, result, seconds in self._run(function, pickle.dumps(shared, pickle.HIGHEST_PROTOCOL), work):
            self._clock.finish(work[key].kind, work[key].guess, seconds)
            yield key, result

    def _run(self, function: Function, shared: bytes, work: Mapping[Any, Work]) -> Iterator[Finished]:
        tasks, copy = self._announced(work), None
        for done in range(len(work)):
            if self._executor is None and self._needs_workers(len(work) - done):
                self._executor = Workers(self._workers, self._clock)
            if self._executor is not None:
                del copy
                yield from self._executor.run(function, shared, tasks)
                return
            # A worker's arrays are laid out afresh, and layout can move a sum's last digit: so work on a copy here too.
            copy = pickle.loads(shared) if copy is None else copy
            yield timed(function, copy, *next(tasks))

    def _announced(self, work: Mapping[Any, Work]) -> Iterator[tuple[Any, Any]]:
        for key, piece in work.items():
            self._clock.doing = piece.doing
            self._clock.tick()
            yield key, piece.task

    def _needs_workers(self, tasks: int) -> bool:
        if self._clock.cancel is not None:
            return self._clock.work_left() > UNINTERRUPTED
        return self._workers > 1 and tasks > 1 and self._clock.work_left() > WORTH_A_POOL
