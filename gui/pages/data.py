"""The data file, how it was read, and a look at it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from engine.findings import Weight
from engine.study.defaults import new_study
from engine.study.study import Study
from engine.wording import counted, listed, quoted
from gui.forms.controls import Typed
from gui.forms.data_views import Preview, SiteMap, gaps_by_site
from gui.forms.editor import Changes, Setting
from gui.forms.lists import Picker
from gui.forms.live import Ask, Fields, Repeater, Says, Shown, side_panel, stack
from gui.forms.notation import CODES, TEXT
from gui.forms.reading import (
    FILE_FILTER,
    differing_between_files,
    people_form,
    reading_form,
    reading_summary,
    sheet_field,
    site_files,
    with_file,
    with_site_files,
)
from gui.pages.form_page import FormPage
from gui.project.filing import STUDY_SUFFIXES
from gui.widgets.dialogs import choose_file, choose_files
from gui.widgets.layout import Card, button, column, label, row

FORMATS = "CSV and other text, Excel, Stata, SPSS, SAS or R, with one row for each person."
SITE_NAMES = ("site", "centre", "center", "cohort", "study", "country")


class DataPage(FormPage):
    title = "Open your data"
    intro = "Your data stay on this computer, and the file is never changed."

    def build(self) -> None:
        self.setAcceptDrops(True)
        self._gaps = self.consequence(lambda study: Study(data=study.data, variables=study.variables), gaps_by_site)
        self._tabs = QTabWidget()
        self._tabs.setObjectName("views")
        self._tabs.setFocusProxy(None)  # type: ignore[arg-type]  # or Tab would stick on the hidden bar
        self._tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._tabs.tabBar().setAccessibleName("Views of the data")
        self._tabs.addTab(Preview(self.state), "Preview")
        self._tabs.addTab(
            stack(Says(self._unmeasured), SiteMap(lambda: self._gaps.value), spacing=6), "Missing by site"
        )
        self.body.addWidget(Shown(lambda: not self._chosen(), self._invitation()), 1)
        opened = Fields(stack(Shown(lambda: self.state.source, self._tabs)), self._settings(), shares=(2, 1))
        self.body.addWidget(Shown(self._chosen, self._files()))
        self.body.addWidget(Shown(self._chosen, opened), 1)

    def _chosen(self) -> bool:
        return bool(self.state.study.data.paths)

    def _by_site(self) -> bool:
        return bool(self.state.study.data.files)

    def _invitation(self) -> QWidget:
        texts = [label("Drop a data file here", "title"), label(FORMATS, "help")]
        sites = label("Does each site have a file of its own? Columns are matched by name.", "help")
        for text in (*texts, sites):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        card = Card()
        card.setObjectName("drop")
        choose = row(None, button("Choose a file…", self._choose_file, "primary"), None)
        choose_sites = row(None, button("One file per site…", self._choose_site_files), None)
        return card.holding(column(None, *texts, choose, label(), sites, choose_sites, None))

    def _files(self) -> QWidget:
        about = column(Says(self._headline, "heading"), Says(lambda: reading_summary(self.editor), "help"), spacing=2)
        one, several = self._choose_file, self._choose_site_files
        of_one = row(button("Another file…", one), button("One file per site…", several))
        of_sites = row(button("A single file…", one), button("Add sites…", several))
        top = row(about, Shown(lambda: not self._by_site(), of_one), Shown(self._by_site, of_sites), shares=(1,))
        return stack(top, Says(self._disagreements, "consequence"), spacing=6)

    def _disagreements(self) -> str:
        if not (names := differing_between_files(self.state)):
            return ""
        return (
            f"The files differ in the categories of {listed(names, most=8)}. See how, and join them, on the next page."
        )

    def _settings(self) -> QWidget:
        editor = self.editor
        site = Setting(editor.at("data", "site").get, lambda name: self._edit({("data", "site"): name}))
        return side_panel(
            Ask("Sites", site_files(editor, self._edit), "Name each as it should appear in the report.", self._by_site),
            sheet_field(editor),
            Ask(
                "Site column",
                Picker(site, editor.variables, editor.facts, empty="None: a single cohort"),
                "If the file pools several cohorts or centres, the column that names them.",
                lambda: not self._by_site(),
            ),
            Repeater(self._likely_sites, self._site_offer, spacing=2),
            Ask(
                "Name for the site column",
                Typed(site, TEXT, "site", at_pause=False),
                "Lacuna adds it, to say which file a row came from.",
                self._by_site,
            ),
            Ask(
                "Codes that mean missing",
                Typed(editor.at("data", "missing_codes"), CODES, "Such as -9, refused", at_pause=False),
                "In every column. Blanks, NA and codes that the file declares need no mention.",
            ),
            reading_form(editor),
            people_form(editor),
            Says(self._notes, "help"),
        )

    def _likely_sites(self) -> list[str]:
        state = self.state
        return [] if state.study.data.site_column else [name for name in state.columns if name.casefold() in SITE_NAMES]

    def _site_offer(self, name: str) -> QWidget:
        return stack(row(button(f"Use {quoted(name)}", lambda: self._edit({("data", "site"): name})), None))

    def _notes(self) -> str:
        """What was assumed in reading. Those that call for a look are among the page's messages."""
        findings = self.state.cohort.findings if self.state.cohort else ()
        return "\n\n".join(each.message for each in findings if each.weight == Weight.NOTE and not each.answers)

    def _edit(self, changes: Changes) -> None:
        """Which methods are proposed, and whether sites can be combined, depend on there being sites."""
        state = self.state
        study = state.study.changed(changes)
        before, after = (new_study(state.task, Study(data=each.data)).methods for each in (state.study, study))
        if study.methods == before:
            study = study.changed({("methods",): after})
        state.replace(study if study.data.site_column else study.changed({("analysis", "sites"): None}))

    def _headline(self) -> str:
        state = self.state
        paths = state.study.data.paths
        name = counted(len(paths), "site file") if self._by_site() else paths[0].name
        if state.reading:
            return f"Reading {name}…"
        source = state.source
        return f"{name}: {counted(source.rows, 'row')}, {counted(len(source.names), 'column')}" if source else name

    def _unmeasured(self) -> str:
        names = self._gaps.value.unmeasured if self._gaps.value else []
        if not names:
            return "The share of values that is missing. Every variable was measured at every site."
        return f"Wholly missing at some site: {listed(names, most=8)}. Imputation then borrows from the other sites."

    def _choose_file(self) -> None:
        if path := choose_file(self, "Choose a data file", FILE_FILTER):
            self._edit(with_file(self.state.study.data, path))

    def _choose_site_files(self) -> None:
        if paths := choose_files(self, "Choose one file for each site", FILE_FILTER):
            self._edit(with_site_files(self.state.study.data, paths))

    def take_files(self, paths: Sequence[Path]) -> None:
        """Several files, or one more beside sites' files, are one for each site."""
        data = self.state.study.data
        self._edit(with_site_files(data, paths) if len(paths) > 1 or data.files else with_file(data, paths[0]))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """A dropped study is left to the window."""
        urls = event.mimeData().urls()
        data = [
            url for url in urls if url.isLocalFile() and Path(url.toLocalFile()).suffix.lower() not in STUDY_SUFFIXES
        ]
        event.setAccepted(bool(urls) and data == urls)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls()]
        QTimer.singleShot(0, self, partial(self.take_files, paths))  # PySide can crash on an exception in a handler

    def refresh(self) -> None:
        super().refresh()
        mapped = self._gaps.value is not None
        if mapped != self._tabs.isTabVisible(1):
            self._tabs.setTabVisible(1, mapped)
            self._tabs.setCurrentIndex(int(mapped))
        self._tabs.tabBar().setVisible(mapped)
