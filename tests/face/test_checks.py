import cv2
import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_allclose

import cosmofast as cf
from cosmofast._ext.build import kernels
from cosmofast._imaging.colour import to_grey
from synthetic.faces import PORTRAIT, draw_faces, in_frame
from tests.face import reference
from tests.face.test_kernels import picture


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("planes", [1, 3])
def test_what_the_checks_read(seed, planes):
    crop = np.atleast_3d(picture(seed, (96, 96, planes)))
    values = np.frombuffer(kernels.check_face(crop, None), np.float32)
    assert_allclose(values, reference.check_inputs(crop), atol=2e-3)


def with_hand(face):
    skin, face = np.median(face[85:100, 60:110], axis=(0, 1)), face.copy()
    for finger, y in enumerate(range(104, 145, 11)):
        cv2.line(face, (55 + 2 * finger, y), (169, y + 22), (0.7 * skin).tolist(), 13, cv2.LINE_AA)
        cv2.line(face, (55 + 2 * finger, y), (169, y + 22), skin.tolist(), 9, cv2.LINE_AA)
    return face


def with_glasses(face, tint):
    face = face.copy()
    for x in (62, 108):
        if tint:
            cv2.ellipse(face, (x, 73), (20, 15), 3, 0, 360, tint, cv2.FILLED, cv2.LINE_AA)
        cv2.ellipse(face, (x, 73), (20, 15), 3, 0, 360, (30, 25, 25), 2, cv2.LINE_AA)
    return face


@pytest.fixture(scope="module", params=["bundled", "joint", "paper", "grey"])
def any_detector(request, classifiers):
    if request.param == "grey":
        crops, *rest = draw_faces(range(3), shots=1)
        return cf.Detector(cf.CosmeticClassifier().fit(list(map(to_grey, crops)), *rest).model_)
    return (
        cf.Detector.load() if request.param == "bundled" else cf.Detector(classifiers[request.param].model_)
    )


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (with_hand(PORTRAIT), "mouth_covered"),
        (PORTRAIT, None),
        (in_frame(with_glasses(PORTRAIT, (50, 35, 30))), "eyes_covered"),
        (in_frame(with_glasses(PORTRAIT, (90, 150, 200))), "eyes_covered"),
        (in_frame(PORTRAIT)[:245], "cut_off"),
        (in_frame(PORTRAIT)[:, 308:], "cut_off"),
        (in_frame(with_glasses(PORTRAIT, None)), None),
        (in_frame((PORTRAIT * (0.45, 0.36, 0.32)).astype(np.uint8)), None),
    ],
    ids=[
        "hand",
        "a wide smile",
        "dark lenses",
        "mirrors",
        "no mouth",
        "one eye",
        "clear glasses",
        "dark skin",
    ],
)
def test_every_face_model_has_the_checks(any_detector, frame, reason):
    frame = frame if any_detector.model.planes == 3 else to_grey(frame)
    assert any_detector.detect(frame, "rgb").reason == reason


@pytest.mark.parametrize("side", [120, 170, 260])
def test_a_head_is_not_taken_for_a_larger_covered_face(side):
    head = skimage.data.astronaut()[: side + 40, 225 - side // 2 : 225 + side // 2]
    result = cf.Detector.load().detect(np.ascontiguousarray(head), "rgb")
    assert (result.reason, result.count) == (None, 1)
