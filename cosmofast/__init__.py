"""Fast makeup and contact-lens detection, and the texture and colour kernels under it."""

import importlib
from typing import TYPE_CHECKING, Any

from .fusion import majority_vote
from .gabor import log_gabor
from .lbp import lbp_histograms, local_binary_pattern
from .moments import color_moments
from .threads import get_num_threads, set_num_threads

if TYPE_CHECKING:
    from .detector import Detector, Result
    from .estimators import CosmeticClassifier, CosmeticFeatures
    from .iris import locate_iris
    from .station import Station

__version__ = "0.1.0"
__all__ = [
    "CosmeticClassifier",
    "CosmeticFeatures",
    "Detector",
    "Result",
    "Station",
    "color_moments",
    "get_num_threads",
    "lbp_histograms",
    "local_binary_pattern",
    "locate_iris",
    "log_gabor",
    "majority_vote",
    "set_num_threads",
]

# OpenCV and scikit-learn are slow to import, so what needs them is loaded on first use.
_MODULE_OF = {
    "CosmeticClassifier": "estimators",
    "CosmeticFeatures": "estimators",
    "Detector": "detector",
    "Result": "detector",
    "Station": "station",
    "locate_iris": "iris",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
