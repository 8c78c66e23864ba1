import multiprocessing

import pytest

from engine.run import batches, plan, store


@pytest.fixture(autouse=True)
def no_worker_is_left():
    yield
    assert multiprocessing.active_children() == []


@pytest.fixture
def as_if_long(monkeypatch):
    """Treat a small study as a long one: one imputation a batch, one job a task, and every task stored."""
    monkeypatch.setattr(batches, "MOST_CELLS", 1)
    monkeypatch.setattr(batches, "MOST_COPIES", 0)
    monkeypatch.setattr(plan, "TASK_SECONDS", 0)
    monkeypatch.setattr(store, "LONG_RUN_SECONDS", 0)
