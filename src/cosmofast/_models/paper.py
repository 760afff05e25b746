"""Steps 5 to 7 of the paper: 160 members, folded into arrays, and their vote.

Each filter has four members, one for each view: global LBP, block LBP, moments, and the three joined.
A member's scaling, PCA and LDA are one projection, and its SVM is a padded table of support vectors.
"""

from collections.abc import Mapping

import numpy as np

from .._kernels.fusion import tally
from .._modality import Modality
from .._types import Array, Doubles, Indices, Pixels
from .arrays import checked
from .members import Machines, weigh_counts
from .paper_features import BINS, BLOCKS, CROP_SIZE, FILTERS, describe, global_counts
from .paper_views import PaperFeatures
from .recipe import Features
from .scheme import Scheme

VIEWS = 4
GLOBAL, BLOCK, MOMENTS, JOINED = range(VIEWS)
MEMBERS = FILTERS * VIEWS
GAMMA = 2.0


class PaperHead:
    regions = ()

    def __init__(self, arrays: Mapping[str, Array], modality: Modality, planes: int, classes: int) -> None:
        self.arrays, self._classes = dict(arrays), classes
        axes, pairs = classes - 1, classes * (classes - 1) // 2
        # The weights of each kind of feature: for its own view's member, then for the joined view's.
        self._global = checked(arrays, "global_weights", (FILTERS, axes, BINS), np.float32)
        self._block = checked(arrays, "block_weights", (FILTERS, 2, axes, BLOCKS * BINS), np.float32)
        self._moments = checked(arrays, "moment_weights", (FILTERS, 2, axes, BLOCKS * planes * 3), np.float64)
        self._offsets = checked(arrays, "offsets", (FILTERS, VIEWS, axes), np.float64)
        supports = checked(arrays, "supports", (MEMBERS, axes, None), np.float32)
        duals = checked(arrays, "duals", (MEMBERS, pairs, supports.shape[2]), np.float32)
        intercepts = checked(arrays, "intercepts", (MEMBERS, pairs), np.float64)
        self._machines = Machines(supports, duals, intercepts, GAMMA)
        first, second = np.triu_indices(classes, 1)
        self._sides = np.eye(classes)[first] - np.eye(classes)[second]

    def outputs(self, crop: Pixels) -> list[float]:
        outputs: list[float] = self.margins(crop).tolist()
        return outputs

    def margins(self, crop: Pixels) -> Doubles:
        return self.shares(*describe(crop))

    def shares(self, counts: Array, moments: Array) -> Doubles:
        """Each class's share of the votes, with the margins as a tie-break."""
        return tally(*self.votes(counts, moments), self._classes) / MEMBERS

    def votes(self, counts: Array, moments: Array) -> tuple[Indices, Doubles]:
        """The class that each member chooses, and its margin."""
        duels = self._machines.decide(self._project(counts, moments))
        # As in libsvm, the class that wins most duels is chosen, and the first of those on a tie.
        choices = np.einsum("mp,pc->mc", np.where(duels > 0, 1.0, -1.0), self._sides).argmax(axis=1)
        return choices, np.einsum("mp,pm->m", duels, self._sides[:, choices])

    def _project(self, counts: Array, moments: Array) -> Doubles:
        points = self._offsets.copy()
        points[:, GLOBAL] += weigh_counts(self._global, global_counts(counts))
        points[:, BLOCK::2] += weigh_counts(self._block, counts)
        points[:, MOMENTS:] += np.einsum("fvak,fk->fva", self._moments, moments)
        return points

    def evidence(self, crop: Pixels, weights: Doubles, cells: int = 6) -> Doubles:
        """How far `weights @ margins` falls when each region is painted over with its mean colour."""
        whole, side = weights @ self.margins(crop), CROP_SIZE // cells
        falls = np.empty((cells, cells))
        for row, column in np.ndindex(cells, cells):
            covered = crop.copy()
            region = covered[row * side : (row + 1) * side, column * side : (column + 1) * side]
            region[...] = region.mean(axis=(0, 1))
            falls[row, column] = whole - weights @ self.margins(covered)
        return falls


def _paper_features(modality: Modality) -> Features:
    return PaperFeatures()  # the same for faces and irises


PAPER = Scheme("paper", _paper_features, PaperHead)
