"""From a picture to the crop that a model judges, for faces and irises alike."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from . import alignment, iris
from .face import FaceFinder
from .images import Pixels
from .model import MODALITIES
from .quality import Unjudgeable, check_part, check_picture, check_pupil, shows_colour

Box = tuple[int, int, int, int]
Circles = Sequence[Sequence[float]]

_PROBED_CROPS = 15


class Part(NamedTuple):
    """How to handle one part of the body. Its place in a picture is landmarks, or an `Eye`."""

    in_crop: Callable[[Pixels], Any]
    follow: Callable[[Pixels, Any], Any]
    cut: Callable[[Pixels, Any, int], Pixels]
    box: Callable[[Any, tuple[int, ...]], Box]
    crop_to_image: Callable[[Any, int], NDArray[np.float64]]


PARTS = {
    "face": Part(
        alignment.align_crop,
        alignment.follow,
        alignment.cut_face,
        alignment.face_box,
        alignment.crop_to_image,
    ),
    "iris": Part(iris.locate_iris, iris.follow_iris, iris.cut_iris, iris.iris_box, iris.crop_to_image),
}


@dataclasses.dataclass(frozen=True, eq=False)
class Cut:
    crop: Pixels
    box: Box
    place: Any = None  # None if the whole picture is the crop
    count: int = 1  # of the faces in the picture


class Cutter:
    """Cuts crops of one size. Unless `aligned`, it takes a cropped picture as it is framed."""

    def __init__(
        self, modality: str, size: int, aligned: bool = True, yunet: str | os.PathLike[str] | None = None
    ) -> None:
        self.modality, self.size, self.aligned = checked_modality(modality), size, aligned
        self.part = PARTS[modality]
        self._finder = FaceFinder(yunet)

    def cut(self, pixels: Pixels, cropped: bool = False, circles: Circles | None = None) -> Cut:
        """Raises Unjudgeable if there is nothing to cut. Of several faces, it takes the largest."""
        if circles is not None:
            if self.modality != "iris":
                raise ValueError("circles describe an iris, and this model is for faces")
            eye = checked_eye(circles, pixels.shape)
            check_pupil(pixels, eye.pupil, eye.iris.r)
            return self.cut_at(pixels, eye)
        if cropped and not self.aligned:
            return self.cut_whole(pixels)
        if self.modality == "face" and not cropped:
            places = self._finder.find(pixels)
        else:
            places = [place for place in [self.part.in_crop(pixels)] if place is not None]
        if not places:
            missing = f"no {self.modality} found"
            try:
                check_picture(pixels)
            except Unjudgeable as cause:
                raise Unjudgeable(f"{missing}: {cause}") from None
            raise Unjudgeable(missing)
        return self.cut_at(pixels, places[0], len(places))

    def cut_nearest(self, pixels: Pixels, place: Any, count: int) -> Cut:
        """Cut at a known place, unless a search finds a larger face, or the iris afresh."""
        if self.modality == "iris":
            return self.cut_at(pixels, self.part.in_crop(pixels) or place)
        places = self._finder.find_larger(pixels, place)
        if count > 1:  # the others may have left
            count = len(self._finder.find(pixels))
        return self.cut_at(pixels, places[0], max(count, len(places)))

    def cut_at(self, pixels: Pixels, place: Any, count: int = 1) -> Cut:
        return Cut(self.part.cut(pixels, place, self.size), self.part.box(place, pixels.shape), place, count)

    def cut_whole(self, pixels: Pixels) -> Cut:
        return Cut(resize(pixels, self.size), (0, 0, pixels.shape[1], pixels.shape[0]))

    def cut_known(self, pixels: Pixels) -> Cut:
        """Cut a crop that the caller vouches for: if nothing is recognised in it, as it is framed."""
        place = self.part.in_crop(pixels) if self.aligned else None
        return self.cut_whole(pixels) if place is None else self.cut_at(pixels, place)

    def check(self, cut: Cut) -> Cut:
        """Return the cut, or raise Unjudgeable if it is too poor to judge."""
        if cut.place is None:
            check_picture(cut.crop)
        else:
            check_part(cut.crop, max(cut.box[2:]), self.modality)
        return cut

    def shows_colour(self, crop: Pixels) -> bool:
        return shows_colour(crop, self.modality, self.aligned)

    def crop_to_image(self, cut: Cut) -> NDArray[np.float64]:
        if cut.place is not None:
            return self.part.crop_to_image(cut.place, self.size)
        across, down = cut.box[2] / self.size, cut.box[3] / self.size
        return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])


def resize(pixels: Pixels, size: int) -> Pixels:
    shrinking = min(pixels.shape[:2]) >= size
    return cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def checked_modality(modality: str) -> str:
    if modality not in MODALITIES:
        raise ValueError(f"the modality must be one of {', '.join(MODALITIES)}, not {modality!r}")
    return modality


def checked_eye(circles: Circles, image_shape: tuple[int, ...]) -> iris.Eye:
    try:
        pupil, outer = (iris.Circle(*map(float, circle)) for circle in circles)
    except (TypeError, ValueError):
        raise ValueError(f"circles must be (pupil, iris), each (x, y, r), not {circles!r}") from None
    height, width = image_shape[:2]
    if not (0 <= outer.x < width and 0 <= outer.y < height and outer.r <= max(height, width)):
        raise Unjudgeable(f"the given iris {tuple(outer)} lies outside the {width} x {height} image")
    if not (0 < pupil.r < outer.r and np.hypot(pupil.x - outer.x, pupil.y - outer.y) < outer.r):
        raise Unjudgeable(f"the given pupil {tuple(pupil)} does not lie inside the iris {tuple(outer)}")
    return iris.Eye(pupil, outer)


def probe(count: int) -> list[int]:
    """A few indices, spread over a set of this size."""
    return list(range(count))[:: max(count // _PROBED_CROPS, 1)]


def can_align(modality: str, crops: Sequence[Pixels]) -> bool:
    """Whether the face or iris is recognised in most of these crops."""
    return 2 * sum(PARTS[modality].in_crop(crop) is not None for crop in crops) > len(crops)
