"""The version, and how to cite Lacuna and its methods."""

from functools import partial

from PySide6.QtCore import Qt, QUrl, qVersion
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from engine import __version__
from engine.report.citations import WORKS
from gui.forms.live import named
from gui.widgets.layout import button, column, label, picture, row
from resources import FOLDER

CITATION = f"Lacuna: multiple imputation, item bias and missing-data simulation [software]. Version {__version__}."
LICENCES = FOLDER / "licences"  # of the libraries in an installer


class About(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("About Lacuna")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        name = column(
            label(f"Lacuna {__version__}", "title"),
            label("Missing data and item bias, for epidemiologists. Your data stay on this computer.", "help"),
            spacing=2,
        )
        references = "\n\n".join(sorted((work.full for work in WORKS.values()), key=str.casefold))
        works = named(QPlainTextEdit(references, readOnly=True, tabChangesFocus=True), "References for the methods")
        licences = button("Show the licences", partial(QDesktopServices.openUrl, QUrl.fromLocalFile(LICENCES)))
        layout = column(
            row(picture("lacuna", 56), name, spacing=14, shares=(0, 1)),
            label("How to cite", "heading"),
            label(CITATION),
            label(
                "Cite the methods too. The Methods section of each report names those that ran, with their "
                "references. This is the whole list:",
                "help",
            ),
            works,
            label(f"Built with Qt {qVersion()} and PySide6, under the GNU LGPL version 3.", "help"),
            row(
                button("Copy the citation", lambda: QApplication.clipboard().setText(CITATION)),
                *([licences] if LICENCES.is_dir() else []),
                None,
                button("Close", self.accept, "primary"),
            ),
            margins=(22, 20, 22, 16),
        )
        self.setLayout(layout)
        self.resize(660, 500)
