import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import cosmofast as cf
from cosmofast._face.modality import FACE_1
from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.resampling import resize
from cosmofast._learning import paper
from cosmofast._models.paper_features import describe, global_counts, normalised_planes
from cosmofast._support.progress import quiet
from synthetic.faces import draw_faces
from tests import reference

THREE = ("no_makeup", "makeup", "clown")


def small_faces(people, labels, grey=False):
    crops, names, subjects = draw_faces(people, labels)
    crops = [resize(to_grey(crop) if grey else crop, 60) for crop in crops]
    return np.array(crops), np.unique(names, return_inverse=True)[1], subjects


def views_by_filter(crops, trained):
    """Each filter's four views, scaled on the first `trained` crops as docs/paper-scheme.md says."""
    counts, moments = (
        np.stack(kind, axis=1).astype(float) for kind in zip(*map(describe, crops), strict=True)
    )
    for blocks, colours in zip(counts, moments, strict=True):
        views = [global_counts(blocks), blocks, StandardScaler().fit(colours[:trained]).transform(colours)]
        views = [view / np.sqrt(view[:trained].var(axis=0).sum()) for view in views]
        yield from (*views, np.hstack(views))


@pytest.mark.parametrize(("labels", "grey"), [(THREE[:2], False), (THREE, True)])
def test_folded_votes_are_those_of_scikit_learn_pipelines(labels, grey):
    crops, targets, subjects = small_faces(range(6), labels, grey)
    every = np.concatenate([crops, small_faces(range(50, 53), labels, grey)[0]])
    head, _ = paper.fit_paper(crops, targets, subjects, FACE_1, quiet)
    # Older releases of scikit-learn divide the scatter by the rows less the classes, not by the rows.
    unbiased = (
        abs(LinearDiscriminantAnalysis().fit([[0], [2], [4], [6]], [0, 0, 1, 1]).scalings_.item()) < 0.9
    )
    gamma = 2 * len(crops) / (len(crops) - unbiased * len(labels))
    expected = [
        make_pipeline(
            PCA(paper.component_count(subjects), svd_solver="full"),
            LinearDiscriminantAnalysis(),
            SVC(C=1, gamma=gamma),
        )
        .fit(view[: len(crops)], targets)
        .predict(view)
        for view in views_by_filter(every, len(crops))
    ]
    votes = [head.votes(*describe(crop))[0] for crop in every]
    assert np.shape(votes) == (len(every), 160)
    assert np.mean(np.ptp(votes, axis=1) > 0) > 0, "the members should not all agree"
    assert_array_equal(votes, np.transpose(expected))


@pytest.mark.parametrize(("grey", "moment_count"), [(False, 81), (True, 27)])
def test_features_follow_the_plain_reference(bare, grey, moment_count):
    crop = resize(to_grey(bare) if grey else bare, 60)
    counts, moments = describe(crop)
    assert (counts.shape, moments.shape) == ((40, 3249), (40, moment_count))
    responses = np.stack([reference.log_gabor(plane) for plane in normalised_planes(crop)], axis=-1)
    for index in (0, 13, 39):
        expected = reference.lbp_histograms(responses[index, ..., 0])
        assert np.abs(counts[index] - expected.ravel()).sum() <= 0.002 * expected.sum()
        assert_allclose(moments[index], reference.color_moments(responses[index]).ravel(), atol=1e-4)
    assert_array_equal(
        global_counts(counts), cf.lbp_histograms(cf.log_gabor(normalised_planes(crop))[0], grid=(1, 1))[:, 0]
    )


def test_large_sets_train_within_the_caps(monkeypatch):
    for cap, value in {"MAX_PCA_CROPS": 12, "MAX_SVM_CROPS": 16, "MAX_CALIBRATION_CROPS": 20}.items():
        monkeypatch.setattr(paper, cap, value)
    crops, targets, subjects = small_faces(range(8), THREE[:2])
    head, left_out = paper.fit_paper(crops, targets, subjects, FACE_1, quiet)
    assert head.arrays["supports"].shape[-1] <= 16
    assert np.isfinite(left_out[:, 0]).sum() == 20
    assert_array_equal([head.margins(crop).argmax() for crop in crops], targets)


def test_majority_vote_and_its_ties():
    assert_array_equal(cf.majority_vote([[0, 1, 1], [2, 2, 0]], [[9e9, 0, 0], [0, 0, 9e9]]), [1, 2])
    assert cf.majority_vote(["a"] * 80 + ["b"] * 80, [1] * 159 + [1.01]) == "b"
    assert cf.majority_vote(["b", "a"]) == "a"
    with pytest.raises(ValueError, match="empty"):
        cf.majority_vote([])
