"""The model's path diagram."""

from functools import partial
from typing import TYPE_CHECKING

from engine.report.dif.comparisons import ComparisonResults
from engine.report.document import Chart, Drawing
from engine.report.figures.style import BLUE, GREY, INK, PALE, RED, SMALL, WIDTH, Axes, Figure, wrapped
from engine.wording import counted

if TYPE_CHECKING:
    from matplotlib.patches import Patch

MOST_BOXES = 12
ITEMS_AT, ITEM_WIDTH = 5.35, 2.1  # inches
Place = tuple[float, float]


def path_diagram(found: list[ComparisonResults]) -> Chart:
    views = {comparison.title if len(found) > 1 else "": _drawing(comparison) for comparison in found}
    caption = (
        "Ability is not observed; the items measure it (λ). The groups may really differ in ability (γ). Bias is a "
        "direct path from the group to an item (δ, dashed), drawn here for the items that are allowed to differ; in an "
        "item’s own test, that item has one too."
    )
    return Chart("dif-model", "The MIMIC model", caption, views, "Comparison", (next(iter(views)),))


def _drawing(comparison: ComparisonResults) -> Drawing:
    name = comparison.labels.variable
    biased = [name(item) for item, row in comparison.anchors.items() if row["allowed_for"]]
    anchors = [name(item) for item, row in comparison.anchors.items() if not row["allowed_for"]]
    direct = _boxes(biased, MOST_BOXES // 2) or ["The item being tested"]
    plain = _boxes(anchors, MOST_BOXES - len(direct))
    causes = [wrapped(comparison.focal, 22)]
    if covariates := comparison.covariates:
        causes.append("\n".join(wrapped(text, 22) for text in _boxes(covariates, 5, "covariate")))
    texts = [wrapped(text, 32) for text in (*direct, *plain)]
    height = max(sum(map(_height, texts)) + 0.07 * len(texts), 2 * max(map(_height, causes)) + 1.2)
    return Drawing(partial(_draw, causes, texts, len(direct), height), WIDTH, height)


def _boxes(names: list[str], most: int, noun: str = "item") -> list[str]:
    return names if len(names) <= most else [*names[: most - 1], counted(len(names) - most + 1, f"more {noun}")]


def _height(text: str) -> float:
    return 0.21 + 0.125 * text.count("\n")


def _draw(causes: list[str], items: list[str], biased: int, height: float, figure: Figure) -> None:
    from matplotlib.patches import Ellipse

    figure.set_layout_engine(None)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    axes.set_axis_off()
    centre = (2.8, height * 0.62)
    ability = axes.add_patch(Ellipse(centre, 1.05, 0.65, facecolor=PALE, edgecolor=BLUE, zorder=2))
    axes.text(*centre, "Ability θ", ha="center", va="center", zorder=3)
    group = (0.82, 0.15 + _height(causes[0]) / 2)
    places = [group, (0.82, height - 0.15 - _height(causes[-1]) / 2)]
    boxes = [_box(axes, place, text, 1.55, INK, 0.1) for place, text in zip(places, causes, strict=False)]
    for place, box, letter in zip(places, boxes, "γβ", strict=False):
        _arrow(axes, place, centre, box, ability, INK, letter)
    gap, top = (height - sum(map(_height, items))) / len(items), 0.0
    for index, text in enumerate(items):
        middle = top + (gap + _height(text)) / 2
        edge = (ITEMS_AT - ITEM_WIDTH / 2, middle)
        _box(axes, (ITEMS_AT, middle), text, ITEM_WIDTH, RED if index < biased else GREY)
        _arrow(axes, centre, edge, ability, None, GREY, "λ" if index == len(items) - 1 else "")
        if index < biased:
            _arrow(axes, group, (edge[0], middle - 0.06), boxes[0], None, RED, "δ" if index == 0 else "")
        top += gap + _height(text)


def _box(axes: Axes, centre: Place, text: str, width: float, colour: str, padding: float = 0) -> "Patch":
    from matplotlib.patches import Rectangle

    height = _height(text) + padding
    corner = (centre[0] - width / 2, centre[1] - height / 2)
    axes.text(*centre, text, ha="center", va="center", size=SMALL, zorder=3)
    return axes.add_patch(Rectangle(corner, width, height, facecolor="white", edgecolor=colour, lw=0.8, zorder=2))


def _arrow(
    axes: Axes, start: Place, end: Place, source: "Patch", target: "Patch | None", colour: str, letter: str
) -> None:
    from matplotlib.patches import FancyArrowPatch

    arrow = FancyArrowPatch(start, end, patchA=source, patchB=target, shrinkA=0, shrinkB=1, arrowstyle="-|>")
    arrow.set(mutation_scale=8, color=colour, linewidth=0.8, linestyle="--" if colour == RED else "-")
    axes.add_patch(arrow)
    if letter:
        middle = [(first + last) / 2 for first, last in zip(start, end, strict=True)]
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
        axes.text(middle[0], middle[1], letter, ha="center", va="center", size=10, color=colour, bbox=backing)
