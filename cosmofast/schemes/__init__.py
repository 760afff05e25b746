"""The schemes: which features a crop yields, and the fitted arrays that judge them."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..images import Pixels
from .joint import JointHead
from .paper import PaperHead


class Head(Protocol):
    """A fitted scheme. Making one from arrays that do not fit together raises ValueError."""

    scheme: str

    def __init__(
        self, arrays: Mapping[str, NDArray[Any]], modality: str, planes: int, classes: int
    ) -> None: ...

    @property
    def arrays(self) -> Mapping[str, NDArray[Any]]: ...

    @staticmethod
    def crop_size(modality: str) -> int: ...

    def margins(self, crop: Pixels) -> NDArray[np.float64]:
        """A number for each class; the largest wins."""

    def evidence(self, crop: Pixels, weights: NDArray[np.float64]) -> NDArray[Any]:
        """A coarse map of how much each region of the crop added to `weights @ margins`."""


DEFAULT_SCHEME = "joint"
HEADS: dict[str, type[Head]] = {"joint": JointHead, "paper": PaperHead}


def head_type(scheme: str) -> type[Head]:
    if scheme not in HEADS:
        raise ValueError(f"the scheme must be one of {', '.join(HEADS)}, not {scheme!r}")
    return HEADS[scheme]
