"""The results of each comparison of two groups, as the tables, figures and sentences need them."""

from collections.abc import Iterable

from engine.report.cells import interval, narrowest
from engine.report.document import Cell
from engine.report.frames import Row, indexed, records
from engine.report.labels import Labels, imputed_once
from engine.results import Results
from engine.study.dif import Dif
from engine.tables.common import JointTestRow
from engine.tables.dif import AnchorRow, ComparisonRow, EffectRow, ImpactRow

LEVEL = 0.05
CANCELLING = 0.6  # below this share of its average size, the signed difference hides a change of direction


class ComparisonResults:
    def __init__(self, results: Results, labels: Labels, about: ComparisonRow) -> None:
        assert isinstance(results.study.analysis, Dif)
        self.results, self.labels, self.spec, self.about = results, labels, results.study.analysis, about
        self.group, variable = about["group"], labels.variable(about["variable"])
        self.short = labels.group(self.group)
        self.title = f"{variable}: {about['focal']} against {about['reference']}"
        self.by = f"{variable} ({about['focal']} against {about['reference']})"
        self.focal, self.reference = f"{variable} = {about['focal']}", f"{variable} = {about['reference']}"
        self.covariates = [labels.variable(name) for name in self.spec.covariates if name != about["variable"]]
        self.unimputed = [method.label for method in results.study.methods if not method.imputes]
        # The method that the summary speaks of: multiple imputation if there is any, and one imputation last.
        best = min(results.study.methods, key=lambda method: (imputed_once(method), not method.imputes))
        self.scenario, self.method = ("reference", "none") if results.study.amputations else ("observed", best.label)
        self.tests: dict[str, JointTestRow] = indexed(self.fitted(JointTestRow), "item")
        self.effects: dict[str, EffectRow] = indexed(self.fitted(EffectRow), "item")
        self.anchors: dict[str, AnchorRow] = indexed(self.rows(AnchorRow), "item")
        self.width = narrowest(self.rows(EffectRow))  # sets the decimals of every item's difference in score
        self.biased = self.largest_first(self.biased_under(self.method))
        # The final tests are adjusted over all items, and the search's over the anchors alone, so they can disagree.
        self.biased_anchors = [item for item in self.biased if not self.anchors[item]["allowed_for"]]

    def rows(self, row_type: type[Row], **where: object) -> list[Row]:
        return records(self.results, row_type, group=self.group, **where)

    def fitted(self, row_type: type[Row], method: str | None = None) -> list[Row]:
        """Rows from the data as they are, before any value was removed."""
        return self.rows(row_type, scenario=self.scenario, method=method or self.method)

    def difference(self, effect: EffectRow) -> Cell:
        return interval(effect["estimate"], effect["lower"], effect["upper"], width=self.width)

    def largest_first(self, items: Iterable[str]) -> list[str]:
        return sorted(items, key=lambda item: -abs(self.effects[item]["standardised"]))

    def biased_under(self, method: str) -> list[str]:
        return [row["item"] for row in self.fitted(JointTestRow, method) if row["p_adjusted"] < LEVEL]

    def direction(self, item: str) -> str:
        """For the focal group, at equal ability."""
        effect = self.effects[item]
        if abs(effect["estimate"]) < CANCELLING * effect["absolute"] or not effect["p"] < LEVEL:
            return "mixed"
        return "harder" if effect["standardised"] > 0 else "easier"

    def impact(self, method: str | None = None) -> list[ImpactRow]:
        """The groups' difference in ability, ignoring DIF and then allowing for it."""
        return [row for row in self.fitted(ImpactRow, method) if row["role"] == "group"]

    def reason(self, text: str) -> str:
        """A table's reason, for the middle of a sentence."""
        return self.labels.relabelled(text).rstrip(".")

    def numbered(self, stem: str) -> str:
        """Levels and column names need not be safe in a file's name, so comparisons are numbered."""
        groups = list(self.labels.comparisons)
        return f"{stem}-{groups.index(self.group) + 1}" if len(groups) > 1 else stem


def other_methods(found: list[ComparisonResults]) -> list[str]:
    """The methods beside the summary's, unless their results are the very same because nothing was missing."""
    if not found or found[0].scenario == "reference":
        return []

    def statistics(method: str) -> list[str]:
        return [f"{row['statistic']:.6g}" for comparison in found for row in comparison.fitted(JointTestRow, method)]

    labels = [method.label for method in found[0].results.study.methods]
    return [label for label in labels if statistics(label) != statistics(found[0].method)]
