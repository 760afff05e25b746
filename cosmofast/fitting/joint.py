"""Fitting the default scheme: ridge regression on the crops and on altered copies of them."""

from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import linalg

from ..progress import Progress
from ..schemes.joint import FEATURES, JointHead
from ..schemes.views import View, joined
from . import face_augmentation, iris_augmentation
from .folds import person_folds

Floats = NDArray[np.float32]

FOLDS = 5
MAX_ROWS = 24_000  # a large set has variety of its own, and gets fewer copies


class Augmentation(Protocol):
    """A module that says how the crops of one modality are trained on."""

    COPIES: int  # rows for each crop, itself included
    RIDGE: float  # the penalty, where a crop weighs 1 and its features have a total variance of 1

    def augment(self, crop: NDArray[np.uint8], rng: Generator) -> NDArray[np.uint8]:
        """An altered copy, of the same shape and class."""


AUGMENTATIONS: dict[str, Augmentation] = {"face": face_augmentation, "iris": iris_augmentation}


def fit_joint(
    crops: NDArray[np.uint8],
    targets: NDArray[np.intp],
    groups: NDArray[np.intp],
    modality: str,
    progress: Progress,
) -> tuple[JointHead, NDArray[np.float64]]:
    """The head, and each crop's margins from a fit that left its person out (NaN if none could)."""
    features, augmentation = FEATURES[modality], AUGMENTATIONS[modality]
    copies = min(augmentation.COPIES, max(MAX_ROWS // len(crops), 2))
    views = features.describe(crops[0])
    rows = np.empty((len(crops), copies, len(joined(views))), np.float32)
    for index in progress(range(len(crops)), "describing", len(crops)):
        rng = np.random.default_rng(index)
        for copy in range(copies):
            crop = augmentation.augment(crops[index], rng) if copy else crops[index]
            rows[index, copy] = joined(features.describe(crop))
    centre = rows[:, 0].mean(axis=0)
    rows -= centre
    scales = _scales(rows, views)
    rows *= scales

    classes = int(targets.max()) + 1
    left_out = np.full((len(crops), classes), np.nan)
    for train, test in progress(person_folds(targets, groups, FOLDS), "cross-validating"):
        weights, biases = _ridge(rows[train], targets[train], augmentation.RIDGE)
        left_out[test] = rows[test, 0] @ weights.T + biases
    weights, biases = _ridge(rows, targets, augmentation.RIDGE)
    arrays = {"centre": centre, "weights": weights * scales, "biases": biases}
    return JointHead(arrays, modality, 3 if crops.ndim == 4 else 1, classes), left_out


def _scales(rows: Floats, views: list[View]) -> Floats:
    """Factors that even out the features of each view and give it its share of a total variance of 1."""
    deviations = np.sqrt(np.einsum("ijk,ijk->k", rows, rows) / (rows.shape[0] * rows.shape[1]))
    total = sum(view.weight for view in views)
    starts = np.cumsum([view.values.size for view in views])[:-1]
    scales = []
    for view, spread in zip(views, np.split(deviations, starts), strict=True):
        scale = 1 / (spread + 0.2 * spread.mean() + 1e-4)
        scales.append(scale * np.sqrt(view.weight / total / max(np.square(spread * scale).sum(), 1)))
    return np.concatenate(scales, dtype=np.float32)


def _ridge(rows: Floats, targets: NDArray[np.intp], penalty: float) -> tuple[Floats, Floats]:
    counts = np.bincount(targets)
    copies = rows.shape[1]
    shares = np.repeat(len(targets) / len(counts) / counts[targets] / copies, copies).astype(np.float32)
    wanted = np.repeat(np.eye(len(counts), dtype=np.float32)[targets], copies, axis=0) - 1 / len(counts)
    flat = rows.reshape(len(shares), -1)
    mean = shares @ flat / shares.sum()
    roots = np.sqrt(shares)[:, None]
    flat, wanted = (flat - mean) * roots, wanted * roots
    dual = flat.shape[0] < flat.shape[1]
    gram = flat @ flat.T if dual else flat.T @ flat
    gram[np.diag_indices(len(gram))] += penalty
    solution = linalg.cho_solve(linalg.cho_factor(gram), wanted if dual else flat.T @ wanted)
    weights = (flat.T @ solution if dual else solution).T
    return weights, -weights @ mean
