"""The compiled kernels, in the best build that this processor runs."""

import importlib
import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

if not find_spec(f"{__name__}.runtime"):
    raise ImportError(
        f"{os.path.dirname(__path__[0])} is cosmofast's source, with no compiled kernels: "
        "run Python from another folder, or build them in place with 'pip install -e .'"
    )

from . import runtime

_VECTOR_BITS = {"avx512": 512, "avx2": 256, "baseline": 128}
WIDEST_LANES = max(_VECTOR_BITS.values()) // 32  # arrays padded to this suit every build
BUILDS = tuple(
    name
    for name, bits in _VECTOR_BITS.items()
    if bits <= runtime.vector_bits() and find_spec(f"{__name__}.{name}")
)
BUILD = os.environ.get("COSMOFAST_BUILD") or BUILDS[0]
if BUILD not in BUILDS:
    raise ImportError(f"COSMOFAST_BUILD is {BUILD!r}, but this processor runs only: {', '.join(BUILDS)}")

if TYPE_CHECKING:
    from . import baseline as kernels
else:
    kernels = importlib.import_module(f"{__name__}.{BUILD}")

__all__ = ["BUILD", "BUILDS", "WIDEST_LANES", "kernels", "runtime"]
