"""The paper's scheme, written with SciPy, scikit-image and scikit-learn alone: the yardstick for ours."""

from collections.abc import Iterator

import numpy as np
from skimage import color, exposure, transform
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

from . import peers
from .peers import Array


def describe(crop: Array) -> tuple[Array, Array, Array]:
    """Each filter's global LBP counts, block LBP counts and moments."""
    small = transform.resize_local_mean(crop, (60, 60), channel_axis=-1)
    planes = np.moveaxis(color.rgb2ycbcr(small), -1, 0)
    planes[0] = exposure.equalize_hist(planes[0])
    planes -= planes.mean(axis=(1, 2), keepdims=True)
    planes /= planes.std(axis=(1, 2), keepdims=True)
    responses = peers.log_gabor(planes)
    blocks = peers.lbp_histograms(responses[0]).astype(np.float32)
    moments = peers.color_moments(np.moveaxis(responses, 0, -1))
    return blocks[:, [0, 2, 6, 8]].sum(axis=1), blocks.reshape(40, -1), moments.reshape(40, -1)


class LibraryScheme:
    """160 pipelines and their vote. It neither aligns its crops nor calibrates, which favours it."""

    def fit(self, crops: Array, targets: Array, subjects: Array) -> "LibraryScheme":
        components = len(np.unique(subjects)) - 1
        self.members: list[Pipeline] = [
            make_pipeline(
                PCA(min(components, view.shape[1]), random_state=0),
                LinearDiscriminantAnalysis(),
                SVC(C=1, gamma=2),
            ).fit(view, targets)
            for view in self._views(crops)
        ]
        return self

    def predict(self, crops: Array) -> Array:
        votes = [member.predict(view) for member, view in zip(self.members, self._views(crops), strict=True)]
        return np.array([np.bincount(column).argmax() for column in np.transpose(votes)])

    @staticmethod
    def _views(crops: Array) -> Iterator[Array]:
        kinds = [np.stack(kind, axis=1) for kind in zip(*map(describe, crops), strict=True)]
        for views in zip(*kinds, strict=True):
            yield from (*views, np.hstack(views))
