"""The iris, behind the `Modality` protocol."""

from __future__ import annotations

import dataclasses
import re
from typing import ClassVar, NamedTuple

from .._imaging.colour import to_grey
from .._modality import Augmentation, Descriptor
from .._types import Affine, Box, Circles, Eye, FilePath, Pixels
from ..errors import Reason, Refusal
from . import features, geometry, quality
from .locator import SeesFace, find_eye, follow_iris


@dataclasses.dataclass(frozen=True, eq=False)
class Iris:
    name: ClassVar[str] = "iris"
    cosmetics: ClassVar[re.Pattern[str]] = re.compile("lens|contact|^(soft|textured)$", re.IGNORECASE)
    takes_circles: ClassVar[bool] = True

    sees_face: SeesFace  # in a portrait, an eye's socket can pass for an iris
    aligner_name: str = "iris-circles-1"
    crop_name: str = geometry.CROP_NAME
    descriptor: Descriptor = features.DESCRIPTOR

    @property
    def augmentation(self) -> Augmentation:
        from .augmentation import AUGMENTATION  # a station never needs its tables

        return AUGMENTATION

    def with_yunet(self, path: FilePath | None) -> Iris:
        return self

    def locate(self, pixels: Pixels, cropped: bool) -> list[IrisPlace]:
        eye = find_eye(pixels, self.sees_face)
        return [IrisPlace(self, eye)] if eye else []

    def place_circles(self, pixels: Pixels, circles: Circles) -> IrisPlace:
        eye = quality.checked_eye(circles, pixels.shape)
        quality.check_pupil(pixels, eye.pupil, eye.iris.r)
        return IrisPlace(self, eye)

    def check(self, crop: Pixels, thumbnail: Pixels) -> None:
        # A lens's print fades long before the eye as a whole looks blurred.
        if quality.pupil_blur(to_grey(crop)) > quality.MAX_BLUR:
            raise Refusal(Reason.BLURRED, "the iris is too blurred")

    def is_tinted(self, thumbnail: Pixels) -> bool:
        return False  # an eye's true colours may all follow its brightness


class IrisPlace(NamedTuple):
    iris: Iris
    circles: Eye

    def box(self, image_shape: tuple[int, ...]) -> Box:
        return geometry.iris_box(self.circles, image_shape)

    def crop(self, pixels: Pixels, size: int) -> Pixels:
        return geometry.cut_iris(pixels, self.circles, size)

    def crop_to_image(self, size: int) -> Affine:
        return geometry.crop_to_image(self.circles, size)

    def follow(self, pixels: Pixels) -> IrisPlace | None:
        eye = follow_iris(pixels, self.circles)
        return IrisPlace(self.iris, eye) if eye else None

    def search_again(self, pixels: Pixels, count: int) -> tuple[IrisPlace, int]:
        return (self.iris.locate(pixels, cropped=False) or [self])[0], 1
