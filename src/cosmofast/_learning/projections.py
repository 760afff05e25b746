"""PCA and LDA for the paper's members, equal to scikit-learn's.

Training fits 480 small ones, on which its estimators take several times as long as LAPACK.
"""

import numpy as np
from scipy import linalg

from .._types import Array, Doubles, Indices

_ROUNDING = 1e-5  # of the largest eigenvalue of a float32 matrix
_LEAST_DEVIATION = 1e-4  # scikit-learn's `tol`


def principal_axes(gram: Array, views: list[Array], most: int) -> tuple[Array, Array]:
    """The leading eigenvalues and eigenvectors of the Gram matrix of some centred views, joined."""
    narrow = np.hstack(views) if sum(view.shape[1] for view in views) < len(gram) else None
    smaller = gram if narrow is None else narrow.T @ narrow
    values, vectors = linalg.eigh(smaller, driver="evd", check_finite=False)
    kept = np.flatnonzero(values > _ROUNDING * values[-1])[::-1][:most]
    values, vectors = values[kept], vectors[:, kept]
    return values, vectors if narrow is None else narrow @ vectors / np.sqrt(values)


def discriminants(scores: Doubles, targets: Indices) -> tuple[Doubles, Doubles]:
    """LDA as a matrix and an offset, padded with zeros to one axis fewer than the classes."""
    sizes = np.bincount(targets)
    matrix = np.zeros((scores.shape[1], len(sizes) - 1))
    firsts = scores[np.unique(targets, return_index=True)[1]]  # so that a constant class's mean is exact
    means = firsts + np.eye(len(sizes))[targets].T @ (scores - firsts[targets]) / sizes[:, None]
    residuals, centre = scores - means[targets], scores.mean(axis=0)
    within = residuals.T @ residuals / len(scores)
    if not within.any():  # nothing varies within a class
        return matrix, np.zeros(len(sizes) - 1)
    deviations = np.sqrt(within.diagonal())
    deviations[deviations == 0] = 1
    values, vectors = np.linalg.eigh(within / np.outer(deviations, deviations))
    kept = values > _LEAST_DEVIATION**2
    whitening = vectors[:, kept] / np.outer(deviations, np.sqrt(values[kept]))
    between = np.sqrt(sizes)[:, None] * (means - centre) @ whitening
    _, spreads, turns = np.linalg.svd(between, full_matrices=False)
    found = whitening @ turns[spreads > _LEAST_DEVIATION * spreads[0]][: len(sizes) - 1].T
    matrix[:, : found.shape[1]] = found
    return matrix, -centre @ matrix
