"""Find the pupil and the iris in a picture of one eye, and follow them in video."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from .._imaging.colour import has_colour
from .._types import Circle, Eye, Pixels
from .circles import (
    MAX_IRIS_TO_PUPIL,
    RING_REACH,
    Patch,
    core_tones,
    ends_in_padding,
    fit_inner_disc,
    fit_iris,
    fit_pupil,
    fit_smaller_iris,
    iris_doubt,
    pupil_doubt,
)
from .geometry import FAR
from .seeds import dark_discs

MIN_IRIS_RADIUS = 20.0  # pixels
MIN_IRIS_SHARE = 0.07  # the radius over the image's shorter side; in a tight crop of a face it is 0.05

MAX_DOUBT = 8.5  # where the odds are even
CLEAR_DOUBT = 3.0  # no part of a face comes this close to an eye
_SEEDS = 3
_EYE_DISTANCE = 10.5  # of a face, in iris radii

SeesFace: TypeAlias = Callable[[Pixels, float, float, float], bool]
"""Whether a picture has a face centred near x and y, with its eyes about this far apart."""


class _Pupil(NamedTuple):
    doubt: float
    circle: Circle


class _Reading(NamedTuple):
    doubt: float
    eye: Eye
    padded: bool = False  # its iris may be the edge of a mask


def find_eye(pixels: Pixels, sees_face: SeesFace) -> Eye | None:
    """Return the pupil and iris circles in a picture of one open eye, or None if it shows none."""
    if min(pixels.shape[:2]) < 2 * MIN_IRIS_RADIUS:
        return None
    readings = [reading for pupil in _pupils(pixels) if (reading := _read(pixels, pupil))]
    if not readings:
        return None
    best, *others = sorted(readings)
    for other in others:
        best = _reconcile(pixels, best, other)
    if best.doubt > CLEAR_DOUBT and _is_socket(pixels, best.eye, sees_face):
        return None
    return best.eye


def follow_iris(pixels: Pixels, eye: Eye) -> Eye | None:
    """Return where the previous frame's `eye` is now, or None if it has gone or closed.

    Only the pixels around it are read. The pupil may have moved by about half its radius.
    """
    (x, y, radius), iris_radius = map(float, eye.pupil), float(eye.iris.r)
    if min(pixels.shape[:2]) < 2 or not (abs(x) + abs(y) < FAR and 1 < radius < iris_radius < FAR):
        return None
    pupil = _pupil_near(pixels, Circle(x, y, radius))
    if pupil is None:
        return None
    patch = _iris_patch(pixels, pupil.circle, iris_radius)
    reading = _weigh(pixels, patch, pupil, fit_iris(patch, pupil.circle, iris_radius))
    return reading.eye if reading else None


def _pupils(pixels: Pixels) -> list[_Pupil]:
    """What may be the pupil. The best dark disc may be an iris or a lens's middle, so look inside it too."""
    guesses = dark_discs(pixels, _SEEDS)
    if guesses and (inner := fit_inner_disc(Patch(pixels, guesses[0], guesses[0].r), guesses[0])):
        guesses.append(inner)
    pupils: list[_Pupil] = []
    for pupil in sorted(filter(None, (_pupil_near(pixels, guess) for guess in guesses))):
        if all(math.dist(pupil.circle, other.circle) > 0.1 * pupil.circle.r for other in pupils):
            pupils.append(pupil)
    return pupils


def _pupil_near(pixels: Pixels, guess: Circle) -> _Pupil | None:
    patch = Patch(pixels, guess, 2.5 * guess.r)
    circle = fit_pupil(patch, guess)
    if circle is None or (doubt := pupil_doubt(patch, circle)) > MAX_DOUBT:
        return None
    return _Pupil(doubt, circle)


def _read(pixels: Pixels, pupil: _Pupil) -> _Reading | None:
    """Return the eye around a pupil, whatever the size of its iris."""
    patch = _iris_patch(pixels, pupil.circle, MAX_IRIS_TO_PUPIL * pupil.circle.r)
    iris = fit_iris(patch, pupil.circle)
    reading = _weigh(pixels, patch, pupil, iris)
    if iris is None or reading is None or not ends_in_padding(patch, iris):
        return reading
    smaller = fit_smaller_iris(patch, pupil.circle, 0.8 * iris.r)
    return _weigh(pixels, patch, pupil, smaller) or reading._replace(padded=True)


def _iris_patch(pixels: Pixels, pupil: Circle, iris_radius: float) -> Patch:
    return Patch(pixels, pupil, 1.1 * RING_REACH * iris_radius)


def _weigh(pixels: Pixels, patch: Patch, pupil: _Pupil, iris: Circle | None) -> _Reading | None:
    """Return the eye that these make, unless it is too small or too doubtful."""
    if iris is None or iris.r < max(MIN_IRIS_RADIUS, MIN_IRIS_SHARE * min(pixels.shape[:2])):
        return None
    if pupil.doubt > 2 and core_tones(patch, pupil.circle, iris).is_hole_in_glints:
        return None
    doubt = pupil.doubt + iris_doubt(patch, iris)
    return _Reading(doubt, Eye(pupil.circle, iris)) if doubt <= MAX_DOUBT else None


def _reconcile(pixels: Pixels, best: _Reading, other: _Reading) -> _Reading:
    """Choose between two readings when one's pupil lies inside the other's; otherwise keep the best."""
    inner, outer = sorted((best, other), key=lambda reading: reading.eye.pupil.r)
    small, large = inner.eye.pupil, outer.eye.pupil
    if math.dist(small[:2], large[:2]) + small.r > 0.95 * large.r or small.r > 0.85 * large.r:
        return best
    tones = core_tones(Patch(pixels, large, 1.3 * large.r), small, large)
    if tones.darkness < 0.15 or (tones.is_hole_in_glints and inner.doubt > outer.doubt):
        return outer
    if outer.padded:
        return inner
    if outer.doubt > CLEAR_DOUBT:
        return min(inner, outer)
    return _Reading(outer.doubt, Eye(small, outer.eye.iris))  # the outer "pupil" is the middle of a lens


def _is_socket(pixels: Pixels, eye: Eye, sees_face: SeesFace) -> bool:
    """In a portrait a whole iris can pass for a pupil, and the eye's socket for an iris."""
    disc = eye.pupil
    if has_colour(pixels) and iris_doubt(_iris_patch(pixels, disc, eye.iris.r), eye.iris) > CLEAR_DOUBT:
        return True  # in visible light a true iris's edge is never faint
    distance = _EYE_DISTANCE * disc.r
    return any(
        sees_face(pixels, disc.x + side * distance / 2, disc.y + distance / 2, distance)
        for side in (-1, 1)
        if 0 < disc.x + 0.8 * side * distance < pixels.shape[1]
    )
