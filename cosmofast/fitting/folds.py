"""Leaving people out."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


def deal_people(targets: Indices, groups: Indices, count: int, seed: int = 0) -> Indices:
    """Deal the people at random into `count` equal hands with like shares of the classes.

    Returns the hand of each image.
    """
    _, people = np.unique(groups, return_inverse=True)
    shown = np.zeros((people.max() + 1, targets.max() + 1), bool)
    shown[people, targets] = True
    order = np.lexsort((np.random.default_rng(seed).permutation(len(shown)), *shown.T))
    return (np.argsort(order) % count)[people]


def person_folds(targets: Indices, groups: Indices, count: int) -> list[tuple[Indices, Indices]]:
    """Up to `count` (train, test) pairs that share no person, each with every class in its training part.

    The images of a lone person are split among themselves.
    """
    if len(np.unique(groups)) == 1:
        groups = np.arange(len(groups))
    hands = deal_people(targets, groups, count)
    folds = [(np.flatnonzero(hands != hand), np.flatnonzero(hands == hand)) for hand in np.unique(hands)]
    return [(train, test) for train, test in folds if np.isin(targets, targets[train]).all()]
