"""Collecting garbage on the interface thread alone.

Python collects on whichever thread happens to allocate, and destroying a Qt object on a worker thread corrupts memory.
"""

import gc

from PySide6.QtCore import QObject, QTimer

MILLISECONDS = 100


def collect_garbage_here(parent: QObject) -> None:
    gc.disable()
    timer = QTimer(parent, interval=MILLISECONDS)
    timer.timeout.connect(_collect)
    timer.start()


def _collect() -> None:
    """The oldest generation that is due, as the interpreter would."""
    counts, thresholds = gc.get_count(), gc.get_threshold()
    if counts[0] > thresholds[0]:
        gc.collect(max(generation for generation in range(3) if counts[generation] > thresholds[generation]))
