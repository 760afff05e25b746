"""Real bare eyes, altered for the lens model: other irises, lenses, lids and sensors.

Every eye is first cut to one scale, with the iris in the middle. Lengths are in iris radii.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.frames import Frame
from cosmofast._imaging.resampling import sample_crop
from cosmofast._iris.geometry import CROP_SIZE, cut_iris
from cosmofast._iris.quality import sight_of
from cosmofast._iris.rays import tones
from cosmofast._types import Array, Circle, Eye, Floats, Pixels
from training.lens_prints import PRINT_RADIUS, SIDE, Ink, polar_noise

WIDTH, RADIUS = 300, 90
_MIDDLE = (WIDTH - 1) / 2
_Y, _X = (np.indices((WIDTH, WIDTH), np.float32) - _MIDDLE) / np.float32(RADIUS)
_RADII, _TURNS = np.hypot(_X, _Y), np.arctan2(_Y, _X) / np.float32(2 * np.pi) + np.float32(0.5)
_NOISE = np.random.default_rng(0).standard_normal((4 * WIDTH, 4 * WIDTH), np.float32)


class View(NamedTuple):
    image: Pixels
    pupil: Circle  # in iris radii from the middle
    lids: tuple[tuple[float, float, float], ...]
    blur: float  # of its sensor, in this image's pixels
    black: float  # the pupil's level
    iris: float


def view_of(image: Pixels, eye: Eye) -> View:
    (x, y, radius), frame = eye.iris, Frame(to_grey(image))
    step, crop = radius / RADIUS, cut_iris(frame, eye, CROP_SIZE)
    wide = sample_crop(frame, (step, 0, x - step * _MIDDLE, 0, step, y - step * _MIDDLE), step, WIDTH)
    pupil, sight = Circle(*(np.subtract(eye.pupil, (x, y, 0)) / radius).tolist()), sight_of(crop)
    blur = max(0.6 * sight.blur * RADIUS, 0.5 / step)
    return View(wide, pupil, (sight.upper_lid, sight.lower_lid), blur, *tones(crop)[:2])


def _blurred(image: Array, sigma: float) -> Floats:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def _noise(rng: Generator, shape: tuple[int, ...] = (WIDTH, WIDTH)) -> Floats:
    y, x = rng.integers(len(_NOISE) - max(shape), size=2)
    return _NOISE[y : y + shape[0], x : x + shape[1]]


def _ramp(values: Array, width: float) -> Floats:
    return np.clip(values * np.float32(1 / width) + np.float32(0.5), 0, 1)


def _from_pupil(view: View) -> Floats:
    return cv2.magnitude(_X - np.float32(view.pupil.x), _Y - np.float32(view.pupil.y))


def _opening(view: View) -> Floats:
    upper, lower = (np.polyval(lid[::-1], _X[0]).astype(np.float32) for lid in view.lids)
    return _ramp(np.minimum(_Y - upper - 0.04, lower - _Y), 0.05)


def with_other_pupil(view: View, rng: Generator) -> View:
    (x, y, old), new = view.pupil, rng.uniform(0.2, 0.7)
    distances = _from_pupil(view) + np.float32(1e-3)
    stretch = np.interp(distances, [0, new, 0.9, 9], [0, min(old, 0.7), 0.9, 9]) / distances
    columns, rows = (
        np.float32(_MIDDLE + RADIUS * (at + (grid - at) * stretch)) for at, grid in ((x, _X), (y, _Y))
    )
    return view._replace(
        image=cv2.remap(view.image, columns, rows, cv2.INTER_LINEAR), pupil=Circle(x, y, new)
    )


def iris_pattern(image: Pixels, eye: Eye) -> Floats:
    """(radii, angles): the logarithm of a whole iris's fine pattern, in its red channel."""
    shares, turns = np.linspace(0.03, 0.97, 64)[:, None], np.exp(2j * np.pi * np.arange(512) / 512)
    inner, outer = (complex(*circle[:2]) + circle.r * turns for circle in eye)
    places = (inner + shares * (outer - inner)).astype(np.complex64)
    red = _blurred(image[..., 0].astype(np.float32), eye.iris.r / 250)
    logs = np.log(cv2.remap(red, places.real.copy(), places.imag.copy(), cv2.INTER_LINEAR) + 10)
    return np.clip(logs - _blurred(logs, 7), -0.3, 0.3)


