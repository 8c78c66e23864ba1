import threading

from PySide6.QtCore import QObject

from gui.runtime.worker import Worker
from tests.gui.driving import wait_until


def test_qt_objects_in_cycles_die_on_the_interface_thread(window):
    died_on, made = [], []

    class Cyclic(QObject):
        def __del__(self):
            died_on.append(threading.current_thread())

    garbage = Cyclic()
    garbage.itself = garbage
    del garbage
    Worker(window).start(lambda: [[] for _ in range(300_000)], made.append)
    wait_until(lambda: made and died_on)
    assert died_on == [threading.main_thread()]
