"""Whether an aligned face shows what makeup is judged by. Every face model shares these checks.

One small network reads the edges and hues of the crop. `training/train_checks.py` fits it.
"""

import functools
from typing import NamedTuple

import numpy as np

from .._ext.build import kernels
from .._imaging.quality import Measures
from .._kernels.networks import read_network, read_weights
from .._types import Pixels
from ..errors import Reason, Refusal
from .geometry import Landmarks

MIN_OWN_COLOUR, MIN_OWN_COLOUR_SHARE = 2.5, 0.08  # in levels, and over the face's contrast
MIN_MARGIN = 0.08  # of the eyes and the mouth's corners inside the picture, in eye distances

FAULTS = {
    Reason.EYES_COVERED: "the eyes are covered",
    Reason.MOUTH_COVERED: "the mouth is covered",
    Reason.CUT_OFF: "an eye or the mouth lies outside the picture",
    Reason.TURNED_AWAY: "the face is turned too far from the camera",
}
_REASONS = list(FAULTS)


class Findings(NamedTuple):
    face: float  # the log-odds that it is one at all, for a guess that the aligner doubts
    fault: Reason | None


def examine(crop: Pixels) -> Findings:
    """Of a 96 x 96 crop. Each output is in log-odds above its own threshold."""
    *faults, face = kernels.check_face(np.atleast_3d(crop), _network())
    worst = max(faults)
    return Findings(face, _REASONS[faults.index(worst)] if worst > 0 else None)


def refusal(fault: Reason) -> Refusal:
    return Refusal(fault, FAULTS[fault])


@functools.cache
def _network() -> kernels.Network:
    return read_network(read_weights("face-checks"), "checks")


def is_cut_off(landmarks: Landmarks, size: float, image_shape: tuple[int, ...]) -> bool:
    xs, ys = landmarks[::2], landmarks[1::2]
    return min(*landmarks, image_shape[1] - 1 - max(xs), image_shape[0] - 1 - max(ys)) < MIN_MARGIN * size


def is_tinted(measures: Measures) -> bool:
    """Whether the colours only follow the brightness, as in sepia or from a near-infrared camera."""
    return measures.own_colour < min(MIN_OWN_COLOUR, MIN_OWN_COLOUR_SHARE * measures.face_contrast)
