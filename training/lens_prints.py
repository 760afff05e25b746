"""Drawing a textured lens's print as it is made: layers of ink, each a screen of dots or streaks."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast._types import Array, Pixels

SIDE = 384
PRINT_RADIUS = SIDE / 2 - 4
_Y, _X = (np.indices((SIDE, SIDE), np.float32) - (SIDE - 1) / 2) / np.float32(PRINT_RADIUS)
_RADII, _TURNS = np.hypot(_X, _Y), np.arctan2(_Y, _X) / np.float32(2 * np.pi) + np.float32(0.5)


class Ink(NamedTuple):
    cover: Pixels  # (SIDE, SIDE): 255 where it lies
    lightness: float  # in near-infrared light, over the iris's


def polar_noise(turns: Array, radii: Array, around: int, outwards: float, rng: Generator) -> Array:
    """Of about unit deviation, with so many knots around the centre and along a unit radius."""
    knots = rng.standard_normal((int(2 * outwards) + 2, around), np.float32)
    return cv2.remap(
        knots, turns * around, radii * np.float32(outwards), cv2.INTER_CUBIC, None, cv2.BORDER_WRAP
    )


def _screen(rng: Generator) -> Array:
    """The coverage, from 0 to 1, above which each place gets ink."""
    pitch, kind = 0.024 * 3.2 ** rng.random(), rng.random()
    if kind < 0.45:  # a square or a hexagonal grid
        angles = rng.uniform(0, np.pi) + np.pi * (np.arange(2) / 2 if kind < 0.3 else np.arange(3) / 3)
        waves = (_X * np.float32(np.cos(angle)) + _Y * np.float32(np.sin(angle)) for angle in angles)
        field = sum(np.cos(wave * np.float32(2 * np.pi / pitch)) for wave in waves)
    elif kind < 0.57:  # rings of dots
        dots = np.rint(_RADII / pitch).clip(1) * 6 if rng.random() < 0.5 else round(5 / pitch)
        field = np.cos(_TURNS * np.float32(2 * np.pi) * dots) + np.cos(_RADII * np.float32(2 * np.pi / pitch))
    elif kind < 0.78:  # scattered dots and blotches
        field = cv2.resize(
            rng.standard_normal((round(3.4 / pitch),) * 2, np.float32),
            (SIDE, SIDE),
            None,
            0,
            0,
            cv2.INTER_CUBIC,
        )
    else:  # streaks
        field = polar_noise(_TURNS, _RADII, round(8 / pitch), rng.uniform(3, 18), rng)
    shares = np.linspace(0, 1, 17)
    return np.interp(-field, np.quantile(-field[::5, ::5], shares), shares)


def _layer(inner: float, outer: float, coverage: float, rng: Generator) -> Pixels:
    """Its inner edge is a starburst, and its coverage varies in spokes."""
    spikes = polar_noise(_TURNS, _RADII, int(rng.integers(30, 140)), 0.5, rng) * rng.uniform(0, 0.08)
    fade = np.clip((_RADII - inner + spikes) / rng.uniform(0.01, 0.22), 0, 1)
    fade *= np.clip((outer - _RADII + spikes * (outer < 0.85)) / rng.uniform(0.005, 0.06), 0, 1)
    spokes = polar_noise(_TURNS, _RADII, int(rng.integers(30, 160)), rng.uniform(2, 9), rng)
    return np.uint8(255) * (fade * (coverage + rng.uniform(0, 0.3) * spokes) > _screen(rng))


def draw_print(rng: Generator) -> list[Ink]:
    """In the order of printing. In near-infrared light only pigments show, black or white."""

    def dark() -> float:
        return rng.uniform(0.25, 0.8)

    def either() -> float:
        return dark() if rng.random() < 0.5 else rng.uniform(1.15, 1.9)

    inks, has_ring = [], rng.random() < 0.7
    if not has_ring or rng.random() < 0.8:
        cover = _layer(
            rng.uniform(0.35, 0.66), rng.uniform(0.88, 1) if has_ring else 1, rng.uniform(0.2, 0.8), rng
        )
        inks.append(Ink(cover, either()))
    if rng.random() < 0.35:
        inks.append(
            Ink(
                _layer(rng.uniform(0.35, 0.55), rng.uniform(0.62, 0.84), rng.uniform(0.2, 0.7), rng), either()
            )
        )
    if has_ring:  # the dark limbal ring
        inks.append(
            Ink(_layer(rng.uniform(0.6, 0.88 if inks else 0.78), 1, rng.uniform(0.4, 1), rng), dark())
        )
    return inks
