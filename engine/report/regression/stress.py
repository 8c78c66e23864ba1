"""A regression's stress test, term by term."""

from collections.abc import Iterator

import pandas as pd

from engine.report import cells
from engine.report.document import Block, Chart
from engine.report.figures.interval_plot import PlotRow, interval_views
from engine.report.figures.plots import chart_of
from engine.report.frames import distinct, grouped, rows_of
from engine.report.regression.model import Model
from engine.report.sections.measures import measures
from engine.report.sections.stress import StressTest
from engine.tables.common import EstimateRow


def stress_findings(model: Model, stress: StressTest) -> Iterator[str]:
    for term in model.leading_terms[:1]:
        contrast = model.main_effect(term)
        for row in model.rows(EstimateRow, term=term):
            yield f"Before removal, the {model.scale.name} for {contrast}, is {model.phrase(row)}."
        measured = [row for row in measures(model.results, "term") if row["term"] == term]
        yield from stress.findings(measured, f"the {model.own_scale} for {contrast},")


def stress_blocks(model: Model, stress: StressTest) -> Iterator[Block]:
    by_term = [row for row in measures(model.results, "term") if row["term"] in model.terms()]
    errors = dict(list(stress.errors().groupby("term", sort=False)))
    subsets = {model.contrast(term): (rows, errors[term]) for term, rows in grouped(by_term, "term").items()}
    leading = [model.contrast(term) for term in model.leading_terms]
    # Terms have units of their own, so a median over all of them would mean nothing.
    for term in model.leading_terms[:1]:
        yield stress.overall_table([row for row in by_term if row["term"] == term], model.contrast(term))
    yield stress.place_table(by_term, "term", model.labels.term)
    yield _reference_chart(model, stress, {term: errors[term] for term in distinct(by_term, "term")}, leading)
    yield from stress.method_charts(subsets, leading[:1], "Term")


def _reference_chart(model: Model, stress: StressTest, terms: dict[str, pd.DataFrame], printed: list[str]) -> Chart:
    labels, views, limits = model.labels, {}, ["estimate", "lower", "upper"]
    names = {labels.reference_index: labels.scenario("reference")} | labels.legend(stress.methods)
    for term, estimates in terms.items():
        (reference,) = model.rows(EstimateRow, term=term)
        rows = [PlotRow(labels.scenario("reference"), [model.point({**reference, "method": ""})], bold=True)]
        medians = estimates.groupby(["scenario", "rate", "method", "term"], sort=False)[limits].median().reset_index()
        for scenario, members in grouped(rows_of(medians), "scenario", "rate").items():
            rows.append(PlotRow(labels.scenario(*scenario), [model.point(row) for row in members]))
        panel = model.panel(reference["estimate"] if cells.known(reference["estimate"]) else None)
        views[model.contrast(term)] = interval_views(rows, [panel], names)
    caption = cells.joined(
        "The dashed line is the estimate before removal.",
        "Estimates and limits are medians over the repetitions." if model.results.record.repetitions > 1 else "",
        *stress.marks,
    )
    return chart_of("estimates-and-reference", "Estimates beside their reference", caption, views, "Term", printed)
