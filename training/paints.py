"""Putting makeup on an adult's aligned crop: painted in many manners, or taken from another face."""

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast._face.drawing import EYE_X, EYE_Y, MOUTH_Y, ovals
from cosmofast._face.features import SKIN
from cosmofast._types import Floats, Pixels

_MOUTH, _AROUND_MOUTH = ovals(0, MOUTH_Y, 25, 13, 4), np.s_[60:92, 20:76]
_NOT_LIPS = ovals(0, MOUTH_Y, 22, 10)[_AROUND_MOUTH][..., 0] == 0
_LUMA = np.array([0.3, 0.59, 0.11], np.float32)
_LIPSTICKS = np.array(
    [
        *((200, 15, 35), (165, 15, 40), (225, 45, 40), (215, 30, 115), (235, 70, 130)),  # reds and pinks
        *((120, 15, 50), (105, 25, 85), (80, 15, 35), (150, 40, 140), (235, 80, 50)),  # plums and coral
    ],
    np.float32,
)
_SHADOWS = np.array(
    [
        *((15, 12, 15), (25, 22, 28), (45, 42, 50), (55, 32, 25)),  # blacks and browns
        *((65, 30, 90), (25, 45, 120), (20, 80, 70), (90, 30, 55)),
    ],
    np.float32,
)


def _soft(mask: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(mask, (0, 0), sigma)[..., None]


def _skin(face: Floats) -> Floats:
    return np.median(face[SKIN][::2, ::2], axis=(0, 1)) + 4


def _coat(face: Floats, mask: Floats, colours: Floats, rng: Generator) -> Pixels:
    """A tint, an opaque coat, one shaded as what lies under it, or a dye that only absorbs."""
    colour = colours[rng.integers(len(colours))] * np.exp(rng.normal(0, 0.12, 3))
    light, skin = face @ _LUMA, _skin(face) @ _LUMA
    if (manner := rng.random()) < 0.15 and colours is _LIPSTICKS:  # its hue alone
        coat = colour + rng.uniform(0.3, 0.9) * (light[..., None] - colour @ _LUMA)
    elif manner < 0.4:
        coat = colour * (skin / 170) ** max(rng.uniform(-0.5, 1), 0)
    elif manner < 0.75:
        under = np.average(light, weights=mask[..., 0] + 1e-6) + 1
        coat = (
            colour * (skin / 170) ** rng.uniform(0.4, 1) * (light[..., None] / under) ** rng.uniform(0.4, 1)
        )
    else:
        coat = face * (colour / (200, 130, 120)) ** rng.uniform(0.6, 1)
    return cv2.convertScaleAbs(face + (coat.clip(0) - face) * mask)


def paint_lips(crop: Pixels, rng: Generator) -> Pixels:
    face = crop.astype(np.float32)
    redness = _soft(np.log((face[..., 0] + 12) / (face[..., 1] + 12)), 0.8)
    redness -= np.median(redness[_AROUND_MOUTH][_NOT_LIPS])
    of_lips = np.percentile(redness[68:82, 34:62], 80)
    if of_lips > 0.07 and rng.random() < 0.5:  # whatever is redder than the skin around it
        lips = np.clip(2 * redness / of_lips - 0.6, 0, 1) * _MOUTH
    else:
        y, width, height = rng.uniform((MOUTH_Y - 1, 14, 5), (MOUTH_Y + 3, 23, 9.5))
        if rng.random() < 0.35:  # carelessly, or where the aligner has missed the mouth
            y, width, height = rng.uniform((MOUTH_Y - 4, 13, 5), (MOUTH_Y + 8, 28, 13))
        lips = ovals(0, y, width, height, rng.uniform(2.5, 9))
        if rng.random() < 0.6:  # not the teeth
            lips = lips * np.clip(1 + 12 * (redness + 0.02), 0, 1)
    return _coat(face, lips * rng.uniform(0.55, 1), _LIPSTICKS, rng)


def paint_eyes(crop: Pixels, rng: Generator) -> Pixels:
    """Shadow on the lid or all around, liner, or both."""
    y, has_shadow = EYE_Y + rng.normal(0, 0.7), rng.random() < 0.85
    opening = ovals(EYE_X, y, *rng.uniform((7, 2.2), (10.5, 4.2)), rng.uniform(2, 6))
    mask = np.zeros_like(opening)
    if has_shadow:
        x, lift, width, height = rng.uniform((EYE_X - 1, 0, 11.5, 5.5), (EYE_X + 2.5, 6, 18, 11.5))
        shadow = _soft(ovals(x, y - lift, width, height, rng.uniform(2, 6)), rng.uniform(0.4, 2.4))
        mask = shadow * rng.uniform(0.45, 0.95)
    if not has_shadow or rng.random() < 0.3:
        lift, width, height = rng.uniform((0, 11, 4.5 if has_shadow else 5.8), (1.5, 13.5, 6.8))
        liner = ovals(EYE_X + 1, y - lift, width, height, 7)
        wing = ovals(EYE_X + 11, y - 2, rng.uniform(2, 6), 1.6)
        mask = np.maximum(mask, np.maximum(liner, wing) * rng.uniform(0.8, 1))
    spared = opening * (1 if rng.random() < 0.85 else rng.uniform(0.3, 1))
    return _coat(crop.astype(np.float32), mask * (1 - spared), _SHADOWS[: None if has_shadow else 2], rng)


def light_from_above(crop: Pixels, rng: Generator) -> Pixels:
    """Sockets in shadow, which is neither makeup nor a cover: it dims the whites too, and has no edge."""
    sockets = ovals(EYE_X - 2, *rng.uniform((EYE_Y - 4, 16, 9), (EYE_Y + 1, 24, 15)), 2)
    shadows = np.maximum(sockets, ovals(0, 60, 12, 6, 2) * rng.random())
    return cv2.convertScaleAbs(crop * (1 - _soft(shadows, rng.uniform(2.5, 5)) * rng.uniform(0.25, 0.65)))


def is_visible(crop: Pixels, painted: Pixels) -> bool:
    """Paint that hardly shows would teach that bare faces are made up."""
    changes = np.abs(np.log((painted + np.float32(15)) / (crop + np.float32(15)))).max(axis=2)
    return np.count_nonzero(changes > 0.22) > 130


def transplant(host: Pixels, donor: Pixels, region: str, rng: Generator) -> Pixels:
    """The donor's eyes, without the brows, or lips, recoloured to suit the host's skin."""
    grow = rng.uniform(0.9, 1.15)
    place = (
        (EYE_X + 1, EYE_Y - 1, 19 * grow, 11 * grow) if region == "eyes" else (0, MOUTH_Y + 1, 26, 14 * grow)
    )
    mask = ovals(*place, 4)
    around = (ovals(*place[:2], 1.2 * place[2], 1.3 * place[3], 9) - mask)[..., 0] > 0.6
    own, given = host.astype(np.float32), donor.astype(np.float32)
    gains = (np.median(own[around], axis=0) + 4) / (np.median(given[around], axis=0) + 4)
    return cv2.convertScaleAbs(own + (given * gains - own) * mask)
