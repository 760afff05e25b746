"""The default scheme, on generated faces: these tests check the plumbing, not the accuracy."""

import cv2
import numpy as np
import pytest
from sklearn.svm import LinearSVC

import cosmofast as cf
from cosmofast._face.modality import FACE_1
from cosmofast._imaging.frames import Frame
from cosmofast._learning import joint
from cosmofast._models.joint import JointFeatures, JointHead
from cosmofast._support.progress import quiet
from synthetic.faces import draw_faces

FEATURES = JointFeatures(FACE_1)
SIZE = FEATURES.crop_size


def cut(face):
    return FACE_1.locate(Frame(face), cropped=True)[0].crop(Frame(face), SIZE)


def grey(crops):
    return np.array([cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) for crop in crops])


@pytest.fixture(scope="module")
def data():
    faces, labels, people = draw_faces(range(6), shots=1)
    return np.array([cut(face) for face in faces]), (labels == "makeup").astype(np.intp), people


@pytest.fixture(scope="module")
def fitted(data):
    return joint.fit_joint(*data, FACE_1, quiet)


def test_a_mirrored_face_has_the_same_features(data):
    crop = data[0][0]
    mirrored = FEATURES(np.ascontiguousarray(crop[:, ::-1]))
    np.testing.assert_allclose(mirrored, FEATURES(crop), atol=0.01)


@pytest.mark.parametrize("gains", [(0.5, 0.5, 0.5), (1, 0.8, 0.55), (0.65, 0.85, 1)])
def test_light_changes_the_margins_far_less_than_makeup(data, fitted, gains):
    bare, painted = data[0][:2]
    plain, relit, made_up = (
        fitted[0].outputs(c)[1] for c in (bare, cv2.transform(bare, np.diag(gains)), painted)
    )
    assert abs(relit - plain) < 0.1 * (made_up - plain)


@pytest.mark.parametrize("shape", [(SIZE, SIZE), (SIZE, SIZE, 3)])
@pytest.mark.parametrize("levels", [(0, 1), (255, 256), (0, 256)])
def test_any_crop_and_its_copies_have_finite_features_in_one_layout(shape, levels):
    rng = np.random.default_rng(0)
    crop = rng.integers(*levels, shape, np.uint8)
    length = len(FEATURES(np.zeros(shape, np.uint8)))
    for copy in [crop, *(FACE_1.augmentation.augment(crop, rng) for _ in range(40))]:
        assert (copy.shape, copy.dtype) == (shape, np.uint8)
        features = FEATURES(copy)
        assert (features.shape, features.dtype) == ((length,), np.float32)
        assert np.isfinite(features).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_machine_matches_scikit_learn(classes):
    rng = np.random.default_rng(0)
    targets, shares = np.arange(60) % classes, rng.uniform(0.5, 2, 60)
    rows = (0.2 * rng.normal(size=(60, 2, 8)) + 0.3 * np.eye(8)[targets, None]).astype(np.float32)
    flat = rows.reshape(-1, 8)
    weights, biases = joint._fit_machine(rows, targets, shares, 0.5)
    peer = LinearSVC(C=1, intercept_scaling=100, dual=False, tol=1e-8)
    for target in range(classes):
        peer.fit(flat, targets.repeat(2) == target, shares.repeat(2) / 2)
        np.testing.assert_allclose(
            flat @ weights[target] + biases[target], peer.decision_function(flat), atol=0.01
        )


def test_margins_of_people_left_out_owe_nothing_to_their_own_labels(data, fitted):
    crops, targets, people = data
    assert (fitted[1].argmax(axis=1) == targets).all()
    swapped = np.where(people == 0, 1 - targets, targets)
    _, margins = joint.fit_joint(crops, swapped, people, FACE_1, quiet)
    np.testing.assert_array_equal(margins[people == 0], fitted[1][people == 0])
    assert not np.allclose(margins, fitted[1])


def test_a_crop_without_importance_does_not_count(data):
    crops, targets, people = data
    importance = np.where(people == 0, 0.0, 1.0)
    first, second = (
        joint.fit_joint(crops, labels, people, FACE_1, quiet, importance)[0]
        for labels in (targets, np.where(people == 0, 1 - targets, targets))
    )
    np.testing.assert_array_equal(first.arrays["weights"], second.arrays["weights"])


def test_the_fit_does_not_depend_on_the_threads(data):
    heads = []
    for threads in (1, 3):
        cf.set_num_threads(threads)
        heads.append(joint.fit_joint(*data, FACE_1, quiet)[0])
    np.testing.assert_array_equal(*(head.arrays["weights"] for head in heads))


@pytest.mark.parametrize("colour", [True, False], ids=["colour", "grey"])
@pytest.mark.parametrize("labels", [("no_makeup", "makeup"), ("no_makeup", "makeup", "clown")])
@pytest.mark.parametrize("with_subjects", [True, False], ids=["subjects", "anonymous"])
def test_two_people_are_enough_to_train(colour, labels, with_subjects):
    faces, truths, people = draw_faces(range(2), labels, shots=1)
    faces = faces if colour else grey(faces)
    classifier = cf.CosmeticClassifier().fit(faces, truths, people if with_subjects else None)
    assert (classifier.predict(faces) == truths).all()
    np.testing.assert_allclose(classifier.predict_proba(faces).sum(axis=1), 1)


def test_evidence_adds_up_and_lies_on_the_paint(data, fitted):
    head, weights = fitted[0], np.array([-1.0, 1.0])
    bare, painted = data[0][:2]
    evidence = head.evidence(painted, weights)
    assert evidence.sum() == pytest.approx(
        weights @ (head.outputs(painted) - head.arrays["biases"]), abs=1e-4
    )
    gain = evidence - head.evidence(bare, weights)
    lids, lips, cheeks = gain[16:32, 12:40], gain[68:82, 32:64], gain[46:60]
    assert min(lids.mean(), lips.mean()) > 2 * abs(cheeks.mean())


def test_arrays_of_another_length_are_refused(fitted):
    with pytest.raises(ValueError, match="centre"):
        JointHead(fitted[0].arrays, FACE_1, 1, 2)
