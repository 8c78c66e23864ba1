"""The settings of the selected variable, or those that several can share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.cohort.limits import MOST_LEVELS
from engine.findings import Key
from engine.wording import counted, listed
from gui.forms.controls import Choice, Typed
from gui.forms.editor import KINDS, Changes, Editor, Option, Setting, percent
from gui.forms.live import Ask, Expert, Live, Repeater, Says, Shown, When, named, stack
from gui.forms.notation import CODES, REPLACEMENTS, TEXT, WHOLE, optional
from gui.forms.reading import DECIMALS
from gui.forms.tables import Cell, NamesAndFacts
from gui.forms.value_labels import after_renaming, value_labels
from gui.widgets.layout import button, column, label, row

KIND_HELP = {
    "continuous": "Continuous: an amount, such as age or a score.",
    "binary": "Binary: such as yes and no.",
    "ordinal": "Ordinal: such as low, medium and high.",
    "nominal": "Nominal: categories with no order, such as region.",
}
DATE_ORDERS = {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}
SPELLINGS = {"merge": "Mean the same", "keep": "Are different categories"}
MATCHING = {"labels": "By their labels", "codes": "By their codes"}
READING = ("replace", "at", "decimal", "date_order", "latest_year", "spellings", "match_files")
MIXED = "They differ"
TALLEST = 6  # rows


class LevelOrder(QWidget, Live):
    def __init__(self, order: Setting, counts: Callable[[], Mapping[str, int]]) -> None:
        super().__init__()
        self._order, self._counts = order, counts
        self._rows: list[tuple[Cell, Cell]] = []
        self.table = NamesAndFacts("Categories in order", lambda row, column: self._rows[row][column])
        self.table.setColumnWidth(1, 76)
        up = named(button("Up", partial(self._move, -1)), "Move up")
        down = named(button("Down", partial(self._move, 1)), "Move down")
        reverse = button("Reverse", lambda: order.put(order.get()[::-1]))
        self.setLayout(column(self.table, row(up, down, reverse, None, spacing=6), spacing=4))

    def refresh(self) -> None:
        counts = self._counts()
        self._rows = [(Cell(level), Cell(f"{counts.get(level, 0):,}", "muted")) for level in self._order.get()]
        self.table.cells.reshape(len(self._rows), ("Category", "Rows"))
        self.table.setFixedHeight(self.table.height_for(min(len(self._rows), TALLEST)))
        if not self.table.currentIndex().isValid():
            self.table.selectRow(0)

    def _move(self, by: int) -> None:
        order, at = list(self._order.get()), self.table.currentIndex().row()
        if 0 <= at + by < len(order):
            order.insert(at + by, order.pop(at))
            self._order.put(order)
            self.table.selectRow(at + by)


def _shared(values: Iterable[Any]) -> Any:
    """The one value that all have, or None."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


