import pickle

import cv2
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cosmofast as cf
from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.resampling import resize
from cosmofast._imaging.stills import read_image
from cosmofast._learning import classifier as classifier_module
from cosmofast._models.paper_features import normalised_planes
from cosmofast._models.paper_views import PAPER_VIEWS
from synthetic.faces import draw_faces

both_schemes = pytest.mark.parametrize("scheme", ["joint", "paper"])


@both_schemes
def test_new_people_are_judged(classifiers, new_faces, scheme):
    classifier, (crops, labels, _) = classifiers[scheme], new_faces
    assert_array_equal(classifier.predict(crops), labels)
    probabilities = classifier.predict_proba(crops)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(classifier.classes_[probabilities.argmax(axis=1)], labels)
    assert_array_equal(classifier.decision_function(crops) > 0, labels == classifier.classes_[1])


@both_schemes
def test_pickling_and_cloning(classifiers, new_faces, scheme):
    classifier, crops = classifiers[scheme], new_faces[0]
    copy = pickle.loads(pickle.dumps(classifier))
    assert_array_equal(copy.predict_proba(crops), classifier.predict_proba(crops))
    assert clone(classifier).get_params() == classifier.get_params()
    with pytest.raises(NotFittedError):
        clone(classifier).predict(crops)


@both_schemes
def test_a_tiny_grey_set_of_three_classes_and_mixed_sizes(scheme):
    crops, labels, _ = draw_faces([0], ("no_makeup", "makeup", "clown"))
    crops = [cv2.resize(to_grey(crop), (100 + 9 * index, 130)) for index, crop in enumerate(crops)]
    targets = np.unique(labels, return_inverse=True)[1] * 10
    assert_array_equal(cf.CosmeticClassifier(scheme).fit(crops, targets).predict(crops), targets)


@both_schemes
def test_crops_that_show_no_face_are_used_as_framed(scheme):
    crops = np.random.default_rng(0).integers(0, 128, (24, 50, 50, 3), np.uint8)
    crops[::2, 10:25, ::4, 0] += 100
    classifier = cf.CosmeticClassifier(scheme).fit(crops[:16], [True, False] * 8)
    assert not classifier.model_.aligned
    assert classifier.predict(crops[16:]).tolist() == [True, False] * 4


@both_schemes
def test_training_does_not_depend_on_the_thread_count(new_faces, scheme):
    scores = []
    for threads in (1, 3):
        cf.set_num_threads(threads)
        scores.append(cf.CosmeticClassifier(scheme).fit(*new_faces).predict_proba(new_faces[0]))
    assert_array_equal(*scores)


def test_cross_validation_of_the_classifier_in_a_pipeline(faces):
    crops, labels, subjects = faces
    pipeline = make_pipeline(cf.CosmeticClassifier())
    assert cross_val_score(pipeline, crops, labels, groups=subjects, cv=GroupKFold(2)).min() > 0.9


def test_grid_search_over_features(faces):
    crops, labels, subjects = faces
    pipeline = make_pipeline(
        cf.CosmeticFeatures("moments", modality="face"), StandardScaler(), RidgeClassifier()
    )
    search = GridSearchCV(pipeline, {"cosmeticfeatures__gabor": [False, True]}, cv=GroupKFold(2))
    assert search.fit(crops, labels, groups=subjects).best_score_ > 0.9


@pytest.mark.parametrize(
    ("settings", "length"),
    [
        ({}, 40 * (361 + 3249 + 81)),
        ({"views": ["global_lbp"], "gabor": False}, 361),
        ({"views": ["block_lbp"], "gabor": False}, 3249),
        ({"views": ["moments"], "gabor": False}, 81),
        ({"views": ["responses"]}, 40 * 100),
        (
            {"views": ["block_lbp"], "gabor": False, "operators": [(8, 1)], "grid": (2, 2), "overlap": 0},
            4 * 59,
        ),
    ],
)
def test_feature_lengths(new_faces, settings, length):
    features = pickle.loads(pickle.dumps(clone(cf.CosmeticFeatures(**settings))))
    assert features.fit_transform(new_faces[0][:2]).shape == (2, length)


