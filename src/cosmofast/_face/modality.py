"""The face, behind the `Modality` protocol."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from .._imaging.frames import Frame
from .._imaging.quality import MIN_WIDTH, Measures
from .._imaging.resampling import sample_crop
from .._modality import Augmentation, Descriptor, Place
from .._types import Affine, Circles, FilePath, Pixels
from ..errors import Reason, Refusal
from . import checks, features
from .aligner import ALIGNER_1, ALIGNER_2, AlignedFace, Aligner
from .finder import EdgeFinder, FaceFinder, Found, Search
from .geometry import BOX_SPAN, FaceCrop, face_size, face_to_image
from .yunet import YuNetFinder

LARGE_SHARE = 1 / 10  # of a still's shorter side; smaller faces are sought only if there is no larger
TURNED_SHARE = 1 / 6  # likewise, of the least face that is sought in a photo that lies on its side
# The evidence that a hidden face needs: to explain an empty still, and to hold up a stream or another face.
NAMING_EVIDENCE, BLOCKING_EVIDENCE = 1.0, 5.5
MAX_FAINT = 4  # doubted guesses that are checked in one picture, which bounds the time


@dataclasses.dataclass(frozen=True, eq=False)
class Face:
    name: ClassVar[str] = "face"
    cosmetics: ClassVar[re.Pattern[str]] = re.compile("make.?up|made.?up", re.IGNORECASE)
    takes_circles: ClassVar[bool] = False
    grey_is_infrared: ClassVar[bool] = False
    search_side: ClassVar[int | None] = 600

    aligner: Aligner
    geometry: FaceCrop
    descriptor: Descriptor
    finder: FaceFinder = dataclasses.field(default_factory=EdgeFinder)

    @property
    def aligner_name(self) -> str:
        return self.aligner.name

    @property
    def crop_name(self) -> str:
        return self.geometry.name

    @property
    def augmentation(self) -> Augmentation:
        from .augmentation import AUGMENTATION  # a station never needs its tables

        return AUGMENTATION

    def with_yunet(self, path: FilePath | None) -> Face:
        return dataclasses.replace(self, finder=YuNetFinder(path)) if path is not None else self

    def locate(self, frame: Frame, cropped: bool) -> list[FacePlace]:
        """A face that fills its picture may escape the finder, so the middle is tried too."""
        limits, centred = self.aligner.limits, self.aligner.align_centre(frame) if cropped else None
        if centred and centred.confidence >= limits.sure_confidence:
            return [FacePlace(centred, self.geometry)]
        faint = []
        for search in _searches(min(frame.shape)):
            found = self.finder.find(frame, search)
            faint += [] if search.turns else found.faint
            if found.faces:
                return self._places(frame, Found(found.faces, faint), is_still=True)
            centred = centred or self.aligner.align_centre(frame)
            if centred.confidence >= (limits.min_confidence if cropped else limits.sure_confidence):
                return [FacePlace(centred, self.geometry)]
        centred = centred if centred and self.aligner == ALIGNER_2 else ALIGNER_2.align_centre(frame)
        if centred.confidence >= ALIGNER_2.limits.faint_confidence:
            faint.append(centred)
        return self._places(frame, Found([], faint), is_still=True)

    def track(self, frame: Frame, known: Sequence[Place], min_width: float, number: int) -> list[FacePlace]:
        """Every frame is searched, so that nobody passes on the verdict of someone behind them."""
        search, seeds = (
            Search(max(min_width, MIN_WIDTH / 2)),
            [place.seed for place in known if not place.is_hidden],
        )
        return self._places(frame, self.finder.find(frame, search, seeds), is_still=False)

    def _places(self, frame: Frame, found: Found, is_still: bool) -> list[FacePlace]:
        faces = [ALIGNER_2.reconsider(frame, face) for face in found.faces]
        if faces and self.aligner != ALIGNER_2:  # which the finders use
            centred = self.aligner.align_centre(frame) if is_still else None
            faces = [self._realigned(frame, face, centred) for face in faces]
        places = sorted((FacePlace(face, self.geometry) for face in faces), key=lambda place: -place.width)
        if not found.faint:
            return places
        needed = NAMING_EVIDENCE if is_still and not places else BLOCKING_EVIDENCE
        return [*self._hidden(frame, found, places[0].width if places else 0, needed), *places]

    def _hidden(self, frame: Frame, found: Found, least_width: float, needed: float) -> list[FacePlace]:
        """The nearest face, if it is so far covered or turned that only the checks recognise it."""
        for face in sorted(found.faint, key=lambda face: -face.confidence)[:MAX_FAINT]:
            place = FacePlace(face, self.geometry, is_hidden=True)
            # A whole head, with its hair for sunglasses, can pass for a larger face.
            if place.width > least_width and not any(place.holds(other) for other in found.faces):
                findings = checks.examine(place.crop(frame, features.CROP_SIZE))
                if findings.fault and findings.face + face.confidence / 2 > needed:
                    return [place]
        return []

    def _realigned(self, frame: Frame, face: AlignedFace, centred: AlignedFace | None) -> AlignedFace:
        """Starting from the middle, where that leads to this face, repeats the crops of training."""
        limits, size = self.aligner.limits, face_size(face_to_image(face.landmarks))
        own = centred if centred and centred.confidence >= limits.sure_confidence else None
        if own is None or math.dist(own.landmarks, face.landmarks) > size:
            own = self.aligner.align(frame, face.landmarks)
        return face._replace(landmarks=own.landmarks) if own.confidence >= limits.min_confidence else face

    def place_circles(self, frame: Frame, circles: Circles) -> FacePlace:
        raise ValueError("circles describe an iris, and this model is for faces")

    def is_tinted(self, measures: Measures) -> bool:
        return checks.is_tinted(measures)


def _searches(side: int) -> Iterator[Search]:
    """Of a still with this shorter side, the cheapest first."""
    least = large = max(LARGE_SHARE * side, MIN_WIDTH if side > 4 * MIN_WIDTH else MIN_WIDTH / 2)
    yield Search(large)
    while least > MIN_WIDTH:
        least, most = max(least / 2.8, MIN_WIDTH), least
        yield Search(least, most)
    for turns in (1, 3, 2):
        yield Search(max(TURNED_SHARE * side, MIN_WIDTH), turns=turns)


class FacePlace:
    __slots__ = ("_axes", "_geometry", "_size", "centre", "face", "is_hidden", "seed", "width")

    circles = ()

    def __init__(self, face: AlignedFace, geometry: FaceCrop, is_hidden: bool = False) -> None:
        self.face, self._geometry, self.seed, self.is_hidden = face, geometry, face.landmarks, is_hidden
        self._axes = face_to_image(face.landmarks)
        self._size = face_size(self._axes)
        _, _, x, _, _, y = geometry.to_image(self._axes, 1)
        self.centre, self.width = (x, y), BOX_SPAN * self._size

    @property
    def is_doubtful(self) -> bool:
        return self.face.confidence < ALIGNER_2.limits.clear_confidence

    def holds(self, face: AlignedFace) -> bool:
        return math.dist(self.centre, face_to_image(face.landmarks)[2::3]) < 0.6 * self.width

    def crop(self, frame: Frame, size: int) -> Pixels:
        return sample_crop(frame, self.crop_to_image(size), self._size * self._geometry.span / size, size)

    def crop_to_image(self, size: int) -> Affine:
        return self._geometry.to_image(self._axes, size)

    def fault(self, frame: Frame, crop: Pixels) -> Refusal | None:
        size = features.CROP_SIZE
        fault = checks.examine(crop if len(crop) == size else self.crop(frame, size)).fault
        if fault is None and checks.is_cut_off(self.seed, self._size, frame.shape):
            fault = Reason.CUT_OFF
        return checks.refusal(fault) if fault else None


FACE_1 = Face(ALIGNER_1, FaceCrop("face-crop-1", 2.08, 0.1), features.DESCRIPTOR)
FACE_2 = dataclasses.replace(FACE_1, aligner=ALIGNER_2)
