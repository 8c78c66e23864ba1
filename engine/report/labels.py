"""What a reader sees in place of column names, terms and keys."""

from collections import Counter
from collections.abc import Iterable

from engine.cohort.variable import Variable
from engine.imputation.registry import descriptor
from engine.regression.terms import INTERCEPT
from engine.report.cells import capitalised, known
from engine.report.frames import indexed, records
from engine.results import Results
from engine.study.methods import IMPUTING, Imputing, Method
from engine.study.section import Where
from engine.study.study import Study
from engine.tables.dif import ComparisonRow
from engine.tables.regression import TermRow
from engine.wording import level_text, listed

MECHANISM_TITLES = {
    "random": "At random",
    "below_median": "Below the median",
    "above_median": "Above the median",
    "weighted": "Weighted",
}
EVERY = 10_000  # as the length of a list that must name them all
TEXTBOOK = "textbook MICE"  # the name that the wizard gives to MICE that is not compatible
TOO_NARROW = "† Imputed once: its intervals are too narrow and its p-values too small."

_SCENARIO_TITLES = {"observed": "Observed data", "reference": "Before removal", **MECHANISM_TITLES}
_ABBREVIATIONS = {"fcs", "pmm", "mar", "mnar", "mcar"}


def imputed_once(method: Method) -> bool:
    return isinstance(method, Imputing) and method.imputations == 1


def rate_text(rate: float) -> str:
    return f"{100 * rate:.4g}%"


def method_title(study: Study, label: str, within_sentence: bool = False) -> str:
    """A name that the user gave stays as it was typed."""
    if label == TEXTBOOK:
        return label if within_sentence else capitalised(label)
    if label in IMPUTING:
        title = descriptor(label).short
    elif label == "none" and not any(method.imputes for method in study.methods if method.label == label):
        title = study.analysis.UNIMPUTED_TITLE
    else:
        return _typed_name(label)
    return title.lower() if within_sentence and not title.isupper() else title


def _typed_name(name: str) -> str:
    return name.upper() if name in _ABBREVIATIONS else name


class Labels:
    def __init__(self, results: Results) -> None:
        self._study, self._variables, self._wordings = results.study, results.variables, results.wordings
        self._uses = Counter(variable.title for variable in results.variables.values())
        self._methods = {method.label: method for method in results.study.methods}
        self._once = [label for label, method in self._methods.items() if imputed_once(method)]
        self.terms: dict[str, TermRow] = indexed(records(results, TermRow), "term")
        self.comparisons = indexed(records(results, ComparisonRow), "group")
        self.reference_index = len(self._methods)  # the series of the data before removal

    def variable(self, name: str, level: str = "", part: str = "") -> str:
        """Gait speed; Gait speed: slow; Age, squared. Two variables with one label are told apart by name."""
        title = self._variables[name].title if name in self._variables else name
        if self._uses[title] > 1 and title != name:
            title += f" ({name})"
        if level:
            return f"{title}: {level}"
        return f"{title}, {part}" if part else title

    def variables(self, names: Iterable[str]) -> str:
        """Every one of them, parted by semicolons if a label holds a comma."""
        titles = [self.variable(name) for name in names]
        return "; ".join(titles) if any("," in title for title in titles) else listed(titles, most=EVERY)

    def term(self, term: str) -> str:
        if term == INTERCEPT:
            return "Intercept"
        if not (row := self.terms.get(term)):
            return self.variable(term)
        own = self.variable(row["variable"], row["level"], row["part"])
        return f"{own} × {self.variable(row['by'], row['by_level'], row['by_part'])}" if row["by"] else own

    def method(self, label: str, marked: bool = True, within_sentence: bool = False) -> str:
        """A single imputation is marked with the dagger that `method_notes` explains."""
        title = method_title(self._study, label, within_sentence)
        return f"{title} †" if marked and label in self._once else title

    def with_method(self, label: str, marked: bool = True) -> str:
        return f"with {self.method(label, marked, within_sentence=True)}"

    def method_notes(self, labels: Iterable[str]) -> tuple[str, ...]:
        """The footnote or caption that these methods' marks need."""
        return (TOO_NARROW,) if any(label in self._once for label in labels) else ()

    def method_index(self, label: str) -> int:
        """For `style.series`, so that a method looks the same in every figure."""
        return list(self._methods).index(label) if label in self._methods else self.reference_index

    def legend(self, methods: Iterable[str]) -> dict[int, str]:
        return {self.method_index(method): self.method(method) for method in methods}

    def scenario(self, name: str, rate: float | None = None) -> str:
        """Below the median, 30%"""
        title = _SCENARIO_TITLES.get(name) or _typed_name(name)
        return f"{title}, {rate_text(rate)}" if rate is not None and known(rate) else title

    def group(self, label: str) -> str:
        """A comparison of groups. It names its focal level where its variable has several."""
        row = self.comparisons.get(label)
        return (
            self.variable(row["variable"], row["focal"]) if row and label != row["variable"] else self.variable(label)
        )

    def relabelled(self, text: str) -> str:
        """A note or a reason, with labels in place of the variables and terms that it names."""
        return self._wordings[text].text(self.term) if text in self._wordings else text

    def where(self, where: Where) -> str:
        """Centre is Malmö or Lund"""
        clauses = []
        for name, typed in where.items():
            variable = self._variables.get(name, Variable(name, "nominal"))
            levels = [
                level_text(level) if (index := variable.level_index(level)) is None else variable.levels[index]
                for level in (typed if isinstance(typed, tuple) else (typed,))
            ]
            clauses.append(f"{self.variable(name)} is {listed(levels, 'or')}")
        return listed(clauses)
