"""Writing the report, the results and the imputed data to files."""

import os
from functools import partial
from pathlib import Path
from threading import Event

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QProgressBar

from engine.findings import Refusal
from engine.output_folder import check_folder, make_room
from engine.report.datasets.export import LAYOUTS, write_abilities, write_imputed
from engine.report.export import FORMATS, export, planned_files
from engine.report.labels import Labels
from engine.results import Results
from engine.run.progress import Cancelled
from engine.wording import counted, listed, quoted
from gui.forms.live import Ask, Live, Says, Shown, named, refresh_within
from gui.pages.page import FinishedPage
from gui.project.filing import Filing, file_name
from gui.project.project import Project
from gui.runtime.worker import Worker
from gui.views.chart import DRAWING
from gui.widgets.dialogs import CANCEL, ask, choose_folder, tell
from gui.widgets.layout import Card, Dropdown, button, column, label, row

USES = {
    "pdf": "To read and to share.",
    "docx": "To edit, and to copy into a paper.",
    "xlsx": "Every table, a sheet each.",
    "csv": "Unrounded numbers, for other programs.",
    "figures": "At 300 dpi and as drawings, for journals.",
}
KEEP_BOTH = "Keep both"
REPLACE = "Replace them"
OUT_OF_DATE = "They are joined to your data, so they need the data file and results that are up to date."
NOT_HELD = "Run the study again to get them. Saved results hold no individual values."


class ExportPage(FinishedPage):
    title = "Export"
    intro = "Take the report, the results or the imputed data away. Nothing is replaced without asking."

    _progressed = Signal(float, str)

    def build(self) -> None:
        super().build()
        self._worker = Worker(self)
        self._worker.busy_changed.connect(self.update_if_shown)
        self._stop = Event()
        self._written: Path | None = None
        self._reported: object = None
        project, filing = self.project, self.filing
        keep = Card("Keep your work", "Saved results open again without a new run. A study holds the settings alone.")
        keep.holding(row(button("Save results…", filing.save_results), button("Save study", filing.save_study), None))
        self.people = PeopleCard(project, filing)
        beside = column(keep, self.people, None, spacing=12)
        self.body.addLayout(row(column(self._report_card(), None), beside, spacing=12, shares=(3, 2)))
        self._progressed.connect(self._show_progress)
        project.opened.connect(self.folder.clear)

    def _report_card(self) -> Card:
        card = Card("Report", "It holds no one’s individual values.")
        self.formats = {name: QCheckBox(title) for name, title in FORMATS.items()}
        grid = QGridLayout()
        grid.setColumnStretch(1, 1)
        grid.setHorizontalSpacing(20)
        for at, (name, box) in enumerate(self.formats.items()):
            box.setChecked(True)
            box.setAccessibleDescription(USES.get(name, ""))
            box.toggled.connect(self.update_if_shown)
            grid.addWidget(box, at, 0)
            grid.addWidget(label(USES.get(name, ""), "help"), at, 1)
        self.folder = named(QLineEdit(), "Folder")
        self.bar = named(QProgressBar(textVisible=False, maximum=100), "Progress of the export")
        self.outcome = label(role="strong")
        self._cancel = button("Cancel", self._stop.set)
        self._open_pdf = button("Open the PDF", lambda: self._open("report.pdf"))
        self._open_folder = button("Open the folder", lambda: self._open(""))
        self._start = button("Export the report", self._export, "primary")
        last = row(self._start, self._cancel, self._open_pdf, self._open_folder, None)
        place = column(label("Folder", "strong"), row(self.folder, button("Choose…", self._choose)), spacing=4)
        return card.holding(column(grid, place, last, self.bar, self.outcome, spacing=14))

    def forward(self) -> tuple[str, str | None]:
        return "", None

    def refresh(self) -> None:
        project, busy = self.project, self._worker.busy
        super().refresh()
        self.people.refresh()
        if not self.folder.text() and not self.folder.hasFocus():
            self.folder.setText(str(project.folder / f"{file_name(project.name)} report"))
        if self._reported is not project.report:
            self._reported, self._written = project.report, None
            self.outcome.clear()
        if (self._start if busy else self._cancel).hasFocus():  # or the focus would pass to some other button
            self.take_focus()
        self._start.setEnabled(bool(self._chosen() and project.report and not busy))
        self.outcome.setVisible(bool(self.outcome.text()))
        self.bar.setVisible(busy)
        self._cancel.setVisible(busy)
        self._open_folder.setVisible(self._written is not None)
        self._open_pdf.setVisible(self._written is not None and self.formats["pdf"].isChecked())

    def _chosen(self) -> list[str]:
        return [name for name, box in self.formats.items() if box.isChecked()]

    def _folder(self) -> Path:
        """A bare name is a folder beside the study."""
        return self.project.folder / os.path.expanduser(self.folder.text().strip())  # noqa: PTH111

    def _choose(self) -> None:
        start = next((folder for folder in (self._folder(), *self._folder().parents) if folder.is_dir()), Path.home())
        if folder := choose_folder(self, "Choose a folder for the report", start):
            self.folder.setText(str(folder))

    def _open(self, name: str) -> None:
        if self._written and not QDesktopServices.openUrl(QUrl.fromLocalFile(self._written / name)):
            tell(self, "It could not be opened", f"No program offered to open {quoted(self._written / name)}.")

    def _export(self) -> None:
        results, report, formats = self.project.results, self.project.report, self._chosen()
        if results is None or report is None:
            return
        folder = self._folder()
        if not self.filing.may_write(folder):
            return
        try:
            check_folder(folder, [*results.study.data.paths, *self.state.study.data.paths])
            taken = [path for path in planned_files(results, report, folder, formats) if path.exists()]
        except (OSError, Refusal) as error:
            self.filing.explain(folder, error)
            return
        if (choice := self._ask_about(taken) if taken else REPLACE) == CANCEL:
            return

        def write() -> list[Path]:
            if choice == KEEP_BOTH:
                make_room(folder, [path.relative_to(folder).as_posix() for path in taken])
            with DRAWING:
                return export(results, report, folder, formats, self._note_progress)

        def done(files: list[Path]) -> None:
            self._written = folder
            self.project.results_kept |= self.project.results is results
            self.outcome.setText(f"Exported {counted(len(files), 'file')}.")

        self._stop.clear()
        self._written = None
        self._show_progress(0, "Starting")
        self._worker.start(write, done, partial(self._failed, folder))

    def _ask_about(self, taken: list[Path]) -> str:
        names = listed((path.name for path in taken), most=4)
        text = f"The folder already holds {names}. If you keep both, the earlier export moves to a dated subfolder."
        return ask(self, "Replace the earlier files?", text, KEEP_BOTH, REPLACE, CANCEL)

    def _note_progress(self, fraction: float, doing: str) -> None:
        """Called on the export's thread."""
        if self._stop.is_set():
            raise Cancelled
        self._progressed.emit(fraction, doing)

    def _show_progress(self, fraction: float, doing: str) -> None:
        self.bar.setValue(round(100 * fraction))
        self.outcome.setText(f"{doing}…")

    def _failed(self, folder: Path, error: Exception) -> None:
        self.outcome.setText("The export did not finish, so the folder is incomplete.")
        self.refresh()
        if not isinstance(error, Cancelled):
            self.filing.explain(folder, error)


