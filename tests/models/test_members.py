import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

from cosmofast._models.members import Machines, weigh_counts


@pytest.mark.parametrize("length", [1, 15, 64, 65, 361, 3249])
def test_weighing_equals_numpy(length):
    rng = np.random.default_rng(length)
    weights, counts = rng.standard_normal((3, 2, 2, length), np.float32), rng.integers(900, size=(3, length))
    expected = np.einsum("nvak,nk->nva", weights.astype(float), counts)
    assert_allclose(weigh_counts(weights, counts), expected, atol=1e-4 * length)
    with pytest.raises(ValueError, match="do not fit"):
        weigh_counts(weights, counts[1:])


@pytest.mark.parametrize("spread", [0.1, 1, 5, 1e12])
@pytest.mark.parametrize(("axes", "length"), [(1, 1), (2, 16), (3, 37)])
def test_machines_equal_scikit_learn(axes, length, spread):
    rng = np.random.default_rng(length)
    supports, duals = (rng.standard_normal((50, rows, length), np.float32) for rows in (axes, 3))
    points, intercepts = rng.normal(0, spread, (50, axes)), rng.normal(size=(50, 3))
    similarities = [
        rbf_kernel(each.T, [point], 2)[:, 0] for each, point in zip(supports, points, strict=True)
    ]
    expected = np.einsum("nps,ns->np", duals, similarities) + intercepts
    assert_allclose(Machines(supports, duals, intercepts, 2).decide(points), expected, atol=5e-6)
