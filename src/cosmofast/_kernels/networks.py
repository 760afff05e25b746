"""Reading the small networks that the kernels run."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from .._ext.build import kernels
from .._types import Array

WEIGHTS_FOLDER = Path(__file__).parent.parent / "data"


def read_weights(name: str) -> dict[str, Array]:
    with np.load(WEIGHTS_FOLDER / f"{name}.npz", allow_pickle=False) as arrays:
        return dict(arrays)


def layer_names(arrays: Mapping[str, Array], name: str) -> list[str]:
    depth = sum(key.startswith(f"{name}.") for key in arrays) // 3
    return [f"{name}.{index}" for index in range(depth)]


def read_network(arrays: Mapping[str, Array], name: str) -> kernels.Network:
    """A perceptron, stored as int8 weights with one scale for each unit."""
    return kernels.Network(
        [
            (
                np.ascontiguousarray(arrays[f"{layer}.weights"].T),
                arrays[f"{layer}.scales"],
                arrays[f"{layer}.biases"],
            )
            for layer in layer_names(arrays, name)
        ]
    )
