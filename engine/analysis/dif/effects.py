"""How large an item's bias is, in its own score, and how closely each item follows ability."""

from collections.abc import Sequence

import numpy as np

from engine.analysis.dif.categories import ItemScale
from engine.arrays import Floats
from engine.models.mimic.links import Link
from engine.models.mimic.model import MimicFit
from engine.models.mimic.responses import Responses
from engine.tables.dif import LoadingRow

ABILITIES = np.linspace(-4, 4, 33)  # at which the curves are reported
_STANDARD = np.linspace(-5, 5, 101)
_DENSITY = np.exp(-(_STANDARD**2) / 2) / np.exp(-(_STANDARD**2) / 2).sum()


def expected_scores(fit: MimicFit, link: Link, item: int, scale: ItemScale, abilities: Floats) -> Floats:
    """Groups × abilities. A category counts as the mean of its scores."""
    return scale.means[0] + np.diff(scale.means) @ link.cdf(_predictor(fit, item, abilities))


def score_difference(
    fit: MimicFit, link: Link, responses: Responses, item: int, scale: ItemScale
) -> tuple[float, float, float]:
    """Focal minus reference at equal ability, averaged over the focal group (Meade 2010).

    Gives that average, its variance by the delta method, and the average size, in which opposite signs do not cancel.
    """
    cells = responses.cells
    centre, spread = _ability(fit, responses, responses.weights * responses.design[0])
    abilities = cells.split(fit.point)[1] @ centre + spread * _STANDARD
    reference, focal = expected_scores(fit, link, item, scale, abilities)
    steps = np.outer([-1, 1], np.diff(scale.means))[..., None]
    change = steps * link.density(_predictor(fit, item, abilities)) * _DENSITY
    gradient = np.zeros(len(fit.point))
    gradient[cells.thresholds(item)] = -change.sum(axis=2)
    gradient[cells.top[item]] = (change @ abilities).sum()
    gradient[2 * cells.size :] = fit.point[cells.top[item]] * change.sum() * centre
    variance = fit.covariance(gradient[None]).item()
    return (focal - reference) @ _DENSITY, variance, np.abs(focal - reference) @ _DENSITY


def loadings(fit: MimicFit, link: Link, responses: Responses, items: Sequence[str]) -> list[LoadingRow]:
    """A standardised loading is the correlation of ability with the continuous response behind the answers."""
    estimates, variances = fit.parameters(responses.cells.top)
    explained = estimates * _ability(fit, responses, responses.weights)[1]
    standardised = explained / np.hypot(explained, link.sd)
    return [
        {"item": item, "loading": estimate, "se": error, "standardised": standard}
        for item, estimate, error, standard in zip(items, estimates, np.sqrt(variances), standardised, strict=True)
    ]


def _predictor(fit: MimicFit, item: int, abilities: Floats) -> Floats:
    cells = fit.constraints.cells
    return fit.point[cells.top[item]] * abilities - fit.point[cells.thresholds(item)][..., None]


def _ability(fit: MimicFit, responses: Responses, weights: Floats) -> tuple[Floats, float]:
    """The mean predictors of some rows, and the SD of their ability."""
    shares, slopes = weights / weights.sum(), responses.cells.split(fit.point)[1]
    centre = responses.design @ shares
    return centre, float(np.sqrt(1 + (slopes @ responses.design - slopes @ centre) ** 2 @ shares))
