"""From labelled crops to a calibrated model."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special
from threadpoolctl import threadpool_limits

from .._imaging.colour import count_planes, with_planes
from .._models.model import MAX_CLASSES, Model
from .._models.recipe import Recipe
from .._models.schemes import scheme_named
from .._support.progress import Progress, quiet
from .._types import Array, Doubles, Indices, Label, Pixels
from ..datasets.labels import clean_index
from .folds import people_of
from .joint import JOINT_LEARNER
from .learner import Crops, Learner
from .paper import PAPER_LEARNER

_LEARNERS = {learner.scheme: learner for learner in (JOINT_LEARNER, PAPER_LEARNER)}


def learner_named(scheme: str) -> Learner:
    return _LEARNERS[scheme_named(scheme)]


def train_model(
    crops: Sequence[Pixels],
    labels: ArrayLike,
    subjects: ArrayLike | None,
    learner: Learner,
    recipe: Recipe,
    clean_label: Label | None = None,
    progress: Progress = quiet,
) -> Model:
    """`crops` are already cut by the recipe."""
    classes, targets = checked_classes(labels)
    named = clean_index(classes.tolist(), clean_label)
    clean = named or 0
    groups = people_of(subjects, len(targets))
    stack = stacked(crops, recipe)
    if all(np.array_equal(crop, stack[0]) for crop in stack):
        raise ValueError("the training images are all the same")
    # Our threads take whole jobs; BLAS's would fight them, and make the result depend on their number.
    with threadpool_limits(1, "blas"):
        head, held_out = learner.fit(stack, targets, groups, recipe.modality, progress)

    known = ~np.isnan(held_out).any(axis=1)
    if np.isin(targets, targets[known]).all():
        factor = fit_inverse_temperature(held_out[known], targets[known])
    else:  # too few people to leave any out
        factor = fit_inverse_temperature(np.array([head.outputs(crop) for crop in stack]), targets)
    model = Model(
        learner.scheme,
        recipe,
        head,
        classes,
        clean,
        named is not None,
        count_planes(stack[0]),
        factor,
        np.empty(0),
    )
    return dataclasses.replace(model, clean_scores=model.scores(held_out[known & (targets == clean)]))


def stacked(crops: Sequence[Pixels], recipe: Recipe) -> Crops:
    planes = recipe.choose_planes(crops)
    return np.array([with_planes(crop, planes) for crop in crops])


def checked_classes(labels: ArrayLike) -> tuple[Array, Indices]:
    """The sorted labels, and each image's index among them."""
    classes, targets, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) == 1 else f"{len(classes)} classes"
        raise ValueError(f"training needs from 2 to {MAX_CLASSES} classes, and the data has {found}")
    if counts.min() < 2:
        raise ValueError(f"each class needs two images, and {classes.tolist()[counts.argmin()]!r} has one")
    return classes, targets


def fit_inverse_temperature(margins: Doubles, targets: Indices) -> float:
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
