"""The bundled lens model, and the eyes that no model may judge. Its accuracy is measured elsewhere."""

import numpy as np
import pytest
from PIL import Image

import cosmofast as cf
from cosmofast._models.model_file import BUNDLED
from synthetic import eye_variants
from synthetic.eyes import draw_eye
from tests.models.test_format_versions import HERE


@pytest.fixture(scope="module")
def lens():
    return cf.Detector.load("lens")


@pytest.fixture(
    scope="module", params=["lens", HERE / "version1/iris-joint.npz", HERE / "version2/iris-paper.npz"]
)
def any_model(request):
    return cf.Detector.load(request.param)


def test_it_flags_a_print_and_passes_a_clear_lens(lens, eyes):
    assert [lens.detect(image).label for image, _ in eyes.values()] == ["none", "none", "textured"]
    assert (BUNDLED["lens"].stat().st_size < 2_000_000, "evaluation" in lens.model.licence) == (True, True)


def test_the_commands_use_it(cli, tmp_path, eyes, bare):
    Image.fromarray(bare).save(face := tmp_path / "face.png")
    Image.fromarray(eyes["textured"][0]).save(eye := tmp_path / "eye.png")
    assert cli("check", face, eye, "--json").records[0]["eyes"][0]["label"] == "textured"
    assert cli("detect", eye, "--modality", "iris", "--json").records[0]["label"] == "textured"


def test_a_stream_of_eyes_has_visits(lens):
    stream, ended = lens.stream(), []
    for kind in ("none", "textured"):
        image = draw_eye(np.random.default_rng(len(kind)), kind)[0]
        for frame in [np.roll(image, 2 * step, axis=1) for step in range(8)] + [0 * image] * 21:
            stream.update(frame)
            ended += filter(None, [stream.ended_visit])
    assert [(visit.label, visit.frames, visit.clean) for visit in ended] == [
        ("none", 8, True),
        ("textured", 8, False),
    ]


@pytest.mark.parametrize("side", range(4))
def test_an_iris_a_quarter_outside_the_frame_is_refused(any_model, eyes, side):
    image, eye = eyes["textured"]
    assert any_model.detect(eye_variants.cut_off(image, np.array(eye), side)).reason in (
        "cut_off",
        "not_found",
    )


def test_an_iris_between_nearly_closed_lids_is_refused(any_model, eyes):
    image, eye = eyes["textured"]
    v, u = (np.indices(image.shape) - np.reshape(eye.iris[1::-1], (2, 1, 1))) / eye.iris.r
    slit = np.where((v > -0.2 + 0.2 * u**2) & (v < 0.4 - 0.15 * u**2), image, np.uint8(190))
    assert any_model.detect(slit).reason in ("eyes_covered", "not_found")
    assert any_model.detect(slit, circles=eye).reason in ("eyes_covered", "bad_circles")


@pytest.mark.parametrize("factors", [(2, 2), (1, 0.7), (1, 1.4), (0.5, 0.5), (1.7, 1)])
@pytest.mark.parametrize("kind", ["none", "textured"])
def test_circles_that_match_no_edge_are_refused(any_model, eyes, kind, factors):
    image, eye = eyes[kind]
    assert any_model.detect(image, circles=eye).reason is None
    assert any_model.detect(image, circles=eye * np.c_[np.ones((2, 2)), factors]).reason == "bad_circles"


def test_a_photo_in_colour_is_refused_by_name(any_model, eyes):
    image, eye = eyes["none"]
    photo = eye_variants.coloured(image, np.array(eye), np.random.default_rng(0))[0]
    assert (
        any_model.detect(photo, "rgb").reason
        == any_model.stream("rgb").update(photo).reason
        == "needs_infrared"
    )
    assert any_model.detect(np.dstack([image] * 3), "rgb") == any_model.detect(image)


def test_a_turned_eye_is_refused(any_model, eyes):
    assert {any_model.detect(eye_variants.turned(image)).reason for image, _ in eyes.values()} == {
        "turned_away"
    }
