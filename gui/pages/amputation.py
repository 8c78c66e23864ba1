"""Which values are removed on purpose."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.cohort.cohort import Cohort
from engine.findings import refuse_if_blocked
from engine.report.labels import method_title
from engine.sample.prepare import prepare
from engine.simulation.amputation import amputation_preview, check_amputations
from engine.study.simulation import Amputation
from engine.study.study import Study
from engine.tables.simulation import AmputationRow
from engine.wording import listed
from gui.forms.controls import Entries, Typed, adder, entry_card, explained
from gui.forms.editor import Changes, Editor, Option, free_name, percent
from gui.forms.lists import Picker, where_field
from gui.forms.live import Ask, Expert, Fields, Repeater, Says, Shown, named, stack
from gui.forms.notation import NUMBER, PERCENTS, TEXT, WHOLE
from gui.forms.preview_study import up_to_amputation
from gui.forms.tables import TextTable
from gui.pages.form_page import FormPage
from gui.project.state import StudyState
from gui.widgets.layout import Card, label, row

MECHANISMS = {
    "random": ("At random", "Everyone eligible has the same chance. Imputation should cope."),
    "below_median": ("Among low values", "Only values below the median go: missing not at random."),
    "above_median": ("Among high values", "Only values above the median go: missing not at random."),
    "weighted": ("Depending on other variables", "The chance rises with a weighted sum, such as of age."),
}


class AmputationPage(FormPage):
    title = "Remove values on purpose"
    intro = "Lacuna deletes values from a copy of the data, handles the gaps, and sees how far the result moves."

    def build(self) -> None:
        editor = self.editor
        self._preview = self.consequence(_relevant, _preview)
        repetitions = Ask(
            "Repetitions",
            Typed(editor.at("repetitions"), WHOLE),
            "How often each scenario is drawn afresh. More give steadier answers, and take longer.",
        )
        losses = TextTable("Who will lose values", lambda: _table(self._rows()), tallest=7)
        self.add(
            Entries(editor, ("amputations",), partial(_scenario, editor, self._rows)),
            adder("Add a scenario", self._add),
            Shown(lambda: not self.state.study.synthesis, Fields(repetitions)),
            Shown(self._rows, Card("Who will lose values").holding(losses)),
        )

    def _rows(self) -> list[AmputationRow]:
        return self._preview.value or []

    def _add(self) -> None:
        """A new scenario starts from the last one, with a mechanism that is not in use yet."""
        scenarios = self.state.study.amputations
        used = {each.mechanism for each in scenarios}
        mechanism = next((each for each in MECHANISMS if each not in used), "random")
        name = free_name(mechanism, [each.label for each in scenarios])
        changes = {"mechanism": mechanism, "name": None if name == mechanism else name, "weights": dict[str, float]()}
        self.editor.append(("amputations",), (scenarios[-1] if scenarios else Amputation()).model_copy(update=changes))


def _relevant(study: Study) -> Study:
    return up_to_amputation(study).model_copy(update={"imputation": study.imputation})


def _preview(study: Study, cohort: Cohort) -> list[AmputationRow]:
    prepared = prepare(study, cohort)
    refuse_if_blocked(check_amputations(study, prepared))
    return amputation_preview(study, prepared)


def _table(rows: list[AmputationRow]) -> list[list[str]]:
    cells: dict[str, Callable[[AmputationRow], str]] = {
        "Scenario": lambda row: MECHANISMS[row["scenario"]][0] if row["scenario"] in MECHANISMS else row["scenario"],
        "Compared by": lambda row: row["group"],
        "Variable": lambda row: row["variable"],
        "Share": lambda row: PERCENTS.show((row["rate"],)),
        "Eligible": lambda row: f"{row['eligible']:,}",
        "Lose the value": lambda row: f"{row['removed']:,}",
        "Of their group": lambda row: percent(row["share_of_group"]) if row["eligible"] else "",
        "Of everyone": lambda row: percent(row["share_of_all"]) if row["eligible"] else "",
    }
    if not any(row["group"] for row in rows):
        del cells["Compared by"]
    return [list(cells), *([cell(row) for cell in cells.values()] for row in rows)]


def _example(rows: list[AmputationRow], scenario: str, synthetic: bool) -> str:
    own = [row for row in rows if row["scenario"] == scenario]
    if not own:
        return ""
    eligible = [row for row in own if row["eligible"]]
    spared = dict.fromkeys(row["item"] for row in own if row["item"] and not row["eligible"])
    caveat = f"Nobody is eligible for {listed(spared, most=4)}" if spared else "Nobody is eligible"
    if spared.keys() & {row["item"] for row in eligible}:
        caveat += " in at least one comparison"
    if own[0]["mechanism"].endswith("_median"):
        caveat += f", as no value lies {own[0]['mechanism'].replace('_', ' the ')}"
    if not eligible:
        return f"{caveat}. This scenario would remove nothing."
    losses = _losses(own, eligible[0], synthetic)
    return f"{losses} {caveat}." if spared else losses


def _losses(own: list[AmputationRow], first: AmputationRow, synthetic: bool) -> str:
    alike = [row for row in own if (row["group"], row["item"]) == (first["group"], first["item"])]
    counts = listed((f"{row['removed']:,}" for row in alike), "or")
    text = f"{counts} of the {first['eligible']:,} eligible people will lose their {first['variable']}"
    if synthetic:
        return f"In a typical copy, {text}."
    return f"For example, in the comparison by {first['group']}, {text}." if len(alike) < len(own) else f"{text}."


def _with_mechanism(study: Study, index: int, mechanism: str) -> Changes:
    """A name that only numbered the mechanism follows it; one that the user typed stays."""
    key, old = ("amputations", index), study.amputations[index]
    changes: Changes = {(*key, "weights"): None}
    if re.fullmatch(rf"{old.mechanism}(_\d+)?", old.label):
        name = free_name(mechanism, [each.label for each in study.amputations if each is not old])
        changes[*key, "name"] = None if name == mechanism else name
    return changes


def _by_item(state: StudyState) -> bool:
    return "item" in state.study.analysis.ROLES.values()


def _for_the_undecided(state: StudyState, name: str | None) -> Changes:
    """In a regression every scenario needs a variable, and it is mostly the same one."""
    scenarios = () if _by_item(state) else state.study.amputations
    return {("amputations", index, "variable"): name for index, each in enumerate(scenarios) if not each.variable}


def _weights(editor: Editor, index: int) -> Ask:
    key = ("amputations", index)
    drivers = editor.keys_at(*key, "weights", start=lambda name: 1.0)

    def weight(name: str) -> QWidget:
        text = f"Weight of {name}"
        return stack(row(label(text), named(Typed(editor.at(*key, "weights", name), NUMBER), text)))

    picker = named(Picker(drivers, editor.variables, editor.facts, many=True), "Depends on")
    return Ask(
        "Depends on",
        stack(picker, Repeater(drivers.get, weight, spacing=4), spacing=4),
        "A weight of 1 makes high values lose more often; −1, low values.",
        lambda: editor.value(*key, "mechanism") == "weighted" or drivers.get(),
    )


def _scenario(editor: Editor, rows: Callable[[], list[AmputationRow]], index: int) -> QWidget:
    state, key = editor.state, ("amputations", index)
    at = partial(editor.at, *key)
    mechanism = at("mechanism", also=lambda value: _with_mechanism(state.study, index, value))

    def title_of(method: str) -> str:
        return method_title(state.study, method)

    def method_options() -> list[Option]:
        return [Option(each.label, title_of(each.label)) for each in state.study.methods]

    targets = editor.among(lambda: editor.used("predictor", "outcome", "item", "covariate", "input", "auxiliary"))
    variable = Picker(
        at("variable", also=partial(_for_the_undecided, state)),
        targets,
        editor.facts,
        empty=lambda: "Each item in turn" if _by_item(state) else "",
    )
    fields = Fields(
        Ask("Remove values of", variable, "The variable in which gaps are made."),
        explained("How", mechanism, MECHANISMS),
        Ask(
            "Shares to remove",
            Typed(at("rates"), PERCENTS, "10%, 30%, 50%"),
            "Of the people who are eligible. Each share is tried in turn.",
        ),
        where_field(
            editor,
            (*key, "where"),
            "Among",
            lambda: "The focal group" if _by_item(state) else "Everyone",
            lambda: (
                "To mimic a site that never measured it, choose that site and 100%."
                if state.study.data.site_column
                else "The people who are eligible to lose a value."
            ),
        ),
        _weights(editor, index),
        shares=(1, 1, 1, 1),
    )
    more = Expert(
        "Name and methods",
        Fields(
            Ask("Name", Typed(at("name"), TEXT, mechanism.get), "How the scenario appears in the results."),
            Ask(
                "Methods",
                Picker(at("methods").or_default(), method_options, many=True, empty="All", word=title_of),
                "From the Imputation page.",
            ),
        ),
        in_use=at("methods").get,
    )
    example = Says(lambda: _example(rows(), editor.value(*key).label, bool(state.study.synthesis)), "consequence")
    return entry_card(editor, key, f"Scenario {index + 1}", fields, example, more, spacing=6)
