"""Fusing many classifiers' decisions into one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def majority_vote(votes: ArrayLike, margins: ArrayLike | None = None) -> Any:
    """The label that most voters chose: (..., voters) labels of any type -> (...).

    A tie goes to the label whose voters' `margins`, an array of the same shape, add up to more.
    Without margins, or if they tie too, it goes to the label that sorts first.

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
    return labels[tally(choices.reshape(votes.shape), weights, len(labels)).argmax(axis=-1)]


def tally(choices: NDArray[np.intp], margins: NDArray[np.float64], classes: int) -> NDArray[np.float64]:
    """(..., voters) -> (..., classes): the votes plus, worth less than one vote, the voters' margins."""
    chosen = choices[..., None, :] == np.arange(classes)[:, None]
    summed = (chosen * margins[..., None, :]).sum(axis=-1)
    standing: NDArray[np.float64] = chosen.sum(axis=-1) + summed / (
        2 * np.abs(summed).max(axis=-1, keepdims=True) + 1
    )
    return standing
