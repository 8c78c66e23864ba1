"""Deciding who and what is analysed. Later stages take the answer as given."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.cohort.cohort import Cohort
from engine.cohort.variable import Column, Variable
from engine.findings import Finding, Log, Refusal, named, refusal, refuse_if_blocked
from engine.record.sample import SampleRecord
from engine.regression.registry import check_family
from engine.sample import messages
from engine.sample.assembly import assemble
from engine.sample.auxiliaries import auxiliary_questions, unusable_auxiliary
from engine.sample.columns import logged, study_columns
from engine.sample.conditions import check_condition, condition_text, holds
from engine.sample.groups import comparison_samples
from engine.sample.identifiers import is_survey_design, keep_one_row_a_person
from engine.sample.levels import as_categorical
from engine.sample.lookup import Columns, blocked, find
from engine.sample.outcome import keep_followed, reconciled, typed_outcome
from engine.sample.questions import check_suitability, variable_questions
from engine.sample.roles import ANALYSED, Use, splitting_keys, study_uses
from engine.sample.rows import Selection
from engine.sample.sample import Sample
from engine.study.dif import Dif
from engine.study.regression import Regression
from engine.study.rules import check_settings
from engine.study.study import Study
from engine.wording import quoted

MOST_GROUPS = 500


@dataclass(frozen=True, eq=False)
class Prepared:
    study: Study  # with the analyses that share this sample, the widest first
    whole: Sample  # before rows are left out of single DIF comparisons
    samples: Mapping[str, Sample]  # by comparison; a regression's one sample is named ""
    findings: tuple[Finding, ...]
    record: SampleRecord

    @property
    def variables(self) -> Mapping[str, Variable]:
        return self.whole.variables


def prepare(study: Study, cohort: Cohort) -> Prepared:
    prepared, findings = check_sample(study, cohort)
    refuse_if_blocked(findings)
    assert prepared is not None
    return prepared


def check_sample(study: Study, cohort: Cohort) -> tuple[Prepared | None, list[Finding]]:
    """Goes as far as it can, so that a page of the wizard hears of its faults before later pages are filled in.

    Of several analyses, it prepares the first on its own.
    """
    study = study.only(study.analysis)
    settings = check_settings(study)
    if isinstance(study.analysis, Regression):
        settings += check_family(study.analysis)
    log: Log = list(cohort.findings)
    if design := list(filter(is_survey_design, cohort)):
        log.append(messages.SURVEY_DESIGN(("data",), columns=named(*design)))
    prepared = None
    with logged(log):
        analysable = not any(finding.key[0] in ("data", "analysis") for finding in settings)
        prepared = _prepare(study, cohort, analysable, log)
    findings = list(dict.fromkeys([*settings, *log]))
    return None if any(finding.blocks for finding in findings) else prepared, findings


def _prepare(study: Study, cohort: Cohort, analysable: bool, log: Log) -> Prepared | None:
    columns = study_columns(study, cohort, log)
    for name in study.variables:
        with logged(log):
            find(columns, name, ("variables", name))
    uses = study_uses(study)
    selection = Selection(np.arange(cohort.rows), log)
    with logged(log):
        keep_subset(study, columns, selection)
    used = _used_columns(study, columns, uses, selection)
    if site := study.data.site_column:
        column = find(columns, site, ("data", "site"))
        selection.exclude(np.isnan(column.values[selection.rows]), messages.SITE_MISSING(("data", "site")))
    keep_one_row_a_person(study.data, cohort, columns, used, selection)
    refuse_if_blocked(log)
    if not analysable:
        return None

    spec = study.analysis
    if isinstance(spec, Dif):
        unanswered = np.all([np.isnan(used[item].values[selection.rows]) for item in spec.items], axis=0)
        selection.exclude(unanswered, messages.UNANSWERED(("analysis", "items")))
    else:
        _keep_regression_rows(study, spec, columns, used, selection)
    used = {name: replace(column, values=column.values[selection.rows]) for name, column in used.items()}
    whole = assemble(study, used, uses, selection.rows, log)
    log += [*check_suitability(study, whole, uses), *auxiliary_questions(study, whole, uses)]

    samples = {"": whole}
    if isinstance(spec, Dif):
        samples = {}
        for name in spec.groups:
            with logged(log):
                samples |= comparison_samples(whole, used[name], spec, selection)
    record = _record(study, cohort, whole, uses, selection)
    return Prepared(study, whole, samples, tuple(dict.fromkeys(log)), record)


def _record(study: Study, cohort: Cohort, whole: Sample, uses: Mapping[str, Use], selection: Selection) -> SampleRecord:
    used, follow_up = whole.variables, study.follow_up
    return SampleRecord(
        rows_read=cohort.rows,
        exclusions=tuple(selection.exclusions),
        roles={name: use.role for name, use in uses.items() if name in used},
        sites=used[whole.site].levels if whole.site else (),
        derived=tuple(derived for derived in study.derived if derived.name in used),
        follow_up=follow_up if follow_up and (follow_up.name in used or follow_up.event_name in used) else None,
        skips=tuple(skip for skip in study.skips if skip.variable in used),
    )


def _used_columns(study: Study, columns: Columns, uses: Mapping[str, Use], selection: Selection) -> dict[str, Column]:
    used, splitting, log = {}, splitting_keys(study), selection.log
    for name, use in uses.items():
        with logged(log):
            column = find(columns, name, use.key)
            if use.role == "auxiliary" and (left_out := unusable_auxiliary(study, column)):
                log.append(left_out)
                continue
            log += column.findings
            if use.role == "outcome" and isinstance(study.analysis, Regression) and not blocked(column):
                within = np.full(len(column.values), np.nan)  # a subset may keep two of its three levels
                within[selection.rows] = column.values[selection.rows]
                column = typed_outcome(replace(column, values=within), study.analysis)
            if name in splitting and use.role in ("site", "group", "selector"):
                column = as_categorical(column)
            if name in splitting and not 0 < len(column.variable.levels) <= MOST_GROUPS:
                message = f"{quoted(name)} must be categorical, with at most {MOST_GROUPS} levels, to pick out rows."
                raise Refusal(refusal("not-categorical", message, splitting[name]))
            log += variable_questions(study, column, use)
            used[name] = column
    return used


def keep_subset(study: Study, columns: Columns, selection: Selection) -> None:
    for index, condition in enumerate(study.subset):
        key = ("subset", index)
        column = find(columns, condition.variable, (*key, "variable"))
        selection.log += column.findings
        if blocked(column):
            continue
        check_condition(condition, column, key)
        variable = column.variable
        name, test = named(variable.name), condition_text(condition, variable)
        selection.exclude(np.isnan(column.values[selection.rows]), messages.VALUE_MISSING(key, variable=name))
        outside = ~holds(condition, variable)(column.values[selection.rows])
        selection.exclude(outside, messages.OUTSIDE_SUBSET(key, variable=name, test=test))


def _keep_regression_rows(
    study: Study, spec: Regression, columns: Columns, used: dict[str, Column], selection: Selection
) -> None:
    if spec.time:
        if study.follow_up and spec.time == study.follow_up.name:
            used[spec.outcome] = reconciled(used[spec.outcome], study.follow_up, columns, selection)
        used[spec.time] = keep_followed(used[spec.outcome], used[spec.time], spec, selection)
    analysed = {name: use for name, use in study_uses(study).items() if use.role in ANALYSED}
    for name, use in analysed.items():
        if np.isnan(used[name].values[selection.rows]).all():
            where = "at any site" if study.data.site_column else "in any row"
            message = f"{quoted(name)} has no value {where}, so there is nothing to impute it from."
            raise Refusal(refusal("never-observed", message, use.key))
    if study.task == "stress_test":
        # Otherwise an imputing method would differ from the reference by what it makes of the real gaps.
        incomplete = np.any([np.isnan(used[name].values[selection.rows]) for name in analysed], axis=0)
        selection.exclude(incomplete, messages.INCOMPLETE(("analysis", "predictors")))
    if (site := study.data.site_column) and np.ptp(used[site].values[selection.rows]) == 0:
        selection.log.append(messages.ONE_SITE(("data", "site"), variable=named(site)))
