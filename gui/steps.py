"""The wizard's steps, the tasks that need them, and the part of the study that each one edits."""

from dataclasses import dataclass

from engine.findings import Finding
from engine.study.study import Task

TASKS: dict[Task, tuple[str, str]] = {
    "cohort": (
        "Analyse a cohort with missing values",
        "Impute the gaps and fit a regression, for one site or several, even if a site never measured a variable.",
    ),
    "screening": (
        "Test items for bias",
        "Find the items of a test or questionnaire that work differently in two groups of equal ability.",
    ),
    "stress_test": (
        "See what missing values would do to my result",
        "Remove values from your data on purpose, impute them, and see how far the result moves.",
    ),
    "simulation": (
        "Compare imputation methods by simulation",
        "Make synthetic copies of your data with a known truth, and see which method finds it.",
    ),
}
WALKTHROUGHS: dict[Task, str] = {
    "cohort": "walkthrough-1-cohort.md",
    "screening": "walkthrough-2-item-bias.md",
    "stress_test": "walkthrough-3-stress-test.md",
    "simulation": "walkthrough-4-simulation.md",
}
STILL_TO_CHOOSE = ("no-file", "no-outcome", "no-predictors", "no-time", "few-items", "no-groups", "no-variable")
SIMULATING: tuple[Task, ...] = ("stress_test", "simulation")
PREPARATION = ("subset", "derived", "follow_up", "skips", "table_one_by")
IMPUTATION = ("imputation", "methods", "sensitivity", "seed")


@dataclass(frozen=True)
class WizardStep:
    """Its page is the class `<Name>Page` in gui/pages/<name>.py."""

    title: str
    keys: tuple[str, ...] = ()
    only_for: tuple[Task, ...] = ()
    help_page: str | None = "walkthrough.md"  # in the manual; None for the walkthrough of the task


STEPS = {
    "task": WizardStep("Task"),
    "data": WizardStep("Data", ("data",), help_page="data-files.md"),
    "variables": WizardStep("Variables", ("variables",), help_page="data-files.md"),
    "preparation": WizardStep("Preparation", PREPARATION, help_page=None),
    "analysis": WizardStep("Analysis", ("analysis",), help_page=None),
    "synthesis": WizardStep("Synthetic data", ("synthesis", "repetitions"), ("simulation",), help_page=None),
    "amputation": WizardStep("Amputation", ("amputations", "repetitions"), SIMULATING, help_page=None),
    "imputation": WizardStep("Imputation", IMPUTATION, help_page="choosing-a-method.md"),
    "review": WizardStep("Review"),
    "run": WizardStep("Run"),
    "results": WizardStep("Results"),
    "export": WizardStep("Export"),
}


def steps_for(task: Task) -> list[str]:
    return [name for name, step in STEPS.items() if not step.only_for or task in step.only_for]


def help_page(step: str, task: Task) -> str:
    return STEPS[step].help_page or WALKTHROUGHS[task]


def position(step: str) -> int:
    return list(STEPS).index(step)


def step_of(finding: Finding, task: Task) -> str:
    """Where a finding can be settled. Whatever belongs to no page shows on the review."""
    head = finding.key[0] if finding.key else ""
    return next((name for name in steps_for(task) if head in STEPS[name].keys), "review")


def blocking(findings: list[Finding], step: str, task: Task) -> list[Finding]:
    """What keeps the user from going past a step: its own problems, and those of earlier steps."""
    return [each for each in findings if each.blocks and position(step_of(each, task)) <= position(step)]


def is_prompt(finding: Finding, step: str, task: Task) -> bool:
    """A field that is not filled in yet is no mistake. It is asked for beside Next, and gets no warning."""
    return finding.code in STILL_TO_CHOOSE and not finding.answers and step_of(finding, task) == step
