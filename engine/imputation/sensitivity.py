"""The tipping point: the smallest departure from "missing at random" that changes a conclusion."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from engine.imputation import messages
from engine.tables.regression import SensitivityRow, TippingRow


def tipping_point(rows: Sequence[SensitivityRow], term: str) -> TippingRow:
    """Where the term's 95% interval first gains or loses the null, interpolated between the shifts tried."""
    own = sorted((row for row in rows if row["term"] == term), key=lambda row: row["shift"])
    usable = [row for row in own if math.isfinite(row["lower"]) and math.isfinite(row["upper"])]
    main = next((row for row in usable if row["shift"] == 0), None)
    if main is None:
        return {"term": term, "shift": math.nan, "verdict": messages.NO_TIPPING_POINT}
    upwards = [row for row in usable if row["shift"] >= 0]
    downwards = [row for row in reversed(usable) if row["shift"] <= 0]
    shift = min((*_first_change(upwards), *_first_change(downwards)), key=abs, default=math.nan)
    if math.isnan(shift):
        template = messages.STAYS_SIGNIFICANT if _conclusion(main) else messages.STAYS_INSIGNIFICANT
    else:
        template = messages.LOSES_SIGNIFICANCE if _conclusion(main) else messages.GAINS_SIGNIFICANCE
    verdict = template.format(shift=_text(shift), lowest=_text(usable[0]["shift"]), highest=_text(usable[-1]["shift"]))
    if len(usable) < len(own):
        verdict += messages.SOME_SHIFTS_FAILED
    return {"term": term, "shift": shift, "verdict": verdict}


def _conclusion(row: SensitivityRow) -> int:
    return int(row["lower"] > 0) - int(row["upper"] < 0)


def _first_change(outwards: list[SensitivityRow]) -> Iterator[float]:
    for near, far in pairwise(outwards):
        if _conclusion(near) != _conclusion(far):
            limit: Literal["lower", "upper"] = "lower" if (_conclusion(near) or _conclusion(far)) > 0 else "upper"
            yield near["shift"] + (far["shift"] - near["shift"]) * near[limit] / (near[limit] - far[limit])
            return


def _text(shift: float) -> str:
    return f"{float(f'{shift:.3g}'):g}".replace("-", "−")
