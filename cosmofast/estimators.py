"""The scikit-learn interface. X is crops of any size: (n, H, W, 3) RGB, (n, H, W) grey, or a list of them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from .batches import image_map
from .features import VIEWS, FeatureSet
from .fitting.train import FITTERS, checked_classes, train_model
from .framing import Cutter, can_align, checked_modality, probe
from .images import ImageError, Pixels, as_pixels, with_planes
from .lbp import PAPER_OPERATORS
from .model import MODALITIES, Model
from .model_file import save_model
from .progress import bar, quiet
from .quality import Unjudgeable, check_picture
from .sampling import Operator
from .schemes import DEFAULT_SCHEME, head_type


class _TakesCrops(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class CosmeticFeatures(TransformerMixin, _TakesCrops):
    """The paper's features as one float32 row a crop. It learns nothing, so it needs no fitting.

    Parameters
    ----------
    views : sequence of "global_lbp", "block_lbp", "moments" and "responses"
        What each map yields, in this order. "responses" is the map itself, down-sampled by six.
    gabor : bool
        Whether the maps are the 40 Log-Gabor responses, or just the normalised crop.
    operators, grid, overlap
        As in `lbp_histograms`.
    size : int
        The side that crops are resized to.
    modality : "face", "iris" or None
        What to align each crop on. With None, crops are used as they are framed.
    """

    def __init__(
        self,
        views: Sequence[str] = VIEWS[:3],
        *,
        gabor: bool = True,
        operators: Sequence[Operator] = PAPER_OPERATORS,
        grid: tuple[int, int] = (3, 3),
        overlap: int = 15,
        size: int = 60,
        modality: str | None = None,
    ) -> None:
        self.views, self.gabor, self.operators = views, gabor, operators
        self.grid, self.overlap, self.size, self.modality = grid, overlap, size, modality

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def fit(self, X: Any, y: Any = None) -> CosmeticFeatures:
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        """(n, features). Grey crops yield a third of the moments, unless they come among colour ones."""
        features = FeatureSet(self.views, self.gabor, self.operators, self.grid, self.overlap, self.size)
        cutter = Cutter(self.modality or "face", features.size, aligned=self.modality is not None)
        crops = _each_crop(lambda _, pixels: cutter.cut_known(pixels).crop, _as_list(X))
        planes = 3 if any(crop.ndim == 3 for crop in crops) else 1
        out = np.empty((len(crops), features.length(planes)), np.float32)
        for row, values in enumerate(image_map(lambda crop: features(with_planes(crop, planes)), crops)):
            out[row] = values
        return out


class CosmeticClassifier(ClassifierMixin, _TakesCrops):
    """Tells from a crop whether a face wears makeup, or an eye a lens.

    Parameters
    ----------
    scheme : "joint" or "paper"
        The most accurate scheme, or the paper's 160 voting members.
    modality : "face", "iris" or None
        What the crops show. With None it is recognised from the training crops.
    clean_label
        The label that means "no cosmetic". Usual names are recognised. Failing that, scores are against
        the first label, and a `Detector` calls no result clean.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    model_ : Model
        The fitted arrays: what `save` writes, and what `Detector(classifier.model_)` predicts from.
    """

    def __init__(
        self,
        scheme: str = DEFAULT_SCHEME,
        *,
        modality: str | None = None,
        clean_label: Any = None,
        verbose: bool = False,
    ) -> None:
        self.scheme, self.modality, self.clean_label, self.verbose = scheme, modality, clean_label, verbose

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> CosmeticClassifier:
        """`groups` names the person in each crop, so that calibration can leave people out."""
        images, labels = _as_list(X), column_or_1d(y, warn=True)
        check_consistent_length(images, labels, groups)
        check_classification_targets(labels)
        checked_classes(labels)
        modality, aligned = self._recognise([_pixels(images, index) for index in probe(len(images))])
        cutter = Cutter(modality, head_type(self.scheme).crop_size(modality), aligned)
        crops = _each_crop(lambda _, pixels: cutter.cut_known(pixels).crop, images)
        self.model_ = train_model(
            crops,
            labels,
            groups,
            FITTERS[self.scheme],
            modality,
            aligned,
            self.clean_label,
            bar if self.verbose else quiet,
        )
        self.classes_ = self.model_.labels
        self._takes_grey = self.model_.planes == 1 or any(crop.ndim == 2 for crop in crops)
        return self

    def _recognise(self, crops: list[Pixels]) -> tuple[str, bool]:
        """The modality, and whether the crops can be aligned on it."""
        candidates = MODALITIES if self.modality is None else (checked_modality(self.modality),)
        shown = next((modality for modality in candidates if can_align(modality, crops)), None)
        return shown or candidates[0], shown is not None

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("this CosmeticClassifier is not fitted yet: call fit first")
        return self.model_

    def _margins(self, X: Any) -> NDArray[np.float64]:
        model = self._fitted()
        cutter = Cutter(model.modality, model.crop_size, model.aligned)
        doubtful = []

        def judge(index: int, pixels: Pixels) -> NDArray[np.float64]:
            if pixels.ndim == 2 and not self._takes_grey:
                raise ValueError(f"crop {index} is grey, and this model needs colour")
            cut = cutter.cut_known(pixels)
            if model.aligned and cut.place is None:
                try:
                    check_picture(cut.crop)
                except Unjudgeable as reason:
                    raise ValueError(f"crop {index} cannot be judged: {reason}") from None
                doubtful.append(index)
            elif not self._takes_grey and not cutter.shows_colour(cut.crop):
                doubtful.append(index)
            return model.margins(cut.crop)

        margins = np.array(_each_crop(judge, _as_list(X)))
        if doubtful:  # one odd photo must not end a cross-validation
            warnings.warn(
                f"the crops {sorted(doubtful)} show no {model.modality} that can be aligned, or no colour; "
                "they got a label all the same, where a Detector would refuse them",
                stacklevel=3,
            )
        return margins

    def predict(self, X: Any) -> NDArray[Any]:
        labels: NDArray[Any] = self._fitted().labels[self._margins(X).argmax(axis=1)]
        return labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """(n, classes) probabilities, calibrated on people left out, for classes that are equally common."""
        return self._fitted().probabilities(self._margins(X))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """(n, classes) margins; with two classes, (n,) by which the second leads."""
        margins = self._margins(X)
        return margins[:, 1] - margins[:, 0] if margins.shape[1] == 2 else margins

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that `Detector.load` opens."""
        save_model(self._fitted(), path)


def _as_list(X: Any) -> Sequence[Any]:
    if getattr(X, "shape", ())[1:] == (1,):  # a table's one column of paths or crops
        X = np.asarray(X)[:, 0]
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        if X.ndim not in (3, 4) or (X.ndim == 3 and X.shape[2] <= 4):
            raise ValueError(
                f"X must be crops, (n, H, W, 3) or (n, H, W), not {X.shape}; pass one crop as [crop]"
            )
    elif isinstance(X, str | bytes) or not hasattr(X, "__iter__"):
        raise ValueError(f"X must be a sequence of crops, not {type(X).__name__}")
    images = list(X)
    if not images:
        raise ValueError("X holds no crops")
    return images


def _pixels(images: Sequence[Any], index: int) -> Pixels:
    try:
        return as_pixels(images[index])
    except ImageError as error:
        raise ImageError(f"crop {index}: {error}") from error


def _each_crop(function: Callable[[int, Pixels], Any], images: Sequence[Any]) -> list[Any]:
    return list(image_map(lambda index: function(index, _pixels(images, index)), range(len(images))))
