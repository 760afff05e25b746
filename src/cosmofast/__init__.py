"""Fast makeup and contact-lens detection, and the texture and colour kernels under it."""

import importlib
from typing import TYPE_CHECKING

from . import blocks, errors
from ._kernels.threads import get_num_threads, set_num_threads
from ._types import Circle, Eye

if TYPE_CHECKING:
    from ._detection.detector import Detector
    from ._detection.irises import locate_iris
    from ._detection.result import Result
    from ._detection.station import Check, Station
    from ._detection.stream import Stream
    from ._detection.visits import Visit
    from ._kernels.cooccurrence import graycomatrix, graycoprops
    from ._kernels.fusion import majority_vote
    from ._kernels.gabor import log_gabor
    from ._kernels.hog import hog
    from ._kernels.lbp import lbp_histograms, local_binary_pattern
    from ._kernels.moments import color_moments
    from ._kernels.multiblock import multiblock_lbp
    from ._learning.classifier import CosmeticClassifier
    from ._learning.transformer import CosmeticFeatures
    from ._models.model import Model

__version__ = "0.3.0"
__all__ = [
    "Check",
    "Circle",
    "CosmeticClassifier",
    "CosmeticFeatures",
    "Detector",
    "Eye",
    "Model",
    "Result",
    "Station",
    "Stream",
    "Visit",
    "blocks",
    "color_moments",
    "errors",
    "get_num_threads",
    "graycomatrix",
    "graycoprops",
    "hog",
    "lbp_histograms",
    "local_binary_pattern",
    "locate_iris",
    "log_gabor",
    "majority_vote",
    "multiblock_lbp",
    "set_num_threads",
]

# Loaded on first use: OpenCV and scikit-learn are slow to import, and the command line must be running
# before it can explain a build that does not load.
_MODULE_OF = {
    "Check": "_detection.station",
    "CosmeticClassifier": "_learning.classifier",
    "CosmeticFeatures": "_learning.transformer",
    "Detector": "_detection.detector",
    "Model": "_models.model",
    "Result": "_detection.result",
    "Station": "_detection.station",
    "Stream": "_detection.stream",
    "Visit": "_detection.visits",
    "color_moments": "_kernels.moments",
    "graycomatrix": "_kernels.cooccurrence",
    "graycoprops": "_kernels.cooccurrence",
    "hog": "_kernels.hog",
    "lbp_histograms": "_kernels.lbp",
    "local_binary_pattern": "_kernels.lbp",
    "locate_iris": "_detection.irises",
    "log_gabor": "_kernels.gabor",
    "majority_vote": "_kernels.fusion",
    "multiblock_lbp": "_kernels.multiblock",
}

if not TYPE_CHECKING:  # so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = found = getattr(importlib.import_module(f".{_MODULE_OF[name]}", __name__), name)
        return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