class Details:
    def __init__(self, editor: Editor, names: Sequence[str]) -> None:
        self._editor, self._names, self._first = editor, names, names[0]
        self._single = len(names) == 1
        self._compared: object = None
        self._alike = False
        self._at = partial(editor.at, "variables", self._first)

    def form(self) -> QWidget:
        editor = self._editor
        kind = Setting(self._kind, self._set_kind)
        order = LevelOrder(Setting(self._order, self._set_order), partial(editor.level_counts, self._first))
        confirm = button("This order is right", lambda: self._set_order(self._order()), "primary")
        reference = Setting(self._reference, lambda level: self._set(self._names, reference=level))
        codes = Setting(self._codes, self._set_codes)
        title = self._first if self._single else f"{len(self._names):,} variables"
        return stack(
            stack(label(title, "heading"), Says(self._missing, "help"), spacing=2),
            Ask(
                "Label",
                Typed(self._at("label"), TEXT, lambda: getattr(editor.variable(self._first), "title", "")),
                "Shown in place of the name in the report.",
                lambda: self._single,
            ),
            Ask("Kind", Choice(kind, KINDS, MIXED), self._kind_help, self._typeable),
            Shown(lambda: self._single and self._from_file(), value_labels(editor, self._first)),
            Ask(self._order_title, order, when=lambda: self._order() and self._from_file()),
            Shown(self._unconfirmed, row(confirm, None)),
            Ask(
                "Reference category",
                Choice(reference, lambda: [Option(level, level) for level in self._order()], MIXED),
                "The others are compared with it.",
                self._order,
            ),
            Ask(
                "Codes that mean missing",
                Typed(codes, CODES, "Such as 999", at_pause=False),
                "Beside those for every column.",
                self._from_file,
            ),
            Shown(lambda: self._single and self._from_file(), self._reading()),
            Shown(self._touched, row(button("Forget what I set here", self._forget, "link"), None)),
            None,
            spacing=10,
        )

    def _from_file(self) -> list[str]:
        """Derived variables take their kind and levels from how they are made."""
        source = self._editor.state.source
        known = set(source.names if source else ())
        return [name for name in self._names if name in known]

    def _typeable(self) -> bool:
        columns = self._editor.state.columns
        return any(name in columns and columns[name].storage != "date" for name in self._from_file())

    def _missing(self) -> str:
        if not self._single:
            return f"{listed(self._names, most=5)}. What you set here goes for them all."
        if not (seen := self._editor.overview(self._first)) or not seen.missing:
            return "No value is missing."
        total = f"Missing in {seen.missing:,} of {counted(seen.rows, 'row')} ({percent(seen.missing_share)})."
        codes = self._editor.state.columns[self._first].missing_codes
        return "\n".join([total, *(f"Code {code}: {counted(rows, 'row')}" for code, rows in codes.items())])

    def _set(self, names: Sequence[str], **fields: object) -> None:
        self._editor.state.edit({("variables", name, key): value for name in names for key, value in fields.items()})

    def _kind(self) -> str | None:
        """As chosen, which shows before the columns have been typed again."""
        known = filter(None, map(self._editor.variable, self._names))
        return _shared(self._editor.value("variables", each.name, "kind") or each.kind for each in known)

    def _kind_help(self) -> str:
        return KIND_HELP.get(self._kind() or "", "Choose one kind for them all.")

    def _set_kind(self, kind: str) -> None:
        dropped = {"levels": None, "reference": None} if kind == "continuous" else {}
        self._set(self._from_file(), kind=kind, **dropped)

    def _order(self) -> tuple[str, ...]:
        """The first variable's levels, if all have the same. The study's order shows before it is typed again."""
        editor, name = self._editor, self._first
        if editor.state.columns is not self._compared:
            self._compared = editor.state.columns
            levels = (getattr(editor.variable(each), "levels", ()) for each in self._names)
            self._alike = bool(_shared(frozenset(each[:MOST_LEVELS]) for each in levels))
        known = getattr(editor.variable(name), "levels", ())
        if not self._alike or len(known) > MOST_LEVELS:
            return ()
        typed = (editor.level_name(name, level) for level in editor.value("variables", name, "levels") or ())
        return tuple(dict.fromkeys([*(level for level in typed if level in known), *known]))

    def _order_title(self) -> str:
        return "Categories, lowest first" if self._kind() == "ordinal" or self._unconfirmed() else "Categories"

    def _set_order(self, levels: Sequence[str]) -> None:
        self._set(self._from_file(), levels=levels)

    def _unconfirmed(self) -> bool:
        asked = {each.key[1] for each in self._editor.state.findings if each.code == "level-order"}
        return bool(asked.intersection(self._names) and self._order())

    def _reference(self) -> str | None:
        variables = map(self._editor.variable, self._names)
        return _shared(each.levels[each.reference] if each and each.levels else None for each in variables)

    def _codes_of(self, name: str) -> tuple[Any, ...]:
        return self._editor.value("variables", name, "missing_codes") or ()

    def _codes(self) -> tuple[Any, ...]:
        """Those that all the selected variables have."""
        first, *others = map(self._codes_of, self._names)
        return tuple(code for code in first if all(code in codes for codes in others))

    def _set_codes(self, codes: tuple[Any, ...]) -> None:
        """Each variable keeps the codes that are its own."""
        shared = self._codes()
        changes: Changes = {}
        for name in self._from_file():
            own = [code for code in self._codes_of(name) if code not in shared]
            changes["variables", name, "missing_codes"] = list(dict.fromkeys([*own, *codes]))
        self._editor.state.edit(changes)

    def _touched(self) -> bool:
        return any(name in self._editor.state.study.variables for name in self._names)

    def _forget(self) -> None:
        editor = self._editor
        bare = {
            (name, code): "" for name in self._names for code in editor.value("variables", name, "value_labels") or ()
        }
        editor.state.edit({**after_renaming(editor, bare), **{("variables", name): None for name in self._names}})

    def _reading(self) -> QWidget:
        state = self._editor.state
        return Expert(
            "Recode or read differently",
            self._notation(),
            self._answer(
                "Words that differ in capitals", ("spellings",), SPELLINGS, "Such as Male and MALE.", self._is("text")
            ),
            self._answer(
                "Match the sites' categories",
                ("match_files",),
                MATCHING,
                "Where the files code them differently.",
                lambda: state.study.data.files,
            ),
            Repeater(lambda: state.study.data.files, self._notation),
            in_use=lambda: any(self._at(field).get() for field in READING),
        )

    def _notation(self, site: str = "") -> QWidget:
        """How values are written in every file, or in one site's. Of a site's, only what was answered is shown."""
        key, place = (("at", site), f" at {site}") if site else ((), "")
        number, date = (self._is(None if site else storage) for storage in ("number", "date"))
        year = self._at(*key, "latest_year")
        return stack(
            Ask(
                f"Replace values{place}",
                Typed(self._at(*key, "replace"), REPLACEMENTS, "M = male; <5 = 2.5", at_pause=False),
                "" if site else "Two values given one name become one category.",
            ),
            self._answer(f"Decimal mark{place}", (*key, "decimal"), DECIMALS, "The other parts thousands.", number),
            self._answer(f"Order within dates{place}", (*key, "date_order"), DATE_ORDERS, "As in 03/04/2020.", date),
            Ask(
                f"Latest year{place}",
                Typed(year, optional(WHOLE), "As detected", at_pause=False),
                "Two-digit years fall in the century that ends here.",
                lambda: year.get() or date(),
            ),
        )

    def _is(self, storage: str | None) -> When:
        return lambda: getattr(self._editor.state.columns.get(self._first), "storage", "") == storage

    def _answer(self, name: str, key: Key, titles: Mapping[str, str], help_text: str, when: When) -> Ask:
        setting = self._at(*key)
        return Ask(name, Choice(setting, {None: "As detected", **titles}), help_text, lambda: setting.get() or when())
