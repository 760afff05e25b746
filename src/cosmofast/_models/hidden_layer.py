"""The hidden layer of a bundled model, which users' own models do without.

Its outputs are log-odds of a cosmetic in each named region, and then in the whole. Any one is enough, so
their odds add up to the `lead` of the cosmetic.
"""

import math
from collections.abc import Mapping

import numpy as np

from .._kernels.networks import read_network
from .._types import Array, Doubles, Floats
from .arrays import checked

_PATH = (np.arange(64)[:, None] + 0.5) / 64


class HiddenLayer:
    def __init__(self, arrays: Mapping[str, Array], length: int) -> None:
        regions = arrays.get("regions", np.empty(()))
        if regions.ndim != 1 or regions.dtype.kind != "U":
            raise ValueError("the array 'regions' is missing, or is no list of names")
        self.regions: tuple[str, ...] = tuple(regions.tolist())
        self.arrays = {"regions": regions, "scales": checked(arrays, "scales", (length,), np.float32)}
        units = len(checked(arrays, "network.0.biases", (None,), np.float32))
        for layer, shape in {"network.0": (length, units), "network.1": (units, len(regions) + 1)}.items():
            self.arrays[f"{layer}.weights"] = checked(arrays, f"{layer}.weights", shape, np.int8)
            for name in (f"{layer}.scales", f"{layer}.biases"):
                self.arrays[name] = checked(arrays, name, shape[1:], np.float32)
        self._network = read_network(self.arrays, "network")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return HiddenLayer, (self.arrays, len(self.arrays["scales"]))

    def __call__(self, centred: Floats) -> tuple[float, list[float]]:
        """The lead, and each region's log-odds."""
        outputs = self._network(centred * self.arrays["scales"])
        top = max(outputs)
        return top + math.log(sum([math.exp(each - top) for each in outputs])), outputs[:-1]

    def terms(self, centred: Floats) -> Doubles:
        """Each feature's part in the lead's move from that of the average crop, by integrated gradients."""
        first, second = (
            self.arrays[f"network.{i}.weights"] * self.arrays[f"network.{i}.scales"] for i in "01"
        )
        inputs = centred * self.arrays["scales"]
        sums = _PATH * (inputs @ first) + self.arrays["network.0.biases"]
        outputs = np.maximum(sums, 0) @ second + self.arrays["network.1.biases"]
        odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        slopes = (odds / odds.sum(axis=1, keepdims=True)) @ second.T * (sums > 0)
        terms: Doubles = inputs * (first @ slopes.mean(axis=0))
        return terms