def with_other_iris(levels: Floats, view: View, patterns: Sequence[Floats], rng: Generator) -> Floats:
    """A light, speckled iris has crypts and fibres, which fade before its edge."""
    inside = _ramp(_from_pupil(view) - view.pupil.r - 0.04, 0.06) * _opening(view)
    zone = inside * _ramp(rng.uniform(0.72, 0.92) - _RADII, rng.uniform(0.15, 0.4))
    if (kind := rng.random()) < 0.3:  # its own pattern, stronger
        pattern = rng.uniform(0.5, 2) * (_blurred(levels, 0.7) - _blurred(levels, 5)).clip(-0.25, 0.25)
    elif kind < 0.65:
        rows = (_RADII - view.pupil.r) * np.float32(63 / (1 - view.pupil.r))
        own = patterns[rng.integers(len(patterns))]
        pattern = cv2.remap(
            own, (_TURNS + np.float32(rng.random())) * 512, rows, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP
        )
        pattern, zone = pattern * rng.uniform(0.6, 2), inside * _ramp(0.93 - _RADII, 0.1)
    else:
        crypts = polar_noise(
            _TURNS, _RADII, int(rng.integers(40, 90)), rng.uniform(5, 12), rng
        ) - rng.uniform(0.5, 1.5)
        fibres = polar_noise(_TURNS, _RADII, int(rng.integers(150, 330)), rng.uniform(3, 9), rng)
        pattern = rng.uniform(0, 0.08) * fibres - rng.uniform(0, 0.35) * _ramp(crypts, rng.uniform(0.5, 1.5))
    return levels * (1 + zone * _blurred(pattern, 0.6 * view.blur))


def with_other_tones(levels: Floats, view: View, rng: Generator) -> Floats:
    """A lighter or much darker iris, whose edge may be crisp or a dark ring: tones alone make no print."""
    x, y = rng.normal(0, 0.025, 2).astype(np.float32)
    radii = cv2.magnitude(_X - x, _Y - y) * np.float32(rng.uniform(0.95, 1.03))
    radii += polar_noise(_TURNS, _RADII, int(rng.integers(5, 16)), 0.5, rng) * np.float32(
        rng.uniform(0, 0.025)
    )
    iris = _ramp(1 - radii, rng.uniform(0.04, 0.2)) * rng.uniform(-0.7, 0.3)
    ring = (
        np.exp(-np.square((radii - 0.95) / rng.uniform(0.05, 0.12)))
        * rng.uniform(0, 0.35)
        * (rng.random() < 0.5)
    )
    if rng.random() < 0.4:  # skin and sclera far lighter than the iris, which the exposure then follows
        levels = levels + rng.uniform(0.5, 4) * np.maximum(levels - 1.08, 0) * _ramp(radii - 0.9, 0.1)
    return levels * (1 + iris * _opening(view)) * (1 - ring * _opening(view))


def with_clear_lens(levels: Floats, view: View, rng: Generator) -> Floats:
    """The rim of a soft lens, or of a small rigid one."""
    radius = rng.uniform(1.08, 1.3) if rng.random() < 0.8 else rng.uniform(0.72, 0.9)
    x, y = rng.normal(0, 0.05, 2).astype(np.float32)
    across = (cv2.magnitude(_X - x, _Y - y) - radius) * (RADIUS / (view.blur + rng.uniform(0.3, 1.2)))
    line = np.exp(-np.square(across.clip(-8, 8))) * (rng.uniform(-0.3, 0.1) + rng.normal(0, 0.12) * across)
    return levels * (1 + line * _opening(view))


def with_print(levels: Floats, view: View, inks: Sequence[Ink], rng: Generator) -> Floats:
    """The lens sits off centre, and ignores the pupil."""
    zoom = RADIUS * rng.uniform(0.93, 1.14) / PRINT_RADIUS
    warp = cv2.getRotationMatrix2D(((SIDE - 1) / 2,) * 2, rng.uniform(0, 360), 2 * zoom)
    warp[:, 2] += WIDTH - SIDE / 2 + 2 * RADIUS * rng.normal(0, 0.035, 2)
    smooth = _blurred(levels, 1.2)
    # Lashes and glints lie before the lens, and so does whatever skin the lids' fit has missed.
    clear = _opening(view) * _ramp(np.where(_RADII < 0.88, 1.9, 9) - smooth, 0.4)
    lit = np.where(_from_pupil(view) < view.pupil.r + 0.03, 1, np.minimum(smooth / 0.7, 1))
    light = lit * (1 + rng.normal(0, 0.1) * _X + rng.normal(0, 0.1) * _Y)
    grain, printed, opacity = levels - smooth, levels, rng.uniform(0.6, 1)
    for cover, lightness in inks:
        fine = cv2.warpAffine(cover, warp, (2 * WIDTH, 2 * WIDTH))
        alpha = _blurred(
            cv2.resize(fine, (WIDTH, WIDTH), interpolation=cv2.INTER_AREA) / np.float32(255), view.blur
        )
        printed = printed + opacity * alpha * clear * (lightness * light + 0.7 * grain - printed)
    return printed.astype(np.float32)


