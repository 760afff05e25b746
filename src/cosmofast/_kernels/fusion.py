"""Fusing many classifiers' decisions into one."""

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Doubles, Indices


def majority_vote(votes: ArrayLike, margins: ArrayLike | None = None) -> Array:
    """Choose the label that most voters chose.

    Parameters
    ----------
    votes : array of shape (..., voters)
        Labels of any type.
    margins : array of shape (..., voters), optional
        A tie goes to the label whose voters' margins add up to more. Without margins, or if they tie too,
        it goes to the label that sorts first.

    Returns
    -------
    ndarray of shape (...)
        The winners; for one row of votes, the label itself.

    Raises
    ------
    ValueError
        If there are no votes, or the margins are not finite numbers of their shape.

    Examples
    --------
    >>> majority_vote([[0, 1, 1], [2, 2, 0]])
    array([1, 2])
    >>> print(majority_vote(["makeup", "no_makeup"], margins=[0.1, 0.7]))
    no_makeup
    """
    votes = np.asarray(votes)
    if not votes.ndim or not votes.size:
        raise ValueError(f"votes must have the shape (..., voters) and not be empty; got {votes.shape}")
    weights = np.zeros(votes.shape) if margins is None else np.asarray(margins, np.float64)
    if weights.shape != votes.shape or not np.isfinite(weights).all():
        raise ValueError(f"margins must be finite numbers of the votes' shape {votes.shape}")
    labels, choices = np.unique(votes, return_inverse=True)
    winners: Array = labels[tally(choices.reshape(votes.shape), weights, len(labels)).argmax(axis=-1)]
    return winners


def tally(choices: Indices, margins: Doubles, classes: int) -> Doubles:
    """(..., voters) -> (..., classes): the votes plus, worth less than one vote, the voters' margins."""
    chosen = choices[..., None, :] == np.arange(classes)[:, None]
    summed = (chosen * margins[..., None, :]).sum(axis=-1)
    standing: Doubles = chosen.sum(axis=-1) + summed / (2 * np.abs(summed).max(axis=-1, keepdims=True) + 1)
    return standing
