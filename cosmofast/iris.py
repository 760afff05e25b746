"""Find the pupil and the iris in a picture of one eye, follow them in video, and cut the canonical crop."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from . import alignment
from .images import ImageSource, Pixels, as_pixels, has_colour
from .iris_circles import (
    MAX_IRIS_TO_PUPIL,
    RING_REACH,
    Circle,
    Window,
    core_tones,
    ends_in_padding,
    fit_inner_disc,
    fit_iris,
    fit_pupil,
    fit_smaller_iris,
    iris_doubt,
    pupil_doubt,
)
from .iris_seeds import dark_discs

__all__ = ["Circle", "Eye", "crop_to_image", "cut_iris", "follow_iris", "iris_box", "locate_iris"]

CROP_REACH = 1.4  # half the crop's side, in iris radii: a soft lens ends near 1.2, and slides by 0.15
MIN_IRIS_RADIUS = 20.0  # pixels
MIN_IRIS_SHARE = 0.07  # the radius over the image's shorter side; in a tight crop of a face it is 0.05

MAX_DOUBT = 8.5  # where the odds are even
CLEAR_DOUBT = 3.0  # no part of a face comes this close to an eye
_SEEDS = 3
_EYE_DISTANCE = 10.5  # of a face, in iris radii
_FAR = 1e6  # pixels; circles beyond this show nothing more, and would overflow OpenCV's coordinates


class Eye(NamedTuple):
    """The two edges of an iris, in image pixels."""

    pupil: Circle
    iris: Circle


class _Pupil(NamedTuple):
    doubt: float
    circle: Circle


class _Reading(NamedTuple):
    doubt: float
    eye: Eye
    padded: bool = False  # its iris may be the edge of a mask


def locate_iris(image: ImageSource, channel_order: str | None = None) -> Eye | None:
    """Return the pupil and iris circles in a picture of one open eye, or None if it shows none.

    Parameters
    ----------
    image : path, Pillow image or array
        Near-infrared or colour, roughly upright. The iris's radius must be at least 20 pixels and 7% of
        the shorter side.
    channel_order : {"rgb", "bgr", None}
        Accepted for symmetry with `Detector.detect`; the answer is the same for both orders.

    Examples
    --------
    >>> locate_iris(np.zeros((480, 640), np.uint8)) is None
    True
    """
    pixels = as_pixels(image, "rgb" if channel_order in (None, "bgr") else channel_order)
    if min(pixels.shape[:2]) < 2 * MIN_IRIS_RADIUS:
        return None
    readings = [reading for pupil in _pupils(pixels) if (reading := _read(pixels, pupil))]
    if not readings:
        return None
    best, *others = sorted(readings)
    for other in others:
        best = _reconcile(pixels, best, other)
    if best.doubt > CLEAR_DOUBT and _is_socket(pixels, best.eye):
        return None
    return best.eye


def follow_iris(pixels: Pixels, eye: Eye) -> Eye | None:
    """Return where the previous frame's `eye` is now, or None if it has gone or closed.

    Only the pixels around it are read. The pupil may have moved by about half its radius.
    """
    (x, y, radius), iris_radius = map(float, eye.pupil), float(eye.iris.r)
    if min(pixels.shape[:2]) < 2 or not (abs(x) + abs(y) < _FAR and 1 < radius < iris_radius < _FAR):
        return None
    pupil = _pupil_near(pixels, Circle(x, y, radius))
    if pupil is None:
        return None
    window = _iris_window(pixels, pupil.circle, iris_radius)
    reading = _weigh(pixels, window, pupil, fit_iris(window, pupil.circle, iris_radius))
    return reading.eye if reading else None


def _pupils(pixels: Pixels) -> list[_Pupil]:
    """What may be the pupil. The best dark disc may be an iris or a lens's middle, so look inside it too."""
    guesses = dark_discs(pixels, _SEEDS)
    if guesses and (inner := fit_inner_disc(Window(pixels, guesses[0], guesses[0].r), guesses[0])):
        guesses.append(inner)
    pupils: list[_Pupil] = []
    for pupil in sorted(filter(None, (_pupil_near(pixels, guess) for guess in guesses))):
        if all(math.dist(pupil.circle, other.circle) > 0.1 * pupil.circle.r for other in pupils):
            pupils.append(pupil)
    return pupils


def _pupil_near(pixels: Pixels, guess: Circle) -> _Pupil | None:
    window = Window(pixels, guess, 2.5 * guess.r)
    circle = fit_pupil(window, guess)
    if circle is None or (doubt := pupil_doubt(window, circle)) > MAX_DOUBT:
        return None
    return _Pupil(doubt, circle)