class PeopleCard(Card, Live):
    def __init__(self, project: Project, filing: Filing) -> None:
        super().__init__("Data for further analysis", "These files hold individual values. Guard them like your data.")
        self._project, self._filing = project, filing
        self._listed: Results | None = None
        self._sets: list[tuple[str, str]] = []
        self._scored = False
        self.which, self.program = Dropdown(), Dropdown()
        for name, layout in LAYOUTS.items():
            self.program.addItem(layout.title, name)
        imputed = column(
            Ask("Imputed by", self.which, when=lambda: len(self._sets) > 1),
            Ask("For use in", self.program),
            row(button("Save imputed data sets…", self._save_imputed), None),
        )
        abilities = row(button("Save ability scores…", self._save_abilities), None)
        self.holding(
            Shown(lambda: self._ready() and self._sets, imputed),
            Shown(lambda: self._ready() and self._scored, abilities),
            Says(lambda: OUT_OF_DATE if not self._ready() else "" if self._sets or self._scored else NOT_HELD),
        )

    def _ready(self) -> bool:
        return self._project.results_current and self._project.state.cohort is not None

    def refresh(self) -> None:
        results = self._project.results
        if results is not None and results is not self._listed:
            self._listed, study, labels = results, results.study, Labels(results)
            imputing = {method.label for method in study.methods if method.imputes}
            self.setVisible(study.task == "screening" or (study.task == "cohort" and bool(imputing)))
            self._sets = [(group, method) for group, method in results.people.imputations if method in imputing]
            self._scored = results.people.abilities is not None
            self.which.clear()
            for group, method in self._sets:
                # With several analyses, the imputations go by the name of the one that they were made for.
                which = group if len(study.analyses) > 1 else labels.group(group)
                self.which.addItem(labels.method(method, marked=False) + (f", {which}" if group else ""))
        refresh_within(self)

    def _save_imputed(self) -> None:
        (group, method), name = self._sets[self.which.currentIndex()], self.program.currentData()
        results, cohort = self._project.results, self._project.state.cohort
        ending = f" imputed{LAYOUTS[name].suffix}"
        if results and cohort and (path := self._filing.target("Save the imputed data sets", "Data file", ending)):
            self._filing.write(path, partial(write_imputed, results, cohort, method, name, path, group))

    def _save_abilities(self) -> None:
        results, cohort, filing = self._project.results, self._project.state.cohort, self._filing
        if results and cohort and (path := filing.target("Save the ability scores", "CSV file", " abilities.csv")):
            filing.write(path, partial(write_abilities, results, cohort, path))
