import dataclasses

import numpy as np
import pytest
from scipy.special import logit
from sklearn.base import clone

import cosmofast as cf
from cosmofast._models.joint import JointHead
from cosmofast.datasets.labels import matched_labels
from synthetic.faces import draw_faces


def scores(model, crops):
    return np.array([cf.Detector(model).detect(crop, "rgb", cropped=True).score for crop in crops])


def shifted(model, odds):
    """As if the site's camera made everyone look more made up."""
    biases = model.head.arrays["biases"] + np.float32([odds / model.inverse_temperature, 0])
    head = JointHead({**model.head.arrays, "biases": biases}, model.recipe.modality, 3, 2)
    return dataclasses.replace(model, head=head)


@pytest.fixture(scope="module")
def site():
    return draw_faces(range(20, 50), shots=1)


def test_a_few_wrong_labels_move_nothing(detector, new_faces, site):
    crops, labels, people = (each[:12] for each in site)
    model = (
        cf.CosmeticClassifier(base=detector.model).fit(crops, [*labels[1::-1], *labels[2:]], people).model_
    )
    assert scores(model, new_faces[0]) == pytest.approx(scores(detector.model, new_faces[0]), abs=1e-5)


@pytest.mark.parametrize("names", [("no_makeup", "makeup"), ("bare", "painted"), (0, 1)])
def test_enough_images_correct_a_base_that_is_wrong_here(detector, new_faces, site, names):
    base, (crops, labels, people) = shifted(detector.model, 6), site
    assert (scores(base, new_faces[0]) > 0.5).all()
    adapted = clone(cf.CosmeticClassifier(base=base)).fit(crops, np.take(names, labels == "makeup"), people)
    assert adapted.predict(new_faces[0]).tolist() == np.take(names, new_faces[1] == "makeup").tolist()


def test_a_cosmetic_that_the_base_misses_is_learnt():
    crops, labels, people = draw_faces(range(30), ("no_makeup", "makeup"), shots=1)
    crops = crops[::2].repeat(2, axis=0)
    crops[1::2, 88:102, 50:66, 2] //= 2  # a patch on the cheek
    adapted = cf.CosmeticClassifier(base="makeup").fit(crops[:48], labels[:48], people[:48])
    assert np.mean((scores(cf.Detector.load().model, crops[48:]) > 0.5) == (labels[48:] == "makeup")) < 0.7
    assert adapted.score(crops[48:], labels[48:]) == 1


def test_bare_faces_alone_set_the_threshold(detector, site):
    bare = site[0][::2]
    odds = np.sort(logit(scores(detector.model, bare)))
    base = shifted(detector.model, 0.5 - odds[-4])
    model, far = (
        cf.CosmeticClassifier(base=each).fit(bare, ["bare"] * len(bare)).model_
        for each in (base, shifted(base, 2))
    )
    # Four of thirty is the most that a rate of 5% could well give, and thirty faces move it only so far.
    assert np.sum(scores(base, bare) > 0.5) > np.sum(scores(model, bare) > 0.5 + 1e-6) == 4
    assert logit(scores(far, bare[:1])) - logit(scores(base, bare[:1])) == pytest.approx([2 - 1.2], abs=1e-3)
    assert (scores(model, site[0][1::2]) > 0.5).all()
    assert (model.labels.tolist(), len(model.clean_scores)) == (["makeup", "no_makeup"], 30)
    unmoved = cf.CosmeticClassifier(base=detector.model).fit(bare, ["no_makeup"] * len(bare)).model_
    assert scores(unmoved, bare) == pytest.approx(scores(detector.model, bare), abs=1e-5)


def test_an_adapted_file_says_where_it_came_from(cli, tmp_path, face_table, painted):
    first, second, bundled = tmp_path / "first.npz", tmp_path / "second.npz", cf.Detector.load().model
    assert cli("train", face_table, "--from", "makeup", "-o", first).status == 0
    assert cli("train", face_table, "--from", first, "--classes", "no_makeup", "-o", second).status == 0
    (facts,) = cli("info", second, "--json").records
    assert facts["adapted_from"].startswith("first.npz, SHA-256 ")
    assert facts["adapted_from"].endswith(f"; from makeup, SHA-256 {bundled.file_hash}")
    assert "evaluation" in facts["licence"] and facts["licence"] == bundled.licence
    detector = cf.Detector.load(second)
    assert np.isin(bundled.fingerprints, detector.model.fingerprints).all()
    assert detector.detect(painted, "rgb").regions == cf.Detector.load().detect(painted, "rgb").regions
    assert "was trained on" in cli("evaluate", face_table, "--model", second).err


def test_a_small_set_is_pointed_to_the_bundled_model(cli, tmp_path, face_table):
    assert "--from makeup" in cli("train", face_table, "-o", tmp_path / "model.npz").err


def test_what_cannot_be_adapted_is_named(classifiers, new_faces):
    crops, labels, _ = new_faces
    for settings, X, y, words in [
        ({"base": classifiers["paper"].model_}, crops, labels, "joint scheme"),
        ({"base": "makeup", "modality": "iris"}, crops, labels, "for the face"),
        ({"base": "makeup"}, crops, ["makeup"] * 8, "clean images alone"),
        ({"base": "makeup"}, crops, ["a", "b"] * 4, "name the clean label"),
        ({"base": "makeup"}, crops[..., 0], labels, "needs colour"),
        ({"base": "missing.npz"}, crops, labels, "no such model"),
    ]:
        with pytest.raises(ValueError, match=words):
            cf.CosmeticClassifier(**settings).fit(X, y)


@pytest.mark.parametrize(
    ("labels", "indices"), [(["No Makeup"], [1]), (["bare", "lipstick"], [1, 0]), ([False, True], [1, 0])]
)
def test_labels_are_matched_by_name_or_meaning(labels, indices):
    assert matched_labels(labels, ["makeup", "no_makeup"], clean=1) == indices
