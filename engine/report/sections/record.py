"""Every note, and all that is needed to repeat the run."""

from engine.arrays import Row
from engine.findings import Weight
from engine.report import cells
from engine.report.cells import known
from engine.report.document import Cell, Heading, Paragraph, Section, Table
from engine.report.figures.plots import view_name
from engine.report.frames import records
from engine.report.labels import Labels, rate_text
from engine.results import Results
from engine.study.file import study_text
from engine.wording import quoted

_SETTINGS_LETTERS = 90  # to a line


def note_place(row: Row, labels: Labels) -> str:
    """Where in the study a note arose; empty if it holds throughout."""
    scenario = "" if row["scenario"] in ("", "observed") else labels.scenario(row["scenario"])
    return view_name(
        scenario,
        rate_text(row["rate"]) if known(row["rate"]) else "",
        labels.method(row["method"], marked=False) if row["method"] and row["scenario"] != "reference" else "",
        labels.group(row["group"]),
        labels.variable(row["item"]),
    )


def placed_note(row: Row, labels: Labels) -> str:
    """A note as a sentence, after its place unless it names that itself."""
    named = quoted(row["group"].partition("=")[0]) in row["message"]
    place, message = note_place(row | {"group": ""} if named else row, labels), labels.relabelled(row["message"])
    return f"{place}: {message}" if place else message


def notes_section(results: Results, labels: Labels) -> Section:
    notes = records(results, "notes")
    if not notes:
        return Section("Notes", (Paragraph("Nothing was dropped, merged or repaired."),))
    columns = {Heading("Note", "left"): [Cell(labels.relabelled(row["message"])) for row in notes]}
    footnotes = []
    if any(places := [note_place(row, labels) for row in notes]):
        columns[Heading("Where", "left")] = list(map(Cell, places))
        footnotes += ["A note with no place holds throughout, or arose in several."] * (not all(places))
    if any(row["count"] > 1 for row in notes):
        columns[Heading("Times")] = [cells.count(row["count"]) for row in notes]
        footnotes.append("Times counts over methods, comparisons and repetitions.")
    lines, rows = list(zip(notes, zip(*columns.values(), strict=True), strict=True)), []
    for title, warnings in (("Needs attention", True), ("For the record", False)):
        if chosen := [cells.row(line) for row, line in lines if (row["weight"] == Weight.WARNING) == warnings]:
            rows += [cells.row([title], "group", len(columns)), *chosen]
    title, footnote = "Everything that was dropped, merged, repaired or not estimable", " ".join(footnotes)
    return Section("Notes", (Table("notes", title, tuple(columns), tuple(rows), (footnote,) if footnote else ()),))


def settings_section(results: Results) -> Section:
    provenance = results.provenance
    facts = [
        ("Seed", str(results.study.seed)),
        *provenance.versions.items(),
        *((f"SHA-256 of {name}", fingerprint) for name, fingerprint in provenance.fingerprints.items()),
        ("Finished", provenance.finished.replace("T", " ")),
        ("Running time", f"{provenance.seconds:,.1f} seconds"),
    ]
    headings = (Heading("What", "left"), Heading("Value", "left"))
    return Section(
        "Repeating this run",
        (
            Table("versions", "Seed, versions and fingerprints", headings, tuple(map(cells.row, facts))),
            Paragraph("These are the full settings. Saved as a .toml file beside the data, they run the study again."),
            Paragraph(_compact(study_text(results.study)), "code"),
        ),
    )


def _compact(toml: str) -> str:
    """A list's entries, which are written one to a line, share lines."""
    lines: list[str] = []
    for line in filter(None, toml.split("\n")):
        if line == "]":
            lines[-1] = lines[-1].removesuffix(",") + line
        elif line.startswith(" ") and len(lines[-1]) + len(line) <= _SETTINGS_LETTERS:
            lines[-1] += " " * (not lines[-1].endswith("[")) + line.lstrip()
        else:
            lines.append(line)
    return "\n".join(lines)
