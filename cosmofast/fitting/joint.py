"""Fitting the default scheme: a linear support-vector machine on the crops and on altered copies of them."""

from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import optimize

from ..batches import parallel_map
from ..progress import Progress
from ..schemes.joint import FEATURES, JointHead, joint_features
from ..schemes.views import View
from . import face_augmentation, iris_augmentation
from .folds import person_folds

Floats = NDArray[np.float32]

FOLDS = 5
MAX_ROWS = 32_000  # a large set has variety of its own, and gets fewer copies
MAX_STEPS = 200
TOLERANCE = 1e-6  # the relative fall in the loss at which a fit stops
_BIAS_UNIT = 0.2  # makes the loss about as steep along the bias as along the weights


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
    importance: NDArray[np.float64] | None = None,
    rows: Floats | None = None,
) -> tuple[JointHead, NDArray[np.float64]]:
    """The head, and each crop's margins from a fit that left its person out (NaN if none could).

    All classes weigh the same. `importance` says how much each crop weighs within its class. `rows`,
    which are overwritten, save the call of `describe_copies`.
    """
    rows = describe_copies(crops, modality, progress) if rows is None else rows
    centre = rows[:, 0].mean(axis=0)
    rows -= centre
    scales = _scales(rows, FEATURES[modality].describe(crops[0]))
    rows *= scales
    classes = int(targets.max()) + 1

    def fit_without(left_out: NDArray[np.intp]) -> tuple[Floats, Floats]:
        # A weight of zero leaves a crop out without a second copy of the rows.
        shares = np.ones(len(crops)) if importance is None else importance.copy()
        shares[left_out] = 0
        shares *= (len(crops) - len(left_out)) / classes / np.bincount(targets, shares)[targets]
        return _fit_machine(rows, targets, shares, AUGMENTATIONS[modality].RIDGE)

    tests = [*(test for _, test in person_folds(targets, groups, FOLDS)), np.empty(0, np.intp)]
    fits = list(progress(parallel_map(fit_without, tests), "fitting", len(tests)))
    margins = np.full((len(crops), classes), np.nan)
    for test, (weights, biases) in zip(tests, fits, strict=True):
        margins[test] = rows[test, 0] @ weights.T + biases
    weights, biases = fits[-1]
    arrays = {"centre": centre, "weights": weights * scales, "biases": biases}
    return JointHead(arrays, modality, 3 if crops.ndim == 4 else 1, classes), margins


def describe_copies(crops: NDArray[np.uint8], modality: str, progress: Progress) -> Floats:
    """(crops, copies, features). The first copy is the crop itself."""
    augmentation = AUGMENTATIONS[modality]
    copies = min(augmentation.COPIES, max(MAX_ROWS // len(crops), 2))
    rows = np.empty((len(crops), copies, len(joint_features(crops[0], modality))), np.float32)
    for index in progress(range(len(crops)), "describing", len(crops)):
        rng = np.random.default_rng(index)
        for copy in range(copies):
            crop = augmentation.augment(crops[index], rng) if copy else crops[index]
            rows[index, copy] = joint_features(crop, modality)
    return rows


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


def _fit_machine(
    rows: Floats, targets: NDArray[np.intp], shares: NDArray[np.float64], penalty: float
) -> tuple[Floats, Floats]:
    """Each class against the rest, by the squared hinge loss: `LinearSVC`'s problem with a free bias.

    `LinearSVC` itself would copy the rows into four times their memory.
    """
    _, copies, length = rows.shape
    flat, shares = rows.reshape(-1, length), np.repeat(shares / copies, copies)

    def loss(solution: NDArray[np.float64], signs: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, bias = solution[:-1], solution[-1] * _BIAS_UNIT
        shortfalls = np.maximum(1 - signs * (flat @ weights.astype(np.float32) + bias), 0)
        pulls = shares * signs * shortfalls
        slope = np.append(penalty * weights - pulls.astype(np.float32) @ flat, -pulls.sum() * _BIAS_UNIT)
        return float(shares @ shortfalls**2 + penalty * weights @ weights), 2 * slope

    def against_the_rest(target: int) -> NDArray[np.float64]:
        signs = np.repeat(np.where(targets == target, 1.0, -1.0), copies)
        options = {"maxiter": MAX_STEPS, "ftol": TOLERANCE}
        found = optimize.minimize(loss, np.zeros(length + 1), (signs,), "L-BFGS-B", True, options=options)
        return np.asarray(found.x)

    classes = int(targets.max()) + 1
    if classes == 2:
        solutions = np.outer((1, -1), against_the_rest(0))
    else:
        solutions = np.array([against_the_rest(target) for target in range(classes)])
    return solutions[:, :-1].astype(np.float32), (solutions[:, -1] * _BIAS_UNIT).astype(np.float32)
