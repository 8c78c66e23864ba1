import math

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text

from engine.report.document import Chart
from engine.report.figures.cell_map import cell_map_views
from engine.report.figures.interval_plot import Panel, PlotRow, Point, interval_views
from engine.report.figures.render import laid_out
from engine.report.figures.style import TALLEST, WIDTH, series
from tests.report import runs

LONG = "Wide Words Of A Very Long Label " * 5


def shown_texts(drawing):
    """Lay the drawing out, and check at the resolution of print that no text leaves the figure."""
    assert drawing.width <= WIDTH
    assert drawing.height <= TALLEST
    figure = laid_out(drawing)
    figure.set_dpi(300)
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.findobj(Text))]
    for axes in figure.axes:
        texts += [*axes.texts, axes.xaxis.label, axes.yaxis.label]
    bounds = figure.get_tightbbox()
    assert min(bounds.x0, bounds.y0, drawing.width - bounds.x1, drawing.height - bounds.y1) > -0.01
    assert all(axes.get_position().width * drawing.width > 0.8 for axes in figure.axes)
    return [" ".join(text.get_text().split()) for text in texts]


@pytest.mark.parametrize("task", runs.TASKS)
def test_every_chart_of_every_task_draws_inside_its_page(task):
    for chart in runs.charts(runs.report_of(task())):
        assert chart.printed_views
        shown_texts(next(iter(chart.printed_views.values())))


def test_many_rows_and_series_are_shared_out_over_pages():
    names = {at: f"Method {at} {LONG[: 20 * at]}" for at in range(6)}
    rows = [
        PlotRow(f"Term {row} {LONG * (row % 2)}", [Point(0.1, -1, 2, at, text="1.11 (0.37, 7.39)") for at in names])
        for row in range(60)
    ]
    views = list(interval_views(rows, [Panel("Odds ratio", ratio=True)], names).values())
    assert [row for view in views for row in view.draw.args[0]] == rows
    assert max(view.height for view in views) <= TALLEST
    assert f"Term 1 {LONG.strip()}" in shown_texts(views[0])


def test_a_map_of_many_sites_keeps_every_cell():
    shares = np.random.default_rng(1).random((40, 36))
    views = cell_map_views([LONG[: 3 * at + 1] for at in range(40)], [LONG[: at + 1] for at in range(36)], shares, "")
    assert sorted(share for view in views.values() for share in view.draw.args[2].flat) == sorted(shares.flat)
    shown_texts(list(views.values())[-1])


@pytest.mark.parametrize("limits", [(0.998, 1.004), (0.4, 1.2), (0.2, 14), (1e-9, 1e7)])
def test_ticks_of_ratios_stand_at_their_logarithms(limits):
    point = Point(0, *map(math.log, limits))
    (axes,) = laid_out(interval_views([PlotRow("a", [point])], [Panel("", ratio=True)], {})[""]).axes
    assert 3 <= len(axes.get_xticks()) <= 8
    assert [float(label.get_text()) for label in axes.get_xticklabels()] == pytest.approx(np.exp(axes.get_xticks()))


def test_series_differ_without_colour():
    looks = [series(at) for at in range(8)]
    assert len({look.marker for look in looks}) == 8
    greys = [np.dot(to_rgb(look.colour), [0.299, 0.587, 0.114]) for look in looks[:5]]
    assert np.abs(np.diff(greys)).min() > 0.15


def test_the_forest_plot_shows_each_site_and_says_which_has_no_estimate():
    results = runs.across_sites()
    texts = shown_texts(runs.named(results, "forest", Chart).views["bmi, per unit"])
    assert {"North", "South", "Tiny", "West (imputed)", "Random effects", "Not estimable"} <= set(texts)
    assert runs.line(runs.named(results, "regression"), "bmi")[1] in texts


def test_boxes_of_errors_agree_with_the_summary_table():
    results = runs.item_stress_test()
    texts = shown_texts(runs.named(results, "errors-by-method", Chart).views["all groups"])
    assert runs.line(runs.named(results, "errors"), "Hot deck")[1] in texts


def test_a_vast_interval_does_not_squash_the_others():
    rows = [PlotRow("a", [Point(0.5, 0.5 - margin, 0.5 + margin)]) for margin in (0.2, 0.3, 14)]
    (axes,) = laid_out(interval_views(rows, [Panel("", ratio=True)], {})[""]).axes
    assert -3 < axes.get_xlim()[0] < axes.get_xlim()[1] < 4


def test_a_curve_is_drawn_through_no_effect_at_the_median():
    columns = runs.cohort(gaps=())
    results = runs.run(columns, analysis=runs.logistic("age", squares=["age"]), methods=[runs.NONE])
    (drawing,) = runs.named(results, "curves", Chart).views.values()
    assert "Odds ratio (95% CI)" in shown_texts(drawing)
    ages, effects = laid_out(drawing).axes[0].lines[0].get_data()
    assert np.interp(np.median(columns["age"]), ages, effects) == 0
    assert effects[0] < 0 < effects[-1]


def test_each_printed_view_has_a_number_of_its_own():
    chart = Chart("forest", "Forest plot", "", dict.fromkeys("abc"), printed=("b", "c"), number=3)
    assert chart.view_title("c") == "Figure 3.2. Forest plot – c"