def _read(pixels: Pixels, pupil: _Pupil) -> _Reading | None:
    """Return the eye around a pupil, whatever the size of its iris."""
    window = _iris_window(pixels, pupil.circle, MAX_IRIS_TO_PUPIL * pupil.circle.r)
    iris = fit_iris(window, pupil.circle)
    reading = _weigh(pixels, window, pupil, iris)
    if iris is None or reading is None or not ends_in_padding(window, iris):
        return reading
    smaller = fit_smaller_iris(window, pupil.circle, 0.8 * iris.r)
    return _weigh(pixels, window, pupil, smaller) or reading._replace(padded=True)


def _iris_window(pixels: Pixels, pupil: Circle, iris_radius: float) -> Window:
    return Window(pixels, pupil, 1.1 * RING_REACH * iris_radius)


def _weigh(pixels: Pixels, window: Window, pupil: _Pupil, iris: Circle | None) -> _Reading | None:
    """Return the eye that these make, unless it is too small or too doubtful."""
    if iris is None or iris.r < max(MIN_IRIS_RADIUS, MIN_IRIS_SHARE * min(pixels.shape[:2])):
        return None
    if pupil.doubt > 2 and core_tones(window, pupil.circle, iris).is_hole_in_glints:
        return None
    doubt = pupil.doubt + iris_doubt(window, iris)
    return _Reading(doubt, Eye(pupil.circle, iris)) if doubt <= MAX_DOUBT else None


def _reconcile(pixels: Pixels, best: _Reading, other: _Reading) -> _Reading:
    """Choose between two readings when one's pupil lies inside the other's; otherwise keep the best."""
    inner, outer = sorted((best, other), key=lambda reading: reading.eye.pupil.r)
    small, large = inner.eye.pupil, outer.eye.pupil
    if math.dist(small[:2], large[:2]) + small.r > 0.95 * large.r or small.r > 0.85 * large.r:
        return best
    tones = core_tones(Window(pixels, large, 1.3 * large.r), small, large)
    if tones.darkness < 0.15 or (tones.is_hole_in_glints and inner.doubt > outer.doubt):
        return outer
    if outer.padded:
        return inner
    if outer.doubt > CLEAR_DOUBT:
        return min(inner, outer)
    return _Reading(outer.doubt, Eye(small, outer.eye.iris))  # the outer "pupil" is the middle of a lens


def _is_socket(pixels: Pixels, eye: Eye) -> bool:
    """In a portrait a whole iris can pass for a pupil, and the eye's socket for an iris."""
    disc = eye.pupil
    if has_colour(pixels) and iris_doubt(_iris_window(pixels, disc, eye.iris.r), eye.iris) > CLEAR_DOUBT:
        return True  # in visible light a true iris's edge is never faint
    distance = _EYE_DISTANCE * disc.r
    for side in (-1, 1):
        if 0 < disc.x + 0.8 * side * distance < pixels.shape[1]:
            guess = alignment.place_face(disc.x + side * distance / 2, disc.y + distance / 2, distance)
            if alignment.align_guess(pixels, guess)[1] >= alignment.MIN_CONFIDENCE:
                return True
    return False


def crop_to_image(eye: Eye, size: int) -> NDArray[np.float64]:
    """Return the (2, 3) affine map from the pixels of `cut_iris` to those of the image."""
    x, y, radius = (min(max(float(value), -_FAR), _FAR) for value in eye.iris)
    step = 2 * CROP_REACH * abs(radius) / size
    corner = step * (size - 1) / 2
    return np.array([[step, 0, x - corner], [0, step, y - corner]])


def cut_iris(pixels: Pixels, eye: Eye, size: int) -> Pixels:
    """Return the canonical `size` x `size` crop: the iris in the middle, and a margin of sclera."""
    (side, _, x), (_, _, y) = crop_to_image(eye, 1).tolist()
    step = side / size
    region = alignment.Region(pixels, x, y, side / 2, 0.7 * step, grey=False)
    if step <= 1:
        return region.sample(crop_to_image(eye, size), size)
    doubled = region.sample(crop_to_image(eye, 2 * size), 2 * size)
    return cv2.resize(doubled, (size, size), interpolation=cv2.INTER_AREA)


def iris_box(eye: Eye, image_shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    """Return the box (x, y, width, height) around the iris, clipped to the image."""
    x, y, radius = eye.iris
    reach = (-math.fabs(radius), math.fabs(radius))
    left, right = (round(min(max(float(x) + side, 0), image_shape[1])) for side in reach)
    top, bottom = (round(min(max(float(y) + side, 0), image_shape[0])) for side in reach)
    return left, top, right - left, bottom - top
