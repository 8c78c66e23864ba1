"""Results of format 1, which Lacuna 0.1.0 saved. They hold no record, so it is worked out from what that version did.

That version's wording is fixed for good, which is why it may be parsed here, and nowhere else.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

import pandas as pd
import tomli_w

from engine.analysis.dif.record import dif_record
from engine.cohort.variable import Variable
from engine.findings import Argument, Wording, named
from engine.record.amputation import amputation_records
from engine.record.dif import DifRecord
from engine.record.imputation import ImputationRecord, VariableModel
from engine.record.record import Record
from engine.record.regression import RegressionRecord
from engine.record.sample import Exclusion, SampleRecord
from engine.record.synthesis import SynthesisRecord
from engine.regression.model import regression_record
from engine.results import Analysed, Provenance, Results
from engine.study.methods import MODELS_FOR, Chained, Cqi, HotDeck, Imputing, Mice, Mvn
from engine.study.regression import Regression
from engine.study.study import Study
from engine.tables import COLUMNS

Frames = Mapping[str, pd.DataFrame]


def migrated(study: Study, text: str, variables: dict[str, Variable], stored: Frames, made: Provenance) -> Results:
    tables = {name: pd.DataFrame({"analysis": "", **table}) for name, table in stored.items()}
    every = {name: pd.DataFrame(columns=columns) for name, columns in COLUMNS.items()} | tables
    spec, site, synthesis = study.analysis, study.data.site_column, None
    analysis: RegressionRecord | DifRecord
    if isinstance(spec, Regression):
        _add_term_columns(tables, spec)
        analysis = regression_record(spec, variables, site, _knots(spec, variables, tables["notes"]))
    else:
        analysis = dif_record(spec, tables)
    if copies := study.synthesis:
        lacked = not tables["descriptives"].query("split == 'site' and missing == rows").empty
        synthesis = SynthesisRecord(copies.correlations, bool(site), copies.coefficients is not None, lacked)
    imputing = [method for method in study.methods if isinstance(method, Imputing)]
    record = Record(
        sample=_sample(study, variables, tables),
        analysis=analysis,
        imputations={method.label: _imputation(study, method, variables, every) for method in imputing},
        synthesis=synthesis,
        amputations=amputation_records(study),
        sensitivity=study.sensitivity if "sensitivity" in tables else None,
        repetitions=study.repetitions,
    )
    provenance = replace(made, earlier_settings=_with_bare_file_names(text))
    return Results(study, {"": Analysed(variables, record)}, tables, provenance, wordings=_wordings(variables, every))


def _with_bare_file_names(text: str) -> str:
    """A report gives away no one's folders."""
    settings = tomllib.loads(text)
    data = settings["data"]
    if "file" in data:
        data["file"] = PurePosixPath(data["file"]).name
    if "files" in data:
        data["files"] = {site: PurePosixPath(file).name for site, file in data["files"].items()}
    return tomli_w.dumps(settings)


def _add_term_columns(tables: Frames, spec: Regression) -> None:
    parts = {f"{name}^2": "squared" for name in spec.squares}
    parts |= {f"{name} spline {i}": f"spline {i}" for name, knots in spec.splines.items() for i in range(1, knots - 1)}
    for table in (tables[name] for name in ("terms", "contrasts") if name in tables):
        main = (row.term.removesuffix(f":{row.by}={row.by_level}") for row in table.itertuples())
        table["part"], table["by_part"] = [parts.get(term, "") for term in main], ""
    tested = {name: (name, "", "") for name in spec.predictors}
    tested |= {f"{name} (non-linear)": (name, "", "non-linear") for name in (*spec.squares, *spec.splines)}
    tested |= {f"{pair.variable}:{pair.by}": (pair.variable, pair.by, "") for pair in spec.interactions}
    if "tests" in tables:
        tables["tests"][["variable", "by", "part"]] = [tested[term] for term in tables["tests"]["term"]]


