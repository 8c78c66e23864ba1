"""Tables of what the tests rest on: anchors, loadings, categories, and whether one factor is enough."""

from engine.report import cells
from engine.report.dif.comparisons import ComparisonResults
from engine.report.dif.diagram import path_diagram
from engine.report.document import Block, Cell, Heading, Paragraph, Table
from engine.report.frames import grouped, indexed
from engine.report.labels import EVERY
from engine.tables.dif import CategoryRow, DependenceRow, LoadingRow
from engine.wording import listed

ANCHOR_RULES = {
    "purified": ("Released, in order", "Each p is adjusted, and is that of the round in which the item was released."),
    "others": ("Found to be biased", "In its own test, each item had all the others as anchors."),
    "listed": ("Free to differ", "The anchors were chosen by the analyst."),
}


def model_blocks(found: list[ComparisonResults]) -> list[Block]:
    tables = _anchors_table(found), _one_factor(found), _loadings_table(found), *map(_categories_table, found)
    return [path_diagram(found), *tables]


def _anchors_table(found: list[ComparisonResults]) -> Table:
    anchors = found[0].spec.anchors
    freed, note = ANCHOR_RULES[anchors if isinstance(anchors, str) else "listed"]
    rows = [cells.row([comparison.title, _freed(comparison), _kept(comparison)]) for comparison in found]
    headings = tuple(Heading(text, "left") for text in ("Comparison", freed, "Anchors"))
    if any(comparison.biased_anchors for comparison in found):
        note += " An anchor can still show bias in its final test, which is adjusted over all items."
    return cells.table("dif-anchors", "Anchors: the items taken to be free of bias", headings, rows, note)


def _freed(comparison: ComparisonResults) -> str:
    rows = [row for row in comparison.anchors.values() if row["allowed_for"]]
    texts = []
    for row in sorted(rows, key=lambda row: row["order"] if cells.known(row["order"]) else 0):
        order = f"{row['order']:.0f}. " if cells.known(row["order"]) else ""
        p = cells.p_text(row["p_adjusted"]).replace(" ", "\xa0") if cells.known(row["p_adjusted"]) else ""
        texts.append(order + comparison.labels.variable(row["item"]) + (f" ({p})" if p else ""))
    return "\n".join(texts) or "None"


def _kept(comparison: ComparisonResults) -> str:
    kept = [
        comparison.labels.variable(item) + (" (not testable)" if row["reason"] else "")
        for item, row in comparison.anchors.items()
        if not row["allowed_for"]
    ]
    return ("Unverified: " if comparison.about["unverified"] else "") + ", ".join(kept)


def _loadings_table(found: list[ComparisonResults]) -> Table:
    spec = found[0].spec
    loadings = [indexed(comparison.rows(LoadingRow), "item") for comparison in found]
    rows = [
        cells.row([_item_name(found[0], item), *(cell for own in loadings for cell in _loading_cells(own.get(item)))])
        for item in spec.items
    ]
    headings = cells.spanning((comparison.short for comparison in found), ("Loading (SE)", "Std."))
    note = (
        f"Loadings are on the {spec.link} scale, from the observed answers. Std.: standardised, as the correlation of "
        f"ability with the continuous response behind the item."
    )
    return cells.table("dif-loadings", "Loadings", ["Item", *headings], rows, note)


def _item_name(comparison: ComparisonResults, item: str) -> str:
    return comparison.labels.variable(item) + (" (reversed)" if item in comparison.spec.reversed else "")


def _loading_cells(row: LoadingRow | None) -> list[Cell]:
    if row is None or not cells.known(row["loading"]):
        return [cells.NOT_ESTIMABLE, cells.ABSENT]
    return [cells.with_error(row["loading"], row["se"], 2), cells.number(row["standardised"], 2)]


def _categories_table(comparison: ComparisonResults) -> Table:
    by_item = grouped(comparison.rows(CategoryRow), "item")
    most, rows = max(map(len, by_item.values())), []
    for item, own in by_item.items():
        shown = (f"{row['scores']}\n({row['reference']:,.0f} / {row['focal']:,.0f})" for row in own)
        rows.append(cells.row([_item_name(comparison, item), *shown]))
    headings = [Heading(str(number + 1), spanner="Category") for number in range(most)]
    note = (
        f"Each cell gives the scores in the category, then the numbers of people with {comparison.reference} / "
        f"{comparison.focal}."
    )
    title = f"Categories made from each score, by {comparison.by}"
    return cells.table(comparison.numbered("dif-categories"), title, ["Item", *headings], rows, note)


def _one_factor(found: list[ComparisonResults]) -> Block:
    rows = []
    for comparison in found:
        for members in grouped(comparison.rows(DependenceRow), "set").values():
            names, first = listed((comparison.labels.variable(row["item"]) for row in members), most=EVERY), members[0]
            shown = [cells.number(x, 2) for x in (first["within"], first["between"], first["residual"], first["tilt"])]
            rows.append(cells.row([names, *shown, "Strong" if first["strong"] else "Minor"], under=comparison.title))
    if not any(comparison.about["checked"] for comparison in found):
        return Paragraph("With three items it cannot be checked whether one factor is enough: any three fit one.")
    if not rows:
        return Paragraph("One factor appears to be enough: no set of items was clearly correlated at equal ability.")
    correlations = cells.spanning(["Mean correlation"], ("Within", "With others", "At equal ability"))
    headings: list[Heading | str] = ["Items", *correlations, "Pull on loadings", Heading("Dependence", "left")]
    note = (
        "Latent correlations within groups. The pull is how far the set raises its own standardised loadings. A minor "
        "set leaves the meaning of ability much as it is; a strong one can make the other items look biased."
    )
    return cells.table("dif-one-factor", "Is one factor enough? Items with more in common", headings, rows, note)
