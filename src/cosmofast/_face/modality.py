"""The face, behind the `Modality` protocol."""

from __future__ import annotations

import dataclasses
import re
from typing import ClassVar, NamedTuple

from .._modality import Augmentation, Descriptor
from .._types import Affine, Box, Circles, FilePath, Pixels
from ..errors import Reason, Refusal
from . import features, quality
from .aligner import Aligner
from .finder import FaceFinder
from .geometry import FaceCrop, Landmarks


@dataclasses.dataclass(frozen=True, eq=False)
class Face:
    name: ClassVar[str] = "face"
    cosmetics: ClassVar[re.Pattern[str]] = re.compile("make.?up|made.?up", re.IGNORECASE)
    takes_circles: ClassVar[bool] = False

    aligner: Aligner
    geometry: FaceCrop
    descriptor: Descriptor
    finder: FaceFinder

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
        return dataclasses.replace(self, finder=FaceFinder(self.aligner, path))

    def locate(self, pixels: Pixels, cropped: bool) -> list[FacePlace]:
        found = [self.aligner.align_crop(pixels)] if cropped else self.finder.find(pixels)
        return [FacePlace(self, landmarks) for landmarks in found if landmarks is not None]

    def place_circles(self, pixels: Pixels, circles: Circles) -> FacePlace:
        raise ValueError("circles describe an iris, and this model is for faces")

    def check(self, crop: Pixels, thumbnail: Pixels) -> None:
        if quality.eyes_are_covered(thumbnail):
            raise Refusal(Reason.EYES_COVERED, "the eyes are covered")
        if quality.mouth_is_covered(thumbnail):
            raise Refusal(Reason.MOUTH_COVERED, "the mouth is covered")

    def is_tinted(self, thumbnail: Pixels) -> bool:
        return quality.is_tinted(thumbnail)


class FacePlace(NamedTuple):
    face: Face
    landmarks: Landmarks

    @property
    def circles(self) -> tuple[()]:
        return ()

    def box(self, image_shape: tuple[int, ...]) -> Box:
        return self.face.geometry.box(self.landmarks, image_shape)

    def crop(self, pixels: Pixels, size: int) -> Pixels:
        return self.face.geometry.cut(pixels, self.landmarks, size)

    def crop_to_image(self, size: int) -> Affine:
        return self.face.geometry.to_image(self.landmarks, size)

    def follow(self, pixels: Pixels) -> FacePlace | None:
        landmarks = self.face.aligner.follow(pixels, self.landmarks)
        return None if landmarks is None else FacePlace(self.face, landmarks)

    def search_again(self, pixels: Pixels, count: int) -> tuple[FacePlace, int]:
        faces = self.face.finder.find_larger(pixels, self.landmarks)
        if count > 1:  # the others may have left
            count = len(self.face.finder.find(pixels))
        return FacePlace(self.face, faces[0]), max(count, len(faces))


_ALIGNER_1 = Aligner("face-aligner-1")
FACE_1 = Face(_ALIGNER_1, FaceCrop("face-crop-1", 2.08, 0.1), features.DESCRIPTOR, FaceFinder(_ALIGNER_1))
