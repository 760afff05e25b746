import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

from benchmarks.iris_accuracy import TOLERANCE, error
from cosmofast._detection.irises import locate_iris
from cosmofast._imaging.frames import Frame
from cosmofast._imaging.resampling import box_around
from cosmofast._iris.geometry import CROP_REACH, crop_to_image, cut_iris
from cosmofast._iris.locator import follow_iris
from cosmofast._types import Circle, Eye
from synthetic import eye_variants
from synthetic.eyes import LENSES, draw_eye

IMAGE, _CIRCLES = draw_eye(np.random.default_rng(0), shape=(280, 320), radius=95)
EYE = Eye(*map(Circle._make, _CIRCLES))


@pytest.mark.parametrize("lens", LENSES)
@pytest.mark.parametrize(("shape", "radius"), [((280, 320), 110), ((480, 640), 45), ((90, 120), 26)])
def test_locates_irises_of_any_size(lens, shape, radius):
    image, eye = draw_eye(np.random.default_rng(radius), lens, shape, radius=radius)
    assert error(locate_iris(image), eye) < TOLERANCE


@pytest.mark.parametrize("variant", eye_variants.VARIANTS)
def test_locates_under_other_conditions(variant):
    image, circles = eye_variants.VARIANTS[variant](IMAGE, np.array(EYE), np.random.default_rng(0))
    assert error(locate_iris(image), circles) < TOLERANCE


def test_a_ring_of_glints_is_not_the_pupils_edge():
    image, (x, y, radius) = IMAGE.copy(), EYE.pupil
    for lamp in 0.5 * radius * np.exp(2j * np.pi * np.arange(8) / 8):
        cv2.circle(image, (round(x + lamp.real), round(y + lamp.imag)), 4, 255, -1)
    assert error(locate_iris(cv2.GaussianBlur(image, (0, 0), 2)), EYE) < TOLERANCE


def test_a_very_narrow_pupil_is_found():
    image, circles = eye_variants.other_pupil(IMAGE, np.array(EYE), np.random.default_rng(0), 0.15)
    assert error(locate_iris(image), circles) < 0.05


def test_a_pupil_lit_by_a_ring_of_lamps_is_found_by_its_lack_of_colour():
    photo = np.full((400, 500, 3), (235, 200, 185), np.uint8)
    for radius, colour in (
        (170, (95, 45, 15)),
        (45, (95, 92, 90)),
        (16, (255, 255, 255)),
        (10, (95, 92, 90)),
    ):
        cv2.circle(photo, (250, 200), radius, colour, cv2.FILLED, cv2.LINE_AA)
    assert error(locate_iris(cv2.GaussianBlur(photo, (0, 0), 1.5)), [(250, 200, 45), (250, 200, 170)]) < 0.03


def test_every_kind_of_image_gives_the_same_circles(tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "eye.png")
    deep, colour = IMAGE.astype(np.uint16) * 257, np.dstack([IMAGE] * 3)
    sources = (
        tmp_path / "eye.png",
        Image.fromarray(IMAGE),
        colour,
        deep,
        IMAGE / 255,
        np.asfortranarray(IMAGE),
    )
    assert {locate_iris(source) for source in sources} == {locate_iris(IMAGE)}


def test_the_channel_order_does_not_matter():
    colour = (IMAGE[..., None] * (1, 0.7, 0.5)).astype(np.uint8)
    assert locate_iris(colour, "rgb") == locate_iris(colour[..., ::-1], "bgr") == locate_iris(IMAGE)


NO_EYES = {
    "blank": lambda rng: np.full((480, 640), 128, np.uint8),
    "noise": lambda rng: rng.integers(0, 256, (480, 640), np.uint8),
    "clouds": lambda rng: cv2.resize(rng.integers(0, 256, (12, 16), np.uint8), (640, 480)),
    "closed": lambda rng: draw_eye(rng, opening=-1)[0],
    "pupil hidden": lambda rng: eye_variants.closed(IMAGE, np.array(EYE), rng),
    "dark disc": lambda rng: cv2.circle(np.full((300, 400), 170, np.uint8), (200, 150), 40, 10, -1),
    "face": lambda rng: skimage.data.astronaut()[50:190, 160:290],
    "portrait": lambda rng: skimage.data.astronaut(),
    "coins": lambda rng: skimage.data.coins(),
    "cup": lambda rng: skimage.data.coffee(),
    "one pixel": lambda rng: np.zeros((1, 1), np.uint8),
    "strip": lambda rng: rng.integers(0, 256, (40, 9000), np.uint8),
}


@pytest.mark.parametrize("name", NO_EYES)
def test_no_open_eye_gives_none(name):
    assert locate_iris(NO_EYES[name](np.random.default_rng(0))) is None


def test_follows_a_moving_eye_until_it_closes():
    eye = locate_iris(IMAGE)
    for step in range(1, 5):
        eye = follow_iris(Frame(np.roll(IMAGE, 7 * step, axis=1)), eye)
        assert error(eye, np.add(EYE, (7 * step, 0, 0))) < 0.05
    assert (
        follow_iris(Frame(eye_variants.closed(IMAGE, np.array(EYE), np.random.default_rng(0))), EYE) is None
    )


@pytest.mark.parametrize("pupil", [(np.nan, 9, 9), (1e12, 9, 9), (-900, -900, 30), (50, 50, 0)])
def test_following_a_wild_guess_gives_none(pupil):
    assert follow_iris(Frame(IMAGE), Eye(Circle(*pupil), EYE.iris)) is None


@pytest.mark.parametrize("size", [30, 60, 240])
def test_the_crop_is_centred_and_maps_back(size):
    eye = Eye(Circle(200, 150, 30), Circle(200, 150, 80))
    crop = cut_iris(Frame(cv2.circle(np.zeros((300, 400), np.uint8), (200, 150), 80, 255, -1)), eye, size)
    moments = cv2.moments(crop)
    centre = np.array([moments["m10"], moments["m01"], moments["m00"]]) / moments["m00"]
    np.testing.assert_allclose(np.reshape(crop_to_image(eye, size), (2, 3)) @ centre, (200, 150), atol=0.2)
    assert crop.mean() / 255 == pytest.approx(np.pi / (2 * CROP_REACH) ** 2, rel=0.02)


def test_an_iris_over_the_border_is_cut_and_its_box_clipped():
    eye = Eye(Circle(10, 270, 20), Circle(10, 270, 50))
    assert cut_iris(Frame(np.dstack([IMAGE] * 3)), eye, 60).shape == (60, 60, 3)
    assert box_around(*eye.iris, IMAGE.shape) == (0, 220, 60, 60)
