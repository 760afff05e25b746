"""The paper's features as a flat row, in any of the settings that it compares."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .arguments import whole_number
from .gabor import log_gabor
from .images import Pixels
from .lbp import PAPER_OPERATORS, lbp_histograms
from .sampling import Operator
from .schemes.paper_features import CROP_SIZE, normalised_planes, plane_moments

VIEWS = ("global_lbp", "block_lbp", "moments", "responses")
MIN_SIZE, MAX_SIZE = 8, 1024
DOWN_SAMPLING = 6


class FeatureSet:
    """Call it on a `size` x `size` crop. See `CosmeticFeatures` for the settings."""

    def __init__(
        self,
        views: Sequence[str] = VIEWS[:3],
        gabor: bool = True,
        operators: Sequence[Operator] = PAPER_OPERATORS,
        grid: tuple[int, int] = (3, 3),
        overlap: int = 15,
        size: int = CROP_SIZE,
    ) -> None:
        self.views = [views] if isinstance(views, str) else list(views)
        if not self.views or not set(self.views) <= set(VIEWS):
            raise ValueError(f"views must be some of {', '.join(VIEWS)}, not {views!r}")
        self.gabor, self.operators, self.grid, self.overlap = gabor, operators, grid, overlap
        self.size = whole_number(size, "size", MIN_SIZE, MAX_SIZE)

    def length(self, planes: int) -> int:
        return len(self(np.zeros((self.size, self.size, 3)[: 2 + (planes == 3)], np.uint8)))

    def __call__(self, crop: Pixels) -> NDArray[np.float32]:
        """Map by map, each with its views side by side."""
        planes = normalised_planes(crop)[: None if "moments" in self.views else 1]
        maps = log_gabor(planes) if self.gabor else planes[:, None]
        parts = [self._view(view, maps).reshape(maps.shape[1], -1) for view in self.views]
        return np.concatenate(parts, axis=1, dtype=np.float32).ravel()

    def _view(self, view: str, maps: NDArray[np.float32]) -> NDArray[np.number]:
        if view == "moments":
            return plane_moments(maps, self.grid, self.overlap)
        if view == "responses":
            return maps[0, :, DOWN_SAMPLING // 2 :: DOWN_SAMPLING, DOWN_SAMPLING // 2 :: DOWN_SAMPLING]
        grid = self.grid if view == "block_lbp" else (1, 1)
        return lbp_histograms(maps[0], self.operators, grid, self.overlap)
