"""How the estimates move if the missing values differ from what the imputations assume."""

from functools import partial
from typing import TYPE_CHECKING

from engine.arrays import Row
from engine.report import cells
from engine.report.cells import known
from engine.report.document import Chart, Drawing, Heading, Paragraph, Section, Table
from engine.report.figures.plots import ratio_ticks
from engine.report.figures.style import BLUE, GREY, RED, SKY, WIDTH, wrapped
from engine.report.frames import grouped, indexed, records
from engine.report.sections.model import Model
from engine.study.methods import Sensitivity
from engine.wording import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CAPTION = "The band is the 95% confidence interval. A shift of 0 means missing at random."


def shifted_text(model: Model, settings: Sensitivity) -> str:
    """the imputed values of BMI, where Sex is female"""
    variable, title = model.results.variables[settings.variable], model.labels.variable(settings.variable)
    text = f"the imputed values of {title}"
    if variable.kind == "ordinal":
        text = f"the log odds of a higher imputed level of {title}"
    elif variable.categorical:
        others = [level for at, level in enumerate(variable.levels) if at != variable.reference]
        text = f"the log odds of imputing {title} as {listed(others, 'or', most=4)}"
    return f"{text} where {model.labels.where(settings.where)}" if settings.where else text


def tipping_sentences(model: Model) -> list[tuple[str, bool]]:
    """Each verdict, and whether a tipping point lies in the range tried."""
    settings = model.results.study.sensitivity
    return [
        (
            f"In a sensitivity analysis of {model.contrast(row['term'])}{model.condition(row['term'])}, "
            f"{shifted_text(model, settings)} were shifted. {row['verdict']}",
            known(row["shift"]),
        )
        for row in records(model.results, "tipping")
        if settings and row["term"] in model.results.tables["terms"]["term"].tolist()
    ]


def sensitivity_section(model: Model) -> Section:
    title, settings = "Sensitivity to values missing not at random", model.results.study.sensitivity
    shifted = sorted(records(model.results, "sensitivity"), key=lambda row: row["shift"])
    by_term = {term: rows for term, rows in grouped(shifted, "term").items() if term in model.terms()}
    if not settings or not by_term:
        return Section(title, ())
    tipping = indexed(records(model.results, "tipping"), "term")
    chosen = next((term for term in tipping if term in by_term), next(iter(by_term)))
    method, axis = shifted[0]["method"], f"Shift in {shifted_text(model, settings)}"
    notes = model.labels.method_notes([method])
    views = {
        model.contrast(term): Drawing(partial(_draw, model, rows, tipping.get(term), axis), WIDTH, 3.1)
        for term, rows in by_term.items()
    }
    caption = f"Imputed by {model.labels.method(method)}. {_CAPTION}"
    chart = Chart(
        "sensitivity",
        "The estimate against the shift",
        " ".join([caption, *notes]),
        views,
        "Term",
        (model.contrast(chosen),),
    )
    rows = [cells.row([cells.exact(row["shift"]), model.cell(row), cells.p_value(row["p"])]) for row in by_term[chosen]]
    table = Table(
        "sensitivity",
        f"The estimate at each shift: {model.contrast(chosen)}",
        (Heading("Shift", "left"), Heading(model.scale.heading), Heading("p")),
        tuple(rows),
        (
            f"{axis}. {model.scale.key}",
            *notes,
            *dict.fromkeys(f"Not estimable: {row['reason']}" for row in by_term[chosen] if row["reason"]),
        ),
    )
    return Section(title, (*(Paragraph(text) for text, _ in tipping_sentences(model)), chart, table))


def _draw(model: Model, rows: list[Row], tipping: Row | None, axis: str, figure: "Figure") -> None:
    axes = figure.subplots()
    shifts, estimates, lower, upper = ([row[name] for row in rows] for name in ("shift", "estimate", "lower", "upper"))
    axes.fill_between(shifts, lower, upper, color=SKY, alpha=0.3, linewidth=0)
    axes.plot(shifts, estimates, color=BLUE, marker="o")
    axes.axhline(0, color=GREY, linewidth=0.8, linestyle="--")
    if tipping and known(tipping["shift"]):
        label = f"Tipping point, {cells.number(tipping['shift']).text}"
        axes.axvline(tipping["shift"], color=RED, linestyle=":", label=label)
        figure.legend(loc="outside upper center")
    axes.set(xlabel=wrapped(axis, 90), ylabel=model.panel().axis)
    if model.scale.ratio:
        ratio_ticks(axes.yaxis)
