"""The same tasks on a Dask cluster."""

import pickle
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

from engine.findings import Refusal, refusal
from engine.run.machine import program, tune_process
from engine.run.progress import Clock, RunFailed
from engine.run.workers import POLL_SECONDS, Finished, Function, timed
from engine.wording import quoted

CONNECT_SECONDS = 10
QUEUED_PER_THREAD = 4
SECONDS_BETWEEN_COUNTS = 1.0
RESUMABLE = "Run the study again to go on from the work that was finished."


class Cluster:
    def __init__(self, address: str, clock: Clock) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            remedy = "Install Lacuna with its “cluster” extra."
            raise Refusal(refusal("no-dask", "--scheduler needs Dask.", remedy=remedy)) from error
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="Lacuna")
        except (OSError, ValueError) as error:
            remedy = "Give the address that “dask scheduler” prints, such as tcp://node01:8786."
            message = f"No Dask scheduler answers at {quoted(address)}."
            raise Refusal(refusal("no-scheduler", message, remedy=remedy)) from error
        self._clock = clock
        self._threads, self._counted = 0, -float("inf")

    def run(self, function: Function, shared: bytes, tasks: Iterator[tuple[Any, Any]]) -> Iterator[Finished]:
        from distributed import KilledWorker

        try:
            yield from self._run(function, shared, tasks)
        except KilledWorker as error:
            message = "A task ended every worker that tried it, most often because they have too little memory."
            raise RunFailed(f"{message} {RESUMABLE}") from error
        except (CancelledError, OSError) as error:
            raise RunFailed(f"The connection to the cluster was lost. {RESUMABLE}") from error
        except ImportError as error:
            raise RunFailed(f"Lacuna must be installed on the scheduler and on every worker ({error}).") from error

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=CONNECT_SECONDS)

    def _run(self, function: Function, shared: bytes, tasks: Iterator[tuple[Any, Any]]) -> Iterator[Finished]:
        # As a task's result, unlike scattered data, the shared data come back even if every worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            data = self._client.submit(_Shared, shared, pure=False)
        pending, finished = set[Any](), SimpleQueue[Any]()
        while True:
            room = QUEUED_PER_THREAD * max(1, self._count_threads()) - len(pending)
            for key, task in islice(tasks, max(0, room)):
                # Bytes keep Dask from looking through the task for tasks of its own.
                message = pickle.dumps((function, key, task))
                future = self._client.submit(_perform, data, message, program(), pure=False)
                pending.add(future)
                future.add_done_callback(finished.put)
            if not pending:
                return
            with suppress(Empty):
                future = finished.get(timeout=POLL_SECONDS)
                if future.status in ("pending", "lost"):  # its worker died after finishing it
                    future.add_done_callback(finished.put)
                else:
                    pending.remove(future)
                    yield future.result()
            self._clock.tick()

    def _count_threads(self) -> int:
        if self._client.status != "running":
            raise ConnectionError
        if monotonic() - self._counted > SECONDS_BETWEEN_COUNTS:
            self._threads, self._counted = sum(self._client.nthreads().values()), monotonic()
            self._clock.workers = max(1, self._threads)
            self._clock.waiting = "" if self._threads else "Waiting for a worker to join the cluster"
        return self._threads


class _Shared:
    """What tasks share. It holds caches, so each of a worker's threads unpickles a copy of its own."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled, self._local = pickled, threading.local()

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Shared, (self._pickled,)

    def own(self) -> Any:
        if not hasattr(self._local, "copy"):
            tune_process()
            self._local.copy = pickle.loads(self._pickled)
        return self._local.copy


def _perform(shared: _Shared, message: bytes, expected: dict[str, str]) -> Finished:
    for name, version in program().items():
        if version != expected[name]:  # it could give other numbers
            raise RunFailed(f"A worker has {name} {version}, and this computer has {expected[name]}. They must match.")
    function, key, task = pickle.loads(message)
    return timed(function, shared.own(), key, task)
