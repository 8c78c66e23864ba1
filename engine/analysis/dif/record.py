"""The record of a test for item bias, read off what its comparisons gave."""

from collections.abc import Mapping

import pandas as pd

from engine.record.dif import CategoryRecord, ComparisonRecord, DifRecord
from engine.study.dif import Dif


def dif_record(spec: Dif, tables: Mapping[str, pd.DataFrame]) -> DifRecord:
    """`tables` are those of one analysis when its run has ended, with the notes."""
    comparisons, estimates = tables["comparisons"], tables["estimates"]
    observed = estimates["scenario"] == "observed"
    fitted = set(tables["loadings"]["group"]) if "loadings" in tables else set()
    return DifRecord(
        items=spec.items,
        comparisons=tuple(
            ComparisonRecord(
                row["group"], row["variable"], row["reference"], row["focal"], row["group"] in fitted, row["unverified"]
            )
            for row in comparisons.astype({"unverified": bool}).to_dict("records")
        ),
        covariates=spec.covariates,
        covariates_dropped="covariate-dropped" in set(tables["notes"]["code"]),
        link=spec.link,
        effect=spec.effect,
        categories=_categories(spec, tables["categories"]),
        anchor_rule=spec.anchors if isinstance(spec.anchors, str) else "listed",
        listed_anchors=() if isinstance(spec.anchors, str) else spec.anchors,
        one_factor_checked=bool(comparisons["checked"].any()),
        dependent_sets=_strong_sets(tables["dependence"]) if "dependence" in tables else (),
        before_removal=not observed.all(),
        pooled=bool((estimates["imputations"][observed] > 1).any()),  # amputed data get no joint test
        impact="impact" in tables,
    )


def _categories(spec: Dif, rows: pd.DataFrame) -> CategoryRecord:
    rules = {str(rule): tuple(own["item"].unique()) for rule, own in rows.groupby("rule", sort=False)}
    merged = rows[rows.groupby(["group", "item"])["category"].transform("max") < rows["unmerged"]]
    return CategoryRecord(
        spec.reversed, rules, spec.bins, tuple(merged["item"].unique()), spec.min_share, spec.min_per_group
    )


def _strong_sets(rows: pd.DataFrame) -> tuple[tuple[str, ...], ...]:
    sets = rows[rows["strong"].astype(bool)].groupby(["group", "set"], sort=False)["item"]
    return tuple(dict.fromkeys(tuple(members) for _, members in sets))