def test_mistakes_are_named(classifiers, faces, bare):
    crops, labels, _ = faces
    for mistake, cause in [
        (lambda: cf.CosmeticClassifier().fit(crops, ["a"] * len(crops)), "only one class"),
        (lambda: cf.CosmeticClassifier().fit(crops, labels[1:]), "inconsistent"),
        (lambda: cf.CosmeticClassifier("best").fit(crops, labels), "scheme must be"),
        (lambda: cf.CosmeticClassifier(clean_label="x").fit(crops, labels), "not among"),
        (lambda: cf.CosmeticFeatures(["hog"]).transform(crops), "views must be"),
        (lambda: classifiers["joint"].predict(bare), r"as \[crop\]"),
        (lambda: classifiers["joint"].predict([to_grey(bare)]), "needs colour"),
        (lambda: classifiers["joint"].predict([bare, bare * 0]), "crop 1"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mistake()


def test_doubtful_crops_are_named_in_a_warning(classifiers, bare):
    with pytest.warns(UserWarning, match=r"crops \[1, 2\]"):
        classifiers["joint"].predict([bare, np.dstack([to_grey(bare)] * 3), bare[:40]])


@pytest.mark.parametrize("settings", [{"views": "moments", "gabor": False}, {"scheme": "joint"}])
@pytest.mark.parametrize("grey_training", [False, True])
def test_fit_fixes_the_width(new_faces, settings, grey_training):
    colour = list(new_faces[0][:3])
    grey = list(map(to_grey, colour))
    features = cf.CosmeticFeatures(**settings)
    rows = features.fit_transform(grey if grey_training else colour)
    assert rows.shape[1] == {"moments": (81, 27), None: (2988, 1636)}[settings.get("views")][grey_training]
    assert_array_equal(features.transform(grey if grey_training else colour), rows)
    for batch in (grey, colour, [grey[0], colour[1]]):
        assert features.transform(batch).shape[1] == rows.shape[1] == len(features.get_feature_names_out())


def test_the_default_schemes_features_are_those_that_its_head_sees(classifiers, new_faces):
    arrays, crops = classifiers["joint"].model_.head.arrays, new_faces[0]
    rows = cf.CosmeticFeatures(scheme="joint").fit_transform(crops)
    margins = (rows - arrays["centre"]) @ arrays["weights"].T + arrays["biases"]
    assert_allclose(margins[:, 1] - margins[:, 0], classifiers["joint"].decision_function(crops), atol=1e-4)


def test_columns_are_named_after_what_they_hold(face_table):
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"path": sorted(map(str, face_table.parent.glob("*/*.png")))[:2]}, index=[7, 9])
    features = cf.CosmeticFeatures(PAPER_VIEWS, grid=(2, 3), size=64).set_output(transform="pandas")
    frame = features.fit_transform(table)
    assert (frame.index.tolist(), frame.columns.is_unique) == ([7, 9], True)
    maps = cf.log_gabor(normalised_planes(resize(read_image(table.path[9]), 64)))[:, 2 * 8 + 5]
    row = frame.loc[9].rename(lambda name: name.removeprefix("scale2_orientation5_"))
    assert row["block_lbp_block4_p8_r2_code57"] == cf.lbp_histograms(maps[0], [(8, 2)], (2, 3))[4, 57] > 0
    assert row["global_lbp_p8_r1_code58"] == cf.lbp_histograms(maps[0], [(8, 1)], (1, 1))[0, 58] > 0
    assert row["moments_block3_cb_std"] == pytest.approx(
        cf.color_moments(maps[2, ..., None], (2, 3))[3, 0, 1]
    )
    assert row["responses_row1_column2"] == maps[0, 9, 15]
    with pytest.raises(NotFittedError):
        clone(features).get_feature_names_out()


def test_groups_reach_the_classifier_through_a_search(faces, monkeypatch):
    crops, labels, subjects = faces
    seen, train = [], classifier_module.train_model
    monkeypatch.setattr(
        classifier_module, "train_model", lambda *given: seen.append(set(given[2])) or train(*given)
    )
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(cf.CosmeticClassifier(), {"modality": ["face"]}, cv=GroupKFold(2))
        search.fit(crops, labels, groups=subjects)
    assert (list(map(len, seen)), seen[0] & seen[1]) == ([4, 4, 8], set())
