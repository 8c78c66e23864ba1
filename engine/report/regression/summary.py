"""A regression's main results, in sentences."""

from collections.abc import Iterator, Sequence

from scipy import special

from engine.report import cells
from engine.report.cells import known
from engine.report.frames import grouped, records
from engine.report.regression.contrasts import TABULATED, by_contrast, contrast_title
from engine.report.regression.model import MOST_TERMS_SHOWN, Model
from engine.report.regression.simulation import method_title
from engine.report.sections.measures import MOST_METHODS, Measure, Performance, highest_rates, measures
from engine.tables.common import EstimateRow, JointTestRow, MissingRow
from engine.tables.regression import ContrastRow, HeterogeneityRow, ObservedOutcomeRow, SiteRow
from engine.wording import counted, listed

_TOLERATED_BIAS = 5  # per cent
_TOLERATED_COVERAGE = (0.93, 0.97)


def regression_findings(model: Model) -> Iterator[str]:
    record, others = model.record, len(model.record.predictors) - 1
    adjusted = f", adjusted for {counted(others, 'other predictor')}" if others else ""
    text = f"The outcome is {model.outcome}, in a {record.family.title} regression{adjusted}."
    if record.sites:
        effects = "a common effect" if record.sites == "common" else "random effects"
        text += f" It was fitted at each site, and the sites were combined with {effects}."
    yield text
    yield from _effects(model)
    yield from _joint_tests(model)
    if model.leading_terms:
        yield from _sites(model, model.leading_terms[0])


def _effects(model: Model) -> Iterator[str]:
    """The exposure's: along it if it is a curve, and within each subgroup if it interacts."""
    contrasts = model.rows(ContrastRow, variable=model.record.exposure)
    # A curve can be flat between its quartiles and steep beyond. With subgroups there is no room for its ends.
    percentiles = (25, 75) if any(row["by"] for row in contrasts) else TABULATED
    shown = by_contrast([row for row in contrasts if row["role"] != "curve" or row["percentile"] in percentiles])
    for same in shown[:MOST_TERMS_SHOWN]:
        yield _effect(model, contrast_title(model, same[0]), same, cells.narrowest(same, model.scale.ratio))
    for term in () if contrasts or model.record.exposure in model.curves else model.leading_terms:
        if not model.term_rows[term]["by"] and (rows := model.rows(EstimateRow, term=term)):
            yield _effect(model, model.main_effect(term), rows)


def _effect(model: Model, title: str, rows: Sequence[EstimateRow], width: float | None = None) -> str:
    text = f"{title}: the {model.scale.name} is {_by_method(model, rows, width)}."
    if len({(row["lower"] > 0, row["upper"] < 0) for row in rows if known(row["estimate"])}) > 1:
        text += " The methods differ on whether it is significant, or on its direction."
    return text


def _by_method(model: Model, rows: Sequence[EstimateRow], width: float | None = None) -> str:
    phrases = (f"{model.phrase(row, width)} {model.labels.with_method(row['method'])}" for row in rows)
    return listed(phrases, most=MOST_METHODS)


def _joint_tests(model: Model) -> Iterator[str]:
    exposure = model.record.exposure
    pairs = [pair for pair in model.record.interactions if exposure in pair]
    openings = {pair: f"The test of the interaction {model.test_title(*pair)}" for pair in pairs}
    if exposure in model.curves and not pairs:
        openings[exposure, ""] = f"{model.labels.variable(exposure)} is a curve, whose joint test"
    for (variable, by), opening in openings.items():
        tests = [row for row in model.rows(JointTestRow, variable=variable, by=by, part="") if known(row["p"])]
        results = listed(f"{cells.p_text(row['p'])} {model.labels.with_method(row['method'])}" for row in tests)
        yield f"{opening} gives {results or 'no result'}."


def _sites(model: Model, term: str) -> Iterator[str]:
    """Methods that combined the same sites share a sentence."""
    alike: dict[tuple[int, str], list[HeterogeneityRow]] = {}
    for row in model.rows(HeterogeneityRow, term=term):
        unused = [s["site"] for s in model.rows(SiteRow, term=term, method=row["method"]) if not known(s["weight"])]
        without = f" (not {listed(unused, 'or', most=4)})" if unused and row["sites"] else ""
        alike.setdefault((row["sites"], without), []).append(row)
    sentences = []
    for (used, without), rows in alike.items():
        methods = listed(model.labels.with_method(row["method"]) for row in rows)
        shares = sorted(row["i2"] for row in rows if known(row["i2"]))
        i2 = " to ".join(dict.fromkeys(cells.percent_text(share, 0) for share in (*shares[:1], *shares[-1:])))
        sites = f"{used:.0f} of {counted(int(rows[0]['sites_in_all']), 'site')}"
        sentences.append(f"{sites} could be combined {methods}{without}, and I² is {i2 or 'not estimable'}.")
    if sentences:
        yield f"{model.main_effect(term)}: {' '.join(sentences)}"


