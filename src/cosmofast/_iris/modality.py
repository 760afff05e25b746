"""The iris, behind the `Modality` protocol."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence
from typing import ClassVar

from .._imaging.frames import Frame
from .._imaging.quality import Measures
from .._modality import Augmentation, Descriptor, Place
from .._types import Affine, Circle, Circles, Eye, FilePath, Pixels
from ..errors import Refusal
from . import features, geometry, quality
from .locator import SeesFace, find_eye, follow_iris

SEARCH_EVERY = 30  # frames of a stream; following alone could stay on a wrong edge


@dataclasses.dataclass(frozen=True, eq=False)
class Iris:
    name: ClassVar[str] = "iris"
    cosmetics: ClassVar[re.Pattern[str]] = re.compile("lens|contact|^(soft|textured)$", re.IGNORECASE)
    takes_circles: ClassVar[bool] = True
    grey_is_infrared: ClassVar[bool] = True
    search_side: ClassVar[int | None] = None  # a print is too fine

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

    def locate(self, frame: Frame, cropped: bool) -> list[IrisPlace]:
        eye = find_eye(frame, self.sees_face)
        return [IrisPlace(eye)] if eye else []

    def track(self, frame: Frame, known: Sequence[Place], min_width: float, number: int) -> list[IrisPlace]:
        eyes = (follow_iris(frame, Eye(Circle(*place.seed[:3]), Circle(*place.seed[3:]))) for place in known)
        followed = [IrisPlace(eye) for eye in eyes if eye]
        return followed if followed and number % SEARCH_EVERY else self.locate(frame, False) or followed

    def place_circles(self, frame: Frame, circles: Circles) -> IrisPlace:
        return IrisPlace(quality.checked_eye(circles, frame))

    def is_tinted(self, measures: Measures) -> bool:
        return False  # an eye's true colours may all follow its brightness


class IrisPlace:
    is_doubtful = is_hidden = False

    def __init__(self, eye: Eye) -> None:
        x, y, radius = map(float, eye.iris)
        self.circles, self.centre, self.width, self.seed = eye, (x, y), 2 * radius, (*eye.pupil, *eye.iris)

    def crop(self, frame: Frame, size: int) -> Pixels:
        return geometry.cut_iris(frame, self.circles, size)

    def crop_to_image(self, size: int) -> Affine:
        return geometry.crop_to_image(self.circles, size)

    def fault(self, frame: Frame, crop: Pixels) -> Refusal | None:
        size = geometry.CROP_SIZE
        return quality.fault_of(
            crop if len(crop) == size else self.crop(frame, size), self.circles, frame.shape
        )
