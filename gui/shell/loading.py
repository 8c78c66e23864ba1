"""The slow imports, made off the interface thread once the window is there."""

import gc
from importlib import import_module

from engine.study.study import Study
from gui.steps import STEPS


def load_libraries() -> None:
    Study()  # builds its validator
    for step in STEPS:
        import_module(f"gui.pages.{step}")
    # A full garbage collection holds up every thread; this keeps the libraries' many objects out of it.
    gc.freeze()
