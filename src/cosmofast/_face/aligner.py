"""Frame a face the same way wherever it came from: a crop, a finder's proposal or the previous frame.

A cascade of small regressors reads gradient histograms around the current guess and answers with better
landmarks. The last stage is repeated, so every start near a face settles on the same point, and a verifier
then says whether that point is a face. `training/train_aligner.py` fits them.
"""

import functools
import math
from collections.abc import Mapping
from typing import NamedTuple

from .._ext.build import kernels
from .._imaging.frames import Frame
from .._kernels.networks import read_network, read_weights
from .._types import Array
from .geometry import MEAN_FACE, Landmarks, face_to_image, place_face

LONG = 1.12  # from the eyes to the mouth, in eye distances
STAGES = ("coarse", "middle", "fine")


class Limits(NamedTuple):
    """How a cascade's weights are used. Distances are in eye distances, and confidences in log-odds."""

    min_confidence: float  # at which a face that is expected there is accepted
    sure_confidence: float  # the same for one of many guesses, each of which is a chance to be wrong
    clear_confidence: float  # below this the landmarks may be on a face but in the wrong place
    min_margin: float  # of the landmarks, inside the picture
    area_filtered: bool  # whether it reads every pixel of a large face, or samples some
    faint_confidence: float = -8.0  # above this, it may yet be a face that is covered or turned away
    hopeless: float = -1.5  # at which an early stage gives a guess up
    spans: tuple[float, ...] = (3.4, 2.4, 2.0)  # of what each stage looks at
    cells: tuple[int, ...] = (8, 8, 12)  # histograms across that
    repeats: int = 5  # of the last stage, at most
    settled: float = 0.025  # each repeat leaves only a fraction of its own move as error
    min_eye_distance: float = 6.0  # pixels; nothing can be aligned below this
    max_distortion: float = 2.2  # no face is stretched or sheared more than this, even half in profile
    mean_face: Landmarks = MEAN_FACE


class AlignedFace(NamedTuple):
    landmarks: Landmarks
    confidence: float  # log-odds; minus infinity where the aligner has no opinion


def make_cascade(arrays: Mapping[str, Array], limits: Limits) -> kernels.Cascade:
    return kernels.Cascade(
        tuple(read_network(arrays, name) for name in (*STAGES, "verifier")), limits._asdict()
    )


class Aligner(NamedTuple):
    """Aligns with the bundled weights of this name, which are read on first use."""

    name: str
    limits: Limits

    def align(self, frame: Frame, guess: Landmarks, close: bool = False) -> AlignedFace:
        """A guess may be off by half a face, or by 35 degrees, unless it is `close`."""
        return AlignedFace._make(load_cascade(self).align(frame.native, guess, close))

    def align_centre(self, frame: Frame) -> AlignedFace:
        """Where a tight crop has its face."""
        height, width = frame.shape
        side = min(height, width)
        size = 0.42 * min(math.sqrt(height * width), 1.2 * side)
        return self.align(frame, place_face((width - 1) / 2, (height - 1) / 2 + 0.04 * side, size))

    def reconsider(self, frame: Frame, face: AlignedFace) -> AlignedFace:
        """The crease below a wide smile can pass for the mouth, so try a long, unsure face from its eyes."""
        a, b, x, c, d, y = face_to_image(face.landmarks)
        if face.confidence > 2 * self.limits.clear_confidence or math.hypot(b, d) < LONG * math.hypot(a, c):
            return face
        x, y = x - (b + c) / 2, y - (d - a) / 2
        points = zip(MEAN_FACE[::2], MEAN_FACE[1::2], strict=True)
        guess = tuple(each for u, v in points for each in (x + a * u - c * v, y + c * u + a * v))
        other = self.align(frame, guess, close=True)
        return other if other.confidence > face.confidence + 2 else face

    def sees_face(self, frame: Frame, x: float, y: float, eye_distance: float) -> bool:
        """Say whether an upright face of about this size is centred near (x, y)."""
        return self.align(frame, place_face(x, y, eye_distance)).confidence >= self.limits.min_confidence


@functools.cache
def load_cascade(aligner: Aligner) -> kernels.Cascade:
    return make_cascade(read_weights(aligner.name), aligner.limits)


ALIGNER_1 = Aligner("face-aligner-1", Limits(2.0, 5.0, 14.0, min_margin=-0.1, area_filtered=True))
ALIGNER_2 = Aligner("face-aligner-2", Limits(0.0, 2.5, 5.0, min_margin=-1.0, area_filtered=False))
