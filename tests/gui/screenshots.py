"""Makes the manual's pictures from the real window: `uv run python -m tests.gui.screenshots`."""

import os
import tempfile

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from gui.app import open_window
from gui.runtime import preferences
from resources import manual_folder
from resources.examples import EXAMPLES
from tests.gui.driving import settle


def shoot(window, name):
    settle()
    path = manual_folder() / "images" / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    window.grab().save(str(path))


def make_pictures():
    preferences.set_theme("light")
    window = open_window()
    window.resize(1280, 760)
    shoot(window, "first-page")
    window.open(EXAMPLES[0].path)
    settle()
    window.go_to("analysis")
    shoot(window, "analysis")
    window.open(EXAMPLES[1].path)
    settle()
    window.run()
    settle()
    sections = window.page.sections
    sections.setCurrentItem(sections.findItems("Meta-analysis", Qt.MatchFlag.MatchStartsWith)[0])
    shoot(window, "results")
    window.close_now()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(QT_QPA_PLATFORM="offscreen", LACUNA_HOME=home)
        application = QApplication([])
        make_pictures()
