"""Every note, and all that is needed to repeat the run."""

from collections.abc import Iterator

from engine.findings import Names, Weight
from engine.report import cells
from engine.report.document import Block, Cell, Heading, Paragraph
from engine.report.figures.plots import view_name
from engine.report.frames import records
from engine.report.labels import Labels, rate_text
from engine.results import Results
from engine.study.file import study_text
from engine.tables.common import NoteRow

_SETTINGS_LETTERS = 90  # to a line


def _place(row: NoteRow, labels: Labels) -> str:
    """Where in the study a note arose; empty if it holds throughout."""
    scenario = "" if row["scenario"] in ("", "observed") else labels.scenario(row["scenario"])
    return view_name(
        scenario,
        rate_text(row["rate"]) if cells.known(row["rate"]) else "",
        labels.method(row["method"], marked=False) if row["method"] and row["scenario"] != "reference" else "",
        labels.group(row["group"]),
        labels.variable(row["item"]),
    )


def placed_note(results: Results, labels: Labels, row: NoteRow) -> str:
    """A note as a sentence, after its place. A comparison that it names itself is not repeated."""
    wording, comparison = results.wordings.get(row["message"]), labels.comparisons.get(row["group"])
    if wording and comparison:
        named = [name for each in wording.arguments.values() if isinstance(each, Names) for name in each.names]
        row = {**row, "group": ""} if comparison["variable"] in named else row
    place, message = _place(row, labels), labels.relabelled(row["message"])
    return f"{place}: {message}" if place else message


def notes_block(results: Results, labels: Labels) -> Block:
    notes = records(results, NoteRow)
    if not notes:
        return Paragraph("Nothing was dropped, merged or repaired.")
    columns = {Heading("Note", "left"): [Cell(labels.relabelled(row["message"])) for row in notes]}
    footnotes = []
    if any(places := [_place(row, labels) for row in notes]):
        columns[Heading("Where", "left")] = list(map(Cell, places))
        if not all(places):
            footnotes.append("A note with no place holds throughout, or arose in several.")
    if any(row["count"] > 1 for row in notes):
        columns[Heading("Times")] = [cells.count(row["count"]) for row in notes]
        footnotes.append("Times counts over methods, comparisons and repetitions.")
    lines, rows = list(zip(notes, zip(*columns.values(), strict=True), strict=True)), []
    for title, warnings in (("Needs attention", True), ("For the record", False)):
        if chosen := [cells.row(line) for row, line in lines if (row["weight"] == Weight.WARNING) == warnings]:
            rows += [cells.row([title], "group"), *chosen]
    title = "Everything that was dropped, merged, repaired or not estimable"
    return cells.table("notes", title, columns, rows, " ".join(footnotes))


def settings_blocks(results: Results) -> Iterator[Block]:
    provenance = results.provenance
    facts = [
        ("Seed", str(results.study.seed)),
        *provenance.versions.items(),
        *((f"SHA-256 of {name}", fingerprint) for name, fingerprint in provenance.fingerprints.items()),
        ("Finished", provenance.finished.replace("T", " ")),
        ("Running time", f"{provenance.seconds:,.1f} seconds"),
    ]
    headings = ("What", Heading("Value", "left"))
    yield cells.table("versions", "Seed, versions and fingerprints", headings, map(cells.row, facts))
    yield Paragraph("These are the full settings. Saved as a .toml file beside the data, they run the study again.")
    if provenance.earlier_settings:
        yield Paragraph(f"Only Lacuna {provenance.versions['Lacuna']} gives the same imputed or simulated numbers.")
    yield Paragraph(_compact(provenance.earlier_settings or study_text(results.study)), "code")


def _compact(toml: str) -> str:
    """A list's entries, which are written one to a line, share lines."""
    lines: list[str] = []
    for line in filter(None, toml.split("\n")):
        if line == "]":
            lines[-1] = lines[-1].removesuffix(",") + line
        elif line.startswith(" ") and len(lines[-1]) + len(line) <= _SETTINGS_LETTERS:
            lines[-1] += line.lstrip() if lines[-1].endswith("[") else f" {line.lstrip()}"
        else:
            lines.append(line)
    return "\n".join(lines)
