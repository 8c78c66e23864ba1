"""Every result table, with its columns. docs/tables.md explains them. A number that cannot be estimated is NaN."""

from typing import TypedDict, get_args

from engine.tables import common, dif, imputation, regression, simulation


class Tables(TypedDict, total=False):
    estimates: list[common.EstimateRow]
    tests: list[common.JointTestRow]
    notes: list[common.NoteRow]
    further_notes: list[common.FurtherNoteRow]
    failures: list[common.FailureRow]
    flow: list[common.FlowRow]
    missing: list[common.MissingRow]
    patterns: list[common.PatternRow]
    descriptives: list[common.DescriptiveRow]

    terms: list[regression.TermRow]
    crude: list[regression.CrudeRow]
    observed_outcomes: list[regression.ObservedOutcomeRow]
    contrasts: list[regression.ContrastRow]
    sites: list[regression.SiteRow]
    heterogeneity: list[regression.HeterogeneityRow]
    sensitivity: list[regression.SensitivityRow]
    tipping: list[regression.TippingRow]

    comparisons: list[dif.ComparisonRow]
    categories: list[dif.CategoryRow]
    anchors: list[dif.AnchorRow]
    loadings: list[dif.LoadingRow]
    dependence: list[dif.DependenceRow]
    effects: list[dif.EffectRow]
    impact: list[dif.ImpactRow]
    curves: list[dif.CurveRow]

    imputation_models: list[imputation.ImputationModelRow]
    traces: list[imputation.TraceRow]
    convergence: list[imputation.ConvergenceRow]
    distributions: list[imputation.DistributionRow]
    plausibility: list[imputation.PlausibilityRow]

    summary: list[simulation.SummaryRow]
    amputations: list[simulation.AmputationRow]
    truth: list[simulation.TruthRow]
    synthetic_shares: list[simulation.SyntheticShareRow]
    synthetic_correlations: list[simulation.SyntheticCorrelationRow]


ROW_TYPES = {name: get_args(rows)[0] for name, rows in Tables.__annotations__.items()}
COLUMNS: dict[str, list[str]] = {name: list(row.__annotations__) for name, row in ROW_TYPES.items()}
