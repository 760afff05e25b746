"""The schemes' features, as a scikit-learn transformer."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from .._detection.cropping import Cropper
from .._imaging.colour import count_planes, with_planes
from .._imaging.sources import ImageSource
from .._kernels.lbp import PAPER_OPERATORS
from .._kernels.sampling import Operator
from .._modality import Modality
from .._models.modalities import modality_named
from .._models.paper import PAPER
from .._models.paper_features import CROP_SIZE
from .._models.paper_views import PAPER_VIEWS, PaperFeatures
from .._models.recipe import Features, Recipe
from .._models.schemes import scheme_named
from .._support.batches import parallel_map
from .._types import Floats, Pixels
from .inputs import CropsLike, TakesCrops, crop_list, each_crop, some_frames
from .recognition import recognise


class CosmeticFeatures(TransformerMixin, TakesCrops):
    """A scheme's features, as one float32 row for each crop.

    `fit` only fixes the row's width, by choosing colour or grey. Without it, `transform` gives colour
    features if any crop of its batch has three channels, and grey ones otherwise.

    Parameters
    ----------
    views : sequence of {"global_lbp", "block_lbp", "moments", "responses"}
        What each map yields, in this order. "responses" is the map itself, down-sampled by six.
    gabor : bool
        Whether the maps are the 40 Log-Gabor responses, or just the normalised crop.
    operators, grid, overlap : optional
        As in `lbp_histograms`.
    size : int
        The side that crops are resized to.
    modality : {"face", "iris"}, optional
        What to align each crop on. Without it the paper's features take crops as they are framed, and the
        default scheme's recognise it, as `CosmeticClassifier` does.
    scheme : {"paper", "joint"}
        The paper's features, or those of the default scheme, which ignore all settings but ``modality``.

    Attributes
    ----------
    planes_ : {1, 3}
        3 if most of the training crops show colour, and 1 otherwise. Later crops are converted to match.

    Examples
    --------
    >>> import numpy as np
    >>> crops = np.random.default_rng(0).integers(0, 256, (2, 60, 60, 3), np.uint8)
    >>> features = CosmeticFeatures(["moments"], gabor=False).fit(crops)
    >>> features.transform(crops[..., 0]).shape
    (2, 81)
    >>> features.get_feature_names_out()[0]
    'moments_block0_y_mean'
    """

    def __init__(
        self,
        views: Sequence[str] = PAPER_VIEWS[:3],
        *,
        gabor: bool = True,
        operators: Sequence[Operator] = PAPER_OPERATORS,
        grid: tuple[int, int] = (3, 3),
        overlap: int = 15,
        size: int = CROP_SIZE,
        modality: str | None = None,
        scheme: str = "paper",
    ) -> None:
        self.views, self.gabor, self.operators = views, gabor, operators
        self.grid, self.overlap, self.size = grid, overlap, size
        self.modality, self.scheme = modality, scheme

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: CropsLike, y: ArrayLike | None = None) -> Self:
        """Choose colour or grey.

        Parameters
        ----------
        X : array or list
            Crops of any size: (n, H, W, 3) RGB, (n, H, W) grey, or a list of arrays or paths.
        y : array, optional
            Ignored.

        Returns
        -------
        CosmeticFeatures
            Itself.

        Raises
        ------
        ValueError
            If a crop cannot be read, or a setting is wrong.
        """
        self._fit(crop_list(X))
        return self

    def fit_transform(self, X: CropsLike, y: ArrayLike | None = None) -> Floats:
        """Fit and transform, aligning each crop only once.

        Parameters
        ----------
        X : array or list
            Crops, as in `fit`.
        y : array, optional
            Ignored.

        Returns
        -------
        float32 ndarray of shape (n, features)
            As from `transform`.
        """
        crops = self._fit(crop_list(X))
        return _rows(self._recipe(self._framing).features, crops, self.planes_)

    def transform(self, X: CropsLike) -> Floats:
        """Describe each crop.

        Parameters
        ----------
        X : array or list
            Crops, as in `fit`.

        Returns
        -------
        float32 ndarray of shape (n, features)
            In the order of `get_feature_names_out`.

        Raises
        ------
        ValueError
            If a crop cannot be read, or a setting is wrong.
        """
        images, fitted = crop_list(X), hasattr(self, "planes_")
        recipe = self._recipe(self._framing if fitted else self._choose_framing(images))
        crops = _cut(recipe, images)
        return _rows(recipe.features, crops, self.planes_ if fitted else max(map(count_planes, crops)))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Name the columns.

        Parameters
        ----------
        input_features : array, optional
            Ignored, as pixels have no names.

        Returns
        -------
        ndarray of str
            Such as ``"scale0_orientation3_block_lbp_block4_p8_r1_code12"``.

        Raises
        ------
        sklearn.exceptions.NotFittedError
            Before `fit`, as the columns are not yet known.
        """
        if not hasattr(self, "planes_"):
            raise NotFittedError("the columns depend on whether the crops show colour: call fit first")
        return np.array(self._recipe(self._framing).features.column_names(self.planes_), object)

    def _fit(self, images: Sequence[ImageSource]) -> list[Pixels]:
        framing = self._choose_framing(images)
        recipe = self._recipe(framing)
        crops = _cut(recipe, images)
        self._framing, self.planes_ = framing, recipe.choose_planes(crops)
        return crops

    def _choose_framing(self, images: Sequence[ImageSource]) -> tuple[Modality, bool]:
        """The modality, and whether to align on it."""
        if self.modality is not None:
            return modality_named(self.modality), True
        # The paper's features are the same for every modality, so they can do without one.
        return recognise([] if scheme_named(self.scheme) is PAPER else some_frames(images))

    def _recipe(self, framing: tuple[Modality, bool]) -> Recipe:
        recipe = scheme_named(self.scheme).recipe(*framing)
        if not isinstance(recipe.features, PaperFeatures):
            return recipe
        features = PaperFeatures(self.views, self.gabor, self.operators, self.grid, self.overlap, self.size)
        return dataclasses.replace(recipe, features=features)


def _cut(recipe: Recipe, images: Sequence[ImageSource]) -> list[Pixels]:
    cropper = Cropper(recipe)
    return each_crop(lambda _, frame: cropper.cut_known(frame).crop, images)


def _rows(features: Features, crops: Sequence[Pixels], planes: int) -> Floats:
    rows = parallel_map(lambda crop: features(with_planes(crop, planes)), crops)
    first = next(rows)
    return np.fromiter(itertools.chain([first], rows), (np.float32, first.shape), len(crops))
