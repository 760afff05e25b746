"""The compiled kernels, in the best build that this processor runs."""

import importlib
import os
from typing import TYPE_CHECKING

from . import runtime

_VECTOR_BITS = {"avx512": 512, "avx2": 256, "baseline": 128}
BUILDS = tuple(name for name, bits in _VECTOR_BITS.items() if bits <= runtime.vector_bits())
BUILD = os.environ.get("COSMOFAST_BUILD") or BUILDS[0]
if BUILD not in BUILDS:
    raise ImportError(f"COSMOFAST_BUILD is {BUILD!r}, but this processor runs only: {', '.join(BUILDS)}")

if TYPE_CHECKING:
    from . import baseline as kernels
else:
    kernels = importlib.import_module(f"{__name__}.{BUILD}")

__all__ = ["BUILD", "BUILDS", "kernels", "runtime"]
