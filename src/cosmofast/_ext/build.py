"""The kernels, in the best build that this processor runs."""

import importlib
import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ..errors import BuildError
from . import runtime

_VECTOR_BITS = {"avx512": 512, "avx2": 256, "baseline": 128}
WIDEST_LANES = max(_VECTOR_BITS.values()) // 32  # arrays padded to this suit every build
BUILDS = tuple(
    name
    for name, bits in _VECTOR_BITS.items()
    if bits <= runtime.vector_bits() and find_spec(f"{__package__}.{name}")
)
BUILD = os.environ.get("COSMOFAST_BUILD", "").strip().lower() or BUILDS[0]
if BUILD not in BUILDS:
    raise BuildError(f"COSMOFAST_BUILD is {BUILD!r}, but this processor runs only: {', '.join(BUILDS)}")

if TYPE_CHECKING:
    from . import baseline as kernels
else:
    kernels = importlib.import_module(f"{__package__}.{BUILD}")

__all__ = ["BUILD", "BUILDS", "WIDEST_LANES", "kernels"]
