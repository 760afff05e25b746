import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from cosmofast._learning.projections import discriminants, principal_axes


@pytest.mark.parametrize("widths", [(5,), (12, 9), (40,), (25, 30)])
def test_principal_axes_are_those_of_pca(widths):
    rng = np.random.default_rng(sum(widths))
    views = [view - view.mean(axis=0) for view in (rng.normal(size=(30, width)) for width in widths)]
    joined = np.hstack(views)
    values, vectors = principal_axes(joined @ joined.T, views, 8)
    expected = PCA(min(8, joined.shape[1]), svd_solver="full").fit_transform(joined)
    assert_allclose(abs(vectors * np.sqrt(values)), abs(expected), atol=1e-9)


@pytest.mark.parametrize(("classes", "width"), [(2, 1), (2, 10), (3, 10), (4, 2), (3, 60)])
def test_discriminants_are_those_of_lda(classes, width):
    rng = np.random.default_rng(width)
    targets = np.append(np.arange(classes), rng.integers(classes, size=40))
    scores = rng.normal(size=(len(targets), width)) + rng.normal(size=(classes, width))[targets]
    matrix, offset = discriminants(scores, targets)
    points = scores @ matrix + offset
    ours = pdist(points)
    theirs = pdist(LinearDiscriminantAnalysis().fit_transform(scores, targets))
    assert points.shape == (len(targets), classes - 1)
    assert_allclose(ours / ours.mean(), theirs / theirs.mean(), atol=1e-7)


def test_classes_that_do_not_vary_give_no_axis():
    targets = np.arange(6) % 2
    matrix, offset = discriminants(np.outer(targets, [1.0, 2.0]), targets)
    assert not matrix.any()
    assert not offset.any()
