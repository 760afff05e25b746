"""The schemes, as a scikit-learn classifier."""

from __future__ import annotations

import os
import warnings
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_consistent_length, check_is_fitted, column_or_1d

from .._detection.cropping import Cropper
from .._imaging.colour import count_planes
from .._imaging.frames import Frame
from .._imaging.quality import check_picture
from .._models.model import Model
from .._models.model_file import save_model
from .._models.schemes import DEFAULT_SCHEME
from .._support.progress import bar, quiet
from .._types import Array, Doubles, FilePath, Label
from ..errors import Reason, Refusal
from .adaptation import adapt_model, open_base
from .fingerprints import picture_fingerprints, subject_fingerprints
from .inputs import CropsLike, TakesCrops, crop_list, each_crop, some_frames
from .recognition import recognise
from .train import checked_classes, learner_named, train_model


class CosmeticClassifier(ClassifierMixin, TakesCrops):
    """Tells from a crop whether a face wears makeup, or an eye a lens.

    Each crop is aligned on its face or iris, as in a `Detector`. If neither is recognised in most training
    crops, they are used as they are framed, and a detector with that model judges only cropped images.

    Parameters
    ----------
    scheme : {"joint", "paper"}
        The most accurate scheme, or the paper's 160 voting classifiers.
    modality : {"face", "iris"}, optional
        What the crops show. By default it is recognised from the training crops.
    clean_label : str, number or bool, optional
        The label that means "no cosmetic". Usual names are recognised. Failing that, scores are against
        the first label, and a `Detector` calls no result clean.
    verbose : bool
        Show progress bars.
    base : str, path or Model, optional
        Start from this model, such as ``"makeup"``, and move only as far as the crops support. Clean crops
        alone then set its threshold.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    model_ : Model
        The fitted arrays: what `save` writes, and what ``Detector(classifier.model_)`` predicts from.

    Examples
    --------
    >>> import numpy as np
    >>> crops = np.random.default_rng(0).integers(0, 128, (12, 50, 50, 3), np.uint8)
    >>> crops[::2, 10:25, :, 0] += 100
    >>> classifier = CosmeticClassifier().fit(crops[:10], ["painted", "bare"] * 5)
    >>> classifier.predict(crops[10:]).tolist()
    ['painted', 'bare']
    """

    # As GroupKFold does: with metadata routing on, a search's groups arrive without being asked for.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        scheme: str = DEFAULT_SCHEME,
        *,
        modality: str | None = None,
        clean_label: Label | None = None,
        verbose: bool = False,
        base: FilePath | Model | None = None,
    ) -> None:
        self.scheme, self.modality, self.clean_label, self.verbose = scheme, modality, clean_label, verbose
        self.base = base

    def fit(self, X: CropsLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train and calibrate.

        Parameters
        ----------
        X : array or list
            Crops of any size: (n, H, W, 3) RGB, (n, H, W) grey, or a list of arrays or paths.
        y : array of shape (n,)
            From 2 to 16 classes, each with at least two crops. With a ``base``, its classes or the
            clean one alone.
        groups : array of shape (n,), optional
            The person in each crop, so that calibration can leave people out.

        Returns
        -------
        CosmeticClassifier
            Itself.

        Raises
        ------
        ValueError
            If a crop cannot be read, the classes are too few or too small, or a setting is wrong.
        """
        learner, images, labels = learner_named(self.scheme), crop_list(X), column_or_1d(y, warn=True)
        subjects = None if groups is None else column_or_1d(groups)
        check_consistent_length(images, labels, subjects)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        base = None if self.base is None else open_base(self.base, self.scheme, self.modality)
        if base:
            recipe = base.model.recipe
        else:
            classes = checked_classes(labels)[0].tolist()
            recipe = learner.scheme.recipe(*recognise(some_frames(images), self.modality, classes))
        cropper = Cropper(recipe)
        cut = each_crop(
            lambda _, frame: (cropper.cut_known(frame).crop, picture_fingerprints(frame.pixels)), images
        )
        crops, pictures = zip(*cut, strict=True)
        progress = bar if self.verbose else quiet
        if base:
            model = adapt_model(base, crops, labels, subjects, self.clean_label, progress)
        else:
            model = train_model(crops, labels, subjects, learner, recipe, self.clean_label, progress)

        fingerprints = np.array(pictures, np.uint64)
        paths = [image for image in images if isinstance(image, str | os.PathLike)]
        if subjects is not None and len(paths) == len(images):
            fingerprints = np.hstack([fingerprints, subject_fingerprints(list(map(str, subjects)), paths)])
        self.model_ = model.having_seen(fingerprints)
        self.classes_ = model.labels
        self._needs_colour = model.planes == min(map(count_planes, crops)) == 3
        return self

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            check_is_fitted(self)
        return self.model_

    def _margins(self, X: CropsLike) -> Doubles:
        model = self._fitted()
        cropper, doubtful = Cropper(model.recipe), []

        def judge(index: int, frame: Frame) -> Doubles:
            if frame.planes == 1 and self._needs_colour:
                raise Refusal(Reason.NEEDS_COLOUR, f"crop {index} is grey, and this model needs colour")
            detection = cropper.cut_known(frame)
            if model.planes == 1:
                model.recipe.check_light(detection.crop, 1)
            if model.aligned and detection.place is None:
                try:
                    check_picture(detection.crop)
                except Refusal as refusal:
                    raise Refusal(refusal.reason, f"crop {index} cannot be judged: {refusal}") from None
                doubtful.append(index)
            elif self._needs_colour and not model.recipe.shows_colour(detection.crop):
                doubtful.append(index)
            return model.margins(detection.crop)

        margins = np.array(each_crop(judge, crop_list(X)))
        if doubtful:  # one odd photo must not end a cross-validation
            warnings.warn(
                f"the crops {sorted(doubtful)} show no {model.modality} that can be aligned, or no colour; "
                "they got a label all the same, where a Detector would refuse them",
                stacklevel=3,
            )
        return margins

    def predict(self, X: CropsLike) -> Array:
        """Give each crop its likeliest label.

        Unlike a `Detector`, it applies no threshold and labels every crop. It warns about those that it
        could not align.

        Parameters
        ----------
        X : array or list
            Crops, as in `fit`.

        Returns
        -------
        ndarray of shape (n,)
            The labels.

        Raises
        ------
        cosmofast.errors.Refusal
            If a crop is blank, is grey and the model needs colour, or is an eye in colour and it needs grey.
        cosmofast.errors.ImageError
            If a crop cannot be read.
        """
        labels: Array = self._fitted().labels[self._margins(X).argmax(axis=1)]
        return labels

    def predict_proba(self, X: CropsLike) -> Doubles:
        """Give each crop's probabilities, if all classes were equally common.

        Parameters
        ----------
        X : array or list
            Crops, as in `fit`.

        Returns
        -------
        ndarray of shape (n, classes)
            In the order of ``classes_``, calibrated on people left out.
        """
        return self._fitted().probabilities(self._margins(X))

    def decision_function(self, X: CropsLike) -> Doubles:
        """Give each crop's margins.

        Parameters
        ----------
        X : array or list
            Crops, as in `fit`.

        Returns
        -------
        ndarray of shape (n, classes)
            The largest wins. With two classes the shape is (n,): how far the second leads.
        """
        margins = self._margins(X)
        return margins[:, 1] - margins[:, 0] if margins.shape[1] == 2 else margins

    def save(self, path: FilePath) -> None:
        """Write the model file that `Detector.load` opens, in this version and every later one.

        Parameters
        ----------
        path : path
            Usually ending in ``.npz``. If the save fails, an older file stays as it was.

        Raises
        ------
        OSError
            If the file cannot be written.
        """
        save_model(self._fitted(), path)
