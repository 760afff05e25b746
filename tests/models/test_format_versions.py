"""A model file of any released version must keep its crops and its verdicts."""

import dataclasses
import hashlib
import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logit

import cosmofast as cf
from cosmofast._face import geometry as face_geometry
from cosmofast._face.modality import FACE_1
from cosmofast._imaging.stills import read_image
from cosmofast._iris import geometry as iris_geometry
from cosmofast._kernels.networks import WEIGHTS_FOLDER
from cosmofast._models import model_file
from cosmofast._models.migrations import FORMAT_VERSION
from cosmofast._models.modalities import MODALITIES, RELEASED_MODALITIES
from cosmofast._models.model_file import load_model, save_model
from cosmofast.errors import ModelError
from synthetic.faces import draw_faces

# Processors round a crop's pixels differently.
SCORE_TOLERANCE = 0.15  # in log-odds
CROP_TOLERANCE = 1.0  # the mean difference, in grey levels

HERE = Path(__file__).parent
PICTURES = HERE / "version1"
RELEASED = {
    f"version{version}/{name}": verdicts
    for version in range(1, FORMAT_VERSION + 1)
    for name, verdicts in json.loads((HERE / f"version{version}/expected.json").read_text()).items()
}


def crop_error(name):
    crop = cf.Detector.load(HERE / name).inspect(PICTURES / list(RELEASED[name])[-1], cropped=True)[2].crop
    return np.abs(crop.astype(int) - read_image((HERE / name).with_suffix(".crop.png"))).mean()


@pytest.mark.parametrize("name", RELEASED)
def test_released_files_give_their_crops_and_scores(name):
    assert crop_error(name) < CROP_TOLERANCE
    detector = cf.Detector.load(HERE / name)
    for image, (label, score) in RELEASED[name].items():
        result = detector.detect(PICTURES / image, cropped=True)
        # The released commit let the likeliest of three labels pass as clean at any score.
        assert result.label == label or (label == "none" and score > 0.5), image
        assert result.clean == (score <= 0.5), image
        assert logit(result.score) == pytest.approx(logit(score), abs=SCORE_TOLERANCE), image


@pytest.mark.parametrize("name", [name for name in RELEASED if "framed" not in name])
@pytest.mark.parametrize("move", [(0.02, 0), (-0.02, 0), (0, 0.02), (0, -0.02)])
def test_a_crop_that_has_moved_by_two_percent_is_noticed(monkeypatch, name, move):
    """Of the eye distance, or of the iris's diameter."""
    shift = np.column_stack([np.zeros((2, 2)), move]).ravel()
    of_face, of_iris = face_geometry.FaceCrop.to_image, iris_geometry.crop_to_image
    monkeypatch.setattr(
        face_geometry.FaceCrop,
        "to_image",
        lambda crop, axes, size: tuple(of_face(crop, axes, size) + shift * math.hypot(*axes[::3])),
    )
    monkeypatch.setattr(
        iris_geometry, "crop_to_image", lambda eye, size: tuple(of_iris(eye, size) + shift * 2 * eye.iris.r)
    )
    assert crop_error(name) > 2 * CROP_TOLERANCE


@pytest.mark.parametrize("name", RELEASED)
def test_released_files_open_whole(tmp_path, name):
    save_model(load_model(HERE / name), tmp_path / "again.npz")
    with np.load(HERE / name) as old, np.load(tmp_path / "again.npz") as new:
        assert new["format_version"] == FORMAT_VERSION
        for key in set(old) - {"format_version"}:
            np.testing.assert_array_equal(new[{"sharpness": "inverse_temperature"}.get(key, key)], old[key])


def test_a_newer_recipe_leaves_old_files_alone(tmp_path, monkeypatch):
    newer = dataclasses.replace(FACE_1, geometry=face_geometry.FaceCrop("face-crop-wider", 2.5, 0))
    monkeypatch.setattr(model_file, "RELEASED_MODALITIES", (*RELEASED_MODALITIES, newer))
    monkeypatch.setitem(MODALITIES, "face", newer)
    cf.CosmeticClassifier().fit(*draw_faces(range(2), shots=1)).save(tmp_path / "new.npz")
    assert load_model(tmp_path / "new.npz").recipe.modality is newer
    assert max(map(crop_error, RELEASED)) < CROP_TOLERANCE
    monkeypatch.undo()
    with pytest.raises(ModelError, match=r"face-crop-wider.*upgrade"):
        load_model(tmp_path / "new.npz")


def test_released_aligner_weights_never_change():
    found = {
        path.stem: hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        for path in WEIGHTS_FOLDER.glob("*aligner*")
    }
    assert found == {"face-aligner-2": "8b22c9d5b2c8f1de", "face-aligner-1": "1c97cc5cfcb10165"}