def with_lashes(levels: Floats, view: View, rng: Generator) -> Floats:
    """Under a lid that may droop further."""
    if rng.random() < 0.4:
        lid = (rng.uniform(-0.8, -view.pupil.r * 0.7), rng.normal(0, 0.08), rng.uniform(0.08, 0.3))
        above = np.polyval(lid[::-1], _X[0]).astype(np.float32) - _Y
        skin = rng.uniform(1, 2) * _ramp(above - rng.uniform(-0.05, 0.15), 0.1) + 0.2 + 0.02 * _noise(rng)
        levels = levels + _ramp(above, 0.04) * (skin - levels)
    else:
        lid = view.lids[0] if view.lids[0][0] > -1.2 else (-0.9, 0, 0.15)
    across = rng.uniform(-1.4, 1.4, rng.integers(20, 90))
    roots = np.c_[across, np.polyval(lid[::-1], across)]
    tips = (
        roots
        + rng.uniform(0.1, rng.uniform(0.3, 0.9), (len(roots), 1))
        * np.c_[rng.normal(0.5 * across, 0.25), np.ones(len(roots))]
    )
    lines = np.rint(np.stack([roots, tips], axis=1) * RADIUS + _MIDDLE).astype(np.int32)
    drawn = cv2.polylines(np.zeros((WIDTH, WIDTH), np.uint8), list(lines), False, 255, 1, cv2.LINE_AA)
    return levels * (1 - rng.uniform(0.3, 0.9) * _blurred(drawn / np.float32(255), view.blur))


def with_glints(levels: Floats, rng: Generator) -> Floats:
    spots = np.zeros((WIDTH, WIDTH), np.float32)
    for x, y in np.rint(rng.normal(_MIDDLE, 0.45 * RADIUS, (rng.integers(1, 5), 2))).astype(int).tolist():
        cv2.circle(spots, (x, y), int(rng.integers(2, 11)), 4, cv2.FILLED)
    return levels + _blurred(spots, rng.uniform(0.7, 2.5))


class Sensor(NamedTuple):
    zoom: float
    blur: float  # in its own pixels

    @classmethod
    def any(cls, rng: Generator) -> "Sensor":
        return cls(min(rng.uniform(0.45, 1.35), 1), rng.uniform(0.4, 1.5) if rng.random() < 0.35 else 0)

    def image(self, levels: Floats) -> Floats:
        small = cv2.resize(levels, None, fx=self.zoom, fy=self.zoom, interpolation=cv2.INTER_AREA)
        return _blurred(small, self.blur) if self.blur else small


def photographed(levels: Floats, sensor: Sensor, rng: Generator) -> Pixels:
    """From levels in which the pupil is 0. The exposure follows the iris."""
    levels = sensor.image(
        cv2.flip(levels.astype(np.float32), 1) if rng.random() < 0.5 else levels.astype(np.float32)
    )
    if rng.random() < 0.5:  # a glance aside, or pixels that are not square
        levels = cv2.resize(
            levels, None, fx=np.exp(rng.uniform(-0.15, 0.22)), fy=1, interpolation=cv2.INTER_CUBIC
        )
    side = len(levels) // 2
    levels /= max(float(np.median(levels[side + side // 3 : side + side // 2, side // 2 : -side // 2])), 0.2)
    toe = rng.uniform(0.1, 0.6)
    levels = cv2.pow((np.maximum(levels, -0.05) + toe) / np.float32(1 + toe), np.exp(rng.normal(0, 0.25)))
    if rng.random() < 0.55:
        grain = _blurred(_noise(rng, levels.shape), rng.uniform(0.25, 0.9))
        levels += grain * (0.07 * rng.random() ** 2 / grain.std())
    if rng.random() < 0.3:
        levels += rng.uniform(0, 1.8) * (levels - _blurred(levels, rng.uniform(0.7, 2)))
    image = cv2.convertScaleAbs(np.maximum(levels * rng.uniform(35, 150) + rng.uniform(-15, 20), 0))
    if rng.random() < 0.22:
        image = cv2.createCLAHE(rng.uniform(1.5, 5), (int(rng.integers(2, 10)),) * 2).apply(image)
    elif rng.random() < 0.05:
        image = cv2.equalizeHist(image)
    if rng.random() < 0.2:
        stored = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
        image = cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE)
    if rng.random() < 0.12:  # at the frame's edge
        turns, cut = int(rng.integers(4)), round(sensor.zoom * (_MIDDLE - RADIUS * rng.uniform(0.6, 1.2)))
        image = np.rot90(np.rot90(image, turns)[cut:], -turns)
    return np.ascontiguousarray(image)


def shown_contrast(change: Floats, sensor: Sensor) -> float:
    """Of a print's pattern around the ring, as the sensor sees it, over the iris's level."""
    seen = sensor.image(change)
    middle, reach = (len(seen) - 1) / 2, RADIUS * sensor.zoom
    rings = cv2.warpPolar(_blurred(seen, 0.6), (20, 360), (middle, middle), reach, cv2.INTER_LINEAR)[
        :180, 11:
    ]
    return float(np.abs(rings - cv2.blur(rings, (1, 13))).mean())
