"""What can be found wrong with a study without looking at its data."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator

from engine.findings import Answer, Finding, Key, refusal
from engine.study.dif import Dif
from engine.study.regression import Regression
from engine.study.study import Study
from engine.wording import did_you_mean, listed, quoted

LIMITS = {"repetitions": 100_000, "imputations": 10_000, "iterations": 1_000, "donors": 1_000}
RESERVED_SCENARIOS = ("observed", "reference")


def check_several(study: Study) -> Iterator[Finding]:
    """What must hold before each of several analyses can be checked on its own."""
    if len(study.analyses) == 1:
        return
    yield from _once(filter(None, (spec.name for spec in study.analyses)), "as an analysis's name", ("analysis",))
    for index, spec in enumerate(study.analyses):
        if not spec.label.strip():
            yield refusal("analysis-name", "Each of several analyses needs a name.", ("analysis", index, "name"))
    if any(study.only(spec).task != "cohort" for spec in study.analyses):
        message = (
            "A study can hold several analyses only if all are regressions on the observed data. A test for item "
            "bias, a stress test or a simulation needs a study of its own."
        )
        first = Answer("Keep only the first analysis", {("analysis",): study.analysis})
        yield refusal("several-analyses", message, ("analysis",), answers=[first])


def check_settings(study: Study) -> list[Finding]:
    """Of a study with one analysis."""
    analysis = study.analysis
    return [
        *_general(study),
        *(_dif(study, analysis) if isinstance(analysis, Dif) else _regression(study, analysis)),
        *_methods(study),
        *_sensitivity(study),
        *_amputations(study),
    ]


def _general(study: Study) -> Iterator[Finding]:
    if bool(study.data.file) == bool(study.data.files):
        yield refusal("no-data", "Choose one data file, or one file for each site.", ("data", "file"))
    if study.seed < 0:
        yield refusal("seed", f"The seed must be 0 or more, not {study.seed}.", ("seed",))
    yield from _within("repetitions", study.repetitions, 1, LIMITS["repetitions"], ("repetitions",))
    if study.data.keep and not study.data.person:
        yield refusal("keep", "To keep one row a person, name the person's identifier.", ("data", "person"))
    for name, settings in study.variables.items():
        for site in settings.at:
            if site not in study.data.files:
                message = f"No file is given for a site {quoted(site)}.{did_you_mean(site, study.data.files)}"
                key = ("variables", name, "at", site)
                remedy = "`at` is for the sites named in data.files."
                yield refusal("unknown-site", message, key, remedy, [removal(*key)])


def _regression(study: Study, spec: Regression) -> Iterator[Finding]:
    if not spec.outcome:
        yield refusal("no-outcome", "Choose the outcome.", ("analysis", "outcome"))
    if not spec.predictors:
        yield refusal("no-predictors", "Choose at least one predictor.", ("analysis", "predictors"))
    roles = [spec.outcome, spec.time, study.data.site_column, *spec.predictors]
    yield from _once(filter(None, roles), "among outcome, time, site and predictors", ("analysis", "predictors"))
    if spec.sites and not study.data.site_column:
        message = "A two-stage analysis needs the column that names each row's site."
        yield refusal("no-site", message, ("analysis", "sites"), "Set data.site.", [removal("analysis", "sites")])
    pairs = [(interaction.variable, interaction.by) for interaction in spec.interactions]
    for key, names in {
        "squares": spec.squares,
        "splines": spec.splines,
        "interactions": [name for pair in pairs for name in pair],
        "exposure": [spec.exposure] if spec.exposure else [],
    }.items():
        yield from among(names, spec.predictors, "predictors", ("analysis", key))
    yield from _once([*spec.squares, *spec.splines], "among squares and splines", ("analysis", "splines"))
    for name, knots in spec.splines.items():
        yield from _within("knots", knots, 3, 7, ("analysis", "splines", name))
    if len(set(map(frozenset, pairs))) < len(pairs) or any(first == second for first, second in pairs):
        message = "Each interaction needs its own pair of two different predictors."
        yield refusal("interaction", message, ("analysis", "interactions"))
    for index, amputation in enumerate(study.amputations):
        if not amputation.variable:
            yield refusal("no-variable", "Choose the variable that loses values.", ("amputations", index, "variable"))


def _dif(study: Study, spec: Dif) -> Iterator[Finding]:
    if len(spec.items) < 3:
        message = f"At least three items are needed to measure the ability behind them; this has {len(spec.items)}."
        yield refusal("few-items", message, ("analysis", "items"))
    if not spec.groups:
        yield refusal("no-groups", "Choose at least one grouping variable.", ("analysis", "groups"))
    others = dict.fromkeys([*spec.groups, *spec.covariates, study.data.site_column])
    yield from _once([*spec.items, *others], "among items, groups, covariates and site", ("analysis", "items"))
    anchors = () if isinstance(spec.anchors, str) else spec.anchors
    for key, names in {"studied": spec.studied or (), "reversed": spec.reversed, "anchors": anchors}.items():
        yield from among(names, spec.items, "items", ("analysis", key))
        yield from _once(names, "in this list", ("analysis", key))
    yield from _once(spec.covariates, "among the covariates", ("analysis", "covariates"))
    yield from among(spec.cuts, spec.items, "items", ("analysis", "cuts"))
    if spec.items and not spec.studied_items:
        yield refusal("none-studied", "No item is left to test for bias.", ("analysis", "studied"))
    yield from _within("bins", spec.bins, 2, 30, ("analysis", "bins"))
    if not 0 <= spec.min_share <= 0.5:
        message = f"The smallest share of a category must be from 0 to 0.5 (0.05 is 5%), not {spec.min_share:g}."
        yield refusal("min-share", message, ("analysis", "min_share"))
    if spec.min_per_group < 0:
        yield refusal("min-per-group", "A number of rows cannot be negative.", ("analysis", "min_per_group"))
    if study.synthesis:
        message = "Synthetic data are made for regressions, not for item bias. Use amputation alone."
        yield refusal("dif-synthesis", message, ("synthesis",))


def _methods(study: Study) -> Iterator[Finding]:
    if not study.methods:
        yield refusal("no-methods", "Choose at least one way to handle missing values.", ("methods",))
    labels = [method.label for method in study.methods]
    yield from _once(labels, "as a method's name; give each method its own", ("methods",))
    for index, method in enumerate(study.methods):
        for key, value in method:
            if key in LIMITS:
                yield from _within(key, value, 1, LIMITS[key], ("methods", index, key))
        if method.label == "none" and method.imputes:
            yield refusal("method-name", "The name “none” is kept for no imputation.", ("methods", index, "name"))


def _sensitivity(study: Study) -> Iterator[Finding]:
    if (spec := study.sensitivity) is None:
        return
    if study.task != "cohort":
        message = "Shifting imputed values is for a regression on observed data, with no amputation or synthesis."
        yield refusal("sensitivity", message, ("sensitivity",), answers=[removal("sensitivity")])
    if not spec.variable:
        yield refusal("sensitivity", "Choose whose imputed values are shifted.", ("sensitivity", "variable"))
    if not any(spec.shifts):
        yield refusal("sensitivity", "Give at least one shift other than 0.", ("sensitivity", "shifts"))
    yield from _once(spec.shifts, "among the shifts", ("sensitivity", "shifts"))


def _amputations(study: Study) -> Iterator[Finding]:
    names = [amputation.label for amputation in study.amputations]
    yield from _once(names, "as a scenario's name; give each scenario its own", ("amputations",))
    methods = [method.label for method in study.methods]
    for index, amputation in enumerate(study.amputations):
        key = ("amputations", index)
        if amputation.label in RESERVED_SCENARIOS:
            message = f"The name {quoted(amputation.label)} is kept for data that were not amputed."
            yield refusal("scenario-name", message, (*key, "name"))
        if not amputation.rates:
            yield refusal("rate", "Give at least one share of values to remove.", (*key, "rates"))
        for rate in amputation.rates:
            if not 0 < rate <= 1:
                remedy = f"For {rate:g}% write {rate / 100:g}." if 1 < rate <= 100 else ""
                message = f"A rate is a share above 0 and at most 1 (100%), not {rate:g}."
                yield refusal("rate", message, (*key, "rates"), remedy)
        yield from _once(amputation.rates, "among the rates", (*key, "rates"))
        if (amputation.mechanism == "weighted") != any(amputation.weights.values()):
            message = "Weighted amputation needs a weight other than 0, and no other mechanism takes weights."
            yield refusal("weights", message, (*key, "weights"))
        if amputation.methods == ():
            yield refusal("no-methods", "Choose at least one method for this scenario.", (*key, "methods"))
        yield from among(amputation.methods or (), methods, "methods", (*key, "methods"))


def removal(*key: str | int) -> Answer:
    return Answer("Leave it out", {key: None})


def _within(what: str, value: int, low: int, high: int, key: Key) -> Iterator[Finding]:
    if not low <= value <= high:
        yield refusal("limit", f"The number of {what} must be from {low} to {high:,}, not {value:,}.", key)


def _once(things: Iterable[Hashable], place: str, key: Key) -> Iterator[Finding]:
    for thing, count in Counter(things).items():
        if count > 1:
            yield refusal("twice", f"{quoted(thing)} appears more than once {place}.", key)


def among(names: Iterable[str], known: Collection[str], what: str, key: Key) -> Iterator[Finding]:
    for name in names:
        if name not in known:
            message = f"{quoted(name)} is not among the {what} ({listed(known)}).{did_you_mean(name, known)}"
            yield refusal("not-among", message, key)
