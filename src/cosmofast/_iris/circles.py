"""The circles that the locator tries around a guess, as tables for `_ext/iris_rays.pxi`."""

import math
from collections.abc import Callable

import numpy as np

from .._ext.build import WIDEST_LANES, kernels
from .._types import Array, Floats

RAYS = 64
MAX_IRIS_TO_PUPIL = 8.5  # ratio of the radii

# Clockwise from the top, so that the first half is the right side and the second the left.
_ANGLES = (np.arange(RAYS) + 0.5) * (2 * np.pi / RAYS) - np.pi / 2
_RIGHT, _DOWN = np.cos(_ANGLES), np.sin(_ANGLES)

# The upper lid and its lashes may hide the top of the pupil; the iris's edge is sure only at its sides.
_PUPIL_RAYS = np.minimum(1 + 0.5 * _DOWN, 1)
_IRIS_RAYS = np.clip(1.6 * np.abs(_RIGHT) - 0.3, np.where(_DOWN < 0, 0.05, 0.15), 1)


def _search(
    ratios: tuple[float, float],
    step: float,
    wander: float,
    rays: Array,
    slant_penalty: float,
    prior: Callable[[Array, Array, Array], Array] = lambda x, y, logs: 1 + 0 * x * logs,
) -> kernels.CircleSearch:
    """Circles between two `ratios` to a guess's radius, up to `wander` of their own radius off centre."""
    bins, steps = round(math.log(ratios[1] / ratios[0]) / step), round(wander / step)
    logs = math.log(ratios[0]) + step * np.arange(
        -2, bins + 2 + WIDEST_LANES
    )  # differences use two at each end
    grid = np.mgrid[-steps : steps + 1, -steps : steps + 1].reshape(2, -1).T
    offsets = np.ascontiguousarray(step * grid[np.square(grid).sum(axis=1) <= steps**2], np.float32)
    x, y = offsets.T[..., None]
    distances = x * _RIGHT + y * _DOWN + np.sqrt(1 - (x * _DOWN - y * _RIGHT) ** 2)
    shifts = np.rint(np.log(distances) / step).astype(np.int32)
    samples, priors, weights = (
        np.ascontiguousarray(each, np.float32)
        for each in (np.exp(logs), prior(x, y, logs[2 : bins + 2]), rays)
    )
    return kernels.CircleSearch(samples, offsets, shifts, priors, weights, ratios[0], step, slant_penalty)


def _iris_prior(x: Array, y: Array, logs: Array) -> Array:
    """An iris is nearly concentric with its pupil and some 2.5 times as wide, hardly ever under 1.4.

    The lids hide its top and bottom and pull the fit upwards, so its height leans more on the pupil's.
    """
    sizes = np.clip((logs - 0.18) / 0.17, 0, 1) / (1 + 0.6 * (logs - math.log(2.5)) ** 2)
    priors: Array = sizes / (1 + 12 * x**2 + 25 * (y - 0.025) ** 2)
    return priors


def searches() -> tuple[kernels.CircleSearch, kernels.CircleSearch, kernels.CircleSearch]:
    """For a pupil near a dark disc, for one well inside it, and for the iris around a pupil."""
    return (
        _search((0.6, 1.6), 0.04, 0.32, _PUPIL_RAYS, 0.5),
        _search((0.17, 0.8), 0.05, 0.35, _PUPIL_RAYS, 0.5),
        _search((1.15, MAX_IRIS_TO_PUPIL), 0.026, 0.18, _IRIS_RAYS, 0.25, _iris_prior),
    )


def witnesses() -> Floats:
    """How much each ray counts as evidence of the pupil's edge, and of the iris's."""
    weights = np.array([np.clip(1.1 + 1.2 * _DOWN, 0.1, 1), _IRIS_RAYS * np.clip(1 + 1.5 * _DOWN, 0.2, 1)])
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
