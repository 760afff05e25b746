"""Find the faces in a frame.

A finder only proposes places, on a reduced frame. The aligner then settles each proposal on the full frame
and verifies it, so the result hardly depends on which finder was used.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from .._ext.build import kernels
from .._imaging.frames import Frame
from .._kernels.networks import read_network, read_weights
from .._types import Array
from .aligner import ALIGNER_2, AlignedFace, load_cascade
from .geometry import BOX_SPAN, Landmarks

EYE_DISTANCE = 10.0  # of a level's middling face, in its pixels. Levels lie half an octave apart.
LEAST_WIDTH = BOX_SPAN * EYE_DISTANCE / 2**0.25  # of the smallest face that a level is meant for
MAX_FAILURES = 12  # proposals that may come to nothing in one search, which bounds its time


class Search(NamedTuple):
    """For faces of these widths in pixels, in the frame turned anticlockwise by so many quarters."""

    least: float
    most: float = math.inf
    turns: int = 0


class Found(NamedTuple):
    """Each list is in any order."""

    faces: list[AlignedFace]
    faint: list[AlignedFace]  # guesses that the verifier doubts, but does not rule out


class FaceFinder(Protocol):
    """It serves any number of threads, pickles, and keeps working after `fork`."""

    def find(self, frame: Frame, search: Search, known: Sequence[Landmarks] = ()) -> Found:
        """With the `known` faces of the previous frame that are still there."""


class EdgeFinder:
    """Two small networks over a pyramid of edge histograms. `training/train_finder.py` fits them."""

    def find(self, frame: Frame, search: Search, known: Sequence[Landmarks] = ()) -> Found:
        least = max(search.least, LEAST_WIDTH / 2)
        levels = math.ceil(2 * math.log2(min(search.most, 2 * max(frame.shape)) / least))
        found = _bundled().find(frame.native, list(known), least / LEAST_WIDTH, levels, search.turns)
        return Found(*(list(map(AlignedFace._make, faces)) for faces in found))


def make_finder(arrays: Mapping[str, Array], cascade: kernels.Cascade) -> kernels.Finder:
    return kernels.Finder(
        arrays["sieve"],
        read_network(arrays, "proposer"),
        cascade,
        sieve_level=float(arrays["sieve_level"]),
        proposer_level=float(arrays["proposer_level"]),
        eye_distance=EYE_DISTANCE,
        failures=MAX_FAILURES,
    )


@functools.cache
def _bundled() -> kernels.Finder:
    return make_finder(read_weights("face-finder"), load_cascade(ALIGNER_2))
