"""What the steps of a chain share: the cells to fill, and the columns that can predict them."""

from abc import ABC, abstractmethod
from collections import defaultdict

import numpy as np

from engine.arrays import Floats, Integers
from engine.findings import Log, Message, named
from engine.imputation import messages
from engine.imputation.chained.design import Design
from engine.imputation.chained.plan import Target
from engine.models.rank import independent
from engine.record.imputation import ImputationRecord, VariableModel
from engine.sample.completed import Completed, Draws

# Weak normal priors on coefficients, as precisions: in log odds, or in residual SDs. A standardised predictor or an
# indicator has a prior SD of 3.2, and a site's departure from the mean of the sites has one of 2.
INTERCEPT_PRECISION, PREDICTOR_PRECISION, SITE_PRECISION = 0.01, 0.1, 0.25
COLLINEAR = 1e-8
MOST_PARAMETERS = 1500


class Dropped:
    """Predictors left out of models, gathered so that each gets one note."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.models: dict[tuple[str, Message], dict[str, None]] = defaultdict(dict)
        # Complete columns that repeat each other are found once, not for every model.
        sample = design.sample
        complete = [name for name in design.codings if name != sample.site and not sample.missing(name).any()]
        columns = np.concatenate([[0], design.columns(complete)])
        self.everywhere = np.zeros(design.width, dtype=bool)
        self.everywhere[columns] = ~independent(design.cross[0][np.ix_(columns, columns)], COLLINEAR)

    def add(self, columns: Integers, cause: Message, name: str) -> None:
        sample = self.design.sample
        expected = {*sample.strata, *(rule.gate for rule in sample.skips if rule.name == name)}
        for column in columns.tolist():
            predictor = self.design.variable(column)
            empty_level = self.design.cross[0, column, column] == 0 and len(sample.variables[predictor].levels) > 2
            if predictor not in expected and not empty_level:
                self.models[predictor, cause][name] = None

    def report(self, log: Log) -> None:
        alike = defaultdict(list)
        for (predictor, cause), names in self.models.items():
            alike[tuple(names), cause].append(predictor)
        for (models, cause), predictors in alike.items():
            log.append(cause(models=named(*models), predictors=named(*predictors)))


class Step(ABC):
    """Draws one target's cells again and again, for a batch of chains."""

    def __init__(self, target: Target, design: Design, dropped: Dropped, log: Log, equations: int = 1) -> None:
        self.target, self.design, self.log = target, design, log
        self.name, sample = target.name, design.sample
        self.rows = np.flatnonzero(target.rows)
        self.places = design.place[self.rows]
        self.cells = np.flatnonzero(target.rows[sample.missing(self.name)])  # among the variable's gaps
        self.others = design.place[~target.fitted & ~target.rows]
        self.observed = int(target.fitted.sum())
        cross = self.fitted_cross(design.gather(self.places))[0]
        self.sites, self.borrowing = self._sites(cross)
        predictors = self._predictors(cross, dropped, equations)
        self.columns = np.concatenate([[0], self.sites, predictors])
        self.precisions = self._precisions(cross)
        # A compatible step's model also learns from the cells that it fills, except at sites that only borrow.
        self.learning = np.delete(np.arange(len(self.rows)), self.borrowing)

    @abstractmethod
    def draw(self, block: Floats, current: Completed, rng: np.random.Generator) -> Draws:
        """Fit the model, draw its parameters and draw chains × cells. `block` is the design's rows at `places`."""

    @abstractmethod
    def shifted(self, shift: float) -> Draws:
        """What the last draw would have given, from the same random numbers, under a departure from MAR."""

    def record(self) -> ImputationRecord:
        columns = [*self.columns[1 + len(self.sites) :], *self.sites]
        predictors = tuple(dict.fromkeys(map(self.design.variable, columns)))
        model: str = "conditional quantiles" if self.target.across_sites else self.target.model
        techniques = ["chained"]
        if self.target.compatible:
            kind = "continuous" if self.target.model == "pmm" else "categorical"
            model, techniques = "compatible", ["compatible", f"compatible-{kind}"]
            if self.design.sample.model and self.design.sample.model.family.baseline_hazard:
                techniques.append("compatible-baseline")
            predictors = (*filter(None, [self.design.sample.outcome, self.design.sample.time]), *predictors)
        if self.target.across_sites:
            techniques.append("across-sites")
        if len(self.borrowing):
            techniques.append("mean-intercept")
        return ImputationRecord((VariableModel(self.name, model, predictors),), tuple(techniques))

    def fitted_cross(self, block: Floats) -> Floats:
        """The cross-product over the fitted rows: the whole table's, less that of the few others."""
        cross = self.design.cross - block.mT @ block
        if len(self.others):
            rest = self.design.gather(self.others)
            cross -= rest.mT @ rest
        return cross

    def recipients(self, block: Floats) -> Floats:
        """The rows to predict. One whose site has no intercept belongs in equal parts to the sites that have."""
        if len(self.borrowing):
            block = block.copy()
            block[:, self.borrowing[:, None], self.sites] = 1 / len(self.sites)
        return block

    def _precisions(self, cross: Floats) -> Floats:
        """Numbers share a prior on their joint effect, so that two which nearly agree are not shrunk for it."""
        counts = [1, len(self.sites), len(self.columns) - 1 - len(self.sites)]
        precisions = np.diag(np.repeat([INTERCEPT_PRECISION, SITE_PRECISION, PREDICTOR_PRECISION], counts))
        places = np.flatnonzero(np.isin(self.columns, self.design.numbers))
        numbers = self.columns[places]
        means = cross[0, numbers] / self.observed
        covariance = cross[np.ix_(numbers, numbers)] / self.observed - np.outer(means, means)
        precisions[np.ix_(places, places)] = PREDICTOR_PRECISION * (covariance + COLLINEAR * np.eye(len(numbers)))
        return precisions

    def _sites(self, cross: Floats) -> tuple[Integers, Integers]:
        """The columns of the sites that have the variable, and the cells at the other sites."""
        sample, nothing = self.design.sample, np.empty(0, dtype=np.intp)
        if sample.site is None or self.target.across_sites:
            return nothing, nothing
        columns = self.design.columns([sample.site])
        measured = cross[columns, columns] > 0.5
        if measured.sum() < 2:
            return nothing, nothing
        return columns[measured], np.flatnonzero(~measured[sample.columns[sample.site][self.rows].astype(np.intp)])

    def _predictors(self, cross: Floats, dropped: Dropped, equations: int) -> Integers:
        offered = self.design.columns(self.target.predictors)
        kept = ~dropped.everywhere[offered] & (cross[offered, offered] > 1e-6)
        base = self.sites if len(self.sites) else np.zeros(1, dtype=np.intp)
        tried = np.concatenate([base, offered[kept]])
        kept[kept] = independent(cross[np.ix_(tried, tried)], COLLINEAR)[len(base) :]
        dropped.add(offered[~kept], messages.REDUNDANT_PREDICTORS, self.name)
        room = max(min((self.observed - len(base)) // 2, MOST_PARAMETERS) // equations, int(self.observed > 5))
        dropped.add(offered[kept][room:], messages.CROWDED_PREDICTORS, self.name)
        return offered[kept][:room]
