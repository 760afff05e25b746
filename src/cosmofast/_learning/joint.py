"""Fitting the default scheme: a linear support-vector machine on the crops and on altered copies of them."""

import functools
from collections.abc import Callable

import numpy as np
from scipy import optimize

from .._imaging.colour import count_planes
from .._modality import Modality, View
from .._models.joint import JOINT, JointFeatures, JointHead
from .._support.batches import parallel_map
from .._support.progress import Progress
from .._types import Doubles, Floats, Indices
from .folds import leave_people_out
from .learner import Crops, Fitter, Learner

FOLDS = 5
MAX_ROWS = 32_000  # a large set has variety of its own, and gets fewer copies
MAX_STEPS = 200
TOLERANCE = 1e-6  # the relative fall in the loss at which a fit stops
_BIAS_UNIT = 0.2  # makes the loss about as steep along the bias as along the weights


def fit_joint(
    crops: Crops,
    targets: Indices,
    groups: Indices,
    modality: Modality,
    progress: Progress,
    importance: Doubles | None = None,
    rows: Floats | None = None,
) -> tuple[JointHead, Doubles]:
    """The head, and each crop's margins from a fit that left its person out (NaN if none could).

    All classes weigh the same. `importance` says how much each crop weighs within its class. `rows`,
    which are overwritten, save the call of `describe_copies`.
    """
    rows = describe_copies(crops, modality, progress) if rows is None else rows
    centre = rows[:, 0].mean(axis=0)
    rows -= centre
    scales = view_scales(rows, modality.descriptor.describe(crops[0]))
    rows *= scales
    classes = int(targets.max()) + 1

    def fit_without(left_out: Indices) -> tuple[Floats, Floats]:
        # A weight of zero leaves a crop out without a second copy of the rows.
        shares = np.ones(len(crops)) if importance is None else importance.copy()
        shares[left_out] = 0
        shares *= (len(crops) - len(left_out)) / classes / np.bincount(targets, shares)[targets]
        return _fit_machine(rows, targets, shares, modality.augmentation.ridge)

    tests = [*(test for _, test in leave_people_out(targets, groups, FOLDS)), np.empty(0, np.intp)]
    fits = list(progress(parallel_map(fit_without, tests), "fitting", len(tests)))
    margins = np.full((len(crops), classes), np.nan)
    for test, (weights, biases) in zip(tests, fits, strict=True):
        margins[test] = rows[test, 0] @ weights.T + biases
    weights, biases = fits[-1]
    arrays = {"centre": centre, "weights": weights * scales, "biases": biases}
    return JointHead(arrays, modality, count_planes(crops[0]), classes), margins


def describe_copies(crops: Crops, modality: Modality, progress: Progress) -> Floats:
    """(crops, copies, features). The first copy is the crop itself."""
    augmentation, features = modality.augmentation, JointFeatures(modality)
    copies = min(augmentation.copies, max(MAX_ROWS // len(crops), 2))
    rows = np.empty((len(crops), copies, len(features(crops[0]))), np.float32)
    for index in progress(range(len(crops)), "describing", len(crops)):
        rng = np.random.default_rng(index)
        for copy in range(copies):
            crop = augmentation.augment(crops[index], rng) if copy else crops[index]
            rows[index, copy] = features(crop)
    return rows


def prepare_joint(whole: Crops, modality: Modality, progress: Progress) -> Callable[[Indices], Fitter]:
    """Most of a fit is altering and describing crops, each on its own."""
    described, shape = describe_copies(whole, modality, progress), whole.shape[1:]

    def fit(
        part: Indices, crops: Crops, targets: Indices, groups: Indices, modality: Modality, progress: Progress
    ) -> tuple[JointHead, Doubles]:
        # A part of a set of grey and colour images may get other planes than the whole.
        rows = described[part] if crops.shape[1:] == shape else None
        return fit_joint(crops, targets, groups, modality, progress, rows=rows)

    return lambda part: functools.partial(fit, part)


def view_scales(rows: Floats, views: list[View]) -> Floats:
    """Factors that even out the features of each view and give it its share of a total variance of 1."""
    deviations = np.sqrt(np.einsum("ijk,ijk->k", rows, rows) / (rows.shape[0] * rows.shape[1]))
    total = sum(view.weight for view in views)
    starts = np.cumsum([view.values.size for view in views])[:-1]
    scales = []
    for view, spread in zip(views, np.split(deviations, starts), strict=True):
        scale = 1 / (spread + 0.2 * spread.mean() + 1e-4)
        scales.append(scale * np.sqrt(view.weight / total / max(np.square(spread * scale).sum(), 1)))
    return np.concatenate(scales, dtype=np.float32)


def _fit_machine(rows: Floats, targets: Indices, shares: Doubles, penalty: float) -> tuple[Floats, Floats]:
    """Each class against the rest, by the squared hinge loss: `LinearSVC`'s problem with a free bias.

    `LinearSVC` itself would copy the rows into four times their memory.
    """
    _, copies, length = rows.shape
    flat, shares = rows.reshape(-1, length), np.repeat(shares / copies, copies)

    def loss(solution: Doubles, signs: Doubles) -> tuple[float, Doubles]:
        weights, bias = solution[:-1], solution[-1] * _BIAS_UNIT
        shortfalls = np.maximum(1 - signs * (flat @ weights.astype(np.float32) + bias), 0)
        pulls = shares * signs * shortfalls
        slope = np.append(penalty * weights - pulls.astype(np.float32) @ flat, -pulls.sum() * _BIAS_UNIT)
        return float(shares @ shortfalls**2 + penalty * weights @ weights), 2 * slope

    def against_the_rest(target: int) -> Doubles:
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


JOINT_LEARNER = Learner(JOINT, fit_joint, prepare_joint)
