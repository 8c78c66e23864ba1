"""The sample in tables: its flow, its gaps, and its variables overall and by group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Mask
from engine.sample.prepare import Prepared
from engine.sample.roles import ANALYSED
from engine.sample.sample import FEWEST_SUMMARISED, Sample
from engine.tables import Tables
from engine.tables.common import DescriptiveRow, FlowRow, MissingRow, PatternRow

MOST_PATTERNS = 15


def describe_sample(prepared: Prepared) -> Tables:
    whole = prepared.whole
    roles = {
        name: role if role in ANALYSED else "auxiliary"
        for name, role in prepared.record.roles.items()
        if role not in ("site", "selector")
    }
    missing: list[MissingRow] = [
        {
            "group": "",
            "variable": name,
            "role": role,
            "rows": whole.size,
            "missing": int(whole.missing(name).sum()),
            "not_applicable": int(whole.skipped(name).sum()),
        }
        for name, role in roles.items()
    ]
    modelled = [name for name, role in roles.items() if role not in ("auxiliary", "group")]
    incomplete = np.any([whole.missing(name) for name in modelled], axis=0)

    descriptives = list(_column(whole, list(roles), np.ones(whole.size, dtype=bool), "all", "", ""))
    for label, sample in prepared.samples.items():
        if sample.group:
            descriptives += _by_level(_as_read(sample, whole), list(roles), sample.group, "group", label)
    for split, name in (("by", prepared.study.table_one_by), ("site", whole.site)):
        if name:
            descriptives += _by_level(whole, list(roles), name, split, name)
    if incomplete.any():
        for column, rows in (("complete", ~incomplete), ("incomplete", incomplete)):
            descriptives += _column(whole, list(roles), rows, "completeness", "", column)
    patterns = _patterns(whole, [name for name in roles if whole.missing(name).any()])
    return {"flow": _flow(prepared), "missing": missing, "patterns": patterns, "descriptives": descriptives}


def _flow(prepared: Prepared) -> list[FlowRow]:
    def title(name: str) -> str:
        return prepared.variables[name].title if name in prepared.variables else name

    read = prepared.record.rows_read
    flow: list[FlowRow] = [{"group": "", "step": "Rows in the data", "left_out": 0, "remaining": read}]
    for each in prepared.record.exclusions:
        step = f"Left out: {each.reason.text(title)}"
        flow.append({"group": each.group, "step": step, "left_out": each.left_out, "remaining": each.remaining})
    return flow


def _as_read(comparison: Sample, whole: Sample) -> Sample:
    """A blank in another grouping variable is a level for imputation, but missing in a table."""
    group = comparison.group or ""
    rows = whole.take(np.searchsorted(whole.rows, comparison.rows))
    variables = {**rows.variables, group: comparison.variables[group]}
    return replace(rows, variables=variables, columns={**rows.columns, group: comparison.columns[group]})


def _by_level(sample: Sample, names: Sequence[str], by: str, split: str, label: str) -> Iterator[DescriptiveRow]:
    others = [name for name in names if name != by]
    for index, level in enumerate(sample.variables[by].levels):
        if (rows := sample.columns[by] == index).any():
            yield from _column(sample, others, rows, split, label, level)
    if (rows := sample.missing(by)).any():
        yield from _column(sample, others, rows, split, label, "(missing)")


def _column(
    sample: Sample, names: Sequence[str], rows: Mask, split: str, by: str, column: str
) -> Iterator[DescriptiveRow]:
    for name in names:
        values = sample.columns[name][rows & sample.observed(name)]
        variable, missing = sample.variables[name], int(np.sum(rows & sample.missing(name)))
        mean = sd = q1 = median = q3 = np.nan
        counts = [np.nan] * (len(variable.levels) or 1)
        if variable.categorical and not 0 < len(values) < FEWEST_SUMMARISED:
            counts = np.bincount(values.astype(int), minlength=len(variable.levels)).tolist()
        elif len(values) >= FEWEST_SUMMARISED:
            mean, sd = float(values.mean()), float(values.std(ddof=1))
            q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75])
        for level, count in zip(variable.levels or [""], counts, strict=False):
            yield {
                "split": split,
                "by": by,
                "column": column,
                "rows": int(rows.sum()),
                "variable": name,
                "level": level,
                "observed": len(values),
                "missing": missing,
                "count": count,
                "share": count / len(values) if len(values) else np.nan,
                "mean": mean,
                "sd": sd,
                "median": median,
                "q1": q1,
                "q3": q3,
            }


def _patterns(sample: Sample, names: Sequence[str]) -> list[PatternRow]:
    if not names:
        return []
    digits = np.column_stack([sample.missing(name) for name in names]).view(np.uint8) + np.uint8(ord("0"))
    patterns, counts = np.unique(digits.view(f"S{len(names)}"), return_counts=True)
    order = np.argsort(-counts, kind="stable")
    rows: list[PatternRow] = [
        {"group": "", "pattern": patterns[i].decode(), "rows": int(counts[i])} for i in order[:MOST_PATTERNS]
    ]
    if rest := int(counts[order[MOST_PATTERNS:]].sum()):
        rows.append({"group": "", "pattern": "other", "rows": rest})
    return rows
