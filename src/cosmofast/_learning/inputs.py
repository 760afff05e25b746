"""The `X` of the scikit-learn estimators: crops of any size."""

import io
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._imaging.frames import Frame
from .._imaging.sources import ImageSource, as_frame, as_pixels
from .._support.batches import parallel_map
from ..errors import ImageError
from .recognition import probe

CropsLike: TypeAlias = Iterable[ImageSource] | ArrayLike
"""(n, H, W, 3) RGB, (n, H, W) grey, or a list or a table's column of arrays, Pillow images or paths."""

T = TypeVar("T")


class TakesCrops(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.input_tags.one_d_array = tags.input_tags.string = True  # of paths
        tags.input_tags.positive_only = True
        return tags


def crop_list(X: CropsLike) -> list[ImageSource]:
    if issparse(X):
        raise ValueError("X must be crops, not a sparse matrix")
    if getattr(X, "shape", ())[1:] == (1,):  # a table's one column of paths or crops
        X = np.asarray(X)[:, 0]
    elif hasattr(X, "columns"):
        raise ValueError(f"X must be one column of paths or crops, not a table of {len(X.columns)}")
    elif not isinstance(X, Iterable) and hasattr(X, "__array__"):
        X = np.asarray(X)
    if isinstance(X, np.ndarray) and X.dtype.kind in "biufc":
        if X.ndim not in (3, 4) or (X.ndim == 3 and X.shape[2] <= 4):
            raise ValueError(
                f"X must be crops, (n, H, W, 3) or (n, H, W), not {X.shape}; pass one crop as [crop]"
            )
    elif isinstance(X, str | bytes | io.IOBase) or not isinstance(X, Iterable):
        raise ValueError(f"X must be a sequence of crops, not {type(X).__name__}")
    # Some are read twice, which a stream may not allow.
    images = [as_pixels(each) if hasattr(each, "read") else each for each in cast(Iterable[ImageSource], X)]
    if not images:
        raise ValueError("X holds no crops")
    return images


def _frame(images: Sequence[ImageSource], index: int) -> Frame:
    try:
        return as_frame(images[index])
    except ImageError as error:
        raise ImageError(f"crop {index}: {error}") from error


def some_frames(images: Sequence[ImageSource]) -> list[Frame]:
    return [_frame(images, index) for index in probe(len(images))]


def each_crop(function: Callable[[int, Frame], T], images: Sequence[ImageSource]) -> list[T]:
    return list(parallel_map(lambda index: function(index, _frame(images, index)), range(len(images))))
