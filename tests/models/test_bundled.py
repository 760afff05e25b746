"""The bundled makeup model. Its accuracy is measured by benchmarks/makeup_accuracy.py, not here."""

import cv2
import numpy as np
import pytest

import cosmofast as cf
from cosmofast._face.modality import FACE_1
from cosmofast._imaging.stills import read_image
from cosmofast._models.joint import JointFeatures
from cosmofast._models.model_file import BUNDLED
from synthetic.face_variants import VARIANTS
from synthetic.faces import PORTRAIT, draw_face, in_frame
from tests.face.test_finder import asset
from training import makeup_rows
from training.makeup_sets import Face


@pytest.fixture(scope="module")
def detector():
    return cf.Detector.load("makeup")


def test_the_model_is_small_and_can_set_a_false_alarm_rate(detector):
    assert BUNDLED["makeup"].stat().st_size < 2_000_000
    assert detector.model.labels.tolist() == ["makeup", "no_makeup"]
    assert 0 < detector.model.threshold_for(0.2) < detector.model.threshold_for(0.01) < 1


def test_the_features_that_saved_models_rely_on_have_not_changed():
    down, across, plane = np.mgrid[:96, :96, :3]
    crop = (40 + (3 * down + across * across // 7 + down * across * (plane + 1) // 11) % 170).astype(np.uint8)
    found = []
    for features in map(JointFeatures(FACE_1), (crop, crop[..., 0].copy())):
        found += [len(features), *(features @ np.cos(np.outer(np.arange(len(features)), (0, 0.7, 2.1))))]
    assert found == pytest.approx(
        [2988, 1455.326, 173.304, -160.246, 1636, 547.535, -1.504, -342.122], abs=0.3
    )  # roots magnify rounding


@pytest.mark.parametrize("label", ["no_makeup", "makeup"])
def test_the_verdict_survives_light_focus_and_framing(detector, label):
    face = draw_face(np.random.default_rng(0), label)
    verdicts = {
        name: detector.detect(vary(face), "rgb", cropped=True).label
        for name, vary in VARIANTS.items()
        if name != "64 pixels wide"  # of the whole head, which leaves too small a face
    }
    verdicts["frame"] = detector.detect(in_frame(face), "rgb").label
    assert verdicts == dict.fromkeys(verdicts, label)


def test_a_grey_photo_is_refused_by_name(detector):
    result = detector.detect(cv2.cvtColor(PORTRAIT, cv2.COLOR_RGB2GRAY))
    assert result.label is None
    assert "grey" in result.error


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_a_webcam_frame_and_its_crop_agree(detector, number):
    photo = read_image(asset(f"faces/lisa{number}.jpg"))
    whole = detector.detect(photo, "rgb")
    x, y, width, height = whole.box
    part = detector.detect(photo[y : y + height, x : x + width], "rgb", cropped=True)
    assert whole.label == part.label is not None


def test_training_alters_only_adults_and_mixes_no_folds(monkeypatch, detector):
    monkeypatch.setattr(makeup_rows, "MAX_COPIES", 3)
    monkeypatch.setattr(makeup_rows, "ALTERED_ROWS", 100)
    crop = detector.inspect(PORTRAIT, "rgb")[2].crop
    kinds = [(source, kind, {}) for source in ("ymu", "mt", "celeba") for kind in ("makeup", "bare", "man")]
    kinds += [
        ("fairface", kind, {"age": age})
        for kind, age in (("man", "20-29"), ("man", "10-19"), ("child", "3-9"))
    ]
    faces = [
        Face(crop, "", source, kind, fold, row, None, ()) for source, kind, row in kinds for fold in (0, 1)
    ]
    rows = makeup_rows.make_rows(faces)
    for stratum, host, donors in zip(rows.strata, rows.hosts, rows.donors, strict=True):
        others = [faces[donor] for donor in set(donors) - {host, makeup_rows.PAINT}]
        assert all(other.fold == faces[host].fold for other in others)
        if stratum == makeup_rows.STRIPPED:
            assert {other.kind for other in others} <= {"man", "bare"}
        elif set(donors) != {host}:
            assert faces[host].row == {"age": "20-29"}
    assert np.sum(rows.donors == makeup_rows.PAINT) >= 100
