"""Which rows remain, and how many left for each reason."""

from dataclasses import dataclass, field

from engine.arrays import Integers, Mask
from engine.findings import Finding, Log, Message, Refusal, Weight
from engine.record.sample import Exclusion
from engine.wording import counted


@dataclass
class Selection:
    rows: Integers
    log: Log
    group: str = ""
    exclusions: list[Exclusion] = field(default_factory=list)

    def exclude(self, leaving: Mask, reason: Finding) -> None:
        """`leaving` covers the remaining rows, and `reason` completes "rows were left out because …"."""
        if not (count := int(leaving.sum())):
            return
        assert reason.wording is not None
        because, arguments = reason.wording.template, reason.wording.arguments
        if count == len(self.rows):
            none = Message("no-rows", f"No row is left to analyse, because in all of them {because}.", Weight.REFUSAL)
            raise Refusal(none(reason.key, (), 1, **arguments))
        self.rows = self.rows[~leaving]
        self.exclusions.append(Exclusion(reason.code, reason.wording, count, len(self.rows), self.group))
        left_out = Message("rows-left-out", "{rows} left out{scope} because " + because + ".")
        scope = f" of the comparison by {self.group}" if self.group else ""
        rows = counted(count, "row was", "rows were")
        self.log.append(left_out(reason.key, (), 1, rows=rows, scope=scope, **arguments))
