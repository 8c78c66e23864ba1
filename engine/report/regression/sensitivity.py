"""How the estimates move if the missing values differ from what the imputations assume."""

from collections.abc import Iterator
from functools import partial

from engine.report import cells
from engine.report.document import Block, Chart, Drawing, Paragraph
from engine.report.figures.plots import ratio_ticks
from engine.report.figures.style import BLUE, GREY, RED, SKY, WIDTH, Figure, wrapped
from engine.report.frames import grouped, records
from engine.report.regression.contrasts import contrast_title
from engine.report.regression.model import Model
from engine.report.sections.methods import shifted_text
from engine.tables.regression import ContrastRow, SensitivityRow, TippingRow, contrast_name

_CAPTION = "The band is the 95% confidence interval. A shift of 0 means missing at random."
_AT_ZERO = "Zero may lie far outside the data, and this verdict need not hold for the effect at typical values."


def _titles(model: Model) -> dict[str, str]:
    """Of whatever a sensitivity analysis may follow."""
    contrasts = {contrast_name(row): contrast_title(model, row) for row in model.rows(ContrastRow)}
    return contrasts | {term: model.main_effect(term) for term in model.terms()}


def tipping_sentences(model: Model) -> Iterator[tuple[str, bool]]:
    """Each verdict, and whether it needs attention, as it does if a tipping point lies in the range tried."""
    for row in records(model.results, TippingRow):
        if (sensitivity := model.results.record.sensitivity) and (title := _titles(model).get(row["term"])):
            shifted = shifted_text(model.results, model.labels, sensitivity)
            opening = f"In a sensitivity analysis of {title}, {shifted} were shifted."
            if row["term"] in model.term_rows and model.holds_at_zero(row["term"]):
                yield f"{opening} {row['verdict']} {_AT_ZERO}", True
            else:
                yield f"{opening} {row['verdict']}", cells.known(row["shift"])


def sensitivity_blocks(model: Model) -> Iterator[Block]:
    if not (sensitivity := model.results.record.sensitivity):
        return
    shifted = sorted(records(model.results, SensitivityRow), key=lambda row: row["shift"])
    titles = _titles(model)
    by_term = {term: rows for term, rows in grouped(shifted, "term").items() if term in titles}
    if not by_term:
        return
    yield from (Paragraph(text) for text, _ in tipping_sentences(model))
    tipping = {row["term"]: row["shift"] for row in records(model.results, TippingRow)}
    chosen = next((term for term in tipping if term in by_term), next(iter(by_term)))
    method, axis = shifted[0]["method"], f"Shift in {shifted_text(model.results, model.labels, sensitivity)}"
    marks, contrast = model.labels.method_notes([method]), titles[chosen]
    views = {
        titles[term]: Drawing(partial(_draw, model, rows, tipping.get(term), axis), WIDTH, 3.1)
        for term, rows in by_term.items()
    }
    caption = cells.joined(f"Imputed by {model.labels.method(method)}.", _CAPTION, *marks)
    yield Chart("sensitivity", "The estimate against the shift", caption, views, "Term", (contrast,))
    rows = [cells.row([cells.exact(row["shift"]), model.cell(row), cells.p_value(row["p"])]) for row in by_term[chosen]]
    reasons = dict.fromkeys(f"Not estimable: {row['reason']}" for row in by_term[chosen] if row["reason"])
    title, headings = f"The estimate at each shift: {contrast}", ("Shift", model.heading, "p")
    yield cells.table("sensitivity", title, headings, rows, f"{axis}. {model.key}", *marks, *reasons)


def _draw(model: Model, rows: list[SensitivityRow], tipping: float | None, axis: str, figure: Figure) -> None:
    axes = figure.subplots()
    points = [(row["shift"], row["estimate"], row["lower"], row["upper"]) for row in rows]
    shifts, estimates, lower, upper = zip(*points, strict=True)
    axes.fill_between(shifts, lower, upper, color=SKY, alpha=0.3, linewidth=0)
    axes.plot(shifts, estimates, color=BLUE, marker="o")
    axes.axhline(0, color=GREY, linewidth=0.8, linestyle="--")
    if tipping is not None and cells.known(tipping):
        axes.axvline(tipping, color=RED, linestyle=":", label=f"Tipping point, {cells.number(tipping).text}")
        figure.legend(loc="outside upper center")
    axes.set(xlabel=wrapped(axis, 90), ylabel=model.panel().axis)
    if model.scale.ratio:
        ratio_ticks(axes.yaxis)
