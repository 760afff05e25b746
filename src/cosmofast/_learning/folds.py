"""Leaving people out."""

import numpy as np
from numpy.typing import ArrayLike

from .._types import Indices


def people_of(subjects: ArrayLike | None, count: int) -> Indices:
    """A number from 0 for each image's person. Without subjects, each image is one."""
    return np.arange(count) if subjects is None else np.unique(subjects, return_inverse=True)[1]


def stratified_group_folds(targets: Indices, groups: Indices, count: int, seed: int = 0) -> Indices:
    """Put the people at random into `count` equal folds with like shares of the classes.

    Returns the fold of each image.
    """
    _, people = np.unique(groups, return_inverse=True)
    shown = np.zeros((people.max() + 1, targets.max() + 1), bool)
    shown[people, targets] = True
    order = np.lexsort((np.random.default_rng(seed).permutation(len(shown)), *shown.T))
    return (np.argsort(order) % count)[people]


def leave_people_out(targets: Indices, groups: Indices, count: int) -> list[tuple[Indices, Indices]]:
    """Up to `count` (train, test) pairs that share no person, each with every class in its training part.

    The images of a lone person are split among themselves.
    """
    if len(np.unique(groups)) == 1:
        groups = np.arange(len(groups))
    fold_of = stratified_group_folds(targets, groups, count)
    folds = [
        (np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of)
    ]
    return [(train, test) for train, test in folds if np.isin(targets, targets[train]).all()]
