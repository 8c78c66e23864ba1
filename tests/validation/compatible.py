"""The default method on the hard scenarios, against the same data before removal."""

from functools import partial

import numpy as np

from engine.study.methods import Mice
from tests.validation import scenarios
from tests.validation.cohorts import IMPUTATIONS, by_each_method, coverage, excess_bias, paired
from tests.validation.harness import table


def repetition(rng, name, rows, methods):
    scenario = getattr(scenarios, name)(rng, rows)
    full, amputed = scenario.samples()
    return by_each_method(rng, full.model.spec, full, amputed, methods, scenario.truth)


def judged_scenarios(chosen, sizes, harness):
    methods, rows = (Mice(imputations=IMPUTATIONS), Mice(imputations=IMPUTATIONS, compatible=False)), []
    for scenario in chosen:
        truth, title = scenario(np.random.default_rng(0), 100).truth, scenario.__doc__
        for size in sizes:
            results = np.array(harness.repeat(repetition, scenario.__name__, size, methods))
            for (term, value), (before, default, textbook) in zip(
                truth.items(), results.transpose(2, 1, 0, 3), strict=True
            ):
                cells = [paired(default, before, value), excess_bias(textbook, before, value)]
                rows.append([title, f"{size:,}", term, coverage(before, value), *cells])
                title = ""
    return table(["Scenario", "Rows", "Term", "Coverage before removal", "MICE", "Textbook MICE, bias"], rows)


PARTS = {
    "hard": partial(judged_scenarios, scenarios.HARD, (300, 1000)),
    "further": partial(judged_scenarios, scenarios.FURTHER, (1000,)),
    "unseen": partial(judged_scenarios, scenarios.UNSEEN, (300, 1000)),
}
