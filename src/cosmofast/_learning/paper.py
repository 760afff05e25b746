"""Fitting the paper's 160 members, each PCA, LDA and an RBF SVM.

There are far fewer crops than features, so PCA runs on Gram matrices; the joined view's is the sum of
the other three.
"""

import functools
from typing import NamedTuple

import numpy as np
import sklearn
from sklearn.svm import SVC

from .._imaging.colour import count_planes
from .._modality import Modality
from .._models.paper import GAMMA, PAPER, PaperHead
from .._models.paper_features import BINS, BLOCKS, CORNER_BLOCKS, FILTERS, describe, global_counts
from .._support.batches import parallel_map
from .._support.progress import Progress
from .._types import Array, Indices
from .folds import leave_people_out
from .learner import Crops, Learner
from .projections import discriminants, principal_axes

# These caps keep training linear in the number of crops, and prediction constant. The paper's sets
# are below all of them.
MAX_COMPONENTS = 150
MAX_PCA_CROPS = 600
MAX_SVM_CROPS = 1500
MAX_CALIBRATION_CROPS = 1200
FEW_COMPONENTS = 16  # with few subjects, "one fewer than the subjects" would leave LDA nothing


class _View(NamedTuple):
    """Features, centred and scaled: `values = (features - mean) * scale`."""

    values: Array
    mean: Array
    scale: Array


class _Sample(NamedTuple):
    """What all members learn from: these `rows`, of which PCA and the SVMs see subsets."""

    rows: Indices
    targets: Indices
    for_pca: Indices
    for_svm: Indices
    components: int


class _Machine(NamedTuple):
    supports: Array  # (axes, n)
    duals: Array  # their weights in each duel of two classes
    intercepts: Array


class _Members(NamedTuple):
    """The four members of one filter."""

    projections: dict[str, Array]
    machines: list[_Machine]


def fit_paper(
    crops: Crops, targets: Indices, groups: Indices, modality: Modality, progress: Progress
) -> tuple[PaperHead, Array]:
    """The fitted head, and margins from fits that left each crop's person out (NaN where none did)."""
    planes, classes = count_planes(crops[0]), int(targets.max()) + 1
    counts = np.empty((FILTERS, len(crops), BLOCKS * BINS), np.uint16)
    moments = np.empty((FILTERS, len(crops), BLOCKS * planes * 3))
    for row, described in enumerate(progress(parallel_map(describe, crops), "features", len(crops))):
        counts[:, row], moments[:, row] = described

    few = _spread(targets, MAX_CALIBRATION_CROPS)
    folds = [
        (few[train], few[test])
        for train, test in leave_people_out(targets[few], groups[few], 2)
        if np.bincount(targets[few[train]], minlength=classes).min() > 1
    ]
    samples = [_sample(rows, targets, groups) for rows in (np.arange(len(crops)), *(f[0] for f in folds))]

    def fit_filter(index: int) -> list[_Members]:
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            return [_fit_members(counts[index], moments[index], sample) for sample in samples]

    fitted = list(progress(parallel_map(fit_filter, range(FILTERS)), "members", FILTERS))
    head, *fold_heads = (
        PaperHead(_stack(filters), modality, planes, classes) for filters in zip(*fitted, strict=True)
    )
    held_out = np.full((len(crops), classes), np.nan)
    for fold_head, (_, test) in zip(fold_heads, folds, strict=True):
        held_out[test] = [fold_head.shares(counts[:, row], moments[:, row]) for row in test]
    return head, held_out