def imputed_key_variables(model: Model) -> Iterator[str]:
    if not any(row["imputations"] > 0 for row in model.rows(EstimateRow)):
        return
    roles = {model.record.outcome: "outcome", model.record.exposure: "exposure"}
    for row in records(model.results, MissingRow):
        if row["missing"] and row["variable"] in roles:
            yield cells.joined(
                f"The {roles[row['variable']]}, {model.labels.variable(row['variable'])}, was imputed in "
                f"{cells.count_and_share(row['missing'], row['rows']).text} of {counted(int(row['rows']), 'row')}.",
                _among_observed(model) if row["variable"] == model.record.outcome else "",
            )


def _among_observed(model: Model) -> str:
    if not (rows := [row for row in model.rows(ObservedOutcomeRow) if row["term"] in model.leading_terms[:1]]):
        return ""
    if model.record.exposure in model.curves:
        return "A table gives the result among observed outcomes only."
    contrast = model.main_effect(rows[0]["term"])
    return f"Among observed outcomes only, the {model.scale.name} for {contrast}, is {_by_method(model, rows)}."


def simulation_findings(model: Model) -> Iterator[str]:
    terms, copies = model.leading_terms, counted(model.results.record.repetitions, "synthetic copy", "synthetic copies")
    measured = [row for row in measures(model.results, "term") if row["term"] in terms]
    errors = {
        "relative bias": cells.largest(row["relative_bias"].mcse for row in measured),
        "coverage": 100 * cells.largest(row["coverage"].mcse for row in measured),
    }
    chance = listed(f"{cells.fixed(error, 1)} percentage points for {name}" for name, error in errors.items() if error)
    yield cells.joined(
        f"The methods were tried on {copies} of the data, whose true coefficients are known.",
        f"The figures below are for {'; '.join(map(model.contrast, terms))}.",
        f"Their Monte Carlo errors are up to {chance}." if chance else "",
    )
    # What is wrong before removal is the fault of the model or of chance, and not of a method.
    for rows in [[row for row in measured if row["scenario"] == "reference"], *highest_rates(measured)]:
        for members in list(grouped(rows, "method").values())[:MOST_METHODS]:
            place = method_title(model, members[0])
            if known(rows[0]["rate"]):
                place += f" ({model.labels.scenario(rows[0]['scenario'], rows[0]['rate'])})"
            yield f"{place}: {_performance(members)}"


def _performance(rows: list[Performance]) -> str:
    if not all(known(row["coverage"].value) and known(row["bias"].value) for row in rows):
        return "not estimable."
    if all(known(row["relative_bias"].value) for row in rows):
        bias = "relative bias " + listed(f"{cells.fixed(row['relative_bias'].value, 1)}%" for row in rows)
    else:
        bias = "bias " + listed(cells.number(row["bias"].value).text for row in rows)
    coverage = listed(cells.percent_text(row["coverage"].value) for row in rows)
    faults = dict.fromkeys(fault for row in rows for fault in _faults(row))
    return cells.joined(f"{bias}; coverage {coverage}.", *faults)


def _faults(row: Performance) -> Iterator[str]:
    """Only those that Monte Carlo error cannot explain. The margin is strict, as many are judged at once."""
    margin, (low, high) = special.stdtrit(row["bias"].used - 1, 0.995), _TOLERATED_COVERAGE
    if abs(row["relative_bias"].value) - margin * row["relative_bias"].mcse > _TOLERATED_BIAS:
        yield f"It is biased by more than {_TOLERATED_BIAS}%."
    if _beyond_chance(row["coverage"], low) < -margin:
        yield "Its intervals miss the truth too often."
    if _beyond_chance(row["coverage"], high) > margin:
        yield "Its intervals are wider than they need be."


def _beyond_chance(coverage: Measure, nominal: float) -> float:
    return (coverage.value - nominal) / (nominal * (1 - nominal) / coverage.used) ** 0.5
