"""The paper's features as a flat row, in any of the settings that it compares."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._imaging.colour import black_crop
from .._kernels.arguments import whole_number
from .._kernels.gabor import log_gabor
from .._kernels.lbp import PAPER_OPERATORS, lbp_histograms
from .._kernels.sampling import Operator, uniform_bins
from .._types import Floats, Pixels
from .paper_features import CROP_SIZE, ORIENTATIONS, SCALES, normalised_planes, plane_moments

PAPER_VIEWS = ("global_lbp", "block_lbp", "moments", "responses")
MIN_SIZE, MAX_SIZE = 8, 1024
DOWN_SAMPLING = 6

_PLANES, _MOMENTS = ("y", "cr", "cb"), ("mean", "std", "skewness")


class PaperFeatures:
    """Call it on a `size` x `size` crop. See `CosmeticFeatures` for the settings."""

    name = "paper-gabor-lbp-moments-1"

    def __init__(
        self,
        views: Sequence[str] = PAPER_VIEWS[:3],
        gabor: bool = True,
        operators: Sequence[Operator] = PAPER_OPERATORS,
        grid: tuple[int, int] = (3, 3),
        overlap: int = 15,
        size: int = CROP_SIZE,
    ) -> None:
        self.views = [views] if isinstance(views, str) else list(views)
        if not self.views or not set(self.views) <= set(PAPER_VIEWS):
            raise ValueError(f"views must be some of {', '.join(PAPER_VIEWS)}, not {views!r}")
        self.gabor, self.operators, self.grid, self.overlap = gabor, operators, grid, overlap
        self.crop_size = whole_number(size, "size", MIN_SIZE, MAX_SIZE)

    def __call__(self, crop: Pixels) -> Floats:
        """Map by map, each with its views side by side."""
        planes = normalised_planes(crop)[: None if "moments" in self.views else 1]
        maps = log_gabor(planes) if self.gabor else planes[:, None]
        parts = [self._view(view, maps).reshape(maps.shape[1], -1) for view in self.views]
        return np.concatenate(parts, axis=1, dtype=np.float32).ravel()

    def _view(self, view: str, maps: Floats) -> NDArray[np.number]:
        if view == "moments":
            return plane_moments(maps, self.grid, self.overlap)
        if view == "responses":
            return maps[0, :, DOWN_SAMPLING // 2 :: DOWN_SAMPLING, DOWN_SAMPLING // 2 :: DOWN_SAMPLING]
        grid = self.grid if view == "block_lbp" else (1, 1)
        return lbp_histograms(maps[0], self.operators, grid, self.overlap)

    def column_names(self, planes: int) -> list[str]:
        self(black_crop(self.crop_size, planes))  # the kernels check the settings
        filters = [f"scale{scale}_orientation{turn}_" for scale, turn in np.ndindex(SCALES, ORIENTATIONS)]
        of_a_map = [f"{view}_{name}" for view in self.views for name in self._view_names(view, planes)]
        return [prefix + name for prefix in (filters if self.gabor else [""]) for name in of_a_map]

    def _view_names(self, view: str, planes: int) -> list[str]:
        blocks = [f"block{block}_" for block in range(int(math.prod(self.grid)))]
        if view == "moments":
            return [
                f"{block}{plane}_{moment}"
                for block in blocks
                for plane in _PLANES[:planes]
                for moment in _MOMENTS
            ]
        if view == "responses":
            side = len(range(DOWN_SAMPLING // 2, self.crop_size, DOWN_SAMPLING))
            return [f"row{row}_column{column}" for row, column in np.ndindex(side, side)]
        codes = [
            f"p{p:g}_r{r:g}_code{code}" for p, r in self.operators for code in range(uniform_bins(int(p)))
        ]
        return [block + code for block in (blocks if view == "block_lbp" else [""]) for code in codes]
