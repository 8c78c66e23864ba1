"""All that was done for one analysis."""

from dataclasses import dataclass, field

from engine.record.amputation import AmputationRecord
from engine.record.dif import DifRecord
from engine.record.imputation import ImputationRecord
from engine.record.regression import RegressionRecord
from engine.record.sample import SampleRecord
from engine.record.synthesis import SynthesisRecord
from engine.study.methods import Sensitivity


@dataclass(frozen=True)
class Record:
    """It is saved by field name. A new field needs a default that is true of the results saved before it."""

    sample: SampleRecord = field(default_factory=SampleRecord)
    analysis: RegressionRecord | DifRecord | None = None
    synthesis: SynthesisRecord | None = None
    imputations: dict[str, ImputationRecord] = field(default_factory=dict)  # by the label of each method that imputes
    amputations: tuple[AmputationRecord, ...] = ()
    sensitivity: Sensitivity | None = None  # only if it gave estimates
    repetitions: int = 1

    @property
    def simulated(self) -> bool:
        """The study is about missing values or data that were made on purpose, and not about the data's own gaps."""
        return bool(self.amputations or self.synthesis)
