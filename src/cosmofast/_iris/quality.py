"""Whether an eye can be judged: how much of it shows and how well, and any circles given for it."""

import math
from typing import NamedTuple

import numpy as np

from .._ext.build import kernels
from .._imaging.colour import to_grey
from .._imaging.frames import Frame
from .._types import Circle, Circles, Eye, Pixels
from ..errors import Reason, Refusal
from .geometry import unwrap
from .locator import CLEAR_DOUBT, MAX_DOUBT, eye_locator

MAX_BLUR = 0.035  # beyond it a print's texture is gone, and a lens would pass for a bare eye
MIN_ROUNDNESS = 0.77  # that of a pupil turned by 40 degrees
MIN_FRAMED, MIN_SHOWN = 0.8, 0.3
MIN_PUPIL_CONTRAST = 0.1
MAX_MISS = 0.17  # of a given iris from the edge that the locator finds, in that edge's radii

_AROUND = np.exp(1j * np.linspace(-0.3, np.pi + 0.3, 16)).astype(np.complex64).view(np.float32).reshape(-1, 2)
_PUPIL_RINGS = np.array([0.15, 0.3, 0.78, 1.25], np.float32)


class Sight(NamedTuple):
    """What a crop shows. Lengths are in iris radii."""

    blur: float  # about a Gaussian's sigma; sharp is 0.01
    roundness: float  # the pupil's shorter axis over its longer
    framed: float  # the share of the outer iris that lies in the picture
    shown: float  # and also between the lids
    upper_lid: tuple[float, float, float]  # y = height + tilt x + bend x x, from the iris's centre
    lower_lid: tuple[float, float, float]


def sight_of(
    crop: Pixels, pupil: tuple[float, ...] = (0, 0, 0.4), bounds: tuple[float, ...] = (-2, -2, 2, 2)
) -> Sight:
    """The pupil and the picture's left, top, right and bottom are in iris radii from the crop's middle."""
    return Sight(*kernels.inspect_eye(np.ascontiguousarray(to_grey(crop)), pupil, bounds))


def fault_of(crop: Pixels, eye: Eye, image_shape: tuple[int, ...]) -> Refusal | None:
    (x, y, radius), (height, width) = eye.iris, image_shape[:2]
    pupil = (eye.pupil.x - x) / radius, (eye.pupil.y - y) / radius, eye.pupil.r / radius
    sight = sight_of(crop, pupil, (-x / radius, -y / radius, (width - x) / radius, (height - y) / radius))
    if sight.framed < MIN_FRAMED:
        return Refusal(Reason.CUT_OFF, "too much of the iris lies outside the picture")
    if sight.blur > MAX_BLUR:  # a print fades long before the eye as a whole looks blurred
        return Refusal(Reason.BLURRED, "the iris is too blurred")
    if sight.shown < MIN_SHOWN:
        return Refusal(Reason.EYES_COVERED, "the lids hide too much of the iris")
    if sight.roundness < MIN_ROUNDNESS:
        return Refusal(Reason.TURNED_AWAY, "the eye is turned too far from the camera")
    return None


def checked_eye(circles: Circles, frame: Frame) -> Eye:
    try:
        pupil, outer = (Circle(*map(float, circle)) for circle in circles)
    except (TypeError, ValueError):
        raise ValueError(f"circles must be (pupil, iris), each (x, y, r), not {circles!r}") from None
    height, width = frame.shape
    if not (
        0 <= outer.x < width
        and 0 <= outer.y < height
        and outer.r <= max(height, width)
        and min(height, width) > 1
    ):
        raise Refusal(
            Reason.BAD_CIRCLES, f"the given iris {tuple(outer)} lies outside the {width} x {height} image"
        )
    if not (0 < pupil.r < outer.r and np.hypot(pupil.x - outer.x, pupil.y - outer.y) < outer.r):
        raise Refusal(
            Reason.BAD_CIRCLES, f"the given pupil {tuple(pupil)} does not lie inside the iris {tuple(outer)}"
        )
    if not _shows_pupil(frame.pixels, pupil):
        raise Refusal(Reason.BAD_CIRCLES, "the given circles show no pupil; each is (x, y, radius)")
    if not _follows_edge(frame, pupil, outer):
        raise Refusal(Reason.BAD_CIRCLES, "the given iris does not follow the iris's edge")
    return Eye(pupil, outer)


def _shows_pupil(pixels: Pixels, pupil: Circle) -> bool:
    """In some plane it is of one tone, glints aside, and darker or lighter than the ring around it."""
    for plane in [pixels] if pixels.ndim == 2 else [to_grey(pixels), np.ptp(pixels, axis=2)]:
        rings = np.sort(unwrap(plane, pupil, _AROUND, _PUPIL_RINGS), axis=0)
        core, rim, outside = rings[3, :2].min(), rings[3, 2], rings[8, 3]
        if abs(outside - rim) > MIN_PUPIL_CONTRAST * outside and rim - core < 0.8 * abs(outside - rim):
            return True
    return False


def _follows_edge(frame: Frame, pupil: Circle, iris: Circle) -> bool:
    """The locator's own, or a clear one that is no smaller: a print has edges inside the iris too."""
    found = eye_locator().weigh(frame.native, pupil, iris)
    if found is None:
        return False
    doubt, own_doubt, _, _, (x, y, radius) = found
    if math.isfinite(doubt) and max(math.dist((x, y), iris[:2]), abs(radius - iris.r)) < MAX_MISS * radius:
        return True
    return own_doubt < (MAX_DOUBT if doubt > MAX_DOUBT else CLEAR_DOUBT if iris.r > radius else -1)
