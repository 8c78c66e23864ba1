"""Worker processes on this machine.

The standard library's pools cannot be killed safely in mid-task, and take shared data only as they start.
Here each worker has a pipe of its own, so a worker that dies, even in mid-message, just closes it.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from time import perf_counter
from typing import Any

from engine.run.machine import tune_process
from engine.run.progress import Clock, RunFailed

Function = Callable[[Any, Any], Any]
"""Called with what all tasks share, and one task."""

Finished = tuple[Any, Any, float]
"""A task's key, its result, and the seconds that it took."""

POLL_SECONDS = 0.05
WORKER_DIED = (
    "A worker process stopped unexpectedly, most often because the computer ran out of memory. "
    "Close other programs or use fewer workers, then run the study again."
)


def timed(function: Function, shared: Any, key: Any, task: Any) -> Finished:
    start = perf_counter()
    return key, function(shared, task), perf_counter() - start


class Workers:
    def __init__(self, count: int, clock: Clock) -> None:
        self._clock = clock
        self._processes: dict[Any, Any] = {}  # by the pipe that leads to each
        self._idle: list[Any] = []
        self._count = clock.workers = count

    def run(self, function: Function, shared: bytes, tasks: Iterator[tuple[Any, Any]]) -> Iterator[Finished]:
        """Yield results as they come, and tick the clock while waiting. `shared` is pickled."""
        self._start()
        busy, briefed = set[Any](), set[Any]()
        waiting, finished = next(tasks, None), list[Finished]()
        while waiting or busy or finished:
            try:
                while waiting and self._idle:
                    pipe = self._idle.pop()
                    pipe.send((function, pipe not in briefed, *waiting))
                    if pipe not in briefed:
                        pipe.send_bytes(shared)
                    briefed.add(pipe)
                    busy.add(pipe)
                    waiting = next(tasks, None)
                # Results are handed on only now, so that no worker waits while the caller deals with them.
                ready: list[Any] = [] if finished else wait(list(self._processes), POLL_SECONDS)
                replies = {pipe: pipe.recv() for pipe in ready}
            except (EOFError, OSError) as error:
                raise RunFailed(WORKER_DIED) from error
            while finished:
                yield finished.pop()
            self._clock.tick()
            for pipe, reply in replies.items():
                if isinstance(reply, BaseException):
                    raise reply
                if pipe in busy:
                    busy.remove(pipe)
                    finished.append(reply)
                self._idle.append(pipe)

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
        for pipe, process in self._processes.items():
            process.join()
            pipe.close()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        while len(self._processes) < self._count:
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,), name="Lacuna worker", daemon=True)
            process.start()
            self._processes[ours] = process
            theirs.close()


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which then ends its workers
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_process()
    # Loaded before reporting for duty, since the parent cannot cancel while it waits to be heard.
    import engine.run.pipeline  # noqa: F401

    shared = None
    with suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            function, briefing, key, task = pipe.recv()
            if briefing:
                shared = pickle.loads(pipe.recv_bytes())
            try:
                pipe.send(timed(function, shared, key, task))
            except Exception as error:
                error.add_note(f"In a worker:\n{''.join(traceback.format_tb(error.__traceback__))}")
                pipe.send(error)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
