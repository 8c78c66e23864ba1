"""The results of each comparison of two groups, as the tables, figures and sentences need them."""

from dataclasses import dataclass
from functools import cached_property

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


@dataclass(frozen=True)
class ComparisonResults:
    results: Results
    labels: Labels
    spec: Dif
    about: ComparisonRow

    @property
    def group(self) -> str:
        return self.about["group"]

    @property
    def variable(self) -> str:
        return self.labels.variable(self.about["variable"])

    @property
    def title(self) -> str:
        return f"{self.variable}: {self.about['focal']} against {self.about['reference']}"

    @property
    def by(self) -> str:
        return f"{self.variable} ({self.about['focal']} against {self.about['reference']})"

    @property
    def short(self) -> str:
        return self.labels.group(self.group)

    @property
    def focal(self) -> str:
        return f"{self.variable} = {self.about['focal']}"

    @property
    def reference(self) -> str:
        return f"{self.variable} = {self.about['reference']}"

    @property
    def covariates(self) -> list[str]:
        return [self.labels.variable(name) for name in self.spec.covariates if name != self.about["variable"]]

    @property
    def scenario(self) -> str:
        return "reference" if self.results.study.amputations else "observed"

    @property
    def method(self) -> str:
        """The method that the summary speaks of: multiple imputation if there is any, and one imputation last."""
        if self.results.study.amputations:
            return "none"
        return min(self.results.study.methods, key=lambda m: (imputed_once(m), not m.imputes)).label

    def rows(self, row_type: type[Row], **where: object) -> list[Row]:
        return records(self.results, row_type, group=self.group, **where)

    def fitted(self, row_type: type[Row], method: str | None = None) -> list[Row]:
        """Rows from the data as they are, before any value was removed."""
        return self.rows(row_type, scenario=self.scenario, method=method or self.method)

    @cached_property
    def tests(self) -> dict[str, JointTestRow]:
        return indexed(self.fitted(JointTestRow), "item")

    @cached_property
    def effects(self) -> dict[str, EffectRow]:
        return indexed(self.fitted(EffectRow), "item")

    @cached_property
    def width(self) -> float:
        """Of the narrowest interval of an item's difference in score, which sets the decimals of them all."""
        return narrowest(self.rows(EffectRow))

    def difference(self, effect: EffectRow) -> Cell:
        return interval(effect["estimate"], effect["lower"], effect["upper"], width=self.width)

    @cached_property
    def anchors(self) -> dict[str, AnchorRow]:
        return indexed(self.rows(AnchorRow), "item")

    @cached_property
    def biased(self) -> list[str]:
        """The largest first."""
        return sorted(self.biased_under(self.method), key=lambda item: -abs(self.effects[item]["standardised"]))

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
        groups = [row["group"] for row in records(self.results, ComparisonRow)]
        return f"{stem}-{groups.index(self.group) + 1}" if len(groups) > 1 else stem


def comparisons(results: Results) -> list[ComparisonResults]:
    spec, labels = results.study.analysis, Labels(results)
    assert isinstance(spec, Dif)
    return [ComparisonResults(results, labels, spec, about) for about in records(results, ComparisonRow)]


def other_methods(found: list[ComparisonResults]) -> list[str]:
    """The methods beside the summary's, unless their results are the very same because nothing was missing."""
    first = found[0]
    if first.results.study.amputations:
        return []

    def statistics(method: str) -> list[str]:
        return [f"{row['statistic']:.6g}" for comparison in found for row in comparison.fitted(JointTestRow, method)]

    labels = [method.label for method in first.results.study.methods]
    return [label for label in labels if statistics(label) != statistics(first.method)]
