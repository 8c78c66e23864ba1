"""The example studies. Their data are simulated by `simulate.py`; no real person is in them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.study.study import Task

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Example:
    task: "Task"
    title: str
    description: str
    path: Path


EXAMPLES = (
    Example(
        "cohort",
        "Smoking and survival",
        "A survival model in a simulated cohort of 2,400 with scattered gaps.",
        FOLDER / "cohort.toml",
    ),
    Example(
        "cohort",
        "Gait speed at four sites",
        "Simulated sites shaped like SNAC, one of which never measured gait speed.",
        FOLDER / "sites.toml",
    ),
    Example(
        "screening",
        "Bias in a cognitive battery",
        "Eleven simulated tests, screened by hearing, education and race.",
        FOLDER / "screening.toml",
    ),
    Example(
        "stress_test",
        "Item bias under missing scores",
        "A simulated battery shaped like ARIC-NCS loses 10, 30 and 50% of its low scores.",
        FOLDER / "stress-test.toml",
    ),
    Example(
        "simulation",
        "Three ways to impute a whole site",
        "FCS, MVN and CQI on 1,000 synthetic copies of four simulated sites shaped like SNAC.",
        FOLDER / "simulation.toml",
    ),
)
