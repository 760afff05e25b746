"""The arithmetic of many small classifiers at once."""

import math

import numpy as np

from .._ext.build import WIDEST_LANES, kernels
from .._types import Array, Doubles, Floats


def weigh_counts(weights: Floats, counts: Array) -> Doubles:
    """(n, ..., length) weights @ (n, length) whole counts -> (n, ...)."""
    if counts.shape != (len(weights), weights.shape[-1]):
        raise ValueError(f"counts of the shape {counts.shape} do not fit weights of {weights.shape}")
    out = np.empty(weights.shape[:-1])
    rows = np.ascontiguousarray(weights, np.float32).reshape(len(counts), -1, counts.shape[1])
    kernels.weigh_counts(rows, np.ascontiguousarray(counts, np.int32), out.ravel())
    return out


class Machines:
    """n RBF support-vector machines: supports (n, axes, length), duals (n, pairs, length), intercepts."""

    def __init__(
        self,
        supports: Floats,
        duals: Floats,
        intercepts: Doubles,
        gamma: float,
    ) -> None:
        padding = (0, 0), (0, 0), (0, -supports.shape[2] % WIDEST_LANES)
        self._supports, self._duals = (np.pad(table, padding) for table in (supports, duals))
        self._intercepts, self._rate = intercepts, -gamma / math.log(2)

    def decide(self, points: Doubles) -> Doubles:
        """One point for each machine -> (n, pairs) decision values."""
        points = np.ascontiguousarray(points, np.float64).reshape(self._supports.shape[:2])
        out = self._intercepts.copy()
        kernels.sum_kernels(points, self._supports, self._duals, self._rate, out)
        return out