def _knots(spec: Regression, variables: dict[str, Variable], notes: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    """To the four digits that its notes gave."""
    knots = {}
    for name in spec.splines:
        opening = f"The restricted cubic spline of {variables[name].title} has knots at "
        places = next(note for note in notes["message"] if note.startswith(opening)).removeprefix(opening)
        knots[name] = tuple(map(float, re.split(", | and ", places.removesuffix("."))))
    return knots


def _sample(study: Study, variables: dict[str, Variable], tables: Frames) -> SampleRecord:
    exclusions = []
    for step in tables["flow"].iloc[1:].itertuples():
        reason = Wording("{reason}", {"reason": step.step.removeprefix("Left out: ")})
        exclusions.append(Exclusion("", reason, step.left_out, step.remaining, step.group))
    roles = dict(zip(tables["missing"]["variable"], tables["missing"]["role"], strict=True))
    if site := study.data.site_column:
        roles[site] = "site"
    return SampleRecord(
        rows_read=int(tables["flow"]["remaining"].iloc[0]),
        exclusions=tuple(exclusions),
        roles=roles,
        sites=tuple(tables["descriptives"].query("split == 'site'")["column"].unique()),
        derived=tuple(derived for derived in study.derived if derived.name in variables),
        follow_up=study.follow_up if study.follow_up and study.follow_up.name in variables else None,
        skips=tuple(skip for skip in study.skips if skip.variable in variables),
    )


def _imputation(study: Study, method: Imputing, variables: dict[str, Variable], tables: Frames) -> ImputationRecord:
    notes = tables["notes"][tables["notes"]["method"].isin(["", method.label])]
    borrowed = bool(notes["code"].isin(["borrowed-across-sites", "site-borrowed"]).any())
    models = tuple(dict.fromkeys(_models(study, method, variables, tables, borrowed)))
    if not models:
        return ImputationRecord()
    names, matched = {model.variable for model in models}, any(model.model == "pmm" for model in models)
    kinds, regression = {variables[name].kind for name in names}, isinstance(study.analysis, Regression)
    normal, nearest = isinstance(method, Mvn), isinstance(method, Mvn) and method.rounding == "nearest"
    techniques = {
        "first-version-predictors": True,
        "within-strata": isinstance(study.analysis, Regression) and bool(study.analysis.interactions),
        "chained": isinstance(method, Chained),
        "matching": matched,
        "first-version-matching": isinstance(method, Chained) and regression,
        "across-sites": borrowed and isinstance(method, Cqi),
        "mean-intercept": borrowed and isinstance(method, Mice | Mvn),
        "nearest-donors": isinstance(method, HotDeck),
        "resampled-donors": isinstance(method, HotDeck) and method.imputations > 1,
        "joint-normal": normal,
        "rounding-adaptive": normal and "binary" in kinds,
        "rounding-nearest": nearest and "ordinal" in kinds,
        "rounding-largest": normal and ("nominal" in kinds or ("ordinal" in kinds and not nearest)),
    }
    donors = method.donors if isinstance(method, Mice | HotDeck) else 5
    return ImputationRecord(
        models,
        tuple(sorted(code for code, applies in techniques.items() if applies)),
        (method.iterations,) if isinstance(method, Chained) and len(names) > 1 else (),
        (donors,) if matched or isinstance(method, HotDeck) else (),
    )


def _models(
    study: Study, method: Imputing, variables: dict[str, Variable], tables: Frames, borrowed: bool
) -> Iterator[VariableModel]:
    """As they were listed. Under amputation, or where the analysis failed, they follow from that version's rule."""
    listed = tables["imputation_models"][tables["imputation_models"]["method"] == method.label]
    for row in listed.itertuples():
        for model in row.model.split(" and "):
            yield VariableModel(row.variable, model, tuple(filter(None, row.predictors.split("; "))))
    if len(listed) or method.label not in set(tables["estimates"]["method"]):
        return
    amputed, used = list(tables["amputations"]["variable"]), tuple(_sample(study, variables, tables).roles)
    gaps = tables["missing"].query("missing > 0 and role != 'group'")["variable"]
    for name in amputed if study.synthesis else [*amputed, *gaps]:
        model = MODELS_FOR[variables[name].kind][0]
        if not isinstance(method, Chained):
            model = "hot deck" if isinstance(method, HotDeck) else "joint normal"
        elif isinstance(method, Mice) and name in method.models:
            model = method.models[name]
        elif isinstance(method, Cqi) and borrowed and name in amputed:
            model = "conditional quantiles"
        elif model == "ordinal" and isinstance(study.analysis, Regression) and name in study.analysis.predictors:
            model = "multinomial logistic regression (proportional odds if rows were too few)"
        yield VariableModel(name, model, used)


def _wordings(variables: dict[str, Variable], tables: Frames) -> dict[str, Wording]:
    """Its notes and reasons quoted variables and terms by name."""
    levels = {level for variable in variables.values() for level in variable.levels}
    names = {*variables, *tables["terms"]["term"]} - {"intercept", *levels}
    wordings = {}
    for text in _sentences(tables):
        pieces = re.split("(“[^“”]*”)", text)
        arguments: dict[str, Argument] = {
            f"piece{at}": named(piece[1:-1]) if at % 2 and piece[1:-1] in names else piece
            for at, piece in enumerate(pieces)
        }
        if len(pieces) > 1:
            wordings[text] = Wording("".join(f"{{{key}}}" for key in arguments), arguments)
    return wordings


def _sentences(tables: Frames) -> Iterator[str]:
    for table in tables.values():
        for column in table.columns.intersection(["message", "reason"]):
            yield from table[column].unique()
