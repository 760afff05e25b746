"""Find the pupil and the iris in a picture of one eye, and follow them in video.

`_ext/iris_locator.pxi` does the work, and weighs each eye by a doubt: about the log-odds against it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeAlias

from .._ext.build import kernels
from .._imaging.frames import Frame
from .._types import Circle, Eye
from . import circles
from .geometry import FAR

MIN_IRIS_RADIUS = 20.0  # pixels
MIN_IRIS_SHARE = 0.07  # the radius over the image's shorter side; in a tight crop of a face it is 0.05

CLEAR_DOUBT = 3.0  # no part of a face comes this close to an eye
MAX_DOUBT = 8.5  # where the odds are even
LAST_DOUBT = 11.0  # for a clear pupil in a grey picture that shows no better eye
MAX_COLOUR_DOUBT = 5.0  # of the iris alone, whose edge is never faint in visible light
_EYE_DISTANCE = 10.5  # of a face, in iris radii

SeesFace: TypeAlias = Callable[[Frame, float, float, float], bool]
"""Whether a picture has a face centred near x and y, with its eyes about this far apart."""


@functools.cache
def eye_locator() -> kernels.EyeLocator:
    limits = {"min_radius": MIN_IRIS_RADIUS, "min_share": MIN_IRIS_SHARE}
    limits |= {"clear_doubt": CLEAR_DOUBT, "max_doubt": MAX_DOUBT, "last_doubt": LAST_DOUBT}
    return kernels.EyeLocator(*circles.searches(), circles.witnesses(), limits)


def find_eye(frame: Frame, sees_face: SeesFace) -> Eye | None:
    """Return the pupil and iris circles in a picture of one open eye, or None if it shows none."""
    if min(frame.shape) < 2 * MIN_IRIS_RADIUS or not (found := eye_locator().find(frame.native)):
        return None
    doubt, iris_doubt, has_colour, pupil, iris = found
    eye = Eye(Circle._make(pupil), Circle._make(iris))
    if doubt > CLEAR_DOUBT and (
        (has_colour and iris_doubt > MAX_COLOUR_DOUBT) or _is_socket(frame, eye, sees_face)
    ):
        return None
    return eye


def follow_iris(frame: Frame, eye: Eye) -> Eye | None:
    """Return where the previous frame's `eye` is now, or None if it has gone or closed.

    The pupil may have moved by about half its radius.
    """
    if not (abs(eye.pupil.x) + abs(eye.pupil.y) < FAR and 1 < eye.pupil.r < eye.iris.r < FAR):
        return None
    found = eye_locator().follow(frame.native, eye.pupil, eye.iris.r)
    return Eye(*map(Circle._make, found[3:])) if found else None


def _is_socket(frame: Frame, eye: Eye, sees_face: SeesFace) -> bool:
    """In a portrait a whole iris can pass for a pupil, and the eye's socket for an iris."""
    disc = eye.pupil
    distance = _EYE_DISTANCE * disc.r
    return any(
        sees_face(frame, disc.x + side * distance / 2, disc.y + distance / 2, distance)
        for side in (-1, 1)
        if 0 < disc.x + 0.8 * side * distance < frame.shape[1]
    )
