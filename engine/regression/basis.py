"""The columns that stand for one predictor: its levels, or its value and the parts of its curve."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.cohort.variable import Variable
from engine.findings import Refusal, refusal
from engine.study.regression import Regression
from engine.wording import quoted

VALUES_FOR_SCALE = 2000
# Harrell's (2015) quantiles for the outer knots; the others are evenly spaced between them.
OUTER_KNOT = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}


@dataclass(frozen=True)
class Basis:
    """One function of a variable. Its methods are elementwise, and keep the precision of the values."""

    name: str
    variable: str
    kind: Literal["level", "linear", "square", "spline"]
    index: int = 0  # of the level, or of the spline's knot
    knots: tuple[float, ...] = ()
    centre: float = 0.0  # of a square, these two are the variable's own
    scale: float = 1.0

    @property
    def curved(self) -> bool:
        return self.kind in ("square", "spline")

    @property
    def part(self) -> str:
        """What the label of a curve's term ends in."""
        return {"square": "squared", "spline": f"spline {self.index + 1}"}.get(self.kind, "")

    def raw(self, values: Floats) -> Floats:
        """In the user's units."""
        if self.kind == "level":
            return (values == self.index).astype(values.dtype)
        if self.kind == "spline":
            return _spline(self.knots, self.index, values)
        return values**2 if self.kind == "square" else values

    def standardised(self, values: Floats, out: Floats | None = None) -> Floats:
        """Of about unit size. A value is centred before it is squared, lest the square only repeat it."""
        if self.kind == "level":
            return np.equal(values, self.index, out=np.empty_like(values) if out is None else out)
        if self.kind == "square":
            return np.square((values - self.centre) * (1 / self.scale), out=out)
        return np.multiply(self.raw(values) - self.centre, 1 / self.scale, out=out)

    def expansion(self) -> dict["Basis | None", float]:
        """`standardised` as a sum of `raw` columns, of which None is the constant."""
        if self.kind == "level":
            return {self: 1.0}
        slope, constant = 1 / self.scale, -self.centre / self.scale
        if self.kind == "square":
            value = replace(self, name=self.variable, kind="linear")
            return {self: slope**2, value: 2 * slope * constant, None: constant**2}
        return {self: slope, None: constant}


def bases(variable: Variable, column: Floats, spec: Regression) -> tuple[Basis, ...]:
    """Every level, the reference too; or the value and its curve. Centres and knots follow the observed values."""
    name = variable.name
    if variable.categorical:
        return tuple(Basis(f"{name}={level}", name, "level", index) for index, level in enumerate(variable.levels))
    values = column[np.isfinite(column)]
    found = [_scaled(Basis(name, name, "linear"), values)]
    if name in spec.squares:
        found.append(replace(found[0], name=f"{name}^2", kind="square"))
    elif name in spec.splines:
        knots = _knots(name, values, spec.splines[name])
        for index in range(len(knots) - 2):
            found.append(_scaled(Basis(f"{name} spline {index + 1}", name, "spline", index, knots), values))
    return tuple(found)


def _scaled(basis: Basis, values: Floats) -> Basis:
    """By the median and the typical distance from it, which a wild value does not move."""
    if not len(values):
        return basis
    values = basis.raw(values)
    centre = _median(values)
    distances = np.abs(values - centre)
    # Differences that are only rounding error would be blown up into a variable.
    distances = distances[distances > 1e-12 * abs(centre)]
    return replace(basis, centre=centre, scale=_median(distances) if len(distances) else abs(centre) or 1.0)


def _median(values: Floats) -> float:
    return float(np.median(values[:: 1 + len(values) // VALUES_FOR_SCALE]))


def _knots(name: str, values: Floats, count: int) -> tuple[float, ...]:
    knots = np.quantile(values, np.linspace(OUTER_KNOT[count], 1 - OUTER_KNOT[count], count))
    if np.any(np.diff(knots) <= 0):
        message = f"{quoted(name)} has too many equal values for a spline with {count} knots. Use fewer, or a square."
        raise Refusal(refusal("knots", message, ("analysis", "splines", name)))
    return tuple(knots.tolist())


def _spline(knots: tuple[float, ...], index: int, values: Floats) -> Floats:
    """Cubic between the knots and straight beyond them, on the scale of the variable itself."""
    own, penultimate, last = knots[index], knots[-2], knots[-1]
    beyond = (np.maximum(values - knot, 0) for knot in (own, penultimate, last))
    cubes = [part * part * part for part in beyond]
    straightening = (cubes[2] * (penultimate - own) - cubes[1] * (last - own)) / (last - penultimate)
    return (cubes[0] + straightening) / (last - knots[0]) ** 2
