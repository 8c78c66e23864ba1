import subprocess
import sys
from contextlib import closing
from pathlib import Path
from threading import Event

import psutil
import pytest

from engine.findings import Refusal
from engine.run.dispatch import Dispatcher, Work
from engine.run.progress import Cancelled, Clock, RunFailed
from tests.run import chores


def long_work(clock, tasks):
    clock.expect("long", 100.0 * len(tasks))
    return {position: Work(task, "long", 100.0, "Working") for position, task in enumerate(tasks)}


def test_workers_serve_round_after_round_without_qt_and_on_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    clock = Clock()
    with closing(Dispatcher(clock, 2)) as dispatcher:
        for shared in (10, 20):
            results = dict(dispatcher.perform(chores.add, shared, long_work(clock, range(7))))
            assert results == {task: shared + task for task in range(7)}
        [(_, (modules, threads))] = dispatcher.perform(chores.modules, None, long_work(clock, [None]))
        with pytest.raises(Refusal, match="Not with these data"):
            list(dispatcher.perform(chores.refuse, None, long_work(clock, [None])))
    assert not {"PySide6", "matplotlib", "gui"} & set(modules)
    assert threads <= {1}


def test_cancel_ends_a_long_task_even_with_one_worker(tmp_path):
    cancel = Event()
    clock = Clock(lambda _: any(tmp_path.iterdir()) and cancel.set(), cancel)
    with pytest.raises(Cancelled), closing(Dispatcher(clock, 1)) as dispatcher:
        list(dispatcher.perform(chores.sleep, tmp_path, long_work(clock, [600])))
    [worker] = tmp_path.iterdir()
    assert not psutil.pid_exists(int(worker.name))


def test_a_worker_that_dies_gives_a_plain_message():
    clock = Clock(cancel=Event())
    with pytest.raises(RunFailed, match="worker process stopped"), closing(Dispatcher(clock, 1)) as dispatcher:
        list(dispatcher.perform(chores.die, None, long_work(clock, [None])))


def test_workers_end_when_their_parent_is_killed(tmp_path):
    script = (
        "import pickle, sys; from engine.run.workers import Workers, Clock; from tests.run.chores import sleep\n"
        "list(Workers(1, Clock()).run(sleep, pickle.dumps(sys.argv[1]), enumerate([600])))"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[2]) as parent:
        try:
            chores.wait_until(lambda: any(tmp_path.iterdir()))
            children = psutil.Process(parent.pid).children()
        finally:
            parent.kill()

    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert children
    chores.wait_until(lambda: all(map(ended, children)))
