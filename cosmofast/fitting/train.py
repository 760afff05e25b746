"""From labelled crops to a calibrated model."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special
from threadpoolctl import threadpool_limits

from ..images import Pixels, with_planes
from ..model import MAX_CLASSES, Model
from ..progress import Progress, quiet
from ..quality import shows_colour
from ..schemes import Head
from .folds import Indices
from .joint import fit_joint
from .labels import clean_index
from .paper import fit_paper

Fitter = Callable[[NDArray[np.uint8], Indices, Indices, str, Progress], tuple[Head, NDArray[Any]]]
FITTERS: dict[str, Fitter] = {"joint": fit_joint, "paper": fit_paper}


def train_model(
    crops: Sequence[Pixels],
    labels: ArrayLike,
    subjects: ArrayLike | None,
    fitter: Fitter,
    modality: str,
    aligned: bool,
    clean_label: Any = None,
    progress: Progress = quiet,
) -> Model:
    """`crops` are already cut to the scheme's size."""
    classes, targets = checked_classes(labels)
    named = clean_index(classes.tolist(), clean_label)
    clean = named or 0
    groups = np.arange(len(targets)) if subjects is None else np.unique(subjects, return_inverse=True)[1]
    stack = stacked(crops, modality, aligned)
    planes = 3 if stack.ndim == 4 else 1
    if all(np.array_equal(crop, stack[0]) for crop in stack):
        raise ValueError("the training images are all the same")
    # Our threads take whole jobs; BLAS's would fight them, and make the result depend on their number.
    with threadpool_limits(1, "blas"):
        head, held_out = fitter(stack, targets, groups, modality, progress)

    known = ~np.isnan(held_out).any(axis=1)
    if np.isin(targets, targets[known]).all():
        sharpness = fit_sharpness(held_out[known], targets[known])
    else:  # too few people to leave any out
        sharpness = fit_sharpness(np.array([head.margins(crop) for crop in stack]), targets)
    model = Model(head, classes, clean, named is not None, modality, planes, aligned, sharpness, np.empty(0))
    return dataclasses.replace(model, clean_scores=model.scores(held_out[known & (targets == clean)]))


def stacked(crops: Sequence[Pixels], modality: str, aligned: bool) -> NDArray[np.uint8]:
    """All in colour if most have it, and otherwise all grey."""
    planes = 3 if 2 * sum(shows_colour(crop, modality, aligned) for crop in crops) > len(crops) else 1
    return np.array([with_planes(crop, planes) for crop in crops])


def checked_classes(labels: ArrayLike) -> tuple[NDArray[Any], Indices]:
    """The sorted labels, and each image's index among them."""
    classes, targets, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) == 1 else f"{len(classes)} classes"
        raise ValueError(f"training needs from 2 to {MAX_CLASSES} classes, and the data has {found}")
    if counts.min() < 2:
        raise ValueError(f"each class needs two images, and {classes.tolist()[counts.argmin()]!r} has one")
    return classes, targets


def fit_sharpness(margins: NDArray[np.float64], targets: Indices) -> float:
    """The factor that makes the margins' softmax the best forecast, with all classes weighted alike.

    One factor and no offsets, so that the likeliest class is always the one with the largest margin.
    """
    sizes = np.bincount(targets)[targets, None]
    own = np.eye(margins.shape[1])[targets]
    # Platt's soft targets: a few images, all judged rightly, do not prove certainty.
    wanted = (own * (sizes + 1) + (1 - own) / (margins.shape[1] - 1)) / (sizes + 2)
    unit = float(np.ptp(margins, axis=1).mean()) or 1.0

    def loss(log_factor: float) -> float:
        return float(
            -(wanted / sizes * special.log_softmax(margins * np.exp(log_factor) / unit, axis=1)).sum()
        )

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-2, 4), method="bounded").x) / unit)
