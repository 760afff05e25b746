"""Checking the arrays of a model, which may come from a damaged file."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import DTypeLike

from .._types import Array

MAX_MAGNITUDE = 1e15  # far above any fitted value, and far below what overflows when two are multiplied


def checked(arrays: Mapping[str, Array], name: str, shape: tuple[int | None, ...], dtype: DTypeLike) -> Array:
    """The array with this name, C-contiguous. None in `shape` stands for any length."""
    if name not in arrays:
        raise ValueError(f"the array {name!r} is missing")
    array = np.asarray(arrays[name], order="C")
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"the array {name!r} has the shape {array.shape}, not {shape}")
    if array.dtype != np.dtype(dtype):
        raise ValueError(f"the array {name!r} holds {array.dtype}, not {np.dtype(dtype)}")
    if array.dtype.kind == "f" and not float(np.abs(array).max(initial=0)) < MAX_MAGNITUDE:
        raise ValueError(f"the array {name!r} holds NaN, infinite or absurd values")
    return array


def checked_text(arrays: Mapping[str, Array], name: str) -> str:
    if name not in arrays or arrays[name].ndim or arrays[name].dtype.kind != "U":
        raise ValueError(f"the array {name!r} is missing, or is not one text")
    return str(arrays[name])