def component_count(groups: Indices) -> int:
    """One fewer than the subjects, within what LDA can learn from. Without ids, four crops are a subject."""
    crops, subjects = len(groups), len(np.unique(groups))
    wanted = crops // 4 if subjects == crops else max(subjects - 1, min(crops // 4, FEW_COMPONENTS))
    return max(min(wanted, crops // 2, MAX_COMPONENTS), 1)


def _spread(targets: Indices, most: int) -> Indices:
    """At most about `most` rows, with equal room for each class."""
    if len(targets) <= most:
        return np.arange(len(targets))
    order = np.random.default_rng(0).permutation(len(targets))
    classes = np.unique(targets)
    return np.sort(np.concatenate([order[targets[order] == c][: most // len(classes)] for c in classes]))


def _sample(rows: Indices, targets: Indices, groups: Indices) -> _Sample:
    targets, groups = targets[rows], groups[rows]
    for_pca, for_svm = (_spread(targets, most) for most in (MAX_PCA_CROPS, MAX_SVM_CROPS))
    return _Sample(rows, targets, for_pca, for_svm, min(component_count(groups), len(for_pca) - 1))


def _view(features: Array, basis: Indices | slice, standardise: bool) -> _View:
    """Each view gets a total variance of one, so that none swamps the others when they are joined."""
    mean = features[basis].mean(axis=0, dtype=np.float64).astype(np.float32)
    values = np.subtract(features, mean, dtype=np.float32)
    chosen = values[basis]
    variances = np.einsum("nk,nk->k", chosen, chosen) / len(chosen)
    units = np.where(variances > 0, variances, 1) if standardise else np.ones_like(variances)
    scale = 1 / np.sqrt(units * ((variances / units).sum() or 1))
    values *= scale
    return _View(values, mean, scale)


def _fit_members(counts: Array, moments: Array, sample: _Sample) -> _Members:
    counts, is_whole = counts[sample.rows], len(sample.for_pca) == len(sample.rows)
    basis = slice(None) if is_whole else sample.for_pca  # a slice copies nothing
    views = [
        _view(global_counts(counts), basis, standardise=False),
        _view(counts, basis, standardise=False),
        _view(moments[sample.rows], basis, standardise=True),
    ]
    bases = [view.values[basis] for view in views]
    grams = [values @ values.T for values in bases]

    weights, offsets, machines = [], [], []
    for joined in ([0], [1], [2], [0, 1, 2]):
        gram = functools.reduce(np.add, (grams[view] for view in joined))
        values, vectors = principal_axes(gram, [bases[view] for view in joined], sample.components)
        to_scores = vectors / np.sqrt(values)
        if is_whole:
            scores = vectors * np.sqrt(values)
        else:
            scores = np.sum([views[view].values @ (bases[view].T @ to_scores) for view in joined], axis=0)
        to_points, offset = discriminants(scores.astype(np.float64), sample.targets)
        points = (scores @ to_points + offset)[sample.for_svm]
        machines.append(_fold_svm(SVC(C=1, gamma=GAMMA).fit(points, sample.targets[sample.for_svm])))
        by_crop = (to_scores @ to_points).T.astype(np.float32)
        weights.append([by_crop @ bases[view] * views[view].scale for view in joined])
        offsets.append(
            offset
            - sum(w @ views[view].mean.astype(float) for w, view in zip(weights[-1], joined, strict=True))
        )

    (of_global,), (of_blocks,), (of_moments,), (joined_global, joined_blocks, joined_moments) = weights
    joined_blocks.reshape(-1, BLOCKS, BINS)[:, CORNER_BLOCKS] += joined_global[:, None]
    projections = {
        "global_weights": of_global,
        "block_weights": np.array([of_blocks, joined_blocks]),
        "moment_weights": np.array([of_moments, joined_moments], np.float64),
        "offsets": np.array(offsets),
    }
    return _Members(projections, machines)


def _fold_svm(svm: SVC) -> _Machine:
    owners = np.repeat(np.arange(len(svm.classes_)), svm.n_support_)
    duals = [
        np.select([owners == first, owners == second], svm.dual_coef_[[second - 1, first]])
        for first, second in zip(*np.triu_indices(len(svm.classes_), 1), strict=True)
    ]
    sign = -1 if len(duals) == 1 else 1  # with two classes, scikit-learn turns libsvm's signs around
    return _Machine(svm.support_vectors_.T, sign * np.array(duals), sign * svm.intercept_)


def _stack(filters: tuple[_Members, ...]) -> dict[str, Array]:
    arrays = {name: np.array([each.projections[name] for each in filters]) for name in filters[0].projections}
    supports, duals, intercepts = zip(
        *(machine for each in filters for machine in each.machines), strict=True
    )
    most = max(vectors.shape[1] for vectors in supports)
    for name, tables in (("supports", supports), ("duals", duals)):
        arrays[name] = np.array([np.pad(t, ((0, 0), (0, most - t.shape[1]))) for t in tables], np.float32)
    return {**arrays, "intercepts": np.array(intercepts)}


PAPER_LEARNER = Learner(PAPER, fit_paper)
