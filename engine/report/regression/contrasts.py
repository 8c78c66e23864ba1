"""Effects along a curve and within the levels of an interaction, which the coefficients do not show."""

from collections.abc import Iterator
from functools import partial

from engine.report import cells
from engine.report.document import Block, Chart, Table
from engine.report.figures.plots import (
    paged,
    panel_grid,
    series_key,
    view_name,
)
from engine.report.figures.style import GREY, Axes, series
from engine.report.frames import distinct, grouped, indexed
from engine.report.regression.model import Model
from engine.tables.regression import ContrastRow
from engine.wording import listed

TABULATED = (5, 25, 75, 95)  # percentiles
_QUARTILES = ("lower quartile", "median", "upper quartile")
_TYPICAL = "A further interacting predictor, if not named, is at its reference level or median."


def by_contrast(rows: list[ContrastRow]) -> list[list[ContrastRow]]:
    """Each contrast's rows, one for each method."""
    return list(grouped(rows, "term", "by", "by_level", "percentile").values())


def contrast_title(model: Model, row: ContrastRow) -> str:
    """Smoking, yes vs no, where Sex is male; Age, 70 (75th percentile) vs 55 (median)"""
    where = f", where {_place(model, row)}" if row["by"] else ""
    if row["role"] != "curve":
        return model.contrast(row["term"]) + where
    return f"{model.labels.variable(row['variable'])}, {_point(row)} vs {_value(row['reference'])} (median){where}"


def _point(row: ContrastRow) -> str:
    return f"{_value(row['value'])} ({row['percentile']:.0f}th percentile)"


def _place(model: Model, row: ContrastRow) -> str:
    place = f"{model.labels.variable(row['by'])} is {row['by_level']}"
    if row["by"] in model.record.references:
        return place
    if row["role"] == "level":
        return f"{place} (its median)"
    values = sorted(distinct(model.rows(ContrastRow, variable=row["variable"], by=row["by"]), "by_level"), key=float)
    if len(values) != len(_QUARTILES):  # some coincide
        return place
    return f"{place} (its {_QUARTILES[values.index(row['by_level'])]})"


def contrast_kinds(model: Model) -> list[str]:
    numeric = [{*pair}.isdisjoint(model.record.references) for pair in model.record.interactions]
    kinds = {
        "along curves": bool(model.curves),
        "within subgroups": not all(numeric),
        "at the quartiles of an interacting predictor": any(numeric),
    }
    return [kind for kind, present in kinds.items() if present]


def _value(value: float) -> str:
    return cells.exact(round(value, cells.decimals_for(value, least=0, digits=4))).text


def contrast_blocks(model: Model) -> Iterator[Block]:
    rows = model.rows(ContrastRow)
    yield _table(model, rows)
    if model.scenario == "observed":
        yield _chart(model, [row for row in rows if row["role"] == "curve" and cells.known(row["estimate"])])


def _table(model: Model, contrasts: list[ContrastRow]) -> Table:
    methods, rows = distinct(contrasts, "method"), []
    shown = [row for row in contrasts if row["role"] != "curve" or row["percentile"] in TABULATED]
    for same in by_contrast(shown):
        first, found, width = same[0], indexed(same, "method"), cells.narrowest(same, model.scale.ratio)
        name, title = _row_titles(model, first)
        rows.append(cells.row([name, *(model.cell(found.get(method), width) for method in methods)], under=title))
    footnotes = [f"{model.key} Outcome: {model.outcome}. These follow from the one model above."]
    if len(model.record.interactions) > 1:
        footnotes.append(_TYPICAL)
    if model.record.sites:
        footnotes.append("Each effect was estimated at each site and then combined.")
    footnotes += model.labels.method_notes(methods)
    footnotes += [f"Not estimable: {model.labels.relabelled(reason)}" for reason in distinct(shown, "reason") if reason]
    headings = cells.spanning(map(model.method, methods), [model.heading])
    title = f"Effects {listed(contrast_kinds(model))}"
    return cells.table("contrasts", title, ["Predictor", *headings], rows, *footnotes)


def _row_titles(model: Model, row: ContrastRow) -> tuple[str, str]:
    """Its own, and that of its group."""
    if row["role"] != "curve":
        return f"Where {_place(model, row)}", model.contrast(row["term"])
    where = f", where {_place(model, row)}" if row["by"] else ""
    group = f"{model.labels.variable(row['variable'])}, vs its median of {_value(row['reference'])}{where}"
    return _point(row), group


def _chart(model: Model, points: list[ContrastRow]) -> Chart:
    labels, methods, views = model.labels, distinct(points, "method"), {}
    key, ratio = series_key(labels.legend(methods)), model.scale.ratio
    for (variable, by), members in grouped(points, "variable", "by").items():
        title = labels.variable(variable) + (f" by {labels.variable(by)}" if by else "")
        for part, curves in paged(list(grouped(members, "by_level").values()), 6).items():
            panels = [(_place(model, rows[0]) if by else "", partial(_draw, model, rows)) for rows in curves]
            titles = labels.variable(variable), model.panel().axis
            views[view_name(title, part)] = panel_grid(panels, 2, 2, key, titles, "ratios" if ratio else "shared")
    caption = (
        f"The {model.scale.name} against the predictor’s median, from its 5th to its 95th percentile, adjusted for the "
        "other predictors. Bands are 95% confidence intervals."
    )
    return Chart("curves", "Fitted curve", cells.joined(caption, *labels.method_notes(methods)), views, "Predictor")


def _draw(model: Model, rows: list[ContrastRow], axes: Axes) -> None:
    for method, own in grouped(rows, "method").items():
        points = {(row["value"], row["estimate"], row["lower"], row["upper"]) for row in own}
        values, estimates, lower, upper = zip(*sorted(points | {(rows[0]["reference"], 0, 0, 0)}), strict=True)
        look = series(model.labels.method_index(method))
        axes.fill_between(values, lower, upper, color=look.colour, alpha=0.15, linewidth=0)
        axes.plot(values, estimates, markevery=[-1], **look.keywords)
    axes.locator_params(axis="x", nbins=7)
    axes.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
